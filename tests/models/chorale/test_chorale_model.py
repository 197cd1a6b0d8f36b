import json
import pickle
import sys

import numpy as np
import pytest

import descant
from descant import DescantError, DescantWarning, Score, formats
from descant.measures.copy_guard import CopyGuard, guarded_runs
from descant.models.chorale.model import ChoraleModel
from descant.models.chorale.symbols import GUARDS, to_grid, to_symbols
from descant.models.model_file import Content
from descant.score import Key, cut

TINY = {"width": 16, "layers": 1, "batch_size": 2, "seed": 1}


@pytest.fixture(scope="module")
def model():
    return descant.load("chorale")


@pytest.fixture(scope="module")
def jsb(data):
    return data / "chorales" / "Jsb16thSeparated.json"


@pytest.fixture(scope="module")
def valid(jsb):
    return [p.score for p in formats.parse(jsb.read_bytes(), jsb.name) if p.split == "valid"]


@pytest.fixture(scope="module")
def own(model, tmp_path_factory):
    """A folder of a user's four-part files, and one that is not."""
    folder = tmp_path_factory.mktemp("own")
    for seed, suffix in enumerate((".mid", ".mid", ".musicxml")):
        descant.write(choir := model.generate(seed=seed, bars=2), folder / f"{seed}{suffix}")
    descant.write(choir.replace(tracks=choir.tracks[:1]), folder / "tune.mid")
    return folder


def test_the_grid_is_that_of_the_jsb_file(jsb, valid):
    for score, steps in zip(valid, json.loads(jsb.read_text())["valid"], strict=True):
        assert np.array_equal(to_grid(score), to_symbols(steps))


def test_the_validation_loss_is_that_of_the_card(model, valid):
    found = [model.likelihood(score) for score in valid]
    assert sum(each.count for each in found) == 4 * 18_408
    assert sum(each.nats for each in found) / (4 * 18_408) <= 0.312


@pytest.mark.parametrize("token", [0, 1, 70, 131, 200])
def test_later_tokens_leave_earlier_predictions_unchanged(model, token):
    rows = to_grid(model.generate(seed=1, bars=4))
    changed = np.append(rows.ravel(), rows[:9])  # nor may the length of the piece tell
    changed[token:] = np.random.default_rng(0).integers(64, size=len(changed) - token)
    one, other = (model.predict(r.reshape(-1, 4))[0].reshape(-1, 64) for r in (rows, changed))
    assert np.array_equal(one[: token + 1], other[: token + 1])
    assert not np.allclose(one[token + 1 :], other[token + 1 : len(one)])


def test_with_the_soprano_given_it_hears_the_melody_ahead(model):
    rows = to_grid(model.generate(seed=1, bars=2))
    changed = rows + np.outer(np.arange(len(rows)) >= 8, [3, 0, 0, 0])
    one, other = (model.predict(each, soprano_given=True)[0] for each in (rows, changed))
    assert np.abs(one[:8] - other[:8]).max() > 0.1


@pytest.mark.parametrize("soprano_given", [False, True])
def test_the_graphs_agree_with_pytorch(model, valid, soprano_given):
    torch = pytest.importorskip("torch")
    from descant.models.chorale.recurrent import Recurrent
    from descant.models.neural.weights import load_weights

    network = Recurrent(model.content.settings["width"], model.content.settings["layers"]).eval()
    load_weights(network, model.content)
    score = max(valid, key=lambda score: score.end_tick)  # longer than the network looks back
    rows = torch.tensor(to_grid(score))[None]
    given = torch.tensor([int(soprano_given), 0, 0, 0]).expand_as(rows)
    with torch.no_grad():
        nats, count = network.loss(rows, given, 1 - given)
    ours = model.likelihood(score, soprano_given=soprano_given)
    assert ours.count == count and ours.loss == pytest.approx(float(nats / count), abs=0.003)


