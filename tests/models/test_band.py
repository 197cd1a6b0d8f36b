from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant.errors import DescantError
from descant.measures.fingerprint import line
from descant.measures.windows import song_measures
from descant.models.band.pairings import pairings
from descant.score import compass, find_span, parse_chord, parse_key
from descant.theory import chroma


@pytest.fixture(scope="module")
def band():
    return descant.load("band")


@pytest.fixture(scope="module")
def songs(band):
    return [band.generate(seed=seed) for seed in range(18)]


def pitched(score):
    return [track for track in score.tracks if not track.is_drum]


def overlaps(one, other):
    """For every pair of notes, the ticks that they share and their distance in semitones."""
    shared = np.minimum(one.end[:, None], other.end) - np.maximum(one.start[:, None], other.start)
    return shared, np.abs(one.pitch[:, None] - other.pitch)


def test_a_default_song_has_a_tune_a_form_and_an_ending(songs):
    for song in songs:
        names = song.markers.text.tolist()
        assert 120 <= song.seconds <= 180
        assert (names[0], names[-1]) == ("intro", "ending")
        assert len(names) >= 4
        assert song.tracks[0].name == "Melody" and 2 <= len(song.tracks) <= 8
        assert song.tracks[0].pitch[-1] % 12 == song.key.tonic
        assert len(np.unique(song.bar_at(song.all_notes()[:, 0]))) >= 0.9 * song.bars


def test_default_songs_keep_to_scale_and_grid_and_repeat_themselves(songs):
    measured = [list(song_measures(song).values()) for song in songs]
    ranges = [(0.9, 1), (0, 0.08), (0.95, 1), (0.2, 0.8), (0.45, 0.85), (0.6, 0.9)]
    for median, (low, high) in zip(np.median(measured, axis=0), ranges, strict=True):
        assert low <= median <= high


def test_parts_keep_to_their_instruments(songs):
    for track in (track for song in songs for track in pitched(song)):
        low, high, voices = compass(track.program)
        low = 23 if 33 <= track.program <= 37 else low
        assert low <= track.pitch.min() and track.pitch.max() <= high
        assert (track.end <= track.next_strike()).all()
        assert ((track.start[:, None] >= track.start) & (track.start[:, None] < track.end)).sum(
            1
        ).max() <= voices


def test_successive_seeds_have_different_styles(band, songs):
    assert len({song.style for song in songs}) == len(songs) == len(band.styles)


def test_a_song_is_its_lead_sheet_arranged(band, songs):
    for seed, song in enumerate(songs[:6]):
        sheet = band.lead_sheet(seed=seed)
        assert (sheet.markers, sheet.key) == (song.markers, song.key)
        assert sheet.chords.text.tolist() == song.chords.text.tolist()
        assert 0 <= len(sheet.tracks[0]) - len(song.tracks[0]) <= 4  # which the copy guard may take


def test_the_seed_decides_the_song(band, songs):
    assert band.generate(seed=3) == songs[3] != songs[4]


@given(
    seed=st.integers(0, 999),
    bars=st.integers(1, 40),
    key=st.sampled_from(["A minor", "B♭", "f#m", "Eb major"]),
    meter=st.sampled_from(["4/4", "3/4", "6/8", "7/8", "5/4", "2/2", "12/8", "1/4", "5/16"]),
    tempo=st.integers(40, 240),
    style=st.sampled_from([None, "rock", "ambient", "game", "classical"]),
    loop=st.booleans(),
)
def test_controls_are_kept(band, seed, bars, key, meter, tempo, style, loop):
    song = band.generate(
        seed=seed, bars=bars, key=key, meter=meter, tempo=tempo, style=style, loop=loop
    )
    wanted = parse_key(key)
    assert (song.bars, song.end_tick) == (bars, song.barlines[-1])
    assert (list(song.tempos), song.key_signature, song.loop) == ([(0, tempo)], wanted, loop)
    assert ["{1}/{2}".format(*row) for row in song.meters] == [meter]
    scale = {*wanted.scale, (wanted.tonic + 11) % 12}
    assert song.note_count and set((song.all_notes(drums=False)[:, 2] % 12).tolist()) <= scale


