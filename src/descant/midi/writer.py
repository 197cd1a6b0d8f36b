"""A score to the bytes of a format 1 MIDI file."""

import math
import struct
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.midi import codes, notation
from descant.midi.channels import Placed, place
from descant.score.articulation import articulate
from descant.score.columns import Ints
from descant.score.edits import rescale
from descant.score.meter import Meter
from descant.score.score import Score
from descant.score.track import Track
from descant.text import to_bytes

# The order of messages at one tick. A note of no length is struck and released in one go.
_META, _RELEASE, _CONTROL, _PROGRAM, _INSTANT, _STRIKE, _PRESS, _END = range(8)
_DELTA_STEPS = np.array([0, 2**7, 2**14, 2**21])  # from which a delta time takes another byte
# Which of a message's eight bytes are used, by the sizes of its delta time and of itself.
_USED = np.array(
    [[4 - delta <= at < 4 + size for at in range(8)] for delta in range(5) for size in range(4)]
).view(np.int64)[:, 0]


def encode_midi(score: Score) -> bytes:
    """Write `score` with a conductor track and one chunk a track.

    Past 15 instruments, tracks share a channel where that loses nothing, and otherwise go to
    further ports.
    """
    score = rescale(score, min(score.ticks_per_quarter, limits.MIDI_RESOLUTION))
    played = articulate(score).tracks
    placed = place(played)
    ports = any(part.port for part in placed)
    parts = zip(played, placed, map(notation.track_events, score.tracks, played), strict=True)
    return _file(score, [_part(score, track, part, ports, marks) for track, part, marks in parts])


def encode_ports(score: Score) -> list[bytes]:
    """One whole file for each port that `score` needs, for synthesizers that ignore ports."""
    score = articulate(rescale(score, min(score.ticks_per_quarter, limits.MIDI_RESOLUTION)))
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
        self.places: list[Ints] = []  # of channel messages: tick * 8 + rank
        self.words: list[Ints] = []  # their bytes from the lowest up, and their size in the fourth
        self.metas: list[tuple[int, bytes]] = []  # place and bytes

    def channel(self, rank: int, tick: Ints, status: int, *data: int | Ints) -> None:
        """Add a channel message at each tick, from its status and data columns."""
        if len(tick):
            word = np.full(len(tick), (1 + len(data)) << 24 | status)
            for shift, column in zip((8, 16), data, strict=False):
                word |= np.minimum(np.maximum(column, 0), 127) << shift
            self.places.append(tick * 8 + rank)
            self.words.append(word)

    def notes(self, track: Track, channel: int) -> None:
        """Add the strike and the release of each note."""
        places, words = np.empty((2, len(track), 2), np.int64)
        lasts = track.end > track.start
        places[:, 0] = track.start * 8 + np.where(lasts, _STRIKE, _INSTANT)
        places[:, 1] = track.end * 8 + np.where(lasts, _RELEASE, _INSTANT)
        key = track.pitch << 8 | (3 << 24 | channel)
        words[:, 0] = key | codes.NOTE_ON | track.velocity << 16
        words[:, 1] = key | (codes.NOTE_OFF | 64 << 16)
        self.places.append(places.ravel())
        self.words.append(words.ravel())

    def meta(self, kind: int, events: Iterable[tuple[int, bytes]], rank: int = _META) -> None:
        """Add meta events, or with `codes.SYSEX` as `kind`, system-exclusive messages."""
        prefix = bytes([kind] if kind == codes.SYSEX else [codes.META, kind])
        for tick, data in events:
            self.metas.append((tick * 8 + rank, prefix + _quantity(len(data)) + data))

    def text(self, kind: int, rows: Iterable[tuple[int, str]], tag: bytes = b"") -> None:
        """Add text events."""
        self.meta(kind, ((tick, tag + to_bytes(text)) for tick, text in rows))

    def close(self, end_tick: int) -> bytes:
        """The chunk's bytes. It lasts to `end_tick` at least."""
        last = [
            *(int(each.max(initial=0)) for each in self.places),
            *(place for place, _ in self.metas),
        ]
        end_tick = max(end_tick, max(last, default=0) >> 3)
        if end_tick > limits.TICKS:
            raise DescantError(
                f"an event lies at tick {end_tick:,}, far past any music. Remove it."
            )
        fillers = range(codes.LONGEST_DELTA, end_tick, codes.LONGEST_DELTA)
        self.meta(codes.PRIVATE, ((tick, codes.FILLER) for tick in fillers))
        self.meta(codes.END_OF_TRACK, [(end_tick, b"")], _END)
        self.metas.sort(key=lambda meta: meta[0])
        places = np.concatenate([*self.places, [place for place, _ in self.metas]])
        order = places.argsort(kind="stable")
        delta = places[order] >> 3
        delta[1:] -= delta[:-1].copy()

        # Eight bytes a message: its delta time ends at the fourth, and its own start at the fifth.
        words = np.concatenate([*self.words, np.zeros(len(self.metas), np.int64)])[order]
        spread = delta >> 21 | (delta >> 6 & 0x7F00) | (delta << 9 & 0x7F0000) | (delta & 127) << 24
        rows = (words << 32 | spread | 0x808080).astype("<i8", copy=False)
        delta_size, size = _DELTA_STEPS.searchsorted(delta, side="right"), words >> 24
        body = rows.view(np.uint8)[_USED[delta_size * 4 + size].view(bool)].tobytes()

        ends = (delta_size + size).cumsum()[size == 0].tolist()
        parts = zip([0, *ends], ends, self.metas, strict=False)
        body = b"".join([body[start:end] + data for start, end, (_, data) in parts])
        return struct.pack(">4sI", b"MTrk", len(body)) + body


