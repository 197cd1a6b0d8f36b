import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant.corpus.duplicates import find_matches, sketch
from descant.score import cut, rescale, retime, stretch, transpose


def matches(*scores):
    return [{m.index: m.exact for m in found} for found in find_matches(list(map(sketch, scores)))]


@given(st.integers(2, 300), st.integers(1, 11), st.sampled_from([2, 3]))
def test_a_copy_in_another_key_pace_and_track_order_is_found(song, notes, semitones, slower):
    original = song(0, notes)
    copy = retime(transpose(original, semitones), lambda tick: tick * slower + 777)

    assert matches(original, song(1, notes), copy.replace(tracks=copy.tracks[::-1]))[1:] == [
        {},
        {0: False},
    ]


def test_the_same_notes_are_an_exact_copy_and_an_excerpt_is_a_near_one(song):
    original = song(0, 400)

    found = matches(original, rescale(stretch(original, 2), 96), cut(original, 24_000, 48_000))

    assert found[1:] == [{0: True}, {0: False, 1: False}]


def test_the_last_of_many_near_copies_still_finds_the_first(song):
    copies = [cut(song(0, 200), 0, 48_000 - 240 * n) for n in range(30)]

    assert all(0 in found for found in matches(*copies)[1:])


@pytest.mark.filterwarnings("ignore")
def test_planted_copies_of_real_pieces_are_found_and_nothing_else_is(data):
    folders = ("band", "drums", "classical/lieder", "piano/mutopia", "copyleft")
    paths = [path for name in folders for path in sorted((data / name).rglob("*.mid"))[3::15]]
    originals, rng = list(descant.read_all(paths)), np.random.default_rng(0)
    copies = [rescale(transpose(stretch(score, 1.2), -1), 384) for score in originals]
    copies = [
        c.replace(tracks=[c.tracks[n] for n in rng.permutation(len(c.tracks))]) for c in copies
    ]

    found, count = matches(*originals, *copies), len(originals)

    assert np.mean([number in found[count + number] for number in range(count)]) >= 0.95
    assert np.mean([any(i != n - count for i in each) for n, each in enumerate(found)]) < 0.01
