"""Every message of a MIDI file, as columns.

Nearly all messages have two data bytes. Such a message has exactly three bytes below 128 (the
last of its delta time, and the data), so NumPy can take a run of them apart without a loop. A
regular expression skips over those runs, and Python rewrites only the other messages into the
same shape.
"""

import re
from dataclasses import dataclass

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.midi import codes
from descant.midi.chunks import Chunks
from descant.score.columns import Ints

_STATUS, _DATA = rb"[\x80-\xbf\xe0-\xef]", rb"[\x00-\x7f]"
_DELTA = rb"[\x80-\xff]{0,3}+" + _DATA
_ANY_RUN = re.compile(rb"(?:%s%s?+%s%s){0,2000}" % (_DELTA, _STATUS, _DATA, _DATA))
_QUANTITY = re.compile(_DELTA)
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}


@dataclass(frozen=True)
class Messages:
    """One row a message, track after track. Running status is filled in."""

    track: Ints
    tick: Ints
    status: Ints
    first: Ints
    """The first data byte, or a meta event's type."""
    second: Ints
    payloads: list[bytes]
    """The data of each row whose status is 0xF0 or above, in order."""
    damage: list[str]


def scan(chunks: Chunks) -> Messages:
    """Read the messages of every track. The patterns of a format 2 file follow one another."""
    parts: list[bytes] = []
    payloads: list[bytes] = []
    track_ends, damage = [], list(chunks.damage)
    for number, track in enumerate(chunks.tracks, 1):
        uniform, fault = _uniform(track, payloads)
        parts.append(uniform)
        track_ends.append(len(uniform))
        if fault and f"it is cut off inside track {number}" not in chunks.damage:
            damage.append(f"track {number} {fault}")

    data = np.frombuffer(b"".join(parts), np.uint8)
    low = data < 128
    if np.count_nonzero(low) > 3 * limits.MIDI_MESSAGES:
        raise DescantError(f"it has over {limits.MIDI_MESSAGES:,} messages. Split it into parts.")
    delta_end, first, second = low.nonzero()[0].reshape(-1, 3).T
    delta = data[delta_end].astype(np.int64)
    extra_bytes = delta_end.copy()
    extra_bytes[1:] -= second[:-1] + 1
    for place in range(1, int(extra_bytes.max(initial=0)) + 1):
        rows = (extra_bytes >= place).nonzero()[0]
        delta[rows] += (data[delta_end[rows] - place].astype(np.int64) & 127) << 7 * place

    status = data[delta_end + 1].astype(np.int64)
    running = status < 128
    if running.any():
        stated = ~running & (status < codes.SYSEX)
        status = np.where(
            running, status[np.maximum.accumulate(stated * np.arange(len(stated)))], status
        )

    bounds = np.append(0, delta_end.searchsorted(np.cumsum(track_ends)))
    counts = bounds[1:] - bounds[:-1]
    tick = delta.cumsum()
    if chunks.format != 2:
        tick -= np.append(0, tick)[bounds[:-1]].repeat(counts)
    track_of = np.arange(len(counts)).repeat(counts)
    data_bytes = data[first].astype(np.int64), data[second].astype(np.int64)
    return Messages(track_of, tick, status, *data_bytes, payloads, damage)


def _uniform(track: bytes, payloads: list[bytes]) -> tuple[bytes, str | None]:
    """`track` with two data bytes in every message, and the fault that ended it early, if any."""
    out = bytearray()
    at, size = 0, len(track)
    running = 0  # the last channel status; after a run, only how many data bytes it takes is kept
    while at < size:
        if running and not codes.PROGRAM <= running < codes.BEND:
            run_end = _ANY_RUN.match(track, at).end()  # type: ignore[union-attr]
            if run_end > at:
                out += track[at:run_end]
                at = run_end
                continue
        delta = _QUANTITY.match(track, at)
        if not delta or delta.end() == size:
            return bytes(out), f"is unreadable from byte {at}" if size - at > 4 else None
        at = delta.end()
        stated = track[at : at + 1] if track[at] > 127 else b""
        status = track[at] if stated else running
        at += len(stated)
        if not status:
            return bytes(out), f"has data without a status at byte {at}"
        if status < codes.SYSEX:
            running = status
            count = 1 if codes.PROGRAM <= status < codes.BEND else 2
            if at + count > size:
                return bytes(out), "is cut off inside a message"
            value = min(track[at + 1], 127) if count == 2 else 0
            out += delta[0] + stated + bytes((track[at] & 127, value))
            at += count
            continue
        kind = track[at] & 127 if status == codes.META and at < size else 0
        at += status == codes.META
        if kind == codes.END_OF_TRACK:
            length = 0
        elif status in (codes.META, codes.SYSEX, codes.ESCAPE):
            if not (quantity := _QUANTITY.match(track, at)):
                return bytes(out), "is cut off inside a message"
            length, at = 0, quantity.end()
            for byte in quantity[0]:
                length = length << 7 | byte & 127
        else:
            length = _SYSTEM_DATA_BYTES.get(status, 0)
        if at + length > size:
            return bytes(out), "is cut off inside a message"
        payloads.append(track[at : at + length])
        out += delta[0] + bytes((status, kind, 0))
        at += length
        if kind == codes.END_OF_TRACK:
            unplayed = track.endswith(b"\xff\x2f\x00") and size - at > 8
            return bytes(out), "has messages after its end" if unplayed else None
    return bytes(out), None
