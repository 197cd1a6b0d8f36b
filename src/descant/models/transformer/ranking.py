"""The ranking of candidate passages for an added part, by how like a real part's they are.

For each role, a ridge regression predicts the `part_statistics` of the real part from those of its
band. A candidate costs its distance from that prediction, in units of the regression's usual error.
Parts that all aimed at the prediction would be more alike than real ones are, so each adds to it
the deviation of one training part, drawn at random.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from descant.models.transformer.feature_builder import PartSpan
from descant.models.transformer.features import ControlAttributes, density_label, voices_label
from descant.models.transformer.part_statistics import LEAPS, PITCHED, RHYTHM, Surroundings
from descant.models.transformer.quantized import QuantizedScore
from descant.score import DRUMS, Floats, Ints

WEIGHTS = Path(__file__).with_name("part_ranker.npz")
RANKED_AS = {
    "bass": "bass", "chords": "chords", "pad": "chords", "lead": "lead", "counter": "lead",
    "drums": "drums",
}  # fmt: skip
"""For each role, the one whose regression it shares."""
PATTERN_BARS = 2
_LEAPS_WEIGHT = 2.0  # of the leaps' total variation distance, beside the mean of the other errors
# Shares of a deviation that are kept. More would take a part further from what suits its band.
_DENSITY_DEVIATION, _LEAPS_DEVIATION = 0.4, 0.25
_CONTINUITY = 0.3  # the share of the target that is the part's own last passage
_ONSET_RATE, _CHORD_SIZE = map(RHYTHM.index, ("log_onset_rate", "log_chord_size"))
_MEAN_PITCH = PITCHED.index("mean_pitch")


class Regression(NamedTuple):
    """A linear map from `Surroundings.predictors` to the statistics of one role."""

    centre: Floats
    """The predictors' means, which also stand in for those that are missing."""
    slopes: Floats
    """(predictors, statistics)."""
    intercept: Floats
    errors: Floats
    """The mean absolute error of each statistic."""
    deviations: Floats
    """(parts, statistics): the mean residuals of some training parts."""

    def predict(self, predictors: Floats) -> Floats:
        """The statistics to expect."""
        return np.asarray(np.nan_to_num(predictors - self.centre) @ self.slopes + self.intercept)


@cache
def _regression(role: str) -> Regression:
    with np.load(WEIGHTS) as arrays:
        return Regression(*(arrays[f"{role}.{name}"] for name in Regression._fields))


@cache
def is_fitted_for(checksum: str) -> bool:
    """Whether this is the pretrained network. A user's own is not pulled towards the band songs."""
    with np.load(WEIGHTS) as arrays:
        return str(arrays["network"]) == checksum


@cache
def stored_patterns(role: str) -> list[Ints]:
    """Straight patterns of `PATTERN_BARS` bars in 4/4 from the training songs, as notes.

    `role` is drums or bass. A bass's pitches count from `Surroundings.roots`.
    """
    with np.load(WEIGHTS) as arrays:
        notes, ends = arrays[f"{role}.patterns"], arrays[f"{role}.pattern_ends"]
    return np.split(notes.astype(np.int64), ends[:-1])


def draw_deviation(role: str, rng: np.random.Generator) -> Floats:
    """How a new part in `role` is to differ from the prediction."""
    deviation: Floats = rng.choice(_regression(RANKED_AS[role]).deviations).copy()
    deviation[_ONSET_RATE] *= _DENSITY_DEVIATION
    if role != "drums":
        deviation[-LEAPS:] *= _LEAPS_DEVIATION
    return deviation


class Target:
    """The statistics that part `index` should have from step `start` up to `end`."""

    def __init__(self, music: QuantizedScore, passage: PartSpan, deviation: Floats) -> None:
        index, start, end = passage
        part = music.parts[index]
        self.drums, self.band = part.program == DRUMS, Surroundings(music, index, start, end)
        regression = _regression(RANKED_AS[part.role])
        self.errors, self.expected = regression.errors, regression.predict(self.band.predictors())
        self.expected += deviation
        before = max(2 * start - end, 0)
        if len(last := part.between(before, start)):
            own = Surroundings(music, index, before, start).statistics(last, drums=self.drums)
            self.expected += _CONTINUITY * (own - self.expected)

    @property
    def mean_pitch(self) -> float:
        """Where a pitched part should lie."""
        return float(np.clip(self.expected[_MEAN_PITCH], 0, 127))

    def attributes(self, given: ControlAttributes) -> ControlAttributes:
        """`given`, with the target's density, and its register or its drums to a stroke."""
        given = given._replace(density=density_label(2 ** self.expected[_ONSET_RATE]))
        if self.drums:
            return given._replace(voices=voices_label(2 ** self.expected[_CHORD_SIZE]))
        return given._replace(register=1 + int(self.mean_pitch) // 4)

    def cost(self, notes: Ints) -> float:
        """How far `notes` are from the target; infinite for none."""
        if not len(notes):
            return np.inf
        misses = np.abs(self.band.statistics(notes, drums=self.drums) - self.expected)
        if self.drums:
            return float((misses / self.errors).mean())
        others = (misses / self.errors)[:-LEAPS].mean()
        return float(others + _LEAPS_WEIGHT * misses[-LEAPS:].sum() / 2)
