"""Voices to sound: each is added to a mono bus under its envelope, and the buses are mixed."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby, pairwise
from operator import itemgetter
from typing import NamedTuple

import numpy as np

from descant import progress
from descant.audio.samples import RATE, Mono, Samples, silence
from descant.audio.synth.channel import Channel, Steps
from descant.audio.synth.effects import CHUNK, RINGING_CHUNKS, Chorus, Reverb
from descant.audio.synth.segments import Pages, Segments, plan_segments
from descant.audio.synth.soundfont import SoundFont
from descant.audio.synth.voices import Voices, plan_voices
from descant.audio.synth.waves import Wave, ramps
from descant.score import Floats, Ints, Track
from descant.score.general_midi import KICKS

MASTER_GAIN = 0.5
_GLIDE = 256  # frames over which volume, pan and sends reach a new value
_PAN_STEPS, _CHORUS_STEPS = 10, 20  # voices that round to the same steps share a bus
_PAGE_COLUMN = Segments._fields.index("page")
_CLOCK = np.arange(CHUNK, dtype=np.float32)


class _Bus(NamedTuple):
    mixing: Steps
    """The track's, from `Channel`."""
    pan: float
    chorus: float
    is_dry: bool
    """Kick drums send nothing to the reverb."""

    def levels(self, rows: Floats) -> Floats:
        """For rows of `mixing`, the shares that go left, right, to reverb and to chorus."""
        _, pan, reverb, chorus = rows.T
        angle = np.pi / 4 * (1 + np.clip(pan + self.pan, -1, 1))
        sends = reverb * (not self.is_dry), np.minimum(chorus + self.chorus, 1)
        return np.column_stack([np.cos(angle), np.sin(angle), *sends])


