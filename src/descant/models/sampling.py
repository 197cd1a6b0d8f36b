"""Sampling from logits with a mask, a temperature and a nucleus (top-p) cut-off.

Hard constraints are masks on the choices, so nothing is ever rejected and drawn again.
"""

import numpy as np
from numpy.typing import NDArray

from descant.score import Bools, Floats


def sample(
    logits: NDArray[np.floating],
    rng: np.random.Generator,
    *,
    allowed: Bools | None = None,
    temperature: float = 1.0,
    top_p: float = 1.0,
) -> int:
    """Sample an index from `logits` among those `allowed`, of which there must be at least one.

    If every allowed logit is minus infinity, the allowed choices are equally likely.
    """
    masked = logits if allowed is None else np.where(allowed, logits, -np.inf)
    scaled = masked / temperature
    best = scaled.max()
    if best > -np.inf:
        weights = np.exp(scaled - best, dtype=np.float64)
    elif allowed is not None and allowed.any():
        weights = allowed.astype(np.float64)
    else:
        raise ValueError("no choice is allowed")
    if top_p < 1:
        ranked = np.sort(weights)[::-1]
        cumulative = ranked.cumsum()
        smallest_kept = ranked[cumulative.searchsorted(top_p * cumulative[-1])]
        weights[weights < smallest_kept] = 0
    cumulative = weights.cumsum()
    return int(cumulative.searchsorted(rng.random() * cumulative[-1], side="right"))


def sample_weighted(weights: Floats, rng: np.random.Generator, temperature: float = 1.0) -> int:
    """Sample an index in proportion to `weights`, of which at least one must be positive."""
    with np.errstate(divide="ignore"):
        return sample(np.log(weights), rng, temperature=temperature)
