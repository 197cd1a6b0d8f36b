"""The measures of one MusicXML part, as bars of its own."""

import math
from collections.abc import Callable
from typing import ClassVar, NamedTuple
from xml.etree.ElementTree import Element

from descant import limits
from descant.errors import warn
from descant.formats.musicxml import directions, part_list, symbols
from descant.formats.musicxml.position import Position
from descant.formats.musicxml.staff_settings import StaffSettings, on_staff
from descant.formats.musicxml.symbols import number, words
from descant.formats.musicxml.terms import DRUM_PLACES
from descant.formats.repeats import ending_passes
from descant.formats.sheet import (
    FINE_RESOLUTION,
    Measure,
    Sheet,
    SheetBar,
    SheetNote,
    SheetPart,
    fifths_in,
    sounding_key,
)

_DRUM_AT = {place: drum for drum, place in reversed(DRUM_PLACES.items())}
_SNARE = 38
_SILENT = 1  # percent of forte: below any velocity, as the slashes of a chart are


class _Written(NamedTuple):
    """A note on its staff. A pitched one is at written pitch until its measure has been read."""

    note: SheetNote
    staff: str
    drum: bool


class PartReader:
    """Reads the measures of a part in turn."""

    def __init__(self, entry: Element, sheet: Sheet, *, divisions: float, gives_keys: bool) -> None:
        self.sheet, self.gives_keys = sheet, gives_keys
        self.keyed = False  # whether it has given key signatures at concert pitch
        self.track, self.drums = part_list.track_of(entry), part_list.drums_of(entry)
        self.drum_channel = part_list.on_drum_channel(entry)
        self.drum_kit = self.drum_channel and part_list.named_as_drums(entry)
        self.position, self.staves = Position(divisions), StaffSettings()
        self.bars: list[SheetBar] = []
        self.pitched: list[Measure] = []
        self.struck: list[Measure] = []
        self.written: list[list[_Written]] = []  # by bar
        self.short_rests: dict[int, float] = {}  # by bar, the rest that fills a pickup
        self.bar, self.next_bar, self.measure = SheetBar(), SheetBar(), Measure()
        self.meter: tuple[int, int] | None = None
        self.ending: frozenset[int] = frozenset()
        self.chord_start = 0.0
        self.graces: list[list[_Written]] = []
        self.shifts: list[tuple[float, dict[str, int]]] = []  # the transpositions in this bar
        self.signs: list[tuple[float, str]] = []
        self.bar_rest: Element | None = None

    def parts(self) -> list[SheetPart]:
        """The part, or two where it has both pitched notes and percussion."""
        track = self.track.replace(tuning=self.staves.tuning)
        pitched = SheetPart(
            track, self.pitched, keyboard=self.staves.count > 1 and not track.tuning
        )
        both = (pitched, SheetPart(self.track.replace(is_drum=True), self.struck))
        return [part for part in both if any(m.notes for m in part.measures)] or [pitched]

    def meter_lengths(self, first: "PartReader") -> tuple[float, ...]:
        """The quarters of each bar by its meter, or by that of the `first` part if it has none."""
        meters = [bar.meter for bar in (self if self.meter else first).bars]
        lengths, (beats, unit) = [], (4, 4)
        for index in range(len(self.bars)):
            beats, unit = (index < len(meters) and meters[index]) or (beats, unit)
            lengths.append(4 * beats / unit)
        return tuple(lengths)

    def read(self, element: Element) -> None:
        """Read the next measure."""
        self._start_bar()
        earlier_meter = self.meter
        self.bar_rest = None
        rests = _bar_rests(element)
        for child in element:
            if child in rests:
                self._rest_whole_bar(child, pickup=element.get("implicit") == "yes")
            elif handler := self._HANDLERS.get(child.tag):
                handler(self, child)
        self._end_bar()
        late = self.next_bar.meter
        if late and (not earlier_meter or math.isclose(self.bar.length, 4 * late[0] / late[1])):
            self.bar.meter = self.bar.meter or late
        if not self.bar.length < limits.BAR_QUARTERS:
            raise ValueError(f"a length of {self.bar.length:g} quarters")

    def _start_bar(self) -> None:
        self.bar, self.next_bar, self.measure = self.next_bar, SheetBar(), Measure()
        self.bar.ending = self.ending
        self.bars.append(self.bar)
        self.pitched.append(self.measure)
        self.struck.append(Measure(dynamics=self.measure.dynamics, marks=self.measure.marks))
        self.written.append([])
        self.position.start_measure()
        self.chord_start, self.signs = 0.0, []
        self.shifts = [(0, self.staves.transpositions)]

    def _end_bar(self) -> None:
        self._place_graces()
        self._transpose()
        self._repeat_bars()
        written = self.written[-1]
        if "tab" in self.staves.clefs.values() and self.staves.count > 1:
            written = _without_doubles(written, self.staves.clefs)
        for note, _, drum in written:
            if not 0 <= note.pitch <= 127:
                raise ValueError(f"a note of MIDI number {note.pitch}")
            (self.struck[-1] if drum else self.measure).notes.append(note)
        for time, sign in self.signs:
            bar = self.next_bar if time and time >= self.bar.length else self.bar
            if sign == "segno":
                bar.mark(sign)
            else:
                bar.coda, self.bar.to_coda = bar.coda or "", self.bar.to_coda or ""

    def _transpose(self) -> None:
        """Move the bar's notes to sounding pitch, by time: a change may follow them in the file."""
        if not any(shifts for _, shifts in self.shifts):
            return
        changes = sorted(self.shifts, key=lambda row: row[0])
        if len(self.bars) == 1 and len(changes) > 1:  # the first one holds from the start
            changes = [(0, changes[1][1]), *changes[2:]]
        for row, (note, staff, drum) in enumerate(self.written[-1]):
            in_force = next(shifts for time, shifts in reversed(changes) if time <= note.start)
            if not drum:
                pitch = note.pitch + on_staff(in_force, staff)
                self.written[-1][row] = _Written(note._replace(pitch=pitch), staff, drum)

    def _repeat_bars(self) -> None:
        """Fill a staff that has a % sign and no notes."""
        sounding = {each.staff for each in self.written[-1]} if self.staves.repeated_bars else ()
        for back in set(self.staves.repeated_bars.values()):
            if 0 < back < len(self.written):
                self.written[-1] += [
                    each
                    for each in self.written[-1 - back]
                    if each.staff not in sounding
                    and on_staff(self.staves.repeated_bars, each.staff) == back
                ]

    def _move(self, element: Element) -> None:
        self._place_graces()
        length = self.position.duration(element)
        if self.bar_rest is not None:
            self.position.now, self.bar_rest = 0, None
        else:
            self.position.move(length if element.tag == "forward" else -length)
            self.bar.length = max(self.bar.length, self.position.now)

    def _rest_whole_bar(self, element: Element, *, pickup: bool) -> None:
        """Pass a rest that fills its bar, whatever duration it has."""
        stated = self.position.duration(element)
        whole = 4 * self.meter[0] / self.meter[1] if self.meter else stated
        if not self.meter or ((pickup or len(self.bars) == 1) and stated < whole):
            self.short_rests[len(self.bars) - 1] = stated
        if self.bar.length and not self.written[-1]:  # only a move to a chord symbol came before
            self.bar.length = max(self.bar.length, min(stated, whole))
        self.position.now, self.bar_rest = min(stated, whole), element

    def _note(self, element: Element) -> None:
        has = {child.tag: child for child in element}
        position, grace = self.position, "grace" in has
        length = stated = 0 if grace else position.duration(element)
        if "time-modification" in has and not grace:
            length = position.tuplet_length(element, stated)
            if length != stated and self.sheet.ticks_per_quarter * length % 1 > 1e-6:
                self.sheet.ticks_per_quarter = FINE_RESOLUTION
        if "chord" not in has:
            self.chord_start = position.now
            position.advance(length, stated)
            self.bar.length = max(self.bar.length, position.now)
        start = self.chord_start
        if "lyric" in has:
            for verse, syllable in symbols.syllables(element):
                self.measure.verses.setdefault(verse, []).append((start, syllable))
        percent = element.get("dynamics")
        if "rest" in has or "cue" in has or (percent and float(percent) < _SILENT):
            return
        staff = (has["staff"].text or "1").strip() if "staff" in has else "1"
        drum = self._drum(element, has, staff)
        note = SheetNote(
            start,
            length,
            symbols.pitch(has["pitch"]) if drum is None else drum,
            symbols.velocity(percent) if percent else 0,
            voice=element.findtext("voice") or "",
        )
        strokes = 1
        if "tie" in has or "notations" in has or "play" in has:
            note = symbols.with_notations(note, element, len(self.staves.tuning))
            strokes = 1 if grace else symbols.strokes(element)
            for dynamics in element.iter("dynamics"):
                directions.read_dynamics(dynamics, start, self.measure)
        if grace:
            self.graces += [[]] if "chord" not in has or not self.graces else []
            self.graces[-1].append(_Written(note, staff, drum is not None))
            return
        if 1 < strokes <= limits.TREMOLO_STROKES:
            stroke = note._replace(length=length / strokes, tied=False, marks=())
            notes = [stroke._replace(start=start + n * stroke.length) for n in range(strokes)]
            self.written[-1] += [_Written(each, staff, drum is not None) for each in notes]
        else:
            self.written[-1].append(_Written(note, staff, drum is not None))
        if self.graces:
            self._place_graces()

    def _place_graces(self) -> None:
        for place, chord in enumerate(reversed(self.graces), 1):
            self.written[-1] += [w._replace(note=w.note._replace(grace=place)) for w in chord]
        self.graces = []

    def _drum(self, note: Element, has: dict[str, Element], staff: str) -> int | None:
        """The drum that a note is, if any: by the part list, its pitch or its place."""
        percussion_clef = self.staves.clefs.get(staff) == "percussion"
        unpitched_part = self.drums or self.drum_channel or not self.track.program
        if not ("unpitched" in has or self.drum_kit or (percussion_clef and unpitched_part)):
            return None
        named = [sound.get("id") for sound in note.iterfind("instrument")]
        if not named and ("unpitched" in has or len(self.drums) == 1):
            named = list(self.drums)
        if known := [self.drums[name] for name in named if name in self.drums]:
            return known[0]
        if "unpitched" in has:
            place = words(note, "unpitched/display-step") + words(note, "unpitched/display-octave")
        elif self.drum_channel or symbols.pitch(has["pitch"]) < 60:  # below any drum's place
            return symbols.pitch(has["pitch"])
        else:
            place = words(note, "pitch/step") + words(note, "pitch/octave")
        return _DRUM_AT.get((place, words(note, "notehead")), _DRUM_AT.get((place, ""), _SNARE))

    def _attributes(self, element: Element) -> None:
        now = self.position.now
        if divisions := number(element, "divisions"):
            self.position.divisions = divisions
            finer = math.lcm(self.sheet.ticks_per_quarter, max(round(divisions), 1))
            self.sheet.ticks_per_quarter = min(finer, FINE_RESOLUTION)
        self.staves.read(element)
        if self.staves.transpositions is not self.shifts[-1][1]:
            self.shifts.append((now, self.staves.transpositions))
            self._move_key(now)
        if any(sign.get("type") == "start" for sign in element.iter("beat-repeat")):
            warn("signs that repeat a beat are not played, unless the file has their notes too.")
        key = element.find("key")
        if key is not None and words(key, "fifths") and self.gives_keys:
            staff = key.get("number", "1")
            if staff == "1" or not self.bar.keys:
                semitones = on_staff(self.staves.transpositions, staff)
                self.sheet.mode = words(key, "mode").lower()
                sharps = round(number(key, "fifths"))
                self.bar.keys[now] = sounding_key(sharps, self.sheet.mode, semitones)
                self.keyed = not semitones % 12
        if meter := symbols.meter(element):
            bar = self.next_bar if now else self.bar
            bar.meter = self.meter = bar.meter or meter

    def _move_key(self, now: float) -> None:
        """Move a key signature by a transposition that is given after it."""
        before, after = (on_staff(shifts, "1") for _, shifts in self.shifts[-2:])
        time = 0 if len(self.bars) == 1 else now
        if time in self.bar.keys:
            sharps, minor = self.bar.keys[time]
            self.bar.keys[time] = sounding_key(sharps, "minor" * minor, after - before)
            self.keyed = not after % 12

    def _time_of(self, element: Element) -> float:
        """When a direction or chord symbol takes effect."""
        offset = element.find("offset")
        heard = offset is not None and (element.tag == "harmony" or offset.get("sound") == "yes")
        shift = number(element, "offset") / self.position.divisions if heard else 0
        return max(self.position.now + shift, 0)

    def _direction(self, element: Element) -> None:
        time = self._time_of(element)
        signs = directions.read_direction(element, time, self.bar, self.measure)
        self.signs += [(time, sign) for sign in signs]

    def _sound(self, element: Element) -> None:
        directions.read_sound(element, self._time_of(element), self.bar, self.measure)

    def _harmony(self, element: Element) -> None:
        semitones = on_staff(self.staves.transpositions, words(element, "staff") or "1")
        if symbol := symbols.chord(element, fifths_in(semitones)):
            self.bar.chords.setdefault(self._time_of(element), (symbol,))

    def _barline(self, element: Element) -> None:
        """Read a barline, whose signs may belong to the bar on its other side."""
        side = element.get("location", "right")
        if side == "middle" and self.position.now and element.find("repeat") is not None:
            self._end_bar()
            self._start_bar()
            side = "left"
        at_start = side == "left" or not self.position.now
        before = self.bars[-2] if side == "left" and len(self.bars) > 1 else self.bar
        after = self.bar if at_start else self.next_bar
        for repeat in element.iterfind("repeat"):
            if repeat.get("direction") == "forward":
                after.opens = True
            else:
                before.times = max(int(repeat.get("times") or 2), 1)
                before.after_jump |= repeat.get("after-jump") == "yes"
                self.ending = frozenset()
        for ending in element.iterfind("ending"):
            passes = ending_passes(ending.get("number", "")) or ending_passes(ending.text or "")
            self.ending = passes if ending.get("type") == "start" else frozenset()
            if at_start and self.ending:
                self.bar.ending = passes
            elif not (at_start or self.ending):  # a bracket whose start is missing
                self.bar.ending = self.bar.ending or passes
        if element.find("segno") is not None or "segno" in element.attrib:
            after.segno = element.get("segno", "")
        if element.find("coda") is not None or "coda" in element.attrib:
            after.coda, before.to_coda = element.get("coda", ""), before.to_coda or ""

    _HANDLERS: ClassVar[dict[str, Callable[["PartReader", Element], None]]] = {
        "note": _note,
        "backup": _move,
        "forward": _move,
        "attributes": _attributes,
        "direction": _direction,
        "sound": _sound,
        "harmony": _harmony,
        "barline": _barline,
    }


