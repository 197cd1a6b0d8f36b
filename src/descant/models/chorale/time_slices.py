"""Segmentation of a melody into time slices, in each of which every added voice has one pitch."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from descant.models.chorale.harmonic_rhythm import Pulse
from descant.models.chorale.symbols import STEPS_A_BEAT
from descant.score import Score, Track

Note = tuple[int, int, int]
"""Start, end and pitch."""
_WIDEST_SPAN = 9  # semitones of a given voice in a slice; more would leave its neighbour no room
_LONGEST_HOLD = 4  # pulses, the longest that a held note is shown to the network


@dataclass
class TimeSlice:
    """A stretch of ticks, and what the given voices sing in it."""

    start: int
    end: int
    notes: dict[int, list[Note]]
    """By voice; one that rests throughout is left out."""
    steps: int = 1
    """How many of the network's steps it lasts: a pulse is four, whatever its length."""
    on_pulse: bool = False
    downbeat: bool = False
    resting: bool = False
    """Within a long note that is likely to end a phrase."""
    held: bool = False
    """Under a fermata or the last note."""

    @property
    def is_struck(self) -> bool:
        """Whether a given voice begins a note with it."""
        return any(notes[0][0] >= self.start for notes in self.notes.values())

    def main(self, voice: int) -> int:
        """The pitch of `voice` that the harmony is for: the first that is no mere ornament."""
        notes = self.notes.get(voice, [])
        lengths = [min(end, self.end) - max(start, self.start) for start, end, _ in notes]
        return next((n[2] for n, t in zip(notes, lengths, strict=True) if 4 * t > max(lengths)), -1)


def cut_slices(score: Score, lines: Mapping[int, Track], pulses: list[Pulse]) -> list[TimeSlice]:
    """The slices in which one of the given `lines` sounds. A chord symbol begins a pulse too."""
    given = _Given(lines, score.ticks_per_quarter)
    last = max(notes[-1][0] for notes in given.notes.values())
    holds = {last: max(notes[-1][1] for notes in given.notes.values())}
    for voice, line in lines.items():
        marked = set(line.fermatas)
        for start, end, _ in given.notes[voice]:
            if start in marked and not given.onsets_within(start, end):
                holds.setdefault(start, end)
    fixed = {given.snapped(tick) for tick in score.chords.tick.tolist()} | {*holds, *holds.values()}
    beats = sorted({given.snapped(tick) for pulse in pulses for tick in (pulse.start, pulse.end)})
    edges = fixed | set(beats)
    for start, end in holds.items():
        edges -= set(beats[bisect_right(beats, start) : bisect_left(beats, end)]) - fixed
    middles = sorted({given.middle(pulse) for pulse in pulses})

    downbeats = {given.snapped(tick) for tick in score.barlines.tolist() if tick >= score.pickup}
    tune = next(iter(lines))
    slices: list[TimeSlice] = []
    for start, end in pairwise(sorted(edges)):
        held = start in holds or start >= last
        inner = [] if held else middles[bisect_right(middles, start) : bisect_left(middles, end)]
        parts = [part for a, b in pairwise([start, *inner, end]) for part in given.slices(a, b)]
        if parts:
            passed = bisect_left(beats, end) - bisect_right(beats, start)
            steps = STEPS_A_BEAT * max(
                min(passed + 1, _LONGEST_HOLD), -(-len(parts) // STEPS_A_BEAT)
            )
            for part in parts:
                part.steps = steps // len(parts)
            parts[0].steps += steps % len(parts)
            first = parts[0]
            first.on_pulse, first.held, first.downbeat = True, held, start in downbeats
            for began, ends, _ in first.notes.get(tune, [])[:1]:
                first.resting = bisect_right(beats, ends) - bisect_right(beats, began) > 2
            slices += parts
    _trim_to_rests(slices)
    return slices


def _trim_to_rests(slices: list[TimeSlice]) -> None:
    """Around a rest, let the added voices end and begin with the given ones."""
    gaps = [True, *(one.end < other.start for one, other in pairwise(slices)), True]
    for time_slice, (opens, closes) in zip(slices, pairwise(gaps), strict=True):
        if opens:
            time_slice.start = max(
                time_slice.start, min(notes[0][0] for notes in time_slice.notes.values())
            )
        if closes:
            time_slice.end = min(
                time_slice.end, max(notes[-1][1] for notes in time_slice.notes.values())
            )


class _Given:
    def __init__(self, lines: Mapping[int, Track], quarter: int) -> None:
        self.near = quarter / 8
        self.notes: dict[int, list[Note]] = {
            v: [(s, e, p) for s, e, p, _ in t.notes.tolist()] for v, t in lines.items()
        }
        self.onsets = sorted({note[0] for notes in self.notes.values() for note in notes})
        self.ends = sorted({note[1] for notes in self.notes.values() for note in notes})

    def onsets_within(self, start: float, end: float) -> list[int]:
        return self.onsets[bisect_right(self.onsets, start) : bisect_left(self.onsets, end)]

    def snapped(self, tick: int) -> int:
        """`tick`, or the nearest start or else end of a note that was played close to it."""
        for ticks in (self.onsets, self.ends):
            at = bisect_left(ticks, tick)
            nearest = min(ticks[max(at - 1, 0) : at + 1], key=lambda each: abs(each - tick))
            if abs(nearest - tick) < self.near:
                return nearest
        return tick

    def middle(self, pulse: Pulse) -> int:
        """Where voices may pass: with the last of a triplet, and not two against three."""
        length = pulse.end - pulse.start
        if not self.onsets_within(pulse.middle - length / 12, pulse.middle + length / 12):
            late = self.onsets_within(pulse.start + 0.63 * length, pulse.start + 0.7 * length)
            if late:
                return late[0]
        return self.snapped(pulse.middle)

    def slices(self, start: int, end: int) -> Iterator[TimeSlice]:
        """The slice of these ticks: none if all rest, and several where a voice leaps about."""
        time_slice = self._slice(start, end)
        if not _is_narrow(time_slice):
            for onset, following in pairwise([*self.onsets_within(start, end), end]):
                if not _is_narrow(self._slice(start, following)):
                    yield self._slice(start, onset)
                    start = onset
            time_slice = self._slice(start, end)
        if time_slice.notes:
            yield time_slice

    def _slice(self, start: int, end: int) -> TimeSlice:
        sounding = {
            voice: notes[
                bisect_right(notes, start, key=lambda n: n[1]) : bisect_left(notes, (end,))
            ]
            for voice, notes in self.notes.items()
        }
        return TimeSlice(start, end, {voice: notes for voice, notes in sounding.items() if notes})


def _is_narrow(time_slice: TimeSlice) -> bool:
    pitches = ([note[2] for note in notes] for notes in time_slice.notes.values())
    return all(max(line) - min(line) <= _WIDEST_SPAN for line in pitches)
