"""Reordering bars, and changing a song's meter and key."""

import random

import numpy as np
import pytest

import descant
from descant.errors import DescantError
from descant.jobs.restructuring import Passage, in_key, reordered, song_key, with_meter
from descant.score import Key, Meter, Meters, Score, Tempos, Texts, Track, Values, parse_meter


@pytest.fixture(scope="module")
def song():
    return descant.arrange(chords="C Am | F G", style="pop", form="verse chorus", seed=1)


def bar_content(score, bar):
    start, end = score.bar_start(bar), score.bar_start(bar + 1)
    tracks = [t.select((t.start >= start) & (t.start < end)) for t in score.tracks]
    notes = [list(zip(t.start - start, t.pitch, t.velocity, strict=True)) for t in tracks]
    return notes, score.chords.text[score.chords.row_at(start)], score.meter_at(start)


@pytest.mark.parametrize("seed", range(5))
def test_every_bar_keeps_its_music_wherever_it_goes(song, seed):
    rng = random.Random(seed)
    passages = [Passage(rng.randint(1, song.bars - 3), rng.randint(1, 4)) for _ in range(5)]
    result = reordered(song, passages).score

    sources = [each.first + bar for each in passages for bar in range(each.bars)]
    assert (result.bars, len(result.tracks)) == (len(sources), len(song.tracks))
    for bar, source in enumerate(sources, 1):
        assert bar_content(result, bar) == bar_content(song, source)


def test_a_pickup_meters_tempos_and_instruments_go_with_their_bars():
    track = Track.of([(0, 480, 55, 80), (480, 900, 60, 80), (2400, 2800, 62, 80)], program=40)
    song = Score(
        [track.replace(program_changes=Values.of((2400, 73)))],
        pickup=480,
        markers=Texts.of((0, "Verse")),
        meters=Meters.of((0, 4, 4), (2400, 3, 4)),
        tempos=Tempos.of((0, 100), (2400, 60)),
        sysex=Texts.of((0, "7e7f0901f7")),
    )
    result = reordered(song, [Passage(2, 1), Passage(None, 2, "Gap"), Passage(1, 1)])
    score = result.score

    assert score.barlines.tolist() == [0, 480, 1920, 3360, 4800, 6720]
    (moved,) = score.tracks
    assert (moved.pitch.tolist(), moved.programs.tolist()) == ([55, 62, 60], [40, 73, 40])
    assert (list(score.markers), len(score.sysex)) == ([(1920, "Gap"), (4800, "Verse")], 1)
    assert score.tempos.bpm[score.tempos.row_at(moved.start)].tolist() == [100, 60, 100]
    assert result.follow([480]) == (4800,)


@pytest.mark.parametrize(
    "passages", [[], [Passage(1, 0)], [Passage(None, 10**9)], [Passage(99, 1)]]
)
def test_bars_that_cannot_be_are_refused(song, passages):
    with pytest.raises(DescantError, match="bar"):
        reordered(song, passages)


@pytest.mark.parametrize("meter", ["3/4", "6/8", "5/4", "7/8", "2/2", "12/8"])
def test_a_new_meter_keeps_every_note_and_chord_in_its_bar(song, meter):
    changed = with_meter(song, parse_meter(meter), keep_bars=True)
    assert (changed.bars, changed.note_count) == (song.bars, song.note_count)
    assert np.array_equal(changed.bar_at(changed.chords.tick), song.bar_at(song.chords.tick))
    assert with_meter(song, Meter(3, 4), keep_bars=False).tracks == song.tracks


def test_a_key_is_taken_as_set_and_moves_the_music_only_if_asked(song):
    dorian = Key.on(2, mode="dorian")
    marked, moved = (in_key(song, dorian, move=move) for move in (False, True))
    assert song_key(marked) == song_key(moved) == dorian
    assert (marked.tracks, moved.chords.text[0]) == (song.tracks, "Dm")
