"""A verse's tune as it returns with other words: some notes divided, and some joined."""

import numpy as np

from descant.models.band.grid import EIGHTH, QUARTER
from descant.score import Ints

_DIVIDED, _JOINED = 0.25, 0.5  # the shares of the notes that could be
_KEPT_AT_THE_END = 3  # notes, so that the cadence stays


def with_other_syllables(notes: Ints, rng: np.random.Generator) -> Ints:
    """`notes`, rows of start, end and pitch, with the same line in a slightly different rhythm.

    A note of one or two quarters may give its last eighth to a new syllable, and a pitch that is
    repeated within a quarter may become one note.
    """
    varied: list[list[int]] = []
    rows = notes.tolist()
    for index, (start, end, pitch) in enumerate(rows):
        if not 0 < index < len(rows) - _KEPT_AT_THE_END:
            varied.append([start, end, pitch])
            continue
        last_start, last_end, last_pitch = varied[-1]
        next_start, _, next_pitch = rows[index + 1]
        can_join = (last_end, last_pitch) == (start, pitch) and (
            last_start // QUARTER == (end - 1) // QUARTER
        )
        can_divide = QUARTER <= end - start <= 2 * QUARTER and end == next_start
        can_divide &= end % EIGHTH == 0 and pitch not in (last_pitch, next_pitch)
        if can_join and rng.random() < _JOINED:
            varied[-1][1] = end
        elif can_divide and rng.random() < _DIVIDED:
            varied += [[start, end - EIGHTH, pitch], [end - EIGHTH, end, pitch]]
        else:
            varied.append([start, end, pitch])
    return np.array(varied, np.int64).reshape(-1, 3)
