"""Whether the eighths of a score are swung."""

import numpy as np

from descant.score import Score, Swings

_LATE = (0.56, 0.72)  # of a beat: past a straight eighth, and short of a dotted one
_ON_THE_BEAT = 0.1
_LEAST_NOTES, _LEAST_SHARE = 8, 0.8


def find_swing(score: Score) -> Swings:
    """One swing for all of `score` if nearly every note between two beats is a late eighth.

    >>> from descant.score import Track
    >>> starts = [480 * beat + late for beat in range(8) for late in (0, 300)]
    >>> find_swing(Score([Track.of((tick, tick + 100, 60, 80) for tick in starts)]))
    Swings.of((0, 0.625, 8))
    """
    place = (score.all_notes()[:, 0] - score.pickup) / score.ticks_per_quarter % 1
    between = place[np.abs(place - 0.5) < 0.5 - _ON_THE_BEAT]
    late = between[(between > _LATE[0]) & (between < _LATE[1])]
    in_quarters = (score.meters.denominator <= 4).all()
    if not in_quarters or len(late) < max(_LEAST_NOTES, _LEAST_SHARE * len(between)):
        return Swings.none()
    return Swings.of((0, float(np.median(late)), 8))
