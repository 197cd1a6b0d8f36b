"""The top line of a track: what a singer would take from it."""

import numpy as np

from descant.score import Ints, Track
from descant.theory.onsets import starts_chord

_HIDDEN = 0.75  # a lower note is an inner voice if a held one covers more than this share of it
_STEP = 2  # semitones: a step down from a held note is the line going on, under a pedal or legato


def chord_tops(track: Track, ticks_per_quarter: int) -> Ints:
    """The index of the highest note of each chord, and of each single note."""
    fresh = starts_chord(track, ticks_per_quarter)
    by_chord_then_pitch = np.lexsort((track.pitch, fresh.cumsum()))
    return by_chord_then_pitch[np.roll(fresh, -1)]


def top_line(track: Track, ticks_per_quarter: int) -> Ints:
    """The indexes of the `chord_tops`, without those that lie under a held note.

    >>> top_line(Track.of([(0, 960, 72, 80), (0, 480, 48, 80), (480, 960, 55, 80)]), 480).tolist()
    [1]
    """
    tops = chord_tops(track, ticks_per_quarter)
    if (track.end[tops[:-1]] <= track.start[tops[1:]]).all():
        return tops
    columns = (tops, track.start[tops], track.end[tops], track.pitch[tops])
    kept: list[int] = []
    held_until, held_pitch = 0, 0
    for index, start, end, pitch in zip(*(column.tolist() for column in columns), strict=True):
        if pitch >= held_pitch - _STEP or min(held_until, end) - start <= _HIDDEN * (end - start):
            kept.append(index)
            held_until, held_pitch = end, pitch
    return np.array(kept, np.int64)
