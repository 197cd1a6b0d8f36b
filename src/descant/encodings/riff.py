"""A guitar and a bass, a row for each sixteenth."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

import numpy as np

from descant.encodings.base import Decoded
from descant.encodings.metadata import Metadata, TrackInfo, assemble
from descant.encodings.steps import (
    SIXTEENTHS,
    Array,
    Grid,
    Groups,
    Notes,
    allocate,
    count,
    firsts,
    gather,
    ranks,
    spread,
)  # fmt: skip
from descant.encodings.tokens import PITCHES, Lane, TokenEncoding
from descant.options import Help
from descant.score import Score, find_track
from descant.theory.roles import find_roles
from descant.theory.strings import basses, guitars

STRINGS = 6
BASS, GUITAR_MUTE, GUITAR_HOLD, BASS_MUTE, BASS_HOLD = range(STRINGS, STRINGS + 5)
WIDTH = STRINGS + 5
UNUSED = -1
BAND = [TrackInfo(30, name="Guitar"), TrackInfo(33, name="Bass")]
_INSTRUMENTS = (
    (slice(0, STRINGS), GUITAR_MUTE, GUITAR_HOLD),
    (slice(BASS, BASS + 1), BASS_MUTE, BASS_HOLD),
)
_STRUM = 0.1  # quarters; notes further apart than this are no chord


@dataclass(frozen=True)
class Options:
    """The options of `riff`."""

    track: Annotated[str | None, Help("The guitar, by name or number.")] = None


class Riff(TokenEncoding):
    """Six guitar pitches, rising, and a bass pitch, -1 where unused; then the guitar's mute and
    hold bits, and the bass's.

    A muted instrument has no pitches, and a held one has those of the row before.
    """

    declaration = Options
    axes = ("steps", WIDTH)

    @cached_property
    def lanes(self) -> list[Lane]:
        bits = [Lane([".", "mute"]), Lane([".", "hold"])]
        return [*[Lane([".", *PITCHES], UNUSED)] * (STRINGS + 1), *bits, *bits]

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        groups = self._source_tracks(score)
        return rows_of(score, groups), groups

    def _source_tracks(self, score: Score) -> Groups:
        """The rhythm guitar and the bass. In a song without them, others stand in."""
        track = self.options.track
        guitar = guitars(score)[:1] if track is None else [find_track(score, track)]
        bass = [index for index in basses(score) if index not in guitar][:1]
        if not guitar or not bass:
            roles = find_roles(score)
            free = [i for i, t in enumerate(score.tracks) if len(t) and not t.is_drum]
            free = [index for index in free if index not in guitar + bass]
            bass = bass or [index for index in free if roles[index] == "bass"][:1]
            free.sort(key=lambda index: (roles[index] != "chords", -len(score.tracks[index])))
            guitar = guitar or [index for index in free if index not in bass][:1]
        return [guitar, bass]

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        played, skipped = [], 0
        for row, (columns, mute, hold) in enumerate(_INSTRUMENTS):
            pitches = np.sort(array[:, columns], axis=1)
            pitches[:, 1:][pitches[:, 1:] == pitches[:, :-1]] = UNUSED
            muted, holds, has_pitch = array[:, mute] == 1, array[:, hold] == 1, pitches.max(1) >= 0
            sounds = has_pitch & ~muted
            held = sounds & holds
            held[:1] = False
            held[1:] &= sounds[:-1] & (pitches[1:] == pitches[:-1]).all(axis=1)
            skipped += count((muted == has_pitch) | (holds != held))
            edges = np.append((~held).nonzero()[0], len(array))
            chord, string = (sounds[edges[:-1], None] & (pitches[edges[:-1]] >= 0)).nonzero()
            start = edges[chord]
            rows = np.full(len(start), row)
            played.append(Notes.plain(start, edges[chord + 1], pitches[start, string], rows))
        notes = Notes(*map(np.concatenate, zip(*played, strict=True)))
        grid = metadata.grid(SIXTEENTHS)
        return Decoded(assemble(notes, metadata.track_infos(BAND), grid, len(array)), skipped)


def rows_of(score: Score, groups: Groups) -> Array:
    """The rows of the guitar's and the bass's tracks. A chord lasts as long as its longest note."""
    grid = Grid(score, SIXTEENTHS)
    parts = [_quantized_onsets(grid, gather(score, [group])) for group in groups]
    rows = allocate((max(map(grid.length, parts)), WIDTH), np.int16, UNUSED)
    for notes, (columns, mute, hold) in zip(parts, _INSTRUMENTS, strict=True):
        fresh, strings = firsts(notes.start), columns.stop - columns.start
        start, string = notes.start[fresh], ranks(fresh)
        end = np.maximum.reduceat(notes.end, fresh.nonzero()[0])
        end[:-1] = np.minimum(end[:-1], start[1:])
        chords = np.full((len(start), strings), UNUSED)
        fits = string < strings
        chords[fresh.cumsum()[fits] - 1, string[fits]] = notes.pitch[fits]
        steps = spread(start, end - start)
        rows[:, mute], rows[:, hold] = 1, 0
        rows[steps, columns] = chords.repeat(end - start, axis=0)
        rows[steps, mute], rows[steps, hold], rows[start, hold] = 0, 1, 0
    return rows


def _quantized_onsets(grid: Grid, notes: Notes) -> Notes:
    """`notes` in steps, by step and pitch. Of quick notes within a step, the nearest to it stay."""
    quarter, snapped = grid.score.ticks_per_quarter, grid.snap(notes)
    miss = np.abs((notes.start + grid.lead) * SIXTEENTHS - snapped.start * quarter)
    order = np.lexsort((miss, snapped.start))
    fresh = firsts(snapped.start[order])
    nearest = notes.start[order[fresh]][fresh.cumsum() - 1]
    notes = snapped.select(order[np.abs(notes.start[order] - nearest) <= _STRUM * quarter])
    notes = notes.select(np.lexsort((-notes.end, notes.pitch, notes.start)))
    return notes.select(firsts(notes.start, notes.pitch))
