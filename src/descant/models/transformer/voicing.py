"""Close-position voicings for an accompanying part, below the melody."""

from collections.abc import Iterable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from descant.models.transformer.quantized import LENGTHS, QuantizedScore, transposed_sets
from descant.score import Bools, Ints

_MOST_NOTES = 4
_CLEARANCE = 3  # semitones from the tune, so that no second is struck against it
_FLOOR = 45  # close chords below A2 are mud
_CLEAR = 48  # and they are clearer from C3 up
_MAX_TOP_MOVE = 4  # semitones that the top note moves
_LOOK_BACK = 8  # notes of a tune that is resting, or not yet written


def melody_between(music: QuantizedScore, start: int, end: int) -> Ints:
    """The pitches that the lead parts have from step `start` up to `end`, or else had last."""
    found = [np.zeros(0, np.int64)]
    for part in music.parts:
        if part.role == "lead":
            notes = part.between(start - int(LENGTHS[-1]), end)
            heard = notes[notes[:, 0] + LENGTHS[notes[:, 2]] > start]
            found.append((heard if len(heard) else notes[-_LOOK_BACK:])[:, 1])
    return np.concatenate(found)


def voicings(chord: Ints, allowed: Bools, voices: int, melody: Ints, last_top: int) -> Ints:
    """Rows of rising `allowed` pitches that spell `chord`, which is its tones and bass as bits.

    A chord with more tones than there are `voices` loses its fifth first. Where there is a choice,
    its top note stays near `last_top`.
    """
    tones, most = int(chord[0]), min(voices, _MOST_NOTES)
    if tones.bit_count() > most:
        tones &= ~int(transposed_sets(chord, 7)[1])
    members = np.flatnonzero(tones >> np.arange(128) % 12 & 1)
    rows: Ints = sliding_window_view(members, min(tones.bit_count(), most))
    rows = rows[allowed[rows].all(1)]
    apart = abs(rows[:, :, None] - melody)
    under = rows[:, -1] <= melody.min(initial=128) - _CLEARANCE
    no_seconds = ((apart == 0) | (apart >= _CLEARANCE)).all((1, 2))
    low, near = rows[:, 0], abs(rows[:, -1] - last_top) <= _MAX_TOP_MOVE
    masks = (low >= _FLOOR, under, no_seconds, low >= _CLEAR, near)
    return rows[apply_masks(np.ones(len(rows), bool), masks)]


def apply_masks(allowed: Bools, masks: Iterable[Bools]) -> Bools:
    """`allowed`, less what each of `masks` rules out, unless that would leave nothing."""
    for mask in masks:
        if (both := allowed & mask).any():
            allowed = both
    return allowed