@pytest.mark.parametrize(
    ("meter", "bars", "key"),
    [
        ("4/4", 12, "Eb"),
        ("3/4", 5, "F# minor"),
        ("6/8", 4, "C"),
        ("7/8", 3, "Bm"),
        ("1/16", 1, "G"),
    ],
)
def test_a_chorale_from_nothing(model, meter, bars, key):
    choir = model.generate(seed=3, meter=meter, bars=bars, key=key, tempo=90)
    asked = descant.score.parse_key(key)
    assert (choir.bars, choir.key_signature, choir.tempo) == (bars, asked, 90)
    assert [choir.tracks[voice].pitch[-1] % 12 for voice in (0, 3)] == [asked.tonic] * 2
    hard = ("parallel", "crossing", "range", "spacing")
    assert not [fault for fault in descant.check(choir) if fault.kind.startswith(hard)]


def test_a_recipe_and_a_pickled_model_repeat_the_piece(model):
    choir = model.generate(seed=5, bars=2)
    assert descant.generate(recipe=choir.recipe) == choir
    assert pickle.loads(pickle.dumps(model)).generate(seed=5, bars=2) == choir


def test_a_tune_of_the_training_set_is_not_written_again(model):
    def tune(generator):
        line = generator.generate(seed=2, bars=8, key="G").tracks[0]
        return Score([line.select(np.diff(line.pitch, prepend=0) != 0)])

    first, content = tune(model), model.content
    guard = CopyGuard.of([guarded_runs(first)])
    arrays = {**content.arrays, f"{GUARDS}9": guard.bits}
    second = tune(ChoraleModel(Content("chorale", content.settings, arrays, content.graphs)))
    assert guard.copies(first.tracks[0].pitch).any()
    assert not guard.copies(second.tracks[0].pitch).any()


def test_other_music_counts_nothing(model):
    assert model.likelihood(Score()).count == 0


def test_a_missing_or_broken_graph_is_one_clear_error(model, tmp_path):
    for graphs in ({}, dict.fromkeys(model.content.graphs, b"junk")):
        ChoraleModel(Content("chorale", model.content.settings, {}, graphs)).save(tmp_path / "m")
        with pytest.raises(DescantError, match=r"train (it|the model) again"):
            descant.harmonize(notes="C4", model=tmp_path / "m", seed=1)


def test_without_the_extra_the_error_says_how_to_install_it(own, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(DescantError, match=r"train extra.* -m pip install .*torch"):
        descant.train("chorale", own)


@pytest.mark.parametrize("architecture", ["recurrent", "feedforward"])
def test_a_model_of_ones_own_files_harmonizes(own, tmp_path, architecture):
    pytest.importorskip("accelerate")
    path = tmp_path / "mine.descant"
    with pytest.warns(DescantWarning, match=r"tune\.mid: it is not in four parts"):
        descant.train("chorale", own, output=path, architecture=architecture, steps=12, **TINY)
    mine = descant.load(path)
    assert mine.content.training["pieces"] == 2
    losses = [row["train"] for row in mine.content.figures["history"]]
    assert losses[-1] < losses[0]
    choir = descant.harmonize(notes="E4 F4 G4 E4 | F4 D4 C4:2", model=path, seed=1)
    assert choir.key_signature == Key()
    assert not [f for f in descant.check(choir) if f.kind.startswith(("parallel", "crossing"))]
    assert mine.likelihood(cut(choir, 0, 1920)).count == 16 * (3 if mine.is_baseline else 4)


@pytest.mark.filterwarnings("ignore::descant.DescantWarning")
def test_calibration_lowers_the_loss_of_the_graphs_as_it_reports(model):
    pytest.importorskip("accelerate")
    choir = model.generate(seed=1, bars=4)  # the only piece, and so also that of validation
    tuned = descant.train("chorale", choir, from_="chorale", steps=1, calibrate=True, seed=1)
    figures = tuned.content.figures

    assert figures["validation_loss"] < min(row["valid"] for row in figures["history"]) - 0.005
    assert tuned.likelihood(choir).loss == pytest.approx(figures["validation_loss"], abs=0.003)


@pytest.mark.filterwarnings("ignore::descant.DescantWarning")
def test_fine_tuning_starts_from_the_parent(model, own):
    pytest.importorskip("accelerate")
    tuned = descant.train("chorale", own, from_="chorale", steps=2, seed=1)
    assert tuned.content.figures["history"][0]["valid"] < 1
    assert sum(name.startswith(GUARDS) for name in tuned.content.arrays) == 2
    with pytest.raises(DescantError, match="--width 128, which fine-tuning cannot change"):
        descant.train("chorale", own, from_="chorale", width=32)
