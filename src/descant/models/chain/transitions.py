"""Sparse first-order transition counts, for chains with too many states for a dense matrix."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descant.score import Floats, Ints


@dataclass(frozen=True)
class Transitions:
    """The observed transitions and their counts, sorted by source and then by target.

    >>> moves = Transitions.count(np.array([0, 0, 0, 1]), np.array([1, 1, 0, 0]), 2)
    >>> moves.matrix(np.arange(2)).round(2).tolist()
    [[0.33, 0.67], [1.0, 0.0]]
    """

    fan_out: Ints
    """For each state, how many different states follow it."""
    targets: Ints
    counts: Ints

    def __post_init__(self) -> None:
        lengths = {int(self.fan_out.sum()), len(self.targets), len(self.counts)}
        known = (self.targets >= 0) & (self.targets < self.size) & (self.counts > 0)
        if len(lengths) > 1 or self.fan_out.min(initial=0) < 0 or not known.all():
            raise ValueError("the transitions do not fit the states")

    @classmethod
    def count(cls, sources: Ints, targets: Ints, size: int) -> "Transitions":
        """Count the transition from each of `sources` to its target, among `size` states."""
        pairs, counts = np.unique(sources * size + targets, return_counts=True)
        return cls(np.bincount(pairs // size, minlength=size), pairs % size, counts)

    @property
    def size(self) -> int:
        """The number of states."""
        return len(self.fan_out)

    @cached_property
    def sources(self) -> Ints:
        """The source state of each transition."""
        return np.arange(self.size).repeat(self.fan_out)

    @cached_property
    def totals(self) -> Floats:
        """For each state, the total count of the transitions from it."""
        return np.bincount(self.sources, self.counts, self.size).astype(np.float64)

    @cached_property
    def _ends(self) -> Ints:
        return self.fan_out.cumsum()

    def successors(self, state: int) -> tuple[Ints, Floats]:
        """The states that followed `state`, and the probability of each."""
        row = slice(self._ends[state] - self.fan_out[state], self._ends[state])
        return self.targets[row], self.counts[row] / self.counts[row].sum()

    def counts_of(self, sources: Ints, targets: Ints) -> Ints:
        """The count of each (source, target) pair, or 0 if it was never seen."""
        sentinel = self.size**2  # above every pair, so that a search never runs off the end
        pairs = np.append(self.sources * self.size + self.targets, sentinel)
        wanted = sources * self.size + targets
        row = pairs.searchsorted(wanted)
        return np.asarray(np.append(self.counts, 0)[row] * (pairs[row] == wanted))

    def matrix(self, states: Ints) -> Floats:
        """Dense transition probabilities among a few `states`: (sources, targets)."""
        counts = self.counts_of(states[:, None], states[None, :])
        return np.asarray(counts / self.totals[states, None].clip(1))
