"""Arrays in files: `.npy`, `.txt`, and `.npz` with all that decoding needs."""

import io
import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from descant import encodings, files, limits, progress
from descant.encodings.base import Encoded
from descant.encodings.metadata import Metadata
from descant.encodings.steps import Array, check_size
from descant.errors import DescantError
from descant.files import StrPath
from descant.text import decode, listing

FORMAT_VERSION = 1
SUFFIXES = (".npy", ".txt", ".npz")


def suffix_of(path: StrPath) -> str:
    """The extension of `path`, which has to be one of `SUFFIXES`."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        raise DescantError(f"{path} is no file for an array. End it in {listing(SUFFIXES, 'or')}.")
    return suffix


def write(encoded: Encoded, path: StrPath) -> None:
    """Write `encoded` in the format of `path`'s extension."""
    suffix, array = suffix_of(path), np.ascontiguousarray(encoded)
    with files.atomic(path) as scratch, open(scratch, "wb") as file:
        if suffix == ".txt":
            file.write(encoded.text.encode())
        elif suffix == ".npy":
            np.save(file, array)
        else:
            header = {
                "encoding": encoded.encoding.describe(),
                "setting": encoded.metadata.describe(),
            }
            np.savez_compressed(file, array=array, descant=as_json(header))
    progress.wrote(path)


def as_json(header: dict[str, Any]) -> str:
    """`header` with the format's version."""
    return json.dumps({"format_version": FORMAT_VERSION} | header, default=int)


def from_json(text: str | bytes) -> dict[str, Any]:
    """The card that `as_json` gave `text` for."""
    header = dict(json.loads(text))
    if header["format_version"] > FORMAT_VERSION:
        raise DescantError(f"it has format version {header['format_version']}. Update Descant.")
    return header


@contextmanager
def blamed(path: StrPath, wanted: str) -> Iterator[None]:
    """Turn what goes wrong while a file is taken apart into an error that names it."""
    try:
        yield
    except DescantError as error:
        raise DescantError(f"cannot read {path}: {error}") from error
    except files.DAMAGE as error:
        raise DescantError(
            f"cannot read {path}: it is damaged, or is not {wanted} ({error}). Write it again."
        ) from error


def read(path: StrPath) -> Encoded | Array | str:
    """The text of a `.txt`, the array of a `.npy`, or that of a `.npz` with its encoding."""
    suffix = suffix_of(path)
    limit = limits.TOKEN_TEXT_BYTES if suffix == ".txt" else limits.ARRAY_BYTES + limits.MIB
    data = files.read_bytes(path, limit)
    with blamed(path, "text" if suffix == ".txt" else "an array of numbers or words"):
        if suffix == ".txt":
            return decode(data)
        if suffix == ".npy":
            return _validated(np.lib.format.read_array(io.BytesIO(data), allow_pickle=False))
        archive: Any = np.lib.npyio.NpzFile(io.BytesIO(data), allow_pickle=False)
        check_size(sum(member.file_size for member in archive.zip.infolist()) - limits.MIB)
        if "descant" not in archive:
            if len(archive) != 1:
                raise DescantError(f"it holds {len(archive)} arrays. Save the one to decode.")
            return _validated(archive[archive.files[0]])
        header = from_json(str(_validated(archive["descant"])))
        encoded: Encoded = _validated(archive["array"]).view(Encoded)
        encoded.encoding = encodings.restore(header["encoding"])
        encoded.metadata = Metadata.restore(header["setting"])
        return encoded


def _validated(array: Array) -> Array:
    """`array`, unless it has what NumPy reads without looking: a vast empty shape, or no text."""
    check_size(math.prod(max(size, 1) for size in (*array.shape, array.itemsize)))
    if array.dtype.kind == "U":
        check_size(8 * array.size)
        array.tobytes().decode("utf-32-be" if array.dtype.str[0] == ">" else "utf-32-le")
    return array
