"""Sampling of rows field by field, under masks for key, range, fingering and copying."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from descant.arranging.constraints import (
    PITCHES,
    PITCHES_IN_SET,
    apply_masks,
    clashing_with,
    in_range,
    mask_of,
    playable_additions,
)
from descant.encodings.steps import Array
from descant.measures.copy_guard import LONGEST_COPY, CopyGuards
from descant.models.riff.fields import (
    BASS,
    BASS_PITCH,
    GUITAR,
    HOLD,
    MUTE,
    PARTS,
    ROOT,
    STRIKE,
    VALUES,
    RiffSequence,
)  # fmt: skip
from descant.models.riff.predictors import FieldPredictor, RowPredictor
from descant.models.sampling import sample
from descant.score import Bools
from descant.score.general_midi import GUITARS
from descant.score.pitch_sets import pitch_set
from descant.theory.fretboard import STANDARD, Tuning

HIGHEST = 76, 52
"""The top of the guitar's range, and of the bass's."""
_LONGEST_REST, _LONGEST_HOLD = 6, 16  # sixteenths; any longer, and the riff loses its drive
_BASS_GAP = 5  # semitones by which the bass stays under the guitar
_LOW_STRINGS = 16  # semitones above the lowest string, within which a figure starts
_WIDEST_INTERVAL = 16  # between neighbouring notes of a chord
_LOW_INTERVAL_LIMIT = 48  # below this pitch, nothing closer than a fourth lies on top of a note
_TOP_P = 0.97


@dataclass(frozen=True)
class RiffConstraints:
    """The constraints of a whole piece. The model's pitches sound `shift` semitones higher."""

    predictor: RowPredictor
    guards: CopyGuards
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
        return [in_range(low - self.shift, high - self.shift) for low, high in self.spans]

    @cached_property
    def in_key(self) -> Bools:
        """The pitches of `classes`."""
        return np.isin(PITCHES % 12, self.classes)


@dataclass(frozen=True)
class RowRequest:
    """What a row should be, as far as the masks allow."""

    row: Array | None = None
    """A row to play again."""
    roots: tuple[int, ...] = ()
    """Both strike, on one of these pitch classes and on the low strings."""


