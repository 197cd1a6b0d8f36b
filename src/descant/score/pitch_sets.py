"""Pitch-class sets as twelve bits, of which the lowest is C."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from descant.score.columns import Bools, Ints

CHROMATIC = 0xFFF
"""The set of all twelve pitch classes."""


def pitch_set(pitches: Iterable[int]) -> int:
    """The set of the pitch classes of `pitches`.

    >>> bin(pitch_set([60, 64, 67, 72]))
    '0b10010001'
    """
    return sum({1 << int(pitch) % 12 for pitch in pitches})


def pitch_sets(chords: Ints, tonic: Ints | int = 0) -> Ints:
    """The set of each of `chords` (..., voices), with `tonic` as the lowest bit. -1 is a rest."""
    degrees = (chords - np.asarray(tonic)[..., None]) % 12
    return np.asarray(np.bitwise_or.reduce((chords >= 0) << degrees, -1))


def members(sets: ArrayLike) -> Bools:
    """Whether each pitch class is in a set, or in each of an array of sets: (..., 12).

    >>> members(pitch_set([2, 7])).nonzero()[0].tolist()
    [2, 7]
    """
    return np.asarray(np.asarray(sets)[..., None] >> np.arange(12) & 1 == 1)


def transpose_sets(sets: ArrayLike, semitones: ArrayLike) -> Ints:
    """`sets` moved up by `semitones`. The two broadcast together.

    >>> int(transpose_sets(pitch_set([0, 11]), 2)) == pitch_set([1, 2])
    True
    """
    bits, shift = np.asarray(sets, np.int64), np.asarray(semitones) % 12
    return np.asarray((bits << shift | bits >> 12 - shift) & CHROMATIC)
