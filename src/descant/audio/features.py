"""What a sound is like from moment to moment: timbre, spectral shape, loudness, chroma and onsets.

Frames are 64 ms of mono sound at `SKETCH_RATE`, half overlapping, under a Hann window.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from descant.audio.samples import Mono
from descant.audio.sketch import SKETCH_RATE

FRAME, HOP = 1024, 512
FRAMES_A_SECOND = SKETCH_RATE / HOP
BANDS, COEFFICIENTS = 40, 13
DEPTH = 60
"""Decibels under the loudest mel band, below which all is alike."""

_HERTZ = np.fft.rfftfreq(FRAME, 1 / SKETCH_RATE).astype(np.float32)
_TINY = 1e-10
_GROUP = 19  # a divisor of the number of bins


@dataclass(frozen=True)
class Features:
    """A row for each frame."""

    mel: Mono
    """Decibels in each of `BANDS` bands of Slaney's mel scale."""
    mfcc: Mono
    centroid: Mono
    """The mean frequency in hertz, weighted by magnitude; `bandwidth` is the spread around it."""
    bandwidth: Mono
    rolloff: Mono
    """The frequency under which 85% of the magnitude lies."""
    flatness: Mono
    """Geometric over arithmetic mean of the power: near 0 for a tone, 0.56 for white noise."""
    rms: Mono
    chroma: Mono
    """The power in each pitch class from C, the strongest being 1."""
    onsets: Mono
    """The mean rise of the mel bands since the frame before, in decibels."""


def features(sound: Mono) -> Features:
    """The features of each whole frame of `sound`, which must hold one at least."""
    window, mel_bands, cosines, pitch_classes = _filters()
    frames = sliding_window_view(sound, FRAME)[::HOP]
    # "forward" keeps NumPy in single precision; the window makes up for the scale.
    magnitude = np.abs(np.fft.rfft(frames * window, norm="forward"))
    power = np.maximum(np.square(magnitude), _TINY)
    mel = 10 * np.log10(np.maximum(power @ mel_bands, _TINY))
    mel = np.maximum(mel, mel.max() - DEPTH)
    total, first, second = (magnitude @ _HERTZ[:, None] ** np.arange(3, dtype=np.float32)).T
    centroid = first / (total + _TINY)
    chroma = power @ pitch_classes
    return Features(
        mel=mel,
        mfcc=mel @ cosines,
        centroid=centroid,
        bandwidth=np.sqrt(np.maximum(second / (total + _TINY) - centroid**2, 0)),
        rolloff=_HERTZ[_first_reaching(magnitude, 0.85 * total)],
        flatness=np.exp(np.log(power).mean(axis=1)) / power.mean(axis=1),
        rms=np.sqrt(np.einsum("ij,ij->i", frames, frames) / FRAME),
        chroma=chroma / chroma.max(axis=1, keepdims=True),
        onsets=np.maximum(np.diff(mel, axis=0, prepend=mel[:1]), 0).mean(axis=1),
    )


def _first_reaching(rows: Mono, sums: Mono) -> NDArray[np.intp]:
    """The column at which each row's running sum reaches `sums`: by groups, and then in one."""
    groups = rows.reshape(len(rows), -1, _GROUP)
    running = (groups.reshape(-1, _GROUP) @ np.ones(_GROUP, np.float32)).reshape(len(rows), -1)
    running = np.pad(running.cumsum(axis=1), ((0, 0), (1, 0)))
    each, group = np.arange(len(rows)), (running[:, 1:-1] < sums[:, None]).sum(axis=1)
    within = running[each, group, None] + groups[each, group, :-1].cumsum(axis=1)
    return np.asarray(group * _GROUP + (within < sums[:, None]).sum(axis=1))


def regularity(rows: Mono) -> Mono:
    """How well `rows` (frames, columns) match themselves at each lag in frames: 1 is a repeat."""
    spectrum = np.fft.rfft(rows - rows.mean(axis=0), 2 << len(rows).bit_length(), axis=0)
    sums = np.fft.irfft(np.square(np.abs(spectrum)).sum(axis=1))[: len(rows)]
    means = sums / np.arange(len(rows), 0, -1)
    return np.asarray(means / (means[0] + _TINY), np.float32)


def resampled(sound: Mono, rate: int) -> Mono:
    """Mono `sound` of `rate` frames a second, at `SKETCH_RATE`."""
    frames = max(round(len(sound) * SKETCH_RATE / rate), 2)
    spectrum = np.fft.rfft(sound, norm="forward")
    return np.asarray(np.fft.irfft(spectrum, frames, norm="forward"), np.float32)


@cache
def _filters() -> list[Mono]:
    window = FRAME * (0.5 - 0.5 * np.cos(2 * np.pi * np.arange(FRAME) / FRAME))

    # The scale is linear up to 1 kHz, which is mel 15, and takes 27 mels for each factor of 6.4.
    mels = np.linspace(0, 15 + 27 * np.log(_HERTZ[-1] / 1000) / np.log(6.4), BANDS + 2)
    edges = np.where(mels < 15, mels * 1000 / 15, 1000 * 6.4 ** ((mels - 15) / 27))
    peaks = sliding_window_view(edges, 3)
    bands = [np.interp(_HERTZ, peak, [0, 2 / (peak[2] - peak[0]), 0]) for peak in peaks]

    cosines = np.cos(np.pi / BANDS * np.outer(np.arange(BANDS) + 0.5, range(COEFFICIENTS)))
    cosines /= np.linalg.norm(cosines, axis=0)

    # A bin counts for the pitch classes near it, and little where it is too wide to tell them.
    pitch = 69 + 12 * np.log2(np.maximum(_HERTZ, 1)[:, None] / 440)
    width = np.maximum(17.3 * _HERTZ[1] / np.maximum(_HERTZ, 1), 1)[:, None]
    classes = np.exp(-2 * (((pitch - np.arange(12) + 6) % 12 - 6) / width) ** 2)
    classes *= np.exp(-0.5 * ((pitch - 81) / 18) ** 2) / np.linalg.norm(classes, axis=1)[:, None]
    classes[classes < 1e-6] = 0
    return [each.astype(np.float32) for each in (window, np.transpose(bands), cosines, classes)]
