"""ABC tunes.

music21 gives the meaning of fields, note lengths and tuplets. Its own tokenizer loses notes under
a fermata, invisible rests, inline fields and accidentals in chords, so the text is cut up here.
"""

import re
from copy import copy
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from descant import limits
from descant.errors import DescantError, warn
from descant.formats.sheet import DYNAMICS, Bar, Measure, Note, Part, Sheet, perform
from descant.score import Piece, Score, Track, chord_or_none, parse_pitch
from descant.score.key import name_of

_FIELD = re.compile(r"\s*([A-Za-z+]):(?![|:])(.*)")
_PITCH = r"(\^\^?|__?|=)?([A-Ga-g])([,']*)"
_LENGTH = r"[0-9]*/*[0-9]*"
_NOTE = re.compile(rf"{_PITCH}({_LENGTH})(-?)")
_SYMBOL = re.compile(
    r"\[(?P<field>[A-Za-z]:[^\]]*)\]"
    r'|"(?P<text>[^"]*)"'
    r"|[!+](?P<decoration>[^!+|\s]+)[!+]|(?P<sign>[HOS])"
    r"|(?P<barline>(?::*\[?\|[|\]]*:*|::+)|\[(?=[0-9]))(?P<passes>[0-9][0-9,-]*)?"
    r"|(?P<tuplet>\([2-9](?::[0-9]?){0,2})"
    r"|\{(?P<graces>[^}]*)\}"
    rf"|(?P<notes>\[[^\[\]|]+\]{_LENGTH}|{_PITCH}{_LENGTH}|[zx]{_LENGTH})"
    r"|[ZX](?P<bars>[0-9]*)|(?P<tie>-)|(?P<broken><{1,3}|>{1,3})|(?P<overlay>&)"
)
_SYLLABLE = re.compile(r"[|*_]|(?:\\-|[^\s|*_-])+-?|-")
_ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
_SIGNS = {"H": "fermata", "O": "coda", "S": "segno"}


def read(data: bytes, name: str) -> list[Piece]:
    """Every tune of an ABC file, as it sounds. Among several, one that is damaged is left out."""
    lines = list(enumerate(data.decode("utf-8-sig", "surrogateescape").splitlines(), 1))
    starts = [number - 1 for number, line in lines if line.lstrip().startswith("X:")] or [0]
    header = [row for row in lines[: starts[0]] if row[1].startswith(("L:", "M:", "%%"))]
    pieces = []
    for count, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=True), 1):
        try:
            score = _read_tune(header + lines[start:end])
        except DescantError as error:
            if len(starts) == 1:
                raise
            warn(f"{name}: tune {count} is left out, because {error}")
        else:
            pieces.append(Piece(score, f"{name}#{count}" if count > 1 else name))
    if not pieces:
        raise DescantError("none of its tunes can be read. Put them right.")
    return pieces


def _read_tune(lines: list[tuple[int, str]]) -> Score:
    from music21.exceptions21 import Music21Exception

    tune = _Tune()
    for index, (number, line) in enumerate(lines):
        # A blank line ends a tune, unless what follows is plainly more of it.
        if tune.in_body and not lines[index - 1][1].strip() and not re.search(r"\||^\w:|^%", line):
            continue
        try:
            tune.read_line(line)
        except (ArithmeticError, LookupError, Music21Exception, ValueError) as error:
            raise DescantError(
                f'line {number}, "{line.strip()[:40]}", is not ABC ({error}). Put it right.'
            ) from error
    if not tune.in_body:
        raise DescantError("it is not an ABC tune: it has no K: line. Add one, such as K:C.")
    for voice in tune.voices.values():
        voice.close_bar()
    tune.sheet.parts = [voice.part for voice in tune.voices.values()]
    del tune.sheet.bars[max((voice.index for voice in tune.voices.values()), default=0) :]
    if not (score := perform(tune.sheet)).note_count:
        raise DescantError("it has no notes after its K: line. Add some.")
    return score


@cache
def _token(kind: str, text: str) -> Any:
    from music21 import abcFormat

    token = getattr(abcFormat, kind)(text)
    token.preParse()
    return token


@cache
def _multiple(length: str) -> float:
    """How many unit lengths a suffix such as "3/2" stands for."""
    if not 0 < (units := float(_token("ABCNote", "").getQuarterLength(length, 1.0))) <= 1024:
        raise ValueError(f"a length of {length}")
    return units


