"""The marks of notation as Descant's own events, which other programs skip.

An event stands at the tick of its row, and holds the table's name and the row's other values.
Staccato notes are written as short as they sound, and a "length" row restores each on reading.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import numpy as np

from descant.files import DAMAGE
from descant.score.document import checked_table
from descant.score.marks import Spans
from descant.score.score import Score
from descant.score.track import Track

Event = tuple[int, bytes]
_OF_SCORE, _OF_TRACK = ("repeats", "swing"), ("marks", "strings")


def score_events(score: Score) -> list[Event]:
    """The repeats, swing and style of `score`."""
    return _tables(score, _OF_SCORE) + [_event(0, "style", score.style)] * bool(score.style)


def track_events(written: Track, played: Track) -> list[Event]:
    """The marks, strings and tuning of a track, and the lengths that articulation has changed."""
    events = _tables(written, _OF_TRACK)
    if written.tuning:
        events.append(_event(0, "tuning", *map(int, written.tuning)))
    if written is not played:
        rows = np.column_stack([written.start, written.pitch, played.duration, written.duration])
        events += [_event(t, "length", *row) for t, *row in rows[rows[:, 2] != rows[:, 3]].tolist()]
    return events


def _event(tick: int, *values: Any) -> Event:
    return tick, json.dumps(values, separators=(",", ":")).encode()


def _tables(owner: Score | Track, names: Iterable[str]) -> list[Event]:
    events = []
    for name in names:
        for tick, *row in (table := getattr(owner, name)):
            events.append(_event(tick, name, *_with_end_moved(table, row, -tick)))
    return events


def _with_end_moved(table: Any, row: list[Any], ticks: int) -> list[Any]:
    """A span's end is stored as a length, so that it follows when a program moves the event."""
    if isinstance(table, Spans):
        row[list(table.DTYPES).index("end") - 1] += ticks
    return row


def restored(score: Score, chunk_of: list[int], events: list[tuple[int, int, bytes]]) -> Score:
    """`score` with the marks in `events`, each a chunk, tick and data. Damaged ones are skipped."""
    if not events:
        return score
    own = defaultdict(list)
    for chunk, tick, data in events:
        own[chunk].append((tick, data))
    tracks = [
        _restored_track(track, own[chunk]) if own[chunk] else track
        for track, chunk in zip(score.tracks, chunk_of, strict=True)
    ]
    return _restored_score(score.replace(tracks=tracks), own[0])


def _restored_score(score: Score, events: list[Event]) -> Score:
    try:
        rows = _rows(events)
        style = "".join(name for _, name in rows["style"][:1])
        style.encode()
        return score.replace(style=style, **_restored_tables(score, _OF_SCORE, rows))
    except DAMAGE:
        return score


def _restored_track(track: Track, events: list[Event]) -> Track:
    try:
        rows = _rows(events)
        lengths = {(t, pitch, played): int(written) for t, pitch, played, written in rows["length"]}
        notes = zip(*(c.tolist() for c in (track.start, track.pitch, track.duration)), strict=True)
        longer = [min(max(lengths.get(note, 0), note[2]), 4 * note[2]) for note in notes]
        return track.replace(
            end=track.start + np.array(longer, np.int64),
            tuning=tuple(bytes(pitch for _, *row in rows["tuning"][:1] for pitch in row)),
            **_restored_tables(track, _OF_TRACK, rows),
        )
    except DAMAGE:
        return track


def _rows(events: list[Event]) -> dict[str, list[list[Any]]]:
    rows = defaultdict(list)
    for tick, data in events:
        name, *values = json.loads(data)
        rows[name].append([tick, *values])
    return rows


def _restored_tables(
    owner: Score | Track, names: Iterable[str], rows: dict[str, list[list[Any]]]
) -> dict[str, Any]:
    tables = {}
    for name in names:
        empty = getattr(owner, name)
        whole = [[tick, *_with_end_moved(empty, row, tick)] for tick, *row in rows[name]]
        tables[name] = checked_table(name, whole, empty) if whole else empty
    return tables
