"""A beam search for the likeliest voices among those that keep the rules."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from descant import progress
from descant.models.chorale.predictors import Predictor, Reals
from descant.models.chorale.problem import FORBIDDEN, Problem
from descant.score import Bools, Chord, Floats, Ints
from descant.theory import voice_leading as rules

# Each is a width, and for how many slots before a dead end it is tried. The last width holds about
# all the chords that a slot admits.
_WIDTHS = ((8, 0), (64, 4), (1024, 8))
_NOISE = 0.35
_UPPER, _LOWER = np.array(rules.PAIRS).T
_ABSENT = 1.0 - (np.arange(4096)[:, None] >> np.arange(12) & 1)

# The prices, in nats, of what the textbook frowns on but allows, tuned on the validation split.
_HIDDEN, _LEADING, _ON_BEATS, _INCOMPLETE, _OPEN_CLOSE, _LEAP = 3.0, 4.0, 3.0, 0.8, 5.0, 0.5
_MOTION = 0.5  # a reward for a step between pulses, of which the likeliest setting has too few


def _table(qualities: tuple[str, ...]) -> Bools:
    chords = [Chord(root, quality) for root in range(12) for quality in qualities]
    return np.isin(np.arange(4096), [rules.bits(chord.pitch_classes) for chord in chords])


_CONSONANT = _table(("", "m"))
COMPLETE = _CONSONANT | _table(("dim", "aug", "7", "m7", "maj7", "m7b5", "dim7"))
"""By `voice_leading.classes`: whether a chord is a whole triad or seventh chord."""


class DeadEndError(Exception):
    """No chord keeps the hard rules in slot `index`."""

    def __init__(self, index: int) -> None:
        self.index = index


@dataclass(frozen=True)
class _Beam:
    """The lines that are followed, best first."""

    state: Any
    scores: Floats
    chords: Ints
    pulse_chords: Ints
    """Each line's chord at the start of the latest pulse."""
    parents: Ints


def search(
    predictor: Predictor, problem: Problem, rng: np.random.Generator, temperature: float
) -> Ints:
    """The pitches (slots, 4) of the best line found. Noise by `temperature` makes settings differ."""
    slots = problem.slots
    noise = rng.gumbel(size=(len(slots), 4, 12)) * _NOISE * temperature
    steps = [slot.steps for slot in slots]
    heard = problem.symbols[np.arange(4), problem.main].repeat(steps, 0)
    silence = np.full((1, 4), -1)
    start = _Beam(predictor.begin(heard, problem.given), np.zeros(1), silence, silence, silence[0])
    recent = deque([start], maxlen=_WIDTHS[-1][1] + 1)
    trail: list[tuple[Ints, Ints]] = []
    level, stuck = 0, -1
    while (index := len(trail)) < len(slots):
        progress.report("Harmonizing", index, len(slots))
        level *= index <= stuck
        beam = _extend(predictor, problem, index, recent[-1], noise[index], _WIDTHS[level][0])
        if beam is not None:
            recent.append(beam)
            trail.append((beam.chords, beam.parents))
            continue
        level, stuck = level + 1, max(stuck, index)
        if level == len(_WIDTHS):
            raise DeadEndError(stuck)
        for _ in range(min(_WIDTHS[level][1], len(recent) - 1)):
            recent.pop()
            trail.pop()
    progress.report("Harmonizing", len(slots), len(slots))
    line, path = 0, []
    for chords, parents in reversed(trail):
        path.append(chords[line])
        line = parents[line]
    return np.array(path[::-1])


