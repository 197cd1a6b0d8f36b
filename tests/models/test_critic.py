import json
import math
from collections import Counter

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import DescantError, audio
from descant.arranging.catalog import style_names
from descant.models.critic.corruptions import CORRUPTIONS, on_piano
from descant.models.critic.options import TrainOptions
from descant.models.critic.quality import without_timing
from descant.models.critic.sample import Songwriter, generated_songs, real_pieces
from descant.models.critic.symbolic_features import TIMING_COLUMNS, symbolic_features
from descant.score import Meters, Piece, Score, Track, cut, quantize
from descant.theory.texture import is_lone_line

MODERN = "band/freedoom/d_e1m1.mid"


@pytest.fixture(scope="module")
def critic():
    return descant.load("critic")


@pytest.fixture(scope="module")
def song():
    return descant.generate(seed=1, bars=32, style="rock")


def tune(seed, program, low):
    pitches = low + np.random.default_rng(seed).choice([0, 2, 4, 5, 7, 9], 32)
    notes = [(n * 240, n * 240 + 230, pitch, 90) for n, pitch in enumerate(pitches)]
    return Score([Track.of(notes, program=program)])


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_a_song_outranks_its_spoiled_copy(critic, song, name):
    corrupted = CORRUPTIONS[name](song, np.random.default_rng(0))

    assert critic.judge(corrupted)["quality"] < critic.judge(song)["quality"]


@pytest.mark.parametrize("style", style_names())
def test_a_song_is_above_one_half_in_every_style(critic, style):
    assert critic.judge(descant.generate(seed=1, style=style, bars=24))["quality"] > 0.5


def test_a_real_song_outranks_a_generated_one(critic, song, data):
    assert critic.judge(descant.read(data / MODERN))["quality"] > critic.judge(song)["quality"]


@pytest.mark.parametrize("program", [0, 40, 80])
def test_a_melody_is_judged_by_its_notes(critic, data, program):
    sheet = descant.read(data / "leadsheets/a_la_claire_fontaine.mxl")
    melody = sheet.replace(tracks=[sheet.tracks[0].replace(program=program)])
    wrong = CORRUPTIONS["wrong notes"](melody, np.random.default_rng(0))

    quality = critic.judge(melody)["quality"]

    assert quality == critic.judge(sheet)["quality"]
    assert quality > 0.5 > critic.judge(wrong)["quality"]


def test_aimless_music_and_noise_rate_low(critic, song, tmp_path):
    soundfile.write(tmp_path / "noise.wav", np.random.default_rng(0).uniform(-1, 1, 99_999), 22_050)

    assert critic.judge(song)["quality"] > 0.5
    assert critic.judge(descant.generate(seed=1, free=True, bars=32))["quality"] < 0.2
    assert critic.judge_audio(tmp_path / "noise.wav")["quality"] < 0.1


def test_style_tells_a_band_from_a_quartet_even_on_one_instrument(critic, data):
    band, quartet = (
        descant.read(path) for path in (data / MODERN, min(data.glob("classical/quartets/*.mid")))
    )

    for disguise in (lambda score: score, on_piano):
        assert critic.judge(disguise(band))["style"] < 0.5
        assert critic.judge(disguise(quartet))["style"] > 0.5


def test_evaluate_judges_scores_and_audio_alike(cli, song):
    short = cut(song, song.bar_start(9), song.bar_start(17))
    for name in ("song.mid", "song.flac"):
        descant.write(short, name)

    result = cli("evaluate", "song.mid", "song.flac", "--model", "critic", "--json")

    rows = json.loads(result.out)["files"]
    assert [row["file"] for row in rows] == ["song.mid", "song.flac"]
    assert all(row["style"] < 0.2 and 0 < row["quality"] < 1 for row in rows)


def test_level_rate_and_channels_of_a_file_do_not_matter(critic, song, tmp_path):
    sound = audio.excerpt(song, 20, 6)
    soundfile.write(tmp_path / "a.wav", sound, 48_000, "FLOAT")
    doubled = np.fft.irfft(np.fft.rfft(sound.mean(axis=1)), 2 * len(sound))
    soundfile.write(tmp_path / "b.wav", doubled / 10, 96_000, "FLOAT")

    one, other = (critic.judge_audio(tmp_path / name) for name in ("a.wav", "b.wav"))

    assert one == pytest.approx(other, abs=1e-3)


@pytest.mark.parametrize("frames", [0, 1, 48_000])
def test_silence_has_no_quality_and_no_style(critic, tmp_path, frames):
    soundfile.write(tmp_path / "silence.wav", np.zeros(frames), 48_000)

    for verdict in (critic.judge_audio(tmp_path / "silence.wav"), critic.judge(Score())):
        assert verdict["quality"] == 0
        assert math.isnan(verdict["style"])


