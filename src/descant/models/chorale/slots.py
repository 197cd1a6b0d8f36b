"""Time cut into slots, in each of which every added voice sings one pitch."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from descant.models.chorale.grid import STEPS_A_BEAT
from descant.models.chorale.pulses import Pulse
from descant.score import Score, Track

Note = tuple[int, int, int]
"""Start, end and pitch."""
_WIDEST_SPAN = 9  # semitones of a given voice in a slot; more would leave its neighbour no room
_LONGEST_HOLD = 4  # pulses, as the network hears it


@dataclass
class Slot:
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

    def main(self, voice: int) -> int:
        """The pitch of `voice` that the harmony is for: the first that is no mere ornament."""
        notes = self.notes.get(voice, [])
        lengths = [min(end, self.end) - max(start, self.start) for start, end, _ in notes]
        return next((n[2] for n, t in zip(notes, lengths, strict=True) if 4 * t > max(lengths)), -1)


def cut_slots(score: Score, lines: Mapping[int, Track], pulses: list[Pulse]) -> list[Slot]:
    """The slots in which one of the given `lines` sounds. A chord symbol begins a pulse too."""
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
    slots: list[Slot] = []
    for start, end in pairwise(sorted(edges)):
        held = start in holds or start >= last
        inner = [] if held else middles[bisect_right(middles, start) : bisect_left(middles, end)]
        parts = [part for a, b in pairwise([start, *inner, end]) for part in given.slots(a, b)]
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
            slots += parts
    _breathe(slots)
    return slots


def _breathe(slots: list[Slot]) -> None:
    """Around a rest, let the added voices end and begin with the given ones."""
    gaps = [True, *(one.end < other.start for one, other in pairwise(slots)), True]
    for slot, (opens, closes) in zip(slots, pairwise(gaps), strict=True):
        if opens:
            slot.start = max(slot.start, min(notes[0][0] for notes in slot.notes.values()))
        if closes:
            slot.end = min(slot.end, max(notes[-1][1] for notes in slot.notes.values()))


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

    def slots(self, start: int, end: int) -> Iterator[Slot]:
        """The slot of these ticks: none if all rest, and several where a voice leaps about."""
        slot = self._slot(start, end)
        if not _is_narrow(slot):
            for onset, following in pairwise([*self.onsets_within(start, end), end]):
                if not _is_narrow(self._slot(start, following)):
                    yield self._slot(start, onset)
                    start = onset
            slot = self._slot(start, end)
        if slot.notes:
            yield slot

    def _slot(self, start: int, end: int) -> Slot:
        sounding = {
            voice: notes[
                bisect_right(notes, start, key=lambda n: n[1]) : bisect_left(notes, (end,))
            ]
            for voice, notes in self.notes.items()
        }
        return Slot(start, end, {voice: notes for voice, notes in sounding.items() if notes})


def _is_narrow(slot: Slot) -> bool:
    pitches = ([note[2] for note in notes] for notes in slot.notes.values())
    return all(max(line) - min(line) <= _WIDEST_SPAN for line in pitches)
