"""The line that a singer would take from a track."""

import numpy as np

from descant.score import Ints, Track


def tune_notes(track: Track, ticks_per_quarter: int) -> Ints:
    """The indexes of the top line: no lower note of a chord, and none that starts under a held one.

    >>> tune_notes(Track.of([(0, 960, 72, 80), (0, 480, 48, 80), (480, 960, 55, 80)]), 480).tolist()
    [1]
    """
    if not len(track):
        return track.start
    fresh = np.diff(track.start, prepend=-ticks_per_quarter) * 24 >= ticks_per_quarter
    chord = fresh.cumsum()
    tops = np.lexsort((track.pitch, chord))[np.append(fresh[1:], True)]
    kept: list[int] = []
    held_until, held_pitch = 0, 0
    for index, (start, end, pitch, _) in zip(
        tops.tolist(), track.notes[tops].tolist(), strict=True
    ):
        overlap = min(held_until, end) - start
        if pitch >= held_pitch - 2 or overlap * 4 <= (end - start) * 3:
            kept.append(index)
            held_until, held_pitch = end, pitch
    return np.array(kept, np.int64)
