"""A Markov chain of diatonic triads: counted from the training bars, and sampled to a cadence."""

import numpy as np

from descant.models.chain.constrained import sample_path
from descant.models.hmm.elements import Elements
from descant.score import Bools, Floats, Ints, Key

TONIC, DOMINANT = 0, 4
DEGREES = 7
# The degree from which each mode closes: that of a major triad with its characteristic tone.
_MODAL_CADENCES = {"dorian": 3, "phrygian": 1, "lydian": 1, "mixolydian": 6, "locrian": 1}

# Prior weights of the transitions between degrees (from row to column) in tonal harmony. They
# regularize the counts, which come from a rough estimate of each bar's chord.
_PRIOR = np.array(
    [
        [0.2, 2.0, 0.5, 3.0, 2.0, 3.0, 0.5],
        [0.2, 0.1, 0.1, 0.2, 4.0, 0.2, 0.2],
        [0.1, 0.5, 0.1, 3.0, 0.3, 3.0, 0.5],
        [1.5, 1.5, 0.2, 0.1, 3.0, 0.2, 1.5],
        [3.0, 0.1, 0.1, 0.2, 0.1, 2.0, 0.1],
        [0.3, 3.0, 1.0, 3.0, 1.0, 0.1, 1.0],
        [1.0, 0.1, 4.0, 0.1, 0.3, 0.5, 0.1],
    ]
)


def scale_under(key: Key, degree: int) -> list[int]:
    """The pitch classes from the tonic up. In minor, the dominant has the leading note."""
    scale = list(key.scale)
    if key.mode == "minor" and degree == DOMINANT:
        scale[6] = (key.tonic - 1) % 12
    return scale


def triad(key: Key, degree: int) -> list[int]:
    """The root, third and fifth on a degree, counted from 0, as pitch classes."""
    scale = scale_under(key, degree)
    return [scale[(degree + step) % DEGREES] for step in (0, 2, 4)]


def cadence_degree(key: Key) -> int:
    """The degree of the chord that leads to the tonic: the dominant, except in a church mode."""
    return _MODAL_CADENCES.get(key.mode, DOMINANT)


def diminished_degree(key: Key) -> int:
    """The degree of the one diminished triad of the key signature."""
    return key.scale.index(Key(key.sharps).scale[-1])


def count_changes(elements: Elements, opens_bar: Bools, key: Key) -> Ints:
    """(degrees, degrees): how often the triad that fits a bar best leads to each in the next."""
    bar = opens_bar.cumsum() - 1
    cells = bar.repeat(elements.sizes) * 12 + elements.pitches % 12
    durations = np.bincount(cells, elements.lengths.repeat(elements.sizes), 12 * (bar[-1] + 1))
    templates = np.zeros((12, DEGREES))
    for degree in range(DEGREES):
        templates[triad(key, degree), degree] = (1.2, 1, 1)
    degrees = (durations.reshape(-1, 12) @ templates).argmax(1)
    pairs = degrees[:-1] * DEGREES + degrees[1:]
    return np.bincount(pairs, minlength=DEGREES**2).reshape(DEGREES, DEGREES)


def progression(
    changes: Ints, key: Key, fixed: list[int | None], rng: np.random.Generator
) -> list[int]:
    """A degree for each place of `fixed` that has none yet."""
    matrix: Floats = _PRIOR * np.sqrt((changes + 3) / (changes + 3).sum(1, keepdims=True))
    free = np.arange(DEGREES) != diminished_degree(key)  # it is no resting place
    weights = [free if degree is None else np.arange(DEGREES) == degree for degree in fixed]
    return sample_path(matrix / matrix.sum(1, keepdims=True), np.array(weights, float), rng)
