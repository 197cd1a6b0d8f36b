"""Biases added to the network's logits, in nats: against clashes, towards register and density.

Sampled notes err more often than real ones, and each error misleads the notes after it. These
biases reduce the most audible errors. Hard constraints are in `masks`, and what only shows in a
whole passage is left to `ranking`.
"""

import math

import numpy as np

from descant.arranging.constraints import PITCHES
from descant.models.transformer.feature_builder import FeatureBuilder, PartSpan
from descant.models.transformer.features import CANDIDATES, CUE, ONSETS, STRONG, WAIT, onset_rate_of
from descant.models.transformer.part_specs import PartSpec
from descant.models.transformer.quantized import LENGTHS, QuantizedScore
from descant.models.transformer.step_grid import QUARTER
from descant.score import DRUMS, Floats, Ints
from descant.score import general_midi as gm
from descant.theory import CLASHES

_TONES = PITCHES % 12
_ONSET_CLASH_COST = 2.0  # for a clash with all that sounds in a note's first eighth
_STATIC_COST = 1.0  # for a new tune that stays on its pitch, or doubles the top part
_UNCHANGED_COST = 1.0  # for each note in a row that is the one which it replaces
_SELF_COPY_COST = 0.4  # for each note by which a melody's self-copies pass `_SELF_COPY_LIMIT`
_SELF_COPY_LIMIT = 8
_SELF_COPY_CREDIT = 2  # self-copies that one new note cancels
_SELF_COPY_CANDIDATES = [CANDIDATES.index("same"), CANDIDATES.index("place")]
_GENTLE_KIT = (gm.KICK, gm.SIDE_STICK, gm.SNARE, gm.CLOSED_HI_HAT, gm.RIDE)
_LEFT_HAND_GAIN = 4.0  # for a bass note with a new low note of a free performance
_CLIPPED_COST = 0.7  # for each halving of a free performer's usual length
_DENSITY_GAIN = 6.0  # per unit of the log ratio of wanted to written onsets
_MAX_DENSITY_BIAS = 1.5  # a higher cap makes bursts of notes
_ROOT_GAIN = 3.0  # for the chord's bass note, from the bass or else from the chords
_MODAL_GAIN = 1.5  # for a mode's characteristic tone, without which it sounds major or minor
_STRAIGHT_COST = 10.0  # for a straight off-beat in a song that swings


