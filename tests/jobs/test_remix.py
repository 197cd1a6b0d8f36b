import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import descant
from descant import DescantError, Score, Track, audio
from descant.arranging import joining
from descant.measures.passages import salient_passages
from descant.measures.windows import song_measures
from descant.midi import encode_ports
from descant.score import Meters, Piece, Tempos, cut, find_span, join, parse_key, transpose

FIGURE = (36, 40, 43, 45, 43)  # above the bass


def song(semitones=0, tempo=120, beats=4, programs=(73, 33)):
    """Eight bars of bass alone, then eight with a tune and drums; all of it twice."""
    bar = beats * 480
    roots = [36 + (0, 5, 7, 0)[n % 4] for n in range(32)]
    full = [n * bar + beat * 480 for n in range(32) if n // 8 % 2 for beat in range(beats)]
    tracks = [
        Track.of(
            [(t, t + 480, roots[t // bar] + FIGURE[t % bar // 480], 90) for t in full],
            program=programs[0],
        ),
        Track.of(
            [(n * bar, n * bar + bar, p, 90) for n, p in enumerate(roots)], program=programs[1]
        ),
        Track.of([(t, t + 60, 36 + 2 * (t // 480 % 2), 90) for t in full], is_drum=True),
    ]
    score = Score(tracks, tempos=Tempos.of((0, tempo)), meters=Meters.of((0, beats, 4)))
    return transpose(score, semitones)


def test_the_full_passage_that_returns_is_the_most_striking():
    assert salient_passages(song(), "song")[0].bars in ("9-16", "25-32")


def test_passages_share_the_key_and_tempo_and_can_be_traced():
    songs = [song(2, 110), song(-3, 130, programs=(40, 32))]
    mix = descant.remix(songs, key="F major", tempo=100, seed=1)
    names = ["intro", "verse", "chorus", "verse", "chorus", "bridge", "chorus", "ending"]

    assert list(mix.markers.text) == names
    assert list(mix.tempos) == [(0, 100)]
    assert set(mix.all_notes(drums=False)[:, 2] % 12) == set(parse_key("F").scale)
    assert len({row["source"] for row in mix.passages}) == 2
    for row in (row for row in mix.passages if row["section"] in ("verse", "chorus")):
        source = songs[int(row["source"][-1]) - 1]
        there, here = (
            notes[(notes[:, 0] >= start) & (notes[:, 0] < end), 2]
            for score, bars in ((source, row["source_bars"]), (mix, row["bars"]))
            for notes, (start, end) in [(score.all_notes(drums=False), find_span(score, bars))]
        )
        assert sorted(there + row["semitones"]) == sorted(here)


def test_a_mode_moves_the_degrees_that_differ():
    mix = descant.remix([song(2, 110), song(-3, 130)], key="G mixolydian", seed=1)

    assert mix.key == parse_key("G mixolydian")
    assert set(mix.all_notes(drums=False)[:, 2] % 12) == set(mix.key.scale)


def test_joins_are_clean_and_it_ends_on_the_tonic():
    quiet = song(5, programs=(40, 32))
    quiet = quiet.replace(tracks=[t.replace(velocity=t.velocity // 2) for t in quiet.tracks])
    mix = descant.remix([song(), quiet], key="C", seed=0)
    start, end, pitch, _, _ = mix.all_notes(drums=False).T
    drums = mix.tracks[-1]
    verse, chorus = (
        audio.loudness(audio.excerpt(mix, mix.to_seconds(find_span(mix, name)[0]), 8))
        for name in ("verse", "chorus")
    )

    assert set(mix.markers.tick) <= set(mix.barlines)
    assert not any(((start < tick) & (end > tick)).any() for tick in mix.markers.tick)
    assert find_span(mix, "chorus")[0] in drums.start[drums.pitch == 49]
    assert set(pitch[start >= mix.markers.tick[-1]] % 12) == {0, 4, 7}
    assert abs(chorus - verse) < 4


@settings(max_examples=8)
@given(
    st.lists(
        st.builds(song, st.integers(-6, 6), st.integers(40, 260), st.sampled_from([2, 3, 4, 5])),
        min_size=2,
        max_size=3,
    )
)
def test_any_keys_tempos_and_meters_join_on_barlines(songs):
    mix = descant.remix(songs, seed=0)

    assert {*mix.markers.tick, mix.end_tick} <= set(mix.barlines)
    assert song_measures(mix)["on_grid"] == 1
    assert len({row["source"] for row in mix.passages}) == len(songs)


@pytest.mark.filterwarnings("ignore::descant.DescantWarning")
def test_real_songs_stay_in_range_and_on_one_port(data):
    paths = sorted((data / "band/freedoom").glob("*.mid"))
    for seed in range(3):
        mix = descant.remix(list(np.random.default_rng(seed).choice(paths, 4)), seed=seed)
        measures = song_measures(mix)

        assert measures["clash"] <= 0.08
        assert measures["on_grid"] >= 0.95
        assert len(encode_ports(mix)) == 1


def test_suggest_ranks_the_pair_with_one_meter_and_tempo_first(cli, tmp_path):
    for name, score in {"a": song(), "b": song(1, 85, 3), "c": song(4, 122)}.items():
        descant.write(score, tmp_path / f"{name}.mid")
    pairs = json.loads(cli("remix", "a.mid", "b.mid", "c.mid", "--suggest", "--json").out)["pairs"]

    assert len(pairs) == 3
    assert (pairs[0]["first"], pairs[0]["second"], pairs[0]["semitones"]) == ("a.mid", "c.mid", -4)


def test_the_command_lists_sources_and_repeats_by_seed(cli, tmp_path):
    for name, score in {"a": song(), "b": song(3)}.items():
        descant.write(score, tmp_path / "songs" / f"{name}.mid")
    results = [cli("remix", "songs", "-o", name, "--seed", 4) for name in ("x.mid", "y.mid")]

    assert all(word in results[0].out for word in ("x.mid", "chorus", "a.mid", "b.mid"))
    assert (tmp_path / "x.mid").read_bytes() == (tmp_path / "y.mid").read_bytes()
    assert "also an input" in cli("remix", "songs", "-o", "songs/a.mid").err


@pytest.mark.parametrize(
    ("songs", "options", "cause"),
    [
        ([song(), "take.WAV"], {}, "take.WAV: it is audio"),
        ([song()], {}, "two songs or more"),
        ([song(), song()], {"suggest": True, "key": "C"}, "only ranks"),
        ([song(), song()], {"key": "A minor"}, 'Give --key "A major"'),
        ([song(), song()], {"bars": 8}, "cannot honour --bars"),
    ],
)
def test_refusals_name_the_cause(songs, options, cause):
    with pytest.raises(DescantError, match=cause):
        descant.remix(songs, **options)


def test_the_intro_and_the_ending_have_the_harmony_of_a_second_line():
    tune, bass, drums = cut(song(), 8 * 1920, 16 * 1920).tracks
    tune = tune.replace(name="Lead")
    piano = tune.replace(name="", program=0, pitch=tune.pitch - 12)
    music = Score([tune, piano, bass, drums])

    assert [track.program for track in joining.opening(music).tracks] == [0, 33]
    for key, triad in (("C", {0, 4, 7}), ("Am", {9, 0, 4})):
        ending = joining.ending(music, parse_key(key))
        assert set(ending.all_notes(drums=False)[:, 2] % 12) == triad


@pytest.mark.parametrize("seed", range(3))
def test_a_bare_tune_is_not_the_chorus_and_the_table_has_the_bars_used(seed):
    bare = cut(song(), 8 * 1920, 16 * 1920)
    bare = Piece(join([bare.replace(tracks=bare.tracks[:1])] * 4), "bare")

    rows = descant.remix([bare, Piece(song(2), "band")], seed=seed).passages
    assert {row["source"] for row in rows if row["section"] == "chorus"} == {"band"}
    first, last = map(int, rows[0]["source_bars"].split("-"))
    assert (rows[0]["bars"], last - first, rows[-1]["source_bars"]) == ("1-4", 3, None)
