"""A model from a collection."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from descant import corpus, files, models, progress
from descant.corpus.reading import read_sources
from descant.corpus.sources import Inputs, Lists
from descant.errors import DescantError
from descant.files import StrPath
from descant.options import build
from descant.score import Piece


def train(
    kind: str,
    inputs: Inputs,
    *,
    output: StrPath | None = None,
    splits: Lists = None,
    **options: Any,
) -> Any:
    """Learn a model of `kind` from `inputs`, and save it as `output` if that is given.

    The model never sees a piece that `splits`, or the input itself, puts in the test split.
    `options` are the fields of the kind's `TrainOptions`.
    """
    model_class = models.model_class(kind)
    settings: Any = build(model_class.TrainOptions, options, f"training a {model_class.kind} model")
    if output is not None:
        _check_output(Path(output))
    tally = _Tally()
    with corpus.gathered(inputs, splits=splits) as sources:
        named = [value for value in options.values() if isinstance(value, str | os.PathLike)]
        read = [*named, *corpus.as_list(splits), *(source.path for source in sources)]
        files.refuse_overwrite(corpus.as_list(output), read)
        kept = [source for source in sources if source.labels.get("split") != "test"]
        model = model_class.fit(tally.counted(read_sources(kept)), settings)
    model.content.training = tally.summary() | model.content.training
    if output is not None:
        model.save(output)
        progress.wrote(output)
    return model


def _check_output(path: Path) -> None:
    """Fail now, and not after an hour of training."""
    if path.suffix.lower() != ".descant" or path.is_dir():
        raise DescantError(f"cannot write a model to {path}. Give a file that ends in .descant.")
    files.write_bytes(probe := path.with_name(f".{os.urandom(6).hex()}.probe"), b"")
    probe.unlink()


class _Tally:
    """Counts what a model is given to learn from."""

    def __init__(self) -> None:
        self.pieces = self.notes = self.valid = 0
        self.credits: Counter[str] = Counter()

    def counted(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        for piece in pieces:
            if piece.split == "test" or not piece.score.note_count:
                continue
            if piece.split == "valid":
                self.valid += 1
            else:
                self.pieces += 1
                self.notes += piece.score.note_count
                self.credits.update([piece.credit] if piece.credit else [])
            yield piece
        if not self.pieces:
            raise DescantError(
                "there is nothing to learn from: every piece is empty, or of the valid or test "
                "split. Give more files, or put some in the train split."
            )

    def summary(self) -> dict[str, Any]:
        counts = {"pieces": self.pieces, "notes": self.notes, "valid_pieces": self.valid}
        return counts | {"credits": sorted(self.credits)}
