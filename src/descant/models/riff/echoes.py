"""What the default network is told at each step: earlier rows that it may want to play again."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from descant.encodings.steps import Array
from descant.models.riff.takes import BASS_PITCH, FIELDS, ROOT, Take, codes

REACH = 256
"""The furthest that an echo lies back, in steps."""
_SPANS = (2, 8, 32)
_NEAR, _BARS = (1, 4, 6), (1, 2, 4)
BEST_GUITAR = len(_NEAR) + len(_BARS)
ECHOES = BEST_GUITAR + 3
FITS = 2 * len(_SPANS)
PLACES = 32


class Cues(NamedTuple):
    """The network's inputs for some steps. None of them depends on the step's own row."""

    echoes: Array
    """(steps, ECHOES, 9): the rows 1, 4 and 6 steps and 1, 2 and 4 bars back; those that followed
    the stretches most like the guitar's latest, and the bass's; and the row a bar back, transposed
    as the last row was."""
    fits: Array
    """(steps, ECHOES, FITS): how well each echo foretold the last 2, 8 and 32 steps, of 32."""
    places: Array
    """(steps, 4): the steps since and until a barline, the bar of four, and the mood."""


def cues_of(take: Take, first: int = 0) -> Cues:
    """The cues for the steps of `take` from `first` on."""
    steps = np.arange(first, len(take))
    parts = [_cues(take, steps[at : at + 4096]) for at in range(0, len(steps), 4096)]
    return parts[0] if len(parts) == 1 else Cues(*map(np.concatenate, zip(*parts, strict=True)))


def _cues(take: Take, steps: Array) -> Cues:
    longest, count = _SPANS[-1], len(steps)
    start = steps[0] - longest - REACH
    known = codes(take.fields[max(start, 0) : steps[-1]]).T
    before = np.broadcast_to(np.arange(start, 0), (2, max(-start, 0)))  # equal to nothing else
    windows = sliding_window_view(np.concatenate([before, known], axis=1), REACH + 1, axis=1)
    same = windows[..., -2::-1] == windows[..., -1:]  # (2, rows, lag - 1)
    total = np.zeros((2, same.shape[1] + 1, REACH), np.int16)
    np.cumsum(same, axis=1, dtype=np.int16, out=total[:, 1:])
    fits = np.stack(
        [(total[:, longest:] - total[:, longest - n : -n]) * (longest // n) for n in _SPANS],
        axis=-1,
    )  # (2, steps, lag - 1, spans)

    within, bar_steps, bar = take.places[steps].T
    lag = np.arange(1, REACH + 1)
    likeness = fits @ np.array([1, 3, 4], np.int16)
    likeness = 4 * likeness + likeness[::-1] + 8 * (lag % bar_steps[:, None] == 0)
    lags = np.empty((count, ECHOES), np.int64)
    lags[:, : len(_NEAR)] = _NEAR
    lags[:, len(_NEAR) : BEST_GUITAR] = bar_steps[:, None] * _BARS
    lags[:, BEST_GUITAR:-1] = likeness.argmax(axis=2).T + 1
    lags[:, -1] = bar_steps
    lags = lags.clip(1, REACH)

    def rows(at: Array) -> Array:
        return np.where((at >= 0)[..., None], take.fields[at.clip(0)], 0)

    echoes = rows(steps[:, None] - lags)
    pitches = [ROOT, BASS_PITCH]
    moved = echoes[:, 0].astype(np.int64) - rows(steps - 1 - lags[:, -1]) + echoes[:, -1]
    echoes[:, -1, pitches] = moved[:, pitches].clip(0, 127) * (steps > lags[:, -1])[:, None]
    own = fits[:, np.arange(count)[:, None], lags - 1].transpose(1, 2, 0, 3)
    places = [within, bar_steps - 1 - within, bar % 4, np.full(count, take.mood)]
    return Cues(
        echoes.reshape(count, ECHOES, FIELDS),
        own.reshape(count, ECHOES, FITS).astype(np.uint8),
        np.column_stack(places).clip(0, PLACES - 1).astype(np.uint8),
    )
