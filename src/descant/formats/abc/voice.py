"""The music of one voice of an ABC tune."""

import math
import re
from functools import lru_cache

from descant.formats.abc import terms
from descant.formats.abc.bars import Bars
from descant.formats.abc.fields import multiple
from descant.formats.abc.settings import Settings
from descant.formats.abc.terms import ALTERATIONS, PITCH, natural_pitch
from descant.formats.abc.words import Words
from descant.formats.alignment import Line
from descant.formats.sheet import FINE_RESOLUTION, Sheet, SheetBar, SheetNote, SheetPart, fifths_in
from descant.score import Controls, Track, chord_or_none
from descant.score.key import NOTE_NAME, fifths_of, name_of
from descant.score.marks import DYNAMICS, SUDDEN_DYNAMICS

_LENGTH = r"[0-9]*/*[0-9]*"
_NOTE = re.compile(rf"{PITCH}({_LENGTH})(-?)")
SYMBOL = re.compile(
    r"\[(?P<field>[A-Za-z]:[^\[\]]*)\]"
    r'|"(?P<text>[^"]*)"'
    r"|(?P<decoration>!(?:D\.[CS]\.[ \w]*|[^!|\s]+)!|\+[^+|\s]+\+)"
    r"|(?P<barline>(?::*\[\|\]|:*\[?\|[|\]]*:*|::+|:\]|\[:)|\[(?=[0-9]))(?P<passes>[0-9][0-9,-]*\.?)?"
    r"|(?P<overlay>\(&|&\)|&+)"
    r"|\((?P<tuplet>(?:[2-9]|[1-9][0-9])(?![0-9])(?::[0-9]{0,2}){0,2})"
    r"|\{(?P<graces>[^{}]*)\}"
    rf"|(?P<notes>\[[^\[\]|]+\]{_LENGTH}|{PITCH}{_LENGTH}|[zx]{_LENGTH})"
    r"|[ZX](?P<bars>[0-9]*)|(?P<tie>-)|(?P<broken><{1,3}|>{1,3})"
    r"|(?P<slur>[()])|(?P<sign>[HLOS]|\.(?![|-]|\((?![0-9])))|(?P<letter>[H-Wh-w~])"
)
_DECORATION = re.compile(r"![^!]*!")


@lru_cache(maxsize=1024)
def _members(text: str) -> tuple[tuple[str, ...], ...]:
    """The accidental, letter, octave signs, length and tie of each note in `text`."""
    return tuple(_NOTE.findall(text))


