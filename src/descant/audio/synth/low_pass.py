"""A resonant two-pole low-pass filter whose cutoff moves, without a loop over frames.

It is written as one complex pole: `state = pole * state + residue * input`, whose real part is the
output. Inside a block of frames that recursion is a matrix product, and the states between blocks
come from a prefix scan.
"""

from functools import lru_cache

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
    moved = np.flatnonzero(cutoffs[1:] != cutoffs[:-1]) + 1
    if len(moved):
        designs = [_matrices(cutoff, quality) for cutoff in cutoffs[np.append(0, moved)].tolist()]
        setting = moved.searchsorted(np.arange(len(hops)), side="right")
        into_state, to_output, decay = (np.array(m)[setting] for m in zip(*designs, strict=True))
    else:
        into_state, to_output, decay = _matrices(float(cutoffs[0]), quality)

    # A product for each hop: one over all of them would round differently for each length of sound.
    blocks = hops.reshape(len(hops), -1, BLOCK)
    # The state after each block, at first from that block's input alone.
    states = (blocks @ into_state).view(np.complex64).ravel().astype(np.complex128)
    carry = np.broadcast_to(decay, blocks.shape[:2]).flatten()
    reach = 1
    while reach < len(states) and reach * BLOCK < 2 * ring:
        states[reach:] += carry[reach:] * states[:-reach]
        carry[reach:] *= carry[:-reach]
        reach *= 2
    inputs = np.empty((len(states), BLOCK + 2), np.float32)
    inputs[:, :BLOCK] = blocks.reshape(-1, BLOCK)
    before = inputs.view(np.complex64)[:, -1]
    before[0], before[1:] = 0, states[:-1]
    return np.asarray((inputs.reshape(len(hops), -1, BLOCK + 2) @ to_output).ravel())


@lru_cache(maxsize=2048)
def _matrices(cutoff: float, quality: float) -> tuple[Mono, Mono, NDArray[np.complex128]]:
    """Block to state, block and earlier state to output, and the decay of a state in a block."""
    log_pole, residue = _design(cutoff, quality)
    powers = np.exp(log_pole * np.arange(BLOCK + 1))
    powers[np.abs(powers) < 1e-9] = 0  # denormal numbers are slow
    response = (residue * powers).astype(np.complex64)
    response[BLOCK] = 0
    to_output = np.concatenate([response.real.take(_LAGS), _parts(powers[1:].conj()).T])
    return _parts(response[BLOCK - 1 :: -1]), to_output, powers[BLOCK:]


def _parts(values: NDArray[np.complexfloating]) -> Mono:
    """Real and imaginary parts along a new last axis."""
    return np.ascontiguousarray(values, np.complex64).view(np.float32).reshape(*values.shape, 2)


def _design(cutoff: float, quality: float) -> tuple[complex, complex]:
    """The logarithm of the pole, and its residue.

    The poles are those of the analogue filter. One zero matches its gain at half the rate too, so
    that it sounds alike at any rate.
    """
    damping = 0.5 / quality
    log_pole = 2 * np.pi * min(cutoff, 0.45) * complex(-damping, np.sqrt(1 - damping**2))
    pole, ratio = np.exp(log_pole), 0.5 / cutoff
    at_zero = np.abs(1 - pole) ** 2
    at_half = np.abs(1 + pole) ** 2 / np.hypot(1 - ratio**2, ratio / quality)
    return log_pole, ((at_zero + at_half) * pole + at_zero - at_half) / (2j * pole.imag)
