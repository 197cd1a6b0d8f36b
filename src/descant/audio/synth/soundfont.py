"""SF2 and SF3 files. Opening one reads its tables; a sample is read when it is first played."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from descant import limits
from descant.errors import DescantError
from descant.files import StrPath

ANOTHER_FONT = "Give --soundfont a whole General MIDI .sf2 or .sf3 file, or leave it out."

_BAGS = [("generator", "<u2"), ("modulator", "<u2")]
_GENERATORS = [("number", "<u2"), ("amount", "<i2")]
_MODULATORS = [
    ("source", "<u2"), ("target", "<u2"), ("amount", "<i2"), ("scale", "<u2"), ("transform", "<u2"),
]  # fmt: skip
_TABLES: dict[str, Any] = {
    "phdr": [("name", "S20"), ("program", "<u2"), ("bank", "<u2"), ("bag", "<u2"), ("", "V12")],
    "inst": [("name", "S20"), ("bag", "<u2")],
    "shdr": [
        ("name", "S20"), ("start", "<u4"), ("end", "<u4"), ("loop_start", "<u4"),
        ("loop_end", "<u4"), ("rate", "<u4"), ("root", "u1"), ("cents", "i1"), ("link", "<u2"),
        ("kind", "<u2"),
    ],
    "pbag": _BAGS, "pgen": _GENERATORS, "pmod": _MODULATORS,
    "ibag": _BAGS, "igen": _GENERATORS, "imod": _MODULATORS,
}  # fmt: skip
_COMPRESSED = 0x10  # an SF3 sample: Ogg Vorbis between two byte offsets, its loop counted from 0


def open_soundfont(path: StrPath) -> "SoundFont":
    """The soundfont at `path`. It is the same object for as long as the file is unchanged."""
    with _reading(path):
        found = os.stat(path)
    return _opened(Path(path), found.st_ino, found.st_size, found.st_mtime_ns)


@lru_cache(maxsize=4)
def _opened(path: Path, *version: int) -> "SoundFont":
    return SoundFont(path)


@contextmanager
def _reading(path: StrPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DescantError(f"cannot read {path}: {error.strerror}. {ANOTHER_FONT}") from error


class SoundFont:
    """A font's `tables`, by the names of their chunks, and its samples."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.tables: dict[str, NDArray[Any]] = {}
        self._samples_at = self._samples_bytes = 0
        with _reading(path), open(path, "rb") as file:
            header = file.read(12)
            if header[:4] + header[8:] != b"RIFFsfbk":
                raise DescantError(f"{path} is not a soundfont. {ANOTHER_FONT}")
            self._read_chunks(file)
        if self.tables.keys() != _TABLES.keys() or len(self.tables["phdr"]) < 2:
            raise self.damaged("it has no instruments")

    def _read_chunks(self, file: BinaryIO) -> None:
        file_bytes = os.fstat(file.fileno()).st_size
        for _ in range(limits.SOUNDFONT_CHUNKS):
            if len(header := file.read(8)) < 8 or len(self.tables) == len(_TABLES):
                return
            name, size = header[:4].decode("latin-1"), int.from_bytes(header[4:], "little")
            start = file.tell()
            if start + size > file_bytes:
                raise self.damaged("it is cut short")
            if name == "smpl":
                self._samples_at, self._samples_bytes = start, size
            elif name in _TABLES:
                row = np.dtype(_TABLES[name])
                self.tables[name] = np.frombuffer(file.read(size), row, size // row.itemsize)
            file.seek(start + (4 if name == "LIST" else size))
            # RIFF pads a chunk to an even size, but MuseScore's SF3 files do not.
            if size % 2 and name != "LIST" and file.read(1) != b"\0":
                file.seek(start + size)

    def damaged(self, cause: str) -> DescantError:
        """The error for a fault in the file."""
        return DescantError(f"cannot play {self.path}: {cause}. {ANOTHER_FONT}")

    def loop(self, sample: int) -> tuple[int, int]:
        """The first frame of a sample's loop and the one after its last, from its start."""
        header = self.tables["shdr"][sample]
        origin = 0 if header["kind"] & _COMPRESSED else int(header["start"])
        return int(header["loop_start"]) - origin, int(header["loop_end"]) - origin

    def read(self, sample: int, frames: int) -> NDArray[np.int16]:
        """The first `frames` of a sample, or all of a shorter one."""
        header = self.tables["shdr"][sample]
        start, end = int(header["start"]), int(header["end"])
        if not header["kind"] & _COMPRESSED:
            data = self._bytes(2 * start, 2 * min(end, start + frames))
            return np.frombuffer(data, "<i2", len(data) // 2)

        import soundfile

        try:
            with soundfile.SoundFile(io.BytesIO(self._bytes(start, end))) as file:
                frames = min(frames, file.frames, limits.SOUNDFONT_SAMPLE_FRAMES)
                sound = file.read(frames, "float32", always_2d=True)[:, 0] * 2**15
        except soundfile.LibsndfileError as error:
            raise self.damaged(f"its sample {sample} is damaged") from error
        # Vorbis overshoots full scale, where libsndfile's own conversion would wrap around.
        return np.asarray(np.rint(sound).clip(-(2**15), 2**15 - 1), np.int16)

    def _bytes(self, start: int, end: int) -> bytes:
        with _reading(self.path), open(self.path, "rb") as file:
            file.seek(self._samples_at + start)
            return file.read(max(min(end, self._samples_bytes) - start, 0))
