"""What format version 1 saved must open in every later release, so never remake these files.

The models had a few steps of training on Descant's own songs.
"""

from pathlib import Path

import pytest

import descant
from descant.corpus.dataset import Dataset
from descant.models import KINDS
from descant.score.document import from_document

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.mark.parametrize("kind", sorted(KINDS.keys() - {"critic"}))
def test_a_generator_still_writes(kind):
    model = descant.load(FIXTURES / f"{kind}.descant")
    score = model.generate(seed=1, bars=4)
    assert (model.kind, score.bars) == (kind, 4)
    assert 0 < model.likelihood(score).loss < 50


def test_a_critic_judges_as_it_did_in_0_2_0():
    critic, song = descant.load(FIXTURES / "critic.descant"), descant.read(FIXTURES / "song.mid")

    whole, line = critic.judge(song), critic.judge(song.replace(tracks=song.tracks[:1]))

    assert (whole["nearest_style"], line["nearest_style"]) == ("rock", "classical")
    assert whole["quality"] == pytest.approx(3.55e-4, rel=0.05)
    assert line["quality"] == pytest.approx(1.54e-15, rel=0.1, abs=0)


def test_a_prepared_data_set_is_whole():
    assert sum(score.note_count for score in descant.read_all(FIXTURES / "prepared")) == 3507
    tokens = Dataset(FIXTURES / "prepared", "train")
    remi = descant.encoding("remi")
    assert sum(remi.decode(tokens[n]).note_count for n in range(len(tokens))) == 2947


def test_a_studio_project_is_whole():
    from descant.studio.projects import parse

    project = parse((FIXTURES / "song.descant-project").read_bytes(), "song")
    song, saved = from_document(project["song"]), descant.read(FIXTURES / "song.mid")
    assert (song.tracks, song.chords) == (saved.tracks, saved.chords)
    assert (project["mixer"][0]["mute"], project["mixer"][1]["volume"]) == (True, 0.5)
