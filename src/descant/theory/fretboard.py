"""Fingerings on a guitar or a bass: the strings and frets of notes and chords."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np

Tuning = tuple[int, ...]
"""The pitches of the open strings, from the lowest."""
Shape = tuple[tuple[int, int], ...]
"""A string (from 0, the lowest) and a fret for each note of a chord."""

STANDARD: Tuning = (40, 45, 50, 55, 59, 64)
FRETS = 22
_STRETCH, _FINGERS = 4, 4


@lru_cache(maxsize=2**14)
def shapes(chord: tuple[int, ...], tuning: Tuning = STANDARD) -> tuple[Shape, ...]:
    """Every way to hold the rising pitches of `chord`, higher notes on higher strings.

    The hand spans four frets beyond its first, and has four fingers, of which one may bar.

    >>> shapes((40, 47, 52))[0]
    ((0, 0), (1, 2), (2, 2))
    """
    found = []
    for strings in combinations(range(len(tuning)), len(chord)):
        shape = tuple((s, pitch - tuning[s]) for s, pitch in zip(strings, chord, strict=True))
        if all(0 <= fret <= FRETS for _, fret in shape) and _in_reach(shape):
            found.append(shape)
    return tuple(found)


def _in_reach(shape: Shape) -> bool:
    frets = [fret for _, fret in shape]
    stopped = [fret for fret in frets if fret]
    if not stopped:
        return True
    lowest = min(stopped)
    barred = 0 not in frets[frets.index(lowest) :]
    fingers = len(stopped) - (stopped.count(lowest) - 1) * barred
    return max(stopped) - lowest <= _STRETCH and fingers <= _FINGERS


def fingering(chords: Sequence[tuple[int, ...]], tuning: Tuning) -> list[Shape]:
    """A shape for each of `chords`, which all have one, with the least moving and strain."""
    options = [_options(chord, tuning) for chord in chords]
    if not options:
        return []
    total, hand, string = options[0][1:]
    steps = []
    for _, effort, frets, strings in options[1:]:
        # Open strings leave the hand where it was, so that its place travels with each path.
        shift = np.fmax(np.abs(frets[:, None] - hand), 0)  # 0 for NaN
        cost = total + np.where(shift <= 3, 0.2 * shift, shift - 1)
        cost += 0.3 * np.abs(strings[:, None] - string)
        steps.append(best := cost.argmin(axis=1))
        total, string = cost.min(axis=1) + effort, strings
        hand = np.where(np.isnan(frets), hand[best], frets)
    path = [int(total.argmin())]
    for best in reversed(steps):
        path.append(int(best[path[-1]]))
    return [option[0][index] for option, index in zip(options, reversed(path), strict=True)]


@lru_cache(maxsize=2**12)
def _options(
    chord: tuple[int, ...], tuning: Tuning
) -> tuple[tuple[Shape, ...], np.ndarray, np.ndarray, np.ndarray]:
    """The shapes of a chord, and for each its effort, lowest stopped fret and lowest string."""
    rows = []
    for shape in shapes(chord, tuning):
        stopped = [fret for _, fret in shape if fret]
        low, high = min(stopped, default=0), max(stopped, default=0)
        skipped = shape[-1][0] - shape[0][0] + 1 - len(shape)
        stretch = high - low
        effort = 0.04 * low + 0.1 * max(low - 9, 0) + 0.15 * stretch + 2 * (stretch > 3) + skipped
        rows.append((effort, low or np.nan, shape[0][0]))
    effort, frets, strings = np.array(rows).T
    return shapes(chord, tuning), effort, frets, strings
