"""The exported networks, run one sixteenth at a time over a batch of hypotheses (`lines`)."""

from collections.abc import Mapping
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from descant.models.chorale.symbols import (
    AHEAD,
    CYCLE,
    DECAYS,
    LAGS,
    NOTHING,
    REST,
    STEPS_A_BEAT,
    SYMBOLS,
    USAGE_DECAYS,
    WINDOW,
)  # fmt: skip
from descant.models.neural.runtime import Session
from descant.score import Ints

Reals = NDArray[np.float32]
_REACH, _CHUNK = 64, 1024  # how far the network looks ahead, and how many steps it reads at once


class Predictor(Protocol):
    """A network whose immutable states each hold several hypotheses at the same step."""

    def begin(self, rows: Ints, given: Ints) -> Any:
        """The state of one empty line. Of `rows` (steps, 4), only those `given` (4) are read."""

    def log_probabilities(self, state: Any, lines: Ints, voice: int, rows: Ints) -> Reals:
        """Log probabilities of `voice`'s symbol, for `lines` whose voices above it sing `rows`."""

    def advance(self, state: Any, lines: Ints, rows: Ints, steps: int) -> Any:
        """The state of `lines` after each has sung its one of `rows` for so many `steps`."""


class _BeamState(NamedTuple):
    ahead: Reals
    step: int
    history: Ints
    """The latest rows, newest first: (lines, 4 * LAGS + 1, 4)."""
    memory: Reals
    misses: Reals
    usage: Reals
    context: Reals
    matched: Reals


class RecurrentPredictor:
    """Runs the graphs of `recurrent.Recurrent`."""

    def __init__(self, graphs: Mapping[str, bytes], width: int, layers: int) -> None:
        self._ahead, self._advance, self._choose = (
            Session(graphs[name]) for name in ("ahead", "advance", "choose")
        )
        self._memory = np.zeros((2 * layers, 1, width), np.float32)

    def begin(self, rows: Ints, given: Ints) -> _BeamState:
        ahead = np.zeros((len(rows), AHEAD), np.float32)
        for first in range(0, len(rows) if given.any() else 0, _CHUNK):
            lead = min(first, 1)
            part = rows[None, first - lead : first + _CHUNK + _REACH]
            flags = np.ones_like(part) * given
            read = self._ahead(rows=part, given=flags, anchor=np.ones_like(part[..., :1]))[0]
            ahead[first : first + _CHUNK] = read[0, lead : lead + _CHUNK]
        history = np.full((1, STEPS_A_BEAT * LAGS + 1, 4), NOTHING)
        misses = np.ones((1, len(DECAYS), LAGS * 4), np.float32)
        usage = np.zeros((1, len(USAGE_DECAYS), 4 * SYMBOLS), np.float32)
        return self._read(ahead, 0, history, self._memory, misses, usage)

    def log_probabilities(self, state: _BeamState, lines: Ints, voice: int, rows: Ints) -> Reals:
        last = _without_padding(state.history[lines, 0])
        (logs,) = self._choose(
            voices=np.array([voice], np.int64),
            row=np.concatenate([rows[:, :voice], last[:, voice:]], 1)[None],
            last=last,
            anchor=np.ones((len(lines), 1), np.int64),
            context=state.context[lines],
            lagged=state.history[lines, STEPS_A_BEAT - 1 :: STEPS_A_BEAT],
            matched=state.matched[lines],
            usage=state.usage[lines],
        )
        return logs.reshape(len(lines), -1)

    def advance(self, state: _BeamState, lines: Ints, rows: Ints, steps: int) -> _BeamState:
        history = state.history[lines]
        carried = state.memory[:, lines], state.misses[lines], state.usage[lines]
        for step in range(state.step + 1, min(state.step + steps + 1, len(state.ahead))):
            history = np.concatenate([rows[:, None], history[:, :-1]], 1)
            state = self._read(state.ahead, step, history, *carried)
            carried = state.memory, state.misses, state.usage
        return state

    def _read(
        self, ahead: Reals, step: int, history: Ints, memory: Reals, misses: Reals, usage: Reals
    ) -> _BeamState:
        latest = history[:, :2] if step > 1 else _without_padding(history[:, :2])
        context, matched, memory, misses, *updated = self._advance(
            last=latest[:, 0],
            before=latest[:, 1],
            anchor=np.ones((len(history), 1), np.int64),
            step=np.array([step % CYCLE], np.int64),
            ahead=ahead[step : step + 1],
            state=memory,
            lagged=history[:, STEPS_A_BEAT - 1 :: STEPS_A_BEAT],
            lagged_last=history[:, STEPS_A_BEAT::STEPS_A_BEAT],
            misses=misses,
            usage=usage,
        )
        usage = updated[0] if updated else usage  # a graph of version 1 has no such output
        return _BeamState(ahead, step, history, memory, misses, usage, context, matched)


def _without_padding(rows: Ints) -> Ints:
    return np.where(rows == NOTHING, REST, rows)


class FeedforwardPredictor:
    """Runs the baseline, which reads the soprano alone, a window at a time."""

    def __init__(self, graphs: Mapping[str, bytes]) -> None:
        self._windows = Session(graphs["windows"])

    def begin(self, rows: Ints, given: Ints) -> tuple[Reals, int]:
        soprano = np.pad(rows[:, 0], (0, -len(rows) % WINDOW)).reshape(-1, WINDOW)
        logs = np.concatenate(self._windows(soprano=soprano)[0])
        return np.pad(logs, ((0, 0), (1, 0), (0, 0))), 0  # it is sure of the soprano

    def log_probabilities(
        self, state: tuple[Reals, int], lines: Ints, voice: int, rows: Ints
    ) -> Reals:
        logs, step = state
        return np.tile(logs[step, voice], (len(lines), 1))

    def advance(
        self, state: tuple[Reals, int], lines: Ints, rows: Ints, steps: int
    ) -> tuple[Reals, int]:
        return state[0], state[1] + steps


def predictions(predictor: Predictor, rows: Ints, given: Ints) -> Reals:
    """Log probabilities (steps, voices not `given`, SYMBOLS), each before its symbol is seen."""
    state, line = predictor.begin(rows * given, given), np.zeros(1, np.int64)
    free = np.flatnonzero(given == 0).tolist()
    found = []
    for row in rows[:, None]:
        found.append([predictor.log_probabilities(state, line, voice, row)[0] for voice in free])
        state = predictor.advance(state, line, row, 1)
    return np.array(found)