@pytest.mark.parametrize(
    "options", [{}, {"tempo": 97}, {"loop": True}, {"form": "ABA"}, {"free": True}]
)
def test_seconds_are_exact(band, options):
    assert band.generate(seed=1, seconds=47.5, **options).seconds == pytest.approx(47.5, abs=0.002)


def test_a_loop_that_is_whole_bars_of_four_never_fails_on_a_drawn_meter(band):
    loop = band.generate(style="waltz", loop=True, tempo=120, seconds=8, seed=1)
    assert (loop.bars, list(loop.meters)) == (4, [(0, 4, 4)])
    with pytest.raises(DescantError, match=r"9\.17 bars of 4/4"):
        band.generate(loop=True, tempo=110, seconds=20, seed=1)


def test_a_form_repeats_its_sections(band):
    song = band.lead_sheet(seed=2, form="AABA", bars=32)
    assert list(song.markers) == [(n * song.end_tick // 4, name) for n, name in enumerate("AABA")]
    lead, bar = song.tracks[0], song.bar_at(song.tracks[0].start + 240)  # for an anticipation
    first, second, bridge = (
        lead.pitch[(bar > n + 1) & (bar <= n + 3)].tolist() for n in (0, 8, 16)
    )
    assert first == second != bridge


@pytest.mark.parametrize("style", ["pop", "rock", "game", "ambient", "classical"])
@pytest.mark.parametrize("chords", ["Am F C G", "Dm7 G7 Cmaj7", "C/E F#m7b5 B7 Em A"])
def test_the_bass_and_the_band_spell_the_given_chords(band, chords, style):
    song = band.generate(seed=1, chords=chords, bars=36, style=style)
    wanted = [parse_chord(symbol) for symbol in chords.split()] * 12
    notes, played = song.all_notes(drums=False), song.barlines - 20  # a player may be early
    heard = chroma(notes, song.barlines)
    assert [parse_chord(text) for text in song.chords.text] == wanted[:36]
    whole = [heard[n, list(chord.defining_tones)].all() for n, chord in enumerate(wanted[:36])]
    assert all(whole)
    for index, chord in enumerate(wanted[:36]):
        assert heard[index, list(chord.pitch_classes)].sum() > 0.6 * heard[index].sum()
        for bass in (track for track in song.tracks if track.name == "Bass"):
            in_bar = bass.pitch[slice(*bass.start.searchsorted(played[index : index + 2]))]
            assert all(in_bar[:1] % 12 == chord.lowest)


def test_sections_take_their_own_chords(band):
    song = band.generate(seed=0, chords="verse: Am F; chorus: C G")
    for name, symbols in (("verse", {"Am", "F"}), ("chorus", {"C", "G"})):
        assert set(song.chords.between(*find_span(song, name)).text) == symbols


@pytest.mark.parametrize(
    ("names", "programs"),
    [("flute, electric bass, drums", [33, 73, 128]), ("piano", [0, 0]), ("drums", [128]),
     ("violin, viola, cello", [40, 41, 42]), ("guitar, guitar, tuba, organ", [16, 25, 25, 58])],
)  # fmt: skip
@pytest.mark.parametrize("seed", range(3))
def test_exactly_the_named_instruments_play(band, names, programs, seed):
    song = band.generate(seed=seed, instruments=names, bars=16)
    assert sorted(128 if track.is_drum else track.program for track in song.tracks) == programs


@pytest.mark.parametrize("seed", range(4))
def test_what_is_to_be_avoided_never_sounds(band, seed):
    song = band.generate(seed=seed, bars=32, key="C", avoid="tritone, major 2nd, C E G, +5 -5")
    for track in pitched(song):
        tops = line(track, 480)[1]
        moves = np.diff(tops).tolist()
        assert not {abs(move) % 12 for move in moves} & {2, 6}
        assert (5, -5) not in pairwise(moves)
        assert "0 4 7" not in " ".join(str(p % 12).replace("10", "t") for p in tops)
        for other in pitched(song):
            shared, distance = overlaps(track, other)
            assert not np.isin(distance[shared > 0] % 12, (2, 6)).any()


def test_a_table_of_pairs_may_have_more_columns_in_any_order(band, tmp_path):
    plain, annotated = tmp_path / "plain.csv", tmp_path / "annotated.csv"
    plain.write_text("flute,harp,3\n")
    annotated.write_text("Weight;Why;Second;First\n3;gentle;harp;flute\n")
    assert (
        pairings(band.corpora.bands, str(annotated)) == pairings(band.corpora.bands, str(plain))
    ).all()


def test_pairings_can_forbid_instruments(band, tmp_path):
    (tmp_path / "p.csv").write_bytes(
        b"\xef\xbb\xbfFirst;Second;Weight\r\n\r\ndrums;Guitars;0,0\r\n"
    )
    for seed in range(4):
        song = band.generate(seed=seed, bars=8, style="rock", pairings=tmp_path / "p.csv")
        guitars = any(24 <= track.program < 32 for track in pitched(song))
        assert not (guitars and song.tracks[-1].is_drum)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"bars": 8, "seconds": 20}, "both give the length"),
        ({"key": "C", "chords": "F# B C#"}, "outside C major"),
        ({"form": "AABA", "bars": 3}, "4 sections"),
        ({"form": "AB", "chords": "chorus: C"}, "sections are A and B"),
        ({"form": "verse ending", "loop": True}, "no ending"),
        ({"loop": True, "tempo": 120, "meter": "4/4", "seconds": 7}, "6 or 8"),
        ({"style": "polka"}, "ambient, ballad, blues"),
        ({"instruments": "flute," * 9}, "Give 1 to 8"),
        ({"instruments": "fluit"}, '"flute"'),
        ({"avoid": "ugly bits"}, "cannot read"),
        ({"key": "C minor", "chords": "Am F C G"}, "outside C minor"),
        ({"chords": "G7 C", "avoid": "tritone"}, "interval of G7"),
        ({"key": "C", "avoid": "C"}, "the tonic"),
        ({"instruments": "drums", "key": "C"}, "drums alone"),
        ({"instruments": "piano bass drums"}, "commas"),
        ({"tempo": 60, "seconds": 2}, "one bar at tempo 60"),
        ({"free": True, "energy": 0}, "--free cannot honour --energy"),
        ({"free": True, "key": "C"}, "--free cannot honour --key"),
    ],
)
def test_conflicts_are_errors(band, options, cause):
    with pytest.raises(DescantError, match=cause):
        band.generate(seed=0, **options)


