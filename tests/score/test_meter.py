import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant.score import Meter, Meters, Score, parse_meter

meters = st.builds(Meter, st.integers(1, 32), st.sampled_from([1, 2, 4, 8, 16]))


@pytest.mark.parametrize(
    ("text", "groups"),
    [("4/4", (1, 1, 1, 1)), ("3/4", (1, 1, 1)), ("C|", (1, 1)), ("6/8", (3, 3)), ("6/4", (3, 3)),
     ("3/8", (3,)), ("12/8", (3, 3, 3, 3)), ("5/8", (3, 2)), ("7/8", (2, 2, 3)),
     ("8/8", (3, 3, 2)), ("11/8", (2, 2, 2, 2, 3)), ("5/4", (1,) * 5)],
)  # fmt: skip
def test_beats(text, groups):
    assert parse_meter(text).groups == groups


@pytest.mark.parametrize("text", ["2/2", "3/2", "2/4", "3/4", "4/4", "6/4", "6/8", "9/8"])
def test_beats_agree_with_music21(text):
    theirs, ours = pytest.importorskip("music21.meter").TimeSignature(text), parse_meter(text)
    assert (ours.beat_starts(480) / 480).tolist() == theirs.getBeatOffsets()
    assert ours.is_compound == (theirs.beatDivisionCount == 3)


@given(meters)
def test_the_beats_fill_the_bar(meter):
    assert meter.beat_lengths(480).sum() == meter.bar_length(480) == meter.quarters * 480
    assert meter.beat_lengths(480).min() == meter.beat_length(480)
    weights = meter.weights(np.arange(0, meter.bar_length(480), 30), 480)
    assert (30 * np.flatnonzero(weights >= 0.5)).tolist() == meter.beat_starts(480).tolist()


@given(meters, st.integers(1, 16))
def test_chords_share_a_bar_in_order_and_on_beats_where_they_can(meter, parts):
    starts = meter.divide(parts, 480)
    assert len(starts) == parts and starts[0] == 0
    assert (np.diff([*starts, meter.bar_length(480)]) > 0).all()
    assert parts > meter.beats or set(starts) <= set(meter.beat_starts(480).tolist())


def test_weights_of_a_jig():
    assert Meter(6, 8).weights(range(7), 2).tolist() == [1, 0.25, 0.25, 0.5, 0.25, 0.25, 1]


def test_a_score_gives_the_meter_in_force():
    score = Score(meters=Meters.of((0, 3, 4), (1440, 7, 8)), end_tick=4000)
    assert [str(score.meter_at(tick)) for tick in (0, 1439, 1440)] == ["3/4", "3/4", "7/8"]
