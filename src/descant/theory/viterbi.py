"""The Viterbi algorithm for a few states, any of which may follow any other."""

import numpy as np
from numpy.typing import ArrayLike

from descant.score import Floats, Ints


def viterbi(scores: Floats, transitions: Floats | None = None, change_costs: ArrayLike = 0) -> Ints:
    """The state at each step of the path with the highest total score.

    `scores` is (steps, states), such as log probabilities; negate costs. `transitions[a, b]` is
    added for each step from state a to state b. `change_costs` is subtracted where a step's state
    differs from the last: one number, one a step, or (steps, states) by the state entered. It must
    not be negative. Without `transitions`, a step takes time in proportion to the states, and not
    to their square. Of equal paths, the one that stays in its state wins.

    >>> viterbi(np.array([[1.0, 0], [0, 0.3], [1, 0], [0, 2]]), change_costs=0.5).tolist()
    [0, 0, 0, 1]
    """
    if not len(scores):
        return np.zeros(0, np.int64)
    costs = np.asarray(change_costs, np.float64)
    costs = np.broadcast_to(costs[:, None] if costs.ndim == 1 else costs, scores.shape)
    staying = 0 if transitions is None else transitions.diagonal()
    best = np.array(scores, np.float64)  # the score of the best path into each state at each step
    for before, now, cost in zip(best, best[1:], costs[1:], strict=False):
        if transitions is None:
            now += np.maximum(before, before.max() - cost)
        else:
            now += np.maximum(before + staying, (before[:, None] + transitions).max(0) - cost)

    path = best.argmax(1).tolist()
    for step in range(len(best) - 1, 0, -1):
        state, offers, leader = path[step], best[step - 1], path[step - 1]
        if transitions is not None:
            offers = offers + transitions[:, state]
            leader = int(offers.argmax())
        path[step - 1] = state if offers[state] >= offers[leader] - costs[step, state] else leader
    return np.array(path, np.int64)
