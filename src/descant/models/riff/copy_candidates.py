"""The default network's inputs: earlier rows that it may copy, and how well each has matched."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from descant.encodings.steps import Array
from descant.models.riff.fields import BASS_PITCH, FIELDS, ROOT, RiffSequence, codes

REACH = 256
"""The longest lag of a copy candidate, in steps."""
_SPANS = (2, 8, 32)
_SPAN_WEIGHTS = np.array(
    [(np.arange(_SPANS[-1]) < span) * (_SPANS[-1] // span) for span in _SPANS], np.float32
)  # (spans, rows from the latest)
_NEAR, _BARS = (1, 4, 6), (1, 2, 4)
BEST_GUITAR = len(_NEAR) + len(_BARS)
CANDIDATES = BEST_GUITAR + 3
FITS = 2 * len(_SPANS)
PLACES = 32


class CopyFeatures(NamedTuple):
    """The network's inputs for some steps. None of them depends on the step's own row."""

    candidates: Array
    """(steps, CANDIDATES, 9): earlier rows that the coming one may repeat.

    They are the rows 1, 4 and 6 steps and 1, 2 and 4 bars back; those after the passages most like
    the guitar's latest, and the bass's; and the row a bar back, transposed as the last row was.
    """
    fits: Array
    """(steps, CANDIDATES, FITS): how well each lag matched the last 2, 8 and 32 steps, of 32."""
    places: Array
    """(steps, 4): the steps since and until a barline, the bar of four, and the condition."""


def copy_features(sequence: RiffSequence, first: int = 0) -> CopyFeatures:
    """The features of the steps of `sequence` from `first` on."""
    steps = np.arange(first, len(sequence))
    parts = [_features(sequence, steps[at : at + 4096]) for at in range(0, len(steps), 4096)]
    return (
        parts[0]
        if len(parts) == 1
        else CopyFeatures(*map(np.concatenate, zip(*parts, strict=True)))
    )


def _features(sequence: RiffSequence, steps: Array) -> CopyFeatures:
    count, fits = len(steps), _lag_fits(sequence, steps)
    within, bar_steps, bar = sequence.places[steps].T
    lag = np.arange(1, REACH + 1)
    similarity = fits @ np.array([1, 3, 4], np.int16)
    similarity = 4 * similarity + similarity[::-1] + 8 * (lag % bar_steps[:, None] == 0)
    lags = np.empty((count, CANDIDATES), np.int64)
    lags[:, : len(_NEAR)] = _NEAR
    lags[:, len(_NEAR) : BEST_GUITAR] = bar_steps[:, None] * _BARS
    lags[:, BEST_GUITAR:-1] = similarity.argmax(axis=2).T + 1
    lags[:, -1] = bar_steps
    lags = lags.clip(1, REACH)

    def rows(at: Array) -> Array:
        return np.where((at >= 0)[..., None], sequence.fields[at.clip(0)], 0)

    candidates = rows(steps[:, None] - lags)
    pitches = [ROOT, BASS_PITCH]
    transposition = candidates[:, 0].astype(np.int64) - rows(steps - 1 - lags[:, -1])
    moved = candidates[:, -1] + transposition  # (steps, FIELDS)
    has_source = (steps > lags[:, -1])[:, None]
    candidates[:, -1, pitches] = moved[:, pitches].clip(0, 127) * has_source
    own = fits[:, np.arange(count)[:, None], lags - 1].transpose(1, 2, 0, 3)
    places = [within, bar_steps - 1 - within, bar % 4, np.full(count, sequence.condition)]
    return CopyFeatures(
        candidates.reshape(count, CANDIDATES, FIELDS),
        own.reshape(count, CANDIDATES, FITS).astype(np.uint8),
        np.column_stack(places).clip(0, PLACES - 1).astype(np.uint8),
    )


def _lag_fits(sequence: RiffSequence, steps: Array) -> Array:
    """(2, steps, lag - 1, spans): each lag's match with the last rows of guitar and bass."""
    longest = _SPANS[-1]
    start = steps[0] - longest - REACH
    known = codes(sequence.fields[max(start, 0) : steps[-1]]).T
    before = np.arange(start, 0)[None].repeat(2, axis=0)  # equal to nothing else
    backwards = np.concatenate([known[:, ::-1], before], axis=1)
    windows = sliding_window_view(backwards, REACH + 1, axis=1)
    same = (windows[..., 1:] == windows[..., :1]).astype(
        np.float32
    )  # (2, rows from the latest, lags)
    fits = [_SPAN_WEIGHTS @ same[:, row : row + longest] for row in reversed(range(len(steps)))]
    return np.array(fits, np.int16).transpose(1, 0, 3, 2)
