"""Reading within a limit, and writing that leaves a whole file or none."""

import os
import tokenize
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from descant import limits
from descant.errors import DescantError

StrPath = str | os.PathLike[str]

# What taking a damaged zip of JSON and arrays apart can raise.
DAMAGE = (
    tokenize.TokenError, zipfile.BadZipFile, zlib.error, ArithmeticError, AttributeError, EOFError,
    LookupError, MemoryError, OSError, RuntimeError, SyntaxError, TypeError, ValueError,
)  # fmt: skip


def read_bytes(path: StrPath, limit: int = limits.FILE_BYTES) -> bytes:
    """The content of the file at `path`, which may be `limit` bytes long at most."""
    try:
        with open(path, "rb") as file:
            size = os.fstat(file.fileno()).st_size
            data = b"" if size > limit else file.read(size or limit + 1)  # a pipe has no size
    except OSError as error:
        raise DescantError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    if max(size, len(data)) > limit:
        raise DescantError(
            f"{path} is larger than the limit of {limit // limits.MIB} MiB. Split it into parts."
        )
    return data


@contextmanager
def atomic(path: StrPath) -> Iterator[Path]:
    """Yield a scratch path, with the same extension, that becomes `path` if the block succeeds."""
    target = Path(os.path.realpath(path))
    scratch = target.with_name(f".{os.urandom(6).hex()}.part{target.suffix}")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(0, "the file is read-only")
        scratch.touch()
        yield scratch
        os.replace(scratch, target)
    except OSError as error:
        cause = "part of that path is no folder" if isinstance(error, FileExistsError) else None
        raise DescantError(
            f"cannot write {path}: {cause or error.strerror or error}. Choose another place."
        ) from error
    finally:
        with suppress(OSError):
            scratch.unlink()


def write_bytes(path: StrPath, data: bytes) -> None:
    """Write `data` to `path` atomically."""
    with atomic(path) as scratch:
        scratch.write_bytes(data)


def refuse_overwrite(outputs: Iterable[StrPath], inputs: Iterable[StrPath]) -> None:
    """Raise if one of `outputs` is one of `inputs`, under any name."""
    existing = [path for path in inputs if os.path.isfile(path)]
    for output in filter(os.path.isfile, outputs):
        if any(os.path.samefile(output, path) for path in existing):
            raise DescantError(f"{output} is also an input. Give the output another name.")
