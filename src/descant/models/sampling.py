"""Masked sampling: a promise is kept by ruling choices out, never by drawing again."""

import numpy as np
from numpy.typing import NDArray

from descant.score import Bools


def sample(
    logits: NDArray[np.floating],
    rng: np.random.Generator,
    *,
    allowed: Bools | None = None,
    temperature: float = 1.0,
    top_p: float = 1.0,
) -> int:
    """Draw an index from log weights, among those `allowed`; at least one must be.

    If the model gives every allowed choice no weight at all, they are equally likely.
    """
    scaled = (
        logits / temperature
        if allowed is None
        else np.where(allowed, logits, -np.inf) / temperature
    )
    best = scaled.max()
    if best > -np.inf:
        weights = np.exp(scaled - best, dtype=np.float64)
    elif allowed is not None and allowed.any():
        weights = allowed.astype(np.float64)
    else:
        raise ValueError("no choice is allowed")
    if top_p < 1:
        ranked = np.sort(weights)[::-1]
        total = ranked.cumsum()
        weights[weights < ranked[total.searchsorted(top_p * total[-1])]] = 0
    total = weights.cumsum()
    return int(total.searchsorted(rng.random() * total[-1], side="right"))
