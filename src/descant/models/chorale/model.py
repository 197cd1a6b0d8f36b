"""The chorale model's class: training, likelihood, `harmonize` and `compose`."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any, Self

import numpy as np

from descant.errors import DescantError, warn
from descant.models.base import Generator, Likelihood
from descant.models.chorale.harmonizer import set_voices
from descant.models.chorale.options import Options, TrainOptions
from descant.models.chorale.predictors import (
    FeedforwardPredictor,
    Predictor,
    RecurrentPredictor,
    predictions,
)  # fmt: skip
from descant.models.chorale.symbols import GUARDS, VERSION, to_grid
from descant.models.model_file import Content
from descant.models.neural import require_training, validation
from descant.score import Ints, Key, Meters, Piece, Score, Tempos, Track, parse_key, parse_meter

_TICKS = 480
_KEYS = [Key(sharps, minor) for sharps in range(-2, 4) for minor in (False, True)]


class ChoraleModel(Generator):
    """Harmonizes a melody in four parts, or writes a chorale from nothing."""

    kind = "chorale"
    Options = Options
    TrainOptions = TrainOptions

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        settings = content.settings
        content.check_version("version", VERSION)
        self.is_baseline = {"feedforward": True, "recurrent": False}[settings["architecture"]]
        self._shape = int(settings["width"]), int(settings["layers"])
        if not (0 < self._shape[0] <= 2048 and 0 < self._shape[1] <= 16):
            raise ValueError(f"its network has the shape {self._shape}")

    @cached_property
    def predictor(self) -> Predictor:
        """The network, which starts on first use."""
        if self.is_baseline:
            return FeedforwardPredictor(self.content.graphs)
        return RecurrentPredictor(self.content.graphs, *self._shape)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "predictor"}

    @classmethod
    def fit(cls, pieces: Iterable[Piece], options: Any) -> Self:
        """Learn from the pieces that are in four parts, and leave out the others."""
        require_training()
        from descant.measures.copy_guard import guarded_runs
        from descant.models.chorale import training
        from descant.models.neural import weights

        examples, left_out = [], []
        for piece in pieces:
            try:
                example = to_grid(piece.score), guarded_runs(piece.score), piece.score.note_count
                examples.append((example, piece))
            except DescantError as error:
                left_out.append(f"{piece.name}: {error}")
        if left_out and not examples:
            raise DescantError(f"cannot learn from {left_out[0]}")
        if left_out:
            warn(f"left out {len(left_out)} of the pieces, such as {left_out[0]}")
        train, valid = validation.split(examples, weights.parent(options.from_, cls.kind))
        guarded = [runs for _, runs, _ in train]
        content = training.fit(
            [each[0] for each in train], [each[0] for each in valid], options, guarded
        )
        notes = sum(count for _, _, count in train)
        content.training = {"pieces": len(train), "notes": notes, "valid_pieces": len(valid)}
        return cls(content)

    def harmonize(
        self, score: Score, written: Mapping[int, Track], rng: np.random.Generator, **options: Any
    ) -> Score:
        """Add the voices that `written` lacks. The options are those of `set_voices`."""
        if self.is_baseline and 0 not in written:
            raise DescantError(
                "a feedforward model needs the tune in the soprano. Leave out --voice or --model."
            )
        return set_voices(self.predictor, score, written, rng, **options)

    def compose(self, options: Any, rng: np.random.Generator) -> Score:
        """Draw a tune, and harmonize it."""
        from descant.measures.copy_guard import CopyGuards
        from descant.models.chorale.melody import sample_melody

        if self.is_baseline:
            raise DescantError(
                "a feedforward model needs a melody. Use it with `descant harmonize`."
            )
        key = parse_key(options.key) if options.key is not None else _KEYS[rng.integers(len(_KEYS))]
        meter = parse_meter(options.meter)
        frame = Score(
            ticks_per_quarter=_TICKS,
            tempos=Tempos.of((0, options.tempo)),
            meters=Meters.of((0, *meter)),
            end_tick=options.bars * meter.bar_length(_TICKS),
            title=f"Chorale in {key}",
        )
        guards = CopyGuards.load(self.content.arrays, GUARDS)
        tune = sample_melody(self.predictor, frame, key, guards, rng, options.temperature)
        return self.harmonize(frame, {0: tune}, rng, temperature=options.temperature, key=key)

    def likelihood(self, score: Score, *, soprano_given: bool = False) -> Likelihood:
        """The negative log-likelihood of each voice at each sixteenth, given earlier ones.

        With `soprano_given`, as always for the baseline, it is that of the other three voices,
        knowing the whole soprano. A score that is not in four parts counts nothing.
        """
        try:
            rows = to_grid(score)
        except DescantError:
            return Likelihood(0.0, 0, "voice step")
        logs, symbols = self.predict(rows, soprano_given=soprano_given)
        nats = -np.take_along_axis(logs, symbols[..., None], 2).sum(dtype=np.float64)
        return Likelihood(float(nats), symbols.size, "voice step")

    def predict(self, rows: Ints, *, soprano_given: bool = False) -> tuple[Any, Ints]:
        """Log probabilities (steps, voices, SYMBOLS) for a grid, and the symbols that came."""
        first = int(soprano_given or self.is_baseline)
        return predictions(self.predictor, rows, np.array([first, 0, 0, 0])), rows[:, first:]

    def describe(self, top: int = 10) -> dict[str, Any]:
        """The network's shape, beside what every model tells."""
        report = super().describe(top)
        figures = {name: value for name, value in report["figures"].items() if name != "history"}
        shape = {name: self.content.settings[name] for name in ("architecture", "width", "layers")}
        return report | {"figures": figures, "network": shape}
