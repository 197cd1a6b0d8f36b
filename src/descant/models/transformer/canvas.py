"""A window of bars, on which passages are laid one after another.

Training and writing both read the network's inputs from here, so the two cannot drift apart.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from descant.models.transformer import features
from descant.models.transformer.features import CUE, OPEN, WAIT, Habits
from descant.models.transformer.grid import QUARTER
from descant.models.transformer.memory import Line, Memory
from descant.models.transformer.sheet import LENGTHS, Sheet, bits
from descant.score import DRUMS, Bools, Ints
from descant.theory import ROLES

_DRUM_CUES = np.full(128, CUE["drum"])
_DRUM_CUES[[35, 36]], _DRUM_CUES[37:41] = CUE["kick"], CUE["snare"]
_ROLE_CUES = {"bass": CUE["bass"], "chords": CUE["chords"], "pad": CUE["chords"]}
_BIT = np.append(1 << np.arange(128) % 12, 0)  # of a pitch; 128 and -1 stand for none
_AHEAD = np.array([QUARTER // 2, QUARTER, 2 * QUARTER])
_PULSES = {"eighth": QUARTER // 2, "sixteenth": QUARTER // 4, "triplet": QUARTER // 3}


class Passage(NamedTuple):
    """A stretch of one part, in the sheet's steps."""

    part: int
    start: int
    end: int


class Rows(NamedTuple):
    """What the network reads, a row an event, and the events that it should answer."""

    labels: Ints
    sets: Ints
    clocks: NDArray[np.float32]
    """When the coming event is, and then when the last one was."""
    cues: Ints
    """The cues of the coming event's step, and of those up to a `WAIT` later."""
    hints: Ints
    guesses: Ints
    """Pitch, length, velocity and gap of each of `GUESSES`, or -1."""
    answers: Ints
    """Pitch, length, velocity, steps without an onset, and whether an onset ends them."""

    @classmethod
    def joined(cls, rows: Sequence["Rows"]) -> "Rows":
        """All `rows`, in turn."""
        return cls(*map(np.concatenate, zip(*rows, strict=True)))

    def read(self) -> dict[str, NDArray[Any]]:
        """The inputs of the network's `advance`."""
        guessed = self.guesses[:, : features.PITCH_GUESSES, 0]
        names = "labels", "sets", "clocks", "hints"
        return {name: getattr(self, name) for name in names} | {"guessed": guessed}


def surroundings(sheet: Sheet, bars: range, targets: Sequence[Passage]) -> list[Passage]:
    """All that sounds in `bars` outside `targets`, which are in different parts."""
    low, high = int(sheet.lines[bars.start]), int(sheet.lines[bars.stop])
    open_parts = {target.part for target in targets}
    passages = [Passage(n, low, high) for n in range(len(sheet.parts)) if n not in open_parts]
    passages += [Passage(part, low, start) for part, start, _ in targets]
    passages += [Passage(part, end, high) for part, _, end in targets]
    return [each for each in passages if len(sheet.parts[each.part].between(*each[1:]))]


