from dataclasses import dataclass

import pytest

import descant
from descant import DescantError, Score, Track, models
from descant.models.base import Model
from descant.models.model_file import Content


class Lister(Model):
    """Learns the names of its pieces."""

    kind = "hmm"

    @dataclass
    class TrainOptions:
        pass

    @classmethod
    def fit(cls, pieces, options):
        return cls(Content(cls.kind, {"seen": [piece.name for piece in pieces]}))


@pytest.fixture
def songs(tmp_path, monkeypatch):
    monkeypatch.setattr(models, "model_class", lambda kind: Lister)
    for name in "abc":
        descant.write(Score([Track.of([(0, 480, 60, 80)])]), tmp_path / "songs" / f"{name}.mid")
    rows = "file,split,credit\na.mid,train,Ann\nb.mid,valid,Bo\nc.mid,test,Cy\n"
    (tmp_path / "list.csv").write_text(rows)
    return tmp_path / "songs"


def test_the_model_never_sees_the_test_split_and_says_what_it_learned_from(cli, songs, tmp_path):
    result = cli("train", "hmm", songs, "--splits", "list.csv", "-o", "new/mine.descant")

    content = descant.load(tmp_path / "new" / "mine.descant").content
    assert result.out.strip().endswith("mine.descant")
    assert content.settings["seen"] == ["a.mid", "b.mid"]
    assert content.training == {"pieces": 1, "notes": 1, "valid_pieces": 1, "credits": ["Ann"]}


def test_a_prepared_folder_keeps_its_splits(songs, tmp_path):
    with pytest.warns(descant.DescantWarning, match="leaks"):
        descant.prepare(songs, tmp_path / "set", splits=tmp_path / "list.csv")

    assert descant.train("hmm", tmp_path / "set").content.settings["seen"] == ["a.mid", "b.mid"]


@pytest.mark.parametrize("output", ["songs/a.mid", "songs", "list.csv/mine.descant"])
def test_a_bad_output_is_refused_before_training(songs, tmp_path, monkeypatch, output):
    monkeypatch.setattr(Lister, "fit", None)

    with pytest.raises(DescantError, match="cannot write"):
        descant.train("hmm", songs, output=tmp_path / output)


def test_held_out_pieces_alone_are_an_error(songs, tmp_path):
    with pytest.raises(DescantError, match="nothing to learn from"):
        descant.train("hmm", [songs / "b.mid", songs / "c.mid"], splits=tmp_path / "list.csv")


def test_every_kind_takes_jobs(cli):
    descant.write(
        Score([Track.of([(n * 480, n * 480 + 480, 60 + n % 5, 80) for n in range(32)])]), "a.mid"
    )

    assert cli("train", "hmm", "a.mid", "--jobs", 1, "-o", "a.descant").status == 0
    assert "--jobs" in cli("train", "hmm", "a.mid", "--jobs", 0, "-o", "b.descant").err


@pytest.mark.parametrize("steps", [0, 5])
def test_it_claims_to_have_learned_only_if_a_step_was_kept(cli, songs, monkeypatch, steps):
    def fit(pieces, options):
        return Lister(Content("hmm", {"seen": len(list(pieces))}, figures={"steps": steps}))

    monkeypatch.setattr(Lister, "fit", fit)
    said = cli("train", "hmm", songs, "-o", "mine.descant").err

    assert ("learned from 3 notes" in said) == bool(steps)
    assert ("learned nothing new" in said) == ("lower --learning-rate" in said) == (not steps)
