"""A ChordPro file as scores that have chord symbols and sections, and no notes."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace

from descant import limits
from descant.errors import DescantError, warn
from descant.formats.chordpro.lines import ChartBar, bars_of, read_line, split_times
from descant.formats.repeats import check_length, play_order
from descant.formats.sheet import Sheet, SheetBar, perform
from descant.score import Key, Piece, Score, parse_key, transpose
from descant.score.form import section_kind
from descant.score.meter import Meter, parse_meter
from descant.text import decode, listing, printable

_DIRECTIVE = re.compile(r"\s*\{\s*(\w++)(?:-\w++)?[:\s]*+([^{}]*+)\}\s*")
_SHORT_NAMES = {
    "t": "title", "c": "comment", "ci": "comment", "cb": "comment", "comment_italic": "comment",
    "comment_box": "comment", "highlight": "comment", "ns": "new_song", "soc": "start_of_chorus",
    "sov": "start_of_verse", "sob": "start_of_bridge", "sot": "start_of_tab",
    "sog": "start_of_grid", "eoc": "end_of_chorus", "eov": "end_of_verse", "eob": "end_of_bridge",
    "eot": "end_of_tab", "eog": "end_of_grid",
}  # fmt: skip
_PICTURES = ("tab", "abc", "ly", "svg", "textblock")  # environments without chords to play
_HEADING = re.compile(
    r"\s*\[([^\[\]]{3,30})\]\s*|\s*([^\[\]:|]{3,30}):(?!\|)(.*)|\s*([\w -]{3,30})"
)
_LONGEST_HEADING = 2  # words
_LABEL = re.compile(r"""label=(["'])(.*?)\1""")
_GRID_SHAPE = re.compile(r"""^(shape=)?["']?[0-9x+]+["']?(\s|$)""")


@dataclass
class _Section:
    """A section as written. One without bars has the chords of the last of its kind."""

    name: str
    times: int = 1
    bars: list[ChartBar] = field(default_factory=list)
    has_words: bool = False
    settings: dict[int, dict[str, str]] = field(default_factory=dict)
    """By the index of a bar, the key, time and tempo that begin there."""


def read(data: bytes, name: str) -> list[Piece]:
    """Each song of a file. A chord gets a bar, unless its line has barlines."""
    if len(data) > limits.CHORD_SHEET_BYTES:
        raise DescantError(
            f"it is larger than the limit of {limits.CHORD_SHEET_BYTES // limits.MIB} MiB. "
            "Split it into songs."
        )
    text = decode(data)
    if not text.strip():
        raise DescantError("it is empty. Download or save it again.")
    songs = [_Song()]
    for line in text.splitlines():
        if songs[-1].read(line):
            songs.append(_Song())
    if not (songs := [song for song in songs if song.has_chords]):
        raise DescantError("it has no chords. Write them in brackets, as in [G]Amazing [C]grace.")
    if any(song.unbarred for song in songs):
        warn(f"{name} has chords without barlines, so each of those gets a bar.")
    if unknown := list(dict.fromkeys(text for song in songs for text in song.unknown)):
        shown = listing(f"[{printable(text)[:20]}]" for text in unknown[:3])
        warn(f"{name} has brackets that hold no chord and are left out, such as {shown}.")
    return [
        Piece(song.score(), f"{name}#{count}" if count > 1 else name)
        for count, song in enumerate(songs, 1)
    ]


class _Song:
    """Reads the lines of one song."""

    def __init__(self) -> None:
        self.sheet = Sheet()
        self.sections: list[_Section] = []
        self.section: _Section | None = None  # the one that lines go into
        self.environment = ""
        self.settings: dict[str, str] = {}  # those that wait for the next bar
        self.shifts: dict[str, int] = {}  # by capo and by transpose
        self.has_chords = self.unbarred = False
        self.unknown: list[str] = []

    def read(self, line: str) -> bool:
        """Read a line, and say whether it starts the next song."""
        if found := _DIRECTIVE.fullmatch(line):
            name = _SHORT_NAMES.get(found[1].lower(), found[1].lower())
            self._directive(name, found[2].strip())
            return name == "new_song"
        if line.startswith("#") or self.environment in _PICTURES:
            return False
        if not line.strip():
            if not self.environment and self.section and self._has_lines(self.section):
                self.section = None
        elif (rest := self._heading(line)) is None:
            self._music(line)
        elif rest.strip():
            self._music(rest)
        return False

    @staticmethod
    def _has_lines(section: _Section) -> bool:
        return bool(section.bars) or section.has_words

    def _directive(self, name: str, value: str) -> None:
        if name == "meta":
            name, _, value = value.partition(" ")
        if name == "title":
            self.sheet.title = self.sheet.title or value
        elif name in ("composer", "lyricist", "arranger"):
            self.sheet.authors.append((name, value))
        elif name == "copyright":
            self.sheet.copyright = value
        elif name in ("key", "time", "tempo"):
            self.settings[name] = value
        elif name in ("capo", "transpose") and (found := re.search("-?[0-9]{1,2}", value)):
            self.shifts.setdefault(name, int(found[0]))
        elif name.startswith("start_of_"):
            self._start_environment(name.removeprefix("start_of_"), value)
        elif name.startswith("end_of_"):
            self.section = self.section if self.environment in _PICTURES else None
            self.environment = ""
        elif name == "chorus":
            self.sections.append(_Section("Chorus", split_times(value)[1]))
            self.section = None
        elif name == "comment" and not self.environment:
            heading, times = split_times(value.rstrip(":"))
            self._heading(f"[{heading.strip()}] x{times}")

    def _start_environment(self, kind: str, value: str) -> None:
        self.environment = kind
        if kind in _PICTURES:
            return
        found = _LABEL.search(value)
        label = (
            found[2] if found else _GRID_SHAPE.sub("", value, count=1) if kind == "grid" else value
        )
        headed = self.section and not self._has_lines(self.section)
        if headed and self.section and kind in ("grid", "verse", section_kind(self.section.name)):
            self.section.name = label or self.section.name
        else:
            self._start(label or ("Verse" if kind == "grid" else kind.title()))

    def _start(self, label: str) -> _Section:
        name, times = split_times(label)
        self.section = _Section(re.sub("(?i)^repeat ", "", name.strip()), times)
        self.sections.append(self.section)
        return self.section

    def _heading(self, line: str) -> str | None:
        """Start the section that a line such as "Verse 2:" names, and return the rest of it."""
        text, times = split_times(line.strip())
        found = _HEADING.fullmatch(text)
        name = (found[1] or found[2] or found[4]).strip() if found else ""
        words = [word for word in name.split() if word.isalpha() and word.lower() != "repeat"]
        if not found or self.environment or len(words) > _LONGEST_HEADING or not section_kind(name):
            return None
        # A bare word may be a lyric, as in "The end", so it has to stand alone and open a stanza.
        if found[4] and (len(words) > 1 or (self.section and self._has_lines(self.section))):
            return None
        rest = found[3] or ""
        self._start(name).times = 1 if rest.strip() else times
        return rest and f"{rest} x{times}"

    def _music(self, text: str) -> None:
        line = read_line(text)
        section = self.section or self._start("")
        bars = bars_of(line, section.bars)
        self.unknown += line.unknown
        section.has_words |= not line.tokens
        if bars:
            self.has_chords |= any(any(bar.cells) for bar in bars)
            self.unbarred |= not line.has_barlines
            section.settings[len(section.bars)], self.settings = self.settings, {}
            check_length(len(section.bars) + len(bars) * line.times)
            if line.times > 1 and bars[-1].times:
                bars[-1].times = line.times
            else:
                bars += [replace(bar) for _ in range(1, line.times) for bar in bars]
            section.bars += bars

    def _played(self) -> Iterator[tuple[str, _Section]]:
        """The name and chords of each section as it is played."""
        latest: dict[str | None, _Section] = {}
        for section in self.sections:
            name = section.name or "Verse"
            kind = section_kind(name) or name
            if section.bars:
                latest[name.lower()] = latest[kind] = section
            if chorded := latest.get(name.lower()) or latest.get(kind):
                yield from [(name, chorded)] * section.times

    def score(self) -> Score:
        """The song as it sounds, with a capo if it has one."""
        bars, meter = self.sheet.bars, Meter(4, 4)
        named = any(section.name for section in self.sections) or len(self.sections) > 1
        for name, section in self._played():
            for place, index in enumerate(play_order(section.bars)):
                bar = SheetBar(markers={0: (name,)} if named and not place else {})
                settings = section.settings.get(index, {})
                meter = _apply(settings if bars else self.settings | settings, bar) or meter
                bar.meter, bar.length = (meter.numerator, meter.denominator), meter.quarters
                bar.chords = _chords(section.bars[index].cells, meter)
                bars.append(bar)
                check_length(len(bars))
        score = perform(self.sheet)
        return transpose(score, shift) if (shift := sum(self.shifts.values())) else score


def _apply(settings: dict[str, str], bar: SheetBar) -> Meter | None:
    """Give `bar` its key and tempo, and return its meter. What cannot be read is passed over."""
    if (found := re.search(r"[0-9]{2,3}(\.[0-9]+)?", settings.get("tempo", ""))) and float(
        found[0]
    ):
        bar.tempos[0] = (float(found[0]),)
    with suppress(DescantError):
        key: Key = parse_key(settings.get("key", ""))
        bar.keys[0] = (key.sharps, key.minor)
    with suppress(DescantError):
        return parse_meter(settings.get("time", ""))
    return None


def _chords(cells: list[str | None], meter: Meter) -> dict[float, tuple[str]]:
    """The chords of a bar by time, which share it by whole beats."""
    ticks = meter.divide(len(cells), Sheet.ticks_per_quarter) if cells else []
    return {
        tick / Sheet.ticks_per_quarter: (symbol,)
        for tick, symbol in zip(ticks, cells, strict=True)
        if symbol
    }
