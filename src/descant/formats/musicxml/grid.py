"""Moving notes to places that can be written down."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descant.score import Ints, Score, Track

QUARTER = 480
FINEST = QUARTER // 16

# Steps in ticks, plainest first. Sequenced music gets the first that fits a beat exactly. Played
# music gets the nearest, and the handicap in ticks keeps sloppy timing from looking intricate.
_STEPS = np.array([120, 160, 60, 80, 96, 40, 30])
_HANDICAPS = np.array([0, 14, 22, 24, np.inf, np.inf, np.inf])
_EXACT = 2  # ticks, to allow for rounding from other resolutions
_SIXTEENTH = QUARTER // 4


@dataclass(frozen=True)
class Bar:
    """A bar's ticks and meter."""

    start: int
    end: int
    meter: tuple[int, int]
    origin: int
    """The tick of its first beat, which for a pickup lies before the start."""

    @property
    def counted(self) -> tuple[int, int]:
        """The meter by which notes are grouped. One such as 4/3 is counted in quarters."""
        return self.meter if self.meter[1].bit_count() == 1 else (1, 4)

    @property
    def unit(self) -> int:
        """The ticks that a tuplet fills: a beat, or a quarter where beats are longer."""
        return max(min(4 * QUARTER // self.counted[1], QUARTER), FINEST)


def bars_of(score: Score) -> list[Bar]:
    """The bars of a score that has `QUARTER` ticks to a quarter."""
    lines = np.unique((score.barlines + FINEST // 2) // FINEST * FINEST).tolist()
    lines = lines if len(lines) > 1 else [0, FINEST]
    meters = [(numerator, denominator) for _, numerator, denominator in score.meters]
    rows = score.meters.row_at(np.array(lines[:-1]) + FINEST // 2).tolist()
    bars = [Bar(a, b, meters[row], a) for a, b, row in zip(lines, lines[1:], rows, strict=False)]
    if score.pickup:
        (numerator, denominator), end = bars[0].meter, bars[0].end
        whole = 4 * QUARTER * numerator // denominator // FINEST * FINEST
        bars[0] = Bar(0, end, bars[0].meter, min(end - whole, 0))
    return bars


class Grid:
    """The beats of a piece. Each is divided in one way for all the notes of a track."""

    def __init__(self, bars: list[Bar]) -> None:
        self.bars = bars
        beats = [max(tick, 0) for bar in bars for tick in range(bar.origin, bar.end, bar.unit)]
        self.edges = np.unique([*beats, bars[-1].end])

    @cached_property
    def _possible(self) -> Ints:
        """(beats, steps): whether a step divides a beat. Tuplets need a whole or half beat."""
        size = np.diff(self.edges)[:, None]
        units = np.array([bar.unit for bar in self.bars])
        bar = np.searchsorted([bar.end for bar in self.bars], self.edges[:-1], "right")
        whole = (size == units[bar, None]) | (2 * size == units[bar, None])
        return np.asarray((size % _STEPS == 0) & (whole | (_STEPS % FINEST == 0)))

    def locate(self, ticks: Ints) -> tuple[Ints, Ints]:
        """The beat that holds each tick, and how far into it the tick lies."""
        beat = self.edges[:-1].searchsorted(ticks, "right") - 1
        return beat, np.minimum(ticks, self.edges[-1]) - self.edges[beat]

    def fit(self, track: Track) -> tuple[Ints, Ints]:
        """A writable start and end for each note of `track`. None vanishes."""
        end = track.start if track.is_drum else self._tidy_ends(track)
        steps = self._steps(np.unique(track.start), np.unique(end))
        start = np.minimum(self._snap(track.start, steps), self.edges[-1] - steps[-1])
        beat = self.locate(start)[0]
        if track.is_drum:  # a stroke has no length, so it is written up to the next one
            strokes = np.append(np.unique(start), self.edges[-1])
            return start, np.minimum(strokes[strokes.searchsorted(start) + 1], self.edges[beat + 1])
        return start, np.maximum(self._snap(end, steps), start + steps[beat])

    def _snap(self, ticks: Ints, steps: Ints) -> Ints:
        beat, offset = self.locate(ticks)
        step = steps[beat]
        return np.asarray(self.edges[beat] + (offset + step // 2) // step * step)

    def _tidy_ends(self, track: Track) -> Ints:
        """The ends, without the small gaps and overlaps that are touch and not rhythm."""
        start, end = track.start, track.end
        onsets = np.append(np.unique(start), np.iinfo(np.int64).max)
        offset = self.locate(end)[1]
        deliberate = (offset % _SIXTEENTH == 0) | (offset % (QUARTER // 3) == 0)
        following = onsets.searchsorted(end)
        later = np.minimum(onsets[following], end + -offset % (QUARTER // 2))
        earlier = onsets[np.maximum(following - 1, 0)]
        slight = np.minimum((later - start) / 5, _SIXTEENTH - 1)
        tidy = np.where(end - earlier <= np.minimum(slight, FINEST * 2 - 1), earlier, end)
        tidy = np.where(later - end <= slight, later, tidy)
        return np.where(deliberate | (tidy <= start), end, tidy)

    def _misses(self, ticks: Ints) -> tuple[Ints, Ints]:
        beat, offset = self.locate(ticks)
        return beat, np.abs((offset[:, None] + _STEPS // 2) % _STEPS - _STEPS // 2)

    def _steps(self, onsets: Ints, ends: Ints) -> Ints:
        """The step of each beat."""
        beat, miss = self._misses(onsets)
        total = np.zeros(self._possible.shape)
        np.add.at(total, beat, miss)
        cost = total / np.bincount(beat, minlength=len(total)).clip(1)[:, None]
        cost += np.minimum(_HANDICAPS, 1000)
        if len(onsets) and (miss.min(1) <= _EXACT).mean() > 0.9:
            inexact = np.zeros(total.shape, bool)
            np.logical_or.at(inexact, beat, miss > _EXACT)
            cost = np.where(inexact, cost + 100, np.arange(len(_STEPS)))
            beat, miss = self._misses(ends)
            plain = miss[:, :4].min(1) <= _EXACT
            cuts_short = np.zeros(total.shape, bool)
            np.logical_or.at(cuts_short, beat[plain], miss[plain] > _EXACT)
            cost += 4 * cuts_short * (plain.mean() > 0.9)
        return np.asarray(_STEPS[np.where(self._possible, cost, np.inf).argmin(1)])
