"""Single notes of the default soundfont, as a sketch needs them: dry, mono and at a low rate."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.audio.synths import default_soundfont

SKETCH_RATE = 16_000
Mono = NDArray[np.float32]
Zone = dict[int, int]

# The numbers of a zone's settings ("generators") in the SoundFont 2 specification.
_CUTOFF, _SWEEP, _SWEEP_SUSTAIN, _PAN = 8, 11, 29, 17
_ATTACK, _HOLD, _DECAY, _SUSTAIN, _RELEASE = 34, 35, 36, 37, 38
_INSTRUMENT, _KEYS, _VELOCITIES, _ATTENUATION = 41, 43, 44, 48
_SEMITONES, _CENTS, _SAMPLE, _MODE, _CENTS_A_KEY, _ROOT = 51, 52, 53, 54, 56, 58
_TIMES = (_ATTACK, _HOLD, _DECAY, _RELEASE)
_SHAPE = (_ATTACK, _HOLD, _DECAY, _SUSTAIN, _ATTENUATION, _PAN)
_DEFAULTS = dict.fromkeys(range(61), 0) | dict.fromkeys(_TIMES, -12_000)
_DEFAULTS |= {_CUTOFF: 13_500, _CENTS_A_KEY: 100, _ROOT: -1}
_CHUNKS: dict[bytes, Any] = {
    b"smpl": "<i2",
    b"phdr": "S20, <u2, <u2, <u2, 3<u4",  # name, program, bank, first zone
    b"inst": "S20, <u2",  # name, first zone
    b"shdr": "S20, 5<u4, u1, i1, <u4",  # name; start, end, loop and rate; root key; cents
    **dict.fromkeys([b"pbag", b"ibag", b"pgen", b"igen"], "<u2, <i2"),
}
_DRUM_BANK = 128
_TYPICAL_VELOCITY = 96
_FADE = 9.2  # an envelope's times are for a fall of 80 dB, which is this many nepers
_LONGEST_RELEASE = 1.0
_ONE = 2**32  # places in a sample are fixed-point numbers


def note(program: int, is_drum: bool, pitch: int, frames: int) -> Mono:
    """The sound of a key that is held for `frames`, at full velocity, with its release."""
    length = max(1 << frames.bit_length(), 2**13)
    held, fade = (_short if length <= 2**15 else _long)(program, is_drum, pitch, length)
    sound = held[: frames + len(fade)].copy()
    sound[frames:] *= fade[: len(sound[frames:])]
    return sound


def _held(program: int, is_drum: bool, pitch: int, frames: int) -> tuple[Mono, Mono]:
    """A key that stays down for `frames` and a release more, and the fade of that release."""
    zones = [z for z in _zones(program, is_drum) if z[_KEYS] % 256 <= pitch <= z[_KEYS] // 256]
    release = max((2 ** (zone[_RELEASE] / 1200) for zone in zones), default=0) + 0.01
    sound = np.zeros(frames + len(fade := _fade(release)), np.float32)
    for zone in zones:
        played, shape = _played(zone, pitch, len(sound)), tuple(zone[name] for name in _SHAPE)
        sound[: len(played)] += played * _envelope(shape, len(sound))[: len(played)]
    heard = np.flatnonzero(np.abs(sound[::16]) > 1e-4).max(initial=0) * 16
    return sound[: heard + 16].copy(), fade


# Together they stay under 200 MB, and mostly near half of that.
_short, _long = lru_cache(maxsize=896)(_held), lru_cache(maxsize=48)(_held)


@cache
def _fade(release: float) -> Mono:
    tail = np.arange(min(release / 3, _LONGEST_RELEASE) * SKETCH_RATE, dtype=np.float32)
    return np.asarray(np.exp(-_FADE / release / SKETCH_RATE * tail))


def _played(zone: Zone, pitch: int, frames: int) -> Mono:
    """The zone's sample at `pitch`, under a filter that stands where its sweep spends most time."""
    _, places, root, cents, _ = _chunks()[b"shdr"][zone[_SAMPLE]].tolist()
    start, end, loop_start, loop_end, rate = map(int, places)
    cents += (pitch - (root if zone[_ROOT] < 0 else zone[_ROOT])) * zone[_CENTS_A_KEY]
    rate = rate * 2 ** ((cents + 100 * zone[_SEMITONES] + zone[_CENTS]) / 1200)
    step = rate / SKETCH_RATE
    place = np.arange(frames) * round(step * _ONE)
    if zone[_MODE] & 1 and loop_end > loop_start:
        first, size = loop_start - start, loop_end - loop_start
        looped = place[place.searchsorted(first * _ONE) :]
        looped -= (looped - first * _ONE) // (size * _ONE) * (size * _ONE)
        sample = _chunks()[b"smpl"][start:loop_end]
        sample = np.append(sample, np.resize(sample[first:], 64))
    else:
        sample = _chunks()[b"smpl"][start:end]
        place = place[: place.searchsorted((len(sample) - 1) * _ONE)]
    sample = sample[: int(frames * step) + 64].astype(np.float32)
    sweep = zone[_SWEEP] * (1 - min(zone[_SWEEP_SUSTAIN], 1000) / 3000)
    cutoff = 8.176 * 2 ** ((zone[_CUTOFF] + sweep) / 1200)
    size = 1 << len(sample).bit_length()
    hertz = np.arange(size // 2 + 1, dtype=np.float32) * (rate / size)
    passed = (hertz < SKETCH_RATE / 2) / np.sqrt(1 + np.square(np.square(hertz / cutoff)))
    sample = np.fft.irfft(np.fft.rfft(sample, size, norm="ortho") * passed, norm="ortho")
    before, share = place >> 32, place.astype(np.uint32).astype(np.float32)
    return np.asarray(sample.take(before) + share * (np.diff(sample) / _ONE).take(before))


@lru_cache(maxsize=32)
def _envelope(shape: tuple[int, ...], frames: int) -> Mono:
    *times, sustain, attenuation, pan = shape
    attack, hold, decay = (2 ** (time / 1200) * SKETCH_RATE for time in times)
    frame = np.arange(frames, dtype=np.float32)
    fall = np.clip((frame - attack - hold) * (_FADE / decay), 0, max(sustain, 0) / 86.86)
    # Synthesizers heed only 40% of the attenuation, as the first sound cards did.
    level = 10 ** (-0.4 * attenuation / 200) / 2**15
    level *= float(np.cos(np.pi / 2 * np.clip(pan, -500, 500) / 1000))
    return np.asarray(np.minimum(frame / attack, 1) * np.exp(-fall) * level, np.float32)


@cache
def _zones(program: int, is_drum: bool) -> list[Zone]:
    """The instrument's zones, each with the offsets of its preset added."""
    presets, bank = _chunks()[b"phdr"][:-1], _DRUM_BANK * is_drum
    in_bank = np.flatnonzero(presets["f2"] == bank)
    row = min(in_bank, key=lambda row: (presets["f1"][row] != program, presets["f1"][row]))
    zones = []
    for outer in _listed(b"p", _chunks()[b"phdr"]["f3"][row : row + 2], _INSTRUMENT):
        bags = _chunks()[b"inst"]["f1"][outer[_INSTRUMENT] :][:2]
        for inner in _listed(b"i", bags, _SAMPLE):
            zone = _DEFAULTS | inner
            zone |= {name: zone[name] + value for name, value in outer.items()}
            (low, high), (least, most) = _range(inner, _KEYS), _range(outer, _KEYS)
            zone[_KEYS] = max(low, least) + 256 * min(high, most)
            if all(_is_typical(each) for each in (inner, outer)):
                zones.append(zone)
    return zones


def _listed(level: bytes, bags: NDArray[Any], target: int) -> Iterator[Zone]:
    """The zones between two `bags`. One without a `target` holds what all the others share."""
    edges = _chunks()[level + b"bag"]["f0"]
    shared: Zone = {}
    for bag in range(*bags.tolist()):
        zone = dict(_chunks()[level + b"gen"][edges[bag] : edges[bag + 1]].tolist())
        if target in zone:
            yield shared | zone
        else:
            shared = zone


def _range(zone: Zone, name: int) -> tuple[int, int]:
    high, low = divmod(zone.get(name, 127 * 256), 256)
    return low, high


def _is_typical(zone: Zone) -> bool:
    low, high = _range(zone, _VELOCITIES)
    return low <= _TYPICAL_VELOCITY <= high


@cache
def _chunks() -> dict[bytes, NDArray[Any]]:
    font, found, at = default_soundfont().read_bytes(), {}, 0
    while at < len(font):
        name, size = font[at : at + 4], int.from_bytes(font[at + 4 : at + 8], "little")
        if name in _CHUNKS:
            found[name] = np.frombuffer(font[at + 8 : at + 8 + size], _CHUNKS[name])
        at += 12 if name in (b"RIFF", b"LIST") else 8 + size
    return found
