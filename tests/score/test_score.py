import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant.errors import DescantError
from descant.score import (
    PEDAL,
    Controls,
    Keys,
    Meters,
    Score,
    Tempos,
    Texts,
    Track,
    Values,
    apply_pedal,
    cut,
    find_span,
    find_track,
    find_tracks,
    join,
    merge,
    quantize,
    stretch,
    transpose,
)


def quarters(*pitches, **settings):
    return Track.of([(480 * n, 480 * (n + 1), p, 80) for n, p in enumerate(pitches)], **settings)


def test_a_score_cannot_be_changed_through_its_columns_or_their_source():
    pitches = np.array([60])
    track = Track(np.array([0]), np.array([1]), pitches, np.array([80]))
    pitches[0] = 61
    with pytest.raises(ValueError, match="read-only"):
        track.pitch[0] = 62
    assert track.pitch.tolist() == [60]


@pytest.mark.parametrize("note", [(0, 1, 128, 80), (0, 1, 60, 0), (-1, 1, 60, 80), (2, 1, 60, 80)])
def test_an_impossible_note_is_refused(note):
    with pytest.raises(DescantError):
        Track.of([note])


@given(st.lists(st.integers(0, 10_000), min_size=1))
def test_ticks_come_back_from_seconds(ticks):
    score = Score(tempos=Tempos.of((0, 60), (960, 200), (3000, 33.3)))
    assert score.to_ticks(score.to_seconds(ticks)).tolist() == ticks
    assert score.to_seconds(1440) == pytest.approx(2.3)


def test_bars_count_from_a_pickup_through_changes_of_meter():
    score = Score(meters=Meters.of((0, 3, 4), (1920, 5, 8)), pickup=480, end_tick=4000)
    assert score.barlines.tolist() == [0, 480, 1920, 3120, 4320]
    assert (score.bars, score.bar_at([0, 480, 3119, 9000]).tolist()) == (3, [0, 1, 2, 7])
    assert [beat.tolist() for beat in score.bar_and_beat([0, 2160])] == [[0, 2], [3, 2]]


def test_transposing_moves_keys_and_chords_but_not_drums():
    tracks = [quarters(60), quarters(36, is_drum=True)]
    moved = transpose(Score(tracks, keys=Keys.of((0, 0, False)), chords=Texts.of((0, "C/E"))), 3)
    assert [track.pitch.tolist() for track in moved.tracks] == [[63], [36]]
    assert (str(moved.key_signature), list(moved.chords)) == ("Eb major", [(0, "Eb/G")])
    with pytest.raises(DescantError, match="outside MIDI's range"):
        transpose(moved, 70)


def test_a_cut_starts_with_the_settings_in_force():
    track = quarters(
        *range(60, 72),
        controls=Controls.of((0, 7, 50), (100, 7, 70), (200, 10, 20)),
        program_changes=Values.of((960, 40)),
    )
    part = cut(Score([track], tempos=Tempos.of((0, 60), (480, 90))), 1440, 3600)
    assert part.tracks[0].notes[[0, -1], :3].tolist() == [[0, 480, 63], [1920, 2160, 67]]
    assert list(part.tracks[0].controls) == [(0, 7, 70), (0, 10, 20)]
    assert (part.tracks[0].program, list(part.tempos), part.pickup) == (40, [(0, 90)], 480)


@given(st.integers(1, 11))
def test_joining_the_halves_of_a_cut_gives_the_piece(beat):
    score = Score([quarters(*range(60, 72))], meters=Meters.of((0, 3, 4)))
    whole = join([cut(score, 0, beat * 480), cut(score, beat * 480, score.end_tick)])
    assert whole.tracks == score.tracks
    assert whole.barlines.tolist() == score.barlines.tolist()


def test_joining_lets_go_of_a_pedal_left_down():
    first = Score([quarters(60, controls=Controls.of((0, PEDAL, 127)))])
    assert join([first, Score([quarters(62)])]).tracks[0].pedals.tolist() == [[0, 480]]


