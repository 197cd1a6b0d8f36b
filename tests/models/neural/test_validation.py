from dataclasses import replace

import numpy as np
import pytest

import descant
from descant import Score, Track
from descant.measures.copy_guard import CopyGuard, guarded_runs
from descant.models.model_file import Content
from descant.models.neural import validation
from descant.score import Piece, transpose

pytestmark = pytest.mark.filterwarnings("error")


def piece(seed, semitones=0, **labels):
    start, pitch = np.arange(64) * 240, np.random.default_rng(seed).integers(55, 80, 64)
    score = Score([Track(start, start + 240, pitch, np.full(64, 80))])
    return Piece(transpose(score, semitones), name=f"{seed}+{semitones}", **labels)


def held_out(pieces, parent=None):
    train, valid = validation.split([(each.name, each) for each in pieces], parent)
    assert sorted(train + valid) == sorted(each.name for each in pieces)
    return set(valid)


def model_of(pieces):
    guard = CopyGuard.of(guarded_runs(each.score) for each in pieces)
    return Content("riff", arrays={"guard/0": guard.bits})


def test_a_given_split_is_kept_and_an_unlisted_copy_follows_it():
    pieces = [piece(1, split="train"), piece(2, split="valid"), piece(3), piece(2, 5)]

    assert held_out(pieces) == {"2+0", "2+5"}


def test_a_tenth_is_held_out_and_neither_order_nor_new_files_move_a_piece():
    pieces = [piece(seed) for seed in range(200)]
    valid = held_out(pieces)

    assert 12 <= len(valid) <= 28
    assert held_out(pieces[::-1]) == valid
    for first in (1, 7, 100):
        assert held_out(pieces[first:]) == valid & {each.name for each in pieces[first:]}


def test_versions_and_works_stay_together():
    versions = held_out([piece(seed, up) for seed in range(30) for up in (0, 3, 7)])
    movements = held_out([piece(seed, work=f"op. {seed // 3}") for seed in range(90)])

    assert len(versions) == 3 * len({name.partition("+")[0] for name in versions}) > 0
    assert len(movements) == 3 * len({int(name[:-2]) // 3 for name in movements}) > 0


def test_fine_tuning_validates_on_nothing_that_was_learned_even_in_another_key():
    old, new = [piece(seed, 2) for seed in range(40)], piece(40)
    parent = model_of(piece(seed) for seed in range(40))

    assert held_out([*old, new], parent) == {new.name}
    with pytest.warns(match="has learned all the pieces"):
        assert held_out(old, parent)


@pytest.mark.parametrize("kind", ["chorale", "riff", "transformer"])
def test_the_guards_of_each_kind_are_found(kind):
    assert validation._guards_of(descant.load(kind).content)


def test_versions_of_one_song_alone_are_both_sets():
    with pytest.warns(match="too few to hold any out"):
        assert validation.split([(1, piece(0)), (2, piece(0, 4))]) == ([1, 2], [1, 2])


def test_a_valid_split_alone_is_an_error():
    with pytest.raises(descant.DescantError, match="no piece to train on"):
        validation.split([(1, replace(piece(0), split="valid"))])