def test_the_baseline_hardly_repeats_a_bar(band):
    free = [song_measures(band.generate(seed=seed, free=True)) for seed in range(5)]
    assert np.median([measures["bar_repeat"] for measures in free]) < 0.15


@pytest.mark.parametrize("chords", ["verse: Am F C G, chorus: F G C C", "F G C C", "G7 C"])
def test_a_song_on_given_chords_comes_home(band, chords):
    song = band.generate(seed=1, chords=chords)
    assert song.key_signature.sharps == 0
    assert parse_chord(song.chords.text[-1]).root == song.key.tonic


@pytest.mark.parametrize(
    ("form", "bars", "lengths"),
    [("intro verse chorus ending", 32, [4, 12, 12, 4]), ("AA'BA", 30, [8, 8, 4, 10]),
     ("Verse 1, chorus x2", 12, [4, 4, 4])],
)  # fmt: skip
def test_a_length_is_shared_out_in_phrases(band, form, bars, lengths):
    song = band.generate(seed=1, form=form, bars=bars)
    assert np.diff(song.bar_at([*song.markers.tick, song.end_tick])).tolist() == lengths


@pytest.mark.parametrize("seed", range(10))
def test_named_instruments_sound_under_their_names_even_in_one_bar(band, seed):
    song = band.generate(seed=seed, bars=1, instruments="2 flutes, piano, bass and drums")
    assert len(song.tracks) == 5
    assert {track.name for track in song.tracks} > {"Melody", "Piano", "Drums"}


def test_an_open_role_is_cast_to_suit_the_pairings(band, tmp_path):
    (tmp_path / "p.csv").write_text("drums,guitars,0")
    for seed in range(8):
        song = band.generate(
            seed=seed, bars=2, instruments="lead, drums", pairings=tmp_path / "p.csv"
        )
        assert song.tracks[0].program not in range(24, 32)
