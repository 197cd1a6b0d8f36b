"""The time grid of composed music: 480 ticks a quarter, in bars of pulses with six slots each."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from descant.score import Bools, Chord, Ints, Meter

QUARTER = 480
EIGHTH = QUARTER // 2
PHRASE = 4  # bars
PERIOD = 8  # the bars that are learned and written in one piece
SLOTS = 6

ChordBar = tuple[tuple[int, Chord | None], ...]
"""A bar's first chord and each change, with its ticks from the barline. None is "N.C."."""

# Where a note may start within a pulse: sixteenths and triplets, or the sixths of a dotted pulse.
_SLOT_TWELFTHS = np.array([[0, 3, 4, 6, 8, 9], [0, 2, 4, 6, 8, 10]])


@dataclass(frozen=True)
class Pulses:
    """The pulses of a bar: its quarter notes, or its beats where the meter counts in eighths."""

    bar: int
    starts: Ints
    dotted: Bools
    slots: Ints
    """The tick of each slot from the barline: (pulses, `SLOTS`)."""

    def __len__(self) -> int:
        return len(self.starts)


@cache
def pulses_of(meter: Meter) -> Pulses:
    """The pulses of `meter`. Those of 2/2 are the same as those of 4/4.

    >>> pulses_of(Meter(7, 8)).starts.tolist(), pulses_of(Meter(7, 8)).dotted.tolist()
    ([0, 480, 960], [False, False, True])
    """
    bar = meter.bar_length(QUARTER)
    if meter.denominator <= 4:
        starts = np.arange(0, bar, QUARTER)
        dotted = np.zeros(len(starts), bool)
    else:
        starts, dotted = meter.beat_starts(QUARTER), np.array(meter.groups) == 3
    lengths = np.diff(starts, append=bar)
    slots = starts[:, None] + lengths[:, None] * _SLOT_TWELFTHS[dotted.astype(int)] // 12
    return Pulses(bar, starts, dotted, slots)
