import numpy as np
import pytest

from descant.measures.copy_guard import CopyGuard, CopyGuards, guarded_runs
from descant.measures.fingerprint import runs, stock
from descant.score import Score, Track

TUNE = np.random.default_rng(0).integers(50, 80, 40)


def guard_of(pitches):
    track = Track.of([(n * 240, n * 240 + 200, p, 80) for n, p in enumerate(pitches)])
    return CopyGuard.of([guarded_runs(Score([track]))])


def test_the_seventeenth_note_of_a_copy_is_caught_in_any_key():
    guard = guard_of(TUNE)
    assert guard.copies(TUNE[5:25] + 3).nonzero()[0].tolist() == [16, 17, 18, 19]
    assert guard.banned(TUNE[:20] - 7).nonzero()[0].tolist() == [TUNE[20] - 7]
    assert not guard.copies(TUNE[::-1]).any()


@pytest.mark.parametrize(
    "figure", [[40] * 8 + [43] * 9, [40, 52] * 9, list(range(50, 84, 2)), [60, 64, 67, 72] * 5]
)
def test_stock_figures_belong_to_nobody(figure):
    assert not guard_of(figure).copies(np.array(figure)).any()


def test_a_riff_on_a_triad_is_not_stock():
    riff = np.array([40, 40, 47, 43, 40, 47, 47, 52, 40, 43, 43, 40, 52, 47, 40, 40, 43])
    assert not stock(riff, 17).any()


def test_stored_hashes_never_change():
    assert runs(np.array([60, 62, 67]), 3).tolist() == [9325960908015478364]


def test_an_earlier_guard_stays_only_while_it_knows_other_runs():
    first, second = (np.unique(runs(pitches, 17)) for pitches in (TUNE, TUNE[::-1]))
    guards = CopyGuards().plus([first])

    beside, grown = guards.plus([second]), guards.plus([second, first])

    assert (len(beside), len(grown)) == (2, 1)
    for each in (beside, grown):
        assert not each.original(TUNE[:20].tolist())[TUNE[20]]
