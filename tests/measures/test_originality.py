import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant import Score, Track
from descant.measures.copy_guard import CopyGuard, guarded_runs
from descant.measures.fingerprint import stock
from descant.measures.originality import Copy, lines_of, longest_copies
from descant.measures.overlap import overlap


def tune(*parts, step=480):
    return Score(
        [Track.of([(n * step, n * step + 99, p, 80) for n, p in enumerate(each)]) for each in parts]
    )


def longest(score, *collection):
    return longest_copies([lines_of(score)], list(map(lines_of, collection)))[0]


@pytest.mark.parametrize("count", [9, 16, 17, 18, 150])
def test_a_run_is_found_in_another_key_and_rhythm_with_its_piece_and_bar(count):
    source, other, own = np.random.default_rng(0).integers(40, 80, (3, 200))
    copy = tune(own, [*own[:7], 120, *source[20 : 20 + count] + 3, 120], step=240)

    assert longest(copy, tune(other), tune(other, other, source)) == Copy(count, 2, 2, 1, 3, 6)


def test_stock_figures_and_runs_across_two_tracks_do_not_count():
    scale, line = list(range(40, 90, 2)), [60, 71, 63, 80, 52, 66]

    assert longest(tune(scale, [60] * 40), tune([50] * 40, scale)) is None
    assert longest(tune(line), tune(line[:3], line[3:])) is None


def slowly(ours, theirs):
    known = np.diff(theirs).astype(np.int8).tobytes()
    return max(
        (
            end - start
            for start in range(len(ours))
            for end in range(start + 4, len(ours) + 1)
            if np.diff(ours[start:end]).astype(np.int8).tobytes() in known
            and not stock(ours[start:end], min(end - start, 17)).all()
        ),
        default=0,
    )


@given(st.integers(0, 10**6))
def test_the_search_agrees_with_brute_force_and_with_the_guard(seed):
    rng = np.random.default_rng(seed)
    motifs = [[60] * 9, [60, 64, 67] * 3, *rng.integers(58, 64, (2, 5))]
    ours, theirs = (np.concatenate([motifs[n] for n in rng.integers(0, 4, k)]) for k in (6, 20))

    found = longest(tune(ours), tune(theirs))

    assert (found.notes if found else 0) == slowly(ours, theirs)
    if found and found.notes > 16:
        assert CopyGuard.of([guarded_runs(tune(theirs))]).copies(ours).any()


def test_overlap_is_near_that_of_the_distributions():
    one, two = np.random.default_rng(0).normal(size=(2, 5000))

    assert overlap(one, two + 1) == pytest.approx(0.617, abs=0.03)  # 2 * Phi(-1/2)
    assert overlap([1] * 40, [1] * 20 + [0.5] * 20) == 0.5
    assert np.isnan(overlap([1], two))
