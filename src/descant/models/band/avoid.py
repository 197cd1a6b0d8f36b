"""The intervals and note patterns that a user forbids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from descant.errors import DescantError
from descant.score import Bools, parse_pitch
from descant.score.key import NOTE_NAME, fifths_of, plain_accidentals

_SHORT = ("P1", "m2", "M2", "m3", "M3", "P4", "TT", "P5", "m6", "M6", "m7", "M7", "P8")
_LONG = (
    "unison", "minor second", "major second", "minor third", "major third", "perfect fourth",
    "tritone", "perfect fifth", "minor sixth", "major sixth", "minor seventh", "major seventh",
    "octave",
)  # fmt: skip
_NAMES: dict[str, tuple[int, ...]] = {name: (size,) for size, name in enumerate(_LONG)} | {
    "semitone": (1,), "half step": (1,), "whole tone": (2,), "whole step": (2,), "second": (1, 2),
    "third": (3, 4), "fourth": (5,), "fifth": (7,), "sixth": (8, 9), "seventh": (10, 11),
    "augmented fourth": (6,), "diminished fifth": (6,), "p4": (5,), "p5": (7,), "p8": (12,),
    "tt": (6,),
}  # fmt: skip
_ORDINALS = {
    "2nd": "second", "3rd": "third", "4th": "fourth", "5th": "fifth", "6th": "sixth",
    "7th": "seventh",
}  # fmt: skip
_PITCHES = np.arange(128)


@dataclass
class Avoid:
    """What no part may play. Melodic rules apply to the top note of chords."""

    melodic: set[int] = field(default_factory=set)
    harmonic: set[int] = field(default_factory=set)
    notes: list[list[Bools]] = field(default_factory=list)
    """Patterns of notes, each note as a mask of the 128 pitches."""
    moves: list[list[int]] = field(default_factory=list)
    """Patterns of signed intervals."""

    def __bool__(self) -> bool:
        return bool(self.melodic or self.harmonic or self.notes or self.moves)

    @cached_property
    def pitch_classes(self) -> frozenset[int]:
        """The pitch classes that are ruled out in every octave."""
        by_octave = self.beside([])[:120].reshape(-1, 12)
        return frozenset(np.flatnonzero(by_octave.all(axis=0)).tolist())

    def after(self, history: Sequence[int]) -> Bools:
        """The pitches that may not follow the line `history`."""
        banned = np.zeros(128, bool)
        if history and self.melodic:
            banned |= _spans(np.abs(_PITCHES - history[-1]), self.melodic)
        for *before, last in self.notes:
            recent = history[len(history) - len(before) :]
            if len(history) >= len(before) and all(map(np.ndarray.__getitem__, before, recent)):
                banned |= last
        for *moves, move in self.moves:
            if len(history) > len(moves) and np.diff(history[-len(moves) - 1 :]).tolist() == moves:
                banned |= history[-1] + move == _PITCHES
        return banned

    def beside(self, sounding: Sequence[int]) -> Bools:
        """The pitches that may not sound together with those `sounding`."""
        banned = np.zeros(128, bool)
        for pitch in sounding if self.harmonic else ():
            banned |= _spans(np.abs(_PITCHES - pitch), self.harmonic)
        for only, *rest in self.notes:
            banned |= only & (not rest)
        return banned


def _spans(distances: np.ndarray, sizes: set[int]) -> Bools:
    """Whether each distance is one of `sizes`, or one of them and some octaves."""
    fits = [(distances >= n) & ((distances - n) % 12 == 0) if n else distances == 0 for n in sizes]
    return np.asarray(np.any(fits, axis=0))


def parse_avoid(text: str) -> Avoid:
    """Read a list such as "tritone, melodic m2, C E G, +2 +2 -4"."""
    avoid = Avoid()
    for item in filter(None, map(str.strip, re.split("[,;]", plain_accidentals(text)))):
        words = re.split(r"[\s_]+|(?<=[^\s])-(?=[A-Za-z])", item)
        scope = words.pop(0).lower() if words[0].lower() in ("melodic", "harmonic") else ""
        if sizes := _interval(words):
            if scope != "harmonic":
                avoid.melodic.update(sizes)
            if scope != "melodic":
                avoid.harmonic.update(sizes)
        elif words and all(re.fullmatch(r"[+-]?[0-9]{1,2}", word) for word in words):
            avoid.moves.append([int(word) for word in words])
        elif words and all(re.fullmatch(rf"{NOTE_NAME}[0-9]?", word) for word in words):
            avoid.notes.append([_note(word) for word in words])
        else:
            raise DescantError(
                f'--avoid cannot read "{item}". Separate by commas intervals (tritone, m2, '
                '"melodic octave", 6), notes in a row ("C E G") or moves ("+2 +2 -4").'
            )
    return avoid


def _interval(words: list[str]) -> tuple[int, ...]:
    plain = " ".join(words)
    if plain in _SHORT:
        return (_SHORT.index(plain),)
    if re.fullmatch("[0-9]{1,2}", plain):
        return (int(plain),)
    plain = " ".join(_ORDINALS.get(word, word) for word in plain.lower().removesuffix("s").split())
    return _NAMES.get(plain, ())


def _note(word: str) -> Bools:
    if word[-1].isdigit():
        return np.asarray(parse_pitch(word) == _PITCHES)
    return np.asarray(fifths_of(word) * 7 % 12 == _PITCHES % 12)
