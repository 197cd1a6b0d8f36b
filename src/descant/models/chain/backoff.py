"""A variable-order Markov chain (an n-gram model) with interpolated Witten-Bell smoothing.

Contexts run from general to specific. A context's counts weigh more the more often it was seen and
the fewer distinct symbols followed it; the remaining probability backs off to the level before.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from descant.score import Floats, Ints

_HASH_MASK = 2**43 - 1  # leaves room for a million symbols in 63 bits
_HASH_FACTOR = 1_000_003


def contexts(*levels: Sequence[Any]) -> list[Any]:
    """Hash a context for each level, where a level lists the values it adds to those before.

    The values are integers, to query one event, or integer columns, to count many.

    >>> before, two_before = np.array([5, 5]), np.array([1, 2])
    >>> keys = contexts([], [before], [two_before])
    >>> Chain.count(keys, np.array([7, 8]), 10).probabilities(contexts([], [5], [2])).argmax()
    np.int64(8)
    """
    key, keys = 1, []
    for values in levels:
        key = (key * _HASH_FACTOR + 1) & _HASH_MASK
        for value in values:
            key = (key * _HASH_FACTOR + value * 2_654_435_761) & _HASH_MASK
        keys.append(key)
    return keys


def history(symbols: Ints, back: int, position: Ints, missing: int = -1) -> Ints:
    """The symbol `back` places before each one, or `missing` near the start of its sequence.

    `symbols` holds sequences end to end, and `position` counts from 0 within each.
    """
    return np.where(position >= back, np.roll(symbols, back), missing)


@dataclass(frozen=True)
class Chain:
    """N-gram counts: sorted (context, symbol) pairs, as `key * size + symbol`, with weights."""

    pairs: Ints
    weights: Floats
    size: int
    smoothing: float = 1.0
    """Pseudo-counts given to the back-off for each distinct symbol seen in a context."""

    @classmethod
    def count(
        cls,
        keys: Sequence[Any],
        symbols: Ints,
        size: int,
        weights: Floats | None = None,
        smoothing: float = 1.0,
    ) -> "Chain":
        """Count `symbols`, each below `size`, under their `keys` from `contexts`."""
        every = np.concatenate([key * size + symbols for key in keys])
        totals: Ints | Floats
        if weights is None:  # a plain sort, which is several times as fast
            pairs, totals = np.unique(every, return_counts=True)
        else:
            pairs, which = np.unique(every, return_inverse=True)
            totals = np.bincount(which, np.tile(weights, len(keys)))
        return cls(pairs, totals.astype(np.float64), size, smoothing)

    @cached_property
    def _rows(self) -> tuple[Ints, Ints, Floats, Floats, Ints]:
        """The counts in compressed sparse rows, one row for each context.

        Returns the keys (contexts,), the row bounds (contexts + 1,), the back-off weights
        (contexts,), the discounted probabilities (pairs,) and the symbols (pairs,).
        """
        keys, symbols = np.divmod(self.pairs, self.size)
        starts = np.diff(keys, prepend=-1).nonzero()[0]
        bounds = np.append(starts, len(keys))
        distinct = np.add.reduceat(np.minimum(self.weights, 1), starts)
        pseudo_counts = self.smoothing * distinct
        total = np.add.reduceat(self.weights, starts) + pseudo_counts
        discounted = self.weights / total.repeat(np.diff(bounds))
        return keys[starts], bounds, pseudo_counts / total, discounted, symbols

    def probabilities(self, keys: Sequence[int], base: Floats | None = None) -> Floats:
        """The distribution of the next symbol, (size,), given one event's `keys`.

        The first level backs off to `base`, which is uniform by default, so no symbol is
        impossible.
        """
        result = np.full(self.size, 1 / self.size) if base is None else base.copy()
        context_keys, bounds, backoff, discounted, symbols = self._rows
        for key in keys:
            row = context_keys.searchsorted(key)
            if row == len(context_keys) or context_keys[row] != key:
                break
            seen = slice(bounds[row], bounds[row + 1])
            result *= backoff[row]
            result[symbols[seen]] += discounted[seen]
        return result

    def negative_log_likelihood(self, keys: Sequence[Any], symbols: Ints) -> Floats:
        """The negative log probability, in nats, of each of `symbols` given its `keys`."""
        result = np.full(len(symbols), 1 / self.size)
        context_keys, _, backoff, discounted, _ = self._rows
        for key in keys if len(context_keys) else ():
            row = np.minimum(context_keys.searchsorted(key), len(context_keys) - 1)
            pair = key * self.size + symbols
            at = np.minimum(self.pairs.searchsorted(pair), len(self.pairs) - 1)
            result *= np.where(context_keys[row] == key, backoff[row], 1)
            result += discounted[at] * (self.pairs[at] == pair)
        return np.asarray(-np.log(result))
