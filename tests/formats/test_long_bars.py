import pytest

import descant
from descant import DescantError, Score, Track
from descant.score import Meters

NOTE = Track.of([(0, 400, 60, 80)], program=25)


@pytest.mark.parametrize("time", [{"pickup": 3000 * 480}, {"meters": Meters.of((0, 999, 4))}])
def test_a_bar_of_a_thousand_beats_is_written(tmp_path, time):
    descant.write(Score([NOTE], **time), tmp_path / "long.musicxml")

    assert descant.read(tmp_path / "long.musicxml").note_count == 1


@pytest.mark.parametrize("time", [{"pickup": 2**31}, {"meters": Meters.of((0, 10**6, 4))}])
def test_a_bar_past_the_limit_is_refused(time):
    with pytest.raises(DescantError, match="limit of 10,000 quarters"):
        Score([NOTE], **time)


@pytest.mark.parametrize("meter", [(8192, 4), (4, 8192)])
def test_a_meter_that_could_not_be_read_back_is_not_written(tmp_path, meter):
    with pytest.raises(DescantError, match="limit in notation"):
        descant.write(Score([NOTE], meters=Meters.of((0, *meter))), tmp_path / "long.musicxml")
