"""A resonant two-pole low-pass filter whose cutoff moves, without a loop over frames.

It is written as one complex pole: `state = pole * state + residue * input`, whose real part is the
output. Inside a block of frames that recursion is a matrix product, and the states between blocks
come from a prefix scan.
"""

import numpy as np
from numpy.typing import NDArray

from descant.audio.samples import Mono
from descant.score import Floats

BLOCK = 32
_LAGS = np.arange(BLOCK) - np.arange(BLOCK)[:, None]
_LAGS[_LAGS < 0] = BLOCK  # where the impulse response is given a zero


def low_pass(hops: Mono, cutoffs: Floats, quality: float, ring: float) -> Mono:
    """Filter a sound that is cut into rows of whole blocks, each row at one of `cutoffs`.

    Cutoffs are cycles a frame. The filter forgets its input after `ring` frames.
    """
    moved = np.append(True, cutoffs[1:] != cutoffs[:-1])
    log_pole, residue = _design(cutoffs[moved], quality)
    powers = np.exp(log_pole[:, None] * np.arange(BLOCK + 1))
    powers[np.abs(powers) < 1e-9] = 0  # denormal numbers are slow
    response = (residue[:, None] * powers).astype(np.complex64)
    response[:, BLOCK] = 0
    setting = moved.cumsum() - 1 if len(powers) > 1 else slice(None)
    within = np.ascontiguousarray(response.real).take(_LAGS, axis=1)[setting]
    into_state = _parts(response[:, BLOCK - 1 :: -1])[setting]
    from_state = _parts(powers[:, 1:].conj()).transpose(0, 2, 1)[setting]

    blocks = hops.reshape(len(hops), -1, BLOCK)
    states = np.append(0, (blocks @ into_state).view(np.complex64)).astype(np.complex128)[:-1]
    carry = np.broadcast_to(powers[setting, BLOCK:], blocks.shape[:2]).flatten()
    carry = np.append(0, carry[:-1])
    reach = 1
    while reach < len(states) and reach * BLOCK < 2 * ring:
        states[reach:] += carry[reach:] * states[:-reach]
        carry[reach:] *= carry[:-reach]
        reach *= 2
    sound = blocks @ within
    sound += _parts(states.reshape(len(hops), -1)) @ from_state
    return np.asarray(sound.ravel())


def _parts(values: NDArray[np.complexfloating]) -> Mono:
    """Real and imaginary parts along a new last axis."""
    return np.ascontiguousarray(values, np.complex64).view(np.float32).reshape(*values.shape, 2)


def _design(cutoffs: Floats, quality: float) -> tuple[NDArray[np.complexfloating], ...]:
    """The logarithm of each pole, and its residue.

    The poles are those of the analogue filter. One zero matches its gain at half the rate too, so
    that it sounds alike at any rate.
    """
    damping = 0.5 / quality
    log_pole = 2 * np.pi * np.minimum(cutoffs, 0.45) * complex(-damping, np.sqrt(1 - damping**2))
    pole, ratio = np.exp(log_pole), 0.5 / cutoffs
    at_zero = np.abs(1 - pole) ** 2
    at_half = np.abs(1 + pole) ** 2 / np.hypot(1 - ratio**2, ratio / quality)
    return log_pole, ((at_zero + at_half) * pole + at_zero - at_half) / (2j * pole.imag)
