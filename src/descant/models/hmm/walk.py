"""Drawing one state after another: the transitions, weighed by what the music needs next."""

from collections import deque
from dataclasses import dataclass

import numpy as np

from descant.models.hmm import harmony
from descant.models.hmm.counts import WIDEST_STEP, Counts
from descant.models.hmm.elements import QUARTER
from descant.models.hmm.pattern import CHORD, REST
from descant.models.sampling import sample
from descant.score import Bools, Floats, Ints, Key

_BACKOFF = 0.2
_POOL = 1200  # of the states of one type and length, the commonest that a back-off can reach
_OTHER_LENGTH = 1e-4  # the weight of a state that has to be stretched to fit
_MEMORY = 8  # states that are penalised for having just been used
_RULED_OUT = -1e3  # a log weight that no other can make up for
_STEP_SIZES = np.abs(np.arange(-128, 128))
# Log weights of the top line's intervals: steps before thirds before leaps, and no tritones.
_SINGABLE = -0.45 * (_STEP_SIZES - 2).clip(0) - 1.6 * (_STEP_SIZES == 0)
_SINGABLE -= 2.0 * np.isin(_STEP_SIZES, (6, 10, 11)) + 2.0 * (_STEP_SIZES > 7)


@dataclass(frozen=True)
class Slot:
    """What is wanted of one element."""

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
    """The interval by which the top line moved here in the figure that this one echoes."""


class Walk:
    """Remembers the path so far, and draws its next state."""

    def __init__(
        self, counts: Counts, key: Key, temperature: float, rng: np.random.Generator
    ) -> None:
        self.counts, self.key, self.temperature, self.rng = counts, key, temperature, rng
        self.states = states = counts.states
        self.scales = [harmony.bits(harmony.scale_under(key, d)) for d in range(harmony.DEGREES)]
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

    def draw(self, slot: Slot) -> int:
        """Go on to a state that suits `slot`, and return it."""
        candidates, weights = self._offers(slot)
        allowed = self.states.classes[candidates] & ~self.scales[slot.degree] == 0
        logits = np.log(weights)
        if slot.type != REST:
            logits += self._fit(candidates, slot) + self._flow(candidates, slot)
        choice = sample(logits, self.rng, allowed=allowed, temperature=self.temperature)
        return self.take(int(candidates[choice]), slot.degree)

    def _pool(self, kind: int, length: int) -> tuple[Ints, Floats]:
        """The states that a back-off can reach, and their weights."""
        if (kind, length) not in self.pools:
            states, counts = self.states, self.counts
            typed = self.in_key[states.types[self.in_key] == kind]
            exact = states.lengths[typed] == length
            spares = typed[counts.occurrences[typed] == 0]
            others = np.append(typed[~exact][: _POOL if length > QUARTER else _POOL // 3], spares)
            pool = np.append(typed[exact][:_POOL], others)
            weights = counts.frequencies[pool] ** 0.7
            # Long states are few, and any chord can be held.
            weights[len(pool) - len(others) :] *= 0.02 if length > QUARTER else _OTHER_LENGTH
            self.pools[kind, length] = pool, weights
        return self.pools[kind, length]

    def _offers(self, slot: Slot) -> tuple[Ints, Floats]:
        """States of the slot's type and length with their probabilities. Some come twice."""
        pool, weights = self._pool(slot.type, slot.length)
        if slot.opens_chord:
            weights = weights * (self.counts.bar_starts[pool] + 0.3)
            weights /= self.counts.occurrences[pool] + 1
        if self.tops and slot.type != REST:
            steps = (self.states.tops[pool] - self.tops[-1]).clip(-WIDEST_STEP, WIDEST_STEP)
            weights = weights * self.step_shares[steps + WIDEST_STEP]
        if self.recent:
            seen, shares = self.counts.transitions.successors(self.recent[-1])
        else:
            seen = self.counts.bar_starts.nonzero()[0]
            shares = self.counts.start[seen]
        fits = (self.states.types[seen] == slot.type) & (self.states.lengths[seen] == slot.length)
        direct = (1 - _BACKOFF) * shares[fits] / (shares[fits].sum() or 1)
        return np.append(seen[fits], pool), np.append(direct, _BACKOFF * weights / weights.sum())

    def _fit(self, states: Ints, slot: Slot) -> Floats:
        """Log weights for how well `states` suit the chord of the bar."""
        root, third, fifth = harmony.triad(self.key, slot.degree)
        tones = harmony.bits([root, third, fifth])
        classes, top = self.states.classes[states], self.states.tops[states] % 12
        foreign_top = self._foreign(states, slot)
        exposed = slot.opens_chord or slot.length > QUARTER
        logits = -(7.0 if exposed else 2.0 if slot.on_beat else 0.0) * foreign_top
        if slot.type == CHORD:
            bass, sizes = self.states.basses[states], self.states.sizes[states]
            seventh = 1 << self.key.scale[3] if slot.degree == harmony.DOMINANT else 0
            logits -= 7.0 * np.bitwise_count(classes & ~(tones | seventh | 1 << top))
            logits -= 7.0 * (foreign_top & (sizes > 2)) + 1.0 * (sizes - 5).clip(0)
            if slot.opens_chord:
                inversion = np.where(bass % 12 == third, 2.5 + 3 * slot.leads, 6.0)
                logits -= inversion * (bass % 12 != root) + 3.0 * (classes >> third & 1 == 0)
                logits -= 2.0 * (sizes < 3) + 0.35 * (bass - (self.centre - 19)).clip(0)
            if slot.closes:
                logits += _RULED_OUT * ((bass % 12 != root) | (classes & ~tones > 0))
        if slot.closes:
            logits += _RULED_OUT * (top != root)
        if slot.leads:
            logits -= 5.0 * ((top - self.key.tonic + 2) % 12 > 4) + 3.0 * (top == self.key.tonic)
        return np.asarray(logits)

    def _foreign(self, states: Ints, slot: Slot) -> Bools:
        tones = harmony.bits(harmony.triad(self.key, slot.degree))
        return np.asarray(tones >> self.states.tops[states] % 12 & 1 == 0)

    def _flow(self, states: Ints, slot: Slot) -> Floats:
        """Log weights for how well `states` carry on the top line and the bass."""
        top = self.states.tops[states]
        logits = -(((top - self.centre - slot.height) / 4.5) ** 2) / 2
        if self.tops:
            step = top - self.tops[-1]
            leap = np.abs(step) > 2
            logits += _SINGABLE[step + 128] * (3 if slot.closes else 1)
            # A note outside the chord is reached and left by step.
            logits -= 3.0 * (leap & self._foreign(states, slot))
            logits -= 4.0 * self.unresolved * (leap | (step == 0))
            if slot.step is not None:
                logits -= 1.1 * (np.abs(step - slot.step) - 1).clip(0, 4)
                logits -= 1.5 * (np.sign(step) != np.sign(slot.step))
            elif len(self.tops) > 1:
                last = self.tops[-1] - self.tops[-2]
                onward = step * last > 0
                logits += 0.7 * onward if abs(last) <= 4 else -1.5 * onward
                logits -= (2.5 if self.tops[0] == self.tops[-1] else 0.7) * (top == self.tops[-2])
        if slot.type == CHORD and self.bass and slot.opens_chord:
            logits -= 0.25 * (np.abs(self.states.basses[states] - self.bass) - 7).clip(0)
        for state in self.recent if not slot.closes else ():
            logits[states == state] -= 0.6
        return np.asarray(logits)
