"""How long each pitch class sounds in each span of time."""

import numpy as np

from descant.score import Floats, Ints


def chroma(notes: Ints, edges: Ints, weights: Floats | None = None) -> Floats:
    """For how many ticks each pitch class sounds between neighbouring `edges`: (spans, 12).

    `notes` are rows that begin with start, end and pitch, as `Score.all_notes` gives them.
    """
    weights = np.ones(len(notes)) if weights is None else weights
    ticks = notes[:, :2].T.ravel()
    signs = np.concatenate([weights, -weights])
    cells = edges.searchsorted(ticks) * 12 + np.tile(notes[:, 2] % 12, 2)
    sounding, offset = (
        np.bincount(cells, values, 12 * len(edges) + 12).reshape(-1, 12)[:-1].cumsum(0)
        for values in (signs, signs * ticks)
    )
    return np.asarray(np.diff(sounding * edges[:, None] - offset, axis=0).clip(0).round(3))


def bass_weights(pitch: Ints) -> Floats:
    """How much each pitch counts as the bass: twice as much for every major third lower."""
    return np.asarray(2.0 ** ((60 - pitch.clip(28, 84)) / 4))
