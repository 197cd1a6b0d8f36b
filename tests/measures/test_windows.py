import math

import numpy as np
import pytest

import descant
from descant import Score, Track
from descant.measures.windows import song_measures, window_measures
from descant.score import Meters, rescale, retime, transpose


def track(*bars, length=480, bar=1920, **settings):
    """Each bar is a list of (quarters from its start, pitch)."""
    starts = [(n * bar + round(at * 480), p) for n, notes in enumerate(bars) for at, p in notes]
    return Track.of([(start, start + length, pitch, 80) for start, pitch in starts], **settings)


def test_in_scale_weighs_by_duration_and_leaves_drums_out():
    notes = Track.of([(0, 1440, 60, 80), (0, 480, 61, 80), (0, 960, 62, 80)])

    found = song_measures(Score([notes, track([(0, 37)], is_drum=True)]))

    assert found["in_scale"] == pytest.approx(5 / 6)


def test_clash_counts_pairs_of_different_tracks_by_their_time():
    cluster = Track.of([(0, 960, 60, 80), (0, 960, 61, 80)])
    above = Track.of([(0, 240, 78, 80), (240, 960, 76, 80)])  # first a tritone over the C

    assert song_measures(Score([cluster, above]))["clash"] == 240 / (2 * 960)
    assert math.isnan(song_measures(Score([cluster]))["clash"])


def test_on_grid_allows_a_48th_of_a_quarter():
    hits = Track.of([(tick, tick + 9, 36, 80) for tick in (10, 11, 160, 1909)], is_drum=True)

    assert song_measures(Score([hits]))["on_grid"] == 0.5


def test_repetition_and_groove_by_hand():
    a, b = [(0, 60), (1, 62)], [(0, 60), (1, 64), (2, 65)]
    drums = track([(0, 36)], [(0, 38)], is_drum=True)

    found = song_measures(Score([track(a, b, [], a), drums]))

    assert found["bar_repeat"] == 1 / 2
    assert found["self_similarity"] == (1 / 4 + 1) / 2
    assert found["groove"] == pytest.approx((2 / 3 + 1) / 2)


def test_windows_are_16_bars_of_any_meter_and_know_nothing_of_each_other():
    rising, same = [[(0, 40 + n)] for n in range(16)], [[(0, 40)]] * 16
    waltz = Score(
        [track(*rising, *rising, *same, *same[:5], bar=1440)], meters=Meters.of((0, 3, 4))
    )

    assert window_measures(waltz)["bar_repeat"].tolist() == [0, 0, 1]
    assert song_measures(waltz)["bar_repeat"] == 0


def test_key_resolution_and_a_pickup_change_nothing(data):
    score = rescale(descant.read(data / "band" / "freedoom" / "d_map03.mid"), 480)
    late = retime(score, lambda tick: tick + 100, pickup=100, meters=score.meters)

    for other in (transpose(score, 1), rescale(score, 960), late):
        assert song_measures(other) == pytest.approx(song_measures(score))


def test_a_score_without_notes_has_no_measures():
    assert all(map(math.isnan, song_measures(Score()).values()))


def test_real_band_songs_have_the_published_figures(data):
    sets = "blasphemer", "cc0_midis", "easyrpg", "freedoom", "freedoom_attic", "freedoom_earlier"
    scores = descant.read_all([data / "band" / name for name in sets])
    rows = [list(song_measures(score).values()) for score in scores]

    assert len(rows) == 248
    assert np.nanmedian(rows, 0) == pytest.approx([0.95, 0.05, 1, 0.55, 0.64, 0.78], abs=0.01)
