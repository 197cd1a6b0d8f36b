"""The JSB chorale files: by split, chorales as lists of sixteenths, each a list of pitches."""

import io
import json
import pickle
import struct
from itertools import combinations
from typing import Any

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.score import Ints, Piece, Score, Track
from descant.theory.voices import VOICES

_SPLITS = ("train", "valid", "test")
_CHOIR, _VELOCITY, _STEP_TICKS = 52, 80, 120
_MIDDLES = (70, 65, 59, 50)  # where each voice lies, for a chorale that starts without it
_FORM = 'Give a JSB file: "train", "valid" and "test", each a list of chorales.'


def read_json(data: bytes, name: str) -> list[Piece]:
    """Every chorale of a JSON file, in the file's order."""
    try:
        return _pieces(json.loads(data), name)
    except (ValueError, RecursionError) as error:
        raise DescantError(f"it is not valid JSON ({error}). {_FORM}") from error


def read_pickle(data: bytes, name: str) -> list[Piece]:
    """Every chorale of a pickle, in the file's order. Nothing that the file names is imported."""
    try:
        content = _Unpickler(io.BytesIO(data), encoding="latin1").load()
    except (
        pickle.UnpicklingError, struct.error, ArithmeticError, AttributeError, EOFError,
        LookupError, MemoryError, TypeError, ValueError,
    ) as error:  # fmt: skip
        raise DescantError(f"it is a damaged pickle ({error}). {_FORM}") from error
    return _pieces(content, name)


class _Number:
    """Stands in for the NumPy type of a pickled scalar."""

    def __init__(self, code: str, *_: object) -> None:
        self.form = {"i8": "q", "i4": "i", "i2": "h", "i1": "b", "f8": "d", "f4": "f"}[code]

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.form = (">" if state[1] == ">" else "<") + self.form


def _scalar(number: _Number, raw: str | bytes) -> Any:
    return struct.unpack(number.form, raw.encode("latin1") if isinstance(raw, str) else raw)[0]


class _Unpickler(pickle.Unpickler):
    """Knows lists, dicts and numbers, through stand-ins that can do nothing else."""

    def find_class(self, module: str, name: str) -> Any:
        match module.partition(".")[0], name:
            case "collections", "defaultdict":
                return lambda *_: {}
            case "__builtin__" | "builtins", "list":
                return None
            case "numpy", "dtype":
                return _Number
            case "numpy", "scalar":
                return lambda number, raw: _scalar(number, raw)
            case "_codecs", "encode":  # how Python 3 writes bytes for Python 2
                return lambda text, _: text
        raise DescantError(f"it asks to run {module}.{name}, and Descant runs no code. {_FORM}")


def _pieces(content: Any, name: str) -> list[Piece]:
    if not isinstance(content, dict) or not content or not set(content) <= set(_SPLITS):
        raise DescantError(f"it holds no chorales. {_FORM}")
    pieces: list[Piece] = []
    steps = 0
    for split, chorales in content.items():
        for chorale in chorales if isinstance(chorales, list | tuple) else [[0]]:
            number = len(pieces) + 1
            try:
                steps += max(len(chorale), 64)  # a pickle can repeat a chorale at no cost
                if steps > limits.NOTES:
                    raise DescantError(f"it has over {limits.NOTES:,} steps, the limit. Split it.")
                score = _score(_voices(chorale), f"Chorale {number}")
            except (TypeError, ValueError, OverflowError) as error:
                raise DescantError(
                    f"chorale {number} is not a list of steps, each of up to four MIDI pitches. "
                    "Correct or remove it."
                ) from error
            pieces.append(Piece(score, name if number == 1 else f"{name}#{number}", split))
    if not pieces:
        raise DescantError(f"it holds no chorales. {_FORM}")
    return pieces


def _voices(chorale: Any) -> Ints:
    """The pitches as (steps, 4), with -1 for silence.

    A step of fewer than four pitches does not say who rests, so the nearest voices sing them.
    """
    rows: list[Any] = []
    last: Any = _MIDDLES
    for step in chorale:
        if len(step) != 4:
            seats = min(
                combinations(range(4), len(step)),
                key=lambda seats: sum(abs(last[s] - p) for s, p in zip(seats, step, strict=True)),
            )
            step = [step[seats.index(voice)] if voice in seats else -1 for voice in range(4)]
        if -1 in step:
            last = tuple(old if new == -1 else new for old, new in zip(last, step, strict=True))
        else:
            last = step
        rows += step
    pitches = np.fromiter(rows, np.float64, len(rows)).reshape(-1, 4)
    if not ((pitches >= -1) & (pitches <= 127) & (pitches == np.floor(pitches))).all():
        raise ValueError("not a MIDI pitch")
    return pitches.astype(np.int64)


def _score(pitches: Ints, title: str) -> Score:
    """Equal pitches in successive steps become one note."""
    tracks = []
    for name, line in zip(VOICES, pitches.T, strict=True):
        edges = np.diff(line, prepend=-2, append=-2).nonzero()[0]
        sung = line[edges[:-1]] >= 0
        start, end = edges[:-1][sung], edges[1:][sung]
        notes = start * _STEP_TICKS, end * _STEP_TICKS, line[start], np.full(len(start), _VELOCITY)
        tracks.append(Track(*notes, name=name.title(), program=_CHOIR))
    return Score(tuple(tracks), title=title, end_tick=len(pitches) * _STEP_TICKS)
