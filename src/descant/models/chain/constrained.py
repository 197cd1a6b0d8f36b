"""Exact sampling from a small Markov chain with constraints on any of its steps."""

import numpy as np

from descant.models.sampling import sample_weighted
from descant.score import Floats


def sample_path(matrix: Floats, weights: Floats, rng: np.random.Generator) -> list[int]:
    """Sample a path in proportion to the product of its transitions and its state `weights`.

    `matrix` is (states, states). `weights` is (steps, states), where a zero forbids a state at that
    step. The method is backward filtering and forward sampling, so no choice leads to a dead end.

    >>> onward = np.roll(np.eye(3), 1, axis=1)
    >>> sample_path(onward, np.array([[1, 1, 1], [1, 1, 1], [0, 1, 0]]), np.random.default_rng())
    [2, 0, 1]
    """
    backward = weights.astype(np.float64)  # (steps, states): the weight of all paths from there on
    for step in range(len(backward) - 2, -1, -1):
        backward[step] *= matrix @ backward[step + 1]
        backward[step] /= backward[step].sum() or 1
    path = [sample_weighted(backward[0], rng)]
    for row in backward[1:]:
        path.append(sample_weighted(matrix[path[-1]] * row, rng))
    return path
