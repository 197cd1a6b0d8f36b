"""Sampling of a new soprano by a particle filter over four voices, following a phrase plan."""

import numpy as np

from descant import progress
from descant.measures.copy_guard import LONGEST_COPY, CopyGuards
from descant.models.chorale.costs import accidental_costs
from descant.models.chorale.phrase_plan import COMPASS, PITCHES, PlanStep, plan
from descant.models.chorale.predictors import Predictor
from descant.score import Bools, Floats, Ints, Key, Score, Track

_PARTICLES = 32
_TEMPERATURE_FACTOR = 0.85  # at the network's own temperature, tunes wander
_VELOCITY = 80
_ACCIDENTAL_WEIGHT = 1.5  # a hymn tune keeps to its key more than its harmony does
_WIDE_LEAP, _AWKWARD_LEAP, _AUGMENTED_STEP = 1.5, 3, 5  # nats, for intervals that are hard to sing
# In nats. The network would loop, on a phrase or two notes, and takes repeats for held notes.
_SAME_AS_BEFORE, _REPEAT, _OFF_PLAN = 0.6, 0.8, 10_000.0


def sample_melody(
    predictor: Predictor,
    frame: Score,
    key: Key,
    guards: CopyGuards,
    rng: np.random.Generator,
    temperature: float,
) -> Track:
    """A soprano that fills the bars of `frame`, ends each phrase on a fermata, and closes at home.

    Several lines are sampled side by side. Those that the plan forces into unlikely notes give way
    to copies of the others, so that a phrase leads to its cadence instead of jumping there.
    """
    plan_steps = plan(frame, key, rng)
    steps = sum(plan_step.steps for plan_step in plan_steps)
    state = predictor.begin(np.zeros((steps, 4), np.int64), np.zeros(4, np.int64))
    lines, weights = np.zeros(_PARTICLES, np.int64), np.zeros(_PARTICLES)
    tunes = np.zeros((_PARTICLES, len(plan_steps)), np.int8)
    recent = np.full((_PARTICLES, LONGEST_COPY), -1)  # without repeated notes, as in JSB
    foreign = _ACCIDENTAL_WEIGHT * accidental_costs(key)[PITCHES % 12]
    for index, plan_step in enumerate(
        progress.tracked(plan_steps, "Writing a tune", len(plan_steps))
    ):
        costs = list(np.where(plan_step.allowed, foreign, np.inf))
        earlier = tunes[:, index - plan_step.back, None] == PITCHES  # nothing, if `back` is 0
        repetition = _OFF_PLAN / 2 * ~earlier if plan_step.repeats else _SAME_AS_BEFORE * earlier
        # Only the guard is absolute: where the plan leads into a copy, the plan gives way.
        original = COMPASS & _original(recent, guards)
        costs[0] = np.where(original, np.minimum(costs[0], _OFF_PLAN) + repetition, np.inf)
        rows = np.zeros((_PARTICLES, 4), np.int64)
        for voice, cost in enumerate(costs):
            logs = predictor.log_probabilities(state, lines, voice, rows) / (
                _TEMPERATURE_FACTOR * temperature
            )
            weights += np.logaddexp.reduce(logs - cost, 1) - np.logaddexp.reduce(logs, 1)
            rows[:, voice] = (logs - cost + rng.gumbel(size=logs.shape)).argmax(1)
        tunes[:, index] = sung = PITCHES[rows[:, 0]]
        moved = sung != recent[:, -1]
        if index:
            weights -= (
                _interval_cost(recent[:, -1], sung, key) + _REPEAT * ~moved * plan_step.on_pulse
            )
            weights -= _SAME_AS_BEFORE * (sung == recent[:, -2])
        recent[moved] = np.column_stack([recent[moved, 1:], sung[moved]])
        shares = np.exp(weights - np.logaddexp.reduce(weights))
        degenerate = (shares**2).sum() > 2 / _PARTICLES  # the effective sample size is under half
        if plan_step is plan_steps[-1] or degenerate:
            picks, weights = rng.choice(_PARTICLES, _PARTICLES, p=shares), np.zeros(_PARTICLES)
            lines, rows, tunes, recent = lines[picks], rows[picks], tunes[picks], recent[picks]
        state, lines = predictor.advance(state, lines, rows, plan_step.steps), np.arange(_PARTICLES)
    return _track(plan_steps, tunes[0].tolist(), frame.end_tick)


def _interval_cost(one: Ints, other: Ints, key: Key) -> Floats:
    """The cost of wide leaps, and of joining a minor key's leading note to its flat 6th or 7th."""
    leap = np.abs(one - other)
    low, high = np.sort([(one - key.tonic) % 12, (other - key.tonic) % 12], 0)
    odd = (high == 11) & ((low == 8) | (low == 10))
    awkward = (leap == 6) | (leap > 8)
    return np.asarray(_WIDE_LEAP * (leap > 5) + _AWKWARD_LEAP * awkward + _AUGMENTED_STEP * odd)


def _original(recent: Ints, guards: CopyGuards) -> Bools:
    """For each particle, the symbols that would not complete a copy from a training piece."""
    histories, which = np.unique(recent, axis=0, return_inverse=True)
    masks = [guards.original(history[history >= 0].tolist())[PITCHES] for history in histories]
    return np.array(masks)[which.ravel()]


def _track(plan_steps: list[PlanStep], pitches: list[int], end_tick: int) -> Track:
    """The notes. A pitch that stays into the next pulse is sung again."""
    notes = [
        (plan_step.tick, pitch)
        for plan_step, pitch, last in zip(plan_steps, pitches, [-1, *pitches], strict=False)
        if plan_step.on_pulse or pitch != last
    ]
    start, pitch = np.array(notes).T
    fermatas = tuple(plan_step.tick for plan_step in plan_steps if plan_step.closes)
    velocity = np.full(len(start), _VELOCITY)
    return Track(start, np.append(start[1:], end_tick), pitch, velocity, fermatas=fermatas)
