from pathlib import Path

import numpy as np
import pytest

import descant
from descant.models.chorale.symbols import REST, SYMBOLS, USAGE_DECAYS, to_grid

torch = pytest.importorskip("torch")

VERSION_1 = Path(__file__).parents[2] / "fixtures" / "chorale.descant"


def usage_of(rows):
    from descant.models.chorale.pitch_usage import pitch_usage

    return pitch_usage(rows[None], torch.zeros(1, len(USAGE_DECAYS), 4 * SYMBOLS))[0]


def test_usage_is_a_running_mean_of_the_pitches_without_rests():
    usage = usage_of(torch.tensor([[40, REST, 9, 9], [42, REST, 9, 9]]))[0, -1].view(4, SYMBOLS)
    decay = USAGE_DECAYS[0]

    assert usage[0, [40, 42]].tolist() == pytest.approx([(1 - decay) * decay, 1 - decay])
    assert not usage[1].any()


def test_a_transposed_piece_has_the_same_profiles_from_its_own_notes():
    from descant.models.chorale.pitch_usage import Histograms

    rows = torch.tensor(np.random.default_rng(0).integers(1, 50, (20, 4)))
    one, other = (
        Histograms.of(usage_of(each).transpose(0, 1), torch.arange(4)) for each in (rows, rows + 5)
    )

    assert torch.allclose(one.profiles.roll(5, 1), other.profiles, atol=1e-5)


def test_the_sampled_training_loss_estimates_the_whole_loss():
    from descant.models.chorale.recurrent import Recurrent

    torch.manual_seed(0)
    network = Recurrent(16, 1)
    rows = torch.tensor(np.random.default_rng(0).integers(1, 60, (8, 24, 4)).repeat(4, 1))
    batch = rows, torch.zeros_like(rows), torch.ones_like(rows)
    with torch.no_grad():
        estimates = [float(network.train().loss(*batch)[0]) for _ in range(8)]
        whole = float(network.eval().loss(*batch)[0])

    assert np.mean(estimates) == pytest.approx(whole, rel=0.06)


@pytest.mark.filterwarnings("ignore::descant.DescantWarning")
def test_fine_tuning_a_model_without_histograms_starts_from_its_own_loss():
    pytest.importorskip("accelerate")
    choir = descant.harmonize(notes="E4 F4 G4 E4 | F4 D4 C4:2", model=VERSION_1, seed=1)
    tuned = descant.train("chorale", choir, from_=str(VERSION_1), steps=1, seed=1)
    before = descant.load(VERSION_1).likelihood(choir).loss

    assert tuned.content.figures["history"][0]["valid"] == pytest.approx(before, rel=0.03)
    assert tuned.likelihood(choir).count == to_grid(choir).size
