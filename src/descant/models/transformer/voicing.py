"""Whole chords for a part that accompanies: in close position, under the tune."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from descant.models.transformer.sheet import LENGTHS, Sheet, turned
from descant.score import Bools, Ints

_MOST_NOTES = 4
_CLEARANCE = 3  # semitones from the tune, so that no second is struck against it
_FLOOR = 45  # close chords below A2 are mud
_CLEAR = 48  # and they are clearer from C3 up
_REACH = 4  # semitones that the top note moves
_LOOK_BACK = 8  # notes of a tune that is resting, or not yet written


def tune_between(sheet: Sheet, start: int, end: int) -> Ints:
    """The pitches that the lead parts have from step `start` up to `end`, or else had last."""
    found = [np.zeros(0, np.int64)]
    for part in sheet.parts:
        if part.role == "lead":
            notes = part.between(start - int(LENGTHS[-1]), end)
            heard = notes[notes[:, 0] + LENGTHS[notes[:, 2]] > start]
            found.append((heard if len(heard) else notes[-_LOOK_BACK:])[:, 1])
    return np.concatenate(found)


def voicings(chord: Ints, allowed: Bools, voices: int, tune: Ints, last_top: int) -> Ints:
    """Rows of rising `allowed` pitches that spell `chord`, which is its tones and bass as bits.

    A chord with more tones than there are `voices` loses its fifth first. Where there is a choice,
    its top note stays near `last_top`.
    """
    tones, most = int(chord[0]), min(voices, _MOST_NOTES)
    if tones.bit_count() > most:
        tones &= ~int(turned(chord, 7)[1])
    members = np.flatnonzero(tones >> np.arange(128) % 12 & 1)
    rows: Ints = sliding_window_view(members, min(tones.bit_count(), most))
    rows = rows[allowed[rows].all(1)]
    apart = abs(rows[:, :, None] - tune)
    under = rows[:, -1] <= tune.min(initial=128) - _CLEARANCE
    no_seconds = ((apart == 0) | (apart >= _CLEARANCE)).all((1, 2))
    low, near = rows[:, 0], abs(rows[:, -1] - last_top) <= _REACH
    wishes = (low >= _FLOOR, under, no_seconds, low >= _CLEAR, near)
    return rows[narrowed(np.ones(len(rows), bool), wishes)]


def narrowed(allowed: Bools, wishes: Iterable[Bools]) -> Bools:
    """`allowed`, less what each of `wishes` rules out, unless that would leave nothing."""
    for wish in wishes:
        if (both := allowed & wish).any():
            allowed = both
    return allowed
