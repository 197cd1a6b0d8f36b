"""A hymn tune from nothing: the soprano of a chorale that is sampled phrase by phrase."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from descant.measures.copy_guard import LONGEST_COPY, CopyGuard
from descant.models.chorale.grid import LOWEST, STEPS_A_BEAT, SYMBOLS
from descant.models.chorale.predictors import Predictor
from descant.models.chorale.pulses import find_pulses
from descant.models.chorale.taste import ACCIDENTALS
from descant.score import Bools, Chord, Ints, Key, Score, Track

_PARTICLES = 32
_COOLER = 0.85  # than the network's own temperature, at which tunes wander
_VELOCITY = 80
_PITCHES = np.arange(SYMBOLS) + LOWEST - 1
_LOWEST_TONIC, _COMPASS = 61, (60, 79)
# Where a phrase can end, in major and in minor: a chord's root and quality, and the tune's note,
# in semitones above the tonic. The first four suit the opening.
_GOALS = (
    [(0, "", 4), (0, "", 0), (7, "", 2), (7, "", 7), (0, "", 7), (2, "m", 2), (9, "m", 0)],
    [(0, "m", 3), (0, "m", 0), (7, "", 2), (7, "", 7), (3, "", 3), (3, "", 7), (10, "", 2)],
)
_ECHO = 0.6  # nats against a note of the phrase before, on which the network would loop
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
    back: int
    """How many moments ago an earlier phrase was at this point, or 0."""
    repeats: bool
    """Whether to sing what that phrase sang, or else rather not to."""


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
    moments = _plan(frame, key, rng)
    steps = sum(moment.steps for moment in moments)
    state = predictor.begin(np.zeros((steps, 4), np.int64), np.zeros(4, np.int64))
    lines = np.zeros(_PARTICLES, np.int64)
    tunes = np.zeros((_PARTICLES, len(moments)), np.int64)
    recent = np.full((_PARTICLES, LONGEST_COPY), -1)  # without repeated notes, as in JSB
    weights = np.zeros(_PARTICLES)
    foreign = 1.5 * np.array(ACCIDENTALS[key.minor])[(_PITCHES - key.tonic) % 12]
    for index, moment in enumerate(moments):
        rows = np.zeros((_PARTICLES, 4), np.int64)
        for voice in range(4):
            logs = predictor.logs(state, lines, voice, rows) / (_COOLER * temperature)
            allowed, prices = moment.allowed[voice], foreign
            if voice == 0:
                earlier = tunes[:, index - moment.back, None] == _PITCHES  # nothing, if `back` is 0
                if moment.repeats:
                    allowed = np.where((earlier & allowed).any(1, keepdims=True), earlier, allowed)
                allowed = _without_copies(allowed, recent, guards)
                prices = foreign + _ECHO * earlier * (not moment.repeats)
            open_logs = np.where(allowed, logs - prices, -np.inf)
            weights += np.logaddexp.reduce(open_logs, 1) - np.logaddexp.reduce(logs, 1)
            rows[:, voice] = (open_logs + rng.gumbel(size=logs.shape)).argmax(1)
        tunes[:, index] = sung = _PITCHES[rows[:, 0]]
        moved = sung != recent[:, -1]
        if index:  # a hymn tune mostly steps
            leap = np.abs(sung - recent[:, -1])
            weights -= (
                1.5 * (leap > 5)
                + 3 * (leap == 6)
                + 5 * _is_odd(sung, recent[:, -1], key)
                + 3 * (leap > 8)
            )
        recent[moved] = np.column_stack([recent[moved, 1:], sung[moved]])
        weights += np.log(_REPEAT) * (~moved & moment.on_pulse)
        picks = np.arange(_PARTICLES)
        shares = np.exp(weights - np.logaddexp.reduce(weights))
        if moment is moments[-1] or (shares**2).sum() > 2 / _PARTICLES:
            picks, weights = rng.choice(_PARTICLES, _PARTICLES, p=shares), np.zeros(_PARTICLES)
        state = predictor.advance(state, lines[picks], rows[picks], moment.steps)
        lines, tunes, recent = np.arange(_PARTICLES), tunes[picks], recent[picks]
    return _track(moments, tunes[0], frame.end_tick)


def _is_odd(one: Ints, other: Ints, key: Key) -> Bools:
    """Whether a move joins a minor key's leading note to its flat sixth or seventh."""
    low, high = np.sort([(one - key.tonic) % 12, (other - key.tonic) % 12], 0)
    return np.asarray((high == 11) & ((low == 8) | (low == 10)))


