"""Quality: how surely a piece is real music, and not spoiled or strange."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np

from descant.models.critic.network import Array, Network
from descant.score import Floats

_SOFTNESS = 3  # the odds are taken to this root, so that good songs do not all round to 1


@dataclass(frozen=True)
class Quality:
    """A network's odds of class 0, real music, against all the faults that it learned.

    A classifier is at its surest where it has seen nothing, so the odds also fall with the distance
    by which the traits lie outside `usual`, the range of real pieces.
    """

    network: Network
    usual: Array

    @classmethod
    def of(cls, arrays: Mapping[str, Array], name: str) -> Self:
        """The measure whose `arrays(name)` these are."""
        return cls(Network.of(arrays, name), arrays[f"{name}.usual"])

    def arrays(self, name: str) -> dict[str, Array]:
        """The weights, for a model file."""
        return self.network.arrays(name) | {f"{name}.usual": self.usual}

    def log_odds(self, rows: Floats) -> Floats:
        """Of real music against the rest, for each row."""
        logits = self.network(rows)
        outside = np.abs(rows - rows.clip(*self.usual)) / self.network.spread
        strangeness = np.minimum(outside, 2).sum(axis=1)
        return np.asarray(logits[:, 0] - np.logaddexp.reduce(logits[:, 1:], axis=1) - strangeness)

    def __call__(self, rows: Floats) -> float:
        """The quality, from 0 to 1, of the piece whose passages have these `rows` of traits."""
        return float(np.exp(-np.logaddexp(0, -self.log_odds(rows).mean() / _SOFTNESS)))
