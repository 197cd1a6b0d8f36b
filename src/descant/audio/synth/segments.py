"""Voices cut into the pieces that the player adds up, and the pages of waves that those read."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from descant import limits
from descant.audio.samples import Mono
from descant.audio.synth.effects import CHUNK
from descant.audio.synth.soundfont import SoundFont
from descant.audio.synth.voices import Voices
from descant.audio.synth.waves import (
    PAGE,
    WAVE_BYTES,
    Oscillator,
    Wave,
    render_page,
    retire_oscillator,
    retire_page,
)
from descant.score import Floats, Ints

_FRAME_BYTES = np.dtype(np.float32).itemsize
_OVERBOOKING = 2  # pages come and go, so the cache serves about this many times its size
# Bytes for the buses of one pass: what the CPU's cache holds, and three minutes of a stereo piano.
_SHORT_PASS, _LONG_PASS = 12 * limits.MIB, 72 * limits.MIB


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
    """The pages of waves that `segments` play, each rendered as far as it will be needed.

    While they fit in their cache, the music is mixed in short passes. A piano with a filter for
    each velocity has ten times as many, so it is mixed in long passes, sample by sample: then a
    sample is decoded, resampled and filtered once in a pass, and let go.
    """

    def __init__(self, font: SoundFont, rate: int, waves: list[Wave], segments: Segments) -> None:
        self._font, self._rate = font, rate
        codes, which, uses = np.unique(segments.page, return_inverse=True, return_counts=True)
        needed = np.zeros(len(codes), np.int64)
        np.maximum.at(needed, which, segments.offset + segments.frames)
        self._uses = dict(zip(codes.tolist(), uses.tolist(), strict=True))
        self._pages: dict[int, tuple[Wave, int, int]] = {}
        self._oscillator_frames: dict[tuple[Oscillator, int], int] = defaultdict(int)
        self._unheard: dict[tuple[Oscillator, int], set[int]] = defaultdict(set)
        for code, frames in zip(self._uses, needed.tolist(), strict=True):
            number, index = divmod(code, len(waves))
            self._pages[code] = waves[index], number, frames
            source = waves[index][0], number
            self._oscillator_frames[source] = max(self._oscillator_frames[source], frames)
            self._unheard[source].add(code)
        self._fit = bool(needed.sum() * _FRAME_BYTES <= _OVERBOOKING * WAVE_BYTES)

        chunk_bytes = max(len(set(segments.bus.tolist())), 1) * CHUNK * _FRAME_BYTES
        self.pass_chunks = max((_SHORT_PASS if self._fit else _LONG_PASS) // chunk_bytes, 1)
        """How many chunks are mixed in one pass."""
        rank = segments.bus
        if not self._fit:
            # The farthest page comes first, so that a sample is decoded once to its full length.
            keys = [
                (wave[0].sample, -number, -wave[0].step, wave[0])
                for wave, number, _ in self._pages.values()
            ]
            rank = np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[which]
        passes = segments.at // (self.pass_chunks * CHUNK)
        order = np.lexsort((segments.at // CHUNK, segments.page, rank, passes))
        self.segments = Segments._make(column[order] for column in segments)
        """In the order in which to mix them."""

    def sound(self, code: int, uses: int) -> Mono:
        """The page that `Segments.page` calls `code`, for so many of its segments."""
        wave, number, frames = self._pages[code]
        source = wave[0], number
        longest, unheard = self._oscillator_frames[source], self._unheard[source]
        sound = render_page(self._font, self._rate, wave, number, frames, longest)
        if unheard == {code}:
            retire_oscillator(self._font, *source, keep=self._fit)
        unheard.discard(code)
        self._uses[code] -= uses
        if not self._uses[code]:
            retire_page(self._font, self._rate, wave, number, keep=self._fit)
        return sound


def plan_segments(every: Voices, buses: Ints, wave_count: int, start: int, frames: int) -> Segments:
    """What sounds in `frames` from frame `start`, counted from there."""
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
    return Segments(
        at,
        until - at,
        bus[stage],
        wave[stage] + age // PAGE * wave_count,
        age % PAGE,
        gain[stage] * np.exp(-rate[stage] * (age - begins[stage])),
        rate[stage],
        (age + 1) * (stage < len(zero)),
    )


def _split(first: Ints, last: Ints, size: int) -> tuple[Ints, Ints, Ints]:
    """Cut spans at the multiples of `size`. For each piece: its span's index, start and end."""
    counts = np.where(last > first, (last - 1) // size - first // size + 1, 0)
    span = np.repeat(np.arange(len(first)), counts)
    block = first[span] // size + np.arange(len(span)) - (counts.cumsum() - counts)[span]
    return span, np.maximum(first[span], block * size), np.minimum(last[span], (block + 1) * size)
