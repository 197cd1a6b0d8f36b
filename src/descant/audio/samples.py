"""Arrays of sound."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from descant.errors import DescantError

RATE = 48_000

Samples = NDArray[np.float32]
"""Frames by two channels, where 1 is full scale."""
Mono = NDArray[np.float32]


def silence(frames: int) -> Samples:
    """`frames` of nothing."""
    return np.zeros((frames, 2), np.float32)


def mix_into(base: Samples, sound: Samples, at: int = 0) -> Samples:
    """Add `sound` to `base` from frame `at`. Returns `base`, or a copy if that must grow."""
    if at + len(sound) > len(base):
        base = np.concatenate([base, silence(at + len(sound) - len(base))])
    base[at : at + len(sound)] += sound
    return base


def wrapped(sound: Samples, frames: int) -> Samples:
    """The first `frames` of `sound`, with all that follows added from the start. Works in place."""
    loop = mix_into(sound, silence(0), frames)[:frames]
    for start in range(frames, len(sound), max(frames, 1)):
        mix_into(loop, sound[start : start + frames])
    return loop


def peaks(sound: Samples, size: int) -> NDArray[np.float32]:
    """The highest level in each block of `size` frames, the last of which may be short."""
    flat = sound.reshape(-1)
    if not len(flat):
        return flat
    starts = np.arange(0, len(flat), size * sound[0].size)
    highest = np.maximum(np.maximum.reduceat(flat, starts), -np.minimum.reduceat(flat, starts))
    return np.asarray(highest)


@contextmanager
def temporary_space() -> Iterator[None]:
    """Blame the temporary folder, and not the output, if a file in the block cannot be written."""
    try:
        yield
    except OSError as error:
        raise DescantError(
            f"cannot keep sound in the temporary folder: {error.strerror or 'it is full'}. "
            "Make room there, or set TMPDIR to another."
        ) from error
