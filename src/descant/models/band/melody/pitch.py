"""A second-order chain over the intervals of a tune, given its rhythm, chords and register.

The probability of an interval is a normalised product of factors, each a table of ratios between
how often something was counted and how often the other factors expect it (a maximum-entropy model,
fitted by iterative scaling). A table that has few counts stays near a prior of plain voice leading.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from descant.models.band.grid import EIGHTH, QUARTER
from descant.models.band.melody.windows import Windows
from descant.score import Bools, Floats, Ints, Meter

WIDEST = 12  # semitones, for an interval and for the distance from the centre of the register
PASSING, UNSTRESSED, STRESSED, HELD = range(4)
"""The salience of a note: how much it is heard against the chord."""
_INTERVALS = np.arange(-WIDEST, WIDEST + 1)
_REMEMBERED = 8  # the widest previous interval that is told apart
_STABILITY = np.array([0, 0, 0, 0, 1, 1, 2])  # by function: chord tone, scale note, chromatic
_GAP_EDGES = (EIGHTH - 1, QUARTER - 1, 2 * QUARTER - 1, 3 * QUARTER)
# Tunes differ in more than chance explains, so the chain is told a window's class by each of these:
# the standard deviation of its pitches, and its shares of repeated notes, semitones and leaps.
_CHARACTER_EDGES = ((2.7, 3.7), (0.08, 0.28), (0.1, 0.3), (0.25, 0.45))
CHARACTERS = tuple(len(edges) + 1 for edges in _CHARACTER_EDGES)
_SPREAD, _REPEATED, _SEMITONES, _ = np.indices(CHARACTERS).reshape(len(CHARACTERS), -1)
FAR_RANGING = (_SPREAD == 2) & (_REPEATED == 0) & (_SEMITONES < 2)
"""Whether each character has the widest spread, without many repeated notes or semitones."""
_PSEUDO_COUNT = 4.0
_PASSES = 4
_MOST_NOTES = 20_000  # of a larger corpus an even sample is fitted, which loses nothing measurable

_STEPS_FIRST = np.exp(-np.abs(np.abs(_INTERVALS) - 1.5) / 2.5)
_PRIORS: dict[str, Floats] = {
    "motion": np.tile(_STEPS_FIRST, (2 * _REMEMBERED + 1, 1)),  # by the interval before
    "degree": np.ones((2, 12, len(_INTERVALS))),  # by the mode and the degree that is left
    "register": np.exp(-0.5 * (_INTERVALS / np.array([[3.5], [5], [7]])) ** 2),  # by the spread
    "character": np.ones((*CHARACTERS[1:], WIDEST + 1)),
    "harmony": np.array([1, 1, 1, 0.8, 0.6, 0.5, 0.05]) ** np.array([[0.8], [1], [2], [3]]),
    "departure": np.ones((3, WIDEST + 1)),  # by the stability of the note that is left
    "approach": np.ones((3, WIDEST + 1)),  # by that of the note reached
    "timing": np.ones((len(_GAP_EDGES) + 1, WIDEST + 1)),  # by the time between the two
}


@dataclass(frozen=True)
class Moves:
    """Moves from one note to the next, as arrays that broadcast against each other."""

    interval_before: Any
    interval: Any
    minor: Any
    degree_left: Any
    from_centre: Any
    salience: Any
    function_left: Any
    function: Any
    gap: Any
    character: Any
    """A flat index into `CHARACTERS`."""

    def cells(self) -> dict[str, tuple[Any, ...]]:
        """The index of each move in each factor."""
        interval = self.interval.clip(-WIDEST, WIDEST)
        size = np.abs(interval)
        before = self.interval_before.clip(-_REMEMBERED, _REMEMBERED)
        spread, *shares = np.unravel_index(self.character, CHARACTERS)
        return {
            "motion": (before + _REMEMBERED, interval + WIDEST),
            "degree": (self.minor, self.degree_left, interval + WIDEST),
            "register": (spread, self.from_centre.clip(-WIDEST, WIDEST) + WIDEST),
            "character": (*shares, size),
            "harmony": (self.salience, self.function),
            "departure": (_STABILITY[self.function_left], size),
            "approach": (_STABILITY[self.function], size),
            "timing": (np.searchsorted(_GAP_EDGES, self.gap), size),
        }


def salience(start: Ints, end: Ints, meter: Meter) -> Ints:
    """The salience of each note, from its length and its place in the bar."""
    weight = meter.weights(start, QUARTER)
    length = end - start
    beat = 3 * EIGHTH if meter.is_compound else QUARTER
    stressed = (weight >= 0.75) | (length > beat) | ((weight < 0.5) & (length >= beat))
    levels = [length >= 2 * beat, stressed, (weight >= 0.5) | (length >= beat)]
    return np.select(levels, [HELD, STRESSED, UNSTRESSED], PASSING)


def events(windows: Windows) -> Ints:
    """A row for each move within a window: its context, its interval, and 12 functions."""
    pitch, window = windows.pitch, windows.window
    follows = np.diff(window, prepend=-1) == 0
    interval = np.diff(pitch, prepend=0) * follows
    functions = windows.functions[np.arange(len(pitch)), pitch % 12]
    left = np.roll(pitch, 1)
    columns = [
        np.roll(interval, 1),
        interval,
        np.full(len(pitch), windows.minor),
        left % 12,
        left - np.rint(windows.mean_pitch)[window].astype(np.int64),
        salience(windows.start, windows.end, windows.meter),
        np.roll(functions, 1),
        np.diff(windows.start, prepend=0).clip(0, 4 * QUARTER),
        _characters(windows, np.abs(interval), follows)[window],
    ]
    rows: Ints = np.column_stack([*columns, windows.functions])
    return rows.compress(follows & (np.abs(interval) <= WIDEST), axis=0)


def _characters(windows: Windows, size: Ints, follows: Bools) -> Ints:
    """The character of each window, from the `size` of each interval that `follows` a note."""
    window = windows.window
    notes = np.bincount(window)
    spread = np.sqrt(np.bincount(window, (windows.pitch - windows.mean_pitch[window]) ** 2) / notes)
    shares = (
        np.bincount(window, kind & follows) / notes for kind in (size == 0, size == 1, size > 2)
    )
    values = zip(_CHARACTER_EDGES, (spread, *shares), strict=True)
    return np.ravel_multi_index(
        [np.searchsorted(edges, each) for edges, each in values], CHARACTERS
    )


def count_characters(rows: Ints) -> Ints:
    """The moves of `events` in each character."""
    return np.bincount(rows[:, 8], minlength=int(np.prod(CHARACTERS)))


def _alternatives(rows: Ints) -> dict[str, Ints]:
    """The flat index in each factor of every interval that might have come: (rows, intervals)."""
    before, _, minor, degree, from_centre, heard, function_left, gap, kind = rows.T[:9, :, None]
    function = np.take_along_axis(rows[:, 9:], (degree + _INTERVALS) % 12, axis=1)
    reached = from_centre + _INTERVALS
    moves = Moves(
        before, _INTERVALS, minor, degree, reached, heard, function_left, function, gap, kind
    )
    return {name: _flat_index(cell, _PRIORS[name].shape) for name, cell in moves.cells().items()}


def _flat_index(cell: tuple[Ints, ...], shape: tuple[int, ...]) -> Ints:
    """As `np.ravel_multi_index`, which would broadcast all axes before it adds any."""
    index = cell[0]
    for axis, size in zip(cell[1:], shape[1:], strict=True):
        index = index * size + axis
    return index


def _product(factors: Mapping[str, Floats], cells: Mapping[str, Ints]) -> Floats:
    weights = np.ones(cells["motion"].shape)
    for name, cell in cells.items():
        weights *= factors[name].take(cell)
    return weights


def fit(rows: Ints) -> dict[str, Floats]:
    """The factors, from rows of `events`."""
    rows = rows[:: len(rows) // _MOST_NOTES + 1]
    cells = _alternatives(rows)
    chosen = (np.arange(len(rows)), rows[:, 1] + WIDEST)
    ratios = {name: np.ones(prior.size) for name, prior in _PRIORS.items()}
    counted = {n: np.bincount(cell[chosen], minlength=ratios[n].size) for n, cell in cells.items()}
    weights = _product(_PRIORS, cells)
    for _ in range(_PASSES):
        for name, cell in cells.items():
            weights *= 1 / (weights @ np.ones(len(_INTERVALS)))[:, None]
            expected = np.bincount(cell.ravel(), weights.ravel(), ratios[name].size) / ratios[name]
            ratio = (counted[name] + _PSEUDO_COUNT) / (expected + _PSEUDO_COUNT)
            weights *= (ratio / ratios[name]).take(cell)
            ratios[name] = ratio
    return {name: prior * ratios[name].reshape(prior.shape) for name, prior in _PRIORS.items()}


def checked(factors: Mapping[str, Any]) -> dict[str, Floats]:
    """The factors of a model file, which must have their shapes and be positive."""
    tables = {name: factors[name].astype(np.float64) for name in _PRIORS}
    if not all(t.shape == _PRIORS[name].shape and (t > 0).all() for name, t in tables.items()):
        raise ValueError("its tables of intervals do not fit together")
    return tables


FACTORS = tuple(_PRIORS)


def probabilities(factors: Mapping[str, Floats], moves: Moves) -> Floats:
    """The probability of each move among those along the last axis."""
    # Smallest first, so that only the last product has the full shape.
    tables = sorted((factors[name][cell] for name, cell in moves.cells().items()), key=np.size)
    weights = np.where(np.abs(moves.interval) <= WIDEST, 1.0, 0.0)
    for table in tables:
        weights = weights * table
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def negative_log_likelihood(factors: Mapping[str, Floats], rows: Ints) -> float:
    """The nats of rows of `events`."""
    cells = _alternatives(rows)
    weights = _product(factors, cells)
    chosen = weights[np.arange(len(rows)), rows[:, 1] + WIDEST]
    return float(-np.log(chosen / weights.sum(axis=1)).sum())
