"""Between straight eighths, as they are written, and swung ones, as they are played."""

from collections.abc import Callable

import numpy as np

from descant.score.columns import Bools, Floats, Ints
from descant.score.edits import retime, retime_track
from descant.score.marks import STRAIGHT, Swings
from descant.score.score import Score

_TRIPLETS, _QUADRUPLETS = np.arange(4) / 3, np.arange(5) / 4  # as shares of a pair
_PREFERENCE = 0.03  # of a pair: how much better another rhythm must fit to count as not swung
_NEAR = 0.07  # of a pair: a played note this near a triplet is nearer to it than to a sixteenth


def apply_swing(score: Score) -> Score:
    """Return `score`, whose notes are straight, swung as its `swing` says.

    A beat in which a track has triplets or finer notes stays as it is.

    >>> from descant.score.track import Track
    >>> tune = Track.of([(0, 240, 60, 80), (240, 480, 62, 80)])
    >>> apply_swing(Score([tune], swing=Swings.of((0, 2 / 3, 8)))).tracks[0].start.tolist()
    [0, 320]
    """
    return _Pairs(score).moved(swung=False) if (score.swing.share != STRAIGHT).any() else score


def straighten(score: Score) -> Score:
    """Return `score` with the swung notes where they are written. It undoes `apply_swing`."""
    return _Pairs(score).moved(swung=True) if (score.swing.share != STRAIGHT).any() else score


class _Pairs:
    """The pairs of eighths or sixteenths of a score, counted from each barline."""

    def __init__(self, score: Score) -> None:
        self.score = score
        self.swing = Swings.chained([Swings.of((0, STRAIGHT, 8)), score.swing])
        self.origins = score.barlines.copy()
        if score.pickup:
            self.origins[0] = -(-score.pickup % score.ticks_per_quarter)

    def locate(self, ticks: Ints) -> tuple[Floats, Floats, Floats, Floats]:
        """For each tick: its pair's start and length, its place in that, and the swing's share."""
        row = self.swing.row_at(ticks).clip(0)
        length = self.score.ticks_per_quarter * 8 / self.swing.unit[row]
        origin = self.origins[(self.origins.searchsorted(ticks, "right") - 1).clip(0)]
        start = origin + (ticks - origin) // length * length
        share = np.where(start < 0, STRAIGHT, self.swing.share[row])  # a pickup of half a pair
        return start, length, (ticks - start) / length, share

    def moved(self, *, swung: bool) -> Score:
        """The score with its pairs straightened if they are `swung`, and otherwise swung."""
        tracks = [
            retime_track(track, self._mover(self._other_rhythms(track.start, swung), swung))
            for track in self.score.tracks
        ]
        chords = self._mover(self._other_rhythms(self.score.chords.tick, swung), swung)
        kept = {"pickup": self.score.pickup, "meters": self.score.meters}
        return retime(self.score.replace(tracks=()), chords, tracks=tracks, **kept)

    def _other_rhythms(self, onsets: Ints, swung: bool) -> Floats:
        """The starts of the pairs whose `onsets` are no swung rhythm."""
        start, length, place, share = self.locate(onsets)
        pairs, pair = np.unique(start, return_inverse=True)

        def miss(points: Floats) -> Floats:
            worst = np.zeros(len(pairs))
            np.maximum.at(worst, pair, np.abs(place[:, None] - points).min(axis=1))
            return worst

        if not swung:
            return np.asarray(pairs[miss(np.array([0, STRAIGHT])) > 0.01])
        as_swung = miss(np.column_stack([0 * share, share, share / share]))
        as_sixteenths = miss(
            np.column_stack([0 * share, share / 2, share, (1 + share) / 2, share / share])
        )
        as_other = np.minimum(miss(_TRIPLETS), miss(_QUADRUPLETS))
        other: Bools = as_other < np.minimum(as_swung - _PREFERENCE, as_sixteenths + _PREFERENCE)
        # Three notes over two pairs: the first two look swung, and the lone third shows otherwise.
        third = other & (miss(_TRIPLETS[1:2]) < _NEAR) & ~np.isin(pairs, self.origins)
        first_two = miss(_TRIPLETS[::2]) < _NEAR
        other |= first_two & np.isin(pairs, (start - length)[third[pair]])
        return np.asarray(pairs[other])

    def _mover(self, untouched: Floats, swung: bool) -> Callable[[Ints], Ints]:
        def move(ticks: Ints) -> Ints:
            start, length, place, share = self.locate(ticks)
            old, new = (share, STRAIGHT) if swung else (STRAIGHT, share)
            place = np.where(
                place < old, place * new / old, 1 - (1 - place) * (1 - new) / (1 - old)
            )
            moved = np.rint(start + place * length).astype(np.int64)
            return np.where(np.isin(start, untouched), ticks, moved)

        return move
