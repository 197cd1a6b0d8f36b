"""Music as it is written, bar by bar, and the score that it sounds as.

The readers of notation fill in a `Sheet`, and `perform` plays it. Times are in quarters from the
start of their bar.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.formats.authors import as_texts
from descant.formats.repeats import Signs, form_order, play_order
from descant.formats.sheet_marks import NoteMarks, paired_marks, played_repeats
from descant.formats.verses import share_verses
from descant.score import PEDAL, Controls, Key, Keys, Meters, Score, Tempos, Texts, Track, Values
from descant.score.articulation import apply_dynamics
from descant.score.key import MODES
from descant.score.marks import ARTICULATIONS, DYNAMICS, STRAIGHT, Strings, Swings
from descant.score.score import mode_texts
from descant.score.swing import apply_swing
from descant.score.track import Verses

FINE_RESOLUTION = 10_080
"""Ticks a quarter that every tuplet from 2 to 10 divides."""
_GRACE_QUARTERS = 1 / 8
_LEVELS = DYNAMICS | dict.fromkeys(("fp", "sfp"), DYNAMICS["p"])
_TIMED = ("dynamics", "accents", "pedal", "programs", "marks")
_STATES = ("tempos", "keys", "swing")  # a jump lands in the ones that are written there


class SheetNote(NamedTuple):
    """A written note, at sounding pitch."""

    start: float
    length: float
    pitch: int
    velocity: int = 0
    """0 stands for the dynamic in force."""
    tied: bool = False
    """Whether a tie leads on from it."""
    held: bool = False
    """Whether a tie is known to lead into it."""
    fermata: bool = False
    grace: int = 0
    """For a grace note, how many places before its main note it stands."""
    voice: str = ""
    marks: tuple[str, ...] = ()
    """Any of `ARTICULATIONS`, which count for its whole chord, "slur start" and "slur stop"."""
    string: int | None = None
    """The string that plays it, counted from 0, the lowest of the track's `tuning`."""


@dataclass
class Measure:
    """What one part has in one bar. All but the notes are rows of a time and a value."""

    notes: list[SheetNote] = field(default_factory=list)
    verses: dict[int, list[tuple[float, str]]] = field(default_factory=dict)
    dynamics: list[tuple[float, int]] = field(default_factory=list)
    accents: list[tuple[float, int]] = field(default_factory=list)
    """Dynamics that hold for one moment only."""
    pedal: list[tuple[float, int]] = field(default_factory=list)
    programs: list[tuple[float, int]] = field(default_factory=list)
    marks: list[tuple[float, str]] = field(default_factory=list)
    """A dynamic ("p", "sfz"), "crescendo", "diminuendo" or "hairpin stop", as it is printed.

    It is heard too, unless a row of `dynamics` or `accents` at its time gives the velocity.
    """


@dataclass
class SheetPart:
    """An instrument, as a track without notes, and its measures."""

    track: Track
    measures: list[Measure] = field(default_factory=list)
    keyboard: bool = False
    """Whether two voices on one pitch strike one key."""


@dataclass
class SheetBar(Signs):
    """What all parts share in one bar. The tables are named as a score's, and go by time."""

    length: float = 0
    meter: tuple[int, int] | None = None
    tempos: dict[float, tuple[float]] = field(default_factory=dict)
    keys: dict[float, tuple[int, bool]] = field(default_factory=dict)
    markers: dict[float, tuple[str]] = field(default_factory=dict)
    chords: dict[float, tuple[str]] = field(default_factory=dict)
    swing: dict[float, tuple[float, int]] = field(default_factory=dict)
    """The notes are given straight, and `perform` swings them."""

    def copy(self) -> "SheetBar":
        """The same bar, with tables of its own."""
        tables: dict[str, Any] = {name: dict(getattr(self, name)) for name in BAR_TABLES}
        return replace(self, **tables)


BAR_TABLES = [name for name, value in vars(SheetBar()).items() if isinstance(value, dict)]


