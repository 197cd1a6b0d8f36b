"""One voice of one bar as note values: ties, rests, tuplets and beams that show the beat."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, pairwise

from descant.formats.notation.grid import FINEST, QUARTER, PrintedBar
from descant.formats.notation.staves import Stack, Staff
from descant.score import Meter

_PLAIN = [8 * QUARTER >> halvings for halvings in range(9)]  # from a breve to a 128th
VALUES = {ticks: (ticks, False) for ticks in _PLAIN} | {
    ticks * 3 // 2: (ticks, True) for ticks in _PLAIN if ticks > FINEST
}
"""By written length in ticks, the length of a note without its dot, and whether it has one."""

Tuplet = tuple[int, int, int, int]  # start, end, and so many notes in the time of so many


@dataclass
class Value:
    """A written note or rest."""

    start: int
    end: int
    stack: Stack | None
    tuplet: Tuplet | None = None
    beams: list[str] = field(default_factory=list)

    @property
    def written(self) -> int:
        """The ticks that it would last outside a tuplet."""
        length = self.end - self.start
        return length * self.tuplet[2] // self.tuplet[3] if self.tuplet else length


def spell(staff: Staff, bars: list[PrintedBar]) -> Iterator[dict[int, list[Value]]]:
    """For each bar, the values of each voice that sounds in it, by the voice's index.

    The first voice is always there, with no values for a whole bar's rest. A value is tied on if
    it ends before its stack does.
    """
    ahead = [voice[::-1] for voice in staff.voices]
    for bar in bars:
        voices = {}
        for index, waiting in enumerate(ahead):
            stacks: list[Stack] = []
            while waiting and waiting[-1].start < bar.end:
                stacks.append(waiting.pop())
            if stacks and stacks[-1].end > bar.end:
                waiting.append(stacks[-1])
            if stacks or not index:
                voices[index] = values_of(stacks, bar) if stacks or bar.is_partial else []
        yield voices


def values_of(stacks: list[Stack], bar: PrintedBar) -> list[Value]:
    """Notes and rests that fill `bar`, from the `stacks` of one voice that sound in it."""
    sounding = {max(stack.start, bar.start): stack for stack in stacks}
    points = {bar.start, bar.end, *sounding, *(min(stack.end, bar.end) for stack in stacks)}
    tuplets = _tuplets(points, bar)
    values = []
    stack = None
    for start, end in pairwise(sorted(points.union(*(tuplet[:2] for tuplet in tuplets)))):
        stack = sounding.get(start, stack if stack and stack.end > start else None)
        tuplet = next((each for each in tuplets if each[0] <= start < each[1]), None)
        if tuplet:
            lengths = _in_tuplet(end - start, *tuplet[2:])
        else:
            lengths = _split(start - bar.origin, end - bar.origin, bar.counted, stack is None)
        for length in lengths:
            values.append(Value(start, start + length, stack, tuplet))
            start += length
    _beam(values, bar)
    return values


def _tuplets(points: set[int], bar: PrintedBar) -> list[Tuplet]:
    def within(start: int, size: int) -> list[Tuplet]:
        inside = [point - start for point in points if start < point < start + size]
        if not any(point % FINEST for point in inside):
            return []
        if size // 2 in inside:
            return within(start, size // 2) + within(start + size // 2, size // 2)
        if all(point * 3 % size == 0 for point in inside):
            return [(start, start + size, 3, 2)]
        return [(start, start + size, 5 if all(p * 5 % size == 0 for p in inside) else 6, 4)]

    unit = bar.unit
    odd = sorted({point - (point - bar.origin) % unit for point in points if point % FINEST})
    found: list[Tuplet] = []
    for start in odd:
        if found and start < found[-1][1]:
            continue
        inside = {point - start for point in points if start < point < start + 2 * unit}
        paired = (start - bar.origin) % (2 * unit) == 0 and bar.counted[0] % 3
        if paired and inside == {2 * unit // 3, 4 * unit // 3} and start + 2 * unit <= bar.end:
            found.append((start, start + 2 * unit, 3, 2))
        else:
            found += within(start, unit)
    return found


def _in_tuplet(length: int, actual: int, normal: int) -> tuple[int, ...]:
    if not length:
        return ()
    first = max(v for v in VALUES if v * normal <= length * actual and v * normal % actual == 0)
    first = first * normal // actual
    return (first, *_in_tuplet(length - first, actual, normal))


@lru_cache(maxsize=4096)
def _levels(meter: tuple[int, int]) -> tuple[int, ...]:
    """The lengths into which a bar divides, from the half bar or the beat down."""
    unit = max(4 * QUARTER // meter[1], FINEST)
    beat, beats = (3 * unit, meter[0] // 3) if Meter(*meter).is_compound else (unit, meter[0])
    groups = [beat * n for n in (4, 2) if beats % n == 0 and beats > n]
    return (*groups, beat, *(ticks for ticks in _PLAIN if FINEST <= ticks <= unit))


@lru_cache(maxsize=4096)
def _split(start: int, end: int, meter: tuple[int, int], rest: bool) -> tuple[int, ...]:
    """The lengths of the tied notes, or the rests, that write a stretch of a bar."""
    lengths, ends = [], [end]
    while ends:
        if (cut := _cut(start, ends[-1], meter, rest)) is None:
            lengths.append(ends[-1] - start)
            start = ends.pop()
        else:
            ends.append(cut)
    return tuple(lengths)


def _cut(start: int, end: int, meter: tuple[int, int], rest: bool) -> int | None:
    """Where a stretch has to be divided, if one note or rest cannot write it."""
    length = end - start
    level = next((size for size in _levels(meter) if start // size < (end - 1) // size), None)
    if level is None:
        return None
    on_start, on_end = start % level == 0, end % level == 0
    if rest:
        whole = on_start and on_end and start % length == 0
    else:
        dotted = 2 * length == 3 * level and (on_start or on_end)
        syncopated = length == level and level in _PLAIN and 2 * start % level == 0
        whole = (on_start and on_end) or dotted or syncopated
    if whole and length in VALUES:
        return None
    return (end - 1) // level * level if on_start else (start // level + 1) * level


def _beam(values: list[Value], bar: PrintedBar) -> None:
    """Join the short notes of each beat."""
    beat = 12 * QUARTER // bar.counted[1] if Meter(*bar.counted).is_compound else QUARTER

    def group(value: Value) -> object:
        short = value.stack and value.written < QUARTER
        return short and ((value.start - bar.origin) // max(beat, 1), value.tuplet)

    for beamed, members in groupby(values, group):
        run = list(members)
        if beamed and len(run) > 1:
            flags = [0, *(((QUARTER - 1) // value.written).bit_length() for value in run), 0]
            for value, before, own, after in zip(run, flags, flags[1:], flags[2:], strict=False):
                hook = "backward hook" if before else "forward hook"
                kinds = ((hook, "begin"), ("end", "continue"))
                value.beams = [kinds[before > n][after > n] for n in range(own)]
