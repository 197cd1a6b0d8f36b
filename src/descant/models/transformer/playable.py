"""The shared rules of playability, as masks for the notes that one part strikes."""

from collections.abc import Iterator

from descant.arranging.constraints import (
    CRASH_WINDOW_BARS,
    MOST_CRASHES,
    mask_of,
    playable_additions,
)
from descant.models.transformer.part_specs import PartSpec
from descant.models.transformer.quantized import QuantizedPart, QuantizedScore
from descant.models.transformer.step_grid import QUARTER
from descant.score import DRUMS, Bools
from descant.score import general_midi as gm
from descant.theory.playability import TIMPANI_DRUMS, chord_faults
from descant.theory.playability.rules import RETUNING_SECONDS

_NO_CRASH = ~mask_of(gm.CRASHES)
_NO_PEDAL, _NO_OPEN_HI_HAT = ~mask_of([gm.PEDAL_HI_HAT]), ~mask_of([gm.OPEN_HI_HAT])
_HANDS = 2
_RECENT_NOTES = 512  # of the part before the passage: more than five bars of any drummer


class Playability:
    """What the player of one passage can still strike, updated note by note."""

    def __init__(self, music: QuantizedScore, part: QuantizedPart, spec: PartSpec, start: int):
        self.music, self.spec = music, spec
        self.right_hand = [each for each in music.parts if spec.left_hand and each.role == "lead"]
        self.is_new_drummer = spec.program == DRUMS and spec.is_new
        self.step = -1
        self.struck: tuple[int, ...] = ()
        self.last_struck: dict[int, int] = {}
        """By pitch, the step of its latest note."""
        self.crashes: list[int] = []
        """The step of each crash."""
        if spec.program in (DRUMS, gm.TIMPANI):
            for step, pitch in part.between(0, start)[-_RECENT_NOTES:, :2].tolist():
                self.record(step, pitch)

    def record(self, step: int, pitch: int) -> None:
        """Update the state with a note."""
        self.struck = (*self._struck(step), pitch)
        self.step = self.last_struck[pitch] = step
        if self.spec.program == DRUMS and pitch in gm.CRASHES:
            self.crashes.append(step)

    def available(self, step: int) -> Iterator[Bools]:
        """The masks that follow from earlier steps: on crashes, the hi-hat pedal and timpani."""
        if self.is_new_drummer and not self._may_accent(step):
            yield _NO_CRASH
        if self.is_new_drummer and step - self.last_struck.get(gm.PEDAL_HI_HAT, -QUARTER) < QUARTER:
            yield _NO_PEDAL
        if len(self.crashes) >= MOST_CRASHES:
            bars_ago = self._bar(step) - self._bar(self.crashes[-MOST_CRASHES])
            if bars_ago < CRASH_WINDOW_BARS:
                yield _NO_CRASH
        if self.spec.program == gm.TIMPANI:
            retuning = RETUNING_SECONDS * self.music.tempos[self._bar(step)] / 60 * QUARTER
            busy = [pitch for pitch, last in self.last_struck.items() if step - last <= retuning]
            if len(busy) >= TIMPANI_DRUMS:
                yield mask_of(busy)

    def additions(self, step: int, allowed: Bools) -> Iterator[int]:
        """Those `allowed` pitches that can join what is already struck on `step`."""
        for mask in self.available(step):
            allowed = allowed & mask
        struck = self._struck(step)
        if self.is_new_drummer and gm.PEDAL_HI_HAT in struck:
            allowed = allowed & _NO_OPEN_HI_HAT
        if self.spec.program == DRUMS and sum(pitch in gm.HAND_DRUMS for pitch in struck) >= _HANDS:
            # Or a tambourine or cowbell would stand in for each cymbal that lacks a hand.
            allowed = allowed & mask_of(() if self.spec.is_new else self.last_struck)
        return playable_additions(self.spec.program, struck, allowed, self.spec.tuning)

    def can_strike(self, pitches: list[int]) -> bool:
        """Whether `pitches` make a chord that is playable and clear."""
        return not chord_faults(self.spec.program, tuple(pitches), None, self.spec.tuning)

    def _may_accent(self, step: int) -> bool:
        """Whether `step` starts a pair of bars, which is where a new drummer's few crashes go."""
        bar = self._bar(step)
        return bool(step == self.music.lines[bar] and (bar - self.music.pickup) % 2 == 0)

    def _struck(self, step: int) -> tuple[int, ...]:
        if step == self.step:
            return self.struck
        others = (part.between(step, step + 1)[:, 1].tolist() for part in self.right_hand)
        return tuple(pitch for pitches in others for pitch in pitches)

    def _bar(self, step: int) -> int:
        return int(self.music.lines.searchsorted(step, side="right")) - 1
