"""The bars of MidiNet (Yang, Chou and Yang, 2017)."""

from collections.abc import Sequence

import numpy as np

from descant.encodings.base import Decoded, as_one_hot
from descant.encodings.grids import GridEncoding, frame_positions, in_frames, unframed
from descant.encodings.metadata import Metadata, TrackInfo, assemble
from descant.encodings.steps import (
    SIXTEENTHS,
    Array,
    Grid,
    Groups,
    allocate,
    count,
    each_track,
    gather,
    monophonic,
    runs,
    sounding,
)  # fmt: skip
from descant.encodings.tokens import PITCHES
from descant.score import Score

SILENCE, BAR = 128, 16


class MidiNet(GridEncoding):
    """One pitch, or silence, for each track and sixteenth. Equal pitches in a row are one note."""

    axes = ("bars", "tracks", SILENCE + 1, BAR)
    track_axis = 1

    @property
    def vocabulary(self) -> Sequence[str]:
        return (*PITCHES, ".")

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        grid, groups = Grid(score, SIXTEENTHS), each_track(score)
        notes = grid.snap(gather(score, groups))
        slots, frames = frame_positions(grid, grid.length(notes))
        bars = allocate((frames, len(groups), SILENCE + 1, BAR), np.uint8)
        pitches: Array = np.full((len(groups), frames * BAR), SILENCE)
        pitches[:, slots] = sounding(monophonic(notes), len(groups), len(slots), SILENCE)
        pitches = pitches.reshape(len(groups), frames, BAR).swapaxes(0, 1)
        sheets = np.arange(frames * len(groups)).reshape(frames, -1, 1) * (SILENCE + 1)
        bars.ravel()[(sheets + pitches) * BAR + np.arange(BAR)] = 1
        return bars, groups

    def checked(self, array: Array) -> Array:
        """Of fractions, as a softmax or its logits give them, the highest at each step is taken."""
        if array.dtype.kind != "f":
            return super().checked(array)
        array = self.shaped(array)
        best = np.where(array.any(axis=2), array.argmax(axis=2), SILENCE)
        return as_one_hot(best, SILENCE + 1).swapaxes(2, 3)

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        grid = metadata.grid(SIXTEENTHS)
        cube, skipped = unframed(self.to_cube(array), grid)
        top = np.where(cube.any(axis=1), 127 - cube[:, ::-1].argmax(axis=1), SILENCE)
        skipped += count(array.sum(axis=2, dtype=np.uint8) != 1)
        parts = metadata.track_infos([TrackInfo()] * len(cube))
        return Decoded(assemble(runs(top, SILENCE), parts, grid, cube.shape[2]), skipped)

    def to_cube(self, array: Array) -> Array:
        cube = array[:, :, :SILENCE].transpose(1, 2, 0, 3)
        return cube.reshape(array.shape[1], SILENCE, len(array) * BAR)

    def from_cube(self, cube: Array) -> Array:
        bars = in_frames(cube, BAR).transpose(2, 0, 1, 3)
        return np.concatenate([bars, ~bars.any(axis=2, keepdims=True)], axis=2)