@dataclass
class Sheet:
    """A written piece."""

    bars: list[SheetBar] = field(default_factory=list)
    parts: list[SheetPart] = field(default_factory=list)
    title: str = ""
    copyright: str = ""
    style: str = ""
    authors: list[tuple[str, str]] = field(default_factory=list)
    """Each a role, such as "composer", and a name."""
    mode: str = ""
    """That of the last key signature, such as "dorian"."""
    ticks_per_quarter: int = 480
    form: list[str] = field(default_factory=list)
    """The names of markers, where the sections that they start are to be played in this order."""

    def bar(self, index: int) -> SheetBar:
        """The bar at `index`, which is added if it is the next."""
        if index == len(self.bars):
            self.bars.append(SheetBar())
        return self.bars[index]


def checked_meter(beats: int, unit: int) -> tuple[int, int]:
    """A written meter, unless it is none that a bar can have."""
    if not (0 < beats <= limits.WRITTEN_BEATS and 0 < unit <= limits.WRITTEN_UNIT):
        raise ValueError(f"a meter of {beats}/{unit}")
    return beats, unit


def sounding_key(sharps: int, mode: str, semitones: int) -> tuple[int, bool]:
    """The sharps of a written key for an instrument that transposes, and whether it is minor."""
    key = Key.signed(sharps + fifths_in(semitones), MODES.get(mode) == MODES["minor"])
    return key.sharps, key.minor


def fifths_in(semitones: int) -> int:
    """A transposition as the fewest steps along the line of fifths."""
    return (7 * semitones + 5) % 12 - 5


def perform(sheet: Sheet) -> Score:
    """The score that `sheet` sounds as, with repeats unfolded and ties joined."""
    resolution, bars = sheet.ticks_per_quarter, sheet.bars
    _carry_states(bars)
    order = _order(sheet)
    plays = Counter(order)
    notes = sum(
        len(m.notes) * plays[i] for part in sheet.parts for i, m in enumerate(part.measures)
    )
    if notes > limits.NOTES or len(sheet.parts) > limits.TRACKS:
        raise DescantError(
            f"it has more than {limits.NOTES:,} notes or {limits.TRACKS:,} parts. Split it up."
        )
    lengths = [round(bars[index].length * resolution) for index in order]
    starts = [0, *accumulate(lengths)]
    meters, pickup = _meters([bars[index].meter or (4, 4) for index in order], starts, resolution)
    tables: dict[str, Any] = {
        name: kind.of(
            *(
                (start + round(time * resolution), *values)
                for index, start in zip(order, starts, strict=False)
                for time, values in getattr(bars[index], name).items()
            )
        )
        for name, kind in (
            ("tempos", Tempos),
            ("keys", Keys),
            ("markers", Texts),
            ("chords", Texts),
            ("swing", Swings),
        )
    }
    tables["swing"] = tables["swing"].changes()
    tracks = [
        _play(part, order, starts, resolution).replace(**_words(part, sheet, order, starts))
        for part in sheet.parts
    ]
    straight = Score(
        tuple(filter(len, tracks)),
        ticks_per_quarter=resolution,
        meters=meters,
        pickup=pickup,
        end_tick=starts[-1],
        title=sheet.title,
        copyright=sheet.copyright,
        texts=Texts.chained([as_texts(sheet.authors), mode_texts(sheet.mode)]),
        style=sheet.style,
        repeats=played_repeats(bars, order, starts),
        **tables,
    )
    return apply_swing(straight)


def _order(sheet: Sheet) -> list[int]:
    """The bars as they are played. A form counts only if one of its sections is there."""
    names = set(sheet.form)
    labels = {
        index: label
        for index, bar in enumerate(sheet.bars if sheet.form else ())
        for (name,) in bar.markers.values()
        if (label := section_label(name, names))
    }
    if set(labels.values()).isdisjoint(sheet.form):
        return play_order(sheet.bars)
    return form_order(sheet.bars, labels, sheet.form)


