"""A test of whether fine-tuning moved a model's riffs towards the songs that it was tuned on.

A lower loss does not show that: riffs are ranked by rules, which can hide a small change.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from descant import progress
from descant.models.riff.fields import BASS, GUITAR, ROOT, STRIKE, RiffSequence, sequence_of
from descant.models.riff.model import RiffModel
from descant.score import Floats, Key

_RIFFS, _BARS = 20, 2  # from each model, with the same seeds
_BINS = 13  # of each histogram: up to an octave, or to a dotted half note
_PERMUTATIONS, _SIGNIFICANCE = 1000, 0.05


class Adaptation(NamedTuple):
    """The distance of the riffs from the songs, from 0 to 1, before and after fine-tuning."""

    before: float
    after: float
    is_closer: bool
    """Whether the fall is more than chance, by a paired permutation test."""


def measure_adaptation(
    parent: RiffModel, tuned: RiffModel, songs: Sequence[RiffSequence]
) -> Adaptation:
    """Compare riffs of both models with `songs`, in rhythm, root movement and chord shapes."""
    target = np.mean([_histograms(song) for song in songs], axis=0)
    seeds = progress.tracked(range(_RIFFS), "Comparing riffs", _RIFFS)
    pairs = np.array([[_riff(model, seed) for model in (parent, tuned)] for seed in seeds])

    def distance(riffs: Floats) -> Floats:
        """The mean total variation distance of (..., riffs, histograms, bins) from the songs."""
        return np.asarray(np.abs(riffs.mean(-3) - target).sum(-1).mean(-1) / 2)

    before, after = distance(pairs[:, 0]), distance(pairs[:, 1])
    swaps = np.random.default_rng(0).integers(2, size=(_PERMUTATIONS, _RIFFS))
    seed = np.arange(_RIFFS)
    chance_gains = distance(pairs[seed, swaps]) - distance(pairs[seed, 1 - swaps])
    is_closer = np.mean(chance_gains >= before - after) < _SIGNIFICANCE
    return Adaptation(float(before), float(after), bool(is_closer))


def _riff(model: RiffModel, seed: int) -> Floats:
    riff = model.generate(seed=seed, bars=_BARS, key="A minor")
    return _histograms(sequence_of(riff, [[0], [1]], Key(0, minor=True)))


def _histograms(sequence: RiffSequence) -> Floats:
    """(4, `_BINS`): the guitar's gaps, root moves, chord sizes and lowest intervals, as shares."""
    steps = np.flatnonzero(sequence.fields[:, GUITAR] == STRIKE)
    chords = sequence.fields[steps, ROOT:BASS].astype(np.int64)
    features = np.diff(steps), np.abs(np.diff(chords[:, 0])), (chords > 0).sum(1), chords[:, 1]
    counts = np.array([np.bincount(each.clip(max=_BINS - 1), minlength=_BINS) for each in features])
    return np.asarray(counts / counts.sum(1, keepdims=True).clip(1))
