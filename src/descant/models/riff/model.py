"""The riff model's class: training, likelihood, `compose` and `continue_`."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from descant.measures.copy_guard import CopyGuards
from descant.models import neural
from descant.models.base import Generator, Likelihood
from descant.models.model_file import Content
from descant.models.riff import options
from descant.models.riff.composing import RiffComposer
from descant.models.riff.fields import sequence_of
from descant.models.riff.predictors import PointerPredictor, RowPredictor, WordPredictor
from descant.options import Bars, build, checked, resolve_seed
from descant.score import Chord, Piece, Score, pitch_name
from descant.theory import find_key
from descant.theory.strings import basses, guitars

GUARDS = "guard/"
"""The prefix of the copy guards' names in a model file."""
LAYOUT = 1
"""The version of what a riff model's arrays and graphs mean."""
_QUALITIES = ("5", "", "m", "sus4", "sus2", "7", "m7", "maj7", "dim", "aug", "6", "m6", "add9")


class RiffModel(Generator):
    """Guitar and bass, a row of the `riff` encoding at a time."""

    kind = "riff"
    Options = options.Options
    TrainOptions = options.TrainOptions

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        settings = content.settings
        content.check_version("layout", LAYOUT)
        self.predictor: RowPredictor = (WordPredictor if settings["preset"] else PointerPredictor)(
            content
        )
        self.guards = CopyGuards.load(content.arrays, GUARDS)
        self.slow, self.fast = map(float, settings["tempos"])

    @classmethod
    def fit(cls, pieces: Iterable[Piece], options: Any) -> Self:
        neural.require_training()
        from descant.models.riff.training import train

        return cls(train(pieces, options))

    def describe(self, top: int = 10) -> dict[str, Any]:
        settings = self.content.settings
        chords = [
            {"chord": _chord_name(pitches), "count": count}
            for pitches, count in settings["chords"][:top]
        ]
        network = f"preset {settings['preset']}" if settings["preset"] else "default"
        return super().describe(top) | {"network": network, "most_played_chords": chords}

    def likelihood(self, score: Score) -> Likelihood:
        """The negative log-likelihood of the rhythm guitar and the bass, by sixteenths."""
        track_groups = [guitars(score)[:1], basses(score)[:1]]
        if not all(track_groups):
            return Likelihood(0.0, 0, "sixteenth")
        sequence = sequence_of(score, track_groups, find_key(score))
        nats = sum(float(rows.sum()) for rows in self.predictor.negative_log_likelihood(sequence))
        return Likelihood(nats, len(sequence), "sixteenth")

    def compose(self, options: Any, rng: np.random.Generator) -> Score:
        return RiffComposer(self.predictor, self.guards, options, rng).riff(self.slow, self.fast)

    def continue_(self, score: Score, *, bars: int, seed: int | None = None, **given: Any) -> Score:
        """`score`, and after its last bar `bars` more of its rhythm guitar and its bass.

        They repeat, vary and answer its last riff. The options are those of `ContinueOptions`.
        """
        asked = build(options.ContinueOptions, given, "continuing with the riff model")
        bars, rng = checked("bars", Bars, bars), np.random.default_rng(resolve_seed(seed))
        return RiffComposer(self.predictor, self.guards, asked, rng).continuation(score, bars)


def _chord_name(pitches: list[int]) -> str:
    """A chord's symbol, where it has one, and its notes: "A5 (A2 E3)"."""
    classes = {pitch % 12 for pitch in pitches}
    chords = (Chord(pitch % 12, quality) for pitch in pitches for quality in _QUALITIES)
    notes = " ".join(map(pitch_name, pitches))
    return next((f"{c} ({notes})" for c in chords if set(c.pitch_classes) == classes), notes)
