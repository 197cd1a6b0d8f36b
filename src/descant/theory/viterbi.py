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
    best = np.array(scores, np.float64)  # the score of the best path into each state at each step
    if transitions is None:
        return _without_transitions(best, costs)
    costs = np.broadcast_to(costs[:, None] if costs.ndim == 1 else costs, scores.shape)
    staying = transitions.diagonal()
    for before, now, cost in zip(best, best[1:], costs[1:], strict=False):
        now += np.maximum(before + staying, (before[:, None] + transitions).max(0) - cost)

    path = best.argmax(1).tolist()
    for step in range(len(best) - 1, 0, -1):
        state = path[step]
        offers = best[step - 1] + transitions[:, state]
        leader = int(offers.argmax())
        path[step - 1] = state if offers[state] >= offers[leader] - costs[step, state] else leader
    return np.array(path, np.int64)


def _without_transitions(best: Floats, costs: Floats) -> Ints:
    """The path where each state is kept or entered from the best one. It accumulates in `best`."""
    costs = costs if costs.ndim == 2 else costs.reshape(-1, 1)
    costs = np.broadcast_to(costs, (len(best), costs.shape[1]))[1:]
    before = best[0]
    # A step is so small that plain floats, and `argmax` in place of `max`, halve its time.
    for now, cost in zip(
        best[1:], costs[:, 0].tolist() if costs.shape[1] == 1 else costs, strict=True
    ):
        now += np.maximum(before, before.item(before.argmax()) - cost)
        before = now
    stays = best[:-1] >= best[:-1].max(1, keepdims=True) - costs
    path = best.argmax(1).tolist()
    for step in range(len(best) - 2, -1, -1):
        if stays.item(step, path[step + 1]):
            path[step] = path[step + 1]
    return np.array(path, np.int64)
