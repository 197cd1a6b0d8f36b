"""Viterbi decoding of a sparse hidden Markov model whose states each emit one symbol."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from descant.models.chain.transitions import Transitions
from descant.score import Floats, Ints

_SEGMENT = 128  # steps between checkpoints; the backtrace recomputes the scores within a segment


@dataclass(frozen=True)
class Path:
    """A sequence of states and its log probability."""

    states: Ints
    log_probability: float


class Viterbi:
    """An exact decoder in log space. A step visits only the transitions between two symbols.

    State `i` emits `symbols[i]`. With a `backoff` weight, `start` and every row of the transitions
    are interpolated with the distribution `fallback`.
    """

    def __init__(
        self,
        transitions: Transitions,
        start: Floats,
        symbols: Ints,
        fallback: Floats | None = None,
        backoff: float = 0.0,
    ) -> None:
        self.symbol_count = int(symbols.max()) + 1
        self.members = [np.flatnonzero(symbols == symbol) for symbol in range(self.symbol_count)]
        index_in_symbol = np.zeros(len(symbols), np.int64)
        for members in self.members:
            index_in_symbol[members] = np.arange(len(members))
        sources, targets = transitions.sources, transitions.targets
        floor = np.zeros(len(symbols)) if fallback is None else backoff * fallback
        seen = (1 - backoff) * transitions.counts / transitions.totals[sources]
        with np.errstate(divide="ignore"):
            self.start = [np.log((1 - backoff) * start[m] + floor[m]) for m in self.members]
            self.floor = [np.log(floor[members]) for members in self.members]
        weights = np.log(seen + floor[targets])
        pair = symbols[sources] * self.symbol_count + symbols[targets]
        blocks = (np.flatnonzero(pair == index) for index in range(self.symbol_count**2))
        self.edges = [
            (index_in_symbol[sources[b]], index_in_symbol[targets[b]], weights[b]) for b in blocks
        ]

    def decode(self, observed: Sequence[int]) -> Path | None:
        """The likeliest path that emits `observed`, or None if there is none."""
        if not all(0 <= s < self.symbol_count and len(self.members[s]) for s in set(observed)):
            return None
        firsts = range(0, max(len(observed) - 1, 1), _SEGMENT)
        checkpoints, scores = [], [self.start[observed[0]]]
        for first in firsts:
            checkpoints.append(scores[-1])
            scores = self._forward(scores[-1], observed[first : first + _SEGMENT + 1])
        backtrace = [int(scores[-1].argmax())]
        if (best := float(scores[-1][backtrace[0]])) == -np.inf:
            return None
        for first, checkpoint in zip(reversed(firsts), reversed(checkpoints), strict=True):
            segment = observed[first : first + _SEGMENT + 1]
            scores = scores if first == firsts[-1] else self._forward(checkpoint, segment)
            for step in range(len(segment) - 1, 0, -1):
                before, after = segment[step - 1], segment[step]
                backtrace.append(self._predecessor(backtrace[-1], scores[step - 1], before, after))
        states = [self.members[s][p] for s, p in zip(observed, reversed(backtrace), strict=True)]
        return Path(np.array(states), best)

    def _forward(self, checkpoint: Floats, observed: Sequence[int]) -> list[Floats]:
        """For each step, the best log probability of arriving in each state of its symbol."""
        scores = [checkpoint]
        for before, after in pairwise(observed):
            sources, targets, weights = self.edges[before * self.symbol_count + after]
            arrived = self.floor[after] + scores[-1].max()
            np.maximum.at(arrived, targets, scores[-1][sources] + weights)
            scores.append(arrived)
        return scores

    def _predecessor(self, index_in_symbol: int, scores: Floats, before: int, after: int) -> int:
        """The best predecessor of a state, given the `scores` of the step before."""
        sources, targets, weights = self.edges[before * self.symbol_count + after]
        rows = (targets == index_in_symbol).nonzero()[0]
        candidates = scores[sources[rows]] + weights[rows]
        best_before = int(scores.argmax())
        by_backoff = scores[best_before] + self.floor[after][index_in_symbol]
        if len(rows) and candidates[best := candidates.argmax()] >= by_backoff:
            return int(sources[rows[best]])
        return best_before