def _extend(
    predictor: Predictor, problem: Problem, index: int, beam: _Beam, noise: Floats, width: int
) -> _Beam | None:
    """`beam` a slot longer, with its voices chosen from the top down; None at a dead end."""
    slot, voices = problem.slots[index], np.arange(4)
    added = [voice for voice in range(4) if not problem.given[voice]]
    before = np.where(problem.given, problem.leaving[index - 1] if index else -1, beam.chords)
    lines, scores = np.arange(len(before)), beam.scores
    chords = np.tile(problem.main[index], (len(lines), 1))
    for voice in added:
        pitches = np.flatnonzero(problem.prices[index, voice] < FORBIDDEN / 2)
        logs = predictor.logs(beam.state, lines, voice, problem.symbols[voices, chords])
        last = before[lines]
        move = np.abs(pitches - last[:, voice, None]) * (index > 0)
        totals = logs[:, problem.symbols[voice, pitches]] + scores[:, None]
        totals += noise[voice, pitches % 12] - problem.prices[index, voice, pitches]
        totals += _MOVES[int(slot.on_pulse)][move]
        now = np.where(problem.given, problem.entering[index], chords)
        barred = rules.parallel(
            last[..., None], last[:, voice, None, None], now[..., None], pitches
        )
        barred = barred.any(1)
        if above := [other for other in added if other < voice]:
            apart = chords[:, above[-1], None] - pitches
            barred |= (apart < 0) | (
                apart > rules.WIDEST[voice - 1] if above[-1] == voice - 1 else False
            )
        totals[barred] = -np.inf
        kept = _best(totals.ravel(), 8 * width if voice == added[-1] else 3 * width // 2)
        if not len(kept):
            return None
        rows, columns = np.divmod(kept, len(pitches))
        lines, scores, chords = lines[rows], totals.ravel()[kept], chords[rows]
        chords[:, voice] = pitches[columns]

    scores = scores - _faults(problem, index, before[lines], beam.pulse_chords[lines], chords)
    order = _best(scores, len(scores))
    # Of the lines that reach one chord only the best goes on, since the rules ahead treat all alike.
    firsts = np.unique((chords[order] + 1) @ 256**voices, return_index=True)[1]
    kept = order[np.sort(firsts)[:width]]
    if not len(kept):
        return None
    lines, chords = lines[kept], chords[kept]
    state = predictor.advance(beam.state, lines, problem.symbols[voices, chords], slot.steps)
    pulse_chords = chords if slot.on_pulse else beam.pulse_chords[lines]
    return _Beam(state, scores[kept] - scores[kept[0]], chords, pulse_chords, lines)


def _move_rewards(on_pulse: bool) -> Reals:
    """By the size of a voice's move in semitones."""
    size = np.arange(129)
    awkward = 6 * _LEAP * np.isin(size, (6, 10, 11)) + 20 * _LEAP * (size > 12)
    stepwise = _MOTION * np.isin(size, (1, 2)) * (not on_pulse)
    return np.asarray(stepwise - awkward, np.float32)


_MOVES = _move_rewards(False), _move_rewards(True)


def _best(scores: Floats, count: int) -> Ints:
    """The indexes of the `count` best scores, best first, without those that broke a hard rule."""
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > -FORBIDDEN / 2]


def _faults(problem: Problem, index: int, before: Ints, pulse: Ints, chords: Ints) -> Floats:
    """The price of each whole chord, after the chord `before` and the last `pulse`'s."""
    slot, tonic = problem.slots[index], int(problem.tonics[index])
    classes = rules.classes(chords)
    entering = np.where(problem.given, problem.entering[index], chords)
    price = _ABSENT[classes] @ problem.missing[index]
    price += _HIDDEN * rules.hidden(before, entering)
    price += _LEADING * (rules.leading_notes(entering, tonic).sum(1) > 1)
    price += _LEADING * (rules.unresolved(before, entering, tonic) & (problem.given == 0)).any(1)
    if slot.on_pulse:
        moved = rules.parallel(
            pulse[:, _UPPER], pulse[:, _LOWER], chords[:, _UPPER], chords[:, _LOWER]
        )
        price += _ON_BEATS * moved.any(1) + _INCOMPLETE * ~COMPLETE[classes]
    if slot.held or not index:
        over_bass = rules.classes(chords, chords[:, 3])
        at_rest = np.isin(over_bass, (rules.bits((0, 4, 7)), rules.bits((0, 3, 7))))
        price += (_OPEN_CLOSE if index else _OPEN_CLOSE / 4) * ~at_rest
    return np.asarray(price)