@dataclass
class _Settings:
    """What the header gives every voice, and each may then change."""

    meter: tuple[int, int] | None = None
    unit: float | None = None
    signature: dict[str, int] = field(default_factory=dict)
    shifts: dict[str, int] = field(default_factory=dict)
    """Semitones from written to sounding, by cause."""
    program: int = 0
    drums: bool = False
    propagation: str = "pitch"

    @property
    def quarters(self) -> float:
        """The unit length, which follows from the meter where no field gives it."""
        return self.unit or (0.25 if self.meter and self.meter[0] / self.meter[1] < 0.75 else 0.5)

    def read_shifts(self, text: str) -> None:
        """Heed the octave and transposition of a K: or V: field."""
        for cause, semitones in (("octave", 12), ("transpose", 1)):
            if found := re.search(rf"\b{cause}=([+-]?[0-9]+)", text):
                self.shifts = self.shifts | {cause: int(found[1]) * semitones}
        if found := re.search(r"\b(?:treble|bass|alto|tenor)[1-5]?([+-]8)?", text):
            self.shifts = self.shifts | {"clef": {"+8": 12, "-8": -12}.get(found[1], 0)}


class _Tune:
    """Reads the lines of a tune into a sheet."""

    def __init__(self) -> None:
        self.sheet = Sheet(ticks_per_quarter=480)
        self.header = _Settings()
        self.voices: dict[str, _Voice] = {}
        self.declared: dict[str, list[str]] = {}  # by voice, the header's lines about it
        self.current = ""
        self.in_body = False

    @property
    def voice(self) -> "_Voice":
        """The voice that is being written."""
        if self.current not in self.voices:
            self.voices[self.current] = _Voice(self.sheet, copy(self.header))
            for line in self.declared.pop(self.current, []):
                self.read_line(line)
        return self.voices[self.current]

    def read_line(self, line: str) -> None:
        """Read a field, a directive or a line of music."""
        line = re.sub(r"(?<!\\)%.*", "", re.sub(r"^\s*%%", "I:", line))
        if found := _FIELD.fullmatch(line):
            self._field(found[1], found[2].strip())
        elif self.in_body:
            fresh = True
            for symbol in _SYMBOL.finditer(line):
                if symbol["field"]:
                    self._field(symbol["field"][0], symbol["field"][2:].strip())
                else:
                    self.voice.read(symbol, starts_line=fresh)
                    fresh = False

    def _field(self, tag: str, text: str) -> None:
        about_voice = tag == "V" or (self.current and text.startswith("MIDI"))
        if tag == "V":
            self.current = next(iter(text.split()), "")
        if about_voice and not self.in_body:
            self.declared.setdefault(self.current, []).append(f"{tag}:{text}")
        elif tag == "T":
            self.sheet.title = self.sheet.title or text
        elif tag == "w" and self.in_body:
            self.voice.sing(text)
        elif tag in "IKLMPQV":
            self._setting(tag, text)

    def _setting(self, tag: str, text: str) -> None:
        settings = self.voice.settings if self.in_body else self.header
        bar, now = (self.voice.bar, self.voice.now) if self.in_body else (self.sheet.bar(0), 0.0)
        token = _token("ABCMetadata", f"{tag}:{text}")
        if tag == "M":
            settings.unit = settings.quarters if self.in_body else settings.unit
            added = re.sub(r"\(?([0-9+]+)\)?", lambda m: str(sum(map(int, m[1].split("+")))), text)
            meter = _token("ABCMetadata", f"M:{added or 'none'}").getTimeSignatureParameters()
            if meter and not (0 < meter[0] <= 999 and 0 < meter[1] <= 128):
                raise ValueError(f"a meter of {text}")
            bar.meter = settings.meter = meter and meter[:2]
        elif tag == "L":
            settings.unit = 4 * _multiple(text.replace(" ", ""))
        elif tag == "Q" and (tempo := _tempo(text, settings)):
            bar.tempos[now] = (tempo,)
        elif tag == "P" and self.in_body:
            bar.markers[now] = (text,)
        elif tag == "K":
            settings.read_shifts(text)
            if not self.in_body or re.match(r"(?!bass|alto|clef)[A-Ha-g]|none", text):
                named = _token("ABCMetadata", "K:C") if re.match("bass|alto|clef", text) else token
                sharps, mode = named.getKeySignatureParameters()
                settings.signature = _signature(0 if " exp" in text else sharps, text)
                sounding = sharps + 7 * settings.shifts.get("transpose", 0)
                sounding = sounding if abs(sounding) <= 7 else (sounding + 5) % 12 - 5
                bar.keys[now] = (sounding, mode in ("minor", "aeolian"))
            if not self.in_body:
                self.in_body, self.current = True, next(iter(self.declared), "")
        elif tag == "V":
            settings.read_shifts(text)
            if name := re.search(r'\b(?:name|nm)=(?:"([^"]*)"|(\S+))', text):
                self.voice.part.track = self.voice.part.track.replace(name=name[1] or name[2] or "")
        elif found := re.fullmatch(r"MIDI[ =]+(program|transpose|channel)\b.*?(-?[0-9]+)", text):
            if found[1] == "program":
                settings.program = int(found[2]) % 128
            elif found[1] == "channel":
                settings.drums = found[2] == "10"
            else:
                settings.shifts = settings.shifts | {"midi": int(found[2])}
        elif text.startswith("propagate-accidentals"):
            settings.propagation = text.split()[-1]


