"""Beam search for the most probable added voices that satisfy the voice-leading rules."""

from collections import deque
from dataclasses import dataclass
from typing import Any

import numpy as np

from descant import progress
from descant.models.chorale.predictors import Predictor
from descant.models.chorale.search_space import FORBIDDEN, SearchSpace
from descant.score import Floats, Ints
from descant.theory import voice_leading as rules

# Each is a width, and for how many slices before a dead end it is tried. The last width holds about
# all the chords that a slice admits.
_WIDTHS = ((6, 0), (64, 4), (1024, 8))
_BLIND_WIDTH = 32  # voices above the tune are chosen before the network is given its note
_NOISE = 0.35  # the scale of the Gumbel noise, in nats, by which seeds give different settings
_ORNATE_DISCOUNT = (
    0.35  # how much less the network counts for a tune that is nothing like a chorale
)
# Where even the widest search cannot resolve a seventh, the melody must still be set.
_UNRESOLVED_SEVENTH = 25.0
_GIVEN_SEVENTH = 3.0  # for choosing a chord whose seventh the melody has, and then leaves by leap


class DeadEndError(Exception):
    """No chord keeps the hard rules in slice `index`."""

    def __init__(self, index: int) -> None:
        self.index = index


@dataclass(frozen=True)
class _Beam:
    """The current hypotheses (`lines`), best first."""

    state: Any
    scores: Floats
    chords: Ints
    pulse_chords: Ints
    """Each line's chord at the start of the latest pulse."""
    earlier_chords: Ints
    """Each line's last chord that differed from its present one."""
    parents: Ints


def search(
    predictor: Predictor, space: SearchSpace, rng: np.random.Generator, temperature: float
) -> Ints:
    """The pitches (slices, 4) of the best line found, under noise that grows with `temperature`."""
    slices = space.slices
    noise = rng.gumbel(size=(len(slices), 4, 12)) * _NOISE * temperature
    steps = [time_slice.steps for time_slice in slices]
    network_pitches = space.symbols[np.arange(4), space.network_pitches].repeat(steps, 0)
    silence = np.full((1, 4), -1)
    state = predictor.begin(network_pitches, space.given)
    start = _Beam(state, np.zeros(1), silence, silence, silence, silence[0])
    recent = deque([start], maxlen=_WIDTHS[-1][1] + 1)
    backpointers: list[tuple[Ints, Ints]] = []
    level, stuck = 0, -1
    while (index := len(backpointers)) < len(slices):
        progress.report("Harmonizing", index, len(slices))
        level *= index <= stuck
        width = max(_WIDTHS[level][0], 0 if space.given[0] else _BLIND_WIDTH)
        beam = _extend(predictor, space, index, recent[-1], noise[index], width)
        if beam is not None:
            recent.append(beam)
            backpointers.append((beam.chords, beam.parents))
            continue
        level, stuck = level + 1, max(stuck, index)
        if level == len(_WIDTHS):
            raise DeadEndError(stuck)
        for _ in range(min(_WIDTHS[level][1], len(recent) - 1)):
            recent.pop()
            backpointers.pop()
    progress.report("Harmonizing", len(slices), len(slices))
    line, path = 0, []
    for chords, parents in reversed(backpointers):
        path.append(chords[line])
        line = parents[line]
    return np.array(path[::-1])


def _extend(
    predictor: Predictor, space: SearchSpace, index: int, beam: _Beam, noise: Floats, width: int
) -> _Beam | None:
    """`beam` a slice longer, with its voices chosen from the top down; None at a dead end."""
    time_slice, voices = space.slices[index], np.arange(4)
    added = [voice for voice in range(4) if not space.given[voice]]
    before = np.where(space.given, space.leaving[index - 1] if index else -1, beam.chords)
    lines, scores = np.arange(len(before)), beam.scores
    chords = space.main[index : index + 1].repeat(len(lines), 0)
    network_weight = 1 - _ORNATE_DISCOUNT * space.chord_costs.ornateness
    move_costs = space.chord_costs.move_costs(index)
    for voice in range(4):
        sung = space.network_pitches[index, voice]
        is_new_note = sung >= 0 and (
            time_slice.on_pulse or sung != space.network_pitches[index - 1, voice]
        )
        if space.given[voice] and not is_new_note:
            continue
        symbols = space.symbols_of(index, chords)
        logs = predictor.log_probabilities(beam.state, lines, voice, symbols)
        if space.given[voice]:  # a line gains if it makes the given note a likely one
            scores = scores + network_weight * logs[:, space.symbols[voice, sung]]
            continue
        pitches = np.flatnonzero(space.costs[index, voice] < FORBIDDEN / 2)
        last = before[lines]
        move = np.abs(pitches - last[:, voice, None]) * (index > 0)
        totals = network_weight * logs[:, space.symbols[voice, pitches]] + scores[:, None]
        totals += noise[voice, pitches % 12] - space.costs[index, voice, pitches]
        totals -= move_costs[move]
        now = np.where(space.given, space.entering[index], chords)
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

    scores = scores - space.voicing_costs(index, chords)
    last, previous, earlier = before[lines], beam.chords[lines], beam.earlier_chords[lines]
    scores -= space.chord_costs.cost(index, last, previous, beam.pulse_chords[lines], chords)
    if index and space.sevenths[index - 1] >= 0:  # a seventh that a symbol names is not passing
        earlier = previous
    sevenths = space.chord_costs.unresolved_sevenths(index, last, previous, earlier, chords)
    scores -= sevenths @ np.where(space.given, _GIVEN_SEVENTH, _UNRESOLVED_SEVENTH)
    if width < _WIDTHS[-1][0]:
        unresolved = np.asarray(sevenths[:, added].any(1))
        if unresolved[scores.argmax()]:  # the others pay even more, for a rule of their own
            return None
        scores[unresolved] = -np.inf
    order = _best(scores, len(scores))
    # Of the lines that reach one chord only the best goes on: the rules ahead treat all alike.
    firsts = np.unique((chords[order] + 1) @ 256**voices, return_index=True)[1]
    kept = order[np.sort(firsts)[:width]]
    if not len(kept):
        return None
    lines, chords = lines[kept], chords[kept]
    state = predictor.advance(beam.state, lines, space.symbols_of(index, chords), time_slice.steps)
    pulse_chords = chords if time_slice.on_pulse else beam.pulse_chords[lines]
    earlier = np.where((chords != previous[kept]).any(1)[:, None], previous[kept], earlier[kept])
    return _Beam(state, scores[kept] - scores[kept[0]], chords, pulse_chords, earlier, lines)


def _best(scores: Floats, count: int) -> Ints:
    """The indexes of the `count` best scores, best first, without those that broke a hard rule."""
    order = np.argsort(-scores, kind="stable")[:count]
    return order[scores[order] > -FORBIDDEN / 2]
