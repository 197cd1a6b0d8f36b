"""The network's input features for a window of bars, built one passage after another.

Training and sampling both get their inputs here, so the two cannot differ.
"""

from collections.abc import Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from descant.models.transformer import features
from descant.models.transformer.features import CUE, OPEN, WAIT, ControlAttributes
from descant.models.transformer.quantized import LENGTHS, QuantizedScore
from descant.models.transformer.repetition_cache import CacheReader, RepetitionCache
from descant.models.transformer.step_grid import QUARTER
from descant.score import DRUMS, Bools, Ints
from descant.score import general_midi as gm
from descant.score.pitch_sets import pitch_set
from descant.theory import ROLES

_DRUM_CUES = np.full(128, CUE["drum"])
_DRUM_CUES[list(gm.KICKS)] = CUE["kick"]
_DRUM_CUES[[*gm.SNARES, gm.SIDE_STICK, gm.CLAP]] = CUE["snare"]
_ROLE_CUES = {"bass": CUE["bass"], "chords": CUE["chords"], "pad": CUE["chords"]}
_BIT = np.append(1 << np.arange(128) % 12, 0)  # of a pitch; 128 and -1 stand for none
_LOOK_AHEAD = np.array([QUARTER // 2, QUARTER, 2 * QUARTER])
_SUBDIVISIONS = {"eighth": QUARTER // 2, "sixteenth": QUARTER // 4, "triplet": QUARTER // 3}


class PartSpan(NamedTuple):
    """A passage: the steps from `start` up to `end` of one part."""

    part: int
    start: int
    end: int


class EventRows(NamedTuple):
    """The network's inputs and targets, one row for each event."""

    labels: Ints
    """(events, labels): the categorical features `EVENT`, `MOMENT` and `PASSAGE`."""
    sets: Ints
    """(events, `SETS`): twelve-bit sets."""
    clocks: NDArray[np.float32]
    """(events, 2, `CLOCKS`): the positions of the coming event and of the last one."""
    cues: Ints
    """(events, `WAIT`): the cues of the coming event's step and of the steps after it."""
    hints: Ints
    """(events, `HINTS`): the confidence and hit history of the copy candidates."""
    candidates: Ints
    """(events, `CANDIDATES`, 4): pitch, length, velocity and gap of each, or -1."""
    answers: Ints
    """(events, 5): pitch, length, velocity, steps without an onset, and whether one follows."""

    @classmethod
    def joined(cls, rows: Sequence["EventRows"]) -> "EventRows":
        """The concatenation of `rows`."""
        return cls(*map(np.concatenate, zip(*rows, strict=True)))

    def read(self) -> dict[str, NDArray[Any]]:
        """The inputs of the `advance` graph, under the names that it has in model files."""
        candidate_pitches = self.candidates[:, : features.PITCH_CANDIDATES, 0]
        names = "labels", "sets", "clocks", "hints"
        return {name: getattr(self, name) for name in names} | {"guessed": candidate_pitches}


def surroundings(music: QuantizedScore, bars: range, targets: Sequence[PartSpan]) -> list[PartSpan]:
    """The non-empty passages of `bars` outside `targets`, which are in different parts."""
    low, high = int(music.lines[bars.start]), int(music.lines[bars.stop])
    open_parts = {target.part for target in targets}
    passages = [PartSpan(n, low, high) for n in range(len(music.parts)) if n not in open_parts]
    passages += [PartSpan(part, low, start) for part, start, _ in targets]
    passages += [PartSpan(part, end, high) for part, _, end in targets]
    return [each for each in passages if len(music.parts[each.part].between(*each[1:]))]


class FeatureBuilder:
    """Per-step features of the notes added so far. Its own steps count from `origin`."""

    def __init__(self, music: QuantizedScore, bars: range) -> None:
        self.music, self.first = music, bars.start
        self.origin = int(music.lines[bars.start])
        self.lines = music.lines[bars.start : bars.stop + 1] - self.origin
        self.events, self.cache = 0, RepetitionCache()
        self.known_notes: dict[int, list[Ints]] = {}
        count = int(self.lines[-1])
        lengths = np.diff(self.lines)
        self.bar = np.repeat(np.arange(len(bars)), lengths)
        steps, number = np.arange(count), self.bar + bars.start
        place, beat = steps - self.lines[self.bar], music.beats[number]
        self.places = place * (not music.free)
        self.times = np.column_stack([self.bar + place / lengths[self.bar], steps / QUARTER])
        counted = (
            place % QUARTER,
            (place // QUARTER).clip(max=11),
            ((lengths[self.bar] - place - 1) // QUARTER).clip(max=7),
            (beat // 3).clip(max=8),
            number % 8,
        )
        self.moments = np.zeros((count, len(features.MOMENT)), np.int64)  # (steps, MOMENT)
        self.moments[:, :5] = np.column_stack(counted) * (not music.free)
        bars_to_ending = (music.bars - number).clip(max=5) * music.ends
        tempo_label = (4 * np.log2(music.tempos[number] / 40)).clip(0, 11)  # four to a doubling
        self.moments[:, 6], self.moments[:, 7] = bars_to_ending, tempo_label

        padded = count + int(LENGTHS[-1])
        self.cues, self.sounding, self.struck = np.zeros((3, padded), np.int64)
        self.lowest, self.highest = np.full(padded, 128), np.full(padded, -1)
        self.cues_ahead = sliding_window_view(self.cues, WAIT)
        if not music.free:
            self.cues[:count] = (place == 0) * CUE["barline"] + (place % beat == 0) * CUE["beat"]
            self.cues[:count] += sum(
                (place % n == 0) * CUE[name] for name, n in _SUBDIVISIONS.items()
            )
        row = music.chords[:, 0].searchsorted(self.origin + np.arange(padded), side="right")
        self.chords = np.concatenate([[(0, 0)], music.chords[:, 1:]])[row]
        self.cues[1:] += (self.chords[1:] != self.chords[:-1]).any(1) * CUE["change"]

    def neighbours(self, passage: PartSpan) -> tuple[int, int]:
        """The part's last known pitch before `passage`, and its first after; 0 where none is."""
        known = self.known_notes.get(passage.part, [])
        before = [notes[-1, :2].tolist() for notes in known if notes[-1, 0] < passage.start]
        after = [notes[0, :2].tolist() for notes in known if notes[0, 0] >= passage.end]
        return max(before, default=(0, 0))[1], min(after, default=(0, 0))[1]

    def static_rows(
        self, passage: PartSpan, attributes: ControlAttributes, steps: Ints
    ) -> EventRows:
        """Rows for events at `steps`, with the features that do not depend on the event before."""
        music, part = self.music, self.music.parts[passage.part]
        key, first = music.key, len(features.EVENT)
        labels = np.zeros((len(steps), len(features.SIZES)), np.int64)
        moments = labels[:, first : first + len(features.MOMENT)]
        bar, lowest, highest = self.bar[steps], self.lowest[steps], self.highest[steps]
        moments[:] = self.moments[steps]
        last_bar = self.bar[passage.end - self.origin - 1]
        moments[:, 5] = np.minimum(last_bar - bar, 4)  # bars left in the passage
        # The outer pitches of the other parts in half octaves; 0 where nothing sounds.
        moments[:, 8], moments[:, 9] = (lowest % 128 + 5) // 6, (highest + 5) // 6
        labels[:, -len(features.PASSAGE) :] = (
            part.program,
            part.program // 8,
            ROLES.index(part.role),
            music.style,
            1 + key.tonic + 12 * key.minor if key else 0,
            music.free,
            music.solo,
            self.neighbours(passage)[1],
            *attributes,
        )
        sets = np.empty((len(steps), len(features.SETS)), np.int64)  # in the order of SETS
        sets[:, 0], sets[:, 1] = self.sounding[steps], self.struck[steps]
        sets[:, 2], sets[:, 3] = _BIT[lowest], _BIT[highest]
        sets[:, 4:7] = self.sounding[steps[:, None] + _LOOK_AHEAD]
        sets[:, 7] = np.bitwise_or.reduceat(self.sounding, self.lines)[bar]
        sets[:, 8:10], sets[:, 10:12] = self.chords[steps], self.chords[steps + QUARTER]
        sets[:, 12], sets[:, 13] = pitch_set(key.scale) if key else 0, self.cues[steps]
        clocks = np.zeros((len(steps), 2, len(features.CLOCKS)), np.float32)
        clocks[:, :, :2], clocks[:, :, 3] = self.times[steps, None], passage.part
        hints, answers = (np.zeros((len(steps), n), np.int64) for n in (features.HINTS, 5))
        candidates = np.full((len(steps), len(features.CANDIDATES), 4), -1)
        return EventRows(labels, sets, clocks, self.cues_ahead[steps], hints, candidates, answers)

    def cache_reader(self, passage: PartSpan) -> CacheReader:
        """The source of copy candidates for the notes of `passage`."""
        return self.cache.cache_reader(*passage, self.music.parts[passage.part].program == DRUMS)

    def encode(self, passage: PartSpan, attributes: ControlAttributes) -> EventRows:
        """Return the rows of the notes of `passage`, and add those notes to the context."""
        part = self.music.parts[passage.part]
        notes = part.between(passage.start, passage.end)
        before = self.neighbours(passage)[0]
        steps, events, ends_in_onset = _events(notes, passage, before)
        steps -= self.origin
        # One row more than events: the last reads the final event, and has nothing to answer.
        rows = self.static_rows(passage, attributes, np.append(steps, steps[-1]))
        rows.answers[:-1, :4], rows.answers[:-1, 4] = events, ends_in_onset
        events[~ends_in_onset, 3] = WAIT
        self._look_up(rows, self.cache_reader(passage), steps, events)
        read = np.concatenate([[(before, 0, 0, OPEN)], events])
        last = np.maximum(np.arange(len(read)) - 1, 0)
        labels = features.event_labels(
            read.T, read[last, 0], rows.sets[last, :3].T, part.program == DRUMS
        )
        rows.labels[:, : len(labels)] = np.array(labels).T
        rows.clocks[:, 1] = rows.clocks[last, 0]
        rows.clocks[:, :, 2] = self.events + np.arange(len(read))[:, None]
        self.events += len(read)
        self.add_context(passage.part, notes)
        return rows

    def _look_up(self, rows: EventRows, reader: CacheReader, steps: Ints, events: Ints) -> None:
        """Fill in the hints and copy candidates of `rows`."""
        sounds = np.flatnonzero(events[:, 1])
        columns = steps[sounds], self.places[steps[sounds]], rows.sets[sounds], events[sounds]
        hints: list[int] = []
        candidates: list[int] = []
        for step, place, sets_here, event in zip(*(each.tolist() for each in columns), strict=True):
            hints += reader.look_up(step, place, sets_here)[0]
            candidates += chain(*reader.with_pitch(event[0]))
            reader.update(*event)
        rows.hints[sounds] = np.reshape(hints, (-1, features.HINTS))
        rows.candidates[sounds] = np.reshape(candidates, (-1, len(features.CANDIDATES), 4))

    def add_context(self, index: int, notes: Ints) -> None:
        """Add `notes` of part `index` to the features of later passages."""
        if not len(notes):
            return
        part = self.music.parts[index]
        self.known_notes.setdefault(index, []).append(notes)
        steps, pitch = notes[:, 0] - self.origin, notes[:, 1]
        if part.program == DRUMS:
            np.bitwise_or.at(self.cues, steps, _DRUM_CUES[pitch])
            return
        self.cues[steps] |= _ROLE_CUES.get(part.role, CUE["tune"])
        np.bitwise_or.at(self.struck, steps, _BIT[pitch])
        lengths = LENGTHS[notes[:, 2]]
        first_row = lengths.cumsum() - lengths
        held = np.repeat(steps - first_row, lengths) + np.arange(lengths.sum())  # every step held
        pitch = np.repeat(pitch, lengths)
        np.bitwise_or.at(self.sounding, held, _BIT[pitch])
        np.minimum.at(self.lowest, held, pitch)
        np.maximum.at(self.highest, held, pitch)


def _events(notes: Ints, passage: PartSpan, before: int) -> tuple[Ints, Ints, Bools]:
    """The steps and events of `notes`, with rests, and whether an onset ends each gap."""
    notes = np.concatenate([[(passage.start, before, 0, 0)], notes])
    gaps = np.append(notes[1:, 0], passage.end - 1) - notes[:, 0]
    counts = 1 + gaps // WAIT
    source = np.repeat(np.arange(len(notes)), counts)  # (events,): a note, then its rests
    first_event = counts.cumsum() - counts
    waited = WAIT * (np.arange(len(source)) - first_event[source])
    left, final = gaps[source] - waited, source == len(notes) - 1
    events = np.column_stack([notes[source, 1:], np.minimum(left + final, WAIT)])
    events[waited > 0, 1:3] = 0
    return notes[source, 0] + waited, events, (left < WAIT) & ~final
