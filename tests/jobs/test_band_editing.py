"""A band that follows changed chords, in every style."""

import numpy as np
import pytest

import descant
from descant.arranging.catalog import style_names
from descant.jobs.authorship import Authorship
from descant.jobs.band_editing import arrange_in_place, follow_edits
from descant.jobs.splicing import heard_in, spliced
from descant.score import PEDAL, Controls, Texts, Track, parse_chord
from descant.score.document import to_document


@pytest.mark.parametrize("style", style_names())
def test_the_band_takes_a_new_chord_and_plays_on_as_it_did(style):
    song = descant.arrange(chords="C Am F G", style=style, form="verse chorus", seed=1)
    start, end, quarter = song.bar_start(11), song.bar_start(12), song.ticks_per_quarter
    rows = [(tick, "Ab" if tick == start else symbol) for tick, symbol in song.chords]
    song = song.replace(chords=Texts.of(*rows))
    authorship = Authorship.of(to_document(song) | {"stale": [start]})
    followed, _ = follow_edits(song, authorship, seed=1)

    heard = []
    for old, new in zip(song.tracks, followed.tracks, strict=True):
        far = [t.notes[(t.end < start - quarter) | (t.start > end)] for t in (old, new)]
        assert np.array_equal(*far) and (old == new or not old.is_drum)
        assert len({*zip(new.start, new.pitch, strict=True)}) == len(new)
        heard += [] if new.is_drum else [heard_in(new, (start, end), quarter)]
    fits = np.concatenate(
        [np.isin(t.pitch % 12, parse_chord("Abmaj9").pitch_classes) for t in heard]
    )
    assert np.average(fits, weights=np.concatenate([t.duration for t in heard])) > 0.6


def test_the_users_own_tracks_are_no_part_of_the_band():
    song = descant.arrange(
        notes="C5 E5 G5 E5 | D5:4", chords="C G", style="pop", form="verse", seed=1
    )
    mine = Track.of([(0, 960, 84, 80)], name="Mine")
    document = to_document(song := song.replace(tracks=[*song.tracks, mine]))
    document["tracks"][-1]["source"] = "hand"
    authorship = Authorship.of(document | {"stale": [0]})

    (arranged,) = arrange_in_place(song, authorship, count=1, style="rock", seed=1)
    for result in (arranged, follow_edits(song, authorship, seed=1)[0]):
        assert (result.tracks[0], result.tracks[len(song.tracks) - 1]) == (song.tracks[0], mine)
        assert result.tracks != song.tracks


def test_a_pedal_that_was_down_lets_go_of_the_old_chord_and_comes_back():
    old = Track.of([(0, 480, 60, 80)], controls=Controls.of((0, PEDAL, 127), (5000, PEDAL, 0)))
    result = spliced(old, Track.of([(1920, 2400, 62, 80)]), (1920, 3840), 480)
    assert result.pedals.tolist() == [[0, 1920], [3840, 5000]]
