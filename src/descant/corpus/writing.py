"""Writing the folder of `prepare`.

Everything is written in a hidden folder inside it, and only then takes the place of an earlier
result. The index comes last, so a folder that has one is whole.
"""

import csv
import json
import math
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from descant import files, limits, progress
from descant.corpus import huggingface, prepared
from descant.corpus.journal import ItemJournal
from descant.corpus.lists import COLUMNS, SPLITS
from descant.corpus.splitting import Entry, Row
from descant.errors import DescantError, warn
from descant.ownership import OwnFiles, checksum
from descant.text import printable

MANIFEST = (
    "file", "fate", "reason", "duplicate_of", *COLUMNS, "score", "variants", "notes", "tracks",
    "bars", "seconds", "meter", "key", "transposed", "grid", "remark", "notes_dropped",
)  # fmt: skip
_LEAKS = ("file", "split", "other", "other_split", "cause")
_SHARD_BYTES = 256 * limits.MIB
_WORKSPACE = ".descant-work"
_BACKUP = ".earlier-result"
_FOLDERS = (*(f"scores/{split}" for split in SPLITS), "scores", "shards", huggingface.FOLDER)
_REPORTS = ("manifest.csv", "leaks.csv", prepared.SUMMARY, "summary.png")


def check_folder(folder: Path, inputs: Iterable[Any]) -> None:
    """Refuse a folder that holds an input, or anything but an earlier result that may change."""
    real = Path(os.path.realpath(folder))
    for path in (each for each in inputs if isinstance(each, str | os.PathLike)):
        place = os.path.expanduser(path)
        if os.path.exists(place) and Path(os.path.realpath(place)).is_relative_to(real):
            raise DescantError(f"{folder} holds the input {path}. Give -o another folder.")
    if os.path.lexists(folder) and not folder.is_dir():
        raise DescantError(f"{folder} is a file. Give -o a new or empty folder.")
    own = OwnFiles(folder)
    unverified = _unverified_result(own)
    ours = unverified or own.checksums or (folder / prepared.JOURNAL).exists()
    if not ours and folder.is_dir() and any(name[0] != "." for name in os.listdir(folder)):
        raise DescantError(f"{folder} has other files in it. Give -o a new or empty folder.")
    for place in (folder / name for name in ("", *_FOLDERS, *_REPORTS, prepared.INDEX)):
        if place.exists() and not os.access(place, os.W_OK):
            raise DescantError(f"cannot write {place}: it is read-only. Choose another place.")
    _refuse_changed(own, {*_REPORTS, prepared.INDEX}.difference(unverified))


def _unverified_result(own: OwnFiles) -> list[str]:
    """The files of an earlier result that has no checksums, as those of 0.2.0; the index last."""
    index = own.folder / prepared.INDEX
    if prepared.INDEX in own.checksums or not prepared.is_index(index):
        return []
    pieces = prepared.read_index(index, str(index))["pieces"]
    return [*_paths(pieces), *_REPORTS, prepared.INDEX]


def _refuse_changed(own: OwnFiles, names: Iterable[str]) -> None:
    if changed := [name for name in sorted(names) if not own.may_replace(name)]:
        more = f" and {len(changed) - 1:,} more" if changed[1:] else ""
        raise DescantError(
            f"prepare would write over files that were changed or added: "
            f"{own.folder / changed[0]}{more}. Move or delete them, or give -o another folder."
        )


def _back_up(folder: Path, names: Sequence[str]) -> None:
    """Move an earlier result into a hidden folder, since any of its files may have been edited."""
    places = (folder / f"{_BACKUP}-{number}" for number in count(1))
    backup = next(place for place in places if not place.exists())
    for name in names:
        if os.path.lexists(folder / name):
            files.move(folder / name, backup / name)
    warn(
        f"the earlier result has no checksums to show whether you changed it, so it is kept in "
        f"{backup}. Delete that folder if you do not need it."
    )