def _without_copies(allowed: Bools, recent: Ints, guards: list[CopyGuard]) -> Bools:
    """For each line, `allowed` less the pitches that would copy a training piece."""
    histories, which = np.unique(recent, axis=0, return_inverse=True)
    banned = np.zeros((len(histories), SYMBOLS), bool)
    for guard in guards:
        banned |= [guard.banned(history[history >= 0])[_PITCHES] for history in histories]
    fresh = ~banned[which.ravel()]
    left = allowed & fresh
    return np.where(left.any(1, keepdims=True), left, fresh & (_COMPASS[0] <= _PITCHES))


def _plan(frame: Score, key: Key, rng: np.random.Generator) -> list[_Moment]:
    """Phrases that each lead to a cadence. A long tune sings its first two twice, as hymns do."""
    pulses = find_pulses(frame, Track.of())
    in_bar = len(pulses) // frame.bars
    phrase_bars = 2 if in_bar >= 4 else 4 if in_bar > 1 else 8
    ends = [*range(phrase_bars, frame.bars - phrase_bars // 2, phrase_bars), frame.bars]
    held = in_bar if in_bar < 4 else in_bar // 2
    home = _LOWEST_TONIC + (key.tonic - _LOWEST_TONIC) % 12
    degrees = _PITCHES - home
    sings = (max(home - 5, _COMPASS[0]) <= _PITCHES) & (min(home + 12, _COMPASS[1]) >= _PITCHES)
    sings &= np.isin(_PITCHES % 12, [*key.scale, (home - 1) % 12])

    def voices(soprano: Bools, chord: Chord | None = None) -> Bools:
        inner = _PITCHES >= LOWEST
        if chord is None:
            return np.array([soprano, inner, inner, inner])
        inner &= np.isin(degrees % 12, chord.pitch_classes)
        return np.array([soprano & inner, inner, inner, inner & (degrees % 12 == chord.root)])

    phrases: list[list[_Moment]] = []
    goals: list[tuple[int, str, int]] = []
    tonic = 0, "m" * key.minor, 0
    for number, (first, last) in enumerate(pairwise([0, *ends])):
        repeats = number in (2, 3) and len(ends) > 5
        taken = [*goals[-2:], tonic] if number == len(ends) - 2 else goals[-2:]
        choices = [
            goal for goal in _GOALS[key.minor][: 4 if number < 2 else None] if goal not in taken
        ]
        drawn = choices[rng.integers(len(choices))]
        goals.append(tonic if last == frame.bars else goals[-2] if repeats else drawn)
        root, quality, goal = goals[-1]
        moving = pulses[first * in_bar : last * in_bar - held]
        back = len(phrases[-1]) * (2 if repeats else 1) if phrases else 0
        phrase = []
        for left, pulse in zip(range(len(moving), 0, -1), moving, strict=True):
            near = sings & (np.abs(degrees - goal) <= 2 * left) & ((degrees != goal) | (left > 1))
            chord = Chord((root + 7) % 12, "7") if left == 1 and root != 7 else None
            if pulse is pulses[0] and left > 1:
                chord = Chord(*tonic[:2])
            allowed = voices(near, chord)
            allowed = allowed if allowed[0].any() else voices(near)
            phrase.append(
                _Moment(
                    pulse.start,
                    2,
                    True,
                    False,
                    allowed if left > 1 else voices(allowed[0]),
                    back,
                    repeats,
                )
            )
            phrase.append(
                _Moment(
                    pulse.middle,
                    2,
                    False,
                    False,
                    allowed if left == 1 else voices(near),
                    back,
                    repeats,
                )
            )
        tick, steps = pulses[last * in_bar - held].start, STEPS_A_BEAT * min(max(held, 2), 4)
        allowed = voices(degrees == goal, Chord(root, quality))
        phrases.append([*phrase, _Moment(tick, steps, True, True, allowed, 0, False)])
    return [moment for phrase in phrases for moment in phrase]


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
