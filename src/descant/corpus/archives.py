"""Zip and tar archives, unpacked under numbers, so that no name in one can reach a disk."""

import lzma
import os
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import IO, Any

from descant import files, limits
from descant.errors import DescantError

SUFFIXES = (".zip", ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz2", ".tar.xz", ".txz")
_DAMAGE = (*files.DAMAGE, tarfile.TarError, lzma.LZMAError)

_Entry = tuple[str, int, Callable[[], Any] | None]  # name, size, and how to open a plain file


@dataclass(frozen=True)
class Member:
    """A file of an archive: the parts of its name, and where it lies now or why it does not."""

    parts: tuple[str, ...]
    path: str
    fault: str | None = None


def is_archive(name: str) -> bool:
    """Whether `name` is that of an archive."""
    return name.lower().endswith(SUFFIXES)


def stem(name: str) -> str:
    """`name` without the extension of an archive."""
    return next((name[: -len(end)] for end in SUFFIXES if name.lower().endswith(end)), name)


def unpack(
    archive: str, shown: str, name: str, folder: str, room: Callable[[tuple[str, ...]], int]
) -> list[Member]:
    """Copy members of `archive` into `folder`, and return them in order of name.

    `room` gives the bytes that a member of some name may have, or 0 for one that is not wanted.
    Links and devices are left out, and an archive inside is a member with a fault. A full disk
    is no fault of the archive, and stays an `OSError`.
    """
    members, total = [], 0
    try:
        for number, (inner, size, opener) in enumerate(_entries(archive, shown, name), 1):
            total += size
            _check(shown, number, total)
            parts = tuple(
                p for p in inner.replace("\\", "/").split("/") if p not in ("", ".", "..")
            )
            if not (opener and parts and (limit := room(parts))):
                continue
            if is_archive(parts[-1]):
                members.append(
                    Member(parts, "", "it is an archive in an archive. Unpack it first.")
                )
                continue
            suffix = os.path.splitext(parts[-1])[1]
            path = os.path.join(folder, f"{number}{suffix if suffix[1:].isalnum() else ''}")
            fault = f"it is larger than the limit of {limit // limits.MIB} MiB."
            members.append(Member(parts, path, fault if size > limit else _copy(opener, path)))
    except _DAMAGE as error:
        if getattr(error, "errno", None) in files.NO_ROOM:
            raise
        cause = str(error).splitlines()[0].rstrip(":.") if str(error) else type(error).__name__
        raise DescantError(
            f"cannot read {shown}: it is damaged or no archive ({cause}). Fetch or pack it again."
        ) from error
    return sorted(members, key=lambda member: member.parts)


def _entries(archive: str, shown: str, name: str) -> Iterator[_Entry]:
    if name.lower().endswith(".zip"):
        with zipfile.ZipFile(archive) as zipped:
            infos = zipped.infolist()
            _check(shown, len(infos), sum(info.file_size for info in infos))
            for info in infos:
                plain = not info.is_dir() and not stat.S_ISLNK(info.external_attr >> 16)
                yield info.filename, info.file_size, partial(zipped.open, info) if plain else None
    else:
        with tarfile.open(archive) as tarred:
            for each in tarred:
                opener = partial(tarred.extractfile, each) if each.isfile() else None
                yield each.name, each.size, opener


def _copy(opener: Callable[[], IO[bytes]], path: str) -> str | None:
    """Write one member, or say why not. Both libraries stop reading at the stated size."""
    try:
        with opener() as source, open(path, "wb") as target:
            shutil.copyfileobj(source, target)
    except (zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = "it needs a password" if "password" in str(error) else error
        return f"{cause}. Unpack the archive yourself, or pack it again."
    return None


def _check(shown: str, count: int, size: int) -> None:
    if count > limits.ARCHIVE_FILES or size > limits.ARCHIVE_BYTES:
        raise DescantError(
            f"{shown} unpacks to more than the limit of {limits.ARCHIVE_FILES:,} files or "
            f"{limits.ARCHIVE_BYTES // limits.MIB:,} MiB. If you trust it, unpack it yourself."
        )
