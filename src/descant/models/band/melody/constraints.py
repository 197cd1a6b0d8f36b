"""Masks and biases on the pitches of a tune: its scale, its chords, its cadences and its peak.

All weights multiply the chain's probabilities. What is ruled out keeps a tiny weight, so that a
tune can be written over any chords.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.models.band.avoid import Avoid
from descant.models.band.grid import QUARTER
from descant.models.band.melody import pitch
from descant.models.band.melody.windows import chord_ticks
from descant.score import Bools, Chord, Floats, Ints, Key, Meter
from descant.score.key import PENTATONIC_SCALES
from descant.score.pitch_sets import members, pitch_set
from descant.theory.chord_scales import (
    AVOID_NOTE,
    CHROMATIC,
    OTHER_CHORD_TONE,
    ROOT,
    TENSION,
    note_functions,
)

RULED_OUT = 1e-7
# By salience and function. The counts allow appoggiaturas, which a band would play against.
_CONSONANCE = np.array(
    [
        [1, 1, 1, 1, 1.0, 1.0, 1.0],
        [1, 1, 1, 1, 1.0, 1.0, 0.6],
        [1, 1, 1, 1, 1.0, 0.4, RULED_OUT],
        [1, 1, 1, 1, 0.7, RULED_OUT, RULED_OUT],
    ]
)
_LEAP_FROM = np.array([1, 1, 1, 1, 0.7, 0.1, RULED_OUT])  # by the function of the note left
_HELD_TENSION = 0.35  # for a long note or a tune's first, in other styles than those of sevenths
_RUB = 0.35  # a stressed major seventh or raised fourth, which the band would play against
_LEAP_OVER_A_FIFTH = (0.15, 0.45, 1.5)  # by the whole quarters that a singer has to prepare it
_SEMITONE, _WIDE_LEAP = 1.45, 0.75  # these make up for the steps that the other masks rule out
_AWKWARD_LEAP = 0.03  # a tritone, a seventh or an augmented second, which are hard to sing
_OUTSIDE_PENTATONIC = 0.3  # for the two degrees that make semitones, unless the chord has them
_BLUES_CHORD_TONE = 0.25  # outside the blues scale, such as the major third
_FLAT_FIFTH = 6  # the one passing note of the blues scale
_CHROMATIC_TONE = 1.5  # a chord tone from outside the key is what makes that chord heard
_ON_THE_TONIC = 0.15  # for a phrase that should ask a question
_ON_A_TENSION = 0.15  # for the last note of a phrase


@dataclass(frozen=True)
class TuneRules:
    """What holds for all the tunes of a song."""

    key: Key
    meter: Meter
    scale: str
    """One of the `TUNE_SCALES` of a style."""
    chromatic: bool
    """Whether passing notes may leave the chord's scale."""
    holds_tensions: bool
    """Whether ninths and sixths are as good to dwell on as chord tones."""
    avoid: Avoid


