"""MIDI bytes to a score that sounds as a player would play them."""

from operator import itemgetter
from typing import Any

import numpy as np

from descant import limits
from descant.errors import DescantError, warn
from descant.midi import chunks, codes, notation
from descant.midi.drum_parts import drum_notes, switches_part
from descant.midi.messages import Messages, scan
from descant.midi.metas import Metas
from descant.midi.pairing import pair_notes
from descant.score.columns import Controls, Ints, Tempos, Texts, Values, frozen
from descant.score.score import Score
from descant.score.track import Track
from descant.text import listing


def decode_midi(data: bytes, name: str = "the file") -> Score:
    """Read a MIDI file of format 0, 1 or 2, also as RIFF or karaoke.

    A track is the notes of one channel in one track chunk. It gets the instruments and
    controllers of its channel, whichever chunk holds them. Damage that may have lost notes
    gives a warning that starts with `name`, or an error if none are left.
    """
    file = chunks.split(data)
    messages = scan(file)
    metas = Metas(messages)
    ticks_per_quarter, tempos = clock(file.division, metas)
    meters, pickup = metas.meters(ticks_per_quarter)
    frame = Score(ticks_per_quarter=ticks_per_quarter, tempos=tempos)

    channel = messages.status & 15
    if numbers := metas.ports():
        ports = np.array([numbers.get(chunk, 0) for chunk in range(len(file.tracks))])
        channel += 16 * ports[messages.track]

    is_note = messages.status < codes.KEY_PRESSURE
    if np.count_nonzero(is_note) > 2 * limits.NOTES:
        raise DescantError(f"it has more than {limits.NOTES:,} notes. Split it into parts.")
    last_note = int(messages.tick[is_note].max(initial=0))
    horizon = int(frame.to_ticks(frame.to_seconds(last_note) + limits.TRAILING_SILENCE_SECONDS))
    end_tick = int(messages.tick[messages.tick <= horizon].max(initial=0))

    sysex = metas.sysex()
    tracks, chunk_of = _tracks(messages, metas, channel, sysex, end_tick)
    if messages.damage:
        damage = listing(messages.damage[:3])
        if not tracks:
            raise DescantError(f"{damage}, and no notes are left. Download or export it again.")
        warn(f"{name} is damaged, so notes may be missing: {damage}.")

    names = metas.first_of_each_track(codes.NAME, codes.INSTRUMENT)
    titled = chunk_of.count(0) != 1 and (len(file.tracks) == 1 or 0 not in chunk_of)
    title = metas.text(names.pop(0, b"")) if titled else ""
    words = _words(tracks, chunk_of, names, metas)
    notes = Texts.of(*((0, metas.text(names[chunk])) for chunk in sorted(names.keys() - chunk_of)))
    tables = {
        "tempos": tempos,
        "meters": meters,
        "keys": metas.keys(),
        "markers": metas.texts(codes.MARKER, codes.CUE),
        "chords": Texts.of(*((t, metas.text(text)) for _, t, text in metas.private(codes.CHORD))),
        "texts": Texts.chained([metas.texts(codes.TEXT), notes]),
        "sysex": Texts.of(*(row for row in sysex if not switches_part(row[1]))),
    }
    notices = dict.fromkeys(
        data for *_, data in sorted(metas.rows[codes.COPYRIGHT], key=itemgetter(1))
    )
    heard: dict[str, Any] = {key: _until(table, end_tick) for key, table in tables.items()}
    score = Score(
        tuple(Track(**track, **extra) for track, extra in zip(tracks, words, strict=True)),
        ticks_per_quarter=ticks_per_quarter,
        title=title,
        copyright=metas.text(b"\n".join(notices)),
        pickup=pickup,
        end_tick=end_tick,
        loop=bool(metas.private(codes.LOOP)),
        exact_length=bool(metas.private(codes.EXACT_LENGTH)),
        calibrated=bool(metas.private(codes.CALIBRATED)),
        **heard,
    )
    return notation.restored(score, chunk_of, metas.private(codes.NOTATION))


def clock(division: int, metas: Metas) -> tuple[int, Tempos]:
    """Ticks a quarter and the tempo map. SMPTE ticks are real time, whatever the tempo says."""
    if not division & 0x8000:
        return division, metas.tempos()
    frames = 256 - (division >> 8)
    ticks_per_second = (30_000 / 1001 if frames == 29 else frames) * (division & 0xFF)
    ticks_per_quarter = max(round(ticks_per_second / 2), 1)
    return ticks_per_quarter, Tempos.of((0, 60 * ticks_per_second / ticks_per_quarter))


def _until(table: Any, tick: int) -> Any:
    return table.between(0, tick + 1) if len(table) and table.tick[-1] > tick else table


