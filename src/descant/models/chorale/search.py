"""A beam search for the likeliest voices among those that keep the rules."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from descant import progress
from descant.models.chorale.predictors import Predictor
from descant.models.chorale.problem import FORBIDDEN, Problem
from descant.models.chorale.taste import MOVES
from descant.score import Floats, Ints
from descant.theory import voice_leading as rules

# Each is a width, and for how many slots before a dead end it is tried. The last width holds about
# all the chords that a slot admits.
_WIDTHS = ((8, 0), (64, 4), (1024, 8))
_BLIND_WIDTH = 32  # voices above the tune are chosen before the network hears its note
_NOISE = 0.35
_DOUBT = 0.35  # how much less the network counts for a tune that is nothing like a chorale
_ABSENT = 1.0 - (np.arange(4096)[:, None] >> np.arange(12) & 1)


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
    """The pitches (slots, 4) of the best line found, under noise that grows with `temperature`."""
    slots = problem.slots
    noise = rng.gumbel(size=(len(slots), 4, 12)) * _NOISE * temperature
    steps = [slot.steps for slot in slots]
    heard = problem.symbols[np.arange(4), problem.heard].repeat(steps, 0)
    silence = np.full((1, 4), -1)
    start = _Beam(predictor.begin(heard, problem.given), np.zeros(1), silence, silence, silence[0])
    recent = deque([start], maxlen=_WIDTHS[-1][1] + 1)
    trail: list[tuple[Ints, Ints]] = []
    level, stuck = 0, -1
    while (index := len(trail)) < len(slots):
        progress.report("Harmonizing", index, len(slots))
        level *= index <= stuck
        width = max(_WIDTHS[level][0], 0 if problem.given[0] else _BLIND_WIDTH)
        beam = _extend(predictor, problem, index, recent[-1], noise[index], width)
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
    trust = 1 - _DOUBT * problem.taste.busy
    for voice in range(4):
        sung = problem.heard[index, voice]
        news = sung >= 0 and (slot.on_pulse or sung != problem.heard[index - 1, voice])
        if problem.given[voice] and not news:
            continue
        logs = predictor.logs(beam.state, lines, voice, problem.symbols_of(index, chords))
        if problem.given[voice]:  # a line gains if it makes the given note a likely one
            scores = scores + trust * logs[:, problem.symbols[voice, sung]]
            continue
        pitches = np.flatnonzero(problem.prices[index, voice] < FORBIDDEN / 2)
        last = before[lines]
        move = np.abs(pitches - last[:, voice, None]) * (index > 0)
        totals = trust * logs[:, problem.symbols[voice, pitches]] + scores[:, None]
        totals += noise[voice, pitches % 12] - problem.prices[index, voice, pitches]
        totals -= MOVES[int(slot.on_pulse)][move]
        now = np.where(problem.given, problem.entering[index], chords)
        others = last[..., None], last[:, voice, None, None], now[..., None]
        totals[rules.parallel(*others, pitches).any(1)] = -np.inf
        if above := [other for other in added if other < voice]:
            apart = chords[:, above[-1], None] - pitches
            widest = rules.WIDEST[voice - 1] if above[-1] == voice - 1 else np.inf
            totals[(apart < 0) | (apart > widest)] = -np.inf
        kept = _best(totals.ravel(), 8 * width if voice == added[-1] else 5 * width // 4)
        if not len(kept):
            return None
        rows, columns = np.divmod(kept, len(pitches))
        lines, scores, chords = lines[rows], totals.ravel()[kept], chords[rows]
        chords[:, voice] = pitches[columns]

    scores = scores - _ABSENT[rules.classes(chords)] @ problem.missing[index]
    earlier = before[lines], beam.chords[lines], beam.pulse_chords[lines]
    scores -= problem.taste.price(index, *earlier, chords)
    order = _best(scores, len(scores))
    # Of the lines that reach one chord only the best goes on: the rules ahead treat all alike.
    firsts = np.unique((chords[order] + 1) @ 256**voices, return_index=True)[1]
    kept = order[np.sort(firsts)[:width]]
    if not len(kept):
        return None
    lines, chords = lines[kept], chords[kept]
    state = predictor.advance(beam.state, lines, problem.symbols_of(index, chords), slot.steps)
    pulse_chords = chords if slot.on_pulse else beam.pulse_chords[lines]
    return _Beam(state, scores[kept] - scores[kept[0]], chords, pulse_chords, lines)


def _best(scores: Floats, count: int) -> Ints:
    """The indexes of the `count` best scores, best first, without those that broke a hard rule."""
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > -FORBIDDEN / 2]
