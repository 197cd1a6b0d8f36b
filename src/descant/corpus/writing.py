"""Writing the folder of `prepare`. Its index comes last, so a folder that has one is whole."""

import csv
import json
import math
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from descant import limits, progress
from descant.corpus import prepared
from descant.corpus.journal import Journal
from descant.corpus.lists import COLUMNS, SPLITS
from descant.corpus.splitting import Entry, Row
from descant.errors import DescantError
from descant.text import printable

MANIFEST = (
    "file", "fate", "reason", "duplicate_of", *COLUMNS, "score", "variants", "notes", "tracks",
    "bars", "seconds", "meter", "key", "transposed", "grid", "remark", "notes_dropped",
)  # fmt: skip
_LEAKS = ("file", "split", "other", "other_split", "cause")
_SHARD_BYTES = 256 * limits.MIB
_OWN = re.compile(r"(scores/(train|valid|test)|shards)/[A-Za-z0-9_-]+\.(mid|npy)")


def check_folder(folder: Path, inputs: Iterable[Any]) -> None:
    """Refuse a folder that holds an input, or anything but an earlier result of `prepare`."""
    real = Path(os.path.realpath(folder))
    for path in (each for each in inputs if isinstance(each, str | os.PathLike)):
        place = os.path.expanduser(path)
        if os.path.exists(place) and Path(os.path.realpath(place)).is_relative_to(real):
            raise DescantError(f"{folder} holds the input {path}. Give -o another folder.")
    if os.path.lexists(folder) and not folder.is_dir():
        raise DescantError(f"{folder} is a file. Give -o a new or empty folder.")
    if folder.is_dir() and not (folder / prepared.JOURNAL).exists():
        visible = any(not name.startswith(".") for name in os.listdir(folder))
        if visible and _earlier(folder) is None:
            raise DescantError(f"{folder} has other files in it. Give -o a new or empty folder.")


def _earlier(folder: Path) -> dict[str, Any] | None:
    return prepared.read_index(folder / prepared.INDEX, str(folder / prepared.INDEX))


def write_folder(
    folder: Path,
    journal: Journal,
    entries: Sequence[Entry],
    card: dict[str, Any],
    summary: dict[str, Any],
    picture: bytes,
) -> None:
    """Write everything, in place of an earlier result. Files that the user added stay."""
    kept = [
        each
        for split in SPLITS
        for entry in entries
        if entry.row["fate"] == "kept" and entry.row["split"] == split
        for each in (entry, *entry.variants)
    ]
    pieces = _placed(kept)
    paths = _paths(pieces)
    owned = journal.claim(paths | _paths((_earlier(folder) or {}).get("pieces", [])))
    (folder / prepared.INDEX).unlink(missing_ok=True)
    for path in filter(_OWN.fullmatch, owned):
        (folder / path).unlink(missing_ok=True)
    for name in (*(f"scores/{split}" for split in SPLITS), "shards"):
        with suppress(OSError):
            (folder / name).rmdir()
    for name in {path.rpartition("/")[0] for path in paths}:
        (folder / name).mkdir(parents=True, exist_ok=True)

    sizes = {p["shard"]: p["offset"] + _size(p) for p in pieces if "shard" in p}
    for entry, piece in progress.tracked(zip(kept, pieces, strict=True), "Writing", len(kept)):
        item = journal.item(entry.key, entry.number)
        (folder / piece["score"]).write_bytes(item.midi)
        if "shard" in piece:
            with open(folder / piece["shard"], "ab") as shard:
                if not shard.tell():
                    form = {"descr": item.facts["dtype"], "shape": (sizes[piece["shard"]],)}
                    np.lib.format.write_array_header_1_0(shard, form | {"fortran_order": False})
                shard.write(item.raw_array())

    _write_table(folder / "manifest.csv", MANIFEST, [entry.row for entry in entries])
    _write_table(folder / "leaks.csv", _LEAKS, summary["leaks"])
    (folder / "summary.json").write_text(json.dumps(summary, indent=1) + "\n", "utf-8")
    (folder / "summary.png").write_bytes(picture)
    head = {"format": prepared.FORMAT, "format_version": prepared.FORMAT_VERSION} | card
    lines = ",\n".join(map(json.dumps, pieces))
    scratch = folder / f".{prepared.INDEX}"  # a fixed name, so that a kill leaves no stray file
    scratch.write_text(f'{json.dumps(head)[:-1]}, "pieces": [\n{lines}\n]}}\n', "utf-8")
    scratch.replace(folder / prepared.INDEX)


def _placed(kept: list[Entry]) -> list[Row]:
    """Each entry's row of the index, with a file for its score and a place in a shard."""
    pieces = []
    shards, offset, current = dict.fromkeys(SPLITS, 0), 0, None
    for number, row in enumerate((entry.row for entry in kept), 1):
        stem = os.path.splitext(row["file"].rpartition("/")[2])[0]
        slug = re.sub(r"[^A-Za-z0-9]+", "_", stem).strip("_")[:60] or "piece"
        row["score"] = f"scores/{row['split']}/{number:05}-{slug}.mid"
        piece = {"name": row["file"], "score": row["score"]}
        piece |= {name: row[name] for name in (*COLUMNS, "variant_of", "notes") if row.get(name)}
        if "shape" in row:
            full = offset * np.dtype(row["dtype"]).itemsize >= _SHARD_BYTES
            if full or current != (row["split"], row["dtype"]):
                shards[row["split"]] += 1
                offset, current = 0, (row["split"], row["dtype"])
            shard = f"shards/{row['split']}-{shards[row['split']]:04}.npy"
            piece |= {"shard": shard, "offset": offset, "shape": row["shape"]}
            offset += _size(piece)
        pieces.append(piece)
    return pieces


def _size(piece: Row) -> int:
    return int(math.prod(piece["shape"]))


def _paths(pieces: list[Row]) -> set[str]:
    return {str(piece[key]) for piece in pieces for key in ("score", "shard") if key in piece}


def _write_table(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with open(path, "w", encoding="utf-8", newline="") as file:
        file.write(",".join(columns) + "\r\n")
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)


def _cell(value: Any) -> Any:
    """`value` as a spreadsheet will show it, and never run it."""
    if not isinstance(value, str):
        return int(value) if isinstance(value, bool) else value
    text = value if value.isprintable() else printable(value)
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
