"""The transformer's view of a score, its export and its training."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import descant
from descant import DescantError, Score, Track
from descant.measures.copy_guard import CopyGuards
from descant.models.neural.runtime import Session
from descant.models.transformer import features, likelihood
from descant.models.transformer.decoder import Decoder
from descant.models.transformer.examples import evaluation_examples, random_example
from descant.models.transformer.feature_builder import EventRows, FeatureBuilder, PartSpan
from descant.models.transformer.features import WAIT, ControlAttributes
from descant.models.transformer.masks import SamplingSettings
from descant.models.transformer.part_specs import PartSpec
from descant.models.transformer.quantized import analyse_score
from descant.models.transformer.sampler import NoteSampler, gap_logits
from descant.models.transformer.step_grid import StepGrid
from descant.score import Meters, Piece, cut

TINY = {"width": 32, "layers": 1, "batch_size": 1, "steps": 12, "seed": 1}


@pytest.fixture(scope="module")
def model():
    return descant.load("transformer")


@pytest.fixture(scope="module")
def song(data):
    whole = descant.read(data / "band/blasphemer/mus_e3m5.mid")
    return cut(whole, whole.bar_start(9), whole.bar_start(21))


@pytest.fixture(scope="module")
def torch():
    for module in ("accelerate", "onnx"):
        pytest.importorskip(module)
    return pytest.importorskip("torch")


def scale(step):
    notes = [(240 * n, 240 * n + 240, 60 + n * step % 11, 80) for n in range(32)]
    return Score([Track.of(notes, program=11)])


def test_sixteenths_triplets_and_thirty_seconds_keep_their_ticks():
    ticks = np.unique([*range(0, 2400, 60), *range(0, 2400, 80)])
    notes = [(tick, tick + 20, 60, 80) for tick in [*ticks, *range(2400, 9600, 120)]]
    grid = StepGrid(Score([Track.of(notes)], meters=Meters.of((0, 7, 8)), pickup=240))

    assert grid.ticks(grid.steps(ticks)).tolist() == ticks.tolist()
    assert grid.lines[:3].tolist() == [0, 42, 84]
    assert grid.steps([240 + 128, 240 + 455]).tolist() == [45, 54]


def test_a_passage_is_spelled_with_rests_and_an_open_end():
    notes = [(0, 480, 60, 80), (0, 480, 64, 80), (2400, 2640, 67, 40), (5760, 6000, 60, 80)]
    music = analyse_score(Score([Track.of(notes)]))

    rows = FeatureBuilder(music, range(2)).encode(PartSpan(0, 0, 96), ControlAttributes())

    assert rows.answers.tolist() == [
        [0, 0, 0, 0, 1],
        [60, 12, 20, 0, 1],
        [64, 12, 20, WAIT, 0],
        [64, 0, 0, 12, 1],
        [67, 6, 10, 36, 0],
        [0, 0, 0, 0, 0],
    ]


@pytest.mark.parametrize("steps_left", [1, 20, 500])
def test_the_gaps_share_all_probability(steps_left):
    odds = np.random.default_rng(0).normal(-3, 2, WAIT)

    assert np.exp(gap_logits(odds, steps_left)).sum() == pytest.approx(1)


def test_examples_stay_within_the_vocabulary(song):
    music, rng = analyse_score(song), np.random.default_rng(0)

    labels = np.concatenate([random_example(music, rng).labels for _ in range(60)])

    assert labels.min() == 0
    assert (labels < features.SIZES).all()
    assert (
        sum((rows.answers[:, 1] > 0).sum() for rows in evaluation_examples(music))
        == music.note_count
    )


def guessed_pitches(guess, *tunes):
    """What `guess` makes of each note of the last of `tunes`, which are in quarter notes."""
    rows = [[(480 * n, 480 * n + 480, p, 80) for n, p in enumerate(tune)] for tune in tunes]
    music = analyse_score(Score(tuple(map(Track.of, rows))))
    builder = FeatureBuilder(music, range(music.bars))
    known_notes = [
        builder.encode(PartSpan(n, 0, int(music.lines[-1])), ControlAttributes())
        for n in range(len(tunes))
    ]
    return known_notes[-1].candidates[1:-1, features.CANDIDATES.index(guess), 0].tolist()


def test_guesses_find_a_repeat_a_sequence_a_like_bar_and_a_doubling():
    figure, higher = [60, 62, 67, 64], [65, 67, 72, 69]

    assert guessed_pitches("same", figure * 2) == [-1] * 5 + figure[1:]
    assert guessed_pitches("shape", figure + higher)[-2:] == higher[-2:]
    assert guessed_pitches("place", figure + higher) == [-1] * 4 + figure
    assert guessed_pitches("beside", figure, higher)[1:] == higher[1:]


def test_no_row_is_told_its_own_answer(song):
    music = analyse_score(cut(song, 0, song.bar_start(9)))
    part = int(np.argmax([len(each.notes) for each in music.parts]))
    notes, passage = music.parts[part].notes, PartSpan(part, 0, int(music.lines[-1]))
    before = FeatureBuilder(music, range(music.bars)).encode(passage, ControlAttributes())
    middle = len(notes) // 2
    notes[middle:, 1:] += 1
    notes[middle + 1 :, 0] = (notes[middle + 1 :, 0] + 1).clip(max=passage.end - 1)

    after = FeatureBuilder(music, range(music.bars)).encode(passage, ControlAttributes())

    row = np.flatnonzero(before.answers[:, 1])[middle]
    assert (before.answers[row, :4] != after.answers[row, :4]).all()
    for name, rows in before.read().items():
        assert np.array_equal(rows[: row + 1], after.read()[name][: row + 1]), name


def test_the_likelihood_is_given_nothing_that_comes_from_later_notes(song):
    def first_part(score):
        rows = next(evaluation_examples(analyse_score(score)))
        return {name: values[:12] for name, values in rows.read().items()}

    tune = [(240 * n, 240 * n + 240, 72 + n % 5, 80) for n in range(16)]
    chords = [(3840 + 60 * n, 3900 + 60 * n, p, 80) for n in range(900) for p in (36, 43, 48)]
    sparse, dense = (
        Score([Track.of(notes), *song.tracks[:1]], ticks_per_quarter=480, end_tick=60_000)
        for notes in ([*tune, (59_520, 60_000, 72, 80)], tune + chords)
    )

    for name, rows in first_part(sparse).items():
        assert np.array_equal(rows, first_part(dense)[name]), name


def test_writing_shows_the_network_what_training_would(model, song):
    class Recorder(Decoder):
        def step(self, **inputs):
            shown.append({name: rows.copy() for name, rows in inputs.items()})
            return super().step(**inputs)

    shown, music = [], analyse_score(cut(song, 0, song.bar_start(3)))
    last = music.parts[-1]
    last.notes = last.notes[:0]
    sessions = {name: Session(graph) for name, graph in model.content.graphs.items()}
    decoder = Recorder(sessions["advance"], model.layers)
    sampler = NoteSampler(
        decoder, sessions["after_pitch"], SamplingSettings(CopyGuards()), np.random.default_rng(0)
    )
    music.parts = [last, music.parts[0]]

    sampler.fill(music, {0: PartSpec.new(last.role, last.program)}, 0, 96)

    builder = FeatureBuilder(music, range(2))
    known_notes = EventRows.joined(
        [builder.encode(PartSpan(part, 0, 96), ControlAttributes()) for part in (1, 0)]
    )
    for name, rows in known_notes.read().items():
        written = np.concatenate([inputs[name] for inputs in shown])
        assert np.array_equal(written[-len(rows) :], rows), name


def test_the_export_is_within_two_hundredths_of_a_nat_of_pytorch(torch, model, song):
    from descant.models.neural.weights import load_weights
    from descant.models.transformer.batches import batch_of
    from descant.models.transformer.layers import NetworkSize
    from descant.models.transformer.network import Network

    network = Network(NetworkSize(model.content.settings["width"], model.layers)).eval()
    load_weights(network, model.content)
    rows = next(evaluation_examples(analyse_score(song)))
    graphs = model.content.graphs

    exported = likelihood.negative_log_likelihood(
        Decoder(Session(graphs["advance"]), model.layers), Session(graphs["after_pitch"]), rows
    )

    with torch.no_grad():
        exact = network.negative_log_likelihood(*batch_of([rows]))[0, : len(exported)].numpy()
    assert exported.mean(0) == pytest.approx(exact.mean(0), abs=0.02)


def test_real_music_is_likelier_than_its_pitches_shuffled(model, song):
    rng = np.random.default_rng(0)
    shuffled = song.replace(
        tracks=[t.replace(pitch=rng.permutation(t.pitch.copy())) for t in song.tracks]
    )

    assert model.likelihood(song).loss + 1 < model.likelihood(shuffled).loss
    assert model.likelihood(song).count == song.note_count
    assert pickle.loads(pickle.dumps(model)).likelihood(song) == model.likelihood(song)


def test_a_trained_model_writes_for_its_own_styles_and_fine_tunes(torch, tmp_path):
    pieces = [Piece(scale(step), style="steps", credit="A") for step in (1, 2, 3)]
    first = descant.train("transformer", pieces, output=tmp_path / "a.descant", **TINY)

    history = first.content.figures["history"]
    assert history[-1]["valid"] < history[0]["valid"]
    assert [path.name for path in tmp_path.iterdir()] == ["a.descant"]
    piece = descant.generate(tmp_path / "a.descant", style="steps", bars=2, seed=1)
    assert [(track.program, len(track) > 0) for track in piece.tracks] == [(11, True)]

    others = [Piece(scale(step), style="leaps", credit="B") for step in (4, 5)]
    tuned = descant.train("transformer", others, from_=tmp_path / "a.descant", steps=2, seed=1)

    assert (tuned.styles, len(tuned.guards)) == ({"leaps": 2}, 2)
    assert tuned.content.training["credits"] == ["A", "B"]
    with pytest.raises(DescantError, match="another --as"):
        descant.train("transformer", others, from_=tmp_path / "a.descant", as_="remi")


@pytest.mark.filterwarnings("ignore:no step did better")
def test_a_network_without_guesses_is_the_same_when_fine_tuning_starts(torch, song):
    path = Path(__file__).parents[1] / "fixtures" / "transformer.descant"
    pieces = [scale(step) for step in (1, 2)]

    tuned = descant.train("transformer", pieces, from_=path, steps=1, learning_rate=1e-8, seed=1)

    assert tuned.likelihood(song).loss == pytest.approx(
        descant.load(path).likelihood(song).loss, abs=0.02
    )


def test_training_is_not_lost_when_the_model_cannot_be_saved(torch, tmp_path, monkeypatch):
    def full_disk(*_):
        raise DescantError("the disk is full")

    pieces, options = [scale(1), scale(2)], TINY | {"steps": 2, "output": tmp_path / "a.descant"}
    with monkeypatch.context() as patch, pytest.raises(DescantError, match="disk is full"):
        patch.setattr("descant.models.base.Model.save", full_disk)
        descant.train("transformer", pieces, **options)
    monkeypatch.delattr("descant.models.neural.loop._Trainer._step")

    assert descant.train("transformer", pieces, **options).content.figures["steps"] == 2


def test_attention_in_strips_is_pytorchs(torch):
    from descant.models.transformer.layers import attention

    heads = [torch.randn(2, 450, count, features.HEAD) for count in (3, 1, 1)]

    expected = torch.nn.functional.scaled_dot_product_attention(
        *(each.transpose(1, 2) for each in heads), is_causal=True, enable_gqa=True
    )

    assert torch.allclose(attention(*heads), expected.transpose(1, 2).flatten(2), atol=1e-5)


@pytest.mark.parametrize("name", ["remi", "performance", "melody"])
def test_any_token_encoding_reports_a_loss_per_note(torch, name):
    pieces = [scale(step) for step in (1, 2, 3)]

    model = descant.train("transformer", pieces, as_=name, **TINY | {"steps": 3})

    losses = [model.likelihood(piece).loss for piece in pieces]  # one of them was held out
    assert losses.count(pytest.approx(model.content.figures["loss_per_note"])) == 1
    assert model.generate(bars=1, seed=1).bars <= 1
    with pytest.raises(DescantError, match="cannot honour --key"):
        model.generate(key="A", seed=1)
    with pytest.raises(DescantError, match="without --as"):
        descant.continue_(pieces[0], model=model, seed=1)


def test_a_grid_of_numbers_is_no_token_encoding(torch):
    with pytest.raises(DescantError, match="has no tokens"):
        descant.train("transformer", [scale(1)], as_="roll")
