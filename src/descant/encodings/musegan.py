"""The bars of MuseGAN (Dong, Hsiao, Yang and Yang, 2018)."""

import numpy as np

from descant.encodings.base import Decoded
from descant.encodings.grids import (
    GridEncoding,
    cube_notes,
    frame_positions,
    in_frames,
    sounding_cells,
    unframed,
    with_gaps,
)  # fmt: skip
from descant.encodings.metadata import Metadata, TrackInfo, assemble
from descant.encodings.steps import Array, Grid, Groups, allocate, each_track, gather, spread
from descant.score import Score

RESOLUTION, BAR = 24, 96


class MuseGan(GridEncoding):
    """Whether each pitch of each track sounds. A silent step parts repeated notes."""

    axes = ("bars", BAR, 128, "tracks")
    track_axis = 3

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        grid, groups = Grid(score, RESOLUTION), each_track(score)
        notes = grid.snap(gather(score, groups))
        slots, frames = frame_positions(grid, grid.length(notes))
        notes = with_gaps(score, notes)
        # Time is the last axis in memory, so that pitches that never sound cost no pages of it.
        cube = allocate((len(groups), 128, frames, BAR), np.uint8)
        line, held = (notes.row << 7 | notes.pitch) * (frames * BAR), notes.end - notes.start
        if len(slots) == frames * BAR:
            cube.ravel()[spread(line + notes.start, held)] = 1
        else:
            cube.ravel()[slots[spread(notes.start, held)] + line.repeat(held)] = 1
        return cube.transpose(2, 3, 1, 0), groups

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        grid = metadata.grid(RESOLUTION)
        cube, skipped = unframed(self.to_cube(array), grid)
        parts = metadata.track_infos([TrackInfo()] * len(cube))
        notes = cube_notes(cube, sounding_cells(cube))
        return Decoded(assemble(notes, parts, grid, cube.shape[2]), skipped)

    def to_cube(self, array: Array) -> Array:
        return array.transpose(3, 2, 0, 1).reshape(array.shape[3], 128, len(array) * BAR)

    def from_cube(self, cube: Array) -> Array:
        return in_frames(cube, BAR).transpose(2, 3, 1, 0)
