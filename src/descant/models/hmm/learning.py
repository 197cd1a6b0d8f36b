"""Counting the elements of pieces, and how surprising other pieces are by those counts."""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np

from descant.errors import DescantError
from descant.models.base import Likelihood
from descant.models.chain.transitions import Transitions
from descant.models.hmm import harmony
from descant.models.hmm.counts import WIDEST_STEP, Counts
from descant.models.hmm.elements import LENGTHS, QUARTER, SHAPES, Elements
from descant.models.hmm.reading import read_elements
from descant.score import Floats, Key, Score

_MOST_PITCHES = 128


def learn(scores: Iterable[Score], *, one_key: bool) -> Counts:
    """Count the elements of `scores`. With `one_key`, all take the commonest key signature."""
    readings = [reading for score in scores if (reading := read_elements(score))]
    if not readings:
        raise DescantError("there are only drums to learn from. Give pieces with pitched notes.")
    changes = np.zeros((2, harmony.DEGREES, harmony.DEGREES), np.int64)
    signatures: Counter[int] = Counter()
    for each in readings:
        changes[int(each.key.minor)] += harmony.count_changes(
            each.elements, each.opens_bar, each.key
        )
        signatures[each.key.sharps] += len(each.elements)
    home = Key(signatures.most_common(1)[0][0])
    parts = [each.in_key(home) if one_key else each.elements for each in readings]
    every = Elements.chained([*parts, _spares(home.sharps)])
    ends = np.cumsum([len(reading.elements) for reading in readings])
    real = int(ends[-1])
    _, first, which = np.unique(every.identities(), return_index=True, return_inverse=True)
    occurrences = np.bincount(which[:real], minlength=len(first))
    order = np.lexsort((first, -occurrences))
    path, occurrences = order.argsort()[which[:real]], occurrences[order]
    states = every[first[order]]
    loudness = np.bincount(path, every.velocities[:real], len(states)) / occurrences.clip(1)
    velocities = np.where(occurrences, loudness, loudness[states.sizes > 0].max() * 0.8)
    states = Elements(states.sizes, states.pitches, states.lengths, velocities.round().astype(int))

    leaving = np.delete(np.arange(real), ends - 1)
    sources, targets = path[leaving], path[leaving + 1]
    shape_pairs = states.shapes[sources] * SHAPES + states.shapes[targets]
    sounding = (states.sizes[sources] > 0) & (states.sizes[targets] > 0)
    steps = (states.tops[targets] - states.tops[sources])[sounding].clip(-WIDEST_STEP, WIDEST_STEP)
    opens_bar = np.concatenate([reading.opens_bar for reading in readings])
    tempos = sorted(reading.tempo for reading in readings)
    return Counts(
        states,
        occurrences,
        np.bincount(path[opens_bar], minlength=len(states)),
        Transitions.count(sources, targets, len(states)),
        np.bincount(shape_pairs, minlength=SHAPES**2).reshape(SHAPES, SHAPES),
        np.bincount(steps + WIDEST_STEP, minlength=2 * WIDEST_STEP + 1),
        changes,
        home.sharps,
        sum(each.key.minor for each in readings) / len(readings),
        min(max(round(tempos[len(tempos) // 2], 2), 10), 600),
        one_key,
    )


def _spares(sharps: int) -> Elements:
    """A rest, the notes of the scale and its triads in every position."""
    rows: list[tuple[list[int], int, int]] = [([], QUARTER, 0)]
    for key in (Key(sharps), Key(sharps, minor=True)):
        for degree in range(harmony.DEGREES):
            tones = harmony.triad(key, degree)
            for top in (pitch for pitch in range(60, 82) if pitch % 12 in tones):
                under = [pitch for pitch in range(top - 9, top) if pitch % 12 in tones]
                bass = under[0] - 1 - (under[0] - 1 - tones[0]) % 12
                rows += [([top], QUARTER, 0), ([bass, *under, top], QUARTER, 0)]
    return Elements.of(rows)


def likelihood(counts: Counts, score: Score) -> Likelihood:
    """The surprise of the elements of `score`, each given the one before.

    A transition backs off to the element's frequency, and that to a guess from its length and
    single pitches, each by Witten and Bell's rule. So an element never seen is not impossible.
    """
    reading = read_elements(score)
    if not reading:
        return Likelihood(0.0, 0, "element")
    elements = reading.in_key(counts.home) if counts.one_key else reading.elements
    known, wanted = counts.states.identities(), elements.identities()
    order = known.argsort()
    path = order[known[order].searchsorted(wanted).clip(max=len(order) - 1)]
    found = known[path] == wanted

    moves, variety = counts.transitions, np.count_nonzero(counts.occurrences)
    guess = np.log(variety) + _log_guess(counts, elements)
    with np.errstate(divide="ignore"):
        seen = np.log(counts.occurrences[path] * found)
        alone = np.logaddexp(seen, guess) - np.log(counts.occurrences.sum() + variety)
        pairs = np.log(moves.counts_of(path[:-1], path[1:]) * (found[:-1] & found[1:]))
    doubt = (moves.fan_out[path[:-1]] * found[:-1]).clip(1)
    total = moves.totals[path[:-1]] * found[:-1] + doubt
    after = np.logaddexp(pairs, np.log(doubt) + alone[1:]) - np.log(total)
    return Likelihood(-float(alone[0] + after.sum()), len(path), "element")


def _log_guess(counts: Counts, elements: Elements) -> Floats:
    """The log probability of drawing each element's length, size and pitches one by one."""

    def log_shares(values: np.ndarray, size: int) -> Floats:
        tally = np.bincount(values, minlength=size) + 0.5
        return np.asarray(np.log(tally / tally.sum()))

    states = counts.states
    orders = np.array([math.lgamma(size + 1) for size in range(_MOST_PITCHES)])
    return np.asarray(
        log_shares(states.shapes % len(LENGTHS), len(LENGTHS))[elements.shapes % len(LENGTHS)]
        + (log_shares(states.sizes, _MOST_PITCHES) + orders)[elements.sizes]
        + elements.sums(log_shares(states.pitches, _MOST_PITCHES))
    )
