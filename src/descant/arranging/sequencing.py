"""A player's rhythm through the song: which pattern each bar gets, and under which chord."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Container, Sequence
from functools import lru_cache
from random import Random
from typing import NamedTuple

from descant.arranging.instrumentation import Player
from descant.arranging.intensity import TOP, PlannedBar
from descant.arranging.patterns import (
    EIGHTH,
    QUARTER,
    SIXTEENTH,
    Pattern,
    Stroke,
    in_meter,
    nearest_meter,
)
from descant.score import Meter
from descant.score.lead_sheet import ChordSpan

Bars = tuple[tuple[Stroke, ...], ...]

_PHRASE_FILL = 0.55  # the probability of a fill where a phrase ends within a section
_APPROACH = 0.45  # of an approach pattern before a change, other than at the end of four bars
_FILL_SPEED = 1.35  # two hands in turn are this much faster than one
_LONGEST_SMALL_FILL = QUARTER


class Note(NamedTuple):
    """A stroke with its pitch. `delay` is how many ticks into a strum its string is reached."""

    start: int
    end: int
    pitch: int
    velocity: int
    delay: int = 0


class Sequencer:
    """Draws the patterns of one player. A section that returns keeps its main pattern."""

    def __init__(self, player: Player, tempo: float, rng: Random, temperature: float = 1) -> None:
        self.player, self.tempo, self.rng, self.temperature = player, tempo, rng, temperature
        self._finest = QUARTER * tempo / 60 / player.part.fastest
        self._main: dict[tuple[str, int, Meter], Pattern] = {}
        self._last: Pattern | None = None
        self._kind = ""
        self._pools: dict[tuple[str, int, Meter], list[Pattern]] = {}

    def pool(self, use: str, bar: PlannedBar) -> list[Pattern]:
        """The patterns of that `use` for the level of `bar`, in the meter nearest to its own."""
        if (key := (use, bar.level, bar.meter)) not in self._pools:
            patterns = [each for each in self.player.part.patterns if each.use == use]
            distances = [min(abs(level - bar.level) for level in p.levels) for p in patterns]
            reach = min(distances, default=0) if self.player.always and use == "groove" else 0
            patterns = [p for p, far in zip(patterns, distances, strict=True) if far == reach]
            meter = patterns and nearest_meter(bar.meter, {each.meter for each in patterns})
            self._pools[key] = [each for each in patterns if each.meter == meter]
        return self._pools[key]

    def plays(self, bar: PlannedBar) -> bool:
        """Whether the player has a groove for `bar`."""
        return bool(self.pool("groove", bar))

    def grooves(
        self, bars: Sequence[PlannedBar], changes: Container[int] = (), use: str = "groove"
    ) -> list[list[Stroke]]:
        """The strokes of each of `bars`, in the song's ticks. Chords change at `changes`."""
        result: list[list[Stroke]] = []
        left: list[tuple[Stroke, ...]] = []  # the bars that remain of the pattern in hand
        for index, bar in enumerate(bars):
            if not (pool := self.pool(use, bar)):
                result.append([])
                continue
            before = bars[index - 1]
            if not bar.place or (before.end, before.meter) != (bar.start, bar.meter):
                left = []
            elif left and self.player.role == "bass" and bar.start in changes:
                left = left if not left[0] or left[0][0].symbol == "1" else []
            if not left:
                left = list(self._fitted(self._next_pattern(pool, bar, use), bar.meter))
            strokes = left.pop(0)
            if bar.end in changes and (approaches := self.pool("approach", bar)):
                steady = not any(tick in changes for tick in range(bar.start, bar.end, EIGHTH)[1:])
                if steady and (bar.place % 4 == 3 or self.rng.random() < _APPROACH):
                    strokes = self._fitted(self._draw(approaches), bar.meter)[-1]
            result.append(_placed(strokes, bar, overhang=bool(left)))
        return result

    def add_fills(
        self,
        bars: Sequence[PlannedBar],
        strokes: list[list[Stroke]],
        following: Sequence[PlannedBar | None],
    ) -> None:
        """Put fills and builds in the `strokes` of `bars`, which lead into the `following` ones."""
        is_drummer = self.player.role == "drums"
        for index, (bar, after) in enumerate(zip(bars, following, strict=True)):
            if not bar.turn or after is None or not self.plays(after):
                continue
            lifts = bar.turn == "section" and after.level == TOP > bar.level
            if lifts and (builds := self.pool("build", after._replace(meter=bar.meter))):
                build = self._fitted(self._draw(builds), bar.meter)[-bar.place - 1 :]
                for earlier, each in zip(range(index, -1, -1), reversed(build), strict=False):
                    strokes[earlier] = _placed(each, bars[earlier])
                continue
            fills = self.pool("fill", bar._replace(level=max(bar.level, after.level)))
            wanted = bar.turn == "section" or (bar.level > 1 and self.rng.random() < _PHRASE_FILL)
            if not fills or not wanted or not (is_drummer or strokes[index]):
                continue
            fill = _placed(self._fitted(self._draw(fills), bar.meter, _FILL_SPEED)[-1], bar)
            if is_drummer and (bar.turn == "phrase" or not strokes[index] or after.level == 1):
                fill = [each for each in fill if each.start >= bar.end - _LONGEST_SMALL_FILL]
            if fill:
                start = min(each.start for each in fill)
                kept = [
                    s._replace(end=min(s.end, start)) for s in strokes[index] if s.start < start
                ]
                strokes[index] = kept + fill

    def _next_pattern(self, pool: list[Pattern], bar: PlannedBar, use: str) -> Pattern:
        self._kind = self._kind if bar.kind == "ending" else bar.kind  # an ending plays on
        key = (self._kind, bar.level, bar.meter)
        if use != "groove":
            return self._draw(pool)
        if key not in self._main:
            # A new kind of section, or a new level, is heard best in a pattern that is new too.
            unused = [each for each in pool if each not in self._main.values()]
            self._main[key] = self._draw(unused or pool)
        # Players hold a groove for three bars in four, and vary the fourth.
        chance = self.player.part.vary * self.temperature * (2 if bar.place % 4 == 3 else 0.9)
        if bar.place and self.rng.random() < chance:
            self._last = self._draw([each for each in pool if each is not self._last] or pool)
        else:
            self._last = self._main[key]
        return self._last

    def _draw(self, pool: list[Pattern]) -> Pattern:
        heaviest = max(each.weight for each in pool)
        weights = [(each.weight / heaviest) ** (1 / self.temperature) for each in pool]
        return self.rng.choices(pool, weights)[0]

    def _fitted(self, pattern: Pattern, meter: Meter, speed: float = 1) -> Bars:
        return _thinned(pattern, meter, min(math.ceil(self._finest / speed), QUARTER // 2))


@lru_cache(maxsize=2048)
def _thinned(pattern: Pattern, meter: Meter, finest: int) -> Bars:
    """`pattern` in `meter`, without the strokes on a grid of fewer than `finest` ticks."""
    return tuple(
        tuple(stroke for stroke in bar if math.gcd(stroke.start, QUARTER) >= finest)
        for bar in in_meter(pattern, meter)
    )


def _placed(strokes: Sequence[Stroke], bar: PlannedBar, *, overhang: bool = False) -> list[Stroke]:
    """`strokes` in the song's ticks, cut at the barline unless they may `overhang` it."""
    start, end, length = bar.start, bar.end, bar.end - bar.start
    may_ring = overhang and bar.turn != "section"
    return [
        Stroke(
            start + on,
            start + off if may_ring or off < length else end,
            symbol,
            velocity,
            lane,
            push,
        )
        for on, off, symbol, velocity, lane, push in strokes
        if on < length
    ]


def with_density(strokes: list[Stroke], bar: PlannedBar, density: float) -> list[Stroke]:
    """The `strokes` of `bar` with weak onsets left out, or long ones split, to make `density`."""
    wanted = max(round(density * (bar.end - bar.start) / bar.meter.bar_length(QUARTER)), 1)
    onsets: dict[int, list[Stroke]] = {}
    for stroke in strokes:
        onsets.setdefault(stroke.start, []).append(stroke)
    if onsets and bar.start not in onsets and len(onsets) < wanted:
        onsets[bar.start] = [onsets[min(onsets)][0]._replace(start=bar.start, end=min(onsets))]
    while len(onsets) > wanted:
        del onsets[min(onsets, key=lambda tick: (math.gcd(tick - bar.start, 4 * QUARTER), -tick))]
    while 0 < len(onsets) < wanted:
        starts = sorted(onsets)
        gap, start = max((b - a, a) for a, b in zip(starts, [*starts[1:], bar.end], strict=True))
        step = next((step for step in (QUARTER, EIGHTH, SIXTEENTH, 60, 30) if step < gap), 0)
        if not step:
            break
        middle = start + max(gap // 2 // step, 1) * step
        softest = min(onsets[start], key=lambda stroke: stroke.velocity)
        onsets[middle] = [softest._replace(start=middle, end=start + gap, push=False)]
        onsets[start] = [each._replace(end=min(each.end, middle)) for each in onsets[start]]
    return [stroke for start in sorted(onsets) for stroke in onsets[start]]


def pushed(harmony: list[ChordSpan], strokes: list[Stroke]) -> list[ChordSpan]:
    """`harmony` with each chord that one of `strokes` anticipates starting with that stroke."""
    pushes = sorted(stroke.start for stroke in strokes if stroke.push)
    result = list(harmony)
    for index in range(1, len(result)):
        before, span = result[index - 1], result[index]
        at = bisect_left(pushes, span.start - EIGHTH)
        has_room = before.end == span.start and before.end - before.start >= 2 * QUARTER
        if has_room and at < len(pushes) and pushes[at] < span.start:
            result[index - 1] = before._replace(end=pushes[at])
            result[index] = span._replace(start=pushes[at])
    return result


def under_chords(
    strokes: list[Stroke], harmony: list[ChordSpan], written: list[ChordSpan], *, strike: bool
) -> list[list[Stroke]]:
    """The `strokes` under each span of `harmony`, in order. No stroke rings into the next chord.

    With `strike`, one that would is struck again. Where `harmony` anticipates the chord as
    `written`, the early stroke is tied over the beat.
    """
    starts = [span.start for span in harmony]
    groups: list[list[Stroke]] = [[] for _ in harmony]
    carried: list[tuple[int, Stroke]] = []
    for stroke in strokes:
        index = bisect_right(starts, stroke.start) - 1
        if index >= 0 and stroke.start < (end := harmony[index].end):
            groups[index].append(stroke if stroke.end <= end else stroke._replace(end=end))
        while strike and (index := index + 1) < len(starts) and starts[index] < stroke.end:
            rest = stroke._replace(start=starts[index], end=min(stroke.end, harmony[index].end))
            if rest.end - rest.start >= EIGHTH or starts[index] < written[index].start:
                carried.append((index, rest))
    for index, rest in carried:
        if not any(s.start == rest.start and s.lane == rest.lane for s in groups[index]):
            groups[index].append(rest)
    for group, span, beat in zip(groups, harmony, written, strict=True):
        group.sort()
        if span.start < beat.start:
            _tie_over(group, span.start, beat.start)
    return groups


def _tie_over(strokes: list[Stroke], early: int, beat: int) -> None:
    """Join the strokes at tick `early` to those of the same lane on `beat`."""
    on_beat = {stroke.lane: stroke for stroke in strokes if stroke.start == beat}
    for index, stroke in enumerate(strokes):
        if stroke.start == early and (tied := on_beat.pop(stroke.lane, None)):
            strokes[index] = tied._replace(start=early)
            strokes.remove(tied)