def _bar_rests(measure: Element) -> list[Element]:
    """The rests that are alone in their voice, and marked or drawn as filling the bar."""
    if len(measure.findall("note")) > 1 and measure.find("backup") is None:
        return []
    steps = [child for child in measure if child.tag in ("note", "backup", "forward")]
    kinds = ["backup", *(child.tag for child in steps), "backup"]
    return [
        step
        for step, before, after in zip(steps, kinds, kinds[2:], strict=False)
        if before == after == "backup" and (rest := step.find("rest")) is not None
        if rest.get("measure") == "yes" or step.findtext("type", "whole") == "whole"
    ]


def _without_doubles(written: list[_Written], clefs: dict[str, str]) -> list[_Written]:
    """Tablature under a staff mostly shows the same notes again, and adds their strings."""

    def place(note: SheetNote) -> tuple[float, int, int]:
        return round(note.start, 3), note.grace, note.pitch % 12  # guitars are written an octave up

    fretted: dict[tuple[float, int, int], list[_Written]] = {}
    for each in sorted(written, key=lambda each: each.note.pitch):
        if clefs.get(each.staff) == "tab":
            fretted.setdefault(place(each.note), []).append(each)
    kept = []
    for each in sorted(written, key=lambda each: each.note.pitch):
        if clefs.get(each.staff) != "tab":
            if doubles := fretted.get(place(each.note)):
                double = doubles.pop(0).note
                marks = tuple(dict.fromkeys(each.note.marks + double.marks))
                string = each.note.string if double.string is None else double.string
                each = each._replace(note=each.note._replace(string=string, marks=marks))
            kept.append(each)
    return kept + [each for rest in fretted.values() for each in rest]
