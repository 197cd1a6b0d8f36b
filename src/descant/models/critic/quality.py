"""The quality score: how surely a piece is free of faults, and then how like a real one it is."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from descant.models.critic.network import Array, Ensemble
from descant.models.critic.symbolic_features import TIMING_COLUMNS
from descant.score import Floats

_TEMPERATURE = 3  # the odds are taken to this root, so that good songs do not all round to 1
_LEAST_MARGIN = 0.3  # the share of its margin over 0.5 that a plainly generated song keeps


@dataclass(frozen=True)
class Soundness:
    """A classifier's odds of class 0, clean music, against all the corruptions.

    A classifier is overconfident far from its training data, so the odds also fall with the
    distance by which the features lie outside `usual`, the range of clean pieces.
    """

    network: Ensemble
    usual: Array

    @classmethod
    def of(cls, arrays: Mapping[str, Array], name: str) -> Self:
        """The measure whose `arrays(name)` these are."""
        return cls(Ensemble.of(arrays, name), arrays[f"{name}.usual"])

    def arrays(self, name: str) -> dict[str, Array]:
        """The weights, for a model file."""
        return self.network.arrays(name) | {f"{name}.usual": self.usual}

    def log_odds(self, rows: Floats) -> Floats:
        """Of clean music against the rest, for each row."""
        logits = self.network(rows)
        outside = np.abs(rows - rows.clip(*self.usual)) / self.network.spread
        outlier_penalty = np.minimum(outside, 2).sum(axis=1)
        return np.asarray(
            logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1) - outlier_penalty
        )

    def __call__(self, rows: Floats) -> float:
        """From 0 to 1, for the piece whose passages have these `rows` of features."""
        return _tempered(self.log_odds(rows).mean())


@dataclass(frozen=True)
class Quality:
    """The networks behind a critic's quality. A critic that had no examples for one lacks it."""

    of_sound: Soundness
    of_score: Soundness
    """From the sound and the notes."""
    of_line: Soundness | None
    """From the notes alone, since a tune is the same on any instrument."""
    realism: Ensemble | None
    """Class 0 is real, and class 1 generated."""

    @classmethod
    def of(cls, arrays: Mapping[str, Array]) -> Self:
        """The networks in a model file."""
        return cls(
            Soundness.of(arrays, "ear"),
            Soundness.of(arrays, "both"),
            Soundness.of(arrays, "line") if "line.usual" in arrays else None,
            Ensemble.of(arrays, "realism") if "realism.mean" in arrays else None,
        )

    def __call__(self, sound: Floats, notes: Floats | None, *, is_line: bool = False) -> float:
        """From 0 to 1, given a row of `sound` for each passage, and the `notes` of a score.

        Realism only scales the margin over 0.5, so that it never makes a clean song a faulty one.
        """
        if notes is None:
            return self.of_sound(sound)
        if is_line and self.of_line:
            return self.of_line(notes[None])
        soundness = self.of_score(np.hstack([sound, np.tile(notes, (len(sound), 1))]))
        if soundness <= 0.5 or not self.realism:
            return soundness
        ((real, generated),) = self.realism(without_timing(notes[None]))
        kept = _LEAST_MARGIN + (1 - _LEAST_MARGIN) * _tempered(real - generated)
        return 0.5 + kept * (soundness - 0.5)


def without_timing(notes: Floats) -> Floats:
    """Rows of symbolic features without those that would give away a generator's loose timing."""
    return np.delete(notes, TIMING_COLUMNS, axis=1)


def _tempered(log_odds: float) -> float:
    return float(np.exp(-np.logaddexp(0, -log_odds / _TEMPERATURE)))