def _quantity(number: int) -> bytes:
    """`number` as a variable-length quantity."""
    if number < 128:
        return bytes([number])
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
    chunk.text(codes.COPYRIGHT, [(0, score.copyright)] if score.copyright else [])  # comes first
    chunk.text(codes.NAME, [(0, score.title)] if score.title else [])
    chunk.meta(codes.SYSEX, ((tick, bytes.fromhex(data)) for tick, data in score.sysex))
    chunk.meta(codes.METER, _meters(score))
    chunk.meta(codes.KEY, ((tick, struct.pack("b?", *key)) for tick, *key in score.keys))
    tempos = zip(score.tempos.tick.tolist(), micros.tolist(), strict=True)
    chunk.meta(codes.TEMPO, ((tick, value.to_bytes(3)) for tick, value in tempos))
    chunk.text(codes.MARKER, score.markers)
    chunk.text(codes.TEXT, score.texts)
    chunk.text(codes.PRIVATE, score.chords, codes.CHORD)
    chunk.meta(codes.PRIVATE, [(0, codes.LOOP)] if score.loop else [])
    chunk.meta(codes.PRIVATE, [(0, codes.EXACT_LENGTH)] if score.exact_length else [])
    chunk.meta(codes.PRIVATE, [(0, codes.CALIBRATED)] if score.calibrated else [])
    chunk.meta(codes.PRIVATE, ((t, codes.NOTATION + d) for t, d in notation.score_events(score)))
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
    return [(tick, _signature(numerator, denominator)) for tick, numerator, denominator in meters]


def _signature(numerator: int, denominator: int) -> bytes:
    """A meter's data. Its metronome clicks on the beat, in clocks of which a quarter has 24."""
    clocks = min(max(Meter(numerator, denominator).beat_length(24), 1), 255)
    return bytes([min(numerator, 255), denominator.bit_length() - 1, clocks, 8])


def _part(
    score: Score, track: Track, placed: Placed, ports: bool, marks: Iterable[notation.Event] = ()
) -> bytes:
    chunk = _Chunk()
    chunk.text(codes.NAME, [(0, track.name)] if track.name else [])
    chunk.meta(codes.PORT, [(0, bytes([placed.port]))] if ports else [])
    chunk.meta(codes.PRIVATE, [(0, codes.ONE_PART)] if len(placed.lanes) > 1 else [])
    chunk.meta(codes.PRIVATE, ((tick, codes.FERMATA) for tick in track.fermatas))
    chunk.meta(codes.PRIVATE, ((tick, codes.NOTATION + data) for tick, data in marks))
    chunk.text(codes.LYRIC, track.lyrics)

    # A bank counts only from the next program change, and a reset undoes the last one.
    number = track.controls.number
    banks = track.controls.tick[(number == codes.BANK) | (number == codes.BANK_FINE)]
    setup = np.concatenate([banks, score.sysex.tick])
    first_change = np.concatenate([track.start[:1], track.program_changes.tick[:1] - 1])
    ready = setup[setup <= first_change.min(initial=score.end_tick)].max(initial=0)
    program_ticks = np.array([0, ready] if ready else [0])

    for channel, lane in placed.lanes.items():
        chunk.channel(_PROGRAM, program_ticks, codes.PROGRAM | channel, track.program)
        if channel not in placed.shared:
            _settings(chunk, track, channel)
        chunk.notes(lane, channel)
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
