"""The harmonic rhythm: the pulse at which chords may change, such as a hymn's beat."""

from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from descant.models.chorale.styles import DEFAULT_STYLE, STYLES, Style
from descant.score import Meter, Score, Track
from descant.theory.grid import has_grid

_BRISK, _LONGEST = 0.7, 2.5  # seconds


class Pulse(NamedTuple):
    """Ticks. At `middle` the voices may pass to their next notes."""

    start: int
    middle: int
    end: int


def find_pulses(score: Score, tune: Track, style: Style = STYLES[DEFAULT_STYLE]) -> list[Pulse]:
    """The pulses that suit `tune` in the meter and tempo of `score`, from its start to its end."""
    quarter = score.ticks_per_quarter
    second = quarter * score.tempo / 60
    if not has_grid(score.replace(tracks=(tune,))):
        return _free(tune, style.shortest_pulse * second)
    lines = score.barlines.tolist()
    rows = score.meters.row_at(lines[:-1])
    meters = [Meter(numerator, denominator) for _, numerator, denominator in score.meters]
    groups = {meter: _grouping(meter, tune, quarter, second, style) for meter in set(meters)}
    pulses = []
    for (start, end), row in zip(pairwise(lines), rows.tolist(), strict=True):
        count, unit = meters[row][0], 4 * quarter / meters[row][1]
        origin = end - count * unit if end == score.pickup else start
        for first, last in pairwise([0, *accumulate(groups[meters[row]])]):
            ternary = last - first == 3
            ticks = first, first + 2 if ternary else (first + last) / 2, last
            pulse = Pulse(*(min(max(round(origin + at * unit), start), end) for at in ticks))
            if pulse.start < pulse.end:
                pulses.append(pulse)
    return pulses


def _grouping(meter: Meter, tune: Track, quarter: int, second: float, style: Style) -> list[int]:
    """How many of the meter's units each pulse of a bar holds."""
    count, unit = meter[0], 4 * quarter / meter[1]
    levels = [[1] * count]
    if meter.beats < count:
        levels.append(list(meter.groups))
    elif count == 3:
        levels.append([3])
    elif count > 1:
        levels.append([2] * (count // 2 - 1) + [2 + count % 2])
    while len(levels[-1]) % 2 == 0:
        levels.append([sum(levels[-1][at : at + 2]) for at in range(0, len(levels[-1]), 2)])
    lengths = np.diff(tune.start, append=tune.end[-1:]).clip(max=2 * count * unit)

    def time_in_notes_under(ticks: float) -> float:
        return float(lengths[lengths < 0.9 * ticks].sum() / max(lengths.sum(), 1))

    for level, slower in pairwise(levels):
        pulse, next_pulse = level[0] * unit, slower[0] * unit
        hurried = pulse < (style.shortest_pulse if pulse >= quarter else _BRISK) * second
        in_pairs = time_in_notes_under(pulse) > 0.5 > time_in_notes_under(pulse / 2)
        running = pulse < _BRISK * second and in_pairs
        broad = len(tune) > 0 and time_in_notes_under(next_pulse) < 0.05
        if not (hurried or running or (broad and next_pulse <= _LONGEST * second)):
            return level
    return levels[-1]


def _free(tune: Track, shortest_ticks: float) -> list[Pulse]:
    """For a tune played without a click: a pulse at each note that does not come too soon."""
    edges = [int(tune.start[0])]
    for start in tune.start.tolist():
        if start - edges[-1] >= shortest_ticks:
            edges.append(start)
    return [Pulse(a, (a + b) // 2, b) for a, b in pairwise([*edges, int(tune.end[-1])])]
