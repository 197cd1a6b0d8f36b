"""The longest run that a piece has in common with a collection, in any key and any rhythm.

A run is the top notes of one pitched track. Stock figures do not count, exactly as for the copy
guard: a run of up to 17 notes must not be one, and a longer run must hold 17 notes that are not.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from descant.measures.copy_guard import LONGEST_COPY
from descant.measures.fingerprint import Hashes, line, runs, scrambled, stock
from descant.score import Bools, Ints, Score

_LONG = LONGEST_COPY + 1
_SHORTEST = 4  # any three notes are a stock figure

Lines = NDArray[np.int32]
"""A row for each top note: its pitch, track, bar, and how many notes its track has from it on."""


@dataclass(frozen=True)
class Copy:
    """A run, where it starts, and where it starts in piece `source` (from 0) of the collection."""

    notes: int
    track: int
    bar: int
    source: int
    source_track: int
    source_bar: int


def lines_of(score: Score) -> Lines:
    """All that the search needs of `score`."""
    parts = [np.zeros((0, 4), np.int64)]
    for number, track in enumerate(score.tracks, 1):
        if not track.is_drum:
            ticks, pitches = line(track, score.ticks_per_quarter)
            left = np.arange(len(ticks), 0, -1)
            parts.append(np.column_stack([pitches, 0 * left + number, score.bar_at(ticks), left]))
    return np.concatenate(parts).astype(np.int32)


def longest_copies(pieces: Sequence[Lines], collection: Sequence[Lines]) -> list[Copy | None]:
    """For each of `pieces`, the longest run that `collection` has too, or None."""
    known = np.concatenate([np.zeros((0, 4), np.int32), *collection])
    ends = np.cumsum([len(each) for each in collection])
    found: list[Copy | None] = [None] * len(pieces)
    for length in range(_LONG, _SHORTEST - 1, -1):
        waiting = [n for n, piece in enumerate(pieces) if not found[n] and len(piece) >= length]
        if not waiting:
            continue
        index = _Index(known, length)
        for number in waiting:
            if match := index.longest(pieces[number]):
                notes, here, there = match
                source = int(ends.searchsorted(there, side="right"))
                track, bar = pieces[number][here, 1:3].tolist()
                found[number] = Copy(notes, track, bar, source, *known[there, 1:3].tolist())
    return found


def _runs(lines: Lines, length: int) -> tuple[Ints, Hashes]:
    """The row at which each run of one track starts, and its hash."""
    rows = (lines[:, 3] >= length).nonzero()[0]
    return rows, runs(lines[:, 0].astype(np.int64), length)[rows]


class _Index:
    """Every run of one length in a collection, in order of hash."""

    def __init__(self, known: Lines, length: int) -> None:
        rows, hashes = _runs(known, length)
        order = hashes.argsort()
        self.known, self.length = known, length
        self.rows, self.hashes = rows[order], hashes[order]

    def longest(self, piece: Lines) -> tuple[int, int, int] | None:
        """The notes of the best match, its row in `piece` and its row in the collection."""
        rows, hashes = _runs(piece, self.length)
        shared = self.hashes.searchsorted(hashes, "right") > self.hashes.searchsorted(hashes)
        rows, hashes = rows[shared], hashes[shared]
        own = ~stock(piece[:, 0].astype(np.int64), self.length)[rows]
        if not own.any():
            return None
        if self.length < _LONG:
            return self.length, int(rows[own][0]), int(self._occurrences(hashes[own][:1])[0][0])
        # Only a track that has one of the runs that count can hold the longest.
        theirs, their_hashes = self._occurrences(hashes)
        track = theirs + self.known[theirs, 3]
        near = np.isin(track, track[np.isin(their_hashes, hashes[own])])
        count, here, there = _extended(rows, hashes, own, theirs[near], their_hashes[near])
        return count + self.length - 1, here, there

    def _occurrences(self, hashes: Hashes) -> tuple[Ints, Hashes]:
        """The rows, in order, at which any of `hashes` stands in the collection, and which."""
        wanted = np.unique(hashes)
        first = self.hashes.searchsorted(wanted)
        counts = self.hashes.searchsorted(wanted, "right") - first
        at = np.repeat(first - counts.cumsum() + counts, counts) + np.arange(counts.sum())
        at = at[self.rows[at].argsort()]
        return self.rows[at], self.hashes[at]


def _extended(
    rows: Ints, hashes: Hashes, own: Bools, their_rows: Ints, their_hashes: Hashes
) -> tuple[int, int, int]:
    """The most runs in a row that both sides have, one of `own` among them, and the first rows."""
    owned = np.append(0, own.cumsum())
    best, low, high = (0, 0, 0), 1, min(len(rows), len(their_rows))
    while low <= high:
        count = min((low + high) // 2, 4 * low)  # most copies are short
        (here, ours), (there, theirs) = (
            _spans(*side, count) for side in ((rows, hashes), (their_rows, their_hashes))
        )
        hits = (np.isin(ours, theirs) & (owned[here + count] > owned[here])).nonzero()[0]
        if len(hits):
            partner = there[(theirs == ours[hits[0]]).argmax()]
            best, low = (count, int(rows[here[hits[0]]]), int(their_rows[partner])), count + 1
        else:
            high = count - 1
    return best


def _spans(rows: Ints, hashes: Hashes, count: int) -> tuple[Ints, Hashes]:
    """Where `count` of `rows` follow one another without a gap, and one hash for each such span."""
    width = 1
    while width < count:
        step = min(width, count - width)
        hashes, width = scrambled(hashes[:-step]) + hashes[step:], width + step
    whole = (rows[count - 1 :] - rows[: len(hashes)] == count - 1).nonzero()[0]
    return whole, hashes[whole]
