"""The sound of one voice before its volume envelope: a sample, resampled and then filtered."""

from functools import partial
from typing import NamedTuple

import numpy as np

from descant import limits
from descant.audio.samples import Mono
from descant.audio.synth.cache import PrefixCache, Sound
from descant.audio.synth.low_pass import low_pass
from descant.audio.synth.presets import convex
from descant.audio.synth.soundfont import SoundFont
from descant.score import Floats

PAGE = 2**16
"""A long wave is rendered in pages of this many frames, so that few must be kept at a time."""
CONTROL = 128
"""The frames for which pitch and tremolo hold one value."""
LOOP, LOOP_UNTIL_RELEASE = 1, 3
OPEN_FILTER = 13_500
LOWEST_CUTOFF = 1_500
WAVE_BYTES = 120 * limits.MIB
"""The room for rendered pages."""

_SAMPLES = PrefixCache(64 * limits.MIB)
_SOURCES = PrefixCache(72 * limits.MIB)  # oscillators before their filters
_WAVES = PrefixCache(WAVE_BYTES)
_SLAB = 2**14 // CONTROL  # so many control blocks are interpolated at once, inside the CPU's cache
_RAMP = np.arange(CONTROL, dtype=np.float32)
_MOST_STEP = 64
_LOOP_MARGIN = CONTROL * _MOST_STEP + 4  # what a block can read past the end of a loop
_ALIASING_STEP = 1.4  # from this speed on, a sample first loses what would fold back
_SHORTEST_HOP, _LONGEST_HOP = 128, 4096  # frames for which a filter holds one cutoff
_SWEEP_CENTS = 50  # it is set anew before it has moved this far


class Envelope(NamedTuple):
    """The modulation envelope, in frames, with `sustain` from 0 to 1."""

    delay: float = 0
    attack: float = 1
    hold: float = 0
    decay: float = 1
    sustain: float = 0

    def at(self, frames: Floats) -> Floats:
        """Its level while the key is down."""
        since = frames - self.delay
        level = np.clip(1 - (since - self.attack - self.hold) / self.decay, self.sustain, 1)
        if rising := int(since.searchsorted(self.attack)):
            level[:rising] = convex(np.maximum(since[:rising], 0) / self.attack)
        return np.asarray(level)


class Lfo(NamedTuple):
    """A triangle wave that starts upward after `delay` frames."""

    delay: float = 0
    period: float = 1

    def at(self, frames: Floats) -> Floats:
        """Its level, from -1 to 1."""
        phase = np.maximum(frames - self.delay, 0) / self.period
        return np.asarray(np.abs((phase + 0.75) % 1 * 4 - 2) - 1)


class Oscillator(NamedTuple):
    """A sample at a pitch. Addresses are the sample's frames, and depths are cents."""

    sample: float
    start: float
    end_offset: float
    loop_start: float
    loop_end: float
    loop_mode: float
    released: float
    """The frame at which a `LOOP_UNTIL_RELEASE` leaves its loop."""
    step: float
    """The sample's frames for each frame of sound."""
    draft_cutoff: float
    """0, or in a draft the cycles a frame at which the sample itself is filtered.

    A draft is then interpolated linearly. Stored critics learned the faint noise that this leaves.
    """
    vibrato_depth: float
    lfo_depth: float
    envelope_depth: float
    vibrato: Lfo
    lfo: Lfo
    envelope: Envelope
    gesture: bytes = b""
    """Bend and wheel within the note: float64 rows of frame, cents, vibrato and LFO depth."""


class Tone(NamedTuple):
    """What shapes an oscillator's sound. Cutoff and its depths are cents."""

    cutoff: float
    resonance: float
    lfo_to_cutoff: float
    envelope_to_cutoff: float
    tremolo_decibels: float
    attack: float
    """The frames of a short attack. A long one is left to the volume envelope."""
    lfo: Lfo
    envelope: Envelope


