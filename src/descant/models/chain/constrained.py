"""Sampling a small chain under constraints that lie ahead."""

import numpy as np

from descant.models.sampling import sample
from descant.score import Floats


def draw(weights: Floats, rng: np.random.Generator, temperature: float = 1.0) -> int:
    """An index, with a chance in proportion to its weight. One at least must be above zero."""
    with np.errstate(divide="ignore"):
        return sample(np.log(weights), rng, temperature=temperature)


def sample_path(matrix: Floats, weights: Floats, rng: np.random.Generator) -> list[int]:
    """Draw a path with a chance in proportion to the product of its moves and `weights`.

    `weights` is (steps, states), and a zero rules a state out at that step. The draw is exact:
    each choice heeds all later constraints, so none leads into a dead end.

    >>> onward = np.roll(np.eye(3), 1, axis=1)
    >>> sample_path(onward, np.array([[1, 1, 1], [1, 1, 1], [0, 1, 0]]), np.random.default_rng())
    [2, 0, 1]
    """
    ahead = weights.astype(np.float64)
    for step in range(len(ahead) - 2, -1, -1):
        ahead[step] *= matrix @ ahead[step + 1]
        ahead[step] /= ahead[step].sum() or 1
    path = [draw(ahead[0], rng)]
    for row in ahead[1:]:
        path.append(draw(matrix[path[-1]] * row, rng))
    return path
