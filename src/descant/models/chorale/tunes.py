"""A hymn tune from nothing: the soprano of a chorale that is sampled to a plan."""

import numpy as np

from descant import progress
from descant.measures.copy_guard import LONGEST_COPY, CopyGuard
from descant.models.chorale.grid import SYMBOLS
from descant.models.chorale.phrases import COMPASS, PITCHES, Moment, plan
from descant.models.chorale.predictors import Predictor
from descant.models.chorale.taste import ACCIDENTALS
from descant.score import Bools, Floats, Ints, Key, Score, Track

_LINES = 32
_COOLER = 0.85  # than the network's own temperature, at which tunes wander
_VELOCITY = 80
# In nats. The network would loop, on a phrase or two notes, and takes repeats for held notes.
_ECHO, _REPEAT, _OFF_PLAN = 0.6, 0.8, 10_000.0


def draw_tune(
    predictor: Predictor,
    frame: Score,
    key: Key,
    guards: list[CopyGuard],
    rng: np.random.Generator,
    temperature: float,
) -> Track:
    """A soprano that fills the bars of `frame`, ends each phrase on a fermata, and closes at home.

    Several lines are sampled side by side. Those that the plan forces into unlikely notes give way
    to copies of the others, so that a phrase leads to its cadence instead of jumping there.
    """
    moments = plan(frame, key, rng)
    steps = sum(moment.steps for moment in moments)
    state = predictor.begin(np.zeros((steps, 4), np.int64), np.zeros(4, np.int64))
    lines, weights = np.zeros(_LINES, np.int64), np.zeros(_LINES)
    tunes = np.zeros((_LINES, len(moments)), np.int8)
    recent = np.full((_LINES, LONGEST_COPY), -1)  # without repeated notes, as in JSB
    foreign = 1.5 * np.array(ACCIDENTALS[key.minor])[(PITCHES - key.tonic) % 12]
    for index, moment in enumerate(progress.tracked(moments, "Writing a tune", len(moments))):
        prices = list(np.where(moment.allowed, foreign, np.inf))
        earlier = tunes[:, index - moment.back, None] == PITCHES  # nothing, if `back` is 0
        echo = _OFF_PLAN / 2 * ~earlier if moment.repeats else _ECHO * earlier
        # Only the guard is absolute: where the plan leads into a copy, the plan gives way.
        fresh = COMPASS & ~_copies(recent, guards)
        prices[0] = np.where(fresh, np.minimum(prices[0], _OFF_PLAN) + echo, np.inf)
        rows = np.zeros((_LINES, 4), np.int64)
        for voice, price in enumerate(prices):
            logs = predictor.logs(state, lines, voice, rows) / (_COOLER * temperature)
            weights += np.logaddexp.reduce(logs - price, 1) - np.logaddexp.reduce(logs, 1)
            rows[:, voice] = (logs - price + rng.gumbel(size=logs.shape)).argmax(1)
        tunes[:, index] = sung = PITCHES[rows[:, 0]]
        moved = sung != recent[:, -1]
        if index:
            weights -= _awkwardness(recent[:, -1], sung, key) + _REPEAT * ~moved * moment.on_pulse
            weights -= _ECHO * (sung == recent[:, -2])
        recent[moved] = np.column_stack([recent[moved, 1:], sung[moved]])
        shares = np.exp(weights - np.logaddexp.reduce(weights))
        if moment is moments[-1] or (shares**2).sum() > 2 / _LINES:
            picks, weights = rng.choice(_LINES, _LINES, p=shares), np.zeros(_LINES)
            lines, rows, tunes, recent = lines[picks], rows[picks], tunes[picks], recent[picks]
        state, lines = predictor.advance(state, lines, rows, moment.steps), np.arange(_LINES)
    return _track(moments, tunes[0].tolist(), frame.end_tick)


def _awkwardness(one: Ints, other: Ints, key: Key) -> Floats:
    """The price of wide leaps, and of joining a minor key's leading note to its flat 6th or 7th."""
    leap = np.abs(one - other)
    low, high = np.sort([(one - key.tonic) % 12, (other - key.tonic) % 12], 0)
    odd = (high == 11) & ((low == 8) | (low == 10))
    return np.asarray(1.5 * (leap > 5) + 3 * ((leap == 6) | (leap > 8)) + 5 * odd)


def _copies(recent: Ints, guards: list[CopyGuard]) -> Bools:
    """For each line, the symbols that would complete a copy from a training piece."""
    histories, which = np.unique(recent, axis=0, return_inverse=True)
    banned = np.zeros((len(histories), SYMBOLS), bool)
    for guard in guards:
        banned |= [guard.banned(history[history >= 0])[PITCHES] for history in histories]
    return banned[which.ravel()]


def _track(moments: list[Moment], pitches: list[int], end_tick: int) -> Track:
    """The notes. A pitch that stays into the next pulse is sung again."""
    notes = [
        (moment.tick, pitch)
        for moment, pitch, last in zip(moments, pitches, [-1, *pitches], strict=False)
        if moment.on_pulse or pitch != last
    ]
    start, pitch = np.array(notes).T
    fermatas = tuple(moment.tick for moment in moments if moment.closes)
    velocity = np.full(len(start), _VELOCITY)
    return Track(start, np.append(start[1:], end_tick), pitch, velocity, fermatas=fermatas)