class LogitBiases:
    """The biases for one passage, updated note by note. Steps count from the piece's start."""

    def __init__(self, builder: FeatureBuilder, passage: PartSpan, spec: PartSpec) -> None:
        self.builder, self.spec, self.start = builder, spec, passage.start
        here = slice(
            passage.start - builder.origin, passage.end - builder.origin + int(LENGTHS[-1])
        )
        sounding, cues, lowest = builder.sounding[here], builder.cues[here], builder.lowest[here]
        sounding_classes = (sounding[:, None] >> np.arange(12) & 1) * float(spec.program != DRUMS)
        voices = sounding_classes.sum(1, keepdims=True).clip(1)
        shares = sounding_classes @ CLASHES / voices  # (steps, 12): of the voices, that clash
        clashes = np.vstack([np.zeros(12), shares.cumsum(0)])  # prefix sums over steps
        eighth = QUARTER // 2
        self.tones = (clashes[:-eighth] - clashes[eighth:]) * (_ONSET_CLASH_COST / eighth)
        self.tones[:, list(builder.music.modal_tones)] += _MODAL_GAIN * (spec.program != DRUMS)
        self.roots = np.zeros(len(cues), np.int64)
        roles = [part.role for part in builder.music.parts]
        if spec.role == ("bass" if "bass" in roles else "chords"):
            self.roots = builder.chords[here, 1] * (cues & STRONG > 0)
        self.register = _register(spec, builder.music)

        self.by_step = np.zeros(len(cues))
        if swings(builder):
            self.by_step -= _STRAIGHT_COST * (cues & ~(CUE["eighth"] | CUE["sixteenth"]) == 0)
        if spec.role == "bass" and builder.music.free:
            self.by_step += _LEFT_HAND_GAIN * ((np.diff(lowest, prepend=128) < 0) & (lowest < 60))
        # A part that goes on in time keeps its pace by itself.
        self.onset_rate = onset_rate_of(spec.attributes) * (
            builder.music.free or not spec.continues
        )
        bars = builder.first + builder.bar[here.start : passage.end - builder.origin]
        self.steps_played = np.append(0, np.isin(bars, list(spec.rests), invert=True).cumsum())

        old = spec.replaced.between(*passage[1:])[:, :2].tolist() if spec.replaced else []
        self.old: dict[int, list[int]] = {}
        for step, pitch in old:
            self.old.setdefault(step, []).append(pitch)
        self.struck: set[int] = set()
        self.last = self.repeats = self.unchanged = self.self_copies = 0
        earlier = builder.music.parts[passage.part].between(0, passage.start)[-400:]
        self.lengths = np.zeros(len(LENGTHS))
        """The bias of each of `LENGTHS`."""
        if builder.music.free and len(earlier) and spec.program != DRUMS:
            shortness = np.log2(np.median(LENGTHS[earlier[:, 2]]) / LENGTHS.clip(1))
            self.lengths -= _CLIPPED_COST * shortness.clip(0)
        soloist = builder.music.solo and spec.role == "chords"
        self.is_melodic = soloist or spec.role in ("lead", "counter")
        self.expected: list[int] = []

    def record(self, step: int, pitch: int) -> None:
        """Update the state with a sampled pitch."""
        self.unchanged = (self.unchanged + 1) * (pitch in self.old.get(step, ()))
        if step not in self.struck:
            self.self_copies = max(
                self.self_copies + (1 if pitch in self.expected else -_SELF_COPY_CREDIT), 0
            )
        self.struck.add(step)
        self.last, self.repeats = pitch, min(self.repeats + 1, 3) * (pitch == self.last)

    def pitches(self, step: int, candidate_pitches: Ints) -> Floats:
        """The bias of each pitch, (128,), for a note on `step` with these copy candidates."""
        self.expected = [
            pitch for pitch in candidate_pitches[_SELF_COPY_CANDIDATES].tolist() if pitch >= 0
        ]
        bias: Floats = self.tones[step - self.start, _TONES] + self.register
        if self.spec.role in ("lead", "counter") and not self.spec.continues:
            bias -= _STATIC_COST * (self.builder.highest[step - self.builder.origin] == PITCHES)
            bias[self.last] -= _STATIC_COST * (1 + self.repeats)
        if self.is_melodic and self.self_copies > _SELF_COPY_LIMIT and step not in self.struck:
            bias[self.expected] -= _SELF_COPY_COST * (self.self_copies - _SELF_COPY_LIMIT)
        if (root := self.roots[step - self.start]) and step not in self.struck:
            bias += _ROOT_GAIN * (root >> _TONES & 1)
        if step in self.old and step not in self.struck and self.spec.program != DRUMS:
            bias[self.old[step]] -= _UNCHANGED_COST * (1 + self.unchanged)
        return bias

    def onsets(self, step: int) -> Floats:
        """The bias of an onset on each step from `step`: (`WAIT`,)."""
        at = step - self.start
        bias: Floats = self.by_step[at : at + WAIT].copy()
        if self.onset_rate:
            # Busier or calmer, by how far the passage has strayed from the part's density.
            lag = math.log((self.onset_rate * self.steps_played[at] + 4) / (len(self.struck) + 4))
            bias[1:] += min(_DENSITY_GAIN * lag, _MAX_DENSITY_BIAS)
        return bias


def _register(spec: PartSpec, music: QuantizedScore) -> Floats:
    """A bias for each pitch: zero within the part's register, and quadratic outside it."""
    if spec.program == DRUMS and spec.is_new and music.free:  # or every hit would be a crash
        return np.where(np.isin(PITCHES, _GENTLE_KIT), 0.0, -12)
    if spec.program == DRUMS or not spec.attributes.register:
        return np.zeros(128)
    reach = 20 if music.solo else 9 if spec.voices == 1 else 12
    middle = min(max(4 * spec.attributes.register - 2, spec.low + 5), spec.high - 5)
    beyond = (abs(PITCHES - middle) - reach).clip(0)
    return np.asarray(-np.minimum((beyond / 4) ** 2, 8))


def swings(builder: FeatureBuilder) -> bool:
    """Whether the known parts play their off-beats on the last triplet far more than halfway."""
    slots = builder.moments[:, 0][builder.cues[: len(builder.moments)] & ONSETS > 0]
    return bool((slots == 2 * QUARTER // 3).sum() > 3 * (slots == QUARTER // 2).sum() + 2)
