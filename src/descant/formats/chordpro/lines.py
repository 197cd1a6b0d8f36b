"""The chords of one line of a song sheet, in bars."""

import re
from dataclasses import dataclass, field

from descant.formats.repeats import Signs
from descant.score import chord_or_none

_BRACKETED = re.compile(r"\[([^\[\]]*)\]")
_BARLINE = r":?\|[|.\]]?:?[0-9]?>?"
_TOKEN = re.compile(rf"{_BARLINE}|[^\s|~]+")
_NO_CHORD = re.compile(r"\(?N\.?C\.?\)?", re.IGNORECASE)
_TIMES = re.compile(r"[(\[*]{0,2}(?<!\w)(?:[x×] ?([0-9]{1,2})|([0-9]{1,2}) ?[x×])[)\]]? *$", re.I)
_HOLDS = (".", "/")
_BAR_REPEATS = ("%", "%%")


@dataclass
class ChartBar(Signs):
    """A bar's cells, which share it evenly: a chord symbol, or None where the last one holds."""

    cells: list[str | None] = field(default_factory=list)


@dataclass
class ChordLine:
    """What a line says: its chords and barlines in order, and how often it is played."""

    tokens: list[str]
    times: int = 1
    unknown: list[str] = field(default_factory=list)
    """What stood in brackets and is no chord."""

    @property
    def has_barlines(self) -> bool:
        """Whether the line says where its bars end."""
        return any("|" in token for token in self.tokens)


def _symbol(text: str) -> str | None:
    """The chord symbol in `text`, which may be in parentheses or starred, if it has one."""
    plain = text.strip().rstrip("*!")
    if _NO_CHORD.fullmatch(plain):
        return "N.C."
    plain = plain[1:-1] if plain.startswith("(") and plain.endswith(")") else plain
    plain = re.sub("(?:^|(?<=/))H", "B", plain)  # as German sheets have it
    return plain if chord_or_none(plain) else None


def split_times(text: str) -> tuple[str, int]:
    """`text` without a closing "x2", and that number."""
    found = _TIMES.search(text[-12:])
    if not found:
        return text, 1
    return text[: -len(found[0])], max(int(found[1] or found[2]), 1)


def read_line(text: str) -> ChordLine:
    """The chords in the brackets of `text`, or those that it consists of."""
    text, times = split_times(text)
    line = ChordLine([], times)
    pieces = _BRACKETED.split(text)
    if len(pieces) == 1:
        tokens = [token for token in _TOKEN.findall(text) if token != "-"]
        read = [_token(token) if not token[0].islower() else None for token in tokens]
        if all(read) or (tokens and "|" in tokens[0]):  # a grid may have remarks in its margins
            line.tokens = list(filter(None, read))
        elif sum("|" in token for token in tokens) > 1:
            first = next(place for place, token in enumerate(tokens) if "|" in token)
            line.tokens = list(filter(None, read[first:])) if any(read[first:]) else []
        return line
    for place, piece in enumerate(pieces):
        if place % 2 == 0:
            between = _TOKEN.findall(piece)
            line.tokens += [token for token in between if "|" in token or token in _BAR_REPEATS]
            wordless = all("|" in token or token in _HOLDS for token in between)
            if wordless and set(between) & set(_HOLDS):
                line.tokens[len(line.tokens) - sum("|" in token for token in between) :] = between
        elif whole := _token(piece):
            line.tokens.append(whole)
        elif (several := list(map(_token, _TOKEN.findall(piece)))) and all(several):
            line.tokens += filter(None, several)
        elif piece.strip() and not piece.startswith("*"):
            line.unknown.append(piece)
    return line


def _token(text: str) -> str | None:
    if text in _HOLDS or text in _BAR_REPEATS or re.fullmatch(_BARLINE, text):
        return text
    return _symbol(text)


def bars_of(line: ChordLine, before: list[ChartBar]) -> list[ChartBar]:
    """The bars of `line`, after those `before` it. Without barlines, each chord has one."""
    if not line.has_barlines:
        return [ChartBar(cells=[token]) for token in line.tokens if _symbol(token)]
    bars: list[ChartBar] = []
    bar, two_bar_repeat = ChartBar(), False
    for place, token in enumerate(line.tokens):
        earlier = (before[-2:] + bars[-2:])[-2:]
        if token in _BAR_REPEATS and len(earlier) >= len(token):
            bar.cells, two_bar_repeat = list(earlier[-len(token)].cells), len(token) == 2
        elif "|" not in token:
            bar.cells.append(_symbol(token))
        else:
            if not any(bar.cells) and two_bar_repeat:
                bar.cells, two_bar_repeat = list(earlier[0].cells), False
            if bar.cells or (place and "|" in line.tokens[place - 1]):
                bars.append(bar)
            if token.startswith(":") and (bars or before):
                (bars or before)[-1].times = 2
            ending = frozenset(map(int, re.findall("[1-9]", token)))
            if not ending and token == "|" and bars and not bars[-1].times:
                ending = bar.ending if 1 in bar.ending else ending
            bar = ChartBar(opens=token.rstrip("0123456789>").endswith(":"), ending=ending)
    return [*bars, bar] if bar.cells else bars
