"""The rules for notes that one player strikes together. Pitches may come in any order."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

import numpy as np

from descant.score import DRUMS, Bools, Chord
from descant.score import general_midi as gm
from descant.theory.fretboard import STANDARD, Tuning, shapes

TIMPANI_DRUMS = 4
RETUNING_SECONDS = 6.0
"""How long a timpano must rest before it can sound another pitch."""
LONGEST_PHRASE_SECONDS = 16.0
"""The longest that a wind player goes without a gap of `BREATH_SECONDS`."""
BREATH_SECONDS = 0.1

_FINGERS = 5
_REACH, _FULL_HAND_REACH = 16, 14  # semitones: a tenth, and a ninth with four or five notes
# The lowest note that may have a second or a third close above it: C3 and A2. A guitar's G chord
# has a third on G2, and its thinner sound bears that.
_LOWEST_SECOND, _LOWEST_THIRD, _LOWEST_GUITAR_THIRD = 48, 45, 43
_BLOWN_CHORDS = (22, 61)  # the harmonica and the brass section


def drummer_can_play(pitches: Iterable[int]) -> bool:
    """Whether two hands and two feet can strike these drums, on one hi-hat that is open or shut.

    >>> drummer_can_play([36, 38, 42]), drummer_can_play([38, 42, 49])
    (True, False)
    """
    drums = {gm.ROLAND_DRUMS.get(pitch, pitch) for pitch in pitches}
    hands, feet = drums.intersection(gm.HAND_DRUMS), drums.intersection(gm.FOOT_DRUMS)
    return len(hands) <= 2 and len(feet) <= 2 and not {gm.CLOSED_HI_HAT, gm.OPEN_HI_HAT} <= drums


def pianist_can_play(pitches: Iterable[int]) -> bool:
    """Whether two hands, of five fingers and a tenth's reach, can strike these keys."""
    keys = sorted(set(pitches))
    return any(_one_hand(keys[:split]) and _one_hand(keys[split:]) for split in range(_FINGERS + 1))


def _one_hand(keys: list[int]) -> bool:
    reach = _REACH if len(keys) < 4 else _FULL_HAND_REACH
    return not keys or (len(keys) <= _FINGERS and keys[-1] - keys[0] <= reach)


def guitarist_can_play(pitches: Iterable[int], tuning: Tuning = STANDARD) -> bool:
    """Whether one hand can hold these pitches, each on a string of its own."""
    return bool(shapes(tuple(sorted(set(pitches))), tuning))


def can_play(program: int, pitches: Iterable[int], tuning: Tuning = STANDARD) -> bool:
    """Whether one player of `program`, or of `DRUMS`, can strike these pitches together."""
    if program == DRUMS:
        return drummer_can_play(pitches)
    if program in gm.KEYBOARDS:
        return pianist_can_play(pitches)
    if program in gm.GUITARS:
        return guitarist_can_play(pitches, tuning)
    if program in gm.WINDS and program not in _BLOWN_CHORDS:
        return len(set(pitches)) <= 1
    return program != gm.TIMPANI or len(set(pitches)) <= 2


def has_cluster(pitches: Iterable[int], chord: Chord | None = None) -> bool:
    """Whether three pitches lie a step from one another, and `chord` does not ask for that.

    Only a chord with an added second, fourth or ninth and no seventh does, for three of its tones.

    >>> has_cluster([65, 67, 69, 71], Chord(7, "13")), has_cluster([60, 62, 64], Chord(0, "add9"))
    (True, False)
    """
    notes = sorted(set(pitches))
    asked = chord.pitch_classes if chord and chord.tensions and chord.seventh is None else ()
    return any(
        middle - low <= 2
        and high - middle <= 2
        and not {low % 12, middle % 12, high % 12} <= {*asked}
        for low, middle, high in zip(notes, notes[1:], notes[2:], strict=False)
    )


def is_muddy(pitches: Iterable[int], program: int = 0) -> bool:
    """Whether two of the pitches make a second below C3, or a third below A2 (G2 on a guitar)."""
    lowest_third = _LOWEST_GUITAR_THIRD if program in gm.GUITARS else _LOWEST_THIRD
    return any(
        high - low <= 4 and low < (_LOWEST_SECOND if high - low <= 2 else lowest_third)
        for low, high in pairwise(sorted(set(pitches)))
    )


@lru_cache(maxsize=2**14)
def chord_faults(
    program: int, pitches: tuple[int, ...], chord: Chord | None = None, tuning: Tuning = STANDARD
) -> tuple[str, ...]:
    """The kinds of fault in `pitches` that are struck together under `chord`. Mostly there is none.

    >>> chord_faults(0, (36, 40, 43)), chord_faults(0, (36, 55, 60, 64))
    (('muddy',), ())
    """
    pitched = program != DRUMS and program not in gm.EFFECTS
    found = {
        "unplayable": not can_play(program, pitches, tuning),
        "cluster": pitched and has_cluster(pitches, chord),
        "muddy": pitched and is_muddy(pitches, program),
    }
    return tuple(kind for kind, broken in found.items() if broken)


@lru_cache(maxsize=2**12)
def can_add(
    program: int, struck: tuple[int, ...], chord: Chord | None = None, tuning: Tuning = STANDARD
) -> Bools:
    """A read-only mask of the 128 pitches that may join those already `struck` without a fault.

    >>> can_add(DRUMS, (38, 42))[[36, 49]].tolist()
    [True, False]
    """
    faults = chord_faults.__wrapped__  # 128 chords a call would crowd out its cache
    mask = np.array([not faults(program, (*struck, pitch), chord, tuning) for pitch in range(128)])
    mask.flags.writeable = False
    return mask
