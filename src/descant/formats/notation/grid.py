"""Moving notes to places that can be written down."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise

import numpy as np

from descant.formats.repeats import Signs
from descant.score import Ints, Key, Marks, Score, Track
from descant.score.general_midi import GUITARS
from descant.theory.onsets import starts_chord

QUARTER = 480
FINEST = QUARTER // 16

# Steps in ticks, plainest first. Sequenced music gets the first that fits a beat exactly. Played
# music gets the nearest, and the handicap in ticks keeps sloppy timing from looking intricate.
_STEPS = np.array([120, 160, 60, 80, 96, 40, 30])
_HANDICAPS = np.array([0, 14, 22, 24, np.inf, np.inf, np.inf])
_EXACT = 2  # ticks, to allow for rounding from other resolutions
_SIXTEENTH, _EIGHTH = QUARTER // 4, QUARTER // 2
_RELEASE = 0.4  # of the time to the next note: a shorter silence is touch, and no rest


@dataclass(frozen=True)
class PrintedBar:
    """A bar's ticks and meter."""

    start: int
    end: int
    meter: tuple[int, int]
    origin: int
    """The tick of its first beat, which lies before the start of a pickup or a second half."""
    number: int = 1
    """As it is first played."""
    key: Key = field(default_factory=Key)
    signs: Signs = field(default_factory=Signs)

    @property
    def is_partial(self) -> bool:
        """Whether it is shorter than its meter says."""
        return self.end - self.start < 4 * QUARTER * self.meter[0] // self.meter[1] - FINEST

    @property
    def counted(self) -> tuple[int, int]:
        """The meter by which notes are grouped. One such as 4/3 is counted in quarters."""
        return self.meter if self.meter[1].bit_count() == 1 else (1, 4)

    @property
    def unit(self) -> int:
        """The ticks that a tuplet fills: a beat, or a quarter where beats are longer."""
        return max(min(4 * QUARTER // self.counted[1], QUARTER), FINEST)


def bars_of(score: Score) -> list[PrintedBar]:
    """The bars of a score that has `QUARTER` ticks to a quarter, split at its repeat signs.

    The last bar of a piece with a pickup stays short if it is.
    """
    lines = np.unique((score.barlines + FINEST // 2) // FINEST * FINEST).tolist()
    lines = lines if len(lines) > 1 else [0, FINEST]
    if score.pickup and len(lines) > 2 and lines[-2] < score.end_tick == lines[-1] - lines[1]:
        lines[-1] = score.end_tick
    meters = [(numerator, denominator) for _, numerator, denominator in score.meters]
    rows = score.meters.row_at(np.array(lines[:-1]) + FINEST // 2).tolist()
    signs = np.union1d(score.repeats.tick, score.repeats.end)
    edges = np.union1d(lines, signs[(signs % FINEST == 0) & (signs < lines[-1])])
    whole = (np.searchsorted(lines, edges[:-1], "right") - 1).tolist()
    origins = lines[:-1]
    if score.pickup:
        numerator, denominator = meters[rows[0]]
        origins[0] = min(lines[1] - 4 * QUARTER * numerator // denominator // FINEST * FINEST, 0)
    first_number = int(origins[0] == 0)
    return [
        PrintedBar(start, end, meters[rows[index]], origins[index], index + first_number)
        for (start, end), index in zip(pairwise(edges.tolist()), whole, strict=True)
    ]


class BeatGrid:
    """The beats of a piece. Each is divided in one way for all the notes of a track."""

    def __init__(self, bars: list[PrintedBar]) -> None:
        self.bars = bars
        beats = [
            max(tick, bar.start) for bar in bars for tick in range(bar.origin, bar.end, bar.unit)
        ]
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

    def fitted(self, score: Score) -> Score:
        """`score` on the grid, with each syllable and mark on its note."""
        chords, markers = (table.retimed(self._nearest) for table in (score.chords, score.markers))
        return score.replace(
            tracks=list(map(self._fitted, score.tracks)), chords=chords, markers=markers
        )

    def _nearest(self, ticks: Ints) -> Ints:
        """The nearest sixteenth to each tick, unless it lies exactly on a triplet."""
        offset = self.locate(ticks)[1]
        to_sixteenth = (offset + _SIXTEENTH // 2) % _SIXTEENTH - _SIXTEENTH // 2
        return np.asarray(ticks - to_sixteenth * (offset % (QUARTER // 3) != 0))

    def _fitted(self, track: Track) -> Track:
        if not len(track):
            return Track.of(name=track.name, program=track.program, is_drum=track.is_drum)
        start, end = self._fit(track)
        halfway = (track.start[1:] + track.start[:-1]) / 2

        def on_note(ticks: Ints) -> Ints:
            return np.asarray(start[halfway.searchsorted(ticks)])

        marks = track.marks
        if len(marks):
            own = marks.pitch >= 0
            marks = Marks.chained([marks[own].retimed(on_note), marks[~own].retimed(self._nearest)])
        controls = track.controls
        return track.replace(
            start=start,
            end=end,
            controls=controls.retimed(self._nearest) if len(track.pedals) else controls,
            lyrics=track.lyrics.retimed(on_note),
            verses=track.verses.retimed(on_note),
            strings=track.strings.retimed(on_note),
            marks=marks,
            fermatas=tuple(on_note(np.array(track.fermatas, np.int64)).tolist()),
        )

    def _fit(self, track: Track) -> tuple[Ints, Ints]:
        """A writable start and end for each note of `track`. None vanishes."""
        onsets, end = track.start, track.start
        performed = not track.is_drum and self._is_performed(track)
        if performed:
            onsets = end = _without_strums(track)
        elif not track.is_drum:
            end = self._tidy_ends(track)
        steps = self._steps(np.unique(onsets), np.unique(end))
        start = np.minimum(self._snap(onsets, steps), self.edges[-1] - steps[-1])
        beat = self.locate(start)[0]
        if track.is_drum:  # a stroke has no length, so it is written up to the next one
            strokes = np.append(np.unique(start), self.edges[-1])
            return start, np.minimum(strokes[strokes.searchsorted(start) + 1], self.edges[beat + 1])
        if performed:
            end = self._plain_ends(start, track.end - onsets + start)
        if performed and track.program in GUITARS:  # strings that ring on are written as struck
            strokes = np.append(np.unique(start), self.edges[-1])
            end = np.minimum(end, strokes[strokes.searchsorted(start) + 1])
        return start, np.maximum(self._snap(end, steps), start + steps[beat])

    def _is_performed(self, track: Track) -> bool:
        """Whether the lengths of the notes are a matter of touch, and not written values."""
        if (self._misses(track.start)[1].min(1) <= _EXACT).mean() <= 0.9:
            return True
        starts, ends = (
            self._misses(t)[1][:, :2].min(1) <= _EXACT for t in (track.start, track.end)
        )
        return bool(starts.mean() > 0.9 and ends.mean() < 0.6)

    def _plain_ends(self, start: Ints, end: Ints) -> Ints:
        """Played ends as a copyist writes them: at the next note, or else on an eighth."""
        onsets, chord = np.unique(start, return_inverse=True)
        longest = np.zeros(len(onsets), np.int64)
        np.maximum.at(longest, chord, end)
        end = np.where(longest[chord] - end <= (longest[chord] - start) / 4, longest[chord], end)
        end = np.maximum(end - np.minimum((end - start) // 3, FINEST * 2), start + 1)  # legato
        following = np.append(onsets, self.edges[-1])[onsets.searchsorted(end)]
        gap = following - end
        joined = gap <= np.minimum(_RELEASE * (following - start), _EIGHTH + FINEST * 2)
        unit = np.where(end - start > QUARTER * 1.5, QUARTER, _EIGHTH)
        beat, offset = self.locate(end)
        rounded = np.minimum(end + -offset % unit, self.edges[beat + 1])
        return np.where(joined, following, np.minimum(rounded, following))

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


def _without_strums(track: Track) -> Ints:
    """The starts of the notes, with those of a strummed or loosely played chord as one."""
    fresh = starts_chord(track, QUARTER)
    return np.asarray(track.start[fresh][fresh.cumsum() - 1])