def _tracks(
    messages: Messages, metas: Metas, channel: Ints, sysex: Texts, end_tick: int
) -> tuple[list[dict[str, Any]], list[int]]:
    """The notes and channel settings of each track, as its fields, and the chunk of each."""
    rows, end = pair_notes(messages, channel, end_tick)
    chunk, start, pitch = messages.track[rows], messages.tick[rows], messages.first[rows]
    drums = drum_notes(messages, channel, rows, sysex)
    voice = messages.status[rows] & 15
    if one_part := [track for track, *_ in metas.private(codes.ONE_PART)]:
        voice[np.isin(chunk, one_part)] = 0
    part = (chunk * 16 + voice) * 2 + drums
    if end_tick < 2**32:
        order = ((part << 39) + (start << 7) + pitch).argsort(kind="stable")
    else:
        order = np.lexsort((pitch, start, part))
    rows, part = rows[order], part[order]
    columns = [frozen(column[order]) for column in (start, end, pitch)]
    columns.append(frozen(messages.second[rows]))
    starts = [0, *((part[1:] != part[:-1]).nonzero()[0] + 1).tolist()] if len(part) else []
    if len(starts) > limits.TRACKS:
        raise DescantError(f"it has more than {limits.TRACKS:,} tracks. Split it into parts.")

    settings = _ChannelSettings(messages, channel, end_tick)
    tracks = []
    for low, high in zip(starts, [*starts[1:], len(part)], strict=False):
        start, end, pitch, velocity = (column[low:high] for column in columns)
        number = int(channel[rows[low]])
        spread = int(part[low] >> 5) in one_part
        tracks.append(
            {"start": start, "end": end, "pitch": pitch, "velocity": velocity}
            | {"is_drum": bool(part[low] & 1), "channel": None if spread else number}
            | settings.of(number, int(start[0]))
        )
    return tracks, (part[starts] >> 5).tolist()


class _ChannelSettings:
    """Everything but notes that each channel is sent, gathered from all chunks."""

    def __init__(self, messages: Messages, channel: Ints, end_tick: int) -> None:
        status = messages.status
        rows = ((status >= codes.KEY_PRESSURE) & (status < codes.SYSEX)).nonzero()[0]
        kind, first = status[rows] & 0xF0, messages.first[rows]
        off = (first == codes.SOUND_OFF) | (first == codes.NOTES_OFF)  # kept as the ends of notes
        rows = rows[~(off & (kind == codes.CONTROL)) & (messages.tick[rows] <= end_tick)]
        group = channel[rows] * 256 + (status[rows] & 0xF0)
        order = np.lexsort((messages.tick[rows], group))
        rows, group = rows[order], group[order]
        self.tick, self.first, self.second = (
            frozen(column[rows]) for column in (messages.tick, messages.first, messages.second)
        )
        starts = np.diff(group, prepend=-1).nonzero()[0].tolist()
        spans = map(slice, starts, [*starts[1:], len(rows)])
        self.spans = dict(zip(group[starts].tolist(), spans, strict=False))
        self.tables: dict[int, dict[str, Any]] = {}

    def of(self, channel: int, first_note: int) -> dict[str, Any]:
        """The fields of a track on `channel` whose first note is at tick `first_note`."""
        if channel not in self.tables:
            self.tables[channel] = self._tables(channel)
        fields = dict(self.tables[channel])
        if rows := self.spans.get(channel * 256 + codes.PROGRAM):
            tick, program = self.tick[rows], self.first[rows]
            before = int(tick.searchsorted(first_note, "right"))
            fields["program"] = int(program[before - 1]) if before else 0
            if before < len(tick):
                fields["program_changes"] = Values(tick[before:], program[before:])
        return fields

    def _tables(self, channel: int) -> dict[str, Any]:
        tables: dict[str, Any] = {}
        for name, kind in (("controls", codes.CONTROL), ("key_pressure", codes.KEY_PRESSURE)):
            if rows := self.spans.get(channel * 256 + kind):
                tables[name] = Controls(self.tick[rows], self.first[rows], self.second[rows])
        if rows := self.spans.get(channel * 256 + codes.PRESSURE):
            tables["pressure"] = Values(self.tick[rows], self.first[rows])
        if rows := self.spans.get(channel * 256 + codes.BEND):
            bend = self.second[rows] * 128 + self.first[rows] - 8192
            tables["bends"] = Values(self.tick[rows], bend)
        return tables


def _words(
    tracks: list[dict[str, Any]], chunk_of: list[int], names: dict[int, bytes], metas: Metas
) -> list[dict[str, Any]]:
    """Each track's name, fermatas and lyrics. Lyrics go to the track that sings on their ticks."""
    fermatas = metas.private(codes.FERMATA)
    words: list[dict[str, Any]] = [
        {
            "name": metas.text(names.get(chunk, b"")),
            "fermatas": tuple(tick for track, tick, _ in fermatas if track == chunk),
        }
        for chunk in chunk_of
    ]
    syllables: dict[int, list[tuple[int, str]]] = {}
    for chunk, tick, data in metas.rows[codes.LYRIC] if tracks else ():
        syllables.setdefault(chunk, []).append((tick, metas.text(data)))
    for chunk, rows in syllables.items():
        lyrics = Texts.of(*rows)
        singers = [i for i, own in enumerate(chunk_of) if own == chunk] or range(len(tracks))
        if len(singers) > 1:
            singers = [max(singers, key=lambda index: _fit(lyrics, tracks[index]))]
        singer = words[singers[0]]
        own = singer.get("lyrics")
        singer["lyrics"] = Texts.chained([own, lyrics]) if own else lyrics
    return words


def _fit(lyrics: Texts, track: dict[str, Any]) -> float:
    """How much the syllables and the notes of a track fall on the same ticks."""
    shared = 0 if track["is_drum"] else len(np.intersect1d(lyrics.tick, track["start"]))
    return shared / (len(lyrics) + len(track["start"]))