def test_merging_lines_up_beats_across_resolutions():
    coarse = Score([Track.of([(96, 192, 48, 80)])], ticks_per_quarter=96)
    assert merge([Score([quarters(60)]), coarse]).tracks[1].start.tolist() == [480]


def test_stretching_changes_time_and_keeps_bars():
    slow = stretch(Score([quarters(60, 62, 64, 65)]), 1.5)
    assert (slow.seconds, slow.bars) == (3, 1)


def test_quantizing_keeps_triplets_and_short_notes():
    track = Track.of([(3, 5, 60, 80), (155, 310, 62, 80), (325, 470, 64, 80), (590, 700, 65, 80)])
    rows = quantize(Score([track])).tracks[0].notes[:, :2].tolist()
    assert rows == [[0, 120], [160, 320], [320, 480], [600, 720]]


def test_the_pedal_holds_notes_until_it_lifts_or_they_are_struck_again():
    track = quarters(60, 64, 60, 67, controls=Controls.of((10, PEDAL, 100), (1700, PEDAL, 0)))
    held = apply_pedal(Score([track])).tracks[0]
    assert (held.end.tolist(), len(held.controls)) == ([960, 1700, 1700, 1920], 0)


SONG = Score(
    [quarters(*[60] * 32, name="Lead"), quarters(40, program=33), quarters(36, is_drum=True)],
    markers=Texts.of((0, "Verse"), (3840, "Chorus"), (7680, "Verse")),
)


@pytest.mark.parametrize(
    ("span", "ticks"),
    [("2-3", (1920, 5760)), (" 2 – 3 ", (1920, 5760)), (8, (13440, 15360)),
     ("1s-2.5s", (960, 2400)), ("CHORUS", (3840, 7680)), ("verse 2", (7680, 15360))],
)  # fmt: skip
def test_spans(span, ticks):
    assert find_span(SONG, span) == ticks


@pytest.mark.parametrize("span", ["0-2", "5-9", "3-2", "90s-99s", "bridge", ""])
def test_a_missing_span_lists_what_there_is(span):
    with pytest.raises(DescantError, match=r"within 1-8.*Verse and Chorus"):
        find_span(SONG, span)


def test_tracks_go_by_name_instrument_or_number():
    assert find_tracks(SONG, "drums, BASS,1") == [2, 1, 0]
    with pytest.raises(DescantError, match=r"1 Lead, 2 Electric Bass \(finger\) and 3 Drums"):
        find_track(SONG, "base")


def test_a_copy_with_longer_tracks_counts_its_own_bars():
    short = Score([quarters(60)])
    assert (short.bars, short.replace(tracks=[quarters(*[60] * 9)]).bars) == (1, 3)


@pytest.mark.parametrize("field", ["ticks_per_quarter", "pickup", "end_tick"])
def test_a_time_line_too_long_to_count_is_refused(field):
    with pytest.raises(DescantError, match="ticks"):
        Score(**{field: 10**20})


def test_a_cut_keeps_the_composer_and_a_join_names_them_once():
    texts = Texts.of((0, "Composer: Trad."), (0, "Mode: dorian"), (480, "rit."), (1440, "a tempo"))
    score = Score([quarters(62, 64, 65, 62)], texts=texts)
    late = cut(score, 960, 1920)
    assert list(late.texts) == [(0, "Composer: Trad."), (0, "Mode: dorian"), (480, "a tempo")]
    assert join([cut(score, 0, 960), late]).texts == texts


def test_resetting_the_controllers_lifts_the_pedal_and_ends_a_bend():
    controls = Controls.of((0, PEDAL, 127), (720, 121, 0))
    score = Score([quarters(60, 62, 64, 65, controls=controls, bends=Values.of((0, 4000)))])
    assert apply_pedal(score).tracks[0].end.tolist() == [720, 960, 1440, 1920]
    assert list(cut(score, 480, 1920).tracks[0].bends) == [(0, 4000)]
    assert not len(cut(score, 960, 1920).tracks[0].bends)
