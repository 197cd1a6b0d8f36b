"""From played bars to patterns: notes on a grid, as symbols relative to the chord, as text."""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from descant.arranging.patterns import (
    DRUM_NAMES,
    DRUM_VELOCITY_STEP,
    QUARTER,
    SIXTEENTH,
    Stroke,
)
from descant.score import Chord, Ints, Track
from descant.score import general_midi as gm

TRIPLET = QUARTER // 3
_TRIPLET_HANDICAP = 12  # ticks by which a triplet must be nearer than a sixteenth
_DRUM_NAME = {number: name for name, number in DRUM_NAMES.items()}
_SAME_DRUM = gm.ROLAND_DRUMS | {
    35: gm.KICK, gm.ELECTRIC_SNARE: gm.SNARE, 59: gm.RIDE, gm.HIGH_TOM: gm.HIGH_MID_TOM,
    gm.MID_TOM: gm.LOW_TOM, gm.LOW_FLOOR_TOM: gm.FLOOR_TOM,
}  # fmt: skip
_DRUM_MAP = np.array([_SAME_DRUM.get(number, number) for number in range(128)])
_GENERAL_MIDI_DRUMS = (35, 81)
_DEGREES = (1, 2, 2, 3, 3, 4, 5, 5, 6, 6, 7, 7)  # of each size in semitones
_STABLE_DEGREES = {2: 1, 4: 3, 6: 5, 7: 8}  # what a passing degree becomes where it would be held
_ACCENT, _SOFT = 1.12, 0.85  # of a part's median velocity


def on_grid(ticks: Ints) -> Ints:
    """`ticks` moved to the nearest sixteenth or eighth-note triplet."""
    sixteenths, triplets = ((ticks + step // 2) // step * step for step in (SIXTEENTH, TRIPLET))
    is_triplet = np.abs(triplets - ticks) + _TRIPLET_HANDICAP < np.abs(sixteenths - ticks)
    return np.where(is_triplet, triplets, sixteenths)


def drum_notes(track: Track) -> Ints:
    """Rows of tick, drum and velocity, with one number for each drum of the kit."""
    drums = _DRUM_MAP[track.pitch]
    known = (drums >= _GENERAL_MIDI_DRUMS[0]) & (drums <= _GENERAL_MIDI_DRUMS[1])
    return np.column_stack([track.start, drums, track.velocity])[known]


def degree_of(semitones: int, chord: Chord, *, stable: bool) -> str:
    """The degree that lies `semitones` above the root. A `stable` one is a tone of any triad.

    >>> [degree_of(n, Chord(0), stable=False) for n in (-5, 0, 10, 16)]
    ['5,', '1', '7', '10']
    """
    octave, size = divmod(semitones, 12)
    degree = _DEGREES[size]
    if stable or size in (1, 11):
        degree = _STABLE_DEGREES.get(degree, degree) if size != 10 or stable else degree
    degree = 3 if size == chord.third else degree
    if degree == 8:
        octave, degree = octave + 1, 1
    return f"{degree}," if octave < 0 else str(degree + 7 * min(octave, 1 + (degree == 1)))


def drum_text(bars: Sequence[Sequence[Stroke]], length: int) -> str:
    """The pattern of `bars` of `length` ticks, whose strokes count from their barlines.

    >>> drum_text([[Stroke(0, 60, "36", 112), Stroke(960, 1020, "38", 98)]], 1920)
    'kick 8... ; snare ..7.'
    """
    drums = sorted({int(stroke.symbol) for bar in bars for stroke in bar})
    step = math.gcd(length, QUARTER, *(stroke.start for bar in bars for stroke in bar))
    lanes = {drum: [["."] * (length // step) for _ in bars] for drum in drums}
    for index, bar in enumerate(bars):
        for stroke in bar:
            digit = min(max(round(stroke.velocity / DRUM_VELOCITY_STEP), 1), 9)
            lanes[int(stroke.symbol)][index][stroke.start // step] = str(digit)
    return " ; ".join(
        f"{_DRUM_NAME.get(drum, drum)} " + " | ".join(map("".join, grids))
        for drum, grids in lanes.items()
    )


def pitched_text(bars: Sequence[Sequence[Stroke]], length: int, usual_velocity: float) -> str:
    """The pattern of `bars` of `length` ticks, whose strokes count from their barlines.

    >>> pitched_text([[Stroke(0, 700, "1", 80), Stroke(1440, 1560, "5", 100)]], 1920, 80)
    "1 . . 5!'"
    """
    lanes: dict[int, list[Stroke]] = defaultdict(list)
    for index, bar in enumerate(bars):
        for stroke in bar:
            shift = index * length
            lanes[stroke.lane].append(
                stroke._replace(start=stroke.start + shift, end=stroke.end + shift)
            )
    texts = []
    for _, strokes in sorted(lanes.items()):
        step = math.gcd(length, QUARTER, *(stroke.start for stroke in strokes))
        steps = ["."] * (len(bars) * length // step)
        for stroke in strokes:
            first, count = stroke.start // step, round((stroke.end - stroke.start) / step)
            loudness = stroke.velocity / usual_velocity
            touch = "!" if loudness >= _ACCENT else "?" if loudness <= _SOFT else ""
            short = "'" * (3 * (stroke.end - stroke.start) <= 2 * step)
            held = [stroke.symbol + touch + short, *"-" * (count - 1)][: len(steps) - first]
            steps[first:] = held + ["."] * (len(steps) - first - len(held))
        each = length // step
        texts.append(" | ".join(" ".join(steps[n : n + each]) for n in range(0, len(steps), each)))
    return " ; ".join(texts)
