"""The text form of a style: lines of `setting: value`, under headings in square brackets."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from descant.arranging import songwriting, style
from descant.arranging.patterns import DRUM_NAMES, LEVELS, USES, Pattern
from descant.arranging.style import LineUp, Part, Style, Swing
from descant.errors import DescantError
from descant.options import MOODS
from descant.score import (
    DRUMS,
    Key,
    Meter,
    parse_instrument,
    parse_meter,
    parse_pitch,
    parse_progression,
    parse_roman,
)
from descant.score.form import parse_form
from descant.score.key import MODES, plain_accidentals
from descant.text import listing, printable
from descant.theory.roles import ROLES
from descant.theory.tune_chords import VOCABULARIES

FOLDER = Path(__file__).with_name("styles")
SUFFIX = ".style"

Reader = Callable[[str], Any]

_INCLUDE = re.compile(r"^\s*include\s*:\s*([a-z]+/[a-z]+)\s*$", re.IGNORECASE)
_COMMENT = re.compile(r"(?:^|\s)#(?![0-9]|[IViv]+(?:dim|[^a-z]|$)).*")  # "#4" and "#iv" are degrees
_PATTERN = re.compile(
    rf"(?P<use>{'|'.join(USES)})(?: (?P<low>[0-9])(?: ?- ?(?P<high>[0-9]))?)?"
    r"(?: in (?P<meter>\S+))?(?: weight (?P<weight>[0-9]{1,6}(?:\.[0-9]+)?))?"
)
_TYPOGRAPHY = str.maketrans({"–": "-", "—": "-", "−": "-", "’": "'", "‘": "'"})


def number(low: float, high: float, kind: type = float) -> Reader:
    """A reader of one number from `low` to `high`."""

    def read(text: str) -> Any:
        found = re.fullmatch(r"([+-]?(?:[0-9]{1,6}(?:[.,][0-9]*)?|\.[0-9]+)) ?%?", text.strip())
        if not found or not low <= (value := float(found[1].replace(",", "."))) <= high:
            raise DescantError(f'"{text.strip()}" is not a number from {low:g} to {high:g}.')
        return kind(value)

    return read


def one_of(choices: Iterable[str]) -> Reader:
    """A reader of one word of `choices`."""

    def read(text: str) -> str:
        if (word := text.strip().lower()) not in choices:
            raise DescantError(f'"{word}" is not one of {listing(choices, "or")}.')
        return word

    return read


def several(read: Reader, separator: str = r"[,\s]+") -> Reader:
    """A reader of a list."""
    return lambda text: tuple(read(item) for item in re.split(separator, text) if item.strip())


def _between(read: Reader) -> Reader:
    """A reader of two values with a dash between them, or of one for both."""

    def read_ends(text: str) -> tuple[Any, Any]:
        ends = sorted(read(end.strip()) for end in re.split(r"-| to ", text, maxsplit=1))
        return ends[0], ends[-1]

    return read_ends


def _yes(text: str) -> bool:
    return one_of(("yes", "no", "true", "false"))(text) in ("yes", "true")


def _swing(text: str) -> Swing:
    percent, *unit = text.split(maxsplit=1)
    name = one_of(("eighths", "sixteenths"))(unit[0]) if unit else "eighths"
    return Swing(number(style.STRAIGHT, 75)(percent), 8 if name == "eighths" else 16)


def _numeral(text: str) -> str:
    parse_roman(text, Key())
    return text


def _form(text: str) -> str:
    if all(section.kind in songwriting.TUNELESS for section in parse_form(text)):
        raise DescantError("a form needs a section with a tune, such as a verse.")
    return text


def _progression(text: str) -> str:
    if list(parse_progression(text).sections) != [""] or re.search("@|(?<![\\w#/])[A-G]", text):
        raise DescantError('write one list of Roman numerals, such as "I | IV V | I".')
    return text


def _drum_lag(text: str) -> tuple[int, int]:
    name, _, ticks = text.strip().partition(" ")
    return DRUM_NAMES[one_of(DRUM_NAMES)(name)], _LAG(ticks)


_LAG = number(-20, 20, int)
_FEEL: dict[str, Reader] = {
    "meters": several(parse_meter),
    "tempo": _between(number(10, 600)),
    "swing": _swing,
}
STYLE_SETTINGS: dict[str, Reader] = _FEEL | {
    "about": printable,
    "jigs and reels": _between(number(10, 200)),
    "chords": one_of(VOCABULARIES),
    "modes": several(one_of(MODES)),
    "chromatic": _yes,
    "turnaround": _numeral,
    "intros": several(one_of(style.INTROS)),
    "endings": several(one_of(style.ENDINGS)),
    "energy": number(0, 1),
    "register": number(-24, 24, int),
    "dynamics": number(-40, 40, int),
    "reverb": number(0, 127, int),
    "looseness": number(0, 8),
    "fixed line-up": _yes,
}
_LINE_UP_SETTINGS: dict[str, Reader] = _FEEL | {
    "parts": several(lambda name: " ".join(name.lower().split()), ",")
}
PART_SETTINGS: dict[str, Reader] = {
    "role": one_of(ROLES),
    "instruments": several(parse_instrument, ","),
    "voicing": one_of(style.VOICINGS),
    "voices": number(1, 6, int),
    "polyphony": number(1, 16, int),
    "colours": several(one_of(style.COLOURS)),
    "scale": one_of(style.SCALES),
    "range": _between(parse_pitch),
    "roots": parse_pitch,
    "changes": one_of(("strike", "wait")),
    "vary": number(0, 1),
    "fastest": number(1, 40),
    "with kick": _yes,
    "pedal": _yes,
    "ring": _yes,
    "lag": _LAG,
    "timing": several(_drum_lag, ","),
    "volume": number(-20, 10),
}
_NAMES = several(lambda name: name.strip().lower(), ",")
_SONG_SETTINGS: dict[str, Reader] = {
    "harmony": _NAMES,
    "tunes": _NAMES,
    "forms": _NAMES,
    "moods": several(one_of(MOODS)),
    "small band": several(one_of(ROLES)),
    "vocabulary": one_of(songwriting.VOCABULARIES),
    "cadence": one_of(songwriting.CADENCES),
    "scale": one_of(songwriting.TUNE_SCALES),
    "pace": number(0.2, 12),
    "syncopation": number(0, 1),
    "sung": _yes,
}
_SONG_LISTS: dict[str, Reader] = {"form": _form, "progression": _progression}  # a line for each


@dataclass
class Block:
    """The lines under one heading, each with its number in the file, its name and its value."""

    source: str
    heading: str
    line: int
    rows: list[tuple[int, str, str]] = field(default_factory=list)

    @contextmanager
    def at(self, line: int) -> Iterator[None]:
        """Have the errors of the `with` block name the file and `line`."""
        try:
            yield
        except DescantError as error:
            raise DescantError(f"{self.source}, line {line}: {error}") from None

    def settings(self, readers: dict[str, Reader], *, patterns: bool = False) -> dict[str, Any]:
        """The values of the block's settings, by the names of their fields."""
        values: dict[str, Any] = {}
        for line, name, text in self.rows:
            if patterns and _PATTERN.fullmatch(name):
                continue
            with self.at(line):
                if name not in readers:
                    known = [*readers, *USES * patterns]
                    near = difflib.get_close_matches(name, known, n=1, cutoff=0.5)
                    hint = f'Did you mean "{near[0]}"?' if near else f"Give {listing(known, 'or')}."
                    raise DescantError(f'"{name}" is not a setting here. {hint}')
                if (key := re.sub("[ -]", "_", name)) in values:
                    raise DescantError(f'"{name}" is set twice. Keep one.')
                values[key] = readers[name](text)
                if values[key] == ():
                    raise DescantError(f'"{name}" has no value.')
        return values