Wave = tuple[Oscillator, Tone]


def render_page(
    font: SoundFont, rate: int, wave: Wave, page: int, frames: int, oscillator_frames: int
) -> Mono:
    """At least `frames` of a page of `wave`, unless its sample ends before.

    Other tones will need up to `oscillator_frames` of the same oscillator.
    """
    make = partial(_shaped, font, rate, wave, page, oscillator_frames)
    return _WAVES.get((font, rate, wave, page), frames, make)


def retire_page(font: SoundFont, rate: int, wave: Wave, page: int, *, keep: bool) -> None:
    """Say that a page has had its last use. With `keep` it stays until its room is needed."""
    _WAVES.retire((font, rate, wave, page), keep=keep)


def retire_oscillator(font: SoundFont, oscillator: Oscillator, page: int, *, keep: bool) -> None:
    """As `retire_page`, once every tone of an oscillator has had its first use."""
    _SOURCES.retire((font, oscillator, page), keep=keep)


def _shaped(
    font: SoundFont, rate: int, wave: Wave, page: int, oscillator_frames: int, frames: int
) -> Mono:
    oscillator, tone = wave
    lead_in = _LONGEST_HOP if page else 0  # the filter still rings from the page before
    first, frames = page * PAGE - lead_in, _whole_blocks(lead_in + min(frames, PAGE))
    resample = partial(_resampled, font, oscillator, first)
    if _is_filtered(tone, rate):
        longest = max(frames, lead_in + oscillator_frames)
        sound = _SOURCES.get((font, oscillator, page), longest, resample)[:frames]
        if not len(sound):
            return sound
        sound = _filtered(sound, tone, first, rate)
    else:
        sound = resample(frames)
    if tone.tremolo_decibels:
        lfo = tone.lfo.at(first + np.arange(0.0, len(sound) + 1, CONTROL))
        sound *= ramps(10 ** (tone.tremolo_decibels / 20 * lfo), CONTROL)
    if not page:
        rising = sound[: int(tone.attack)]
        rising *= np.arange(len(rising), dtype=np.float32) / tone.attack
    return sound[lead_in:]


def ramps(edges: Floats, size: int) -> Mono:
    """Straight lines of `size` frames between each two of `edges`."""
    ends = edges.astype(np.float32)[:, None]
    lines = (ends[1:] - ends[:-1]) * (np.arange(size, dtype=np.float32) / size)
    lines += ends[:-1]
    return np.asarray(lines.ravel())