@contextmanager
def workspace(folder: Path) -> Iterator[Path]:
    """A hidden folder in `folder`, for the holder of its journal. A killed run's is cleared."""
    shutil.rmtree(path := folder / _WORKSPACE, ignore_errors=True)
    path.mkdir()
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def write_folder(
    folder: Path,
    journal: ItemJournal,
    entries: Sequence[Entry],
    header: dict[str, Any],
    summary: dict[str, Any],
    picture: bytes,
    exporter: huggingface.Exporter | None,
) -> None:
    """Replace an earlier result with this one. Files that the user added or changed stay."""
    kept = [
        each
        for split in SPLITS
        for entry in entries
        if entry.row["fate"] == "kept" and entry.row["split"] == split
        for each in (entry, *entry.variants)
    ]
    pieces = _index_rows(kept)
    paths, new = _paths(pieces), folder / _WORKSPACE / "new"
    for name in {path.rpartition("/")[0] for path in paths}:
        (new / name).mkdir(parents=True)

    sizes = {p["shard"]: p["offset"] + _size(p) for p in pieces if "shard" in p}
    for entry, piece in progress.tracked(zip(kept, pieces, strict=True), "Writing", len(kept)):
        item = journal.item(entry.key, entry.number)
        (new / piece["score"]).write_bytes(item.midi)
        if "shard" in piece:
            with open(new / piece["shard"], "ab") as shard:
                if not shard.tell():
                    form = {"descr": item.facts["dtype"], "shape": (sizes[piece["shard"]],)}
                    np.lib.format.write_array_header_1_0(shard, form | {"fortran_order": False})
                shard.write(item.raw_array())

    if exporter:
        paths.update(exporter.write_tokenizer(new))
        for split in dict.fromkeys(piece["split"] for piece in pieces):
            rows = (
                (piece, journal.item(entry.key, entry.number))
                for entry, piece in zip(kept, pieces, strict=True)
                if piece["split"] == split
            )
            paths.add(exporter.write_split(new, split, rows))

    manifest, leaks, figures, chart = (new / name for name in _REPORTS)
    _write_table(manifest, MANIFEST, [entry.row for entry in entries])
    _write_table(leaks, _LEAKS, summary["leaks"])
    figures.write_text(json.dumps(summary, indent=1) + "\n", "utf-8")
    chart.write_bytes(picture)
    head = {"format": prepared.FORMAT, "format_version": prepared.FORMAT_VERSION} | header
    lines = ",\n".join(map(json.dumps, pieces))
    index = new / prepared.INDEX
    index.write_text(f'{json.dumps(head)[:-1]}, "pieces": [\n{lines}\n]}}\n', "utf-8")

    names = (*paths, *_REPORTS, prepared.INDEX)
    checksums = {name: digest for name in names if (digest := checksum(new / name))}
    own = OwnFiles(folder)
    unverified = _unverified_result(own)
    foreign = (name for name in names if not own.may_replace(name))
    differing = {name for name in foreign if checksum(folder / name) != checksums[name]}
    _refuse_changed(own, differing.difference(unverified))
    if unverified and differing:
        _back_up(folder, unverified)
    own.record(checksums)
    try:
        _move_in(new, own)
    finally:
        if index.exists():  # Ctrl-C must not leave half of each result
            _move_in(new, own)
        own.forget_earlier_runs()


def _move_in(new: Path, own: OwnFiles) -> None:
    """Move what is left in `new` to the output folder, in place of outdated files."""
    folder = own.folder
    (folder / prepared.INDEX).unlink(missing_ok=True)
    own.remove_outdated()
    for name in _FOLDERS:
        with suppress(OSError):
            (folder / name).rmdir()
    for name in sorted(os.listdir(new), key=lambda name: name == prepared.INDEX):
        _merge(new / name, folder / name)


def _merge(source: Path, target: Path) -> None:
    if source.is_dir() and target.is_dir():
        for name in os.listdir(source):
            _merge(source / name, target / name)
    elif source.exists():
        shutil.move(source, target)


def _index_rows(kept: list[Entry]) -> list[Row]:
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
