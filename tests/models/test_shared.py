import json
import zipfile
from pathlib import Path

import numpy as np
import pytest

import descant
from descant import limits, progress
from descant.errors import DescantError
from descant.models import model_file
from descant.models.chain.backoff import Chain, contexts, history
from descant.models.model_file import Content
from descant.models.sampling import sample

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_chain_interpolates_as_witten_and_bell_do():
    symbols = np.array([0, 1, 0, 1, 0, 2])
    keys = contexts([], [history(symbols, 1, np.arange(6))])
    chain = Chain.count(keys, symbols, 4)
    overall = (np.array([3, 2, 1, 0]) + 3 / 4) / (6 + 3)
    after_zero = (np.array([0, 2, 1, 0]) + 2 * overall) / (3 + 2)
    assert chain.probabilities(contexts([], [0])) == pytest.approx(after_zero)
    assert chain.probabilities(contexts([], [3])) == pytest.approx(overall)
    assert chain.negative_log_likelihood(keys, symbols)[-1] == pytest.approx(-np.log(after_zero[2]))


def test_sampling_keeps_to_the_mask_and_the_nucleus():
    rng, logits = np.random.default_rng(0), np.log([0.5, 0.3, 0.15, 0.05])
    allowed = np.array([False, True, True, False])
    assert {sample(logits, rng, allowed=allowed) for _ in range(100)} == {1, 2}
    assert {sample(logits, rng, top_p=0.7) for _ in range(100)} == {0, 1}


def test_a_model_file_keeps_all_and_is_the_same_each_time(tmp_path):
    content = Content(
        "hmm", {"a": 1}, {"x": np.arange(5)}, {"g": b"graph"}, {"pieces": 2}, {"f": 0.5}
    )
    for name in "ab":
        model_file.write(content, tmp_path / name)
    again = model_file.read(tmp_path / "a")
    assert (again.settings, again.figures, again.graphs["g"]) == ({"a": 1}, {"f": 0.5}, b"graph")
    assert again.arrays["x"].tolist() == [0, 1, 2, 3, 4]
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_pickled_array_is_never_loaded(tmp_path):
    model_file.write(Content("hmm"), tmp_path / "m")
    with zipfile.ZipFile(tmp_path / "m", "a") as archive, archive.open("x.npy", "w") as member:
        np.save(member, np.array([{}], object))
    with pytest.raises(DescantError, match="damaged"):
        model_file.read(tmp_path / "m").arrays["x"]


def test_a_newer_format_and_an_oversized_model_are_refused(tmp_path, monkeypatch):
    with zipfile.ZipFile(tmp_path / "m", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("model.json", json.dumps({"format_version": 99}) + " " * 9000)
    with pytest.raises(DescantError, match="format version 99"):
        descant.load(tmp_path / "m")
    monkeypatch.setattr(limits, "MODEL_BYTES", 5000)
    with pytest.raises(DescantError, match="unpacks to more than"):
        descant.load(tmp_path / "m")


@pytest.mark.parametrize("kind", descant.models.KINDS)
def test_a_model_without_its_content_is_called_damaged(tmp_path, kind):
    model_file.write(Content(kind), tmp_path / "m")
    with pytest.raises(DescantError, match="damaged"):
        descant.load(tmp_path / "m")


def test_an_altered_model_is_called_damaged_when_it_is_used(tmp_path):
    def altered(kind, change):
        content = model_file.read(FIXTURES / f"{kind}.descant")
        content.arrays = dict(content.arrays)
        change(content)
        model_file.write(content, tmp_path / "m")
        return descant.load(tmp_path / "m")

    def late_notes(content):
        content.arrays["notes.step"] = content.arrays["notes.step"].astype(np.int64) + 9999

    with pytest.raises(DescantError, match="m is damaged"):
        altered("band", late_notes).generate(seed=1, bars=4)
    with pytest.raises(DescantError, match="m is damaged"):
        altered("transformer", lambda content: content.settings.pop("width")).describe()


def test_a_bug_keeps_its_traceback_where_the_model_is_sound(tmp_path, monkeypatch):
    trained = descant.train("hmm", FIXTURES / "song.mid", output=tmp_path / "sound.descant")
    edited = descant.load(tmp_path / "sound.descant")
    edited.content.settings["tempo"] += 1
    edited.save(tmp_path / "edited.descant")
    monkeypatch.setattr("descant.models.hmm.model.PhraseComposer", None)

    for sound in (trained, "hmm", tmp_path / "sound.descant"):
        with pytest.raises(TypeError):
            descant.generate(sound, seed=1)
    with pytest.raises(DescantError, match="damaged"):
        descant.generate(tmp_path / "edited.descant", seed=1)


def test_a_callers_own_errors_are_not_blamed_on_a_file_without_a_checksum():
    class Cancelling(progress.Listener):
        def note(self, text):
            raise RuntimeError("cancelled")

    model = descant.load(FIXTURES / "hmm.descant")
    with progress.listening(Cancelling()), pytest.raises(RuntimeError):
        model.generate()
    with pytest.raises(TypeError):
        model.likelihood()
