"""Whether onsets lie on a metrical grid, as in a sequenced song but not in a free performance."""

import numpy as np

from descant.score import Score


def _onsets(score: Score) -> np.ndarray:
    """Every onset in quarters from the first downbeat."""
    starts = np.concatenate([np.zeros(0), *(track.start for track in score.tracks)])
    return np.asarray((starts - score.pickup) / score.ticks_per_quarter)


def grid_share(score: Score) -> float:
    """The share of onsets within 1/48 of a quarter of a sixteenth or a triplet eighth.

    Onsets at random times give about 0.25, and a score without notes NaN.
    """
    onsets = _onsets(score)
    miss = np.minimum(*(np.abs(onsets - np.rint(onsets * n) / n) for n in (4, 3)))
    return float((miss <= 1 / 48 + 1e-9).mean()) if len(onsets) else float("nan")


def has_grid(score: Score) -> bool:
    """Whether the barlines mean anything. Loose playing to a click counts, and rubato does not."""
    onsets = _onsets(score)
    if not len(onsets) or grid_share(score) >= 0.6:
        return True
    phase_locking = max(np.cos(2 * np.pi * n * onsets).mean() for n in (2, 3, 4, 6, 8))
    return bool(phase_locking > max(0.2, 2 / np.sqrt(len(onsets))))
