"""Conversion between ticks and the network's time steps, twelve to a quarter note."""

import numpy as np
from numpy.typing import ArrayLike

from descant.score import Floats, Ints, Score
from descant.theory import has_grid

QUARTER = 12
"""Steps a quarter note."""

# Sixteenths and their triplets take eight of the steps. The other four stand for thirty-seconds.
_POSITIONS = np.array([0, 1.5, 2, 3, 4, 4.5, 6, 7.5, 8, 9, 10, 10.5, 12])
# Added to the distance in steps, so that a loosely played note snaps to the commoner position.
_SNAP_PENALTY = np.array([0, 1, 0.7, 0.15, 0.4, 0.88, 0, 0.88, 0.4, 0.15, 0.7, 1, 0])
_FINE = 16  # the table below has this many entries a step
_DISTANCES = np.abs(np.arange(QUARTER * _FINE)[:, None] / _FINE - _POSITIONS)  # (fine, positions)
_NEAREST = (_DISTANCES + _SNAP_PENALTY).argmin(1)


class StepGrid:
    """The bars of a score in steps. A pickup counts as the end of a whole bar."""

    def __init__(self, score: Score) -> None:
        self.free = not has_grid(score)
        """Whether the notes ignore the barlines, so that all steps are alike."""
        self.size = score.ticks_per_quarter / QUARTER
        self.barlines = score.barlines.copy()
        meters = score.meters[score.meters.row_at(self.barlines[:-1])]
        if score.pickup:
            whole = 4 * score.ticks_per_quarter * meters.numerator[0] // meters.denominator[0]
            self.barlines[0] = min(score.pickup - whole, 0)
        lengths = np.rint(np.diff(self.barlines) / self.size).astype(np.int64).clip(1)
        self.lines: Ints = np.append(0, lengths.cumsum())
        """The step at which each bar starts, and then where the last ends."""
        # The weights were trained on this beat, which is not `Meter`'s in 6/4 or 7/8.
        compound = (meters.denominator >= 8) & (meters.numerator % 3 == 0)
        self.beats: Ints = (4 * QUARTER * (1 + 2 * compound) // meters.denominator).clip(1)
        """Each bar's steps a beat."""

    def exact(self, ticks: ArrayLike) -> Floats:
        """`ticks` in steps, not rounded."""
        return np.asarray(np.interp(np.asarray(ticks), self.barlines, self.lines))

    def steps(self, ticks: ArrayLike) -> Ints:
        """The step on which a note at each of `ticks` is meant to start."""
        exact = self.exact(ticks)
        if self.free:
            return np.asarray(np.rint(exact).astype(np.int64))
        line = self.lines[self.lines.searchsorted(exact, side="right") - 1]
        quarter, fine = np.divmod(np.rint((exact - line) * _FINE).astype(np.int64), len(_NEAREST))
        return np.asarray(line + quarter * QUARTER + _NEAREST[fine])

    def ticks(self, steps: Ints) -> Ints:
        """The tick of each of `steps`."""
        line = self.lines[self.lines.searchsorted(steps, side="right") - 1]
        slot = (steps - line) % QUARTER
        exact = steps if self.free else steps - slot + _POSITIONS[slot]
        return np.asarray(np.rint(np.interp(exact, self.lines, self.barlines)).astype(np.int64))

    def edges(self, span: tuple[int, int]) -> tuple[int, int]:
        """The first step within the ticks of `span`, and the first after them."""
        start, end = np.ceil(self.exact(span) - 0.25).astype(int).tolist()
        return start, end
