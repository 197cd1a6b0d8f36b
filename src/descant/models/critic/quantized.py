"""A track's notes on a grid of steps and bars, from which the symbolic features are counted."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from descant.score import Floats, Ints, Track

STEPS = 12
"""To a quarter."""
MOST_BARS = 512
MOST_QUARTERS = 8 * MOST_BARS


@dataclass(frozen=True)
class QuantizedTrack:
    """Every column but `tops` has a row for each note of `track`."""

    track: Track
    quarters: Floats
    """When each note starts, counted from a beat at or before the first."""
    step: Ints
    bar: Ints
    place: Ints
    """Steps since the barline."""
    tops: Ints
    """The index of the highest note of each onset."""

    @classmethod
    def of(cls, track: Track, lines: Ints, origin: int, quarter: int) -> Self:
        """`track` under the barlines `lines`, with step 0 at tick `origin`."""
        quarters = (track.start - origin) / quarter
        step = np.rint(quarters * STEPS).astype(np.int64).clip(0, MOST_QUARTERS * STEPS)
        barlines = np.rint((lines[:-1] - origin) / quarter * STEPS).astype(np.int64)
        bar = (barlines.searchsorted(step, side="right") - 1).clip(0)
        order = (step * 128 + track.pitch).argsort(kind="stable")
        tops = order[np.diff(step[order], append=-1) != 0]
        return cls(track, quarters, step, bar, step - barlines[bar], tops)
