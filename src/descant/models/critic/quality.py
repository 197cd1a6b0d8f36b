"""The quality score: the probability that a piece is real music, with a penalty for outliers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from descant.models.critic.network import Array, Ensemble
from descant.score import Floats

_TEMPERATURE = 3  # the odds are taken to this root, so that good songs do not all round to 1


@dataclass(frozen=True)
class Quality:
    """A classifier's odds of class 0, real music, against all the corruptions.

    A classifier is overconfident far from its training data, so the odds also fall with the
    distance by which the features lie outside `usual`, the range of real pieces.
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
        """Of real music against the rest, for each row."""
        logits = self.network(rows)
        outside = np.abs(rows - rows.clip(*self.usual)) / self.network.spread
        outlier_penalty = np.minimum(outside, 2).sum(axis=1)
        return np.asarray(
            logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1) - outlier_penalty
        )

    def __call__(self, rows: Floats) -> float:
        """The quality, from 0 to 1, of the piece whose passages have these `rows` of features."""
        return float(np.exp(-np.logaddexp(0, -self.log_odds(rows).mean() / _TEMPERATURE)))
