import json
from dataclasses import dataclass

import numpy as np
import pytest

import descant
from descant import DescantError, DescantWarning, Score, Track
from descant.models.base import Generator, Likelihood, Model
from descant.models.model_file import Content
from descant.score import Piece, transpose


def tune(seed, notes=40):
    start, pitch = np.arange(notes) * 480, np.random.default_rng(seed).integers(50, 80, notes)
    return Score([Track(start, start + 480, pitch, np.full(notes, 80))])


class Judge(Model):
    kind = "judge"
    fit = None

    def judge(self, score):
        return {"style": "rock", "quality": score.note_count / 100}

    def judge_audio(self, path):
        return {"style": "jazz", "quality": 0.2}


@dataclass
class Counter(Generator):
    kind = "counter"
    fit = compose = None

    def likelihood(self, score):
        if score.note_count > 100:
            raise DescantError("it is too long.")
        return Likelihood(60.0, score.note_count, "note")


def test_json_has_a_flat_row_for_each_file_and_nothing_else_is_printed(cli, tmp_path):
    for seed in range(3):
        descant.write(tune(seed), tmp_path / "real" / f"{seed}.mid")
    descant.write(transpose(tune(1), 5), tmp_path / "new" / "copy.mid")
    descant.write(Score(), tmp_path / "new" / "silent.mid")

    result = cli("evaluate", "new", "--against", "real", "--json", "-o", "plot.svg")

    copy, silent = json.loads(result.out)["files"]
    assert next(iter(copy.items())) == ("file", "new/copy.mid")
    assert (copy["copied_notes"], copy["source"], copy["source_bar"]) == (40, "real/1.mid", 1)
    assert (silent["in_scale"], silent["copied_notes"]) == (None, 0)
    assert "self similarity" in (tmp_path / "plot.svg").read_text("utf-8")


def test_the_table_shows_files_and_the_overlap(cli, tmp_path):
    for seed in range(3):
        descant.write(tune(seed), tmp_path / f"[b]{seed}.mid")

    lines = cli("evaluate", ".", "--against", ".").out.splitlines()

    assert lines[1].startswith("./[b]0.mid")
    assert next(line for line in lines if line.startswith("pitch_entropy")).endswith(" 1")


def test_a_generator_adds_its_likelihood_on_one_split():
    pieces = [Piece(tune(0, n), str(n), "train" if n == 5 else "test") for n in (5, 20, 40, 200)]

    with pytest.warns(DescantWarning, match="cannot judge 200: it is too long"):
        report = descant.evaluate(pieces, model=Counter(), split="test")

    assert [row.get("loss") for row in report["files"]] == [3, 1.5, None]
    assert report["likelihood"] == {"loss": 2, "count": 60, "unit": "note"}


def test_a_critic_adds_its_scores_and_takes_audio(tmp_path):
    descant.write(tune(0), tmp_path / "a.mid")
    (tmp_path / "b.WAV").write_bytes(b"RIFF")

    report = descant.evaluate(tmp_path, model=Judge(Content("judge")))

    assert [row["style"] for row in report["files"]] == ["rock", "jazz"]
    assert report["summary"][-1]["median"] == pytest.approx(0.3)
    assert len(descant.evaluate(tmp_path)["files"]) == 1
    with pytest.raises(DescantError, match="only a critic"):
        descant.evaluate(tmp_path / "b.WAV")
