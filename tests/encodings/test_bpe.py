import numpy as np
import pytest

import descant
from descant import DescantError, Score, Track, encoding
from descant.encodings import bpe

pytest.importorskip("tokenizers")


def song(seed):
    pitches = np.tile(np.random.default_rng(seed).integers(60, 66, 8), 12)
    start = np.arange(len(pitches)) * 240
    lines = [Track(start, start + 240, pitches - drop, 0 * start + 80) for drop in (0, 24)]
    return Score(lines)


@pytest.mark.parametrize(
    "name", ["remi", "performance", "musenet", "satb", "melody", "deepbach", "riff"]
)
def test_byte_pairs_shorten_without_loss(name, tmp_path):
    plain, unseen = encoding(name), song(9)
    bpe.learn(plain, map(song, range(5)), 40).save(tmp_path / "pairs.json")
    pairs = encoding(name, bpe=tmp_path / "pairs.json")
    encoded = pairs.encode(unseen)

    assert len(pairs.vocabulary) == plain.stream_size + 40
    assert len(encoded) < 0.8 * len(plain.stream(unseen))
    assert np.array_equal(pairs.expand(encoded), plain.stream(unseen))
    assert pairs.decode(encoded) == plain.decode(plain.encode(unseen))
    assert pairs.decode(encoded.text) == pairs.decode(encoded.tolist())


def test_the_commands_learn_apply_and_undo_them(cli):
    def run(line):
        return cli(*line.split())

    descant.write(song(1), "songs/a.mid")

    assert "byte pairs: 20" in run("encode songs --as remi --learn-bpe 20 -o p.json").out
    run("encode songs/a.mid --as remi --bpe p.json -o a.npy -o a.npz")
    run("decode a.npy --bpe p.json -o a.mid")
    run("decode a.npz -o b.mid")

    assert descant.read("a.mid").tracks == descant.read("b.mid").tracks == song(1).tracks
    assert "is for remi" in run("encode songs/a.mid --as satb --bpe p.json").err


def test_a_grid_has_no_tokens_to_pair():
    with pytest.raises(DescantError, match="roll has not"):
        bpe.learn(encoding("roll"), [song(0)], 5)
