"""The music of one voice of an ABC tune."""

import re

from descant.formats.abc.fields import ALTERATIONS, Settings, multiple
from descant.formats.repeats import check_length
from descant.formats.sheet import FINE_RESOLUTION, Bar, Measure, Note, Part, Sheet
from descant.score import Track, chord_or_none, parse_pitch
from descant.score.marks import DYNAMICS

_PITCH = r"(\^\^?|__?|=)?([A-Ga-g])([,']*)"
_LENGTH = r"[0-9]*/*[0-9]*"
_NOTE = re.compile(rf"{_PITCH}({_LENGTH})(-?)")
SYMBOL = re.compile(
    r"\[(?P<field>[A-Za-z]:[^\[\]]*)\]"
    r'|"(?P<text>[^"]*)"'
    r"|(?P<decoration>!(?:D\.[CS]\.[ \w]*|[^!|\s]+)!|\+[^+|\s]+\+)|(?P<sign>[HOS])"
    r"|(?P<barline>(?::*\[?\|[|\]]*:*|::+)|\[(?=[0-9]))(?P<passes>[0-9][0-9,-]*)?"
    r"|\((?P<tuplet>[2-9](?::[0-9]{0,2}){0,2})"
    r"|\{(?P<graces>[^{}]*)\}"
    rf"|(?P<notes>\[[^\[\]|]+\]{_LENGTH}|{_PITCH}{_LENGTH}|[zx]{_LENGTH})"
    r"|[ZX](?P<bars>[0-9]*)|(?P<tie>-)|(?P<broken><{1,3}|>{1,3})|(?P<overlay>&)"
)
_SYLLABLE = re.compile(r"[|*_]|(?:\\-|[^\s|*_-])+-?|-")
_IN_THE_TIME_OF = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}  # the other tuplets go by the meter
_SIGNS = {"H": "fermata", "O": "coda", "S": "segno"}


class Voice:
    """Reads the music of one voice into a part."""

    def __init__(self, sheet: Sheet, settings: Settings) -> None:
        self.sheet, self.settings = sheet, settings
        self.part = Part(Track.of(), [Measure()])
        self.index, self.now, self.longest = 0, 0.0, 0.0
        self.ending: frozenset[int] = frozenset()
        self.accidentals: dict[object, int] = {}
        self.tied: dict[int, int] = {}  # by natural pitch, the alteration that a tie brings along
        self.last: tuple[list[Note], int, float] = ([], 0, 0)  # its list, its first row, its length
        self.naturals: list[int] = []  # of the last note or chord
        self.tuplet, self.stretch, self.fermata = (1.0, 0), 1.0, False
        self.section, self.opened = 0, False  # the bar to which :| goes back; whether |: is there
        self.sung: list[tuple[int, float]] = []  # bar and time of each note since the last words
        self.line_start = 0  # the first of them on the last line
        self.verse = 0

    @property
    def bar(self) -> Bar:
        """The bar that is being written."""
        return self.sheet.bar(self.index)

    def read(self, symbol: re.Match[str], *, starts_line: bool) -> None:
        """Read one symbol."""
        if starts_line:
            self.sung, self.verse = [] if self.verse else self.sung, 0
            self.line_start = len(self.sung)
            if self.now == self.settings.bar_quarters:  # many tunes leave out a line's last barline
                self.close_bar()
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
            for _ in range(int(symbol["bars"] or 1)):
                self.close_bar()
                self.now = self.settings.bar_quarters or 4
        elif text := symbol["text"]:
            if chord_or_none(text) or text == "N.C.":
                self.bar.chords.setdefault(self.now, (text,))
            else:
                self._decorate(text)
        elif symbol["sign"] or symbol["decoration"]:
            self._decorate(_SIGNS.get(symbol["sign"]) or symbol["decoration"][1:-1])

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
        alteration = ALTERATIONS[sign] if sign else self.tied.get(natural, usual)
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
        scale = self.settings.quarters * multiple(suffix) * self.stretch * (ratio if left else 1)
        self.tuplet, self.stretch = (ratio, max(left - 1, 0)), 1.0
        length = scale * multiple(members[0][3] if members else inside[1:] * (inside[0] != "["))
        notes, tied = self.part.measures[-1].notes, dict[int, int]()
        self.last, self.naturals = (notes, len(notes), length), []
        for *name, own, tie in members:
            natural, pitch = self._pitch(*name)
            notes.append(
                Note(self.now, scale * multiple(own), pitch, tied=bool(tie), fermata=self.fermata)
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
        """Read p:q:r, which puts p notes into the time of q for the next r notes."""
        actual, normal, count, *_ = (int(number or 0) for number in f"{text}::".split(":"))
        compound = (self.settings.meter or (4, 4))[0] in (6, 9, 12)
        normal = normal or _IN_THE_TIME_OF.get(actual, 3 if compound else 2)
        self.tuplet = (normal / actual, count or actual)
        if actual > 6:
            self.sheet.ticks_per_quarter = FINE_RESOLUTION

    def _barline(self, line: str, passes: str | None) -> None:
        self.close_bar()
        if line.startswith(":") and self.index:
            colons = len(line) - len(line.lstrip(":"))
            self.sheet.bars[self.index - 1].times = 1 + (colons if "|" in line else colons // 2)
            start = self.sheet.bar(self.section)
            start.opens |= not start.ending
        self.bar.opens |= line.endswith(":")
        # Without |:, a repeat goes back to the last double barline, unless that follows a pickup.
        double = line in ("||", "|]", "[|") and not self.opened and self.index > self.section + 1
        if double or ":" in line:
            self.section, self.opened = self.index, line.endswith(":")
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
            check_length(self.index)

    def sing(self, text: str) -> list[str]:
        """Put a verse under its notes, and return the syllables that are left over.

        Its notes are those of the last line or, if it also has syllables for most of the earlier
        notes without words, all of those.
        """
        syllables = _SYLLABLE.findall(re.sub(r"^[0-9]{1,2}\.~", "", text).removesuffix("\\"))
        if not self.verse:
            spare = len(syllables) - syllables.count("|") - len(self.sung) + self.line_start
            del self.sung[: self.line_start if 2 * spare <= self.line_start else 0]
        self.verse += 1
        row, left_over = 0, []
        for syllable in syllables:
            if syllable == "|":
                while 0 < row < len(self.sung) and self.sung[row][0] == self.sung[row - 1][0]:
                    row += 1
                continue
            if syllable not in "*_-" and row >= len(self.sung):
                left_over.append(syllable)
            elif syllable not in "*_-":
                index, time = self.sung[row]
                verse = self.part.measures[index].verses.setdefault(self.verse, [])
                verse.append((time, syllable.replace("~", " ").replace("\\-", "-")))
            row += 1
        return left_over
