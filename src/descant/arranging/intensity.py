"""The plan of a song, bar by bar: how full the band is, and where phrases and sections end."""

from itertools import pairwise
from typing import NamedTuple

from descant.arranging.patterns import LEVELS, QUARTER
from descant.score import Meter
from descant.score.lead_sheet import LeadSheet, SheetSection

TOP = LEVELS[-1]
PHRASE_BARS = 8
_WHOLE_SONG_BARS = 24  # a lone section of this length has to build within itself
_ENERGY_LEVELS = 3.4  # the levels between no energy and full, so that each end moves them by two
# By kind of section, the level of its first time and of its returns.
_SECTION_LEVELS = {
    "intro": (2, 2), "verse": (2, 3), "pre-chorus": (3, 3), "chorus": (4, 4), "bridge": (2, 3),
    "solo": (3, 4), "interlude": (1, 2), "ending": (3, 3),
}  # fmt: skip
_FRAMES = ("intro", "ending", "interlude")


class PlannedBar(NamedTuple):
    """One bar of the plan."""

    start: int
    end: int
    meter: Meter
    kind: str
    """The kind of its section."""
    level: int
    place: int
    """How many bars of its section come before it."""
    turn: str
    """What ends with it: "section", "phrase" or nothing."""
    climax: bool
    """Whether it belongs to the song's last and fullest section."""


def plan_bars(sheet: LeadSheet, energy: float = 0.5, level: int | None = None) -> list[PlannedBar]:
    """Every bar but a pickup. The levels build and follow `energy`, unless one `level` is given."""
    score = sheet.score
    lines = score.barlines[1 - score.first_bar :].tolist()
    sections = _blocks(sheet, lines)
    shift = round((energy - 0.5) * _ENERGY_LEVELS)
    levels = [level] * len(sections) if level else _levels(sections, shift, loop=score.loop)
    tunes = [index for index, section in enumerate(sections) if section.kind not in _FRAMES]
    climax = max(tunes, key=lambda index: (levels[index], index)) if len(tunes) > 1 else None
    meters = [Meter(*meter) for _, *meter in score.meters]
    meter_rows = score.meters.row_at(lines).tolist()
    line_index = {tick: index for index, tick in enumerate(lines)}
    bars = []
    for index, section in enumerate(sections):
        first, last = line_index[section.start], line_index[section.end]
        phrase = 12 if (last - first) % 12 == 0 and (last - first) % PHRASE_BARS else PHRASE_BARS
        for line in range(first, last):
            place, left = line - first, last - line - 1
            ends_phrase = (place + 1) % phrase == 0 and left >= phrase // 2
            turn = "section" if not left else "phrase" if ends_phrase else ""
            start, end, meter = lines[line], lines[line + 1], meters[meter_rows[line]]
            at_climax = index == climax and not level
            bars.append(
                PlannedBar(start, end, meter, section.kind, levels[index], place, turn, at_climax)
            )
    return bars


def _blocks(sheet: LeadSheet, lines: list[int]) -> list[SheetSection]:
    """The sections, of which a tune that is played only once is cut into three that can build."""
    tunes = [section for section in sheet.sections if section.kind not in _FRAMES]
    if len(tunes) != 1 or sheet.score.loop:
        return sheet.sections
    tune = tunes[0]
    first = lines.index(tune.start)
    bars = lines.index(tune.end) - first
    if bars < _WHOLE_SONG_BARS or tune.end - tune.start < _WHOLE_SONG_BARS * 2 * QUARTER:
        return sheet.sections
    phrases = bars // PHRASE_BARS
    cuts = [lines[first + PHRASE_BARS * round(phrases * third / 3)] for third in range(3)]
    parts = [tune._replace(start=start, end=end) for start, end in pairwise([*cuts, tune.end])]
    at = sheet.sections.index(tune)
    return [*sheet.sections[:at], *parts, *sheet.sections[at + 1 :]]


def _levels(sections: list[SheetSection], shift: int, *, loop: bool) -> list[int]:
    kinds = [section.kind for section in sections]
    levels = [_SECTION_LEVELS[kind][kind in kinds[:index]] for index, kind in enumerate(kinds)]
    if "chorus" not in kinds:
        # Without a chorus to lift it, the song grows from verse to verse.
        verses = [index for index, kind in enumerate(kinds) if kind in ("verse", "bridge")]
        lowest = 1 if len(verses) >= 5 and not loop else 2
        for order, index in enumerate(verses):
            progress = order / (len(verses) - 1) if len(verses) > 1 else 0.5
            levels[index] = round(lowest + (TOP - lowest) * progress)
            if kinds[index] == "bridge" and 0 < order < len(verses) - 1:
                levels[index] = 3 if levels[index - 1] != 3 else 2
    for index, kind in enumerate(kinds):
        if kind == "ending" and index:
            levels[index] = levels[index - 1]
        elif kind == "intro" and index + 1 < len(kinds):
            levels[index] = min(levels[index], levels[index + 1])
    # However calm or wild the song, its chorus stays above its verse.
    lowest_by_kind, highest_by_kind = {"chorus": 2}, {"verse": TOP - ("chorus" in kinds)}
    return [
        min(max(level + shift, lowest_by_kind.get(kind, 1)), highest_by_kind.get(kind, TOP))
        for kind, level in zip(kinds, levels, strict=True)
    ]
