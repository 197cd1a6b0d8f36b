"""A MusicXML document as a sheet."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from xml.etree.ElementTree import Element

from descant import limits
from descant.errors import DescantError
from descant.formats.musicxml import symbols
from descant.formats.musicxml.symbols import number, words
from descant.formats.musicxml.terms import DRUM_PLACES, FORTE, NOTE_TYPES
from descant.formats.sheet import (
    FINE_RESOLUTION,
    Bar,
    Measure,
    Note,
    Part,
    Sheet,
    fifths_in,
    sounding_key,
)
from descant.score import PAN, VOLUME, Controls, Track, parse_instrument
from descant.score.marks import DYNAMICS

_SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_DRUM_AT = {place: drum for drum, place in reversed(DRUM_PLACES.items())}
_SNARE = 38
_SINGERS = ("soprano", "mezzo soprano", "alto", "tenor", "baritone", "bass")
_PEDAL = {"start": [127], "resume": [127], "change": [0, 127], "stop": [0], "discontinue": [0]}


def read_sheet(root: Element) -> Sheet:
    """What a partwise or timewise document says."""
    if root.tag.startswith("{"):
        for element in root.iter():
            element.tag = element.tag.rpartition("}")[2]
    if root.tag not in ("score-partwise", "score-timewise"):
        raise DescantError(f"it is XML of another kind, <{root.tag[:40]}>. Export it as MusicXML.")
    parts: dict[str | None, list[Element]] = {}
    for part in root.iterfind("part"):
        parts.setdefault(part.get("id"), []).extend(part.iterfind("measure"))
    for part in root.iterfind("measure/part"):
        parts.setdefault(part.get("id"), []).append(part)
    if not any(parts.values()):
        raise DescantError("it has no bars. Export it again.")

    titles = [words(root, "work/work-title"), words(root, "movement-title")]
    sheet = Sheet(
        title=": ".join(dict.fromkeys(filter(None, titles))),
        copyright=words(root, "identification/rights"),
        authors=[
            (each.get("type", "composer").lower().replace("poet", "lyricist"), words(each, "."))
            for each in root.iterfind("identification/creator")
        ],
    )
    listed = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    keyed = False  # whether a part at concert pitch has given the key signatures
    for name, measures in parts.items():
        reader = _PartReader(listed.get(name, Element("")), sheet, gives_keys=not keyed)
        for index, measure in enumerate(measures):
            try:
                reader.read(measure, sheet.bar(index))
            except (ArithmeticError, LookupError, ValueError) as error:
                raise DescantError(
                    f"bar {measure.get('number', index + 1)} of part {len(sheet.parts) + 1} has a "
                    f"missing or impossible value ({error}). Put it right, or export it again."
                ) from error
        sheet.parts += reader.parts()
        keyed |= reader.keyed
    return sheet


def _velocity(percent: str) -> int:
    return min(max(round(float(percent) * FORTE / 100), 1), 127)


def _track(entry: Element) -> Track:
    """The instrument that an entry of the part list describes."""
    name = words(entry, "part-name")
    program = int(number(entry, "midi-instrument/midi-program")) - 1
    for guess in (name, words(entry, "score-instrument/instrument-name")):
        if program < 0 and (guess := re.sub(r"\b([0-9]+|[IV]+|in \w+)\b|\W", " ", guess).strip()):
            with suppress(DescantError):
                program = parse_instrument("choir" if guess.lower() in _SINGERS else guess)
    mix = [
        (0, control, min(max(round(zero + scale * number(entry, path)), 0), 127))
        for control, path, zero, scale in (
            (VOLUME, "midi-instrument/volume", 0, 1.27),
            (PAN, "midi-instrument/pan", 64, 64 / 90),
        )
        if words(entry, path)
    ]
    return Track.of(name=name, program=program * (0 <= program < 128), controls=Controls.of(*mix))


class _PartReader:
    """Reads the measures of a part in turn. What all parts share goes into the sheet's bars."""

    def __init__(self, entry: Element, sheet: Sheet, *, gives_keys: bool) -> None:
        self.sheet, self.gives_keys, self.keyed = sheet, gives_keys, False
        self.pitched = Part(_track(entry))
        self.struck = Part(self.pitched.track.replace(is_drum=True))
        self.drums = {
            sound.get("id"): int(number(sound, "midi-unpitched")) - 1
            for sound in entry.iterfind("midi-instrument[midi-unpitched]")
        }
        self.divisions = 1.0
        self.semitones = 0  # from written to sounding
        self.tab_staves: set[str] = set()
        self.ending: frozenset[int] = frozenset()
        self.now = self.chord_start = 0.0
        self.graces: list[list[Note]] = []
        self.measure = Measure()
        self.handlers: dict[str, Callable[[Element, Bar], None]] = {
            "note": self._note,
            "backup": self._move,
            "forward": self._move,
            "attributes": self._attributes,
            "direction": self._direction,
            "sound": self._sound,
            "harmony": self._harmony,
            "barline": self._barline,
        }

    def parts(self) -> list[Part]:
        """The part, or two where it has both pitched notes and percussion."""
        both = (self.pitched, self.struck)
        return [part for part in both if any(m.notes for m in part.measures)] or [self.pitched]

    def read(self, element: Element, bar: Bar) -> None:
        """Read the next measure."""
        self.now = self.chord_start = 0.0
        self.measure = Measure()
        self.pitched.measures.append(self.measure)
        self.struck.measures.append(Measure(dynamics=self.measure.dynamics))
        bar.ending = bar.ending or self.ending
        for child in element:
            if handler := self.handlers.get(child.tag):
                handler(child, bar)
        self._place_graces()
        if not bar.length < limits.BAR_QUARTERS:
            raise ValueError(f"a length of {bar.length:g} quarters")

    def _length(self, element: Element) -> float:
        length = float(element.findtext("duration") or 0) / self.divisions
        if not 0 <= length < limits.BAR_QUARTERS:
            raise ValueError(f"a length of {length:g} quarters")
        return length

    def _move(self, element: Element, bar: Bar) -> None:
        self._place_graces()
        sign = 1 if element.tag == "forward" else -1
        self.now = max(self.now + sign * self._length(element), 0)
        bar.length = max(bar.length, self.now)

    def _note(self, element: Element, bar: Bar) -> None:
        has = {child.tag: child for child in element}
        length = 0 if "grace" in has else self._length(element)
        if "chord" not in has:
            self.chord_start = self.now
            self.now += length
            bar.length = max(bar.length, self.now)
        start = self.chord_start
        if "lyric" in has:
            for verse, syllable in symbols.syllables(element):
                self.measure.verses.setdefault(verse, []).append((start, syllable))
        if "rest" in has or "cue" in has:
            return
        if self.tab_staves and words(element, "staff") in self.tab_staves:
            return
        pitch = self._drum(element) if "unpitched" in has else self._pitch(has["pitch"])
        if not 0 <= pitch <= 127:
            raise ValueError(f"a note of MIDI number {pitch}")
        ties: list[str | None] = []
        fermata, strokes = False, 1
        if "tie" in has:
            ties += [tie.get("type") for tie in element.findall("tie")]
        for mark in (m for n in element.findall("notations") for m in n if "notations" in has):
            fermata |= mark.tag == "fermata"
            if mark.tag == "tied":
                ties.append(mark.get("type"))
            elif mark.tag == "ornaments" and "grace" not in has:
                strokes = symbols.strokes(element)
        percent = element.get("dynamics")
        note = Note(
            start,
            length,
            pitch,
            _velocity(percent) if percent else 0,
            "start" in ties or "continue" in ties,
            "stop" in ties or "continue" in ties,
            fermata,
            voice=element.findtext("voice") or "",
        )
        notes = self.struck.measures[-1].notes if "unpitched" in has else self.measure.notes
        if "grace" in has and "unpitched" not in has:
            self.graces += [[]] if "chord" not in has or not self.graces else []
            self.graces[-1].append(note)
        elif "grace" in has:
            notes.append(note._replace(grace=1))
        elif 1 < strokes <= limits.TREMOLO_STROKES:
            stroke = note._replace(length=length / strokes, tied=False)
            notes += [stroke._replace(start=start + n * stroke.length) for n in range(strokes)]
        else:
            notes.append(note)
        if self.graces and "grace" not in has:
            self._place_graces()

    def _place_graces(self) -> None:
        for place, chord in enumerate(reversed(self.graces), 1):
            self.measure.notes += [note._replace(grace=place) for note in chord]
        self.graces = []

    def _pitch(self, pitch: Element) -> int:
        natural = _SEMITONES[(pitch.findtext("step") or "").strip().upper()]
        alter = round(float(pitch.findtext("alter") or 0))
        return natural + alter + 12 * (int(pitch.findtext("octave") or "") + 1) + self.semitones

    def _drum(self, note: Element) -> int:
        """The drum that the part list gives, or else the one that is usually written there."""
        named = [sound.get("id") for sound in note.iterfind("instrument")]
        if known := [self.drums[name] for name in named or self.drums if name in self.drums]:
            return known[0]
        place = words(note, "unpitched/display-step") + words(note, "unpitched/display-octave")
        return _DRUM_AT.get((place, words(note, "notehead")), _DRUM_AT.get((place, ""), _SNARE))

    def _attributes(self, element: Element, bar: Bar) -> None:
        if divisions := number(element, "divisions"):
            self.divisions = divisions
            finer = math.lcm(self.sheet.ticks_per_quarter, max(round(divisions), 1))
            self.sheet.ticks_per_quarter = min(finer, FINE_RESOLUTION)
        if (staves := number(element, "staves")) > 1:
            self.pitched.keyboard = True
            # Tablature under a staff shows the same notes again.
            tabs = [c.get("number", "1") for c in element.iterfind("clef[sign='TAB']")]
            self.tab_staves = set(tabs) if len(tabs) < staves else set()
        if (shift := element.find("transpose")) is not None:
            chromatic = round(number(shift, "chromatic"))
            self.semitones = chromatic + 12 * round(number(shift, "octave-change"))
        if words(element, "key/fifths") and self.gives_keys:
            self.sheet.mode = words(element, "key/mode").lower()
            sharps = round(number(element, "key/fifths"))
            bar.keys[self.now] = sounding_key(sharps, self.sheet.mode, self.semitones)
            self.keyed = not self.semitones % 12
        bar.meter = bar.meter or symbols.meter(element)

    def _time_of(self, element: Element) -> float:
        """When a direction or chord symbol takes effect."""
        offset = element.find("offset")
        heard = offset is not None and (element.tag == "harmony" or offset.get("sound") == "yes")
        return max(self.now + heard * number(element, "offset") / self.divisions, 0)

    def _direction(self, element: Element, bar: Bar) -> None:
        time = self._time_of(element)
        sound = element.find("sound")
        stated = {} if sound is None else sound.attrib
        for mark in element.iterfind("direction-type/*"):
            if mark.tag == "dynamics" and "dynamics" not in stated:
                names = [re.sub(r"^s?fz?(?=p)", "", each.tag) for each in mark]  # fp stays soft
                self.measure.dynamics += [(time, DYNAMICS[n]) for n in names if n in DYNAMICS]
            elif mark.tag == "metronome" and (per_minute := symbols.per_minute(mark)):
                dots = len(mark.findall("beat-unit-dot"))
                beat = NOTE_TYPES.get(words(mark, "beat-unit"), 1) * (2 - 0.5**dots)
                bar.tempos.setdefault(time, (per_minute * beat,))
            elif mark.tag == "rehearsal" and (name := words(mark, ".")):
                bar.markers.setdefault(time, (name,))
            elif mark.tag == "pedal" and "damper-pedal" not in stated:
                self.measure.pedal += [(time, v) for v in _PEDAL.get(mark.get("type", ""), [])]
            elif mark.tag in ("segno", "coda", "words") and not stated:
                bar.mark(words(mark, ".") if mark.tag == "words" else mark.tag)
        if sound is not None:
            # The level given with a sforzando is for that note only.
            accent = any(
                mark.tag not in DYNAMICS and not mark.tag.endswith("p")
                for mark in element.iterfind("direction-type/dynamics/*")
            )
            self._sound(sound, bar, time, lasting=not accent)

    def _sound(
        self, sound: Element, bar: Bar, time: float | None = None, *, lasting: bool = True
    ) -> None:
        time = self._time_of(sound) if time is None else time
        if 0 < (tempo := float(sound.get("tempo") or 0)) < math.inf:
            bar.tempos[time] = (tempo,)
        if percent := sound.get("dynamics"):
            table = self.measure.dynamics if lasting else self.measure.accents
            table.append((time, _velocity(percent)))
        if 1 <= (program := int(number(sound, "midi-instrument/midi-program"))) <= 128:
            self.measure.programs.append((time, program - 1))
        if depth := sound.get("damper-pedal"):
            percent = {"yes": "100", "no": "0"}.get(depth, depth)
            self.measure.pedal.append((time, min(max(round(1.27 * float(percent)), 0), 127)))
        bar.segno = sound.get("segno", bar.segno)
        bar.coda = sound.get("coda", bar.coda)
        bar.dal_segno = sound.get("dalsegno", bar.dal_segno)
        bar.to_coda = sound.get("tocoda", bar.to_coda)
        bar.da_capo |= sound.get("dacapo") == "yes"
        bar.fine |= "fine" in sound.attrib
        bar.opens |= sound.get("forward-repeat") == "yes"

    def _harmony(self, element: Element, bar: Bar) -> None:
        if symbol := symbols.chord(element, fifths_in(self.semitones)):
            bar.chords.setdefault(self._time_of(element), (symbol,))

    def _barline(self, element: Element, bar: Bar) -> None:
        for repeat in element.iterfind("repeat"):
            if repeat.get("direction") == "forward":
                at_end = element.get("location") == "right" and self.now > 0
                (self.sheet.bar(len(self.pitched.measures)) if at_end else bar).opens = True
            else:
                bar.times = int(repeat.get("times") or 2)
                bar.after_jump = repeat.get("after-jump") == "yes"
                self.ending = frozenset()
        for ending in element.iterfind("ending"):
            passes = frozenset(map(int, re.findall("[0-9]+", ending.get("number", ""))))
            self.ending = passes if ending.get("type") == "start" else frozenset()
            bar.ending = self.ending or bar.ending
