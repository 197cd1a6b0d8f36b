"""What the transformer writes, a player can play."""

import numpy as np
import pytest

import descant
from descant import Score, Track
from descant.score.general_midi import CRASHES
from descant.theory.playability import check_playability


@pytest.fixture(scope="module")
def model():
    return descant.load("transformer")


def most_crashes_in_five_bars(score, track):
    bars = score.bar_at(track.start[np.isin(track.pitch, CRASHES)])
    return np.convolve(np.bincount(bars, minlength=1), np.ones(5)).max()


@pytest.mark.parametrize(
    "instruments",
    ["drums, clean guitar, electric bass", "piano", "lead:trumpet, bass:timpani, strings, drums"],
)
def test_a_new_piece_has_no_fault_of_playability(model, instruments):
    chords = "Cmaj7 | A13 | Dm9 | G7 | F | Bb | Ebmaj7 | E7"

    score = model.generate(instruments=instruments, chords=chords, bars=16, tempo=100, seed=2)

    assert all(map(len, score.tracks))
    assert check_playability(score) == []
    assert all(most_crashes_in_five_bars(score, t) <= 2 for t in score.tracks if t.is_drum)


def test_a_drummer_with_three_hands_is_continued_with_two(model):
    hits = [
        (tick, tick + 60, drum, 100)
        for tick in range(0, 8 * 1920, 480)
        for drum in (36, 42, 49, *[38] * (tick // 480 % 2))
    ]

    longer = model.continue_(Score([Track.of(hits, is_drum=True)]), bars=12, seed=1)

    new = longer.tracks[0].select(longer.tracks[0].start >= 8 * 1920)
    assert len(new) > 48
    assert check_playability(longer.replace(tracks=[new])) == []
    assert most_crashes_in_five_bars(longer, new) <= 2


@pytest.mark.parametrize("seed", range(2))
def test_a_drummer_from_nothing_crashes_on_each_new_section_and_on_the_last_chord(model, seed):
    score = model.generate(instruments="bass, drums", style="rock", bars=20, meter="4/4", seed=seed)

    kit = score.tracks[-1]

    crashes = kit.start[np.isin(kit.pitch, CRASHES)]
    assert crashes.tolist() == [score.bar_start(bar) for bar in (9, 17, 20)]


def test_a_drawn_band_seldom_has_several_pianos_or_a_sound_effect(model):
    rng = np.random.default_rng(0)

    bands = [[s.program for s in model.ensembles.draw(0, [], rng).specs] for _ in range(60)]

    assert sum(band.count(0) > 1 or any(96 <= p < 104 for p in band) for band in bands) <= 3


def test_a_new_tune_does_not_hammer_one_pitch(model):
    asked = {"instruments": "lead:flute, bass, piano", "bars": 8}

    tunes = [model.generate(seed=seed, **asked).tracks[0].pitch for seed in range(4)]

    assert np.mean([np.mean(np.diff(tune) == 0) for tune in tunes]) < 0.25
