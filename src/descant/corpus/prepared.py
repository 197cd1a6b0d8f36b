"""The folder that `prepare` writes, as its readers see it. `docs/prepare.md` gives the format."""

import json
import os
from typing import Any

from descant import files, limits
from descant.corpus.lists import COLUMNS
from descant.corpus.source import Source
from descant.errors import DescantError

FORMAT = "descant-dataset"
FORMAT_VERSION = 1
INDEX = "dataset.json"
JOURNAL = ".descant-journal"


def read_index(path: files.StrPath, shown: str) -> dict[str, Any] | None:
    """The content of a `dataset.json`, or None if it is some other program's."""
    try:
        with open(path, "rb") as file:
            if FORMAT.encode() not in file.read(100):
                return None
    except OSError:
        return None
    try:
        card: dict[str, Any] = json.loads(files.read_bytes(path, limits.INDEX_BYTES))
        if card["format_version"] > FORMAT_VERSION:
            raise DescantError(
                f"{shown} has format version {card['format_version']}, and this Descant reads up "
                f"to {FORMAT_VERSION}. Update Descant."
            )
        for piece in card["pieces"]:
            if not all(isinstance(piece[key], str) for key in ("name", "score", "split")):
                raise ValueError("a piece has no name, score or split")
    except (ValueError, LookupError, TypeError) as error:
        raise DescantError(f"{shown} is damaged ({error}). Run prepare again.") from error
    return card


def sources_of(index: Source, card: dict[str, Any], found: list[Source]) -> list[Source]:
    """The scores of a folder that `prepare` wrote, under their first names and labels."""
    folder, shown = (text.removesuffix(INDEX) for text in (index.name, index.shown))
    paths = {source.name: source.path for source in found}
    return [
        Source(
            folder + piece["name"],
            shown + piece["score"],
            paths.get(folder + piece["score"], ""),
            {column: piece[column] for column in COLUMNS if piece.get(column)},
            None if folder + piece["score"] in paths else "it is missing. Run prepare again.",
        )
        for piece in card["pieces"]
    ]


def refuse_unfinished(folder: files.StrPath) -> None:
    """Raise if `prepare` was stopped in `folder`, whose scores would be taken without splits."""
    if os.path.exists(os.path.join(folder, JOURNAL)) and not os.path.exists(
        os.path.join(folder, INDEX)
    ):
        raise DescantError(
            f"prepare has not finished {folder}. Run the same command again, or delete it."
        )
