"""The bars in which an added lead or chord part rests, so that it comes and goes with its band."""

import numpy as np

from descant.models.transformer.quantized import QuantizedScore
from descant.score import Ints

_PHRASE_BARS = 4
_CALL_BARS = 2  # of a phrase, which a lead leaves to the song's own tune
_CALL_ONSETS = 3  # in each bar of a call; a tune with fewer leaves room under its long notes
_THIN = 0.8  # a phrase with less than this share of the fullest one's parts is an intro or a break
_MOST_THIN_PHRASES = 1 / 3  # as a share of all; real leads rest in a third of their bars
_FEWEST_BARS = 16  # a shorter span has no room for a phrase's rest
_FEWEST_PARTS = 3  # a smaller band needs its chords throughout


def resting_bars(music: QuantizedScore, role: str, bars: range) -> frozenset[int]:
    """Those `bars`, counted from 0, that a new part in `role` leaves empty.

    Chords and leads sit out the phrases in which the band is thin. A lead also leaves half of each
    phrase to a tune that moves in it, and answers in the half where that is calmer. Where there is
    no such tune, it rests in every eighth bar.
    """
    if music.free or role in ("bass", "drums"):
        return frozenset()
    onsets = np.array(
        [np.diff(np.unique(part.notes[:, 0]).searchsorted(music.lines)) for part in music.parts]
    )  # (parts, bars)
    phrases = np.arange(bars.start, bars.stop - _PHRASE_BARS + 1, _PHRASE_BARS)
    phrases = phrases[:, None] + np.arange(_PHRASE_BARS)  # (phrases, bars)
    is_thin = np.zeros(len(phrases), bool)
    if len(bars) >= _FEWEST_BARS and onsets.any(1).sum() >= _FEWEST_PARTS:
        is_thin[_thinnest((onsets > 0).sum(0)[phrases].sum(1))] = True
    resting = phrases[is_thin].ravel().tolist()
    if role == "lead":
        tune = onsets[[part.role == "lead" for part in music.parts]].sum(0)
        for number in np.flatnonzero(~is_thin):
            call, answer = halves = phrases[number].reshape(-1, _CALL_BARS)
            if (tune[halves] >= _CALL_ONSETS).all(1).any():
                resting += (call if tune[call].sum() >= tune[answer].sum() else answer).tolist()
            elif number % 2 and answer[-1] < bars[-1]:
                resting.append(int(answer[-1]))
    return frozenset(resting)


def _thinnest(fullness: Ints) -> Ints:
    """The indexes of the phrases to sit out."""
    order = np.argsort(fullness, kind="stable")[: int(_MOST_THIN_PHRASES * len(fullness))]
    return np.asarray(order[fullness[order] < _THIN * fullness.max()])
