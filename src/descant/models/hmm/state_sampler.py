"""Sampling of one state after another: transition probabilities, biased towards a plan."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from descant.models.hmm import harmony
from descant.models.hmm.counts import WIDEST_STEP, Counts
from descant.models.hmm.elements import QUARTER
from descant.models.hmm.pattern import CHORD, REST
from descant.models.sampling import sample
from descant.score import Bools, Floats, Ints, Key
from descant.score.pitch_sets import pitch_set

_BACKOFF = 0.2
_POOL = 1200  # of the states of one type and length, the commonest that a back-off can reach
_OTHER_LENGTH = 1e-4  # the weight of a state that has to be stretched to fit
_MEMORY = 8  # states that are penalised for having just been used
_RULED_OUT = -1e3  # a log weight that no other can make up for
_STEP_SIZES = np.abs(np.arange(-128, 128))
# Log weights of the top line's intervals: steps before thirds before leaps, and no tritones.
_INTERVAL_BIAS = -0.45 * (_STEP_SIZES - 2).clip(0) - 1.6 * (_STEP_SIZES == 0)
_INTERVAL_BIAS -= 2.0 * np.isin(_STEP_SIZES, (6, 10, 11)) + 2.0 * (_STEP_SIZES > 7)

# Costs, in nats, of departing from the planned chord.
_NON_CHORD_TONE = 7.0  # held, opening a chord or inside one, it is heard as a wrong note
_APPOGGIATURA = 2.0  # a short one on a beat is allowed now and then
_THICK_CHORD = 1.0  # for each note past five
_FIRST_INVERSION, _INVERTED_CADENCE, _OTHER_INVERSION = 2.5, 3, 6.0  # the root belongs in the bass
_NO_THIRD, _INCOMPLETE_CHORD = 3.0, 2.0  # a new chord should be recognizable
_HIGH_BASS = 0.35  # for each semitone above an octave and a fifth under the melody's centre
_FAR_FROM_TONIC, _EARLY_TONIC = 5.0, 3.0  # the last note is approached by step
# Costs of poor voice leading.
_CONTOUR_WIDTH = 4.5  # semitones: the standard deviation of the top line around its contour
_LEAP_TO_DISSONANCE, _UNRESOLVED = 3.0, 4.0  # a non-chord tone is reached and left by step
_OTHER_INTERVAL, _OTHER_DIRECTION = 1.1, 1.5  # an imitation keeps the shape of its model
_ONWARD_BONUS, _ONWARD_AFTER_LEAP = 0.7, 1.5  # steps run on, and a leap turns back
_TRILL, _RETURN = 2.5, 0.7  # going back to the note before last, again or for the first time
_BASS_LEAP = 0.25  # for each semitone past a fifth
_RECENT_STATE = 0.6  # against short loops


@dataclass(frozen=True)
class Target:
    """What the plan asks of one element."""

    type: int
    length: int
    degree: int
    """The chord that it lies under."""
    height: float
    """Where the top line should be, in semitones above its centre."""
    on_beat: bool
    opens_chord: bool
    closes: bool = False
    """Whether it ends the piece or a phrase on the tonic."""
    leads: bool = False
    """Whether the next element that sounds closes."""
    step: int | None = None
    """The top line's interval at this point of the figure that this one imitates."""


