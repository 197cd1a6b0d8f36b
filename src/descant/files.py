"""Reading within a limit, and writing that leaves a whole file or none."""

import errno
import os
import shutil
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from descant import limits
from descant.errors import DescantError

StrPath = str | os.PathLike[str]

# What taking a damaged zip of JSON and arrays apart can raise.
DAMAGE = (
    tokenize.TokenError, zipfile.BadZipFile, zlib.error, ArithmeticError, AttributeError, EOFError,
    LookupError, MemoryError, OSError, RuntimeError, SyntaxError, TypeError, ValueError,
)  # fmt: skip
NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def read_bytes(path: StrPath, limit: int = limits.FILE_BYTES) -> bytes:
    """The content of the file at `path`, which may be `limit` bytes long at most."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            step = size or limits.MIB  # a pipe has no size
            blocks = iter(lambda: file.read(step), b"")
            data = b"" if size > limit else b"".join(islice(blocks, limit // step + 1))
    except OSError as error:
        if os.path.isdir(path):
            raise DescantError(f"cannot read {path}: it is a folder. Give one file.") from error
        raise DescantError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    if max(size, len(data)) > limit:
        raise DescantError(
            f"{path} is larger than the limit of {limit // limits.MIB} MiB. Split it into parts."
        )
    return data


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a path to open and write, whose content becomes `path` if the block succeeds.

    Missing folders are made only then.
    """
    target = Path(os.path.realpath(path))
    with blamed(path), _scratch(_nearest_folder(target)) as (scratch, finished):
        yield scratch
        target.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # there is no earlier file, or the disk knows no permissions
            os.chmod(scratch, target.stat().st_mode)
        os.replace(finished(), target)


def write_bytes(path: StrPath, data: bytes) -> None:
    """Write `data` to `path` atomically."""
    with atomic(path) as scratch:
        scratch.write_bytes(data)


def move(source: StrPath, path: StrPath) -> None:
    """Give a file or a folder the new name `path`. Missing folders are made."""
    with blamed(path):
        Path(path).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(source, path)


def check_outputs(outputs: Iterable[StrPath], inputs: Iterable[object] = ()) -> None:
    """Refuse `outputs` that cannot be written or are among `inputs`, before any work is done."""
    refuse_overwrite(outputs := list(outputs), inputs)
    tried = set()
    for path in outputs:
        with blamed(path):
            if (folder := _nearest_folder(Path(os.path.realpath(path)))) not in tried:
                tried.add(folder)
                with _scratch(folder) as (scratch, _):
                    scratch.write_bytes(b"\0")  # a full disk has room for an empty file


def refuse_overwrite(outputs: Iterable[StrPath], inputs: Iterable[object]) -> None:
    """Raise if one of `outputs` is one of `inputs`, under any name. Only paths count."""
    if existing := {_identity(path): path for path in outputs if os.path.isfile(path)}:
        for path in inputs:
            is_file = isinstance(path, str | os.PathLike) and os.path.isfile(path)
            if is_file and (output := existing.get(_identity(path))):
                raise DescantError(f"{output} is also an input. Give the output another name.")


@contextmanager
def blamed(path: StrPath) -> Iterator[None]:
    """Turn the system's errors in the block into one that says `path` cannot be written."""
    try:
        yield
    except OSError as error:
        way_out = "Make room, or choose" if error.errno in NO_ROOM else "Choose"
        raise DescantError(
            f"cannot write {path}: {error.strerror or error}. {way_out} another place."
        ) from error


def _identity(path: Any) -> tuple[int, int]:
    found = os.stat(path)
    return found.st_dev, found.st_ino


def _nearest_folder(target: Path) -> Path:
    """The innermost folder of `target` that exists. It raises if no file may take that place."""
    if target.exists():
        if not target.is_file():
            raise OSError(0, "it is a folder" if target.is_dir() else "it is no ordinary file")
        if not os.access(target, os.W_OK):
            raise OSError(0, "the file is read-only")
    if not (folder := next(filter(Path.exists, target.parents), target.parent)).is_dir():
        raise OSError(0, "part of that path is no folder")
    with suppress(FileNotFoundError):
        os.lstat(folder / target.name)  # refuses a name that is too long
    return folder


@contextmanager
def _scratch(folder: Path) -> Iterator[tuple[Path, Callable[[], Path]]]:
    """Yield an empty file on the disk of `folder`, and a call that gives it a name there.

    On Linux it has no name until then, so that even a killed process leaves nothing behind.
    """
    name = folder / f".{os.urandom(6).hex()}.part"
    with ExitStack() as stack:
        stack.callback(_remove, name)
        try:
            stack.callback(os.close, own := os.open("/proc/self/fd", os.O_RDONLY))
            stack.callback(os.close, file := os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666))
        except (AttributeError, OSError):  # another system, or a disk without that
            name.touch()
            found = name, lambda: name
        else:

            def named() -> Path:
                os.link(str(file), name, src_dir_fd=own)
                return name

            found = Path(f"/proc/self/fd/{file}"), named
        yield found


def _remove(path: Path) -> None:
    with suppress(OSError):  # it was never made, or has become the target
        path.unlink()
