"""Time signatures, and where their beats fall."""

import re
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from descant.errors import DescantError
from descant.score.columns import Floats, Ints
from descant.score.key import plain_accidentals

_ADDITIVE = {5: (3, 2), 8: (3, 3, 2), 10: (3, 3, 2, 2)}  # the usual groupings of eighths
_WEIGHTS = (1.0, 0.75, 0.5, 0.25)  # downbeat, middle of the bar, beat, division of the beat


class Meter(NamedTuple):
    """A time signature. The methods count in ticks, or in any other steps to a quarter note.

    >>> Meter(6, 8).beats, Meter(7, 8).groups, Meter(7, 8).beat_starts(480).tolist()
    (2, (2, 2, 3), [0, 480, 960])
    """

    numerator: int = 4
    denominator: int = 4

    @property
    def is_compound(self) -> bool:
        """Whether the beat is dotted: 6/8, 9/8, 12/8 and 6/4, and 3/8, which is one beat."""
        return self.numerator % 3 == 0 and (self.numerator > 3 or self.denominator >= 8)

    @property
    def groups(self) -> tuple[int, ...]:
        """How many of the denominator's note values make up each beat."""
        return _groups(self)

    @property
    def beats(self) -> int:
        """The number of beats in a bar."""
        return len(self.groups)

    @property
    def quarters(self) -> float:
        """The length of a bar in quarter notes."""
        return 4 * self.numerator / self.denominator

    def bar_length(self, ticks_per_quarter: int) -> int:
        """The length of a bar."""
        return 4 * ticks_per_quarter * self.numerator // self.denominator

    def beat_length(self, ticks_per_quarter: int) -> int:
        """The length of a beat; of the shorter kind, where they differ as in 7/8."""
        return 4 * ticks_per_quarter * min(self.groups) // self.denominator

    def beat_starts(self, ticks_per_quarter: int) -> Ints:
        """Where each beat starts, from the barline."""
        units = np.cumsum((0, *self.groups[:-1]))
        return np.asarray(4 * ticks_per_quarter * units // self.denominator)

    def beat_lengths(self, ticks_per_quarter: int) -> Ints:
        """The length of each beat."""
        starts = self.beat_starts(ticks_per_quarter)
        return np.diff(starts, append=self.bar_length(ticks_per_quarter))

    def divide(self, parts: int, ticks_per_quarter: int) -> list[int]:
        """Where each of `parts` chords in a bar starts: on beats if possible, the first longest.

        >>> Meter(4, 4).divide(3, 1), Meter(3, 4).divide(2, 1), Meter(2, 4).divide(4, 2)
        ([0, 2, 3], [0, 2], [0, 1, 2, 3])
        """
        bar = self.bar_length(ticks_per_quarter)
        places = self.beat_starts(ticks_per_quarter).tolist()
        if parts > len(places):
            count = max(parts, self.numerator)
            places = [bar * index // count for index in range(count)]
        return [places[-(-part * len(places) // parts)] for part in range(parts)]

    def weights(self, offsets: ArrayLike, ticks_per_quarter: int) -> Floats:
        """The metric weight of `offsets` from a barline.

        It is 1 on the downbeat, 0.75 in the middle of a bar of four or more beats, 0.5 on other
        beats, 0.25 on their divisions (the eighths of 4/4 and 6/8), and 0 elsewhere.

        >>> Meter(4, 4).weights(range(8), 2).tolist()
        [1.0, 0.25, 0.5, 0.25, 0.75, 0.25, 0.5, 0.25]
        """
        place = np.asarray(offsets) % max(self.bar_length(ticks_per_quarter), 1)
        middle = self.divide(2, ticks_per_quarter)[1] if self.beats >= 4 else 0
        divisions = self.denominator * (2 if max(self.groups) == 1 else 1)  # to a whole note
        levels = [
            place == 0,
            place == middle,
            np.isin(place, self.beat_starts(ticks_per_quarter)),
            place * divisions % (4 * ticks_per_quarter) == 0,
        ]
        return np.select(levels, _WEIGHTS, 0.0)

    def __str__(self) -> str:
        return f"{self.numerator}/{self.denominator}"


@cache
def _groups(meter: Meter) -> tuple[int, ...]:
    count = meter.numerator
    if meter.is_compound:
        return (3,) * (count // 3)
    if meter.denominator < 8 or count < 5:
        return (1,) * count
    return _ADDITIVE.get(count) or (2,) * (count // 2 - 1) + (2 + count % 2,)


def parse_meter(text: str) -> Meter:
    """Read a meter such as "3/4", "C" or "C|"."""
    plain = "".join(plain_accidentals(text).split()).upper()
    found = re.fullmatch(
        r"([0-9]{1,2})[/⁄](1|2|4|8|16)", {"C": "4/4", "C|": "2/2"}.get(plain, plain)
    )
    if not found or not 1 <= int(found[1]) <= 32:
        raise DescantError(
            f'"{text}" is not a meter. Write one like 3/4 or 6/8: 1 to 32 over 1, 2, 4, 8 or 16.'
        )
    return Meter(int(found[1]), int(found[2]))
