"""Encodings with a cell for every track, pitch and step."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from descant import limits
from descant.encodings.base import Encoding
from descant.encodings.steps import VELOCITY, Array, Grid, Notes, allocate, count, firsts, spread
from descant.encodings.tokens import PITCHES
from descant.errors import DescantError
from descant.score import Bools, Ints, Score, parse_pitch

_BLOCK = 2**18  # cells


class GridEncoding(Encoding):
    """Its tokens are chords: a track's pitches at one step, as "C4+E4", or "." for silence."""

    largest = 1
    """The highest value of a cell."""
    track_axis = 0

    @abstractmethod
    def to_cube(self, array: Array) -> Array:
        """A checked array as (tracks, 128, steps)."""

    @abstractmethod
    def from_cube(self, cube: Array) -> Array:
        """The array of (tracks, 128, steps)."""

    @property
    def vocabulary(self) -> Sequence[str]:
        """The tokens along the axis of pitch."""
        return PITCHES

    def shaped(self, array: Array) -> Array:
        array = super().shaped(array)
        if (tracks := array.shape[self.track_axis]) > limits.TRACKS:
            raise self.shape_error(f"{tracks:,} tracks, of which {limits.TRACKS:,} are the limit")
        return array

    def checked(self, array: Array) -> Array:
        """Fractions, as a sigmoid or tanh gives them, are rounded; below zero they are silence."""
        array = self.shaped(array)
        floor = -1 if array.dtype.kind == "f" else 0
        if not floor <= array.min(initial=0) <= array.max(initial=0) <= self.largest:
            raise DescantError(
                f"{self.name} takes cells from 0 to {self.largest}, and this array has "
                f"{array.min():g} to {array.max():g}. Decode with the options that made it."
            )
        cells = np.rint(array.clip(0)) if floor else array
        return cells.astype(np.uint8, copy=False)

    def one_hot(self, data: ArrayLike) -> Array:
        """The array itself, which has only ones and zeros."""
        return self.as_array(data)[0]

    def tokens(self, data: ArrayLike) -> Array:
        """A chord for each track and step. A cell's value follows its pitch, as "C4:80"."""
        cube = self.to_cube(self.as_array(data)[0])
        words = np.full((len(cube), cube.shape[2]), ".", object)
        track, step, pitch = cube.swapaxes(1, 2).nonzero()
        names = np.array(PITCHES, object)[pitch]
        if self.largest > 1:
            names += np.array([f":{value}" for value in range(256)], object)[
                cube[track, pitch, step]
            ]
        fresh = firsts(track, step)
        names[~fresh] = "+" + names[~fresh]
        words[track[fresh], step[fresh]] = np.add.reduceat(names, fresh.nonzero()[0])
        return words

    def from_tokens(self, words: Array) -> tuple[Array, int]:
        words = np.atleast_2d(words)
        if words.ndim != 2:
            raise self.shape_error(f"words of shape {words.shape}, not a row a track")
        cube = allocate((len(words), 128, words.shape[1]), np.uint8)
        chords = {word: self._chord(word) for word in set(words.ravel().tolist())}
        if chords and all(chord is None for chord in chords.values()):
            raise DescantError(f'{self.name} takes words such as "C4+E4", not these.')
        unknown = 0
        for track, step in zip(*(words != ".").nonzero(), strict=True):
            chord = chords[words[track, step]]
            unknown += chord is None
            for pitch, value in chord or ():
                cube[track, pitch, step] = value
        return self.shaped(self.from_cube(cube)), unknown

    def _chord(self, word: str) -> list[tuple[int, int]] | None:
        """The pitches and values in `word`, or None if it is no chord."""
        if word == ".":
            return []
        cells = [re.fullmatch(r"([^:]+)(?::([0-9]{1,3}))?", cell) for cell in word.split("+")]
        with suppress(DescantError):
            chord = [(parse_pitch(c[1].capitalize()), int(c[2] or 1)) for c in cells if c]
            if all(cells) and all(value <= self.largest for _, value in chord):
                return chord
        return None


def with_gaps(score: Score, notes: Notes) -> Notes:
    """Notes for a roll without onsets, as pypianoroll draws them; a row is a track.

    A drum hit is one step, and a note ends a step before its pitch is struck again.
    """
    drums = np.array([track.is_drum for track in score.tracks], bool)[notes.row]
    key = notes.row << 7 | notes.pitch
    order = key.astype(np.uint16 if len(score.tracks) <= 512 else np.int64).argsort(kind="stable")
    key, start, end = key[order], notes.start[order], np.where(drums, notes.start + 1, notes.end)
    again = (key[1:] == key[:-1]).nonzero()[0]
    earlier = order[again]
    end[earlier] = np.maximum(np.minimum(end[earlier], start[again + 1] - 1), start[again] + 1)
    return notes._replace(end=end)


def sounding_cells(cube: Array) -> Ints:
    """As `np.flatnonzero`, but in the order of memory and by blocks, so that nothing is copied."""
    axes = np.argsort([-abs(stride) for stride in cube.strides], kind="stable")
    stored = cube.transpose(axes)
    flat = stored.ravel()
    blocks = range(0, len(flat) + 1, _BLOCK)
    cells = np.concatenate([at + flat[at : at + _BLOCK].astype(bool).nonzero()[0] for at in blocks])
    if cube.flags.c_contiguous:
        return cells
    places = np.unravel_index(cells, stored.shape)
    return np.sort(np.ravel_multi_index([places[axis] for axis in axes.argsort()], cube.shape))


def cube_notes(
    cube: Array, cells: Ints, struck: Bools | None = None, velocity: Array | None = None
) -> Notes:
    """The notes of (tracks, pitches, steps), from its `sounding_cells` and columns for those."""
    length = max(cube.shape[2], 1)
    fresh = firsts(cells - np.arange(len(cells)), cells // length)
    if struck is not None:
        fresh |= struck
    first = fresh.nonzero()[0]
    line, start = np.divmod(cells[first], length)
    row, pitch = np.divmod(line, cube.shape[1])
    level = np.full(len(first), VELOCITY) if velocity is None else velocity[first].astype(np.int64)
    return Notes(start, start + np.diff(first, append=len(cells)), pitch, level, row)


def frame_positions(grid: Grid, length: int) -> tuple[Ints, int]:
    """For frames the size of a 4/4 bar: each step's position in them, and how many there are.

    Every bar starts a frame. A shorter bar leaves the end of it silent, a longer one takes several.
    """
    size = 4 * grid.resolution
    steps = np.diff(grid.barlines(length))
    frames = -(-steps // size)
    return spread((frames.cumsum() - frames) * size, steps), int(frames.sum())


def unframed(cube: Array, grid: Grid) -> tuple[Array, int]:
    """(tracks, pitches, steps) without the ends of frames, and how many cells sound in those."""
    slots = frame_positions(grid, cube.shape[2])[0]
    slots = slots[slots < cube.shape[2]]
    if len(slots) == cube.shape[2]:
        return cube, 0
    kept = cube[:, :, slots]
    return kept, count(cube) - count(kept)


def in_frames(cube: Array, size: int) -> Array:
    """(tracks, pitches, steps) as (tracks, pitches, frames, size), filled up with silence."""
    cube = np.pad(cube, [(0, 0), (0, 0), (0, -cube.shape[2] % size)])
    return cube.reshape(*cube.shape[:2], cube.shape[2] // size, size)
