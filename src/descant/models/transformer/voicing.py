"""Voicings of complete chords for an accompanying part, below the melody."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from descant.arranging.constraints import PITCHES_IN_SET, apply_masks
from descant.models.transformer.quantized import LENGTHS, QuantizedScore
from descant.score import Bools, Ints
from descant.score.pitch_sets import transpose_sets

_MOST_NOTES = 4
_CLEARANCE = 3  # semitones from the tune, so that no second is struck against it
_FLOOR = 45  # A2; under it, even a close chord that starts with a fourth is unclear
_CLEAR = 48  # close chords are clearer from C3 up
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


def voicings(
    chord: Ints,
    allowed: Bools,
    voices: int,
    melody: Ints,
    last_top: int,
    can_strike: Callable[[list[int]], bool],
) -> Ints:
    """Rows of rising `allowed` pitches that spell `chord`, which is its tones and bass as bits.

    They are in close position or, if the player can strike none of those, in drop-2. A chord with
    more tones than there are `voices` loses its fifth first. Where there is a choice, the top note
    stays near `last_top`.
    """
    tones, most = int(chord[0]), min(voices, _MOST_NOTES)
    if tones.bit_count() > most:
        tones &= ~int(transpose_sets(chord[1], 7))
    close: Ints = sliding_window_view(
        PITCHES_IN_SET[tones].nonzero()[0], min(tones.bit_count(), most)
    )
    rows = _playable(close, allowed, can_strike)  # (voicings, notes)
    if not len(rows):
        dropped = np.column_stack([close[:, -2] - 12, close[:, :-2], close[:, -1]])
        rows = _playable(dropped[dropped[:, 0] >= 0], allowed, can_strike)
    apart = abs(rows[:, :, None] - melody)  # (voicings, notes, melody notes)
    under = rows[:, -1] <= melody.min(initial=128) - _CLEARANCE
    no_seconds = ((apart == 0) | (apart >= _CLEARANCE)).all((1, 2))
    low, near = rows[:, 0], abs(rows[:, -1] - last_top) <= _MAX_TOP_MOVE
    masks = (low >= _FLOOR, under, no_seconds, low >= _CLEAR, near)
    return rows[apply_masks(np.ones(len(rows), bool), masks)]


def _playable(rows: Ints, allowed: Bools, can_strike: Callable[[list[int]], bool]) -> Ints:
    rows = rows[allowed[rows].all(1)]
    playable: Bools = np.array([can_strike(row) for row in rows.tolist()], bool)
    return rows[playable]
