"""Masks over the 128 MIDI pitches, by which generators keep to key, range and playability."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np

from descant.errors import DescantError
from descant.score import DRUMS, Bools, parse_pitch
from descant.score import general_midi as gm
from descant.score.pitch_sets import CHROMATIC, members
from descant.theory import CLASHES
from descant.theory.fretboard import STANDARD, Tuning
from descant.theory.playability import chord_faults

PITCHES = np.arange(128)
PITCHES_IN_SET: Bools = members(np.arange(CHROMATIC + 1))[:, PITCHES % 12]
"""(4096, 128): for each pitch-class set, the mask of its pitches."""
MOST_CRASHES, CRASH_WINDOW_BARS = 2, 5
"""A drummer strikes at most so many crash cymbals in any so many bars."""

_HIGHEST_BASS, _LOWEST_LEAD = 60, 55  # C4 and G3; either role still keeps two octaves
_PITCH_NAME = r"[A-Ga-g][#b♯♭]{0,2}(?:-1|[0-9])|[0-9]{1,3}"


def apply_masks(allowed: Bools, masks: Iterable[Bools]) -> Bools:
    """`allowed` narrowed by each of `masks` in turn. A mask that would leave nothing is skipped.

    >>> apply_masks(in_range(60, 64), [in_range(70, 80), in_range(63, 80)]).nonzero()[0].tolist()
    [63, 64]
    """
    for mask in masks:
        if (both := allowed & mask).any():
            allowed = both
    return allowed


def in_range(low: int, high: int) -> Bools:
    """The pitches from `low` to `high`, both included."""
    return np.asarray((low <= PITCHES) & (high >= PITCHES))


def clashing_with(pitches: Iterable[int]) -> Bools:
    """The pitches a semitone or a tritone from any of `pitches`, in any octave."""
    classes = np.asarray(CLASHES[[pitch % 12 for pitch in pitches]].any(axis=0))
    return np.asarray(classes[PITCHES % 12])


@cache
def role_range(role: str, program: int) -> tuple[int, int]:
    """The lowest and highest pitch of `program`, or of `DRUMS`, when it plays `role`."""
    low, high = gm.KIT_RANGE if program == DRUMS else gm.compass(program)[:2]
    if role == "bass":
        return low, min(high, max(low + 24, _HIGHEST_BASS))
    if role == "lead":
        return max(low, min(high - 24, _LOWEST_LEAD)), high
    return low, high


def parse_range(text: str) -> tuple[int, int]:
    """Read the lowest and highest pitch of `--range`.

    >>> parse_range("E1-G3"), parse_range("28 to 55")
    ((28, 55), (28, 55))
    """
    pattern = rf"\s*({_PITCH_NAME})\s*(?:[-–—:,]|\.\.|to|\s)\s*({_PITCH_NAME})\s*"
    if found := re.fullmatch(pattern, text):
        low, high = (int(p) if p.isdecimal() else parse_pitch(p) for p in found.groups())
        if low <= high <= 127:
            return low, high
    raise DescantError(
        f'--range is "{text}". Give the lowest and highest pitch, like E1-G3 or 28-55.'
    )


def playable_additions(
    program: int, struck: tuple[int, ...], allowed: Bools, tuning: Tuning = STANDARD
) -> Iterator[int]:
    """Those `allowed` pitches that one player can add to `struck` without a fault, lowest first.

    It is lazy, since finding a guitar's fingering is slow and a sampler often needs only the first.
    """
    for pitch in allowed.nonzero()[0].tolist():
        if not chord_faults(program, (*struck, pitch), None, tuning):
            yield pitch


def mask_of(pitches: Iterable[int]) -> Bools:
    """The mask that allows just `pitches`."""
    mask = np.zeros(len(PITCHES), bool)
    mask[list(pitches)] = True
    return mask