def blocks_of(text: str, source: str) -> list[Block]:
    """The lines of `text` by heading. The first block is what stands above all headings."""
    blocks = [Block(source, "", 1)]
    for line, whole in _with_includes(text, source):
        if not (plain := _COMMENT.sub("", plain_accidentals(whole)).translate(_TYPOGRAPHY).strip()):
            continue
        name, _, value = plain.partition(":")
        if heading := re.fullmatch(r"\[([^\[\]]*\w[^\[\]]*)\]", plain):
            blocks.append(Block(source, " ".join(printable(heading[1]).lower().split()), line))
        elif value.strip():
            blocks[-1].rows.append((line, " ".join(name.lower().split()), value.strip()))
        else:
            raise DescantError(
                f'{source}, line {line}: "{printable(plain[:40])}" is neither a heading such as '
                '[bass] nor a setting such as "tempo: 90-120".'
            )
    return blocks


def _with_includes(text: str, source: str) -> Iterator[tuple[int, str]]:
    """Each line and its number. `include` stands for the lines of a file that Descant ships."""
    for line, whole in enumerate(text.splitlines(), 1):
        if not (found := _INCLUDE.match(whole)):
            yield line, whole
        elif (path := FOLDER / f"{found[1].lower()}.txt").is_file():
            yield from ((line, each) for each in path.read_text("utf-8").splitlines())
        else:
            raise DescantError(f'{source}, line {line}: there is no "{found[1]}" to include.')


