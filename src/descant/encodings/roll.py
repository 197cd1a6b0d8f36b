"""The piano roll."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from descant.encodings.base import Decoded, as_one_hot
from descant.encodings.grids import GridEncoding, cube_notes, sounding_cells, with_gaps
from descant.encodings.metadata import Metadata, TrackInfo, assemble
from descant.encodings.options import Resolution
from descant.encodings.steps import Array, Grid, Groups, allocate, each_track, gather, spread
from descant.encodings.tokens import PITCHES
from descant.errors import DescantError
from descant.options import Help
from descant.score import Score


@dataclass(frozen=True)
class Options:
    """The options of `roll`."""

    resolution: Resolution = 24
    lowest: Annotated[int, Help("The lowest pitch kept.", 0, 127)] = 0
    highest: Annotated[int, Help("The highest pitch kept.", 0, 127)] = 127
    binary: Annotated[bool, Help("Leave the velocities out.")] = False
    onsets: Annotated[bool, Help("Mark the first step of each note.")] = True


class Roll(GridEncoding):
    """A cell is a note's velocity, plus 128 on its first step; if binary, 1, and 2 on the first.

    Without onsets it is pypianoroll's roll, in which a silent step parts repeated notes.
    """

    declaration = Options

    def __init__(self, name: str, options: Any) -> None:
        super().__init__(name, options)
        if options.lowest > options.highest:
            raise DescantError(f"--lowest {options.lowest} is above --highest {options.highest}.")
        self.pitches = slice(options.lowest, options.highest + 1)
        self.height = options.highest + 1 - options.lowest
        self.axes = ("tracks", self.height, "steps")
        self.holds = frozenset([] if options.binary else ["velocity"])
        self.loudest = 1 if options.binary else 127
        self.onset = (1 if options.binary else 128) * options.onsets
        self.largest = self.loudest + self.onset

    @property
    def vocabulary(self) -> Sequence[str]:
        return PITCHES[self.pitches]

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        grid, groups = Grid(score, self.options.resolution, whole_bars=False), each_track(score)
        notes = grid.snap(gather(score, groups))
        length = grid.length(notes)
        if self.height < 128:
            kept = (notes.pitch >= self.pitches.start) & (notes.pitch < self.pitches.stop)
            notes = notes.select(kept)
        if not self.onset:
            notes = with_gaps(score, notes)
        roll = allocate((len(groups), self.height, length), np.uint8)
        first = (notes.row * self.height + notes.pitch - self.pitches.start) * length + notes.start
        cells, held = roll.ravel(), notes.end - notes.start
        level = np.minimum(notes.velocity, self.loudest).astype(np.uint8)
        cells[spread(first, held)] = level.repeat(held)
        cells[first] = level + self.onset
        return roll, groups

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        cells = sounding_cells(array)
        value = array.take(cells)
        struck = value > self.loudest
        velocity = None if self.options.binary else np.maximum(value & 127, 1)
        if velocity is not None and not self.onset:
            struck[1:] = value[1:] != value[:-1]
        notes = cube_notes(array, cells, struck, velocity)
        notes = notes._replace(pitch=notes.pitch + self.pitches.start)
        grid = metadata.grid(self.options.resolution, whole_bars=False)
        return Decoded(
            assemble(notes, metadata.track_infos([TrackInfo()] * len(array)), grid, array.shape[2])
        )

    def one_hot(self, data: ArrayLike) -> Array:
        """The roll with a last axis for silent, held and, if it has onsets, struck."""
        roll = self.as_array(data)[0]
        return as_one_hot(np.sign(roll) + (roll > self.loudest), 2 + bool(self.onset))

    def to_cube(self, array: Array) -> Array:
        return np.pad(array, [(0, 0), (self.pitches.start, 128 - self.pitches.stop), (0, 0)])

    def from_cube(self, cube: Array) -> Array:
        if np.count_nonzero(cube[:, self.pitches]) < np.count_nonzero(cube):
            raise self.shape_error("pitches outside that range")
        return cube[:, self.pitches]
