"""Every message of a MIDI file in words, with its tick, time and bar."""

from typing import Any

from descant import limits
from descant.midi import chunks, codes
from descant.midi.messages import scan
from descant.midi.metas import Metas
from descant.midi.reader import clock
from descant.score import Key, Score, instrument_name, pitch_name
from descant.text import printable

_CHANNEL_MESSAGES = {
    codes.NOTE_OFF: "note off", codes.NOTE_ON: "note on", codes.KEY_PRESSURE: "key pressure",
    codes.CONTROL: "control", codes.PROGRAM: "program", codes.PRESSURE: "pressure",
    codes.BEND: "pitch bend",
}  # fmt: skip
_TEXTS = {
    codes.TEXT: "text", codes.COPYRIGHT: "copyright", codes.NAME: "name", codes.LYRIC: "lyric",
    codes.INSTRUMENT: "instrument", codes.MARKER: "marker", codes.CUE: "cue", 8: "program name",
    codes.DEVICE: "device name",
}  # fmt: skip
_METAS = {
    0: "sequence number", 0x20: "channel prefix", codes.PORT: "port", 0x54: "SMPTE offset",
    codes.END_OF_TRACK: "end of track", codes.TEMPO: "tempo", codes.METER: "meter",
    codes.KEY: "key", codes.PRIVATE: "sequencer data",
}  # fmt: skip
_PITCHES = [pitch_name(pitch) for pitch in range(128)]
_SYSTEM = {codes.SYSEX: "system exclusive", codes.ESCAPE: "escape"}
_CONTROLS = {
    0: "bank", 1: "modulation", 6: "data entry", 7: "volume", 10: "pan", 11: "expression",
    32: "bank, fine", 64: "sustain pedal", 66: "sostenuto", 67: "soft pedal", 91: "reverb",
    93: "chorus", 120: "all sound off", 121: "reset controllers", 123: "all notes off",
}  # fmt: skip


def list_messages(data: bytes) -> list[dict[str, Any]]:
    """The messages of a MIDI file in order of time.

    `track` counts the file's chunks from 1, and `channel` is 1 to 16. A message after the last
    barline, such as the end of a track, has the bar and beat that would follow.
    """
    file = chunks.split(data)
    messages = scan(file)
    metas = Metas(messages)
    ticks_per_quarter, tempos = clock(file.division, metas)
    meters, pickup = metas.meters(ticks_per_quarter)
    frame = Score(ticks_per_quarter=ticks_per_quarter, tempos=tempos, meters=meters, pickup=pickup)
    bars, beats = _bars_and_beats(frame, messages.tick)
    seconds = frame.to_seconds(messages.tick).round(4)
    payloads = iter(messages.payloads)
    columns = (messages.tick, seconds, messages.track, messages.status, messages.first)
    rows = []
    for tick, time, track, status, first, second, bar, beat in zip(
        *(column.tolist() for column in (*columns, messages.second)), bars, beats, strict=True
    ):
        channel = (status & 15) + 1 if status < codes.SYSEX else None
        name, value = (
            _channel_message(status, first, second)
            if channel
            else _other_message(status, first, next(payloads), metas)
        )
        place = {"tick": tick, "seconds": time, "bar": bar, "beat": beat, "track": track + 1}
        rows.append(place | {"channel": channel, "message": name, "value": value})
    return sorted(rows, key=lambda row: row["tick"])


def _bars_and_beats(frame: Score, ticks: Any) -> tuple[list[Any], list[Any]]:
    """The bar and beat of each tick. A stray event past the limit on bars has none."""
    shortest = (
        4 * frame.ticks_per_quarter * frame.meters.numerator / frame.meters.denominator
    ).min()
    near = ticks < max(shortest, 1) * (limits.BARS - len(frame.meters) - 1)
    bars, beats = frame.bar_and_beat(ticks * near)
    bars, beats = bars.astype(object), beats.round(3).astype(object)
    bars[~near] = beats[~near] = None
    return bars.tolist(), beats.tolist()


def _channel_message(status: int, first: int, second: int) -> tuple[str, str]:
    kind, drums = status & 0xF0, status & 15 == codes.DRUM_CHANNEL
    if kind <= codes.KEY_PRESSURE:
        amount = "pressure" if kind == codes.KEY_PRESSURE else "velocity"
        value = f"{first} ({_PITCHES[first]}), {amount} {second}"
    elif kind == codes.CONTROL:
        value = f"{first}{f' ({_CONTROLS[first]})' if first in _CONTROLS else ''} = {second}"
    elif kind == codes.PROGRAM:
        value = f"{first} ({'drum kit' if drums else instrument_name(first)})"
    else:
        value = str(second * 128 + first - 8192 if kind == codes.BEND else first)
    return _CHANNEL_MESSAGES[kind], value


def _other_message(status: int, kind: int, data: bytes, metas: Metas) -> tuple[str, str]:
    if status != codes.META:
        return _SYSTEM.get(status, f"system {status:02X}"), data.hex(" ")
    if kind in _TEXTS:
        return _TEXTS[kind], printable(metas.text(data))
    value = data.hex(" ")
    if kind == codes.TEMPO and len(data) >= 3 and any(data[:3]):
        value = f"{6e7 / int.from_bytes(data[:3]):.6g}"
    elif kind == codes.METER and len(data) >= 2 and data[1] <= 8:
        value = f"{data[0]}/{2 ** data[1]}"
    elif kind == codes.KEY and len(data) >= 2:
        sharps = int.from_bytes(data[:1], signed=True)
        value = str(Key(sharps, data[1] > 0)) if abs(sharps) <= 7 else value
    return _METAS.get(kind, f"meta {kind:02X}"), value
