"""Estimation of the model by counting, and the smoothed likelihood of a piece under it."""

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
from descant.models.hmm.extraction import extract_elements
from descant.score import Floats, Key, Score

_MOST_PITCHES = 128


def learn(scores: Iterable[Score], *, one_key: bool) -> Counts:
    """Count the elements of `scores`. With `one_key`, all take the commonest key signature."""
    sequences = [sequence for score in scores if (sequence := extract_elements(score))]
    if not sequences:
        raise DescantError("there are only drums to learn from. Give pieces with pitched notes.")
    changes = np.zeros((2, harmony.DEGREES, harmony.DEGREES), np.int64)
    signatures: Counter[int] = Counter()
    for each in sequences:
        changes[int(each.key.minor)] += harmony.count_changes(
            each.elements, each.opens_bar, each.key
        )
        signatures[each.key.sharps] += len(each.elements)
    home = Key(signatures.most_common(1)[0][0])
    parts = [each.in_key(home) if one_key else each.elements for each in sequences]
    every = Elements.chained([*parts, _fallback_states(home.sharps)])
    ends = np.cumsum([len(sequence.elements) for sequence in sequences])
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
    opens_bar = np.concatenate([sequence.opens_bar for sequence in sequences])
    tempos = sorted(sequence.tempo for sequence in sequences)
    return Counts(
        states,
        occurrences,
        np.bincount(path[opens_bar], minlength=len(states)),
        Transitions.count(sources, targets, len(states)),
        np.bincount(shape_pairs, minlength=SHAPES**2).reshape(SHAPES, SHAPES),
        np.bincount(steps + WIDEST_STEP, minlength=2 * WIDEST_STEP + 1),
        changes,
        home.sharps,
        sum(each.key.minor for each in sequences) / len(sequences),
        min(max(round(tempos[len(tempos) // 2], 2), 10), 600),
        one_key,
    )


def _fallback_states(sharps: int) -> Elements:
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
    """The negative log-likelihood of the elements of `score`, each given the one before.

    A transition backs off to the element's frequency, and that to a base distribution over its
    length and single pitches, both with Witten-Bell smoothing. So an unseen element is not
    impossible.
    """
    sequence = extract_elements(score)
    if not sequence:
        return Likelihood(0.0, 0, "element")
    elements = sequence.in_key(counts.home) if counts.one_key else sequence.elements
    known, wanted = counts.states.identities(), elements.identities()
    order = known.argsort()
    path = order[known[order].searchsorted(wanted).clip(max=len(order) - 1)]
    found = known[path] == wanted

    moves, variety = counts.transitions, np.count_nonzero(counts.occurrences)
    base = np.log(variety) + _base_log_probability(counts, elements)
    with np.errstate(divide="ignore"):
        seen = np.log(counts.occurrences[path] * found)
        alone = np.logaddexp(seen, base) - np.log(counts.occurrences.sum() + variety)
        pairs = np.log(moves.counts_of(path[:-1], path[1:]) * (found[:-1] & found[1:]))
    pseudo_counts = (moves.fan_out[path[:-1]] * found[:-1]).clip(1)
    total = moves.totals[path[:-1]] * found[:-1] + pseudo_counts
    after = np.logaddexp(pairs, np.log(pseudo_counts) + alone[1:]) - np.log(total)
    return Likelihood(-float(alone[0] + after.sum()), len(path), "element")


def _base_log_probability(counts: Counts, elements: Elements) -> Floats:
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
