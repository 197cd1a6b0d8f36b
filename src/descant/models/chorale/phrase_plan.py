"""The plan of a new chorale melody: phrases, cadences, and masks of the pitches that lead there."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from descant.models.chorale.cadence import diatonic_triad
from descant.models.chorale.harmonic_rhythm import find_pulses
from descant.models.chorale.symbols import LOWEST, STEPS_A_BEAT, SYMBOLS
from descant.score import Bools, Chord, Key, Score, Track
from descant.score.key import SCALES

PITCHES = np.arange(SYMBOLS) + LOWEST - 1
"""The pitch of each symbol."""
COMPASS = (PITCHES >= 60) & (PITCHES <= 79)
_LOWEST_TONIC = 61
_HALF = STEPS_A_BEAT // 2


class _PhraseEnd(NamedTuple):
    """Where a phrase ends: a chord and the tune's note, in semitones above the tonic."""

    chord: Chord
    note: int


_I, _MINOR_I, _III, _V = Chord(0), Chord(0, "m"), Chord(3), Chord(7)
# In major and in minor. The first is the last phrase's, and the first four suit the opening.
_GOALS = (
    [(_I, 0), (_I, 4), (_V, 2), (_V, 7), (_I, 7), (Chord(2, "m"), 2), (Chord(5), 5)],
    [(_MINOR_I, 0), (_MINOR_I, 3), (_V, 2), (_V, 7), (_III, 3), (_III, 7), (Chord(10), 2)],
)


@dataclass(frozen=True)
class PlanStep:
    """A point at which the voices may move."""

    tick: int
    steps: int
    allowed: Bools
    """(4, SYMBOLS)."""
    on_pulse: bool = True
    closes: bool = False
    back: int = 0
    """How many steps ago an earlier phrase was at this point, or 0."""
    repeats: bool = False
    """Whether to repeat that phrase's note; otherwise repeating it is penalized."""


def _phrase_ends(key: Key) -> list[_PhraseEnd]:
    """The ends that suit `key`. A mode has those of its major or minor key, on its own degrees."""
    ends = [_PhraseEnd(*goal) for goal in _GOALS[key.minor]]
    if not key.is_modal:
        return ends
    degree_of, own = SCALES[key.major_or_minor.mode].index, SCALES[key.mode]
    on_c = Key.on(0, mode=key.mode)
    moved: list[_PhraseEnd] = []
    for chord, note in ends:
        triad = diatonic_triad(own[degree_of(chord.root)], on_c)
        if not moved or set(triad.pitch_classes) <= set(own):
            moved.append(_PhraseEnd(triad, own[degree_of(note)]))
    return moved


def plan(frame: Score, key: Key, rng: np.random.Generator) -> list[PlanStep]:
    """Phrases that fill the bars of `frame`. A long tune sings its first two twice, as hymns do."""
    pulses = find_pulses(frame, Track.of())
    in_bar = len(pulses) // frame.bars
    phrase_bars = 2 if in_bar >= 4 else 4 if in_bar > 1 else 8
    ends = [*range(phrase_bars, frame.bars - phrase_bars // 2, phrase_bars), frame.bars]
    held = in_bar if in_bar < 4 else in_bar // 2
    voices, known = _VoiceMasks(key), _phrase_ends(key)
    plan_steps: list[PlanStep] = []
    goals: list[_PhraseEnd] = []
    peaks: list[int] = []
    length = 0
    for number, (first, last) in enumerate(pairwise([0, *ends])):
        repeats = number in (2, 3) and len(ends) > 5
        taken = goals[-2:] + known[:1] * (number == len(ends) - 2)
        choices = [goal for goal in known[: 4 if number < 2 else None] if goal not in taken]
        choices = choices or known
        drawn = choices[rng.integers(len(choices))]
        goal = known[0] if last == frame.bars else goals[-2] if repeats else drawn
        goals.append(goal)
        climax = number == max(len(ends) - 2, 1)
        peak = peaks[-2] if repeats else int(rng.choice((9, 12) if climax else (5, 7, 7, 8)))
        peaks.append(peak)
        moving, back = pulses[first * in_bar : last * in_bar - held], length * (1 + repeats)
        for pulse, (on, off) in zip(
            moving, voices.towards(goal, peak, len(moving), not number), strict=True
        ):
            plan_steps.append(PlanStep(pulse.start, _HALF, on, back=back, repeats=repeats))
            plan_steps.append(PlanStep(pulse.middle, _HALF, off, False, back=back, repeats=repeats))
        tick, steps = pulses[last * in_bar - held].start, STEPS_A_BEAT * min(max(held, 2), 4)
        allowed = voices.under(voices.degrees == goal.note, goal.chord)
        plan_steps.append(PlanStep(tick, steps, allowed, closes=True))
        length = 2 * len(moving) + 1
    return plan_steps


class _VoiceMasks:
    """Masks of what each voice may sing in a key."""

    def __init__(self, key: Key) -> None:
        home = _LOWEST_TONIC + (key.tonic - _LOWEST_TONIC) % 12
        self.tonic, self.degrees = Chord(0, "m" * key.minor), PITCHES - home
        self.is_modal = key.is_modal
        leading_note = [] if key.is_modal else [(home - 1) % 12]
        in_scale = np.isin(PITCHES % 12, [*key.scale, *leading_note])
        self.tune = COMPASS & in_scale & (self.degrees >= -5) & (self.degrees <= 12)

    def under(self, soprano: Bools, chord: Chord | None) -> Bools:
        """Four voices on `chord` in root position, or on anything if `soprano` cannot be."""
        anything = PITCHES >= LOWEST
        if chord:
            tones = anything & np.isin(self.degrees % 12, chord.pitch_classes)
            if (soprano & tones).any():
                bass = tones & (self.degrees % 12 == chord.root)
                return np.array([soprano & tones, tones, tones, bass])
        return np.array([soprano, anything, anything, anything])

    def towards(
        self, goal: _PhraseEnd, peak: int, pulses: int, opens: bool
    ) -> list[tuple[Bools, Bools]]:
        """On and after each pulse, masks that take the tune up to `peak` and by steps to `goal`."""
        masks: list[tuple[Bools, Bools]] = []
        summit = (2 * pulses + 2) // 3  # pulses before the end
        peak = min(peak, goal.note + 2 * summit - 1, int(self.degrees[self.tune].max()))
        for left in range(pulses, 0, -1):
            near = self.tune & (np.abs(self.degrees - goal.note) <= 2 * left)
            high = near & (self.degrees >= peak - 3 * abs(left - summit))
            if left > 1:
                opening = self.tonic if opens and not masks else None
                masks.append(
                    (self.under(high if high.any() else near, opening), self.under(near, None))
                )
            else:  # the goal's own dominant, which a suspension may delay
                is_free = goal.chord == _V or self.is_modal
                leading = None if is_free else Chord((goal.chord.root + 7) % 12, "7")
                cadence = self.under(near & (self.degrees != goal.note), leading)
                masks.append((self.under(cadence[0], None), cadence))
        return masks
