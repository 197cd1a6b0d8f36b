"""Fuzzes the index and shards of a prepared folder, lists of splits, and archives.

An input's first byte picks the file that the rest of it replaces.
"""

import shutil
import tempfile
from pathlib import Path

from driver import fuzz

import descant
from descant.corpus import Dataset, gathered
from descant.score.typed import parse_notes

FOLDER = Path(tempfile.mkdtemp(prefix="collection-"))


def listed(path, **options):
    with gathered(FOLDER / path, **options) as sources:
        return [source.name_with_extension for source in sources]


def prepared():
    return listed("set"), *(list(Dataset(FOLDER / "set", length=size)) for size in (None, 4))


READERS = {
    "set/dataset.json": prepared,
    "set/shards/train-0001.npy": prepared,
    "heap/MANIFEST.csv": lambda: listed("heap"),
    "list.csv": lambda: listed("heap", splits=FOLDER / "list.csv"),
    "heap.zip": lambda: listed("heap.zip"),
    "heap.tar.gz": lambda: listed("heap.tar.gz"),
    "heap.tar": lambda: listed("heap.tar"),
}


def target(data: bytes) -> None:
    name = [*READERS][sum(data[:1]) % len(READERS)]
    before = (FOLDER / name).read_bytes()
    (FOLDER / name).write_bytes(data[1:])
    try:
        READERS[name]()
    finally:
        (FOLDER / name).write_bytes(before)


def seeds():
    descant.write(parse_notes("C4 D4 E4 F4"), FOLDER / "heap" / "é" / "a.mid")
    for name in ("heap/MANIFEST.csv", "list.csv"):
        (FOLDER / name).write_text('file,split,work\r\né/a.mid,train,"op. 1"\r\n', "utf-8")
    descant.prepare(FOLDER / "heap", FOLDER / "set", as_="remi")
    for form in ("zip", "gztar", "tar"):
        shutil.make_archive(FOLDER / "heap", form, FOLDER / "heap")
    return [bytes([n]) + (FOLDER / name).read_bytes() for n, name in enumerate(READERS)]


if __name__ == "__main__":
    words = 'null true [] {} -1 1e999 99999999999999999999 "merges" ../ ; split style path <U1'
    fuzz(target, seeds, words=words.split(), max_bytes=10_241, comparisons=False)
