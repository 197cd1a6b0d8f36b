"""A chain of variable order: counts under contexts from general to specific, interpolated.

A level's counts are trusted by how often its context was seen, and by how few different symbols
followed it (Witten and Bell's rule); the rest of the weight goes to the level before.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descant.score import Floats, Ints

_MASK = 2**43 - 1  # leaves room for a million symbols in 63 bits
_FACTOR = 1_000_003


def contexts(*levels: Sequence[Any]) -> list[Any]:
    """A key for each level, where a level is the values that it adds to those before it.

    The values are integers, to ask about one event, or integer columns, to count many.

    >>> before, two_before = np.array([5, 5]), np.array([1, 2])
    >>> keys = contexts([], [before], [two_before])
    >>> Chain.count(keys, np.array([7, 8]), 10).probabilities(contexts([], [5], [2])).argmax()
    np.int64(8)
    """
    key, keys = 1, []
    for values in levels:
        key = (key * _FACTOR + 1) & _MASK
        for value in values:
            key = (key * _FACTOR + value * 2_654_435_761) & _MASK
        keys.append(key)
    return keys


def history(symbols: Ints, back: int, position: Ints, missing: int = -1) -> Ints:
    """The symbol `back` places before each, or `missing` where its sequence has not come so far.

    `symbols` holds sequences end to end, and `position` counts from 0 within each.
    """
    return np.where(position >= back, np.roll(symbols, back), missing)


@dataclass(frozen=True)
class Chain:
    """Sorted pairs of context and symbol, as `key * size + symbol`, and the weight of each."""

    pairs: Ints
    weights: Floats
    size: int
    doubt: float = 1.0
    """How much each different symbol under a context counts against it."""

    @classmethod
    def count(
        cls,
        keys: Sequence[Any],
        symbols: Ints,
        size: int,
        weights: Floats | None = None,
        doubt: float = 1.0,
    ) -> "Chain":
        """Count `symbols`, each below `size`, under their `keys` from `contexts`."""
        every = np.concatenate([key * size + symbols for key in keys])
        totals: Ints | Floats
        if weights is None:  # a plain sort, which is several times as fast
            pairs, totals = np.unique(every, return_counts=True)
        else:
            pairs, which = np.unique(every, return_inverse=True)
            totals = np.bincount(which, np.tile(weights, len(keys)))
        return cls(pairs, totals.astype(np.float64), size, doubt)

    @cached_property
    def _rows(self) -> tuple[Ints, Ints, Floats, Floats, Ints]:
        """Each context's key, first pair and weight left over; each pair's share and symbol."""
        keys, symbols = np.divmod(self.pairs, self.size)
        starts = np.diff(keys, prepend=-1).nonzero()[0]
        bounds = np.append(starts, len(keys))
        doubt = self.doubt * np.add.reduceat(np.minimum(self.weights, 1), starts)
        total = np.add.reduceat(self.weights, starts) + doubt
        shares = self.weights / total.repeat(np.diff(bounds))
        return keys[starts], bounds, doubt / total, shares, symbols

    def probabilities(self, keys: Sequence[int], base: Floats | None = None) -> Floats:
        """The distribution of the next symbol under one event's `keys`.

        Below the first level lies `base`, by default an even chance, so that none is impossible.
        """
        result = np.full(self.size, 1 / self.size) if base is None else base.copy()
        known, bounds, left, shares, symbols = self._rows
        for key in keys:
            row = known.searchsorted(key)
            if row == len(known) or known[row] != key:
                break
            seen = slice(bounds[row], bounds[row + 1])
            result *= left[row]
            result[symbols[seen]] += shares[seen]
        return result

    def surprise(self, keys: Sequence[Any], symbols: Ints) -> Floats:
        """The negative log probability of each of `symbols` under its `keys`, in nats."""
        result = np.full(len(symbols), 1 / self.size)
        known, _, left, shares, _ = self._rows
        for key in keys if len(known) else ():
            row = np.minimum(known.searchsorted(key), len(known) - 1)
            pair = key * self.size + symbols
            at = np.minimum(self.pairs.searchsorted(pair), len(self.pairs) - 1)
            result *= np.where(known[row] == key, left[row], 1)
            result += shares[at] * (self.pairs[at] == pair)
        return np.asarray(-np.log(result))
