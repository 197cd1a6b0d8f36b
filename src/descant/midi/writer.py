"""A score to the bytes of a format 1 MIDI file."""

import math
import struct
from collections.abc import Iterable
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike

from descant.errors import DescantError
from descant.midi import codes
from descant.midi.channels import Placed, place
from descant.score.columns import Ints
from descant.score.edits import rescale
from descant.score.score import Score
from descant.score.track import Track
from descant.text import to_bytes

# The order of messages at one tick. A note of no length is struck and released in one go.
_META, _RELEASE, _CONTROL, _PROGRAM, _INSTANT, _STRIKE, _PRESS, _END = range(8)


def encode_midi(score: Score) -> bytes:
    """Write `score` with a conductor track and one chunk a track.

    Past 15 instruments, tracks share a channel where that loses nothing, and otherwise go to
    further ports.
    """
    score = rescale(score, min(score.ticks_per_quarter, codes.FINEST_RESOLUTION))
    placed = place(score.tracks)
    ports = any(part.port for part in placed)
    parts = zip(score.tracks, placed, strict=True)
    return _file(score, [_part(score, track, part, ports) for track, part in parts])


def encode_ports(score: Score) -> list[bytes]:
    """One whole file for each port that `score` needs, for synthesizers that ignore ports."""
    score = rescale(score, min(score.ticks_per_quarter, codes.FINEST_RESOLUTION))
    ports: dict[int, list[bytes]] = {0: []}
    for track, part in zip(score.tracks, place(score.tracks), strict=True):
        ports.setdefault(part.port, []).append(_part(score, track, part, ports=False))
    return [_file(score, parts) for parts in ports.values()]


def _file(score: Score, parts: list[bytes]) -> bytes:
    header = struct.pack(">4sIHHH", b"MThd", 6, 1, len(parts) + 1, score.ticks_per_quarter)
    return b"".join([header, _conductor(score), *parts])


class _Chunk:
    """Collects messages in any order, and lays them out in time."""

    def __init__(self) -> None:
        self.data: list[bytes] = []
        self.rows: list[Ints] = []  # tick, rank and size in bytes

    def channel(self, rank: ArrayLike, tick: Ints, *message: ArrayLike) -> None:
        """Add a channel message at each tick; `message` is its status and data columns."""
        if len(tick):
            columns = np.broadcast_arrays(tick, rank, len(message), *message)
            data = np.stack(columns[3:], axis=1)
            data[:, 1:] = data[:, 1:].clip(0, 127)
            self.data.append(data.astype(np.uint8).tobytes())
            self.rows.append(np.stack(columns[:3], axis=1))

    def meta(self, kind: int, events: Iterable[tuple[int, bytes]], rank: int = _META) -> None:
        """Add meta events, or with `codes.SYSEX` as `kind`, system-exclusive messages."""
        prefix = bytes([kind] if kind == codes.SYSEX else [codes.META, kind])
        whole = [(tick, prefix + _quantity(len(data)) + data) for tick, data in events]
        if whole:
            self.data += [data for _, data in whole]
            self.rows.append(np.array([(tick, rank, len(data)) for tick, data in whole]))

    def text(self, kind: int, rows: Iterable[tuple[int, str]], tag: bytes = b"") -> None:
        """Add text events."""
        self.meta(kind, ((tick, tag + to_bytes(text)) for tick, text in rows))

    def close(self, end_tick: int) -> bytes:
        """The chunk's bytes. It lasts to `end_tick` at least."""
        end_tick = max([end_tick, *(int(rows[:, 0].max()) for rows in self.rows)])
        fillers = range(codes.LONGEST_DELTA, end_tick, codes.LONGEST_DELTA)
        self.meta(codes.PRIVATE, ((tick, codes.FILLER) for tick in fillers))
        self.meta(codes.END_OF_TRACK, [(end_tick, b"")], _END)
        tick, rank, size = np.concatenate(self.rows).T
        order = (tick * 8 + rank).argsort(kind="stable")
        source, size = (size.cumsum() - size)[order], size[order]

        delta = np.diff(tick[order], prepend=0)[:, None] >> [21, 14, 7, 0]
        used = delta > 0
        used[:, 3] = True
        delta_size = used.sum(axis=1)
        is_data = np.tile([False, True], len(size)).repeat(np.stack([delta_size, size], 1).ravel())
        body = np.empty(len(is_data), np.uint8)
        body[~is_data] = (delta & 127 | [128, 128, 128, 0])[used]
        gather = (source - (size.cumsum() - size)).repeat(size) + np.arange(size.sum())
        body[is_data] = np.frombuffer(b"".join(self.data), np.uint8)[gather]
        return struct.pack(">4sI", b"MTrk", len(body)) + body.tobytes()


def _quantity(number: int) -> bytes:
    """`number` as a variable-length quantity."""
    high = [number >> shift & 127 | 128 for shift in (21, 14, 7) if number >> shift]
    return bytes([*high, number & 127])


