"""`arrange`, and `accompany` where the arranger's band plays."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import DescantError
from descant.arranging.catalog import style_names
from descant.jobs.band_parts import follow_chords
from descant.options import MOODS
from descant.score import EXPRESSION, PAN, PEDAL, Meters, Score, Texts, Track, cut, rescale
from descant.score import general_midi as gm
from descant.score.chord import COMMON_QUALITIES
from descant.score.controllers import REVERB
from descant.score.lead_sheet import LeadSheet
from descant.score.typed import parse_notes
from descant.theory.playability import has_cluster
from tests.arranging import promises
from tests.arranging.promises import parts

GRACE = """X:1
M:3/4
L:1/4
Q:1/4=84
K:G
D | "G"G2 B | "G7"B2 A | "C"G2 E | "G"D2 D | "Em"G2 B | "D7"B2 A | "G"G3- | G2 |]
w:A-maz-ing grace, how sweet the sound that saved a wretch like me!
w:'Twas grace that taught my heart to fear, and grace my fears re-lieved
w:Through man-y dan-gers, toils and snares I have al-read-y come
"""
TWO_FIVE = """X:1
M:4/4
L:1/8
Q:1/4=140
K:C
"Dm7"F2 A c- c2 BA | "G13"E2 F A- A2 B2 | "Cmaj7"e6 z2 | "A7b9"z2 ^c e g b ag | "Dm7"d4 "G7"B4 | "C6"c8 |]
"""  # noqa: E501
NOTES = "E4 G4 A4 G4 | C5:3 r | A4 C5 D5 C5 | B4:2 r:2 | E5 D5 C5 G4 | A4:2 C5:2 | D5:2 B4:2 | C5:4"
BLUES = "A7 | D7 | A7 | A7 | D7 | D7 | A7 | A7 | E7 | D7 | A7 | E7"


@pytest.fixture
def grace(tmp_path):
    (tmp_path / "grace.abc").write_text(GRACE)
    return descant.read(tmp_path / "grace.abc")


@pytest.fixture
def two_five(tmp_path):
    (tmp_path / "two-five.abc").write_text(TWO_FIVE)
    return descant.read(tmp_path / "two-five.abc")


def names(song):
    return list(song.markers.text)


def test_a_tune_goes_round_once_for_each_verse_with_its_words(grace):
    song = descant.arrange(grace, style="folk", seed=1)
    assert names(song) == ["Intro", "Verse 1", "Verse 2", "Verse 3", "Ending"]
    melody = song.tracks[0]
    assert melody.name == "Melody" and not promises.melody_changes(song, grace)
    assert list(melody.lyrics.text[::14]) == ["A-", "'Twas", "Through"] and not len(melody.verses)
    assert melody.lyrics.tick.tolist() == melody.start.tolist()
    assert (song.tempo, str(song.key), song.chords.text[-1]) == (84, "G major", "G")


def test_a_refrain_keeps_its_words_in_every_verse(tmp_path):
    text = (
        'X:1\nM:2/4\nL:1/4\nK:C\n"C"C D | E G |\nw:a b c d\nw:e f g h\n"G"G D | "C"C2 |]\nw:x y z\n'
    )
    (tmp_path / "a.abc").write_text(text)
    song = descant.arrange(tmp_path / "a.abc", seed=1)
    assert "".join(song.tracks[0].lyrics.text) == "abcdxyzefghxyz"


def test_a_form_without_an_intro_starts_with_the_pickup(grace):
    song = descant.arrange(grace, form="verse solo verse", style="country", seed=1)
    assert names(song) == ["Verse 1", "Solo", "Verse 2"] and song.pickup == 480
    solo = LeadSheet(song).sections[1]
    line = parts(song, "Counter-line")[0]
    assert ((line.start >= solo.start) & (line.start < solo.end)).sum() > 16
    assert song.tracks[0].lyrics.text[14] == "'Twas"


def test_a_pickup_after_a_rest_is_a_pickup(grace):
    padded = Score(
        [grace.tracks[0].replace(start=grace.tracks[0].start + 960, end=grace.tracks[0].end + 960)],
        meters=grace.meters,
    )
    song = descant.arrange(padded, form="verse verse", seed=1)
    assert song.bars == 16 and song.pickup == 480


def test_a_last_note_gives_way_to_the_next_pickup():
    song = descant.arrange(notes="G4 | C5 D5 E5 D5 | C5:4", form="verse verse", seed=1)
    melody = song.tracks[0]
    assert song.bars == 4 and (melody.end[:-1] <= melody.start[1:]).all()


def test_chords_alone_make_a_backing_track_that_ends_at_home(cli):
    result = cli("arrange", "--chords", BLUES, "--seed", 1, "-o", "backing.mid")
    song = descant.read("backing.mid")
    assert "style blues" in result.err and "Melody" not in [track.name for track in song.tracks]
    assert [section.end - section.start for section in LeadSheet(song).sections][1:3] == [
        12 * 4 * song.ticks_per_quarter
    ] * 2
    assert song.chords.text[-1] == "A7"


def test_lists_of_chords_are_sections():
    song = descant.arrange(chords="verse: Am F; chorus: C G", form="chorus verse chorus", seed=1)
    assert names(song) == ["Chorus 1", "Verse", "Chorus 2"]
    assert list(song.chords.text[[0, 8, 16]]) == ["C", "Am", "C"]
    with pytest.raises(DescantError, match='"bridge", and its sections are Verse and Chorus'):
        descant.arrange(chords="verse: Am F; chorus: C G", form="verse bridge")


def test_the_band_rests_under_no_chord_and_changes_on_any_beat():
    song = descant.arrange(chords="C G@2.5 | N.C. | F | C", style="rock", form="verse", seed=1)
    bass = parts(song, "Bass")[0]
    assert bass.pitch[abs(bass.start - 720).argmin()] % 12 == 7
    pitched = song.all_notes(drums=False)
    assert not ((pitched[:, 1] > 1920) & (pitched[:, 0] < 3840)).any()


@pytest.mark.parametrize(
    ("tune", "style"),
    [
        ({"chords": "Dm7 G7 Cmaj7 Am7", "tempo": 150}, "jazz"),
        ({"chords": "C F G7 C", "meter": "3/4", "tempo": 160}, "waltz"),
        ({"chords": "C G Am F", "tempo": 110}, "pop"),
        ({"chords": "C G Am F", "tempo": 66}, "ballad"),
        ({"chords": "D G A D", "meter": "9/8"}, "folk"),
    ],
)
def test_without_a_style_one_is_picked_to_suit(tune, style):
    assert descant.arrange(**tune, seed=1).style.lower() == style


def test_a_whole_song_is_restyled(grace):
    first = descant.arrange(grace, style="pop", seed=1)
    second = descant.arrange(first, style="jazz", swing=50, seed=1)
    assert names(second) == names(first) and second.chords == first.chords
    assert second.tracks[0].lyrics == first.tracks[0].lyrics
    assert not np.ptp(second.tracks[0].pitch - first.tracks[0].pitch)
    unmarked = first.replace(chords=Texts.none(), markers=Texts.none())
    found = descant.arrange(unmarked, style="rock", form="verse", seed=1)
    assert {"G", "C", "Em"} <= set(found.chords.text)


def test_the_options_are_kept(grace):
    song = descant.arrange(
        grace, key="Bb", tempo=101, swing=60, instruments="oboe, guitar, cello", seed=1
    )
    assert [track.program for track in song.tracks] == [68, 25, 42]
    assert (str(song.key), list(song.tempos), list(song.swing.share)) == (
        "Bb major",
        [(0, 101)],
        [0.6],
    )
    assert song.tracks[0].pitch[0] % 12 == 5 and song.chords.text[-1] == "Bb"


def test_a_key_transposes_chords_or_names_their_key():
    assert descant.arrange(chords="G C D G", key="A", form="verse", seed=1).chords.text[0] == "A"
    named = descant.arrange(chords="F G Em Am", key="C major", form="verse ending", seed=1)
    assert list(named.chords.text[[0, -1]]) == ["F", "C"]


def abc(folder, body, head="M:4/4\nL:1/4"):
    (folder / "tune.abc").write_text(f"X:1\n{head}\nK:C\n{body}\n")
    return descant.read(folder / "tune.abc")


def test_a_tune_without_a_tempo_gets_the_styles_and_a_written_120_stays(tmp_path):
    body = '|: "C"C E G E |1 "G"D4 :|2 "C"C4 |]'
    assert 70 <= descant.arrange(abc(tmp_path, body), style="lofi", seed=1).tempo <= 88
    written = abc(tmp_path, body, "M:4/4\nL:1/4\nQ:1/4=120")
    assert descant.arrange(written, style="lofi", seed=1).tempo == 120


@pytest.mark.parametrize(
    ("meter", "bar", "beat"), [("6/8", "CEG cGE", 1.5), ("C|", "CEGE cGEG", 2)]
)
def test_a_jig_or_a_reel_is_played_for_dancing(meter, bar, beat, tmp_path):
    tune = abc(tmp_path, f"{bar} | " * 4, f"M:{meter}\nL:1/8")
    song = descant.arrange(tune, seed=1)
    assert song.style == "Folk" and 92 <= song.tempo / beat <= 116
    assert descant.arrange(tune, style="lofi", seed=1).tempo <= 88


def test_bars_before_the_first_symbol_get_chords_unless_marked(tmp_path):
    tune = abc(tmp_path, 'G | c e g e | d B G2 | "F"A4 | "C"c4 |]')
    song = descant.arrange(tune, style="pop", form="verse", seed=1)
    assert list(song.chords.text[:2]) == ["C", "G"] and song.chords.tick[0] == song.pickup
    assert descant.accompany(tune, add="bass", seed=1).tracks[1].start[0] < 600
    tacet = abc(tmp_path, '"N.C."c e g e | d B G2 | "F"A4 | "C"c4 |]')
    assert descant.arrange(tacet, form="verse", seed=1).chords.text[0] == "N.C."


def test_a_long_pickup_without_a_chord_is_no_bar_of_the_verse(tmp_path):
    tune = abc(tmp_path, 'z G A B | "C"c4 | "G"d4 | "F"A4 | "C"c z3 |]')
    song = descant.arrange(tune, style="pop", form="verse verse", seed=1)
    assert song.bars == 8 and "N.C." not in song.chords.text


def test_symbols_that_stop_at_the_dominant_resolve_with_the_tune(tmp_path):
    song = descant.arrange(abc(tmp_path, '"C"c e g e | "G7"d2 B2 | c4 |]'), form="verse", seed=1)
    assert list(song.chords) == [(0, "C"), (1920, "G7"), (3840, "C")]


@pytest.mark.parametrize(
    ("chords", "mood", "wanted"),
    [("Am F C G", "happy", "A F#m C#m E7/G#"), ("C Dm Bdim C", "sad", "Cm Dm7b5 Bb Cm")],
)
def test_a_change_of_mode_leaves_the_band_no_diminished_triad(chords, mood, wanted):
    song = descant.arrange(chords=chords, mood=mood, form="verse", seed=1)
    assert " ".join(song.chords.text[:4]) == wanted


def test_a_dotted_figure_is_swung_with_the_band():
    notes = "C5:0.75 D5:0.25 E5:0.25 F5:0.25 G5:0.25 F5:0.25 E5:2 | C5:4"
    swung, even = (
        descant.arrange(notes=notes, form="verse", style="blues", swing=swing, seed=1).tracks[0]
        for swing in (75 - 25 / 3, 50)
    )
    assert swung.start[:7].tolist() == [0, 320, 480, 600, 720, 840, 960] and swung.end[0] == 320
    assert even.start[1] == 360
    short = parse_notes("C5:0.5 r:0.25 D5:0.25 E5:3 | C5:4")
    assert not promises.melody_changes(descant.arrange(short, style="blues", seed=1), short)


@pytest.mark.parametrize("meter", ["3/4", "4/4", "5/4"])
def test_a_walking_bass_has_a_chord_tone_on_each_barline(meter):
    for seed in range(4):
        song = descant.arrange(chords="C7 | % | % | % |", style="jazz", meter=meter, seed=seed)
        bass = parts(song, "Bass")[0]
        first = np.abs(bass.start[:, None] - song.barlines).min(axis=1) < 20
        in_verses = song.chords.text[song.chords.row_at(bass.start)] == "C7"
        assert set(bass.pitch[first & in_verses] % 12) <= {0, 4, 7, 10}


def test_a_folk_bass_leaps_no_tritone_into_its_approach():
    for seed in range(4):
        song = descant.arrange(chords="D G", style="folk", meter="3/4", form="chorus", seed=seed)
        assert 6 not in np.abs(np.diff(parts(song, "Bass")[0].pitch))


def test_a_guitar_starts_a_chord_in_mid_bar_from_its_root():
    song = descant.arrange(chords="C G | F C |", style="country", form="verse", seed=1)
    guitar = parts(song, "Chords")[0]
    for span in LeadSheet(song).harmony[:-2]:
        first = guitar.pitch[(guitar.start >= span.start) & (guitar.start < span.start + 40)]
        assert first.min() % 12 == span.chord.root


def test_the_drummer_fills_into_the_last_chord():
    for seed in range(4):
        song = descant.arrange(chords="C F G C", style="rock", seed=seed)
        drums, last = parts(song, "Drums")[0], song.chords.tick[-1]
        beat = drums.pitch[(drums.start > last - 500) & (drums.start < last)]
        assert len(beat) > 1 and not {gm.CLOSED_HI_HAT, gm.OPEN_HI_HAT} & set(beat)


def test_a_waltz_in_four_is_remarked_on(cli):
    result = cli("arrange", "--notes", NOTES, "--style", "waltz", "-o", "a.mid")
    assert "waltz is usually in 3/4; the tune keeps its 4/4" in result.err


def test_a_gigging_band_is_understood():
    song = descant.arrange(chords="1 4 5", style="swing", instruments="mandolin, cajon", seed=1)
    assert song.style == "Jazz" and [track.is_drum for track in song.tracks] == [False, True]


def test_a_piano_alone_plays_the_bass_too():
    song = descant.arrange(notes=NOTES, instruments="piano", style="jazz", seed=1)
    assert [(track.name, track.program) for track in song.tracks] == [("Melody", 0), ("Piano", 0)]
    assert song.tracks[1].pitch.min() < 45 and not promises.unplayable(song)


def test_without_a_melody_a_lead_instrument_plays_a_counter_line():
    song = descant.arrange(chords="Am F C G", instruments="marimba, tuba", style="pop", seed=1)
    assert [track.program for track in song.tracks] == [12, 58]


def test_takes_differ_and_a_seed_gives_the_same_again(grace):
    takes = descant.arrange(grace, count=2, seed=1)
    assert takes[0] != takes[1] and takes[1] == descant.arrange(grace, seed=2)


def test_the_band_answers_in_the_rests_and_stays_under_the_tune():
    answered = 0
    for seed in range(4):
        song = descant.arrange(notes=NOTES, style="ballad", form="verse verse verse", seed=seed)
        melody, line = song.tracks[0], parts(song, "Counter-line")[0]
        early = line.start[line.start < LeadSheet(song).sections[2].start - 20]
        answered += len(early)
        since_note = early[:, None] - melody.start
        assert not ((since_note > -20) & (since_note < 400)).any()
        assert np.median(parts(song, "Chords")[0].pitch) < np.median(melody.pitch) - 5
    assert answered > 20


def test_voicings_move_smoothly():
    song = descant.arrange(chords="Dm7 G7 Cmaj7 A7", style="jazz", form="verse", seed=1)
    piano = parts(song, "Chords")[0]
    tops = [piano.pitch[piano.start == tick].max() for tick in np.unique(piano.start)]
    assert np.abs(np.diff(tops)).max() <= 3


def test_players_sound_played():
    ballad = descant.arrange(notes=NOTES, style="ballad", seed=1)
    assert PEDAL in parts(ballad, "Chords")[0].controls.number
    swell = parts(ballad, "Pad")[0].controls
    assert np.ptp(swell.value[swell.number == EXPRESSION]) > 15
    mix = dict(row[1:] for row in parts(ballad, "Bass")[0].controls)
    assert (mix[PAN], mix[REVERB]) == (64, 0)
    folk = descant.arrange(chords="G", style="folk", form="chorus", seed=1)
    assert (np.diff(parts(folk, "Chords")[0].start[:6]) > 0).all()
    rock = descant.arrange(notes=NOTES, style="rock", instruments="lead guitar, bass", seed=1)
    assert rock.tracks[0].bends.value.min() < -4000 and rock.tracks[0].bends.value[-1] == 0


@pytest.mark.parametrize("mood", MOODS)
def test_a_mood_makes_a_variation(mood, grace):
    plain, song = (descant.arrange(grace, style="pop", mood=m, seed=1) for m in (None, mood))
    assert song.key.minor == (mood not in ("calm", "happy")) and song.tempo != plain.tempo
    assert len(song.tracks[0]) == len(plain.tracks[0]) and not promises.unplayable(song)
    assert descant.arrange(grace, mood=mood, key="G major", seed=1).key == plain.key


def test_energy_makes_it_fuller_and_faster():
    low, high = (descant.arrange(notes=NOTES, style="pop", energy=e, seed=1) for e in (0, 1))
    assert high.tempo > 1.2 * low.tempo and high.note_count > 1.3 * low.note_count


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "descant generate"),
        ({"notes": NOTES, "meter": "3/4"}, "3/4"),
        ({"chords": "C", "style": "pop", "like": "a.mid"}, "Give one of them"),
        ({"chords": "C", "swing": 0.6}, "from 50 to 75"),
        ({"chords": "C " * 100, "form": "verse x30"}, "the limit is 2,000"),
        (
            {"tune": Score([Track.of([(0, 9, 36, 80)], is_drum=True)])},
            "neither a melody nor chords",
        ),
        ({"tune": parse_notes(NOTES), "meter": "6/8"}, "a tune keeps its meter"),
    ],
)
def test_errors(options, message):
    with pytest.raises(DescantError, match=message):
        descant.arrange(**options, seed=1)


chord_names = st.builds(
    "{}{}{}".format,
    st.sampled_from(["C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"]),
    st.sampled_from(COMMON_QUALITIES),
    st.sampled_from(["", "", "", "/E", "/Bb"]),
)


@given(
    bars=st.lists(st.lists(chord_names, min_size=1, max_size=3), min_size=1, max_size=6),
    style=st.sampled_from(style_names()),
    meter=st.sampled_from(["4/4", "3/4", "6/8", "5/4"]),
    tempo=st.integers(50, 220),
)
def test_any_chords_are_played_as_written(bars, style, meter, tempo):
    chords = " | ".join(map(" ".join, bars)) + " |"
    song = descant.arrange(chords=chords, style=style, meter=meter, tempo=tempo, seed=1)
    assert not promises.unplayable(song) and not promises.crowded_crashes(song)
    assert not promises.unmarked_changes(song)


@given(
    notes=st.lists(
        st.tuples(st.integers(0, 9), st.integers(1, 9), st.integers(40, 90)), min_size=1
    ),
    style=st.sampled_from(style_names()),
    meters=st.sampled_from([[(0, 4, 4)], [(0, 3, 4), (1440, 7, 8)], [(0, 6, 8), (700, 2, 4)]]),
)
def test_any_tune_keeps_its_pitches(notes, style, meters):
    rests, lengths, pitches = np.array(notes).T
    ends = (rests + lengths).cumsum() * 120
    tune = Score([Track(ends - lengths * 120, ends, pitches, pitches)], meters=Meters.of(*meters))
    sung = descant.arrange(tune, style=style, seed=1).tracks[0].pitch
    assert not np.ptp(sung - np.tile(pitches, 2)) and (sung[0] - pitches[0]) % 12 == 0


def test_a_real_lead_sheet_in_every_style(data):
    tune = descant.read(data / "leadsheets" / "the_ash_grove.mxl")
    for style in style_names():
        song = descant.arrange(tune, style=style, seed=1)
        assert not promises.melody_changes(song, tune)
        assert not any(check(song) for check in promises.CHECKS), style


def test_accompany_gives_a_tune_a_band_that_can_play(grace, two_five):
    song = descant.accompany(grace, seed=1)
    assert song.tracks[0] == grace.tracks[0] and song.end_tick == grace.end_tick
    assert [track.name for track in song.tracks[1:]] == ["Chords", "Bass", "Drums"]
    assert not promises.unplayable(song) and not promises.crowded_crashes(song)
    assert len(song.tracks[2]) <= 3 * song.bars
    piano = descant.accompany(two_five, add="piano", seed=1).tracks[1]
    under_g13 = piano.select((piano.start >= 1920) & (piano.start < 3500))
    assert {5, 11} <= set(under_g13.pitch % 12) and not has_cluster(under_g13.pitch)


@pytest.mark.parametrize("style", style_names())
def test_accompany_keeps_its_promises_in_every_style(style, two_five):
    tune = rescale(two_five, 96)
    options = {"range": "C3-C5", "polyphony": 2, "density": 4, "key": "C", "span": "2-5"}
    song = descant.accompany(tune, add="chords, bass", style=style, seed=1, **options)
    assert song.replace(tracks=song.tracks[:1]) == tune
    allowed = {*tune.key.scale, 1, 10}
    for track in song.tracks[1:]:
        assert (
            track.pitch.min() >= 48 and track.pitch.max() <= 72 and set(track.pitch % 12) <= allowed
        )
        at_once = (track.start[:, None] >= track.start) & (track.start[:, None] < track.end)
        assert at_once.sum(axis=1).max() <= 2
        strokes = np.unique((track.start + 8) // 24)
        assert np.bincount(strokes // 16, minlength=6)[[0, 5]].tolist() == [0, 0]
        assert set(np.bincount(strokes // 16)[1:5]) <= {3, 4, 5}


def test_accompany_swings_only_with_a_tune_that_allows_it(two_five):
    def off_beats(song):
        ride = song.tracks[-1].start[song.tracks[-1].pitch == gm.RIDE] % 480
        return np.median(ride[(ride > 100) & (ride < 400)])

    assert abs(off_beats(descant.accompany(two_five, style="jazz", seed=1)) - 240) < 15
    assert abs(off_beats(descant.accompany(parse_notes(NOTES), style="jazz", seed=1)) - 307) < 15


def test_accompany_leaves_the_transformer_what_it_is_asked_for(grace):
    by_model = descant.accompany(grace, add="bass", model="transformer", seed=1)
    assert by_model != descant.accompany(grace, add="bass", seed=1)
    piano = descant.accompany(grace, add="chords", style="piano", seed=1)
    assert piano == descant.accompany(
        grace, add="chords", style="piano", model="transformer", seed=1
    )


def test_the_band_follows_a_changed_chord():
    song = descant.arrange(notes=NOTES, chords="C Am F G", style="pop", seed=1)
    start, end = song.bar_start(14), song.bar_start(15)
    changed = song.replace(
        chords=Texts.of(*((t, "E7" if t == start else c) for t, c in song.chords))
    )
    followed = follow_chords(changed, (start, end))
    assert followed.tracks[0] == song.tracks[0]
    assert parts(cut(followed, start, end), "Bass")[0].pitch[0] % 12 == 4
    assert 8 in parts(cut(followed, start, end), "Chords")[0].pitch % 12
    for old, new in zip(song.tracks, followed.tracks, strict=True):
        outside = [t.select((t.start < start - 300) | (t.start > end)) for t in (old, new)]
        assert old.name == new.name and np.array_equal(outside[0].start, outside[1].start)