class StateSampler:
    """Keeps the path so far, and samples its next state."""

    def __init__(
        self, counts: Counts, key: Key, temperature: float, rng: np.random.Generator
    ) -> None:
        self.counts, self.key, self.temperature, self.rng = counts, key, temperature, rng
        self.states = states = counts.states
        self.scales = [pitch_set(harmony.scale_under(key, d)) for d in range(harmony.DEGREES)]
        self.in_key = np.flatnonzero(states.classes & ~(self.scales[0] | self.scales[4]) == 0)
        self.pools: dict[tuple[int, int], tuple[Ints, Floats]] = {}
        self.step_shares = (counts.steps + 1) / (counts.steps + 1).max()
        heights = np.bincount(states.tops, counts.occurrences)[1:].cumsum()
        self.centre = 1 + int(heights.searchsorted(0.6 * heights[-1]))
        self.recent: deque[int] = deque(maxlen=_MEMORY)
        self.tops: deque[int] = deque(maxlen=3)
        self.bass = 0
        self.unresolved = False

    def take(self, state: int, degree: int) -> int:
        """Go on to `state`, under the chord on `degree`, and return it."""
        self.recent.append(state)
        if top := int(self.states.tops[state]):
            self.tops.append(top)
            self.unresolved = top % 12 not in harmony.triad(self.key, degree)
        if self.states.types[state] == CHORD:
            self.bass = int(self.states.basses[state])
        return state

    def draw(self, target: Target) -> int:
        """Go on to a state that suits `target`, and return it."""
        candidates, weights = self._candidates(target)
        allowed = self.states.classes[candidates] & ~self.scales[target.degree] == 0
        logits = np.log(weights)
        if target.type != REST:
            logits += self._harmony_bias(candidates, target) + self._voice_leading_bias(
                candidates, target
            )
        choice = sample(logits, self.rng, allowed=allowed, temperature=self.temperature)
        return self.take(int(candidates[choice]), target.degree)

    def _pool(self, kind: int, length: int) -> tuple[Ints, Floats]:
        """The states that a back-off can reach, and their weights."""
        if (kind, length) not in self.pools:
            states, counts = self.states, self.counts
            typed = self.in_key[states.types[self.in_key] == kind]
            exact = states.lengths[typed] == length
            fallbacks = typed[counts.occurrences[typed] == 0]
            others = np.append(
                typed[~exact][: _POOL if length > QUARTER else _POOL // 3], fallbacks
            )
            pool = np.append(typed[exact][:_POOL], others)
            weights = counts.frequencies[pool] ** 0.7
            # Long states are few, and any chord can be held.
            weights[len(pool) - len(others) :] *= 0.02 if length > QUARTER else _OTHER_LENGTH
            self.pools[kind, length] = pool, weights
        return self.pools[kind, length]

    def _candidates(self, target: Target) -> tuple[Ints, Floats]:
        """States of the slot's type and length with their probabilities. Some come twice."""
        pool, weights = self._pool(target.type, target.length)
        if target.opens_chord:
            weights = weights * (self.counts.bar_starts[pool] + 0.3)
            weights /= self.counts.occurrences[pool] + 1
        if self.tops and target.type != REST:
            steps = (self.states.tops[pool] - self.tops[-1]).clip(-WIDEST_STEP, WIDEST_STEP)
            weights = weights * self.step_shares[steps + WIDEST_STEP]
        if self.recent:
            seen, shares = self.counts.transitions.successors(self.recent[-1])
        else:
            seen = self.counts.bar_starts.nonzero()[0]
            shares = self.counts.start[seen]
        fits = (self.states.types[seen] == target.type) & (
            self.states.lengths[seen] == target.length
        )
        direct = (1 - _BACKOFF) * shares[fits] / (shares[fits].sum() or 1)
        return np.append(seen[fits], pool), np.append(direct, _BACKOFF * weights / weights.sum())

    def _harmony_bias(self, states: Ints, target: Target) -> Floats:
        """Log weights for how well `states` suit the chord of the bar."""
        root, third, fifth = harmony.triad(self.key, target.degree)
        tones = pitch_set([root, third, fifth])
        classes, top = self.states.classes[states], self.states.tops[states] % 12
        non_chord_top = self._has_non_chord_top(states, target)
        exposed = target.opens_chord or target.length > QUARTER
        logits = (
            -(_NON_CHORD_TONE if exposed else _APPOGGIATURA if target.on_beat else 0.0)
            * non_chord_top
        )
        if target.type == CHORD:
            bass, sizes = self.states.basses[states], self.states.sizes[states]
            seventh = 1 << self.key.scale[3] if target.degree == harmony.DOMINANT else 0
            logits -= _NON_CHORD_TONE * np.bitwise_count(classes & ~(tones | seventh | 1 << top))
            logits -= _NON_CHORD_TONE * (non_chord_top & (sizes > 2))
            logits -= _THICK_CHORD * (sizes - 5).clip(0)
            if target.opens_chord:
                on_third = _FIRST_INVERSION + _INVERTED_CADENCE * target.leads
                inversion = np.where(bass % 12 == third, on_third, _OTHER_INVERSION)
                logits -= inversion * (bass % 12 != root) + _NO_THIRD * (classes >> third & 1 == 0)
                logits -= _INCOMPLETE_CHORD * (sizes < 3)
                logits -= _HIGH_BASS * (bass - (self.centre - 19)).clip(0)
            if target.closes:
                logits += _RULED_OUT * ((bass % 12 != root) | (classes & ~tones > 0))
        if target.closes:
            logits += _RULED_OUT * (top != root)
        if target.leads:
            beyond_a_step = (top - self.key.tonic + 2) % 12 > 4
            logits -= _FAR_FROM_TONIC * beyond_a_step + _EARLY_TONIC * (top == self.key.tonic)
        return np.asarray(logits)

    def _has_non_chord_top(self, states: Ints, target: Target) -> Bools:
        tones = pitch_set(harmony.triad(self.key, target.degree))
        return np.asarray(tones >> self.states.tops[states] % 12 & 1 == 0)

    def _voice_leading_bias(self, states: Ints, target: Target) -> Floats:
        """Log weights for how well `states` carry on the top line and the bass."""
        top = self.states.tops[states]
        logits = -(((top - self.centre - target.height) / _CONTOUR_WIDTH) ** 2) / 2
        if self.tops:
            step = top - self.tops[-1]
            leap = np.abs(step) > 2
            logits += _INTERVAL_BIAS[step + 128] * (3 if target.closes else 1)
            logits -= _LEAP_TO_DISSONANCE * (leap & self._has_non_chord_top(states, target))
            logits -= _UNRESOLVED * self.unresolved * (leap | (step == 0))
            if target.step is not None:
                logits -= _OTHER_INTERVAL * (np.abs(step - target.step) - 1).clip(0, 4)
                logits -= _OTHER_DIRECTION * (np.sign(step) != np.sign(target.step))
            elif len(self.tops) > 1:
                last = self.tops[-1] - self.tops[-2]
                onward = step * last > 0
                logits += (_ONWARD_BONUS if abs(last) <= 4 else -_ONWARD_AFTER_LEAP) * onward
                going_back = _TRILL if self.tops[0] == self.tops[-1] else _RETURN
                logits -= going_back * (top == self.tops[-2])
        if target.type == CHORD and self.bass and target.opens_chord:
            logits -= _BASS_LEAP * (np.abs(self.states.basses[states] - self.bass) - 7).clip(0)
        for state in self.recent if not target.closes else ():
            logits[states == state] -= _RECENT_STATE
        return np.asarray(logits)
