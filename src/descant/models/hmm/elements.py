"""The states of the model: rests, notes and chords, each with its pitches and length."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.models.hmm.pattern import CHORD, TYPES
from descant.score import Ints, Key, pitch_name

QUARTER = 24
LENGTHS = np.array([3, 4, 6, 8, 9, 12, 16, 18, 24, 30, 36, 48, 60, 72, 96])
"""How long an element can be: from a thirty-second to a whole note, with triplets."""
SHAPES = len(TYPES) * len(LENGTHS)
LOWEST, HIGHEST = 12, 115  # so that any key stays within MIDI's range


@dataclass(frozen=True)
class Elements:
    """A row an element. `pitches` holds those of all elements end to end, each lowest first."""

    sizes: Ints
    pitches: Ints
    lengths: Ints
    velocities: Ints

    def __post_init__(self) -> None:
        rows = {len(self.sizes), len(self.lengths), len(self.velocities)}
        if len(rows) > 1 or self.sizes.sum() != len(self.pitches) or (self.sizes < 0).any():
            raise ValueError("the columns of the elements do not fit together")
        in_range = (self.pitches >= LOWEST) & (self.pitches <= HIGHEST)
        if not in_range.all() or (LENGTHS[self.shapes % len(LENGTHS)] != self.lengths).any():
            raise ValueError("an element has an impossible pitch or length")

    @classmethod
    def of(cls, rows: Sequence[tuple[Sequence[int], int, int]]) -> "Elements":
        """The elements of `rows`, each its pitches, length and velocity."""
        stacks, lengths, velocities = zip(*rows, strict=True)
        pitches = [pitch for stack in stacks for pitch in stack]
        columns = (list(map(len, stacks)), pitches, lengths, velocities)
        return cls(*(np.array(column, np.int64) for column in columns))

    @classmethod
    def chained(cls, parts: Sequence["Elements"]) -> "Elements":
        """The elements of all `parts`."""
        columns = [(part.sizes, part.pitches, part.lengths, part.velocities) for part in parts]
        return cls(*map(np.concatenate, zip(*columns, strict=True)))

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, rows: Ints) -> "Elements":
        sizes = self.sizes[rows]
        offsets = self._ends[rows] - sizes.cumsum()  # from the new layout of pitches to the old
        at = offsets.repeat(sizes) + np.arange(sizes.sum())
        return Elements(sizes, self.pitches[at], self.lengths[rows], self.velocities[rows])

    @cached_property
    def _ends(self) -> Ints:
        return self.sizes.cumsum()

    @cached_property
    def types(self) -> Ints:
        """What each element emits: `REST`, `NOTE` or `CHORD`."""
        return np.minimum(self.sizes, CHORD)

    @cached_property
    def shapes(self) -> Ints:
        """Type and length as one number below `SHAPES`."""
        return self.types * len(LENGTHS) + LENGTHS[:-1].searchsorted(self.lengths)

    @cached_property
    def tops(self) -> Ints:
        """The highest pitch of each, or 0 for a rest."""
        return np.asarray(np.append(0, self.pitches)[self._ends] * (self.sizes > 0))

    @cached_property
    def basses(self) -> Ints:
        """The lowest pitch of each, or 0 for a rest."""
        return np.asarray(np.append(self.pitches, 0)[self._ends - self.sizes] * (self.sizes > 0))

    @cached_property
    def classes(self) -> Ints:
        """The pitch classes of each, as twelve bits."""
        bits = np.append((1 << np.arange(128) % 12)[self.pitches], 0)
        return np.asarray(np.bitwise_or.reduceat(bits, self._ends - self.sizes) * (self.sizes > 0))

    def sums(self, values: NDArray[Any]) -> NDArray[Any]:
        """For each element, the sum of `values`, a table by pitch, over its pitches."""
        running = np.concatenate([np.zeros(1, values.dtype), values[self.pitches].cumsum()])
        return np.asarray(running[self._ends] - running[self._ends - self.sizes])

    def identities(self) -> Ints:
        """A 64-bit hash of pitches and length, by which equal elements are found."""
        table = np.arange(1, 257, dtype=np.uint64)
        for _ in range(3):
            table *= np.uint64(0x9E3779B97F4A7C15)
            table ^= table >> np.uint64(29)
        return np.asarray(self.sums(table) + table[128 + self.lengths]).view(np.int64)

    def pitches_of(self, row: int) -> list[int]:
        """The pitches of one element."""
        return list(self.pitches[self._ends[row] - self.sizes[row] : self._ends[row]].tolist())

    def name(self, row: int, key: Key) -> str:
        """An element's pitches and its length in quarters, such as "C4 E4:1/2" or "r:1"."""
        pitches = " ".join(pitch_name(pitch, key) for pitch in self.pitches_of(row))
        return f"{pitches or 'r'}:{Fraction(int(self.lengths[row]), QUARTER)}"