class Player:
    """Plays `tracks` that are timed in frames at `rate`, with their pedals applied.

    `gains` has for each track a factor for each note. A note at 0 is not heard, but still chokes
    others. A `draft` is for `mono`: its voices are centred, and nothing in them is modulated.
    """

    def __init__(
        self,
        font: SoundFont,
        tracks: Sequence[Track],
        gains: Sequence[Floats] | None = None,
        *,
        rate: int = RATE,
        draft: bool = False,
    ) -> None:
        self.font, self.rate = font, rate
        self._buses: list[_Bus] = []
        waves: dict[Wave, int] = {}
        planned, routed = [], [np.zeros(0, np.int64)]
        for index, track in enumerate(tracks):
            channel = Channel(track)
            for voices in plan_voices(font, rate, channel, waves, draft):
                gain = (
                    voices.gain * MASTER_GAIN * (1 if gains is None else gains[index][voices.note])
                )
                if draft:
                    gain *= np.cos(np.pi / 4 * voices.pan)
                planned.append(voices._replace(gain=gain))
                routed.append(self._route(channel, voices, not draft))
        self._waves = list(waves)
        columns = zip(*planned, strict=True) if planned else [routed] * len(Voices._fields)
        self._voices = Voices._make(map(np.concatenate, columns))
        self._bus = np.concatenate(routed)
        heard = self._voices.gain > 0
        self.frames = int((self._voices.start + self._voices.end)[heard].max(initial=0))
        """When the last voice has ended at the latest."""

    def _route(self, channel: Channel, voices: Voices, stereo: bool) -> Ints:
        """Add the buses that `voices` need, and give each voice's."""
        track = channel.track
        pan, chorus = np.rint(voices.pan * _PAN_STEPS), np.rint(voices.chorus * _CHORUS_STEPS)
        is_dry = track.is_drum & np.isin(track.pitch[voices.note], KICKS)
        codes = ((pan * (_CHORUS_STEPS + 1) + chorus) * 2 + is_dry) * stereo
        _, firsts, which = np.unique(codes, return_index=True, return_inverse=True)
        known = len(self._buses)
        self._buses += [
            _Bus(channel.mixing, pan[n] / _PAN_STEPS, chorus[n] / _CHORUS_STEPS, is_dry[n])
            for n in firsts
        ]
        return np.asarray(known + which)

    def mono(self, start: int, frames: int) -> Mono:
        """`frames` of dry sound from frame `start`."""
        sound = np.zeros(-(-frames // CHUNK) * CHUNK, np.float32)
        for chunk, buses, rows in self._chunks(start, frames):
            gains = [
                _fade(row, self._mixing(bus, start + chunk * CHUNK)[:, 0])
                for bus, row in zip(buses, rows, strict=True)
            ]
            sound[chunk * CHUNK :][:CHUNK] = np.dot(np.array(gains, np.float32), rows)
        return sound[:frames]

    def stereo(self, start: int, frames: int, task: str | None = None) -> Samples:
        """`frames` of sound from frame `start`, with effects. Progress is reported as `task`."""
        count = -(-frames // CHUNK)
        sound = silence(count * CHUNK)
        reverb, chorus, ringing = Reverb(), Chorus(), 0
        steady = [bus.levels(bus.mixing.values[:1]) for bus in self._buses]
        chunks = self._chunks(start, frames)
        for chunk, buses, rows in progress.tracked(chunks, task, count) if task else chunks:
            ringing = RINGING_CHUNKS if buses else ringing - 1
            if ringing <= 0:
                continue
            mix = sound[chunk * CHUNK :][:CHUNK]
            matrix, moving = np.zeros((len(buses), 4), np.float32), []
            for row, bus in enumerate(buses):
                mixing = self._mixing(bus, start + chunk * CHUNK)
                is_steady = not len(self._buses[bus].mixing.times)
                levels = steady[bus] if is_steady else self._buses[bus].levels(mixing)
                gain = _fade(rows[row], mixing[:, 0])
                if (levels == levels[0]).all():
                    matrix[row] = gain * levels[0]
                else:
                    moving.append((rows[row], gain * levels))
            outputs = np.dot(matrix.T, rows)  # `@` is slow for a single row
            for bus_sound, levels in moving:
                for output, level in zip(outputs, levels.T, strict=True):
                    output += bus_sound * ramps(level, _GLIDE)
            mix[:, 0], mix[:, 1] = outputs[:2]
            reverb.add(outputs[2], mix)
            chorus.add(outputs[3], mix, chunk)
        return sound[:frames]

    def _mixing(self, bus: int, start: int) -> Floats:
        """A bus's `mixing` in a chunk: one row if it stands still, or else one for each glide."""
        steps = self._buses[bus].mixing
        first, last = steps.times.searchsorted((start, start + CHUNK), side="right")
        if first == last:
            return steps.values[first : first + 1]
        return steps.at(np.arange(start, start + CHUNK + 1, _GLIDE))

    def _chunks(self, start: int, frames: int) -> Iterator[tuple[int, list[int], Mono]]:
        """For each chunk: its number, the buses that sound in it, and a row of sound for each."""
        segments = plan_segments(self._voices, self._bus, len(self._waves), start, frames)
        pages = Pages(self.font, self.rate, self._waves, segments)
        segments, size, count = pages.segments, pages.pass_chunks, -(-frames // CHUNK)
        edges = (segments.at // (size * CHUNK)).searchsorted(np.arange(-(-count // size) + 1))
        space = np.empty((0, CHUNK), np.float32)
        for number, (first, last) in enumerate(pairwise(edges.tolist())):
            mixed = Segments._make(column[first:last] for column in segments)
            # A row for each bus that sounds in a chunk, by chunk and then by bus.
            slots = mixed.at // CHUNK * len(self._buses) + mixed.bus
            slots, row = np.unique(slots, return_inverse=True)
            if len(slots) > len(space):
                space = np.empty((len(slots), CHUNK), np.float32)
            _mix(pages, mixed, row, space)
            chunks, buses = np.divmod(slots, len(self._buses))
            for chunk in range(number * size, min((number + 1) * size, count)):
                rows = slice(*chunks.searchsorted((chunk, chunk + 1)))
                yield chunk, buses[rows].tolist(), space[rows]


def _mix(pages: Pages, segments: Segments, rows: Ints, space: Mono) -> None:
    """Set each of `rows` of `space` to the sum of its `segments`."""
    scratch, cleared = np.empty(CHUNK, np.float32), set()
    columns = (column.tolist() for column in (*segments, rows))
    for page, group in groupby(zip(*columns, strict=True), itemgetter(_PAGE_COLUMN)):
        spans = list(group)
        wave = pages.sound(page, len(spans))
        for at, length, _, _, offset, gain, rate, risen, row in spans:
            if row not in cleared:
                space[row].fill(0)
                cleared.add(row)
            part = wave[offset : offset + length]
            if length := len(part):
                scaled = np.multiply(part, gain, scratch[:length])
                if rate:
                    scaled *= _exponential(rate)[:length]
                elif risen:
                    scaled *= _CLOCK[:length] + risen
                target = space[row, at % CHUNK :][:length]
                target += scaled


@lru_cache(maxsize=256)
def _exponential(rate: float) -> Mono:
    """A chunk of decay at `rate`, cut where it has fallen by 87 dB, which no voice outlasts."""
    frames = np.arange(min(10 / rate + 2, CHUNK), dtype=np.float32)
    return np.asarray(np.exp(np.float32(-rate) * frames))


def _fade(row: Mono, gains: Floats) -> float:
    """Apply `gains` that move to `row`, in place. Returns the factor that is still to apply."""
    if (gains == gains[0]).all():
        return float(gains[0])
    row *= ramps(gains, _GLIDE)
    return 1.0
