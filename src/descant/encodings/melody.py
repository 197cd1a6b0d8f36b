"""The melodies of MelodyRNN and MusicVAE, with note-seq's numbers."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from descant import limits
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
    each_track,
    gather,
    monophonic,
)  # fmt: skip
from descant.encodings.tokens import PITCHES, Lane, TokenEncoding
from descant.options import Help
from descant.score import Ints, Score

NO_EVENT, OFF = -2, -1
_ROW_END = -3  # stands after each row while it is decoded, so that an event follows every note
_BAR = 16


@dataclass(frozen=True)
class Options:
    """The options of `melody`."""

    window: Annotated[int | None, Help("Cut into windows of this many bars.", 1, 1024)] = None
    chords: Annotated[str, Help("What a chord gives.", choices=("top", "rows"))] = "top"


class Melody(TokenEncoding):
    """A row for each pitched track and a column for each sixteenth. An off needs a note to end.

    Windows are consecutive stretches of 16 steps a bar, and a note may sound on into the next.
    """

    declaration = Options
    dtype = np.int16

    def __init__(self, name: str, options: Any) -> None:
        super().__init__(name, options)
        self.window = _BAR * (options.window or 0)
        self.axes = ("windows", "rows", self.window) if self.window else ("rows", "steps")

    @cached_property
    def lanes(self) -> list[Lane]:
        return [Lane([".", "off", *PITCHES], NO_EVENT)]

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        grid, groups = Grid(score, SIXTEENTHS), each_track(score, drums=False)
        notes = grid.snap(gather(score, groups))
        if self.options.chords == "rows":
            notes, groups = _split_polyphony(notes, groups)
        length = int(grid.barlines(grid.length(notes))[-1])
        length += -length % (self.window or 1)
        line = monophonic(notes)
        rows = allocate((len(groups), length), np.int16, NO_EVENT)
        cells, first = rows.ravel(), line.row * length
        cells[(first + line.end)[line.end < length]] = OFF
        cells[first + line.start] = line.pitch
        return self._windows(rows), groups

    def _windows(self, rows: Array) -> Array:
        if not self.window:
            return rows
        windows = rows.reshape(len(rows), rows.shape[1] // self.window, self.window)
        return np.ascontiguousarray(windows.swapaxes(0, 1))

    def _rows(self, array: Array) -> Array:
        if not self.window:
            return array
        return array.swapaxes(0, 1).reshape(array.shape[1], len(array) * self.window)

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        rows = self._rows(array)
        if len(rows) > limits.TRACKS:
            raise self.shape_error(f"{len(rows):,} rows, of which {limits.TRACKS:,} are the limit")
        parts, length = metadata.track_infos([TrackInfo()] * len(rows)), rows.shape[1]
        cells = np.empty((len(rows), length + 1), np.int16)
        cells[:, :length], cells[:, length] = rows, _ROW_END
        places = (cells != NO_EVENT).ravel().nonzero()[0]
        events = cells.take(places)
        struck = (events >= 0).nonzero()[0]
        at = places[struck]
        row = at // (length + 1)
        first = row * (length + 1)
        notes = Notes.plain(at - first, places[1:][struck] - first, events[struck], row)
        score = assemble(notes, parts, metadata.grid(SIXTEENTHS), length, ordered=True)
        offs = count(events[1:][struck] == OFF)
        return Decoded(score, len(places) - len(rows) - len(at) - offs)

    def tokens(self, data: Any) -> Array:
        """The tokens of whole rows, whatever the windows."""
        return self._rows(super().tokens(data))

    def table(self, rows: list[list[str]]) -> Array:
        """A single column is one melody, and not one step of many."""
        table = super().table(rows)
        return table.T if table.shape[1:] == (1,) else table

    def from_word_ids(self, ids: Ints) -> tuple[Array, int]:
        if self.window and ids.ndim < 3:
            rows = np.atleast_2d(ids)
            ids = self._windows(np.pad(rows, [(0, 0), (0, -rows.shape[1] % self.window)]))
        return super().from_word_ids(ids)

    @property
    def stream_size(self) -> int:
        return len(self.vocabulary) + 1

    def to_stream(self, array: Array) -> Ints:
        """Row after row, each closed by the one id that the vocabulary lacks."""
        ids = self._rows(self.word_ids(array))
        return np.pad(ids, [(0, 0), (0, 1)], constant_values=len(self.vocabulary)).ravel()

    def from_stream(self, ids: Ints) -> tuple[Array, int]:
        ids = np.asarray(ids, np.int64)
        closes = ids == len(self.vocabulary)
        rows = np.split(ids, closes[:-1].nonzero()[0] + 1)
        rows = [row[row < len(self.vocabulary)] for row in rows]
        table = allocate((len(rows), max(map(len, rows))), np.int64)
        for out, row in zip(table, rows, strict=True):
            out[: len(row)] = row
        return self.from_word_ids(table)


def _split_polyphony(notes: Notes, groups: Groups) -> tuple[Notes, Groups]:
    """Each track over as many rows as it needs. A note takes the first row that is silent."""
    notes = notes.select(np.lexsort((-notes.pitch, notes.start, notes.row)))
    rows: list[int] = []
    sources: list[Sequence[int]] = []
    for index, group in enumerate(groups):
        own = slice(*notes.row.searchsorted([index, index + 1]))
        silent, busy = [len(sources)], list[tuple[int, int]]()
        sources.append(group)
        for start, end in zip(notes.start[own].tolist(), notes.end[own].tolist(), strict=True):
            while busy and busy[0][0] <= start:
                heapq.heappush(silent, heapq.heappop(busy)[1])
            if not silent:
                silent.append(len(sources))
                sources.append(group)
            rows.append(heapq.heappop(silent))
            heapq.heappush(busy, (end, rows[-1]))
    notes = notes._replace(row=np.array(rows, np.int64))
    return notes.select(notes.row < limits.TRACKS), sources[: limits.TRACKS]
