"""Whether the eighths of a score are swung."""

import numpy as np

from descant.score import Score, Swings

_LATE = (0.56, 0.72)  # of a beat: past a straight eighth, and short of a dotted one
_ON_THE_BEAT, _LOOSE = 0.1, 0.06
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
    if len(between) < _LEAST_NOTES or (score.meters.denominator > 4).any():
        return Swings.none()
    share = float(np.median(between))
    agreeing = (np.abs(between - share) < _LOOSE).mean()
    swung = _LATE[0] < share < _LATE[1] and agreeing >= _LEAST_SHARE
    return Swings.of((0, share, 8)) if swung else Swings.none()
