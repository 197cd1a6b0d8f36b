"""Voices cut into the pieces that the player adds up, and the pages of waves that those read."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from descant.audio.samples import Mono
from descant.audio.synth.effects import CHUNK
from descant.audio.synth.soundfont import SoundFont
from descant.audio.synth.voices import Voices
from descant.audio.synth.waves import (
    PAGE,
    Oscillator,
    Wave,
    render_page,
    retire_oscillator,
    retire_page,
)
from descant.score import Floats, Ints


class Segments(NamedTuple):
    """Spans in which a voice's envelope is one curve, inside one chunk and one page."""

    at: Ints
    frames: Ints
    bus: Ints
    page: Ints
    """The index of the wave, plus the number of its page times the number of waves."""
    offset: Ints
    gain: Floats
    rate: Floats
    risen: Ints
    """In an attack, which is a straight line of the slope `gain`, how many frames it has risen."""


class Pages:
    """The pages of waves that `segments` play, each rendered as far as it will be needed."""

    def __init__(self, font: SoundFont, rate: int, waves: list[Wave], segments: Segments) -> None:
        self._font, self._rate = font, rate
        codes, which = np.unique(segments.page, return_inverse=True)
        needed, last_chunk = np.zeros((2, len(codes)), np.int64)
        np.maximum.at(needed, which, segments.offset + segments.frames)
        np.maximum.at(last_chunk, which, segments.at // CHUNK)
        self._pages: dict[int, tuple[Wave, int, int]] = {}
        self._oscillator_frames: dict[tuple[Oscillator, int], int] = defaultdict(int)
        self._ending: dict[int, list[tuple[Wave, int]]] = defaultdict(list)
        self._unheard: dict[tuple[Oscillator, int], set[int]] = defaultdict(set)
        for code, frames, chunk in np.column_stack([codes, needed, last_chunk]).tolist():
            number, index = divmod(code, len(waves))
            self._pages[code] = waves[index], number, frames
            self._ending[chunk].append((waves[index], number))
            source = waves[index][0], number
            self._oscillator_frames[source] = max(self._oscillator_frames[source], frames)
            self._unheard[source].add(code)

    def sound(self, code: int) -> Mono:
        """The page that `Segments.page` calls `code`."""
        wave, number, frames = self._pages[code]
        source = wave[0], number
        longest, unheard = self._oscillator_frames[source], self._unheard[source]
        sound = render_page(self._font, self._rate, wave, number, frames, longest)
        if unheard == {code}:
            retire_oscillator(self._font, *source)
        unheard.discard(code)
        return sound

    def retire(self, chunk: int) -> None:
        """Let go of the pages that are not played after `chunk`."""
        for wave, number in self._ending.pop(chunk, ()):
            retire_page(self._font, self._rate, wave, number)


def plan_segments(every: Voices, buses: Ints, wave_count: int, start: int, frames: int) -> Segments:
    """What sounds in `frames` from frame `start`, counted from there, by chunk, bus and page."""
    heard = (every.start < start + frames) & (every.start + every.end > start) & (every.gain > 0)
    voices = Voices._make(column[heard] for column in every)
    zero = np.zeros_like(voices.start)
    # The five stages of each envelope: attack, hold, decay, sustain and release.
    edges = [
        zero, voices.hold_start, voices.decay_start, voices.sustain_start, voices.release_start,
        voices.end,
    ]  # fmt: skip
    begins, ends = np.concatenate(edges[:-1]), np.concatenate(edges[1:])
    slope = voices.gain / np.maximum(voices.hold_start, 1)
    fall = voices.decay_rate * (voices.sustain_start - voices.decay_start)
    decayed = voices.gain * np.exp(-fall)
    gain = np.concatenate([slope, voices.gain, voices.gain, decayed, decayed])
    rate = np.concatenate([zero, zero, voices.decay_rate, zero, voices.release_rate], dtype=float)
    origin, bus, wave = (np.tile(c, 5) for c in (voices.start - start, buses[heard], voices.wave))

    stage, first, last = _split(
        np.maximum(begins, -origin), np.minimum(ends, frames - origin), PAGE
    )
    piece, at, until = _split(origin[stage] + first, origin[stage] + last, CHUNK)
    stage = stage[piece]
    age = at - origin[stage]
    segments = Segments(
        at,
        until - at,
        bus[stage],
        wave[stage] + age // PAGE * wave_count,
        age % PAGE,
        gain[stage] * np.exp(-rate[stage] * (age - begins[stage])),
        rate[stage],
        (age + 1) * (stage < len(zero)),
    )
    order = np.lexsort((segments.page, segments.bus, at // CHUNK))
    return Segments._make(column[order] for column in segments)


def _split(first: Ints, last: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """Cut spans at the multiples of `size`. For each piece: its span's index, start and end."""
    counts = np.where(last > first, (last - 1) // size - first // size + 1, 0)
    span = np.repeat(np.arange(len(first)), counts)
    block = first[span] // size + np.arange(len(span)) - (counts.cumsum() - counts)[span]
    return span, np.maximum(first[span], block * size), np.minimum(last[span], (block + 1) * size)
