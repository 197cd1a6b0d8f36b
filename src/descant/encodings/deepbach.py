"""The chorales of DeepBach (Hadjeres, Pachet and Nielsen, 2017)."""

from functools import cached_property

import numpy as np

from descant.encodings.base import Decoded
from descant.encodings.choir import CHOIR, choir_metadata, four_voices
from descant.encodings.metadata import Metadata, assemble
from descant.encodings.steps import (
    SIXTEENTHS,
    Array,
    Grid,
    Groups,
    allocate,
    count,
    runs,
    sounding,
    spread,
)
from descant.encodings.tokens import PITCHES, Lane, TokenEncoding
from descant.score import Score

REST, HOLD = 128, 129
FERMATA_ROW, BEAT_ROW = 4, 5


class DeepBach(TokenEncoding):
    """Four voices, the fermatas and the beat, with a column for each sixteenth.

    A hold needs a note or rest before it. The fermata row is 1 while a note with a fermata sounds
    in the highest voice that has one, and the beat row counts 1 to 4 through each quarter of a bar.
    """

    axes = (6, "steps")
    lane_axis = -2

    @cached_property
    def lanes(self) -> list[Lane]:
        voice = Lane([*PITCHES, "rest", "__"], blank=HOLD)
        return [*[voice] * 4, Lane([".", "fermata"]), Lane(["1", "2", "3", "4"], 1)]

    def metadata(self, score: Score, groups: Groups) -> Metadata:
        return choir_metadata(score, groups)

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        grid = Grid(score, SIXTEENTHS)
        notes, groups = four_voices(grid)
        length = grid.length(notes)
        silent = sounding(notes, 4, length, REST) == REST
        rows = allocate((6, length), np.int16)
        rows[:4] = np.where(silent & np.diff(silent, prepend=False), REST, HOLD)
        rows[notes.row, notes.start] = notes.pitch

        for voice, group in enumerate(groups):
            ticks = [tick for index in group for tick in score.tracks[index].fermatas]
            if ticks:
                steps = grid.steps(np.array(ticks))
                held = notes.select((notes.row == voice) & np.isin(notes.start, steps))
                rows[FERMATA_ROW, spread(held.start, held.end - held.start)] = 1
                break
        lines = grid.barlines(length)
        rows[BEAT_ROW] = spread(0 * lines[1:], np.diff(lines))[:length] % SIXTEENTHS + 1
        return rows, groups

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        voices, length = array[:4], array.shape[1]
        struck = voices != HOLD
        latest = np.maximum.accumulate(np.arange(length) * struck, axis=1)
        pitches = np.take_along_axis(voices, latest, axis=1)
        notes = runs(np.minimum(pitches, REST), REST, struck)
        grid = metadata.grid(SIXTEENTHS)
        score = assemble(notes, metadata.track_infos(CHOIR), grid, length)

        soprano, *others = score.tracks
        paused = array[FERMATA_ROW, notes.start[notes.row == 0]] == 1
        soprano = soprano.replace(fermatas=tuple(soprano.start[paused].tolist()))
        return Decoded(score.replace(tracks=[soprano, *others]), count(pitches == HOLD))
