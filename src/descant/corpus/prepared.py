"""The folder that `prepare` writes, as its readers see it. `docs/prepare.md` gives the format."""

import json
import os
import re
from contextlib import suppress
from typing import Any

from descant import files, limits
from descant.corpus.lists import COLUMNS, SPLITS
from descant.corpus.source import Source
from descant.errors import DescantError

FORMAT = "descant-dataset"
FORMAT_VERSION = 1
INDEX = "dataset.json"
SUMMARY = "summary.json"
JOURNAL = ".descant-journal"
REMEDY = "Delete the folder, and prepare it again."
_SCORE = re.compile(rf"(?<![^/])scores/({'|'.join(SPLITS)})/[0-9]{{5,}}-\w+\.mid\Z")
_SHARD = re.compile(rf"shards/({'|'.join(SPLITS)})-[0-9]{{4,}}\.npy")


def is_index(path: files.StrPath) -> bool:
    """Whether a `dataset.json` is there and starts like ours. Other programs use that name too."""
    with suppress(OSError), open(path, "rb") as file:
        return FORMAT.encode() in file.read(100)
    return False


def read_index(path: files.StrPath, shown: str) -> dict[str, Any]:
    """The checked content of a `dataset.json`."""
    if not os.path.exists(path):
        raise DescantError(f"{shown} is missing, and with it the splits. {REMEDY}")
    data = files.read_bytes(path, limits.INDEX_BYTES)
    try:
        header: dict[str, Any] = json.loads(data)
        if header["format_version"] > FORMAT_VERSION:
            raise DescantError(
                f"{shown} has format version {header['format_version']}, and this Descant reads up "
                f"to {FORMAT_VERSION}. Update Descant."
            )
        if header["format"] != FORMAT or not isinstance(header["pieces"], list):
            raise ValueError("it is no index")
        for number, piece in enumerate(header["pieces"], 1):
            if not _is_valid_row(piece, encoded=bool(header["encoding"])):
                raise ValueError(f"at piece {number}")
    except files.DAMAGE as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else error
        raise DescantError(f"{shown} is damaged ({cause}). {REMEDY}") from error
    return header


def _is_valid_row(piece: dict[str, Any], encoded: bool) -> bool:
    """Whether a row has the right types, and names only files that are prepare's own."""
    texts = [piece["name"], *(piece.get(column, "") for column in COLUMNS)]
    if encoded or "shard" in piece:
        sizes = [piece["offset"], *piece["shape"]]
        if not (_SHARD.fullmatch(piece["shard"]) and all(type(n) is int and n >= 0 for n in sizes)):
            return False
    named = all(isinstance(text, str) for text in texts)
    return named and piece["split"] in SPLITS and bool(_SCORE.match(piece["score"]))


def folders_in(found: list[Source]) -> dict[str, str]:
    """The prepared folders among `found`: how their files' names start, and how they are shown.

    One whose index is damaged or gone counts too, or its test pieces would pass for any others.
    """
    names, folders = {source.name for source in found}, {}
    for source in found:
        if source.name.rpartition("/")[2] == INDEX and is_index(source.path):
            folders[source.name.removesuffix(INDEX)] = source.shown.removesuffix(INDEX)
        elif score := _SCORE.search(source.name):
            folder = source.name[: score.start()]
            if folder + INDEX in names or folder + SUMMARY in names:
                folders.setdefault(folder, source.shown[: -len(score[0])])
    return folders


def sources_of(folder: str, shown: str, paths: dict[str, str]) -> list[Source]:
    """The scores of a prepared folder, under their first names and labels. `paths` is by name."""
    return [
        Source(
            folder + piece["name"],
            shown + piece["score"],
            paths.get(folder + piece["score"], ""),
            {column: piece[column] for column in COLUMNS if piece.get(column)},
            None if folder + piece["score"] in paths else "it is missing. Run prepare again.",
        )
        for piece in read_index(paths.get(folder + INDEX, ""), shown + INDEX)["pieces"]
    ]


def refuse_unfinished(folder: files.StrPath) -> None:
    """Raise if `prepare` was stopped in `folder` before it had a result."""
    journal, index = (os.path.join(folder, name) for name in (JOURNAL, INDEX))
    if os.path.exists(journal) and not os.path.exists(index):
        raise DescantError(
            f"prepare has not finished {folder}. Run the same command again, or delete it."
        )