class VoiceReader:
    """Reads the music of one voice into bars of its own."""

    def __init__(self, sheet: Sheet, settings: Settings, first_bar: SheetBar) -> None:
        self.sheet, self.settings, self.name = sheet, settings, ""
        self.bars, self.words = Bars(first_bar), Words()
        self.track: Track | None = None  # the instrument that plays the first note
        self.accidentals: dict[object, int] = {}
        self.tied: dict[int, int] = {}  # by natural pitch, the alteration that a tie brings along
        self.last: tuple[list[SheetNote], int, float] = (
            [],
            0,
            0,
        )  # its list, its first row, its length
        self.spellings: list[tuple[int, int]] = []  # natural pitch and alteration of the last notes
        self.tuplets: list[tuple[float, int]] = []  # each a ratio, and the notes that are left
        self.broken = 0.0  # the share of its length that the next note gives to the last
        self.marks: list[str] = []  # for the next note
        self.signs: list[str] = []  # a segno or coda, whose bar depends on what follows

    def line(self) -> Line:
        """The voice as it was written."""
        self._place_signs(at_barline=True)
        self.bars.finish()
        track = (Track.of() if self.track is None else self.track).replace(name=self.name)
        return Line(self.bars.bars, [SheetPart(track, self.bars.measures)])

    def start_line(self) -> None:
        """Begin a line of music. Many tunes leave out the barline at the end of a line."""
        self.words.start_line()
        if math.isclose(self.bars.now, self.settings.bar_quarters or -1):
            self.bars.close()

    def read(self, symbol: re.Match[str]) -> None:
        """Read one symbol."""
        kind = symbol.lastgroup or ""
        text = symbol[kind]
        if kind == "notes":
            self._notes(text)
        elif kind in ("barline", "passes"):
            self._place_signs(at_barline=True)
            self.bars.barline(symbol["barline"], symbol["passes"])
            self.accidentals = {}
        elif kind == "slur":
            self._slur(text)
        elif kind == "tie":
            notes, first, _ = self.last
            for row, (natural, alteration) in enumerate(self.spellings, first):
                notes[row] = notes[row]._replace(tied=True)
                self.tied[natural] = alteration
        elif kind == "broken":
            self._break_rhythm(text)
        elif kind == "tuplet":
            self._start_tuplet(text)
        elif kind == "graces":
            graces = [
                self._pitch(*note[:3])[0] for note in _NOTE.findall(_DECORATION.sub("", text))
            ]
            self.bars.measure.notes += [
                SheetNote(self.bars.now, 0, pitch, grace=len(graces) - n, voice=self.bars.layer)
                for n, pitch in enumerate(graces)
            ]
        elif kind == "overlay":
            self.bars.overlay(text)
            self.accidentals = {} if "(" not in text else self.accidentals
        elif kind == "bars":
            for _ in range(int(text or 1)):
                self.bars.close()
                self.bars.now = self.settings.bar_quarters or 4
        elif kind == "text":
            self._text(text)
        elif kind == "decoration":
            self._decorate(text[1:-1])
        else:
            self._decorate(self.settings.symbols.get(text, ""))

    def _text(self, text: str) -> None:
        """Read a chord symbol, or else an annotation, which may steer the player."""
        if chord_or_none(text) or text == "N.C.":
            if text != "N.C." and (fifths := fifths_in(self.settings.transposition)):
                root = rf"(?:^|(?<=/)){NOTE_NAME}"
                text = re.sub(root, lambda name: name_of(fifths_of(name[0]) + fifths), text)
            self.bars.bar.chords.setdefault(self.bars.now, (text,))
        else:
            self._decorate(text.lstrip("^_<>@").strip())

    def _decorate(self, name: str) -> None:
        measure, now = self.bars.measure, self.bars.now
        if name in terms.NOTE_MARKS:
            self.marks.append(terms.NOTE_MARKS[name])
        elif name in DYNAMICS or name in SUDDEN_DYNAMICS or name in terms.HAIRPINS:
            measure.marks.append((now, terms.HAIRPINS.get(name, name)))
        elif name in terms.PEDAL:
            measure.pedal.append((now, terms.PEDAL[name]))
        elif name.lower() in ("segno", "coda"):
            self.signs.append(name.lower())
        elif name:
            self.bars.bar.mark(name)

    def _place_signs(self, *, at_barline: bool) -> None:
        for sign in self.signs:
            self.bars.place(sign, at_barline=at_barline)
        self.signs = []

    def _slur(self, bracket: str) -> None:
        notes, first, _ = self.last
        if bracket == "(":
            self.marks.append("slur start")
        elif self.spellings:
            notes[first] = notes[first]._replace(marks=(*notes[first].marks, "slur stop"))

    def _pitch(self, sign: str, letter: str, octaves: str) -> tuple[int, tuple[int, int]]:
        """The pitch that a note sounds, and its written pitch without accidentals and with."""
        settings, natural = self.settings, natural_pitch(letter, octaves)
        reach = natural if settings.propagation == "octave" else natural % 12
        if sign:
            alteration = ALTERATIONS[sign]
            if settings.propagation != "not":
                self.accidentals[reach] = alteration
        else:
            usual = self.accidentals.get(reach, settings.signature[letter.upper()])
            alteration = self.tied.get(natural, usual)
        pitch = settings.sounding(natural + alteration)
        if not 0 <= pitch <= 127:
            raise ValueError(f"{letter}{octaves} is outside MIDI's range")
        return pitch, (natural, alteration)

    def _notes(self, text: str) -> None:
        """Read a note, a chord or a rest."""
        bars, settings = self.bars, self.settings
        inside, suffix = text, ""
        if text[0] == "[":
            inside, _, suffix = _DECORATION.sub("", text).rpartition("]")
        members = _members(inside)
        scale = settings.quarters * multiple(suffix)
        if self.tuplets:
            scale *= math.prod(ratio for ratio, _ in self.tuplets)
            self.tuplets = [(ratio, left - 1) for ratio, left in self.tuplets if left > 1]
        length = scale * multiple(members[0][3] if members else inside[1:] * (text[0] != "["))
        if self.broken and math.isclose(length, self.last[2]):
            scale, length = scale * (1 - self.broken), length * (1 - self.broken)
        elif self.broken:  # between unequal notes, it would change the length of the bar
            self._stretch_last(1 / (1 + self.broken), -self.broken)
        if self.signs:
            self._place_signs(at_barline=False)
        notes, tied = bars.measure.notes, dict[int, int]()
        self.last, self.spellings = (notes, len(notes), length), []
        fermata = "fermata" in self.marks
        marks = tuple(mark for mark in self.marks if mark != "fermata") if self.marks else ()
        for sign, letter, octaves, own, tie in members:
            pitch, (natural, alteration) = self._pitch(sign, letter, octaves)
            note = (bars.now, scale * multiple(own), pitch, 0, bool(tie), False, fermata, 0)
            notes.append(SheetNote(*note, bars.layer, marks))
            self.spellings.append((natural, alteration))
            marks = ()
            if tie:
                tied[natural] = alteration
        if members and not bars.layer:
            self.words.add_note(bars.index, bars.now)
        if members and self.track is None:
            mix = Controls.of(*((0, *row) for row in settings.controls.items()))
            self.track = Track.of(program=settings.program, is_drum=settings.drums, controls=mix)
        bars.now += length
        self.tied, self.broken, self.marks = tied, 0.0, []

    def _break_rhythm(self, signs: str) -> None:
        """Lengthen the last note and shorten the next, or the other way round."""
        share = self.settings.broken_share if len(signs) == 1 else 1 - 0.5 ** len(signs)
        if not self.broken:
            self.broken = share if signs[0] == ">" else -share
            self._stretch_last(1 + self.broken, self.broken)

    def _stretch_last(self, factor: float, share: float) -> None:
        """Scale the last notes by `factor`, and move on by a `share` of their written length."""
        notes, first, length = self.last
        for row in range(first, first + len(self.spellings)):
            notes[row] = notes[row]._replace(length=notes[row].length * factor)
        self.bars.now = max(self.bars.now + length * share, 0)

    def _start_tuplet(self, text: str) -> None:
        """Read p:q:r, which puts p notes into the time of q for the next r notes."""
        actual, normal, count, *_ = (int(number or 0) for number in f"{text}::".split(":"))
        compound = (self.settings.meter or (4, 4))[0] in (6, 9, 12)
        normal = normal or terms.IN_THE_TIME_OF.get(actual, 3 if compound else 2)
        # One that is still open holds this one only if it has notes enough: many are miscounted.
        outer = [tuplet for tuplet in self.tuplets[-1:] if tuplet[1] >= (count or actual)]
        self.tuplets = [*outer, (normal / actual, count or actual)]
        if actual > 6 or outer:
            self.sheet.ticks_per_quarter = FINE_RESOLUTION
