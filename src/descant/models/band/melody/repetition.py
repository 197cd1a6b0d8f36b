"""A chain over how each bar of a tune restates an earlier one. It gives a tune its motif."""

from typing import Any, NamedTuple

import numpy as np

from descant.models.band.grid import PERIOD, SLOTS
from descant.models.band.melody.windows import Windows
from descant.models.chain.backoff import Chain, contexts, history
from descant.models.sampling import sample_weighted
from descant.score import Ints

NEW, EXACT, SEQUENCE, RHYTHM = range(4)
"""A bar is new, or has an earlier bar's notes, its rhythm and contour, or only its rhythm."""
_LAGS = (4, 2, 1)


class Restatement(NamedTuple):
    """How a bar follows the one `lag` bars before it."""

    kind: int = NEW
    lag: int = 0


SYMBOLS = (
    Restatement(),
    *(Restatement(k, lag) for k in (EXACT, SEQUENCE, RHYTHM) for lag in _LAGS),
)
SIZE, SMOOTHING = len(SYMBOLS), 2.0
_LAG_OF = np.array([symbol.lag for symbol in SYMBOLS])
_KIND_OF = np.array([symbol.kind for symbol in SYMBOLS])
_PRIOR = np.where(_LAG_OF == 1, 0.3, 1.0) * np.where(_KIND_OF == NEW, 4, 1)
_OVER_OTHER_CHORDS = 0.25  # an exact repeat seldom survives them, and becomes a vague variation


def events(windows: Windows) -> Ints:
    """A row for each bar: its place, which earlier bars have its chords, and three symbols."""
    count = len(windows) * PERIOD
    bar, slot = np.divmod(windows.slot, SLOTS * len(windows.pulses))
    direction = np.sign(np.diff(windows.pitch, prepend=0)) * (np.diff(bar, prepend=-1) == 0)
    codes = np.sin(1.0 + np.arange(slot.max() + 1) ** 2)[slot]  # unequal sums for unequal bars
    rhythm, contour, notes = (
        np.bincount(bar, codes * values, count) for values in (1, direction, windows.pitch + 64)
    )
    place, onsets = np.arange(count) % PERIOD, np.bincount(bar, minlength=count)

    earlier = {lag: np.arange(count) - lag for lag in _LAGS}

    def same(values: Any, lag: int) -> Any:
        return (values == values[earlier[lag]]) & (place >= lag)

    alike = {EXACT: notes, SEQUENCE: contour, RHYTHM: rhythm}
    same_rhythm = {lag: same(rhythm, lag) for lag in _LAGS}
    matches = [
        same_rhythm[lag] & same(alike[kind], lag) & (onsets > (kind == SEQUENCE))
        for kind, lag in SYMBOLS[1:]
    ]
    symbol = np.argmax([np.zeros(count, bool), *matches], axis=0)  # the first match, or else NEW
    chords = sum(same(windows.harmony.ravel(), lag) * lag for lag in _LAGS[:2])
    before = [history(symbol, back, place) for back in (1, 2)]
    return np.column_stack([place, chords, *before, symbol])


def _contexts(place: Any, chords: Any, last: Any, before_last: Any) -> list[Any]:
    return contexts([place], [last], [chords], [before_last])


def count(rows: Ints) -> Chain:
    """The chain over rows of `events`."""
    return Chain.count(_contexts(*rows.T[:-1]), rows[:, -1], SIZE, smoothing=SMOOTHING)


def draw(chain: Chain, harmony: list[Any], rng: np.random.Generator) -> list[Restatement]:
    """A restatement for each bar, where equal items of `harmony` are bars with equal chords."""
    drawn = [-1, -1]
    for bar, chords in enumerate(harmony):
        same = np.array([0 < lag <= bar and harmony[bar - lag] == chords for lag in range(5)])
        place = bar if bar < PERIOD else PERIOD // 2 + bar % (PERIOD // 2)
        keys = _contexts(place, int(4 * same[4] + 2 * same[2]), drawn[-1], drawn[-2])
        weights = chain.probabilities(keys, _PRIOR / _PRIOR.sum()) * (bar >= _LAG_OF)
        weights[(_KIND_OF == EXACT) & ~same[_LAG_OF]] *= _OVER_OTHER_CHORDS
        if SYMBOLS[drawn[-1]] == (EXACT, 1):  # the same bar three times is a stuck record
            weights[drawn[-1]] = 0
        drawn.append(sample_weighted(weights, rng))
    return [SYMBOLS[symbol] for symbol in drawn[2:]]
