"""A model from a collection."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from descant import corpus, files, models, progress
from descant.corpus.reading import read_sources
from descant.corpus.sources import Inputs, Lists
from descant.errors import DescantError
from descant.files import StrPath
from descant.models.base import Model
from descant.models.neural import is_main_process
from descant.options import Jobs, build, checked, options_of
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
    `options` are the fields of the kind's `TrainOptions`. A neural model keeps checkpoints beside
    `output`, from which the same call resumes.
    """
    model_class = models.model_class(kind)
    declared = {each.name for each in options_of(model_class.TrainOptions)}
    if output is not None and "checkpoints" in declared and options.get("checkpoints") is None:
        options["checkpoints"] = f"{os.fspath(output)}.checkpoints"
    if "jobs" not in declared:  # it is a limit, which a model that learns in one process keeps
        checked("jobs", Jobs, options.pop("jobs", None))
    settings: Any = build(model_class.TrainOptions, options, f"training a {model_class.kind} model")
    if output is not None and Path(output).suffix.lower() != ".descant":
        raise DescantError(f"cannot write a model to {output}. Give a file that ends in .descant.")
    written = [*corpus.as_list(output), *corpus.as_list(options.get("plot"))]
    probes = [Path(folder, "checkpoint") for folder in corpus.as_list(options.get("checkpoints"))]
    files.check_outputs(written + probes)
    tally = _Tally()
    with corpus.gathered(inputs, splits=splits) as sources:
        read = [*corpus.as_list(options.get("from_")), *corpus.as_list(splits)]
        files.refuse_overwrite(written, read + [source.path for source in sources])
        kept = [source for source in sources if source.labels.get("split") != "test"]
        extra = {"writer": _songwriter()} if model_class.kind == "critic" else {}
        model = model_class.fit(tally.counted(read_sources(kept)), settings, **extra)
    model.content.training = tally.summary() | model.content.training
    model.content.checksum = model.content.digest()
    if output is not None and is_main_process():
        model.save(output)
        notes, pieces = (model.content.training[name] for name in ("notes", "pieces"))
        read_in = f"{notes:,} notes in {pieces:,} piece" + "s" * (pieces > 1)
        progress.note(
            f"learned nothing new from {read_in}. Try more songs, more --steps or --minutes, "
            "a lower --learning-rate, or no --from."
            if model.content.figures.get("steps") == 0
            else f"learned {'from' if has_learned(model) else 'little from'} {read_in}"
        )
        progress.wrote(output)
    if options.get("checkpoints") and is_main_process():
        from descant.models.neural import checkpoint

        checkpoint.clear(Path(options["checkpoints"]))
    return model


def has_learned(model: Model) -> bool:
    """False where fine-tuning kept the weights that it began with, or did not move the riffs."""
    figures = model.content.figures
    return bool(figures.get("steps") != 0 and figures.get("riffs_moved", True))


def _songwriter() -> Any:
    """The band model, whose songs a critic learns from beside the real ones."""
    from descant.models.critic.sample import Songwriter

    band: Any = models.load_generator("band")
    return Songwriter(band.styles, band.generate)


class _Tally:
    """Counts what a model is given to learn from."""

    def __init__(self) -> None:
        self.pieces = self.notes = self.valid = 0
        self.credits: set[str] = set()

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
