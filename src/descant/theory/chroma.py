"""How long each pitch class sounds in each span of time."""

import numpy as np

from descant.score import Floats, Ints

_BASS_WEIGHTS = 2.0 ** ((60 - np.arange(128).clip(28, 84)) / 4)


def chroma(notes: Ints, edges: Ints, weights: Floats | None = None) -> Floats:
    """For how many ticks each pitch class sounds between neighbouring `edges`: (spans, 12).

    `notes` are rows that begin with start, end and pitch, as `Score.all_notes` gives them.
    """
    return chromas(notes, edges, np.ones(len(notes)) if weights is None else weights)[0]


def chromas(notes: Ints, edges: Ints, *weightings: Floats) -> list[Floats]:
    """The `chroma` for each of several weights of the same notes, which are located only once."""
    ticks = notes[:, :2].T
    cells = (edges.searchsorted(ticks) * 12 + notes[:, 2] % 12).ravel()
    found = []
    for weights in weightings:
        signs = np.concatenate([weights, -weights])
        sounding, offset = (
            np.bincount(cells, values, 12 * len(edges) + 12).reshape(-1, 12)[:-1].cumsum(0)
            for values in (signs, signs * ticks.ravel())
        )
        # Without any notes, `bincount` gives integers.
        totals = np.subtract(sounding * edges[:, None], offset, dtype=np.float64)
        found.append(np.diff(totals, axis=0).clip(0).round(3))
    return found


def bass_weights(pitch: Ints) -> Floats:
    """How much each pitch counts as the bass: twice as much for every major third lower."""
    return np.asarray(_BASS_WEIGHTS.take(pitch, mode="clip"))
