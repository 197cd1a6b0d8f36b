from types import SimpleNamespace

import numpy as np
import pytest

import descant
from descant import DescantError, DescantWarning, Score, Track
from descant.jobs.train import has_learned
from descant.models.riff.fields import sequence_of
from descant.models.riff.options import PRESETS
from descant.models.riff.vocabulary import Vocabulary
from descant.score import Key, Piece

torch = pytest.importorskip("torch")


def song(seed, low=45):
    roots = np.tile(low + np.random.default_rng(seed).choice([0, 0, 0, 3, 5, 7], 16), 4)
    start = np.arange(len(roots)) * 240
    line = start, start + 240
    guitar = Track(*line, roots, 0 * start + 80, program=30)
    return Score([guitar, Track(*line, roots - 12, 0 * start + 80, program=33)])


PIECES = [*(Piece(song(seed)) for seed in range(4)), Piece(song(9), split="valid")]


@pytest.fixture(scope="module", params=[None, 5], ids=["default", "preset"])
def trained(request):
    return descant.train("riff", PIECES, preset=request.param, steps=20, batch_size=4, seed=0)


@pytest.mark.parametrize(
    ("preset", "count"),
    [(1, 1_700_136), (2, 1_700_136), (3, 1_700_136), (4, 1_700_136), (5, 802_088), (6, 1_568_552)],
)
def test_the_presets_have_the_classic_parameters(preset, count):
    from descant.models.riff.word_network import WordNetwork

    network = WordNetwork(2344, PRESETS[preset].layers)

    assert sum(weight.numel() for weight in network.parameters()) == count


@pytest.mark.parametrize("training", [False, True])
def test_looking_words_up_equals_an_lstm_on_one_hot_words(training):
    from descant.models.riff.word_network import WordNetwork

    network, words = WordNetwork(7, (4,)).train(training), torch.randint(7, (2, 5))
    network.dropout.eval()
    classic = torch.nn.LSTM(7, 4, batch_first=True)
    weights = network.inputs.weight.T, network.layers[0].weight_hh_l0, network.bias, torch.zeros(16)
    classic.load_state_dict(dict(zip(classic.state_dict(), weights, strict=True)))

    assert torch.allclose(
        network(words)[0], network.out(classic(torch.eye(7)[words])[0]), atol=1e-5
    )


def test_it_learns_and_onnx_agrees_with_pytorch_within_a_thousandth(trained):
    history = trained.content.figures["history"]
    loss = trained.likelihood(song(9)).loss

    assert loss < history[0]["valid"]
    assert loss == pytest.approx(trained.content.figures["validation_loss"], abs=1e-3)


def test_fine_tuning_says_whether_the_riffs_moved(monkeypatch):
    def sixteenths(seed):
        roots = np.tile(45 + np.random.default_rng(seed).choice([0, 3, 5, 7], 8).repeat(8), 2)
        line = np.arange(len(roots)) * 120, np.arange(1, len(roots) + 1) * 120, roots, roots + 40
        fourths = np.hstack([line, np.add(line, [[0], [0], [5], [0]])])
        bass = Track(*np.add(line, [[0], [0], [-12], [0]]), program=33)
        return Score([Track(*fourths, program=30), bass])

    monkeypatch.setattr("descant.models.riff.adaptation._RIFFS", 8)
    songs, options = list(map(sixteenths, range(10))), {"from_": "riff", "batch_size": 4, "seed": 0}

    moved = descant.train("riff", songs, steps=40, learning_rate=0.004, **options).content.figures
    with pytest.warns(DescantWarning, match="did not move measurably towards your songs"):
        stayed = descant.train(
            "riff", songs, steps=2, learning_rate=1e-5, **options
        ).content.figures

    assert moved["riffs_moved"]
    assert moved["distance_after"] < moved["distance_before"] - 0.1
    assert not stayed["riffs_moved"]
    assert not has_learned(SimpleNamespace(content=SimpleNamespace(figures=stayed)))


@pytest.mark.filterwarnings("ignore:the riffs did not move")
def test_a_saved_model_writes_the_same_riff_and_can_be_fine_tuned(trained, tmp_path, monkeypatch):
    monkeypatch.setattr("descant.models.riff.adaptation._RIFFS", 1)
    trained.save(path := tmp_path / "mine.descant")
    tuned = descant.train("riff", [song(7), *PIECES], from_=path, steps=2, batch_size=2, seed=0)

    assert descant.load(path).generate(seed=1, bars=2) == trained.generate(seed=1, bars=2)
    assert tuned.content.figures["history"][0]["valid"] == pytest.approx(
        trained.content.figures["validation_loss"], abs=0.01
    )
    assert len(tuned.guards) == 1  # the parent's pieces are among its own


def test_unseen_rows_cost_more_the_stranger_they_are(trained):
    known = song(9)
    guitar, bass = known.tracks
    chords = [
        guitar.with_notes(*np.vstack([guitar.notes + [0, 0, n, 0] for n in intervals]).T)  # noqa: RUF005
        for intervals in ([0, 12], [0, 12, 13, 24, 31, 43])
    ]
    losses = [trained.likelihood(Score([each, bass])).loss for each in (guitar, *chords)]

    assert losses[0] < losses[1] < losses[2] < np.inf


def test_spelling_is_a_distribution_and_only_unknown_rows_pay_it():
    seen, other = (sequence_of(song(0, low), [[0], [1]], Key(0, True)) for low in (45, 46))
    words = Vocabulary.of([seen])

    assert not words.escape_cost(seen.fields).any()
    assert (words.escape_cost(other.fields) > 0).all()
    assert words.field_probabilities(seen.fields[0], seen.fields[1], 1).sum() == pytest.approx(1)


def test_a_folder_without_guitar_and_bass_says_so():
    with pytest.raises(DescantError, match="both a guitar and a bass"):
        descant.train("riff", [Score([Track.of([(0, 480, 60, 80)])])], steps=1)
