"""Parts that each have their own barlines, meters and repeat signs, lined up by time."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

from descant.formats.repeats import play_order
from descant.formats.sheet import (
    BAR_TABLES,
    Measure,
    Sheet,
    SheetBar,
    SheetNote,
    SheetPart,
    perform,
)
from descant.score import Score, merge

_DIGITS = 6  # times in quarters are sums of floats, and count as equal to this many places
_CLOSING_SIGNS = ("times", "after_jump", "dal_segno", "to_coda", "da_capo", "fine")


@dataclass
class Line:
    """The parts of one staff or voice, under the bars that it has written for itself.

    A last bar without length only holds what stands after the last barline, such as a tempo.
    """

    bars: list[SheetBar]
    parts: list[SheetPart]

    @cached_property
    def starts(self) -> list[float]:
        """Where each bar starts as written, in quarters, and then where the last ends."""
        return [0, *(round(end, _DIGITS) for end in accumulate(bar.length for bar in self.bars))]

    @cached_property
    def repeat_ends(self) -> set[float]:
        """The written times of the signs that close a repeat."""
        return {end for bar, end in zip(self.bars, self.starts[1:], strict=True) if bar.times}

    @cached_property
    def played_length(self) -> float:
        """How many quarters the line lasts by its own signs."""
        return sum(self.bars[index].length for index in play_order(self.bars))


def perform_lines(sheet: Sheet, lines: Sequence[Line]) -> Score:
    """The score of `lines`, with the title and other settings of `sheet`.

    A sign counts for all lines, even if only one has it. But a line whose repeats are written
    otherwise, or written out, follows its own.
    """
    groups: list[list[Line]] = []
    for line in lines:
        if groups and _share_signs(groups[-1][0], line):
            groups[-1].append(line)
        else:
            groups.append([line])
    scores = [perform(_on_one_sheet(sheet, group)) for group in groups]
    if len(scores) == 1:
        return scores[0]
    merged = merge(scores)
    chorded = next((score for score in scores if len(score.chords)), merged)
    return merged.replace(chords=chorded.chords)


def _share_signs(one: Line, other: Line) -> bool:
    if not (one.repeat_ends <= other.repeat_ends or other.repeat_ends <= one.repeat_ends):
        return False
    written_gap = abs(one.starts[-1] - other.starts[-1])
    # A line that merely stops early is no closer to the other when both are played.
    return not written_gap or abs(one.played_length - other.played_length) > written_gap / 2


def _on_one_sheet(sheet: Sheet, lines: list[Line]) -> Sheet:
    """`lines` under the barlines of the first, with more where another has a sign between two."""
    grid: list[float] = [0]
    for line in lines:
        grid += [time for time in dict.fromkeys(line.starts) if time > grid[-1]]
    grid = sorted({*grid, *(time for line in lines for time in _signed_barlines(line, sheet))})
    bars = [SheetBar(length=end - start) for start, end in pairwise(grid)]
    parts: list[SheetPart] = []
    for line in lines if bars else ():
        _add_bars(bars, grid, line, leads=line is lines[0])
        same_grid = all(own == shared for own, shared in zip(line.starts, grid, strict=False))
        parts += [
            replace(part, measures=part.measures[: len(bars)])
            if same_grid
            else _rebarred(part, line.starts, grid)
            for part in line.parts
        ]
    return replace(sheet, bars=bars or [SheetBar()], parts=parts)


def _signed_barlines(line: Line, sheet: Sheet) -> Iterator[float]:
    ending: frozenset[int] = frozenset()
    for bar, (start, end) in zip(line.bars, pairwise(line.starts), strict=True):
        if bar.opens or bar.ending != ending or (sheet.form and bar.markers):
            yield start
        if bar.times:
            yield end
        ending = bar.ending


def _locate(grid: list[float], time: float) -> tuple[int, float]:
    """The bar of `grid` that holds `time`, and the time from its start."""
    index = min(max(bisect_right(grid, round(time, _DIGITS)) - 1, 0), len(grid) - 2)
    return index, round(time - grid[index], _DIGITS)


def _add_bars(bars: list[SheetBar], grid: list[float], line: Line, *, leads: bool) -> None:
    """Add the signs and tables of `line` to the shared `bars`, where they have none yet."""
    blank = vars(SheetBar())
    for own, (start, end) in zip(line.bars, pairwise(line.starts), strict=True):
        if start >= grid[-1]:
            break
        blank["length"] = own.length
        if vars(own) == blank:
            continue
        first, offset = _locate(grid, start)
        last = max(_locate(grid, end - 10**-_DIGITS)[0], first)
        for name, value in vars(own).items():
            if value == blank[name]:
                continue
            if name in BAR_TABLES:
                for time, row in value.items():
                    index, within = _locate(grid, start + time)
                    getattr(bars[index], name).setdefault(within, row)
            elif name == "ending":
                for bar in bars[first : last + 1]:
                    bar.ending = bar.ending or value
            elif name == "meter":
                fits = not offset and bars[first].length == 4 * value[0] / value[1]
                bars[first].meter = bars[first].meter or (value if leads or fits else None)
            else:
                bar = bars[last if name in _CLOSING_SIGNS else first]
                if getattr(bar, name) == blank[name]:
                    setattr(bar, name, value)


def _rebarred(part: SheetPart, starts: list[float], grid: list[float]) -> SheetPart:
    """`part`, whose measures begin at `starts`, with measures that begin at `grid`."""
    measures = [Measure() for _ in grid[1:]]

    def moved(rows: list[Any], start: float) -> Iterator[tuple[Measure, Any]]:
        for row in rows:
            index, time = _locate(grid, start + row[0])
            row = row._replace(start=time) if isinstance(row, SheetNote) else (time, *row[1:])
            yield measures[index], row

    for measure, start in zip(part.measures, starts, strict=False):
        for name in (each.name for each in fields(Measure) if each.name != "verses"):
            for target, row in moved(getattr(measure, name), start):
                getattr(target, name).append(row)
        for verse, syllables in measure.verses.items():
            for target, row in moved(syllables, start):
                target.verses.setdefault(verse, []).append(row)
    return replace(part, measures=measures)
