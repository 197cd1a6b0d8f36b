"""Reverb and chorus. Each takes its mono send a chunk at a time, and adds to a stereo mix."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from descant.audio.samples import RATE, Mono, Samples

CHUNK = 3 * 2**14
"""The frames that are mixed at a time."""
RINGING_CHUNKS = 3
"""Effects outlast a chunk by just over one more, so they are silent after this many."""

# The room answers below 7 kHz, as real ones mostly do, so it is computed at a third of the rate.
_DECIMATION = 3
_SLOW_CHUNK = CHUNK // _DECIMATION
_GROUP = 16  # slow frames that one row of a resampling matrix takes or gives
_REVERB_SECONDS = {0: 1.5, 1000: 1.35, 4000: 0.95, 8000: 0.6}  # to fall by 60 dB, by hertz
_PRE_DELAY, _BUILD_UP = 0.012, 0.015  # seconds
_RUMBLE_HERTZ = 120
_REVERB_GAIN = 0.42  # at the usual send of 40, a centred sound is 14 dB above its reverb
_CHORUS_GAIN = 0.5
_CHORUS_DELAY, _CHORUS_DEPTH = 0.012, 0.002  # seconds
_CHORUS_CHUNKS = 2  # the period of its sweep


class Reverb:
    """Convolution with a room of decaying noise, one chunk long."""

    def __init__(self) -> None:
        self._input = np.zeros(_GROUP * _DECIMATION + CHUNK, np.float32)
        self._output = np.zeros((_GROUP + _SLOW_CHUNK, 2), np.float32)
        self._tail: NDArray[np.floating] = np.zeros((2, _SLOW_CHUNK), np.float32)
        self._ringing = 0

    def add(self, send: Mono, mix: Samples) -> None:
        """Add to `mix` the reverb of this chunk, and the tail of the one before."""
        down, up = _resampling_matrices()
        self._input = np.concatenate([self._input[CHUNK:], send])
        self._ringing = RINGING_CHUNKS if send.max() > 0 else self._ringing - 1
        if self._ringing <= 0:
            return
        slow = _by_rows(self._input, down).ravel()
        spectrum = np.fft.rfft(slow, 2 * _SLOW_CHUNK, norm="ortho")
        wet = np.fft.irfft(spectrum * _room(), norm="ortho")
        self._output[:_GROUP] = self._output[-_GROUP:]
        for side in (0, 1):
            np.add(wet[side, :_SLOW_CHUNK], self._tail[side], out=self._output[_GROUP:, side])
        self._tail = wet[:, _SLOW_CHUNK:]
        mix += _by_rows(self._output.ravel(), up).reshape(-1, 2)


def _by_rows(sound: Mono, matrices: Mono) -> Mono:
    """A polyphase filter as two products: of each row of `sound`, and of the row before it."""
    rows = sound.reshape(-1, matrices.shape[1])
    result = rows[:-1] @ matrices[0]
    result += rows[1:] @ matrices[1]
    return np.asarray(result)


@cache
def _resampling_matrices() -> tuple[Mono, Mono]:
    """For `_by_rows`: mono down to the slow rate, and interleaved stereo up again."""
    fast = _GROUP * _DECIMATION

    def low_pass(lag: NDArray[np.int64]) -> Mono:
        window = np.sin(np.pi * lag.clip(0, fast) / fast) ** 2
        taps = 0.85 * np.sinc(0.85 * (lag - fast / 2) / _DECIMATION) * window
        return np.asarray(taps, np.float32)

    down = low_pass(fast + _DECIMATION * np.arange(_GROUP) - np.arange(2 * fast)[:, None])
    up = low_pass(fast + np.arange(fast) - _DECIMATION * np.arange(2 * _GROUP)[:, None])
    stereo = np.kron(up, np.eye(2)).astype(np.float32)
    down /= _DECIMATION
    return down.reshape(2, fast, _GROUP), stereo.reshape(2, 2 * _GROUP, 2 * fast)


@cache
def _room() -> NDArray[np.complex64]:
    """The spectra of the room's left and right impulse responses."""
    rate = RATE / _DECIMATION
    seconds = np.maximum(np.arange(_SLOW_CHUNK) / rate - _PRE_DELAY, 0)
    hertz = np.fft.rfftfreq(_SLOW_CHUNK, 1 / rate)
    # A hash of the index as noise: the same with every NumPy, and without importing its generators.
    hashed = np.arange(1, 2 * len(hertz) + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    hashed = (hashed ^ hashed >> np.uint64(31)) * np.uint64(0xBF58476D1CE4E5B9)
    noise = np.exp(2j * np.pi * hashed.reshape(2, -1) / 2.0**64)
    noise *= hertz / np.hypot(hertz, _RUMBLE_HERTZ)
    response = np.zeros((2, _SLOW_CHUNK))
    for band, decay in zip(np.eye(len(_REVERB_SECONDS)), _REVERB_SECONDS.values(), strict=True):
        share = np.interp(hertz, list(_REVERB_SECONDS), band)
        response += np.fft.irfft(noise * share) * 10 ** (-3 * seconds / decay)
    response *= np.minimum(seconds / _BUILD_UP, 1) * np.minimum((seconds[-1] - seconds) / 0.3, 1)
    response *= _REVERB_GAIN / np.sqrt(np.square(response).sum(axis=1, keepdims=True))
    return np.fft.rfft(response, 2 * _SLOW_CHUNK).astype(np.complex64)


class Chorus:
    """A copy on each side, whose short delays sweep in opposite directions."""

    def __init__(self) -> None:
        self._line = np.zeros(_HISTORY + CHUNK, np.float32)

    def add(self, send: Mono, mix: Samples, chunk: int) -> None:
        """Add to `mix` the chorus of the chunk with this number."""
        self._line = np.concatenate([self._line[CHUNK:], send * np.float32(_CHORUS_GAIN)])
        if self._line.max() > 0:
            index, share = _sweep(chunk % _CHORUS_CHUNKS)
            mix += self._line.take(index)
            mix += np.diff(self._line).take(index) * share


_HISTORY = round(2 * _CHORUS_DELAY * RATE)


@cache
def _sweep(chunk: int) -> tuple[NDArray[np.int64], Samples]:
    """Where in the delay line each frame of a chunk reads, as a whole frame and a fraction."""
    frame = np.arange(CHUNK)[:, None]
    swing = np.sin(2 * np.pi * (chunk + frame / CHUNK) / _CHORUS_CHUNKS) * [1, -1]
    place = _HISTORY + frame - RATE * (_CHORUS_DELAY + _CHORUS_DEPTH * swing)
    return place.astype(np.int64), (place % 1).astype(np.float32)