class RowSampler:
    """Fills `sequence` from `step` on. `fork` gives an independent copy to sample from."""

    def __init__(
        self,
        constraints: RiffConstraints,
        sequence: RiffSequence,
        step: int,
        top_lines: list[list[int]],
    ) -> None:
        self.constraints, self.sequence, self.step = constraints, sequence, step
        self.top_lines = top_lines
        """The latest top notes of the guitar and the bass."""
        self.read, self.state = 0, constraints.predictor.start
        self.nats = np.zeros(len(sequence))
        """For each step, the negative log-likelihood of its sampled choices."""
        self._predict_field: FieldPredictor | None = None

    def fork(self) -> "RowSampler":
        """An independent sampler that continues from here."""
        if self.step - self.read > 1:  # so that not every fork reads all that went before
            self._advance_to(self.step)
        other = copy.copy(self)
        other.sequence = RiffSequence(
            self.sequence.fields.copy(), self.sequence.places, self.sequence.condition
        )
        other.top_lines = [tops[-LONGEST_COPY:] for tops in self.top_lines]
        other.nats = self.nats.copy()
        return other

    def write_row(self, request: RowRequest = RowRequest()) -> None:
        """Write the next row."""
        fields, self._predict_field = self.sequence.fields, None
        row = fields[self.step]
        row[:] = fields[self.step - 1] if self.step else 0
        as_requested = self._guitar(row, request)
        self._bass(row, request, as_requested)
        self.step += 1

    def _advance_to(self, end: int) -> FieldPredictor:
        so_far = RiffSequence(
            self.sequence.fields[:end], self.sequence.places[:end], self.sequence.condition
        )
        predict_field, self.state = self.constraints.predictor.advance(
            so_far, self.read, self.state
        )
        self.read = end
        return predict_field

    def _draw(self, row: Array, field: int, *masks: Bools) -> int:
        """Fill in a field under the first of `masks`, and under each other that leaves a choice."""
        allowed = apply_masks(masks[0], masks[1:])
        value = int(allowed.argmax())
        if np.count_nonzero(allowed) > 1:
            self._predict_field = self._predict_field or self._advance_to(self.step + 1)
            logs, constraints = self._predict_field(row, field), self.constraints
            value = sample(
                logs,
                constraints.rng,
                allowed=allowed,
                temperature=constraints.temperature,
                top_p=_TOP_P,
            )
            self.nats[self.step] -= logs[value]
        row[field] = value
        return value

    def _original(self, part: int) -> Bools:
        """The top notes that would make no copy of a training piece."""
        return self.constraints.guards.original(self.top_lines[part])

    def _choose_action(
        self, row: Array, part: int, request: RowRequest, may_hold: bool = True
    ) -> int:
        """Choose whether an instrument rests, holds or strikes."""
        field = PARTS[part].start
        past = self.sequence.fields[max(self.step - _LONGEST_HOLD, 0) : self.step, field]
        possible = np.zeros(VALUES, bool)
        possible[[MUTE, STRIKE]] = True
        possible[HOLD] = may_hold and len(past) > 0 and past[-1] != MUTE
        if request.roots or request.row is not None:
            wanted = STRIKE if request.roots or request.row is None else request.row[field]
            row[field] = wanted if possible[wanted] else MUTE if may_hold else STRIKE
            return int(row[field])
        possible[MUTE] = past[-_LONGEST_REST:].any()
        possible[HOLD] &= (past == STRIKE).any()
        return self._draw(row, field, possible)

    def _guitar(self, row: Array, request: RowRequest) -> bool:
        """Fill in the guitar's fields, and return whether they are those of the requested row."""
        constraints, repeated = self.constraints, request.row
        if self._choose_action(row, 0, request) == STRIKE:
            original = self._original(0)
            if repeated is not None and original[repeated[ROOT:BASS].sum()]:
                row[ROOT:BASS] = repeated[ROOT:BASS]
            elif (original & constraints.ranges[0] & constraints.in_key).any():
                self._chord(row, original & constraints.ranges[0] & constraints.in_key, request)
            else:
                row[GUITAR] = MUTE
        if row[GUITAR] == STRIKE:
            self.top_lines[0].append(int(row[ROOT:BASS].sum()))
        return repeated is not None and bool((row[:BASS] == repeated[:BASS]).all())

    def _chord(self, row: Array, allowed: Bools, request: RowRequest) -> None:
        tuning = self.constraints.tuning
        reach = _LOW_STRINGS if tuning == STANDARD else 12  # one retunes to play the lowest notes
        low = (PITCHES + self.constraints.shift < tuning[0] + reach) | (not request.roots)
        chord = [self._draw(row, ROOT, allowed, PITCHES_IN_SET[pitch_set(request.roots)], low)]
        row[ROOT + 1 : BASS] = 0
        for field in range(ROOT + 1, BASS):
            fits = allowed & _fingerable(tuple(chord), self.constraints.shift, tuning)
            if not self.constraints.free:
                fits &= ~clashing_with(chord)
                if chord[-1] + self.constraints.shift < _LOW_INTERVAL_LIMIT:
                    fits[: chord[-1] + 5] = False
            intervals = np.roll(fits, -chord[-1])
            intervals[0] = True
            if not (interval := self._draw(row, field, intervals)):
                break
            chord.append(chord[-1] + interval)

    def _bass(self, row: Array, request: RowRequest, as_requested: bool) -> None:
        constraints, repeated = self.constraints, request.row
        chord = row[ROOT:BASS].cumsum()[: (row[GUITAR] != MUTE) * (BASS - ROOT)]
        agrees = ~clashing_with(chord.tolist()) | constraints.free
        kept = as_requested and repeated is not None and repeated[BASS_PITCH] == row[BASS_PITCH]
        if self._choose_action(row, 1, request, kept or agrees[row[BASS_PITCH]]) != STRIKE:
            return
        original = self._original(1)
        allowed = original & constraints.ranges[1] & constraints.in_key
        if repeated is not None and (original & (agrees | as_requested))[repeated[BASS_PITCH]]:
            row[BASS_PITCH] = repeated[BASS_PITCH]
        elif allowed.any():
            on_root = (row[ROOT] % 12 == PITCHES % 12) | (not request.roots)
            under = (int(row[ROOT]) - _BASS_GAP >= PITCHES) | constraints.free
            self._draw(row, BASS_PITCH, allowed, agrees, on_root, under)
        else:
            row[BASS] = MUTE
            return
        self.top_lines[1].append(int(row[BASS_PITCH]))


@lru_cache(maxsize=4096)
def _fingerable(chord: tuple[int, ...], shift: int, tuning: Tuning) -> Bools:
    """The pitches that a hand can add on top of `chord`."""
    sounding = tuple(pitch + shift for pitch in chord)
    above = in_range(sounding[-1] + 1, min(sounding[-1] + _WIDEST_INTERVAL, VALUES - 1 + shift))
    additions = playable_additions(GUITARS[0], sounding, above, tuning)
    return mask_of(pitch - shift for pitch in additions)