def test_a_file_that_is_no_audio_is_named(critic, tmp_path):
    (tmp_path / "text.wav").write_text("not sound")

    with pytest.raises(DescantError, match=r"cannot read .*text\.wav"):
        critic.judge_audio(tmp_path / "text.wav")
    with pytest.raises(DescantError, match=r"cannot read .*gone\.wav"):
        critic.judge_audio(tmp_path / "gone.wav")


NOTE = st.tuples(st.integers(0, 40), st.integers(0, 20), st.integers(0, 127), st.integers(1, 127))
TRACK = st.builds(
    lambda notes, drum: Track.of([(s, s + n, p, v) for s, n, p, v in notes], is_drum=drum),
    st.lists(NOTE, max_size=6),
    st.booleans(),
)


@given(st.lists(TRACK, max_size=3), st.sampled_from([1, 4, 480]), st.integers(0, 1))
@pytest.mark.filterwarnings("error::RuntimeWarning", "ignore::descant.DescantWarning")
def test_any_score_can_be_judged_and_spoiled(critic, tracks, resolution, pickup):
    score = Score(tracks, ticks_per_quarter=resolution, pickup=pickup, meters=Meters.of((0, 5, 8)))

    assert 0 <= critic.judge(score)["quality"] <= 1
    for corrupt in CORRUPTIONS.values() if score.note_count else ():
        assert corrupt(score, np.random.default_rng(0)).tempos == score.tempos


def test_it_learns_styles_from_subfolders(cli):
    for seed in range(4):
        descant.write(tune(seed, 33, 36), f"mine/deep/{seed}.mid")
        descant.write(tune(seed, 73, 76), f"mine/airy/{seed}.mid")

    done = cli("train", "critic", "mine", "--toward", "Airy", "--pieces", 3, "-o", "mine.descant")

    assert done.status == 0
    assert "in 6 pieces" in done.err
    mine = descant.load("mine.descant")
    deep, airy = mine.judge(tune(9, 33, 36)), mine.judge(tune(9, 73, 76))
    assert (deep["nearest_style"], airy["nearest_style"]) == ("deep", "airy")
    assert deep["style"] < 0.2 < 0.8 < airy["style"]
    assert mine.describe()["style_scale"] == "0 (deep) to 1 (airy)"


def test_one_folder_teaches_quality_alone():
    mine = descant.train("critic", [tune(seed, 0, 60) for seed in range(2)], pieces=2, jobs=1)

    assert math.isnan(mine.judge(tune(0, 0, 60))["style"])
    assert mine.judge(tune(0, 0, 60))["quality"] > 0.5
    with pytest.raises(DescantError, match="learned no styles"):
        descant.evolve(critic=mine, fitness="style")


def test_training_refuses_too_little_and_unknown_styles():
    with pytest.raises(DescantError, match="two pieces or more"):
        descant.train("critic", tune(0, 0, 60))
    with pytest.raises(DescantError, match='--toward is "jazz"'):
        descant.train("critic", [tune(seed, 0, 60) for seed in range(2)], toward="jazz")


@pytest.mark.parametrize("name", CORRUPTIONS)
def test_a_corrupted_line_is_still_a_line(name):
    line = tune(0, 73, 72)

    corrupted = CORRUPTIONS[name](line, np.random.default_rng(1))

    assert corrupted != line
    assert is_lone_line(corrupted)


def test_only_a_style_with_real_pieces_gets_rivals():
    styles = ["Rock"] * 8 + ["jazz"] * 2
    pieces = [Piece(tune(seed, 0, 60), style=style) for seed, style in enumerate(styles)]
    options = TrainOptions(pieces=10, generated=1)
    writer = Songwriter(["jazz", "pop", "rock"], lambda **_: Score())

    count, songs = generated_songs(real_pieces(pieces, options), writer, options)

    made = Counter((song.source, song.piece.style) for song in songs)
    clean = {("generated", style): 1 for style in writer.styles}
    assert made == clean | {("rival", "rock"): 10, ("aimless", None): 3}
    assert count == made.total()


def test_the_timing_features_are_those_that_realism_leaves_out(song):
    song = quantize(song)
    late = [track.replace(start=track.start + 6, end=track.end + 6) for track in song.tracks]

    change = symbolic_features(song.replace(tracks=late)) - symbolic_features(song)

    assert np.abs(change[TIMING_COLUMNS]).max() > 0.3
    assert np.abs(without_timing(change[None])).max() < 0.15