def _conductor(score: Score) -> bytes:
    micros = np.rint(6e7 / score.tempos.bpm).astype(np.int64)
    if micros.max() >= 2**24 or micros.min() < 1:
        slowest, fastest = score.tempos.bpm.min(), score.tempos.bpm.max()
        raise DescantError(
            f"MIDI cannot hold tempos from {slowest:g} to {fastest:g}. Keep them at 3.6 or more."
        )
    chunk = _Chunk()
    chunk.text(codes.NAME, [(0, score.title)] if score.title else [])
    chunk.text(codes.COPYRIGHT, [(0, score.copyright)] if score.copyright else [])
    chunk.meta(codes.SYSEX, ((tick, bytes.fromhex(data)) for tick, data in score.sysex))
    chunk.meta(codes.METER, _meters(score))
    chunk.meta(codes.KEY, ((tick, struct.pack("b?", *key)) for tick, *key in score.keys))
    tempos = zip(score.tempos.tick.tolist(), micros.tolist(), strict=True)
    chunk.meta(codes.TEMPO, ((tick, value.to_bytes(3)) for tick, value in tempos))
    chunk.text(codes.MARKER, score.markers)
    chunk.text(codes.TEXT, score.texts)
    chunk.text(codes.PRIVATE, score.chords, codes.CHORD)
    chunk.meta(codes.PRIVATE, [(0, codes.LOOP)] if score.loop else [])
    return chunk.close(score.end_tick)


def _meters(score: Score) -> list[tuple[int, bytes]]:
    """Meter events. A pickup is a bar with a short meter of its own, as notation programs write."""
    meters = list(score.meters)
    if score.pickup:
        first = score.meters.row_at(score.pickup)
        _, numerator, denominator = meters[first]
        share = Fraction(score.pickup, 4 * score.ticks_per_quarter)
        unit = next((d for d in (4, 8, 16, 32) if d >= denominator and (share * d) % 1 == 0), 64)
        opening = (0, math.ceil(share * unit), unit)
        meters = [opening, (score.pickup, numerator, denominator), *meters[first + 1 :]]
    return [(tick, bytes([min(n, 255), d.bit_length() - 1, 24, 8])) for tick, n, d in meters]


def _part(score: Score, track: Track, placed: Placed, ports: bool) -> bytes:
    chunk = _Chunk()
    chunk.text(codes.NAME, [(0, track.name)] if track.name else [])
    chunk.meta(codes.PORT, [(0, bytes([placed.port]))] if ports else [])
    chunk.meta(codes.PRIVATE, [(0, codes.ONE_PART)] if len(placed.lanes) > 1 else [])
    chunk.meta(codes.PRIVATE, ((tick, codes.FERMATA) for tick in track.fermatas))
    chunk.text(codes.LYRIC, track.lyrics)

    # A bank counts only from the next program change, and a reset undoes the last one.
    banks = track.controls.tick[np.isin(track.controls.number, (codes.BANK, codes.BANK_FINE))]
    setup = np.concatenate([banks, score.sysex.tick])
    first_change = np.concatenate([track.start[:1], track.program_changes.tick[:1] - 1])
    ready = setup[setup <= first_change.min(initial=score.end_tick)].max(initial=0)
    program_ticks = np.array([0, ready] if ready else [0])

    for channel, lane in placed.lanes.items():
        chunk.channel(_PROGRAM, program_ticks, codes.PROGRAM | channel, track.program)
        if channel not in placed.shared:
            _settings(chunk, track, channel)
        chunk.channel(
            np.where(lane.duration[:, None] > 0, [_STRIKE, _RELEASE], _INSTANT).ravel(),
            np.stack([lane.start, lane.end], axis=1).ravel(),
            np.tile([codes.NOTE_ON | channel, codes.NOTE_OFF | channel], len(lane)),
            lane.pitch.repeat(2),
            np.stack([lane.velocity, np.full(len(lane), 64)], axis=1).ravel(),
        )
    return chunk.close(0)


def _settings(chunk: _Chunk, track: Track, channel: int) -> None:
    tick, *control = track.controls.columns
    chunk.channel(_CONTROL, tick, codes.CONTROL | channel, *control)
    changes, bend = track.program_changes, (track.bends.value + 8192).clip(0, 16383)
    chunk.channel(_PROGRAM, changes.tick, codes.PROGRAM | channel, changes.value)
    chunk.channel(_PROGRAM, track.bends.tick, codes.BEND | channel, bend & 127, bend >> 7)
    chunk.channel(_PRESS, track.pressure.tick, codes.PRESSURE | channel, track.pressure.value)
    tick, *pressure = track.key_pressure.columns
    chunk.channel(_PRESS, tick, codes.KEY_PRESSURE | channel, *pressure)
