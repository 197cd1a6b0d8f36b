"""Writing rows one after another, under masks that keep every promise."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from descant.encodings.steps import Array
from descant.measures.copy_guard import LONGEST_COPY, CopyGuard
from descant.models.riff.readers import Reader, Speller
from descant.models.riff.takes import (
    BASS,
    BASS_PITCH,
    GUITAR,
    HOLD,
    MUTE,
    PARTS,
    ROOT,
    STRIKE,
    VALUES,
    Take,
)  # fmt: skip
from descant.models.sampling import sample
from descant.score import Bools
from descant.theory import CLASHES
from descant.theory.fretboard import STANDARD, Tuning, shapes

HIGHEST = 76, 52
"""The top of the guitar's range, and of the bass's."""
_PITCHES = np.arange(VALUES)
_CLASHES = CLASHES[_PITCHES[:, None] % 12, _PITCHES % 12]
_LONGEST_REST, _LONGEST_HOLD = 6, 16
_BASS_GAP, _LOW_STRINGS = 5, 16  # semitones
_MUDDY = 48  # below this pitch, nothing closer than a fourth lies on top of a note
_TOP_P = 0.97


@dataclass(frozen=True)
class Rules:
    """What holds for a whole piece. Pitches are the model's, which sound `shift` higher."""

    reader: Reader
    guards: Sequence[CopyGuard]
    rng: np.random.Generator
    temperature: float
    shift: int
    classes: tuple[int, ...]
    """The pitch classes that may be played."""
    spans: Sequence[tuple[int, int]]
    """The lowest and highest pitch that the guitar and the bass may sound."""
    free: bool
    """If not, no chord has a semitone or tritone, and the bass lies under it and makes none."""
    tuning: Tuning = STANDARD

    @cached_property
    def ranges(self) -> list[Bools]:
        """The guitar's and the bass's pitches."""
        sounds = _PITCHES + self.shift
        return [(sounds >= low) & (sounds <= high) for low, high in self.spans]

    @cached_property
    def in_key(self) -> Bools:
        """The pitches of `classes`."""
        return np.isin(_PITCHES % 12, self.classes)


@dataclass(frozen=True)
class Wish:
    """What a row should be, as far as the masks let it."""

    row: Array | None = None
    """A row to play again."""
    roots: tuple[int, ...] = ()
    """Both strike, on one of these pitch classes and on the low strings."""


