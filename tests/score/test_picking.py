"""Tracks whose names are numbers."""

import pytest

from descant import DescantError, Score, Track
from descant.score import find_track, find_tracks

SONG = Score([Track.of(name=str(program), program=program) for program in (2, 30, 30, 34)])


def test_a_number_is_a_name_only_where_no_track_has_it():
    assert [find_tracks(SONG, wanted) for wanted in ("2", "30", 34)] == [[1], [1, 2], [3]]


@pytest.mark.parametrize("wanted", ["30", "31"])
def test_a_list_of_such_tracks_has_their_instruments(wanted):
    with pytest.raises(DescantError, match=r'2 "30" \(Distortion Guitar\)'):
        find_track(SONG, wanted)


def test_a_name_is_found_however_its_accents_are_stored():
    note = [(0, 480, 60, 80)]
    score = Score([Track.of(note, name="Flu\u0302te"), Track.of(note, name="سه\u200cتار é")])
    assert find_tracks(score, "flûte, سه\u200cتار e\u0301") == [0, 1]
    assert score.tracks[1].label == score.tracks[1].name
