"""Fuzzes model files as raw bytes. `model_content.py` gets past the zip's checksums."""

import io
import tempfile
import warnings
from contextlib import redirect_stdout
from pathlib import Path

from driver import fuzz

import descant
from descant.cli.terminal import print_report
from descant.models.base import Generator

FIXTURES = Path(__file__).parents[1] / "tests/fixtures"
SONG = descant.read(FIXTURES / "song.mid")


def target(data: bytes) -> None:
    # Altered weights may well overflow: the promise is a result or our own error.
    with warnings.catch_warnings(action="ignore"), redirect_stdout(io.StringIO()):
        with tempfile.NamedTemporaryFile(suffix=".descant") as file:
            file.write(data)
            file.flush()
            model = descant.load(file.name)
        print_report(model.describe())
        print_report(model.describe(), as_json=True)
        if isinstance(model, Generator):
            model.likelihood(model.generate(seed=len(data), bars=2))
        else:
            model.judge(SONG)


def seeds() -> list[bytes]:
    return [(FIXTURES / f"{kind}.descant").read_bytes() for kind in ("hmm", "band")]


if __name__ == "__main__":
    words = [b"PK\1\2", b"PK\3\4", b"PK\5\6", b"PK\6\6", b"PK\6\7", ".npy", ".onnx", "model.json"]
    fuzz(target, seeds, words=words, max_bytes=20_000, seconds=10, comparisons=False)
