from pathlib import Path

import numpy as np
import pytest

import descant
from descant.errors import DescantError, DescantWarning
from descant.measures.originality import lines_of, longest_copies
from descant.models import model_file
from descant.score import Key, Score, Track, parse_chord

OLD_FILE = Path(__file__).parents[1] / "fixtures" / "band.descant"


@pytest.fixture(scope="module")
def songs():
    styles = ("ballad", "folk", "rock", "jazz")
    return [descant.generate(seed=seed, style=style) for seed, style in enumerate(styles)]


@pytest.fixture(scope="module")
def mine(songs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("band")
    for name, song in zip(("calm/a", "calm/b", "wild/c"), songs, strict=False):
        descant.write(song, folder / "mine" / f"{name}.mid")
    descant.train("band", folder / "mine").save(folder / "mine.descant")
    return descant.load(folder / "mine.descant")


def test_three_files_give_songs_that_copy_none_of_them(songs, mine):
    new = [mine.generate(seed=seed, temperature=0.1) for seed in range(6)]
    copies = longest_copies([lines_of(s) for s in new], [lines_of(s) for s in songs[:3]])
    assert min(song.note_count for song in new) > 300
    assert max(copy.notes for copy in copies if copy) <= 16
    assert mine.likelihood(songs[0]).loss < mine.likelihood(songs[3]).loss


def test_subfolders_are_styles_with_their_own_band_and_tempo(songs, mine):
    assert mine.styles == ["calm", "wild"]
    wild = mine.generate(seed=0, style="WILD")
    assert wild.tempo == pytest.approx(songs[2].tempo, rel=0.07)
    assert wild.tracks[0].program == songs[2].tracks[0].program
    with pytest.raises(DescantError, match="wild"):
        mine.generate(style="mild")


def test_a_shipped_style_plays_the_tunes_of_any_model(mine):
    assert mine.generate(seed=0, style="bossa", bars=16).style == "Bossa"


def test_the_chords_are_those_of_the_training_songs():
    song = descant.generate(seed=0, style="pop", chords="C Bb F Ab", key="C", bars=64)
    model = descant.train("band", [song] * 6)
    sheets = [model.lead_sheet(seed=seed) for seed in range(6)]
    degrees = [(parse_chord(t).root - s.key.tonic) % 12 for s in sheets for t in s.chords.text]
    assert np.isin(degrees, (10, 8)).mean() > 0.25


def test_one_short_tune_is_enough_to_learn_from():
    tune = Score([Track.of([(n * 480, n * 480 + 400, 60 + n, 80) for n in (0, 2, 4)])])
    model = descant.train("band", [tune])
    song = model.generate(seed=0, key="D")
    assert song.key_signature == Key(2) and len(song.tracks) >= 3
    assert model.generate(seed=0, free=True, bars=4).note_count


def test_drums_alone_teach_no_songs():
    beat = Score([Track.of([(n * 480, n * 480 + 60, 36, 80) for n in range(64)], is_drum=True)])
    with pytest.raises(DescantError, match="needs pitched notes"):
        descant.train("band", [beat])


def test_free_performances_are_said_to_have_no_grid(data):
    with pytest.warns(DescantWarning, match="no beat grid"):
        model = descant.train("band", sorted((data / "piano" / "giantmidi").glob("*D760*.mid"))[:2])
    assert model.generate(seed=0).note_count > 300


def test_a_model_file_of_the_last_release_still_writes_its_own_music(tmp_path):
    stored, model = model_file.read(OLD_FILE), descant.load(OLD_FILE)
    assert "layout" not in stored.settings and model.styles == stored.settings["styles"]
    assert (model.guard.bits == stored.arrays["guard"]).all()
    for seed in range(3):
        song = model.generate(seed=seed)
        assert 120 <= song.seconds <= 180 and song.note_count > 300
        programs = {128 if track.is_drum else track.program for track in song.tracks}
        assert programs - {89} <= set(stored.arrays["passages.program"].tolist())  # and a warm pad
    assert model.generate(seed=0, free=True, bars=4).note_count
    model.save(tmp_path / "again.descant")
    assert model_file.read(tmp_path / "again.descant").digest() == stored.digest()
