"""How loud a sound is, after ITU-R BS.1770."""

from functools import cache

import numpy as np

from descant.audio.samples import RATE, Mono, Samples
from descant.score import Floats

_STEP = RATE // 10
_BATCH = 8 * _STEP
# The standard's two filters at 48 kHz, a shelf and a high-pass, as numerator and denominator.
_K_WEIGHTING = (
    ((1.53512486, -2.69169619, 1.19839281), (1, -1.69065929, 0.73248077)),
    ((1, -2, 1), (1, -1.99004745, 0.99007225)),
)


def loudness(sound: Samples) -> float:
    """The gated loudness in LUFS, or minus infinity for silence.

    The filters weigh the spectrum of each tenth of a second, instead of running through time.

    >>> tone = np.sin(2 * np.pi * 1000 * np.arange(RATE) / RATE, dtype=np.float32)
    >>> round(loudness(np.stack([tone, tone], axis=1) / 10), 1)
    -20.0
    """
    return gated_loudness(weighted_powers(sound))


def weighted_powers(sound: Samples) -> Floats:
    """The K-weighted power of each tenth of a second."""
    powers = [np.zeros(0)]
    for start in range(0, len(sound), _BATCH):
        batch = np.ascontiguousarray(sound[start : start + _BATCH], np.float32)
        if len(batch) % _STEP:
            batch = np.pad(batch, ((0, -len(batch) % _STEP), (0, 0)))
        # With left as the real part and right as the imaginary, one spectrum has the power of both.
        spectra = np.fft.fft(batch.view(np.complex64).reshape(-1, _STEP), norm="forward")
        powers.append(np.square(spectra.view(np.float32)) @ _weights())
    return np.concatenate(powers)


@cache
def _weights() -> Mono:
    """For the real and imaginary part of each bin of a step's spectrum."""
    weight = np.ones(_STEP)
    for numerator, denominator in _K_WEIGHTING:
        weight *= np.abs(np.fft.fft(numerator, _STEP) / np.fft.fft(denominator, _STEP)) ** 2
    return weight.repeat(2).astype(np.float32)


def gated_loudness(power: Floats) -> float:
    """The loudness in LUFS of some `weighted_powers`."""
    if not (power > 1e-10).any():
        return -np.inf
    blocks = np.convolve(power, np.full(min(4, len(power)), 1 / min(4, len(power))), "valid")
    blocks = blocks[blocks > blocks.max() * 1e-6]  # in place of the absolute gate: levels are raw
    return float(10 * np.log10(blocks[blocks > blocks.mean() / 10].mean()) - 0.691)