def _tempo(text: str, settings: _Settings) -> float:
    """Quarters a minute, or 0 for a tempo in words. A bare number counts unit lengths."""
    plain = re.sub(r'"[^"]*"', "", text).strip()
    beats, _, rate = plain.rpartition("=")
    if not re.fullmatch(r"[0-9.]+", rate.strip()):
        return 0
    lengths = [
        settings.quarters * _multiple(beat[1:]) if beat[0] in "CL" else 4 * _multiple(beat)
        for beat in beats.split()
    ]
    return float(rate) * (sum(lengths) or settings.quarters)


def _signature(sharps: int, text: str) -> dict[str, int]:
    """The alteration of each letter, with the extra accidentals of a K: field."""
    names = map(name_of, range(sharps - 1, sharps + 6))
    extra = re.findall(r"(?<![a-z])(\^\^?|__?|=)([A-Ga-g])", text)
    return {name[0]: name.count("#") - name.count("b") for name in names} | {
        letter.upper(): _ALTERATIONS[sign] for sign, letter in extra
    }


class _Voice:
    """Reads the music of one voice into a part."""

    def __init__(self, sheet: Sheet, settings: _Settings) -> None:
        self.sheet, self.settings = sheet, settings
        self.part = Part(Track.of(), [Measure()])
        self.index, self.now, self.longest = 0, 0.0, 0.0
        self.ending: frozenset[int] = frozenset()
        self.accidentals: dict[object, int] = {}
        self.tied: dict[int, int] = {}  # by natural pitch, the alteration that a tie brings along
        self.last: tuple[list[Note], int, float] = ([], 0, 0)  # its list, its first row, its length
        self.naturals: list[int] = []  # of the last note or chord
        self.tuplet, self.stretch, self.fermata = (1.0, 0), 1.0, False
        self.sung: list[tuple[int, float]] = []  # the bar and time of each note of the line
        self.verse = 0

    @property
    def bar(self) -> Bar:
        """The bar that is being written."""
        return self.sheet.bar(self.index)

    def read(self, symbol: re.Match[str], *, starts_line: bool) -> None:
        """Read one symbol."""
        if starts_line:
            self.sung, self.verse = [], 0
        if symbol["notes"]:
            self._notes(symbol["notes"])
        elif symbol["barline"]:
            self._barline(symbol["barline"], symbol["passes"])
        elif symbol["tie"]:
            notes, first, _ = self.last
            for row, natural in enumerate(self.naturals, first):
                notes[row] = notes[row]._replace(tied=True)
                self.tied[natural] = notes[row].pitch - natural
        elif symbol["broken"]:
            self._break_rhythm(symbol["broken"])
        elif symbol["tuplet"]:
            self._start_tuplet(symbol["tuplet"])
        elif symbol["graces"]:
            graces = [self._pitch(*note[:3])[1] for note in _NOTE.findall(symbol["graces"])]
            self.part.measures[-1].notes += [
                Note(self.now, 0, pitch, grace=len(graces) - n) for n, pitch in enumerate(graces)
            ]
        elif symbol["overlay"]:
            self.longest, self.now = max(self.longest, self.now), 0
        elif symbol["bars"] is not None:
            beats, unit = self.settings.meter or (4, 4)
            for _ in range(min(int(symbol["bars"] or 1), limits.BARS)):
                self.close_bar()
                self.now = 4 * beats / unit
        elif text := symbol["text"]:
            if chord_or_none(text) or text == "N.C.":
                self.bar.chords.setdefault(self.now, (text,))
            else:
                self._decorate(text)
        else:
            self._decorate(symbol["decoration"] or _SIGNS.get(symbol["sign"], ""))

    def _decorate(self, name: str) -> None:
        self.fermata |= name.endswith("fermata")
        if name in DYNAMICS:
            self.part.measures[-1].dynamics.append((self.now, DYNAMICS[name]))
        else:
            self.bar.mark(name)

    def _pitch(self, sign: str, letter: str, octaves: str) -> tuple[int, int]:
        """The pitch that a note would sound without accidentals, and the one that it sounds."""
        octave = letter.islower() + octaves.count("'") - octaves.count(",")
        natural = parse_pitch(f"{letter}4") + 12 * octave + sum(self.settings.shifts.values())
        reach = natural if self.settings.propagation == "octave" else letter.upper()
        usual = self.accidentals.get(reach, self.settings.signature[letter.upper()])
        alteration = _ALTERATIONS[sign] if sign else self.tied.get(natural, usual)
        if sign and self.settings.propagation != "not":
            self.accidentals[reach] = alteration
        if not 0 <= natural + alteration <= 127:
            raise ValueError(f"{letter}{octaves} is outside MIDI's range")
        return natural, natural + alteration

    def _notes(self, text: str) -> None:
        """Read a note, a chord or a rest."""
        inside, _, suffix = text.rpartition("]") if "]" in text else (text, "", "")
        members = _NOTE.findall(re.sub(r"![^!]*!", "", inside))
        ratio, left = self.tuplet
        scale = self.settings.quarters * _multiple(suffix) * self.stretch * (ratio if left else 1)
        self.tuplet, self.stretch = (ratio, max(left - 1, 0)), 1.0
        length = scale * _multiple(members[0][3] if members else inside[1:] * (inside[0] != "["))
        notes, tied = self.part.measures[-1].notes, {}
        self.last, self.naturals = (notes, len(notes), length), []
        for *name, own, tie in members:
            natural, pitch = self._pitch(*name)
            notes.append(
                Note(self.now, scale * _multiple(own), pitch, tied=bool(tie), fermata=self.fermata)
            )
            self.naturals.append(natural)
            tied |= {natural: pitch - natural} if tie else {}
        self.sung += [(self.index, self.now)] if members else []
        self.now, self.tied, self.fermata = self.now + length, tied, False

    def _break_rhythm(self, signs: str) -> None:
        """Lengthen the last note and shorten the next, or the other way round."""
        share = (1 - 0.5 ** len(signs)) * (1 if signs[0] == ">" else -1)
        notes, first, length = self.last
        for row in range(first, first + len(self.naturals)):
            notes[row] = notes[row]._replace(length=notes[row].length * (1 + share))
        self.now, self.stretch = max(self.now + length * share, 0), 1 - share

    def _start_tuplet(self, text: str) -> None:
        from music21 import abcFormat, meter

        beats, _ = self.settings.meter or (4, 4)
        tuplet = abcFormat.ABCTuplet(text)
        tuplet.updateRatio(meter.TimeSignature("6/8") if beats in (6, 9, 12) else None)
        tuplet.updateNoteCount()
        self.tuplet = (tuplet.numberNotesNormal / tuplet.numberNotesActual, tuplet.noteCount)
        if tuplet.numberNotesActual > 6:
            self.sheet.ticks_per_quarter = 10_080

    def _barline(self, line: str, passes: str | None) -> None:
        self.close_bar()
        if line.startswith(":") and self.index:
            colons = len(line) - len(line.lstrip(":"))
            self.sheet.bars[self.index - 1].times = 1 + (colons if "|" in line else colons // 2)
        self.bar.opens |= line.endswith(":")
        if passes or line != "|":
            spans = re.findall("([0-9]{1,2})(?:-([0-9]{1,2}))?", passes or "")
            self.ending = frozenset(n for a, b in spans for n in range(int(a), int(b or a) + 1))

    def close_bar(self) -> None:
        """End the bar, unless nothing is in it yet."""
        if length := max(self.now, self.longest):
            self.bar.length = max(self.bar.length, length)
            self.bar.ending = self.bar.ending or self.ending
            self.part.measures.append(Measure())
            self.index, self.now, self.longest, self.accidentals = self.index + 1, 0.0, 0.0, {}
            track, settings = self.part.track, self.settings
            if self.index == 1:
                self.part.track = track.replace(program=settings.program, is_drum=settings.drums)
            if self.index > limits.BARS:
                raise DescantError(f"it has more than {limits.BARS:,} bars. Split it up.")

    def sing(self, text: str) -> None:
        """Put a verse under the notes of the last line."""
        self.verse += 1
        row = 0
        for syllable in _SYLLABLE.findall(text.removesuffix("\\")):
            if syllable == "|":
                while 0 < row < len(self.sung) and self.sung[row][0] == self.sung[row - 1][0]:
                    row += 1
                continue
            if row < len(self.sung) and syllable not in "*_-":
                index, time = self.sung[row]
                verse = self.part.measures[index].verses.setdefault(self.verse, [])
                verse.append((time, syllable.replace("~", " ").replace("\\-", "-")))
            row += 1
