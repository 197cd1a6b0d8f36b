"""Patterns: a bar or a few of one player's rhythm, in a notation that is relative to the chord."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

from descant.errors import DescantError
from descant.score import Meter
from descant.score import general_midi as gm
from descant.text import listing

QUARTER = 480
"""Ticks to a quarter note, in all that the arranger does."""
EIGHTH, SIXTEENTH = QUARTER // 2, QUARTER // 4
LEVELS = range(1, 5)
"""The levels of intensity, from sparse to the full band."""
USES = ("groove", "fill", "build", "approach", "answer")

DRUM_NAMES = {
    "kick": gm.KICK, "snare": gm.SNARE, "stick": gm.SIDE_STICK, "clap": gm.CLAP,
    "hat": gm.CLOSED_HI_HAT, "open": gm.OPEN_HI_HAT, "pedal": gm.PEDAL_HI_HAT, "ride": gm.RIDE,
    "bell": gm.RIDE_BELL, "tom1": gm.HIGH_MID_TOM, "tom2": gm.LOW_TOM, "tom3": gm.FLOOR_TOM,
    "tambourine": gm.TAMBOURINE, "cowbell": gm.COWBELL, "shaker": gm.MARACAS,
}  # fmt: skip
DRUM_VELOCITY_STEP = 14
"""A drum's digit from 1 to 9, times this, is its velocity."""
VELOCITIES = {"!": 100, "": 86, "?": 70, "??": 50}
"""The velocity of an accented, a plain, a soft and a ghosted note."""

_DEGREE = r"[b#]?(?:1[0-5]|[1-9]),?"
_SYMBOLS = {
    "bass": (rf"{_DEGREE}|[>w]", "a degree such as 1, 5, or b7, or w or >"),
    "chords": (rf"{_DEGREE}|[xdut]|v[1-6]", "x, d, u, t, v1 to v6, or a degree such as 1"),
    "counter": ("[gs]", "g or s"),
}
_SYMBOLS["pad"] = _SYMBOLS["chords"]
_STEP = re.compile(r"(?P<symbols>.+?)(?P<touch>!|\?{0,2})(?P<short>')?(?P<push>\^)?")
_MOST_STEPS, _MOST_BARS = 192, 16
_DOTTED_QUARTER = 3 * EIGHTH
# Where a stroke of a plain beat falls in a dotted one. Two eighths become long and short.
_INTO_DOTTED_BEAT = {0: 0, 160: 240, 240: 480, 320: 480, 360: 600}


class Stroke(NamedTuple):
    """One note or chord of a pattern, before it has pitches. A drum's symbol is its number."""

    start: int
    end: int
    symbol: str
    velocity: int
    lane: int = 0
    """Which of the pattern's lines it is on, such as a pianist's left hand."""
    push: bool = False
    """Whether it anticipates a chord that comes on the next beat."""


