from collections import Counter
from itertools import pairwise, product

import numpy as np
import pytest

from descant.models.chain.constrained import sample_path
from descant.models.chain.transitions import Transitions
from descant.models.chain.viterbi import Viterbi


def chain(rng, size, moves):
    sources = np.append(np.arange(size), rng.integers(0, size, moves))
    transitions = Transitions.count(sources, rng.integers(0, size, len(sources)), size)
    return transitions, rng.dirichlet(np.ones(size)), np.arange(size) % 3


@pytest.mark.parametrize("backoff", [0, 0.2])
def test_viterbi_agrees_with_brute_force(backoff):
    solved = 0
    for rng in map(np.random.default_rng, range(60)):
        transitions, start, symbols = chain(rng, 7, 12)
        fallback, observed = rng.dirichlet(np.ones(7)), rng.integers(0, 3, rng.integers(1, 7))
        matrix = (1 - backoff) * transitions.matrix(np.arange(7)) + backoff * fallback
        opening = (1 - backoff) * start + backoff * fallback
        chances = {
            path: opening[path[0]] * np.prod([matrix[move] for move in pairwise(path)])
            for path in product(*(np.flatnonzero(symbols == s).tolist() for s in observed))
        }

        path = Viterbi(transitions, start, symbols, fallback, backoff).decode(observed.tolist())

        if best := max(chances.values()):
            solved += 1
            assert np.exp(path.log_probability) == pytest.approx(best)
            assert chances[tuple(path.states.tolist())] == pytest.approx(best)
        else:
            assert path is None
    assert solved == 60 if backoff else 10 < solved < 60


@pytest.mark.parametrize("steps", [15, 128, 129, 130, 1000])
def test_viterbi_agrees_with_hmmlearn(steps):
    hmm = pytest.importorskip("hmmlearn.hmm")
    rng = np.random.default_rng(steps)
    transitions, start, symbols = chain(rng, 60, 900)
    observed, matrix = rng.integers(0, 3, steps), transitions.matrix(np.arange(60))
    peer = hmm.CategoricalHMM(60, n_features=3)
    peer.startprob_, peer.transmat_, peer.emissionprob_ = start, matrix, np.eye(3)[symbols]

    path = Viterbi(transitions, start, symbols).decode(observed.tolist())

    walked = np.log(start[path.states[0]]) + np.log(matrix[path.states[:-1], path.states[1:]]).sum()
    assert path.log_probability == pytest.approx(peer.decode(observed[:, None])[0])
    assert walked == pytest.approx(path.log_probability)
    assert symbols[path.states].tolist() == observed.tolist()


def test_a_constrained_path_is_drawn_by_its_probability():
    matrix, weights = np.array([[0.9, 0.1], [0.5, 0.5]]), np.array([[1, 0], [1, 1], [0, 1]])
    rng = np.random.default_rng(0)

    paths = Counter(tuple(sample_path(matrix, weights, rng)) for _ in range(2000))

    assert paths.keys() == {(0, 0, 1), (0, 1, 1)}
    assert paths[0, 0, 1] / 2000 == pytest.approx(0.09 / 0.14, abs=0.03)