class Player:
    """Fills `take` from `step` on. `fork` tries something out without changing this one."""

    def __init__(self, rules: Rules, take: Take, step: int, heard: list[list[int]]) -> None:
        self.rules, self.take, self.step = rules, take, step
        self.heard = heard
        """The latest top notes of the guitar and the bass."""
        self.read, self.state = 0, rules.reader.start
        self.nats = 0.0
        """The surprise of the choices that were drawn."""
        self._speller: Speller | None = None

    def fork(self) -> "Player":
        """A player that goes on from here by itself."""
        if self.step - self.read > 1:  # so that not every fork reads all that went before
            self._catch_up(self.step)
        other = copy.copy(self)
        other.take = Take(self.take.fields.copy(), self.take.places, self.take.mood)
        other.heard, other.nats = [tops[-LONGEST_COPY:] for tops in self.heard], 0.0
        return other

    def play(self, wish: Wish = Wish()) -> None:
        """Write the next row."""
        fields, self._speller = self.take.fields, None
        row = fields[self.step]
        row[:] = fields[self.step - 1] if self.step else 0
        as_wished = self._guitar(row, wish)
        self._bass(row, wish, as_wished)
        self.step += 1

    def _catch_up(self, end: int) -> Speller:
        so_far = Take(self.take.fields[:end], self.take.places[:end], self.take.mood)
        speller, self.state = self.rules.reader.advance(so_far, self.read, self.state)
        self.read = end
        return speller

    def _draw(self, row: Array, field: int, *masks: Bools) -> int:
        """Fill in a field under the first of `masks`, and under each other that leaves a choice."""
        allowed = masks[0]
        for mask in masks[1:]:
            allowed = allowed & mask if (allowed & mask).any() else allowed
        value = int(allowed.argmax())
        if allowed.sum() > 1:
            self._speller = self._speller or self._catch_up(self.step + 1)
            logs, rules = self._speller(row, field), self.rules
            value = sample(
                logs, rules.rng, allowed=allowed, temperature=rules.temperature, top_p=_TOP_P
            )
            self.nats -= float(logs[value])
        row[field] = value
        return value

    def _unheard(self, part: int) -> Bools:
        """The top notes that would make no copy of a training piece."""
        banned = [guard.banned(self.heard[part]) for guard in self.rules.guards]
        return np.asarray(~np.any([np.zeros(VALUES, bool), *banned], axis=0))

    def _act(self, row: Array, part: int, wish: Wish, may_hold: bool = True) -> int:
        """Choose whether an instrument rests, holds or strikes."""
        field = PARTS[part].start
        past = self.take.fields[max(self.step - _LONGEST_HOLD, 0) : self.step, field]
        possible = np.zeros(VALUES, bool)
        possible[[MUTE, STRIKE]] = True
        possible[HOLD] = may_hold and len(past) > 0 and past[-1] != MUTE
        if wish.roots or wish.row is not None:
            wanted = STRIKE if wish.roots or wish.row is None else wish.row[field]
            row[field] = wanted if possible[wanted] else MUTE if may_hold else STRIKE
            return int(row[field])
        possible[MUTE] = past[-_LONGEST_REST:].any()
        possible[HOLD] &= (past == STRIKE).any()
        return self._draw(row, field, possible)

    def _guitar(self, row: Array, wish: Wish) -> bool:
        """Fill in the guitar's fields, and say whether they are those of the wished row."""
        rules, again = self.rules, wish.row
        if self._act(row, 0, wish) == STRIKE:
            unheard = self._unheard(0)
            if again is not None and unheard[again[ROOT:BASS].sum()]:
                row[ROOT:BASS] = again[ROOT:BASS]
            elif (unheard & rules.ranges[0] & rules.in_key).any():
                self._chord(row, unheard & rules.ranges[0] & rules.in_key, wish)
            else:
                row[GUITAR] = MUTE
        if row[GUITAR] == STRIKE:
            self.heard[0].append(int(row[ROOT:BASS].sum()))
        return again is not None and bool((row[:BASS] == again[:BASS]).all())

    def _chord(self, row: Array, allowed: Bools, wish: Wish) -> None:
        tuning = self.rules.tuning
        reach = _LOW_STRINGS if tuning == STANDARD else 12  # one retunes to play the lowest notes
        low = (_PITCHES + self.rules.shift < tuning[0] + reach) | (not wish.roots)
        chord = [self._draw(row, ROOT, allowed, np.isin(_PITCHES % 12, wish.roots), low)]
        row[ROOT + 1 : BASS] = 0
        for field in range(ROOT + 1, BASS):
            fits = allowed & _fingerable(tuple(chord), self.rules.shift, tuning)
            if not self.rules.free:
                fits &= ~_CLASHES[chord].any(axis=0)
                if chord[-1] + self.rules.shift < _MUDDY:
                    fits[: chord[-1] + 5] = False
            intervals = np.roll(fits, -chord[-1])
            intervals[0] = True
            if not (interval := self._draw(row, field, intervals)):
                break
            chord.append(chord[-1] + interval)

    def _bass(self, row: Array, wish: Wish, as_wished: bool) -> None:
        rules, again = self.rules, wish.row
        chord = row[ROOT:BASS].cumsum()[: (row[GUITAR] != MUTE) * (BASS - ROOT)]
        agrees = ~_CLASHES[chord].any(axis=0) | rules.free
        kept = as_wished and again is not None and again[BASS_PITCH] == row[BASS_PITCH]
        if self._act(row, 1, wish, kept or agrees[row[BASS_PITCH]]) != STRIKE:
            return
        unheard = self._unheard(1)
        allowed = unheard & rules.ranges[1] & rules.in_key
        if again is not None and (unheard & (agrees | as_wished))[again[BASS_PITCH]]:
            row[BASS_PITCH] = again[BASS_PITCH]
        elif allowed.any():
            on_root = (row[ROOT] % 12 == _PITCHES % 12) | (not wish.roots)
            under = (int(row[ROOT]) - _BASS_GAP >= _PITCHES) | rules.free
            self._draw(row, BASS_PITCH, allowed, agrees, on_root, under)
        else:
            row[BASS] = MUTE
            return
        self.heard[1].append(int(row[BASS_PITCH]))


@lru_cache(maxsize=4096)
def _fingerable(chord: tuple[int, ...], shift: int, tuning: Tuning) -> Bools:
    """The pitches that a hand can add on top of `chord`."""
    mask = np.zeros(VALUES, bool)
    for pitch in range(chord[-1] + 1, min(chord[-1] + 17, VALUES)):
        mask[pitch] = bool(shapes(tuple(each + shift for each in (*chord, pitch)), tuning))
    return mask
