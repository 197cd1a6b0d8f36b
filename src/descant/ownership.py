"""Which files of an output folder a job may replace or remove: its own, if still unchanged.

A hidden file in the folder lists the checksum of everything written, in `sha256sum`'s format.
"""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path, PurePosixPath

from descant import files, limits
from descant.errors import warn

CHECKSUMS = ".descant-checksums"
# No part of a name starts with a dot, so a list from elsewhere cannot lead out of its folder.
_LINE = re.compile(r"([0-9a-f]{64})  ((?:\w[\w.-]*/)*\w[\w.-]*)")


def checksum(path: Path) -> str | None:
    """The SHA-256 of an ordinary file; None for a link, a folder or what cannot be read."""
    if path.is_file() and not path.is_symlink():
        with suppress(OSError), open(path, "rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    return None


class OwnFiles:
    """The files that a job has written in `folder`, by their relative POSIX paths."""

    def __init__(self, folder: Path) -> None:
        self.folder, self._list = folder, folder / CHECKSUMS
        # A name has two checksums while it is being replaced, so that a kill disowns neither.
        self.checksums: dict[str, set[str]] = {}
        if self._list.is_file():
            text = files.read_bytes(self._list, limits.INDEX_BYTES).decode("ascii", "replace")
            for line in filter(None, map(_LINE.fullmatch, text.splitlines())):
                self.checksums.setdefault(line[2], set()).add(line[1])
        self.current: dict[str, str] = {}
        """The checksums of this run's files."""

    def may_replace(self, name: str) -> bool:
        """Whether nothing has this name, or a file that is as the job wrote it."""
        path = self.folder / name
        return not os.path.lexists(path) or checksum(path) in self.checksums.get(name, ())

    def record(self, checksums: Mapping[str, str]) -> None:
        """Add files of this run, by name. They may be put in place afterwards."""
        self.current |= checksums
        for name, digest in checksums.items():
            self.checksums.setdefault(name, set()).add(digest)
        with files.blamed(self._list), open(self._list, "ab") as file:
            file.write(b"\n" + _lines(checksums))  # a killed run may have left half a line

    def write_bytes(self, name: str, data: bytes) -> str:
        """Write `data` as `name`, or beside a user's file of that name. Return the name used."""
        digest = hashlib.sha256(data).hexdigest()
        is_there = checksum(self.folder / name) == digest
        name = name if is_there else self._free_name(name)
        self.record({name: digest})
        if not is_there:
            files.write_bytes(self.folder / name, data)
        return name

    @contextmanager
    def writing(self, name: str) -> Iterator[Path]:
        """Yield the path for the block to write: `name`, or one beside a user's file."""
        name = self._free_name(name)
        yield self.folder / name
        if digest := checksum(self.folder / name):
            self.record({name: digest})

    def remove_outdated(self) -> None:
        """Remove the unchanged files of earlier runs that this run has not recorded."""
        for name in self.checksums.keys() - self.current.keys():
            if self.may_replace(name):
                with files.blamed(self.folder / name):
                    (self.folder / name).unlink(missing_ok=True)

    def forget_earlier_runs(self) -> None:
        """Cut the list down to this run's files, once all of them are in place."""
        files.write_bytes(self._list, _lines(self.current))

    def _free_name(self, name: str) -> str:
        if self.may_replace(name):
            return name
        path = PurePosixPath(name)
        numbered = (str(path.with_stem(f"{path.stem}-{number}")) for number in count(2))
        free = next(filter(self.may_replace, numbered))
        warn(f"{self.folder / name} may hold work of yours, so it stays. The new file is {free}.")
        return free


def _lines(checksums: Mapping[str, str]) -> bytes:
    return "".join(f"{checksums[name]}  {name}\n" for name in sorted(checksums)).encode()
