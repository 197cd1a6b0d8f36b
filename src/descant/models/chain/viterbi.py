"""The most probable path through a sparse chain whose states each emit one symbol."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from descant.models.chain.transitions import Transitions
from descant.score import Floats, Ints

_STRETCH = 128  # steps whose scores are held at once; earlier ones are worked out again


@dataclass(frozen=True)
class Path:
    """States in turn, and the log probability of passing through them."""

    states: Ints
    log_probability: float


class Viterbi:
    """Decodes exactly, in log space, at a cost a step of the moves between two symbols.

    State `i` emits `symbols[i]`. With a `backoff` weight, every row of the transitions, and
    `start`, is mixed with that much of the distribution `fallback`.
    """

    def __init__(
        self,
        transitions: Transitions,
        start: Floats,
        symbols: Ints,
        fallback: Floats | None = None,
        backoff: float = 0.0,
    ) -> None:
        self.kinds = int(symbols.max()) + 1
        self.members = [np.flatnonzero(symbols == symbol) for symbol in range(self.kinds)]
        place = np.zeros(len(symbols), np.int64)  # of a state among those of its symbol
        for members in self.members:
            place[members] = np.arange(len(members))
        sources, targets = transitions.sources, transitions.targets
        floor = np.zeros(len(symbols)) if fallback is None else backoff * fallback
        seen = (1 - backoff) * transitions.counts / transitions.totals[sources]
        with np.errstate(divide="ignore"):
            self.start = [np.log((1 - backoff) * start[m] + floor[m]) for m in self.members]
            self.floor = [np.log(floor[members]) for members in self.members]
        weights = np.log(seen + floor[targets])
        pair = symbols[sources] * self.kinds + symbols[targets]
        blocks = (np.flatnonzero(pair == index) for index in range(self.kinds**2))
        self.moves = [(place[sources[b]], place[targets[b]], weights[b]) for b in blocks]

    def decode(self, observed: Sequence[int]) -> Path | None:
        """The likeliest path that emits `observed`, or None if there is none."""
        if not all(0 <= s < self.kinds and len(self.members[s]) for s in set(observed)):
            return None
        firsts = range(0, max(len(observed) - 1, 1), _STRETCH)
        openings, scores = [], [self.start[observed[0]]]
        for first in firsts:
            openings.append(scores[-1])
            scores = self._forward(scores[-1], observed[first : first + _STRETCH + 1])
        places = [int(scores[-1].argmax())]
        if (best := float(scores[-1][places[0]])) == -np.inf:
            return None
        for first, opening in zip(reversed(firsts), reversed(openings), strict=True):
            stretch = observed[first : first + _STRETCH + 1]
            scores = scores if first == firsts[-1] else self._forward(opening, stretch)
            for step in range(len(stretch) - 1, 0, -1):
                places.append(self._before(places[-1], scores[step - 1], *stretch[step - 1 :][:2]))
        states = [self.members[s][p] for s, p in zip(observed, reversed(places), strict=True)]
        return Path(np.array(states), best)

    def _forward(self, opening: Floats, observed: Sequence[int]) -> list[Floats]:
        """For each step, the best log probability of arriving in each state of its symbol."""
        scores = [opening]
        for before, after in pairwise(observed):
            sources, targets, weights = self.moves[before * self.kinds + after]
            arrived = self.floor[after] + scores[-1].max()
            np.maximum.at(arrived, targets, scores[-1][sources] + weights)
            scores.append(arrived)
        return scores

    def _before(self, place: int, scores: Floats, before: int, after: int) -> int:
        """The state from which `place` is best reached, where the step before had `scores`."""
        sources, targets, weights = self.moves[before * self.kinds + after]
        rows = (targets == place).nonzero()[0]
        offers = scores[sources[rows]] + weights[rows]
        leader = int(scores.argmax())
        if (
            len(rows)
            and offers[best := offers.argmax()] >= scores[leader] + self.floor[after][place]
        ):
            return int(sources[rows[best]])
        return leader