def parse_style(text: str, name: str, source: str | None = None) -> Style:
    """Read a style. `source` names a user's file, whose patterns are then all checked at once.

    >>> parse_style("tempo: 80-90\\n[bass]\\ngroove: 1 . 5 .", "mine").parts[0].role
    'bass'
    """
    head, *blocks = blocks_of(text, source or name)
    settings = head.settings(STYLE_SETTINGS)
    song = _songwriting([block for block in blocks if block.heading == "song"], head)
    blocks = [block for block in blocks if block.heading != "song"]
    parts: dict[str, Part] = {}
    line_ups = [block for block in blocks if re.match(r"line-?up\b", block.heading)]
    for block in blocks:
        if block not in line_ups:
            if block.heading in parts:
                with block.at(block.line):
                    raise DescantError(f"[{block.heading}] comes twice. Give it another name.")
            parts[block.heading] = read_part(block, checked=source is not None)
    if not any(part.patterns for part in parts.values()):
        raise DescantError(
            f"{source or name} has no patterns. Add a heading such as [bass], and under it a line "
            'such as "groove: 1 - 5 -".'
        )
    return Style(
        name,
        **settings,
        song=song,
        parts=tuple(parts.values()),
        line_ups=tuple(_line_up(block, parts) for block in line_ups),
        text="".join(f"{line}\n" for _, line in _with_includes(text, name)),
    )


def _songwriting(blocks: list[Block], head: Block) -> songwriting.Songwriting:
    rows = [row for block in blocks for row in block.rows]
    lists: dict[str, Any] = dict.fromkeys(_SONG_LISTS, ())
    for line, name, text in rows:
        if name in lists:
            with head.at(line):
                lists[name] += (_SONG_LISTS[name](text),)
    single = Block(head.source, "song", 1, [row for row in rows if row[1] not in lists])
    return songwriting.Songwriting(**single.settings(_SONG_SETTINGS | _SONG_LISTS), **lists)


def _line_up(block: Block, parts: dict[str, Part]) -> LineUp:
    line_up = LineUp(block.heading.partition(" ")[2], **block.settings(_LINE_UP_SETTINGS))
    with block.at(next((line for line, name, _ in block.rows if name == "parts"), block.line)):
        if unknown := [name for name in line_up.parts if name not in parts]:
            raise DescantError(f"there is no part [{unknown[0]}]. There are {listing(parts)}.")
        if not line_up.parts:
            raise DescantError('a line-up needs a line such as "parts: piano, bass".')
    return line_up


def read_part(block: Block, *, checked: bool = False) -> Part:
    """The part under a heading. Its role is the heading, unless a setting gives it."""
    settings = block.settings(PART_SETTINGS, patterns=True)
    role = settings.setdefault("role", block.heading)
    with block.at(block.line):
        if role not in ROLES:
            raise DescantError(f'[{role}] needs a line "role:" with {listing(ROLES, "or")}.')
        if any((each == DRUMS) != (role == "drums") for each in settings.get("instruments", ())):
            raise DescantError("drums, and only drums, take the role of drums.")
    patterns = []
    for line, name, text in block.rows:
        if found := _PATTERN.fullmatch(name):
            with block.at(line):
                patterns.append(pattern := _pattern(role, found, text))
                if checked:
                    _ = pattern.strokes
    return Part(block.heading, **settings, patterns=tuple(patterns))


def _pattern(role: str, head: re.Match[str], text: str) -> Pattern:
    levels = LEVELS
    if head["low"]:
        levels = range(int(head["low"]), int(head["high"] or head["low"]) + 1)
        if not levels or levels[0] not in LEVELS or levels[-1] not in LEVELS:
            raise DescantError(f"levels rise from {LEVELS[0]} to {LEVELS[-1]}.")
    meter = parse_meter(head["meter"]) if head["meter"] else Meter(4, 4)
    weight = number(0.001, 1e6)(head["weight"] or "1")
    return Pattern(role, text.lower().strip("| "), head["use"], levels, meter, weight)