class Canvas:
    """What is known of some bars so far, step by step. Its own steps count from `origin`."""

    def __init__(self, sheet: Sheet, bars: range) -> None:
        self.sheet, self.first = sheet, bars.start
        self.origin = int(sheet.lines[bars.start])
        self.lines = sheet.lines[bars.start : bars.stop + 1] - self.origin
        self.events, self.memory = 0, Memory()
        self.laid: dict[int, list[Ints]] = {}
        count = int(self.lines[-1])
        lengths = np.diff(self.lines)
        self.bar = np.repeat(np.arange(len(bars)), lengths)
        steps, number = np.arange(count), self.bar + bars.start
        place, beat = steps - self.lines[self.bar], sheet.beats[number]
        self.places = place * (not sheet.free)
        self.times = np.column_stack([self.bar + place / lengths[self.bar], steps / QUARTER])
        counted = (
            place % QUARTER,
            (place // QUARTER).clip(max=11),
            ((lengths[self.bar] - place - 1) // QUARTER).clip(max=7),
            (beat // 3).clip(max=8),
            number % 8,
        )
        self.moments = np.zeros((count, len(features.MOMENT)), np.int64)
        self.moments[:, :5] = np.column_stack(counted) * (not sheet.free)
        self.moments[:, 6] = (sheet.bars - number).clip(max=5) * sheet.ends
        self.moments[:, 7] = (4 * np.log2(sheet.tempos[number] / 40)).clip(0, 11)

        padded = count + int(LENGTHS[-1])
        self.cues, self.sounding, self.struck = np.zeros((3, padded), np.int64)
        self.lowest, self.highest = np.full(padded, 128), np.full(padded, -1)
        self.cues_ahead = sliding_window_view(self.cues, WAIT)
        if not sheet.free:
            self.cues[:count] = (place == 0) * CUE["barline"] + (place % beat == 0) * CUE["beat"]
            self.cues[:count] += sum((place % n == 0) * CUE[name] for name, n in _PULSES.items())
        row = sheet.chords[:, 0].searchsorted(self.origin + np.arange(padded), side="right")
        self.chords = np.concatenate([[(0, 0)], sheet.chords[:, 1:]])[row]
        self.cues[1:] += (self.chords[1:] != self.chords[:-1]).any(1) * CUE["change"]

    def neighbours(self, passage: Passage) -> tuple[int, int]:
        """The part's last known pitch before `passage`, and its first after; 0 where none is."""
        known = self.laid.get(passage.part, [])
        before = [notes[-1, :2].tolist() for notes in known if notes[-1, 0] < passage.start]
        after = [notes[0, :2].tolist() for notes in known if notes[0, 0] >= passage.end]
        return max(before, default=(0, 0))[1], min(after, default=(0, 0))[1]

    def context(self, passage: Passage, habits: Habits, steps: Ints) -> Rows:
        """The rows for events at `steps`, with all that does not depend on the event before."""
        sheet, part = self.sheet, self.sheet.parts[passage.part]
        key, first = sheet.key, len(features.EVENT)
        labels = np.zeros((len(steps), len(features.SIZES)), np.int64)
        moments = labels[:, first : first + len(features.MOMENT)]
        bar, lowest, highest = self.bar[steps], self.lowest[steps], self.highest[steps]
        moments[:] = self.moments[steps]
        moments[:, 5] = np.minimum(self.bar[passage.end - self.origin - 1] - bar, 4)
        moments[:, 8], moments[:, 9] = (lowest % 128 + 5) // 6, (highest + 5) // 6
        labels[:, -len(features.PASSAGE) :] = (
            part.program,
            part.program // 8,
            ROLES.index(part.role),
            sheet.style,
            1 + key.tonic + 12 * key.minor if key else 0,
            sheet.free,
            sheet.solo,
            self.neighbours(passage)[1],
            *habits,
        )
        sets = np.empty((len(steps), len(features.SETS)), np.int64)
        sets[:, 0], sets[:, 1] = self.sounding[steps], self.struck[steps]
        sets[:, 2], sets[:, 3] = _BIT[lowest], _BIT[highest]
        sets[:, 4:7] = self.sounding[steps[:, None] + _AHEAD]
        sets[:, 7] = np.bitwise_or.reduceat(self.sounding, self.lines)[bar]
        sets[:, 8:10], sets[:, 10:12] = self.chords[steps], self.chords[steps + QUARTER]
        sets[:, 12], sets[:, 13] = bits(key.scale) if key else 0, self.cues[steps]
        clocks = np.zeros((len(steps), 2, len(features.CLOCKS)), np.float32)
        clocks[:, :, :2], clocks[:, :, 3] = self.times[steps, None], passage.part
        hints, answers = (np.zeros((len(steps), n), np.int64) for n in (features.HINTS, 5))
        guesses = np.full((len(steps), len(features.GUESSES), 4), -1)
        return Rows(labels, sets, clocks, self.cues_ahead[steps], hints, guesses, answers)

    def line(self, passage: Passage) -> Line:
        """What guesses at the notes of `passage`."""
        return self.memory.line(*passage, self.sheet.parts[passage.part].program == DRUMS)

    def lay(self, passage: Passage, habits: Habits) -> Rows:
        """Make the notes of `passage` known, and return the rows that spell them out."""
        part = self.sheet.parts[passage.part]
        notes = part.between(passage.start, passage.end)
        before = self.neighbours(passage)[0]
        steps, events, hit = _events(notes, passage, before)
        steps -= self.origin
        # One row more than events: the last reads the final event, and has nothing to answer.
        rows = self.context(passage, habits, np.append(steps, steps[-1]))
        rows.answers[:-1, :4], rows.answers[:-1, 4] = events, hit
        events[~hit, 3] = WAIT
        self._guess(rows, self.line(passage), steps, events)
        read = np.concatenate([[(before, 0, 0, OPEN)], events])
        last = np.maximum(np.arange(len(read)) - 1, 0)
        labels = features.event_labels(
            read.T, read[last, 0], rows.sets[last, :3].T, part.program == DRUMS
        )
        rows.labels[:, : len(labels)] = np.array(labels).T
        rows.clocks[:, 1] = rows.clocks[last, 0]
        rows.clocks[:, :, 2] = self.events + np.arange(len(read))[:, None]
        self.events += len(read)
        self.paint(passage.part, notes)
        return rows

    def _guess(self, rows: Rows, line: Line, steps: Ints, events: Ints) -> None:
        """Fill in the hints and guesses of `rows`."""
        sounds = np.flatnonzero(events[:, 1])
        columns = steps[sounds], self.places[steps[sounds]], rows.sets[sounds], events[sounds]
        hints: list[int] = []
        guesses: list[int] = []
        for step, place, around, event in zip(*(each.tolist() for each in columns), strict=True):
            hints += line.guess(step, place, around)[0]
            guesses += chain(*line.given(event[0]))
            line.learn(*event)
        rows.hints[sounds] = np.reshape(hints, (-1, features.HINTS))
        rows.guesses[sounds] = np.reshape(guesses, (-1, len(features.GUESSES), 4))

    def paint(self, index: int, notes: Ints) -> None:
        """Make `notes` of part `index` known to the passages that follow."""
        if not len(notes):
            return
        part = self.sheet.parts[index]
        self.laid.setdefault(index, []).append(notes)
        steps, pitch = notes[:, 0] - self.origin, notes[:, 1]
        if part.program == DRUMS:
            np.bitwise_or.at(self.cues, steps, _DRUM_CUES[pitch])
            return
        self.cues[steps] |= _ROLE_CUES.get(part.role, CUE["tune"])
        np.bitwise_or.at(self.struck, steps, _BIT[pitch])
        lengths = LENGTHS[notes[:, 2]]
        held = np.repeat(steps - lengths.cumsum() + lengths, lengths) + np.arange(lengths.sum())
        pitch = np.repeat(pitch, lengths)
        np.bitwise_or.at(self.sounding, held, _BIT[pitch])
        np.minimum.at(self.lowest, held, pitch)
        np.maximum.at(self.highest, held, pitch)


def _events(notes: Ints, passage: Passage, before: int) -> tuple[Ints, Ints, Bools]:
    """The steps and events of `notes`, with rests, and whether an onset ends each gap."""
    notes = np.concatenate([[(passage.start, before, 0, 0)], notes])
    gaps = np.append(notes[1:, 0], passage.end - 1) - notes[:, 0]
    counts = 1 + gaps // WAIT
    source = np.repeat(np.arange(len(notes)), counts)
    waited = WAIT * (np.arange(len(source)) - (counts.cumsum() - counts)[source])
    left, final = gaps[source] - waited, source == len(notes) - 1
    events = np.column_stack([notes[source, 1:], np.minimum(left + final, WAIT)])
    events[waited > 0, 1:3] = 0
    return notes[source, 0] + waited, events, (left < WAIT) & ~final
