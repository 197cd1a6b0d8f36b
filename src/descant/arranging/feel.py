"""Swing: how much a score was played with, and where a style's applies."""

import numpy as np

from descant.arranging.patterns import EIGHTH, QUARTER, SIXTEENTH
from descant.arranging.style import STRAIGHT, Swing
from descant.score import Ints, Meter, Score, Track
from descant.score.edits import retime_track
from descant.score.marks import Swings

_LEAST_OFF_BEATS = 4  # with fewer, a score does not say whether it swings
_OFF_BEAT = (0.44, 0.72)  # the shares of a beat at which its second eighth may come
_SWUNG = 56  # percent; less is loose timing


def played_swing(score: Score) -> Swing | None:
    """The swing of the eighths of `score`, or None if it has too few to tell."""
    if len(score.swing):
        return Swing(round(100 * float(score.swing.share.max())), int(score.swing.unit[0]))
    share = (score.all_notes()[:, 0] - score.pickup) % QUARTER / QUARTER
    off_beats = share[(share > _OFF_BEAT[0]) & (share < _OFF_BEAT[1])]
    if len(off_beats) < _LEAST_OFF_BEATS:
        return None
    percent = round(100 * float(np.median(off_beats)))
    return Swing(percent if percent >= _SWUNG else STRAIGHT)


def has_sixteenths(score: Score) -> bool:
    """Whether any note of `score` starts on the second or fourth sixteenth of a quarter."""
    eighth = QUARTER // 2
    place = (score.all_notes()[:, 0] - score.pickup) % eighth
    return bool((np.abs(place - eighth / 2) < eighth / 8).any())


def swing_table(score: Score, swing: Swing) -> Swings:
    """`swing` in each meter of `score` that has such pairs: eighths go in threes in 6/8."""
    rows = []
    for tick, *meter in score.meters:
        swings = Meter(*meter).denominator <= 4 or swing.unit == 16
        rows.append((tick, (swing.percent if swings else STRAIGHT) / 100, swing.unit))
    is_swung = any(share != STRAIGHT / 100 for _, share, _ in rows)
    return Swings.of(*rows).changes() if is_swung else Swings.none()


def dotted_as_eighths(melody: Track, score: Score) -> Track:
    """`melody` with its dotted eighths and sixteenths as even pairs, where `score` swings those.

    Players read that figure as swing. Left as written, the sixteenth flams with the band's eighth.
    """
    if not len(score.swing) or not len(melody):
        return melody
    beats = melody.start - (melody.start - score.pickup) % QUARTER
    place = melody.start - beats
    is_late = place == EIGHTH + SIXTEENTH
    rows = score.swing.row_at(melody.start)
    swung = (rows >= 0) & (100 * score.swing.share[rows] >= _SWUNG) & (score.swing.unit[rows] == 8)
    dotted = np.setdiff1d(beats[is_late & swung], beats[~is_late & (place > 0)])

    def move(ticks: Ints) -> Ints:
        within = (ticks - score.pickup) % QUARTER
        moves = np.isin(ticks - within, dotted) & (within > EIGHTH) & (within <= EIGHTH + SIXTEENTH)
        return np.where(moves, ticks - within + EIGHTH, ticks)

    return retime_track(melody, move)
