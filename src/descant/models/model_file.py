"""The `.descant` file: a zip of JSON, arrays and ONNX graphs, none of which is code."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant import files, limits
from descant.errors import DescantError
from descant.text import printable

FORMAT_VERSION = 1
_CARD = ("settings", "training", "figures")


@dataclass
class Content:
    """Everything that a model file holds."""

    kind: str
    settings: dict[str, Any] = field(default_factory=dict)
    arrays: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    graphs: Mapping[str, bytes] = field(default_factory=dict)
    training: dict[str, Any] = field(default_factory=dict)
    """What it learned from: counts of pieces and notes, and credits."""
    figures: dict[str, Any] = field(default_factory=dict)
    """What was measured on held-out pieces."""
    checksum: str | None = None
    """The `digest` that it had when training ended."""

    def digest(self) -> str:
        """A hash of the settings, arrays and graphs. It unpacks them all."""
        digest = hashlib.sha256(json.dumps(self.settings).encode())
        for name, array in self.arrays.items():
            digest.update(repr((name, array.dtype.str, array.shape)).encode() + array.tobytes())
        for name, graph in self.graphs.items():
            digest.update(repr(name).encode() + graph)
        return digest.hexdigest()

    def check_version(self, setting: str, known: int) -> None:
        """Raise if the `setting` that numbers the kind's own layout is above `known`."""
        if self.settings[setting] > known:
            raise DescantError(f"this {self.kind} model is from a later Descant. Update Descant.")


@contextmanager
def blamed(name: files.StrPath) -> Iterator[None]:
    """Report any error in parsing a file's content as damage to the file `name`."""
    try:
        yield
    except files.DAMAGE as error:
        raise damaged(name, error) from error


def damaged(name: files.StrPath, error: Exception) -> DescantError:
    """The error for a model file whose content led to `error`."""
    cause = printable(f"{type(error).__name__}: {error}")[:200]
    return DescantError(
        f"{name} is damaged, or is not a Descant model ({cause}). Copy or train it again."
    )


class _Members(Mapping[str, Any]):
    """The arrays or graphs of a file, each unpacked on first use."""

    def __init__(self, archive: zipfile.ZipFile, name: files.StrPath, suffix: str) -> None:
        self.archive, self.name, self.suffix = archive, name, suffix
        self.names = [n.removesuffix(suffix) for n in archive.namelist() if n.endswith(suffix)]
        self.unpacked: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self.unpacked:
            with blamed(self.name):
                data: Any = self.archive.read(key + self.suffix)
                if self.suffix == ".npy":
                    data = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
            self.unpacked[key] = data
        return self.unpacked[key]

    def __contains__(self, key: object) -> bool:
        return key in self.names

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (dict(self),)


def read(path: files.StrPath) -> Content:
    """The content of the model file at `path`."""
    data = files.read_bytes(path, limits.MODEL_BYTES)
    if not data.startswith(b"PK"):
        raise DescantError(f"{path} is not a Descant model. `descant train` makes one from music.")
    with blamed(path):
        archive = zipfile.ZipFile(io.BytesIO(data))
        if sum(member.file_size for member in archive.infolist()) > limits.MODEL_BYTES:
            raise DescantError(
                f"{path} unpacks to more than {limits.MODEL_BYTES // limits.MIB} MiB, "
                "the limit for a model. Train a smaller one."
            )
        card = json.loads(archive.read("model.json"))
        if card["format_version"] > FORMAT_VERSION:
            raise DescantError(
                f"{path} has format version {card['format_version']}, and this Descant reads up "
                f"to {FORMAT_VERSION}. Update Descant."
            )
        if not all(isinstance(line, str) for line in card["training"].get("credits", [])):
            raise ValueError("its credits are not text")
        return Content(
            str(card["kind"]),
            arrays=_Members(archive, path, ".npy"),
            graphs=_Members(archive, path, ".onnx"),
            checksum=card.get("checksum"),
            **{part: dict(card[part]) for part in _CARD},
        )


def write(content: Content, path: files.StrPath) -> None:
    """Write `content` to `path`. The same content gives the same bytes."""
    card = {"format_version": FORMAT_VERSION, "kind": content.kind}
    card |= {part: getattr(content, part) for part in _CARD}
    card |= {"checksum": content.checksum} if content.checksum else {}
    with files.atomic(path) as scratch, zipfile.ZipFile(scratch, "w") as archive:

        def add(name: str, data: bytes) -> None:
            # Weights hardly shrink, and unpacking them would slow every start.
            sample = data[len(data) // 2 :][: 2**16]
            shrinks = len(zlib.compress(sample)) < 0.75 * len(sample)
            method = zipfile.ZIP_DEFLATED if shrinks else zipfile.ZIP_STORED
            archive.writestr(zipfile.ZipInfo(name), data, method)

        add("model.json", json.dumps(card, indent=1).encode())
        for name, array in content.arrays.items():
            buffer = io.BytesIO()
            np.save(buffer, array, allow_pickle=False)
            add(f"{name}.npy", buffer.getvalue())
        for name, graph in content.graphs.items():
            add(f"{name}.onnx", graph)