def _whole_blocks(frames: int) -> int:
    return -(-frames // CONTROL) * CONTROL


def _resampled(font: SoundFont, oscillator: Oscillator, first: int, frames: int) -> Mono:
    """`frames` of the oscillator from frame `first`, in whole control blocks."""
    steps, places = _playhead(oscillator, first, _whole_blocks(frames))
    loop_start, loop_end = int(oscillator.loop_start), int(oscillator.loop_end)
    needed = int(places[-1] + CONTROL * steps[-1]) + 4
    is_draft = bool(oscillator.draft_cutoff)
    if oscillator.end_offset or is_draft or oscillator.step > _ALIASING_STEP:
        needed = limits.SOUNDFONT_SAMPLE_FRAMES
    sample = _sample(font, oscillator, min(needed, limits.SOUNDFONT_SAMPLE_FRAMES))
    loop_end = min(loop_end, len(sample)) if len(sample) < needed else loop_end
    has_loop = oscillator.loop_mode in (LOOP, LOOP_UNTIL_RELEASE) and 0 <= loop_start < loop_end - 1
    if not has_loop or needed <= loop_end:
        return _interpolated(sample[:needed], places, steps, is_draft)

    size = loop_end - loop_start
    wrapped = np.where(places < loop_end, places, loop_start + (places - loop_start - 1) % size + 1)
    looped = np.concatenate(
        [sample[:loop_end], np.resize(sample[loop_start:loop_end], _LOOP_MARGIN)]
    )
    held = len(places)
    if oscillator.loop_mode == LOOP_UNTIL_RELEASE:
        held = int(np.clip((oscillator.released - first) // CONTROL, 0, held))
    sound = _interpolated(looped, wrapped[:held], steps[:held], is_draft)
    if held == len(places):
        return sound
    _, (let_go,) = _playhead(oscillator, int(oscillator.released) // CONTROL * CONTROL, CONTROL)
    skipped = max(let_go - loop_start, 0) // size * size
    return np.append(sound, _interpolated(sample, places[held:] - skipped, steps[held:], is_draft))


def _playhead(oscillator: Oscillator, first: int, frames: int) -> tuple[Floats, Floats]:
    """For each control block, its speed and its place in the sample, as if that had no loop."""
    depths = oscillator.vibrato_depth, oscillator.lfo_depth
    if not (any(depths) or oscillator.envelope_depth or oscillator.gesture):
        clock: Floats = np.arange(first, first + frames, CONTROL, dtype=np.float64)
        step = min(oscillator.step, _MOST_STEP)
        return np.full(len(clock), step), oscillator.start + step * clock
    clock = np.arange(0.0, first + frames, CONTROL)
    gesture = np.append([0, 0, *depths], np.frombuffer(oscillator.gesture)).reshape(-1, 4)
    _, cents, vibrato, lfo = gesture[gesture[:, 0].searchsorted(clock, side="right") - 1].T
    for depth, source in (
        (vibrato, oscillator.vibrato),
        (lfo, oscillator.lfo),
        (oscillator.envelope_depth, oscillator.envelope),
    ):
        if np.any(depth):
            cents = cents + depth * source.at(clock)
    steps = np.minimum(oscillator.step * np.exp2(cents / 1200), _MOST_STEP)
    places = oscillator.start + CONTROL * (steps.cumsum() - steps)
    return steps[first // CONTROL :], places[first // CONTROL :]


def _sample(font: SoundFont, oscillator: Oscillator, frames: int) -> Sound:
    index = int(oscillator.sample)
    sample = _SAMPLES.get((font, index), frames, partial(font.read, index))
    if len(sample) and (oscillator.draft_cutoff or oscillator.step > _ALIASING_STEP):
        step = 2 ** (round(12 * np.log2(max(oscillator.step, 1))) / 12)
        cutoff = oscillator.draft_cutoff / max(oscillator.step, 1e-3) or np.inf
        loop = int(oscillator.loop_start), int(oscillator.loop_end) * (oscillator.loop_mode == LOOP)
        narrow = partial(_band_limited, sample, step, cutoff, *loop)
        sample = _SAMPLES.get((font, index, step, cutoff, loop), 1, lambda _: narrow())
    return sample[: max(len(sample) + int(min(oscillator.end_offset, 0)), 0)]


def _band_limited(
    sample: Sound, step: float, cutoff: float, loop_start: int, loop_end: int
) -> Mono:
    """`sample` without what would alias at `step`, and falling above `cutoff` cycles a frame."""
    frames = len(sample)
    if 0 <= loop_start < loop_end - 1 <= frames - 1:  # so that the loop's end still meets its start
        sample = np.append(sample[:loop_end], np.resize(sample[loop_start:loop_end], 1024))
    size = 1 << (max(len(sample), frames) + 256).bit_length()
    spectrum = np.fft.rfft(sample.astype(np.float32), size, norm="ortho")  # in single precision
    spectrum = spectrum[: max(int(len(spectrum) / step), 64)]
    taper = len(spectrum) // 64
    spectrum[-taper:] *= np.linspace(1, 0, taper, dtype=np.float32)
    ratio = np.square(np.arange(len(spectrum), dtype=np.float32) / np.float32(size * cutoff))
    spectrum *= 1 / np.sqrt(1 + ratio * ratio)
    return np.array(np.fft.irfft(spectrum, size, norm="ortho")[:frames], np.float32)


def _interpolated(sample: Sound, places: Floats, steps: Floats, linear: bool) -> Mono:
    """Blocks that start at `places`, until `sample` has ended: by Catmull-Rom unless `linear`."""
    inside = places < len(sample)
    count = len(places) if inside.all() else int(inside.argmin())
    whole = places[:count].astype(np.int64)[:, None]
    fraction = (places[:count, None] - whole).astype(np.float32)
    speed = steps[:count, None].astype(np.float32)
    unread = max(int(whole.min(initial=len(sample))) - 1, 0)
    whole -= unread
    padded = np.concatenate([np.zeros(1, np.float32), sample[unread:], np.zeros(4, np.float32)])
    padded *= 2**-15
    sound = np.empty((count, CONTROL), np.float32)
    for block in range(0, count, _SLAB):
        rows = slice(block, block + _SLAB)
        share = speed[rows] * _RAMP
        share += fraction[rows]
        floor = np.floor(share)
        share -= floor
        index = floor.astype(np.int64)
        index += whole[rows]
        left = padded[1:].take(index, mode="clip")
        right = padded[2:].take(index, mode="clip")
        rise = right - left
        if not linear:
            # How far the slope at each end departs from the straight line between them, doubled.
            before = left - padded.take(index, mode="clip") - rise
            after = padded[3:].take(index, mode="clip") - right - rise
            rise += (0.5 - 0.5 * share) * (before - share * (before + after))
        rise *= share
        np.add(left, rise, out=sound[rows])
    return sound.ravel()


def _lowest_cutoff(tone: Tone) -> float:
    swept = min(tone.envelope_to_cutoff, tone.envelope_to_cutoff * tone.envelope.sustain)
    if tone.envelope.delay + tone.envelope.attack > CONTROL:
        swept = min(swept, 0)
    return max(tone.cutoff + swept - abs(tone.lfo_to_cutoff), LOWEST_CUTOFF)


def hertz(cents: Floats | float) -> Floats:
    """The frequency of absolute `cents`."""
    return np.asarray(8.176 * np.exp2(np.divide(cents, 1200)))


def _is_filtered(tone: Tone, rate: int) -> bool:
    lowest = _lowest_cutoff(tone)
    return bool(lowest < OPEN_FILTER and hertz(lowest) < rate * 0.75)


def _filtered(sound: Mono, tone: Tone, first: int, rate: int) -> Mono:
    """`sound`, which starts at frame `first` of its wave, through the tone's low-pass filter."""
    cents_a_frame = abs(tone.envelope_to_cutoff) / tone.envelope.decay
    if tone.envelope.attack > _SHORTEST_HOP:
        cents_a_frame += abs(tone.envelope_to_cutoff) / tone.envelope.attack
    cents_a_frame += 4 * abs(tone.lfo_to_cutoff) / tone.lfo.period
    hop = _LONGEST_HOP
    while hop > _SHORTEST_HOP and cents_a_frame * hop > _SWEEP_CENTS:
        hop //= 2
    padding = np.zeros(-len(sound) % hop, np.float32)
    hops = (np.concatenate([sound, padding]) if len(padding) else sound).reshape(-1, hop)
    clock = np.arange(first + hop / 2, first + hops.size, hop)
    cents = tone.cutoff + tone.envelope_to_cutoff * tone.envelope.at(clock)
    if tone.lfo_to_cutoff:
        cents += tone.lfo_to_cutoff * tone.lfo.at(clock)
    cutoffs = hertz(np.rint(cents.clip(LOWEST_CUTOFF, OPEN_FILTER) / 10) * 10) / rate
    quality = 10 ** ((tone.resonance - 3.01) / 20)
    ring = 7 * quality * rate / (np.pi * hertz(_lowest_cutoff(tone)))  # frames to fall by 60 dB
    return low_pass(hops, cutoffs, quality, float(ring))[: len(sound)]
