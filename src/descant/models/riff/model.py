"""The riff model."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from descant.measures.copy_guard import CopyGuard
from descant.models import neural
from descant.models.base import Generator, Likelihood
from descant.models.model_file import Content
from descant.models.riff import options
from descant.models.riff.readers import EchoReader, Reader, WordReader
from descant.models.riff.takes import take_of
from descant.models.riff.writing import Writer
from descant.options import Bars, build, checked, resolve_seed
from descant.score import Chord, Piece, Score, pitch_name
from descant.theory import find_key
from descant.theory.strings import basses, guitars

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
        self.reader: Reader = (WordReader if settings["preset"] else EchoReader)(content)
        names = [name for name in content.arrays if name.startswith("guard/")]
        self.guards = [CopyGuard(content.arrays[name]) for name in names]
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
        """The surprise of the rhythm guitar and the bass, in nats a sixteenth."""
        players = [guitars(score)[:1], basses(score)[:1]]
        if not all(players):
            return Likelihood(0.0, 0, "sixteenth")
        take = take_of(score, players, find_key(score))
        nats = sum(float(rows.sum()) for rows in self.reader.surprise(take))
        return Likelihood(nats, len(take), "sixteenth")

    def compose(self, options: Any, rng: np.random.Generator) -> Score:
        return Writer(self.reader, self.guards, options, rng).riff(self.slow, self.fast)

    def continue_(self, score: Score, *, bars: int, seed: int | None = None, **given: Any) -> Score:
        """`score`, and after its last bar `bars` more of its rhythm guitar and its bass.

        They repeat, vary and answer its last riff. The options are those of `ContinueOptions`.
        """
        asked = build(options.ContinueOptions, given, "continuing with the riff model")
        bars, rng = checked("bars", Bars, bars), np.random.default_rng(resolve_seed(seed))
        return Writer(self.reader, self.guards, asked, rng).continuation(score, bars)


def _chord_name(pitches: list[int]) -> str:
    """A chord's symbol, where it has one, and its notes: "A5 (A2 E3)"."""
    classes = {pitch % 12 for pitch in pitches}
    chords = (Chord(pitch % 12, quality) for pitch in pitches for quality in _QUALITIES)
    notes = " ".join(map(pitch_name, pitches))
    return next((f"{c} ({notes})" for c in chords if set(c.pitch_classes) == classes), notes)