@dataclass(frozen=True)
class NoteContexts:
    """The notes of a section before they have pitches, and the pitches that they may have."""

    rules: TuneRules
    start: Ints
    end: Ints
    changes: Ints
    """The tick of each of `chords`."""
    chords: list[Chord]
    pitches: Ints

    @cached_property
    def _functions_by_chord(self) -> Ints:
        blues = self.rules.scale == "blues"
        table = np.array([note_functions(chord, self.rules.key, blues) for chord in self.chords])
        return table[:, self.pitches % 12]

    @cached_property
    def functions(self) -> Ints:
        """The function of each pitch over each note's chord: (notes, pitches)."""
        return np.asarray(self._at_notes(self._functions_by_chord))

    @cached_property
    def _under_chord_tone(self) -> Bools:
        """Whether each pitch lies a semitone under a tone of each chord."""
        tones = np.array([members(pitch_set(chord.pitch_classes)) for chord in self.chords])
        return np.asarray(tones[:, (self.pitches + 1) % 12])

    def _at_notes(self, by_chord: NDArray[Any]) -> NDArray[Any]:
        rows = self.changes.searchsorted(chord_ticks(self.start, self.end), side="right") - 1
        return by_chord.take(rows.clip(0), axis=0)

    @cached_property
    def salience(self) -> Ints:
        """The salience of each note."""
        return pitch.salience(self.start, self.end, self.rules.meter)

    @property
    def degrees(self) -> Ints:
        """Each pitch's semitones above the tonic, within an octave."""
        return (self.pitches - self.rules.key.tonic) % 12

    def note_weights(self) -> Floats:
        """How well each pitch suits each note's chord and the scale: (notes, pitches)."""
        rules, functions = self.rules, self.functions
        weights = _CONSONANCE[self.salience[:, None], functions]
        in_chord = functions <= OTHER_CHORD_TONE
        long = (self.end - self.start > QUARTER)[:, None]
        weights[(functions == AVOID_NOTE) & long] = RULED_OUT
        exposed = (self.salience == pitch.HELD) | (
            np.arange(len(self.start)) == self.start.searchsorted(0)
        )
        weights[~in_chord & exposed[:, None]] *= 1 if rules.holds_tensions else _HELD_TENSION
        wrong_third = [
            (self.pitches - c.root) % 12 == (4 if c.third == 3 else -1) for c in self.chords
        ]
        weights[self._at_notes(np.array(wrong_third)) & ~in_chord] = RULED_OUT
        weights[(functions == CHROMATIC) & (long | (not rules.chromatic))] = RULED_OUT
        rubs = self._at_notes(self._under_chord_tone) & (functions == TENSION)
        weights[rubs & (self.salience >= pitch.STRESSED)[:, None]] *= (
            1 if rules.scale == "blues" else _RUB
        )
        if rules.scale == "blues":
            weights[(functions == CHROMATIC) & (self.degrees != _FLAT_FIFTH)] = RULED_OUT
            weights[in_chord & ~np.isin(self.degrees, PENTATONIC_SCALES[True])] *= _BLUES_CHORD_TONE
        else:
            weights[in_chord & ~np.isin(self.pitches % 12, rules.key.scale)] *= _CHROMATIC_TONE
        if rules.scale == "pentatonic" and not rules.key.is_modal:
            outside = ~np.isin(self.degrees, PENTATONIC_SCALES[rules.key.minor])
            weights[outside & ~in_chord] *= _OUTSIDE_PENTATONIC

        # A note that is held into later chords must suit those too.
        ends = np.append(self.changes[1:], self.end.max())
        overlap = np.minimum(self.end[:, None], ends) - np.maximum(
            self.start[:, None], self.changes
        )
        clashes = (overlap > QUARTER) @ (self._functions_by_chord >= AVOID_NOTE)
        weights[clashes] *= RULED_OUT
        weights[:, rules.avoid.beside([])[self.pitches]] = 0
        return np.asarray(weights)

    def move_weights(self) -> Floats:
        """How well each move leads into each note: (notes, pitch left, pitch reached)."""
        size = np.abs(self.pitches - self.pitches[:, None])
        left = np.roll(self.functions, 1, axis=0)
        left[0] = ROOT
        widest_step = 3 if self.rules.scale == "blues" else 2
        leaps = np.where(left[:, :, None] == CHROMATIC, size != 1, size > widest_step)
        weights = np.where(leaps, _LEAP_FROM[left][:, :, None], 1.0)
        weights[(left[:, :, None] == AVOID_NOTE) & (size == 0)] *= _LEAP_FROM[TENSION]
        low = np.minimum(self.pitches, self.pitches[:, None]) - self.rules.key.tonic
        augmented = (size == 3) & np.isin(low % 12, (8, 1) if self.rules.key.minor else (8,))
        weights[:, np.isin(size, (6, 10, 11)) | augmented] *= _AWKWARD_LEAP
        weights[:, size == 1] *= _SEMITONE if self.rules.scale == "diatonic" else 1
        weights[:, size > 4] *= _WIDE_LEAP
        weights[(self.functions == CHROMATIC)[:, None, :] & (size > 2)] *= _AWKWARD_LEAP
        quarters = np.diff(self.start, prepend=-4 * QUARTER) // QUARTER
        weights[:, size > 7] *= np.take(_LEAP_OVER_A_FIFTH, quarters, mode="clip")[:, None]
        weights[-1, size > 5] *= _AWKWARD_LEAP  # a cadence arrives by a step or a small leap
        if self.rules.avoid.melodic:
            banned = np.array([self.rules.avoid.after([p]) for p in self.pitches.tolist()])
            weights[1:, banned[:, self.pitches]] *= RULED_OUT
        return weights

    def cadence_weights(self, note: int, *, closed: bool) -> Floats:
        """Weights for the last note of a phrase: the tonic if it is `closed`, or else another."""
        functions, is_tonic = self.functions[note], self.degrees == 0
        in_chord = functions <= OTHER_CHORD_TONE
        if closed and (is_tonic & in_chord).any():
            return np.where(is_tonic, 1, RULED_OUT)
        stable = np.select([in_chord, functions == TENSION], [1, _ON_A_TENSION], RULED_OUT)
        return np.asarray(stable * np.where(is_tonic, _ON_THE_TONIC, 1))
