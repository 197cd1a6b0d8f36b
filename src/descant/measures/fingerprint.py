"""Hashed runs of intervals: the same for a passage in any key and any rhythm.

One fingerprint serves the search for duplicates, the originality report and the copy guard.
Model files store these hashes, so they must never change.
"""

from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from descant.score import Bools, Chord, Ints, Track
from descant.score.pitch_sets import pitch_set

Hashes = NDArray[np.uint64]

_BASE = np.uint64(0x9E3779B97F4A7C15)
_TRIADS = [
    pitch_set(Chord(root, quality).pitch_classes)
    for quality in ("", "m", "dim", "aug")
    for root in range(12)
]
_IN_A_TRIAD = ((np.arange(4096)[:, None] & ~np.array(_TRIADS)) == 0).any(axis=1)


def line(track: Track, ticks_per_quarter: int) -> tuple[Ints, Ints]:
    """The tick and the top pitch of each note or chord of `track`.

    Notes less than 1/24 of a quarter apart are one chord. Stored hashes depend on that, so this
    does not follow `theory.top_line`.
    """
    if not len(track):
        return track.start, track.pitch
    is_fresh = np.ones(len(track), bool)
    is_fresh[1:] = (track.start[1:] - track.start[:-1]) * 24 >= ticks_per_quarter
    fresh = is_fresh.nonzero()[0]
    return track.start[fresh], np.maximum.reduceat(track.pitch, fresh)


def runs(pitches: Ints, length: int) -> Hashes:
    """A hash of the intervals of every `length` notes in a row; hash `i` starts at note `i`."""
    count = max(len(pitches) - length + 1, 0)
    intervals = (np.diff(pitches) + 128).astype(np.uint64)
    hashes = np.zeros(count, np.uint64)
    for offset in range(length - 1 if count else 0):
        hashes *= _BASE
        hashes += intervals[offset : offset + count]
    return scrambled(hashes)


def continuations(pitches: Ints) -> Hashes:
    """What `runs` gives for all of `pitches` followed by each of the 128, but quicker."""
    prefix, base = 0, int(_BASE)
    for before, after in pairwise(pitches.tolist()):
        prefix = (prefix + after - before + 128) * base % 2**64
    return scrambled(np.uint64(prefix) + (np.arange(128, 256) - pitches[-1]).astype(np.uint64))


def scrambled(hashes: Hashes) -> Hashes:
    """`hashes` mixed so that every bit depends on all the others."""
    mixed = (hashes ^ hashes >> np.uint64(31)) * _BASE
    mixed = (mixed ^ mixed >> np.uint64(29)) * _BASE
    return mixed ^ mixed >> np.uint64(32)


def stock(pitches: Ints, length: int) -> Bools:
    """For each run that `runs` hashes, whether it is a figure that belongs to nobody.

    Those are repeated notes that move twice at most, two pitches in any order, scales that turn
    twice at most, and the notes of one triad in a cycle of up to eight or with two turns at most.
    """
    if pitches.shape[-1] < length:
        return np.zeros((*pitches.shape[:-1], 0), bool)

    def count(flags: Bools, width: int) -> Ints:
        total = np.zeros((*flags.shape[:-1], flags.shape[-1] + 1), np.int64)
        flags.cumsum(-1, out=total[..., 1:])
        return np.asarray(total[..., width:] - total[..., : total.shape[-1] - width])

    moves = np.diff(pitches)
    windows = sliding_window_view(pitches, length, -1)
    extreme = (windows == windows.min(-1)[..., None]) | (windows == windows.max(-1)[..., None])
    moving = count(moves != 0, length - 1)
    turns = count(moves[..., 1:] * moves[..., :-1] < 0, length - 2)
    straight = (moving == length - 1) & (turns <= 2)
    cycles = [
        count(pitches[..., period:] != pitches[..., :-period], length - period) == 0
        for period in range(3, min(length // 2, 8) + 1)
    ]
    classes = sliding_window_view(1 << pitches % 12, length, -1)
    triad = _IN_A_TRIAD[np.bitwise_or.reduce(classes, -1)]
    scale = straight & (count(np.abs(moves) > 2, length - 1) == 0)
    arpeggio = triad & np.any([straight, *cycles], axis=0)
    return np.asarray((moving <= 2) | extreme.all(-1) | scale | arpeggio)
