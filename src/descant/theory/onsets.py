"""Which notes start together, as a chord or a strum."""

import numpy as np

from descant.score import Bools, Ints, Track

TOGETHER = 1 / 13
"""Notes that start within this share of a quarter start together.

It is just less than a triplet eighth lies from the nearest sixteenth.
"""


def starts_chord(track: Track, ticks_per_quarter: int) -> Bools:
    """For each note, whether it starts a new chord or single note, and does not join the last.

    A note joins if it starts within `TOGETHER` of the one before, and that one is still sounding.
    So a strum is one chord, however many strings it has, and a fast run is not.

    >>> strum = Track.of([(0, 480, 40, 80), (20, 480, 47, 80), (480, 960, 52, 80)])
    >>> starts_chord(strum, 480).tolist()
    [True, False, True]
    """
    gap = track.start[1:] - track.start[:-1]
    fresh = np.ones(len(track), bool)
    released = (2 * gap > track.duration[:-1]) & (gap > 0)
    fresh[1:] = (gap > TOGETHER * ticks_per_quarter) | released
    return fresh


def chord_bounds(track: Track, ticks_per_quarter: int) -> Ints:
    """The index of the first note of each chord or single note, and then the number of notes."""
    return np.append(starts_chord(track, ticks_per_quarter).nonzero()[0], len(track))
