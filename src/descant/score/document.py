"""A score as plain values that JSON can hold, and back, with nothing lost.

Project files store this form, so a field may be added to it but never renamed or redefined.
"""

import json
from typing import Any

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.files import DAMAGE
from descant.score.columns import Events
from descant.score.score import Score
from descant.score.track import Track
from descant.text import to_bytes

Document = dict[str, Any]

_SCORE_FIELDS: dict[str, Any] = {
    "title": str, "copyright": str, "ticks_per_quarter": int, "pickup": int, "end_tick": int,
    "loop": bool, "exact_length": bool, "calibrated": bool, "tempo_is_assumed": bool,
    "style": str, "recipe": dict | None,
}  # fmt: skip
_TRACK_FIELDS: dict[str, Any] = {
    "name": str,
    "program": int,
    "is_drum": bool,
    "channel": int | None,
}
_TRACK_NUMBERS = ("fermatas", "tuning")
_CELLS = {"i": (int,), "f": (int, float), "b": (bool,), "O": (str,)}
# By column. They hold all that a reader or an edit gives, and keep a score's sums within 64 bits.
_RANGES = {
    "tick": (0, limits.TICKS), "bpm": (1e-9, 1e15), "numerator": (1, 10**5),
    "denominator": (1, 10**5), "sharps": (-7, 7), "number": (0, 127), "value": (-8192, 8191),
    "line": (0, 10**5), "end": (0, limits.TICKS), "pitch": (-1, 127), "string": (0, 127),
    "turn": (1, limits.BARS), "share": (0.01, 0.99), "unit": (1, 128),
}  # fmt: skip


def to_document(score: Score) -> Document:
    """`score` as dicts and lists. A note or an event is a row that starts with its tick.

    >>> to_document(Score([Track.of([(0, 480, 60, 80)])]))["tracks"][0]["notes"]
    [[0, 480, 60, 80]]
    """
    tracks = [
        _plain(track, _TRACK_FIELDS)
        | {name: list(map(int, getattr(track, name))) for name in _TRACK_NUMBERS}
        | {"notes": track.notes.tolist()}
        for track in score.tracks
    ]
    return _plain(score, _SCORE_FIELDS) | {"tracks": tracks}


def _plain(owner: Score | Track, names: dict[str, Any]) -> Document:
    values = {name: getattr(owner, name) for name in names}
    values = {name: v.item() if isinstance(v, np.generic) else v for name, v in values.items()}
    return values | {name: list(map(list, table)) for name, table in owner.events.items()}


def from_document(document: Any) -> Score:
    """The score that `to_document` described. What is left out takes its default."""
    try:
        tracks = tuple(map(_track, document["tracks"]))
        score = Score(tracks, **_settings(document, _SCORE_FIELDS, Score().events))
        json.dumps(score.recipe, allow_nan=False)
        list(map(bytes.fromhex, score.sysex.text))
        return score
    except DAMAGE as error:
        raise DescantError(f"the song is damaged ({type(error).__name__}: {error}).") from error


def _track(document: Document) -> Track:
    rows = document["notes"]
    notes = np.array(rows) if rows else np.zeros((0, 4), np.int64)
    if notes.dtype.kind != "i" or notes.shape[1:] != (4,):
        raise ValueError("a note must be four whole numbers")
    if notes.max(initial=0) > limits.TICKS:
        raise ValueError("a note lies far past any music")
    settings = _settings(document, _TRACK_FIELDS, Track.of().events)
    for name in _TRACK_NUMBERS:
        settings[name] = tuple(_typed(name, number, int) for number in document.get(name, ()))
    return Track(*notes.T, **settings)


def _settings(document: Document, kinds: dict[str, Any], tables: dict[str, Events]) -> Document:
    settings = {
        name: _typed(name, document[name], kind) for name, kind in kinds.items() if name in document
    }
    for name, empty in tables.items():
        if rows := document.get(name):
            settings[name] = checked_table(name, rows, empty)
    return settings


def checked_table(name: str, rows: Any, empty: Events) -> Events:
    """`rows` as a table of the kind of `empty`. Raises one of `DAMAGE` if they cannot be that."""
    columns = list(zip(*rows, strict=True))
    for column, label, blank in zip(columns, empty.DTYPES, empty.columns, strict=True):
        if not set(map(type, column)) <= set(_CELLS[blank.dtype.kind]):
            raise ValueError(f"{name} has a value of the wrong kind")
        if label == "text":
            to_bytes("".join(column))
        elif label in _RANGES:
            low, high = _RANGES[label]
            if not all(low <= value <= high for value in column):
                raise ValueError(f"{name} has a value outside {low:g} to {high:g}")
    return type(empty)(*columns)


def _typed(name: str, value: Any, kind: Any) -> Any:
    if not isinstance(value, kind) or (isinstance(value, int) and not 0 <= value <= limits.TICKS):
        raise ValueError(f"{name} cannot be {value!r:.40}")
    if kind is str:
        to_bytes(value)  # half of a surrogate pair has none
    return value