@dataclass(frozen=True)
class Pattern:
    """A pattern as written. `use` is one of `USES`."""

    role: str
    text: str
    use: str = "groove"
    levels: range = LEVELS
    meter: Meter = Meter(4, 4)
    weight: float = 1.0

    @cached_property
    def bars(self) -> int:
        """How many bars it lasts."""
        return max(lane.count("|") for lane in self.text.split(";")) + 1

    @cached_property
    def strokes(self) -> tuple[Stroke, ...]:
        """The strokes in ticks from the pattern's start. Raises an error for bad notation.

        >>> [stroke[:3] for stroke in Pattern("bass", "1 - 5 .").strokes]
        [(0, 960, '1'), (960, 1440, '5')]
        """
        if self.bars > _MOST_BARS:
            raise DescantError(f"a pattern has {self.bars} bars, and the limit is {_MOST_BARS}.")
        read = self._drum_lane if self.role == "drums" else self._pitched_lane
        lanes = filter(str.strip, self.text.split(";"))
        return tuple(sorted(s for lane, text in enumerate(lanes) for s in read(text, lane)))

    def _steps(self, bars: list[list[str]]) -> list[tuple[int, int, str]]:
        """The start, end and text of each step. A lane that is shorter than the others repeats."""
        length = self.meter.bar_length(QUARTER)
        steps: list[tuple[int, int, str]] = []
        for index in range(self.bars):
            bar = bars[index % len(bars)]
            if not 0 < len(bar) <= _MOST_STEPS or not _divides(len(bar), self.meter):
                raise DescantError(
                    f"a bar of {self.meter} cannot be divided into {len(bar)} steps. "
                    f"Give it {listing([self.meter.numerator * n for n in (1, 2, 4)], 'or')}."
                )
            edges = [index * length + length * step // len(bar) for step in range(len(bar) + 1)]
            steps += zip(edges, edges[1:], bar, strict=False)
        return steps

    def _drum_lane(self, text: str, lane: int) -> list[Stroke]:
        name, *grid = text.split()
        drum = int(name) if re.fullmatch("[0-9]{2}", name) else DRUM_NAMES.get(name.lower())
        if drum is None:
            raise DescantError(
                f'"{name}" is not a drum. Give {listing(DRUM_NAMES, "or")}, or a MIDI number.'
            )
        if stray := re.search(r"[^1-9.|]", "".join(grid)):
            raise DescantError(f'"{stray[0]}" is not a drum stroke. Write 1 to 9, or "." to rest.')
        steps = self._steps([list(bar) for bar in "".join(grid).split("|")])
        return [
            Stroke(start, start + SIXTEENTH // 2, str(drum), int(step) * DRUM_VELOCITY_STEP, lane)
            for start, _, step in steps
            if step != "."
        ]

    def _pitched_lane(self, text: str, lane: int) -> list[Stroke]:
        if self.role not in _SYMBOLS:
            raise DescantError("a lead plays the melody, and takes no patterns.")
        symbol, wanted = _SYMBOLS[self.role]
        strokes: list[Stroke] = []
        for start, end, step in self._steps([bar.split() for bar in text.split("|")]):
            if step == "-" and strokes and strokes[-1].end == start:
                strokes[-1] = strokes[-1]._replace(end=end)
            elif step not in ("-", "."):
                found = _STEP.fullmatch(step)
                if not found or not all(re.fullmatch(symbol, s) for s in found[1].split("+")):
                    raise DescantError(f'"{step}" is not a step for {self.role}. Write {wanted}.')
                end = (start + end) // 2 if found["short"] else end
                velocity = VELOCITIES[found["touch"]]
                strokes.append(Stroke(start, end, found[1], velocity, lane, bool(found["push"])))
        return strokes


def _divides(steps: int, meter: Meter) -> bool:
    """Whether `steps` are whole beats or equal parts of them."""
    return any(not steps % count or not count % steps for count in (meter.numerator, meter.beats))


def nearest_meter(meter: Meter, available: set[Meter]) -> Meter:
    """Of the meters that patterns are written in, the one to adapt to `meter`."""
    if meter.is_compound and meter.denominator >= 8:
        related = Meter(6, 8)
    else:
        related = Meter(3, 4) if meter.quarters % 3 == 0 else Meter(4, 4)
    return next((m for m in (meter, related, Meter(4, 4)) if m in available), min(available))


@lru_cache(maxsize=2048)
def in_meter(pattern: Pattern, meter: Meter) -> tuple[tuple[Stroke, ...], ...]:
    """The bars of `pattern` in `meter`, each with its strokes in ticks from its barline.

    Another meter is made beat by beat: by splitting or joining bars where they fit, and otherwise
    from the first beat, middle ones in turn, and the last.

    >>> [s.symbol for s in in_meter(Pattern("bass", "1 3 5 6"), Meter(3, 4))[0]]
    ['1', '3', '6']
    """
    source, target = _cells(pattern.meter), _cells(meter)
    edges = [sum((source * pattern.bars)[:cell]) for cell in range(len(source) * pattern.bars + 1)]
    bars: list[list[Stroke]] = []
    sounding: dict[int, tuple[list[Stroke], int]] = {}  # by lane: a held stroke's bar and index
    for cells in _cells_by_bar(len(source), len(target), pattern.bars):
        bars.append([])
        for place, cell in enumerate(cells):
            low, high, start, length = *edges[cell : cell + 2], sum(target[:place]), target[place]
            held, sounding = sounding, {}
            for stroke in pattern.strokes:
                if stroke.end <= low or stroke.start >= high:
                    continue
                end = length if stroke.end >= high else min(stroke.end - low, length)
                if stroke.start < low:
                    if stroke.lane not in held:
                        continue
                    bar, index = held[stroke.lane]
                    later_bars = len(bars) - 1 - next(n for n, b in enumerate(bars) if b is bar)
                    bar[index] = bar[index]._replace(end=later_bars * sum(target) + start + end)
                elif (offset := _offset(stroke.start - low, high - low, length)) is None:
                    continue
                else:
                    if stroke.end < high:
                        end = min(offset + stroke.end - stroke.start, length)
                    bar, index = bars[-1], len(bars[-1])
                    bar.append(stroke._replace(start=start + offset, end=start + end))
                if stroke.end >= high:
                    sounding[stroke.lane] = bar, index
    return tuple(map(tuple, bars))


def _cells(meter: Meter) -> list[int]:
    """The lengths of the pieces from which a bar is assembled: quarters, or beats of eighths."""
    if meter.denominator <= 4:
        return [QUARTER] * int(meter.quarters)
    return list(meter.beat_lengths(QUARTER).tolist())


def _cells_by_bar(source: int, target: int, bars: int) -> list[list[int]]:
    """For each new bar of `target` cells, which cells of `bars` bars of `source` cells it takes."""
    total = source * bars
    if source % target == 0 or target % source == 0:
        starts = range(0, total, target)
        return [[(start + cell) % total for cell in range(target)] for start in starts]
    middle = [1 + place % max(source - 2, 1) for place in range(target - 2)]
    return [[bar * source + cell for cell in (0, *middle, source - 1)] for bar in range(bars)]


def _offset(offset: int, source: int, target: int) -> int | None:
    """Where a stroke falls when its cell changes length, or None if it has no place."""
    if (source, target) == (QUARTER, _DOTTED_QUARTER):
        return _INTO_DOTTED_BEAT.get(offset)
    return offset if offset < target else None
