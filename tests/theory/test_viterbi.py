from itertools import pairwise, product

import numpy as np
import pytest

from descant.theory.viterbi import viterbi


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("cost_shape", [(), (5,), (5, 3)])
def test_the_path_is_the_best_of_all(seed, dense, cost_shape):
    rng = np.random.default_rng(seed)
    scores, moves = rng.normal(size=(5, 3)), rng.normal(size=(3, 3)) * dense
    costs = rng.random(cost_shape)
    by_state = np.broadcast_to(costs.T, (3, 5)).T

    def total(path):
        steps = enumerate(pairwise(path), 1)
        changes = sum(moves[a, b] - by_state[step, b] * (a != b) for step, (a, b) in steps)
        return scores[range(5), path].sum() + changes

    best = max(product(range(3), repeat=5), key=total)
    assert tuple(viterbi(scores, moves if dense else None, costs)) == best


def test_forbidden_moves_and_no_steps():
    upwards = np.array([[0, 0], [-np.inf, 0]])
    assert viterbi(np.array([[0, 1.0], [2, 0], [0, 1]]), upwards).tolist() == [0, 0, 1]
    assert viterbi(np.zeros((0, 2))).tolist() == []