def section_label(marker: str, form: Collection[str] = ()) -> str:
    """The letter by which `form` names the section of this marker, or "" if it has none.

    A form in words names it by the marker itself.

    >>> [section_label(marker) for marker in ("b", "Part A", "B (slowly)", "Chorus")]
    ['B', 'A', 'B', '']
    """
    if any(len(name) > 1 for name in form):
        return marker
    found = re.match(r"(?i:part )?\W?([A-Z](?!\w|\.\w)|[a-z]$)", marker)
    return found[1].upper() if found else ""


def _carry_states(bars: list[SheetBar]) -> None:
    """Give every bar the meter, tempo and key that it starts in, and an empty one its length."""
    meter = None
    states: dict[str, Any] = {"tempos": (120.0,)} if any(bar.tempos for bar in bars) else {}
    if any(bar.swing for bar in bars):
        states["swing"] = (STRAIGHT, 8)
    for bar in bars:
        meter = bar.meter = bar.meter or meter
        beats, unit = meter or (4, 4)
        bar.length = bar.length or 4 * beats / unit
        for name in _STATES:
            table = getattr(bar, name)
            if name in states:
                table.setdefault(0, states[name])
            if table:
                states[name] = table[max(table)]


def _meters(
    written: list[tuple[int, int]], starts: list[int], resolution: int
) -> tuple[Meters, int]:
    """Meters that put a barline where each played bar starts, and the pickup.

    Two short bars that add up to one, as at a repeat sign in mid-bar, count as one.
    """
    wholes = [4 * resolution * beats / unit for beats, unit in written]
    pickup = starts[1] if len(written) > 1 and starts[1] < wholes[0] else 0
    rows = [(0, *written[0])] if pickup else []
    index = int(pickup > 0)
    while index < len(written):
        start, meter, after = starts[index], written[index], index + 1
        if written[after : after + 1] == [meter] and starts[after + 1] - start == wholes[index]:
            after += 1
        length = Fraction(starts[after] - start, 4 * resolution)
        if starts[after] - start > wholes[index] and (starts[after] - start) % wholes[index]:
            unit = next((u for u in (4, 8, 16) if u >= meter[1] and length * u % 1 == 0), 32)
            meter = (-int(-length * unit // 1), unit)
        rows.append((start, *meter))
        index = after
    return Meters.of(*rows), pickup


def _play(part: SheetPart, order: list[int], starts: list[int], resolution: int) -> Track:
    rows: list[list[int]] = []  # start, end, pitch, velocity
    ties: dict[int, list[list[int]]] = defaultdict(list)  # by pitch, the rows that wait to go on
    latest: dict[str, list[list[int]]] = defaultdict(list)  # by voice, the rows of its last chord
    fermatas: set[int] = set()
    timed: dict[str, list[tuple[int, Any]]] = defaultdict(list)
    grace = round(_GRACE_QUARTERS * resolution)
    marked: list[NoteMarks] = []
    strings: set[tuple[int, int, int]] = set()
    jumps, previous = 0, -1
    for measure in part.measures:
        _share_articulations(measure)
        measure.notes.sort(key=lambda note: (round(note.start * 1e6), -note.grace, not note.held))

    for index, origin in zip(order, starts, strict=False):
        jumps, previous = jumps + (index <= previous), index
        if index >= len(part.measures):
            continue
        measure = part.measures[index]
        for name in _TIMED:
            if table := getattr(measure, name):
                timed[name] += [(origin + round(max(t, 0) * resolution), row) for t, row in table]
        for note in measure.notes:
            time, length, pitch, velocity, tied, held, fermata, place, voice, names, string = note
            start = origin + round(time * resolution)
            end = origin + round((time + length) * resolution)
            before = latest[voice]
            if place:
                start, end = _steal(start, place, grace, before)
            row = None
            if waiting := ties.get(pitch):
                reach = 4 * resolution if held else 1  # a spread chord's ties skip other notes
                waiting[:] = [each for each in waiting if each[1] >= start - 4 * resolution]
                row = next(
                    (r for r in waiting if r[0] < start and -1 <= start - r[1] <= reach), row
                )
            if row and waiting:
                waiting.remove(row)
                row[1] = end
            else:
                row = [start, end, pitch, velocity]
                rows.append(row)
            if tied:
                ties[pitch].append(row)
            if fermata:
                fermatas.add(row[0])
            if names:
                marked.append((row[0], pitch, voice, jumps, names))
            if string is not None:
                strings.add((row[0], pitch, string))
            if not place:
                latest[voice] = [*before, row] if before and before[0][1] == end else [row]

    notes = np.array(rows, np.int64).reshape(-1, 4)
    if part.keyboard:
        notes = notes[np.argsort(-notes[:, 1], kind="stable")]
        notes = notes[np.unique(notes[:, 0] * 128 + notes[:, 2], return_index=True)[1]]
    start, end, pitch, own = notes[np.lexsort((notes[:, 2], notes[:, 0]))].T
    pedal = Controls.of(*((tick, PEDAL, value) for tick, value in timed["pedal"]))
    track = part.track.with_notes(start, end, pitch, np.ones_like(own)).replace(
        controls=Controls.chained([part.track.controls, pedal]),
        program_changes=Values.of(*timed["programs"]),
        fermatas=tuple(sorted(fermatas)),
        marks=paired_marks(marked, timed["marks"]),
        strings=Strings.of(*sorted(strings)),
    )
    printed = [(tick, _LEVELS[name]) for tick, name in timed["marks"] if name in _LEVELS]
    track = apply_dynamics(track, Values.of(*printed, *timed["dynamics"]), resolution)
    accents = Values.of((-1, 0), *timed["accents"])
    row_of = accents.row_at(start)
    accent = accents.value[row_of] * (accents.tick[row_of] == start)
    return track.replace(velocity=np.where(own, own, np.where(accent, accent, track.velocity)))


def _share_articulations(measure: Measure) -> None:
    """Give each note the articulations of its chord."""
    shared: dict[tuple[float, str, int], set[str]] = defaultdict(set)
    for note in measure.notes:
        if note.marks and (own := set(note.marks).intersection(ARTICULATIONS)):
            shared[note.start, note.voice, note.grace] |= own
    for place, note in enumerate(measure.notes if shared else ()):
        if missing := shared[note.start, note.voice, note.grace] - set(note.marks):
            measure.notes[place] = note._replace(marks=(*note.marks, *missing))


def _words(part: SheetPart, sheet: Sheet, order: list[int], starts: list[int]) -> dict[str, Any]:
    """The `lyrics` and `verses` of the track of `part`."""
    verses, plays = [measure.verses for measure in part.measures], Counter(order)
    if not any(verses):
        return {}
    endings = [bool(bar.ending) for bar in sheet.bars]
    passes = [
        iter(p) for p in share_verses(verses, [plays[i] for i in range(len(verses))], endings)
    ]
    syllables: dict[tuple[int, int], str] = {}
    for index, origin in zip(order, starts, strict=False):
        for line, verse in next(passes[index]).items() if index < len(passes) else ():
            for time, text in verses[index][verse]:
                tick = origin + round(max(time, 0) * sheet.ticks_per_quarter)
                syllables.setdefault((tick, line), text)
    rows = sorted((tick, line, text) for (tick, line), text in syllables.items())
    return {
        "lyrics": Texts.of(*((tick, text) for tick, line, text in rows if line == 1)),
        "verses": Verses.of(*(row for row in rows if row[1] > 1)),
    }


def _steal(beat: int, place: int, size: int, before: list[list[int]]) -> tuple[int, int]:
    """The ticks of a grace note, taken from the end of the chord `before` its `beat`."""
    room = beat - (before[0][0] if before else 0)
    start = beat - min(place * size, room * place // (place + 1))
    end = beat - min((place - 1) * size, room * (place - 1) // place)
    for row in before:
        if row[0] < start < row[1] <= beat:
            row[1] = start
    return (start, end) if end > start else (beat, beat + size)
