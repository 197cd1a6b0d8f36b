"""A hymn tune from nothing: the soprano of a chorale that is sampled phrase by phrase."""

from dataclasses import dataclass

import numpy as np

from descant.measures.copy_guard import LONGEST_COPY, CopyGuard
from descant.models.chorale.grid import LOWEST, STEPS_A_BEAT, SYMBOLS
from descant.models.chorale.predictors import Predictor
from descant.models.chorale.pulses import Pulse, find_pulses
from descant.score import Bools, Ints, Key, Score, Track

_PARTICLES = 24
_VELOCITY = 80
_PITCHES = np.arange(SYMBOLS) + LOWEST - 1
_SINGS = (_PITCHES >= 60) & (_PITCHES <= 79)
_REPEAT = 0.45  # the weight of a line that repeats its note, which in JSB looks like holding it


@dataclass(frozen=True)
class _Moment:
    """A point at which the voices may move."""

    tick: int
    steps: int
    on_pulse: bool
    closes: bool
    allowed: Bools
    """(4, SYMBOLS)."""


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
    moments = _plan(frame, key)
    steps = sum(moment.steps for moment in moments)
    state = predictor.begin(np.zeros((steps, 4), np.int64), np.zeros(4, np.int64))
    lines = np.zeros(_PARTICLES, np.int64)
    tunes = np.zeros((_PARTICLES, len(moments)), np.int64)
    recent = np.full((_PARTICLES, LONGEST_COPY), -1)  # without repeated notes, as in JSB
    weights = np.zeros(_PARTICLES)
    for index, moment in enumerate(moments):
        rows = np.zeros((_PARTICLES, 4), np.int64)
        for voice in range(4):
            logs = predictor.logs(state, lines, voice, rows) / temperature
            allowed = moment.allowed[voice]
            if voice == 0:
                allowed = _without_copies(allowed, recent, guards)
            open_logs = np.where(allowed, logs, -np.inf)
            weights += np.logaddexp.reduce(open_logs, 1) - np.logaddexp.reduce(logs, 1)
            rows[:, voice] = (open_logs + rng.gumbel(size=logs.shape)).argmax(1)
        tunes[:, index] = sung = _PITCHES[rows[:, 0]]
        moved = sung != recent[:, -1]
        recent[moved] = np.column_stack([recent[moved, 1:], sung[moved]])
        weights += np.log(_REPEAT) * (~moved & moment.on_pulse)
        picks = np.arange(_PARTICLES)
        shares = np.exp(weights - np.logaddexp.reduce(weights))
        if moment is moments[-1] or (shares**2).sum() > 2 / _PARTICLES:
            picks, weights = rng.choice(_PARTICLES, _PARTICLES, p=shares), np.zeros(_PARTICLES)
        state = predictor.advance(state, lines[picks], rows[picks], moment.steps)
        lines, tunes, recent = np.arange(_PARTICLES), tunes[picks], recent[picks]
    return _track(moments, tunes[0], frame.end_tick)


def _without_copies(allowed: Bools, recent: Ints, guards: list[CopyGuard]) -> Bools:
    """For each line, `allowed` less the pitches that would copy a training piece, if any are left."""
    histories, which = np.unique(recent, axis=0, return_inverse=True)
    banned = np.zeros((len(histories), SYMBOLS), bool)
    for guard in guards:
        banned |= [guard.banned(history[history >= 0])[_PITCHES] for history in histories]
    left = allowed & ~banned[which.ravel()]
    return np.where(left.any(1, keepdims=True), left, allowed)


def _plan(frame: Score, key: Key) -> list[_Moment]:
    pulses = find_pulses(frame, Track.of())
    in_bar = len(pulses) // frame.bars
    phrase_bars = 2 if in_bar >= 4 else 4 if in_bar > 1 else 8
    ends = [*range(phrase_bars, frame.bars - phrase_bars // 2, phrase_bars), frame.bars]
    held = in_bar if in_bar < 4 else in_bar // 2

    def among(*degrees: int) -> Bools:
        return np.isin((_PITCHES - key.tonic) % 12, degrees) & (_PITCHES >= LOWEST)

    third, anything = 4 - key.minor, among(*range(12))
    scale = among(*((p - key.tonic) % 12 for p in key.scale), 11, 9)
    free = np.array([scale & _SINGS, anything, anything, anything])
    tonic = np.array([among(0, third, 7) & _SINGS, *[among(0, third, 7)] * 2, among(0)])
    resting = free & np.array([scale, anything, anything, among(0, 7, 3 if key.minor else 9)])
    home = tonic & np.array([among(0), anything, anything, anything])
    dominant = np.array([among(2, 11) & _SINGS, *[among(7, 11, 2, 5, 0)] * 2, among(7)])

    moments = []
    for first, last in zip([0, *ends], ends, strict=False):
        moving: list[Pulse] = pulses[first * in_bar : last * in_bar - held]
        for pulse in moving:
            allowed = dominant if last == frame.bars and pulse is moving[-1] else free
            opening = tonic if pulse is pulses[0] and allowed is free else allowed
            moments.append(_Moment(pulse.start, STEPS_A_BEAT // 2, True, False, opening))
            moments.append(_Moment(pulse.middle, STEPS_A_BEAT // 2, False, False, allowed))
        tick = pulses[last * in_bar - held].start
        allowed = home if last == frame.bars else resting
        moments.append(_Moment(tick, STEPS_A_BEAT * min(max(held, 2), 4), True, True, allowed))
    return moments


def _track(moments: list[_Moment], pitches: Ints, end_tick: int) -> Track:
    """The notes. A pitch that stays into the next pulse is sung again."""
    notes = [
        (moment.tick, pitch)
        for moment, pitch, last in zip(
            moments, pitches.tolist(), [-1, *pitches.tolist()], strict=False
        )
        if moment.on_pulse or pitch != last
    ]
    start, pitch = np.array(notes).T
    fermatas = tuple(moment.tick for moment in moments if moment.closes)
    velocity = np.full(len(start), _VELOCITY)
    return Track(start, np.append(start[1:], end_tick), pitch, velocity, fermatas=fermatas)
