import pytest

import descant
from descant import DescantError
from descant.corpus import Dataset
from descant.encodings import bpe
from descant.midi import decode_midi

datasets = pytest.importorskip("datasets")
transformers = pytest.importorskip("transformers")


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    return lambda folder: datasets.load_dataset(str(folder), cache_dir=tmp_path / "cache")


@pytest.mark.parametrize(
    "name", ["remi", "performance", "musenet", "melody", "satb", "deepbach", "riff", "byte pairs"]
)
def test_datasets_and_transformers_agree_with_the_shards(song, tmp_path, load, name):
    folder, options = tmp_path / "set", {"as_": name}
    if name == "byte pairs":
        bpe.learn(descant.encoding("melody"), [song(0)], 20).save(tmp_path / "pairs.json")
        options = {"as_": "melody", "bpe": tmp_path / "pairs.json"}
    descant.prepare([song(n) for n in range(4)], folder, parquet=True, **options)

    loaded, tokenizer = load(folder), transformers.AutoTokenizer.from_pretrained(folder)

    assert loaded.num_rows == {"train": 2, "validation": 1, "test": 1}
    for split, rows in loaded.items():
        shards = Dataset(folder, split)
        encoding, ids = shards.encoding, rows[0]["input_ids"]
        assert list(rows["name"]) == [piece["name"] for piece in shards.pieces]
        assert ids == [encoding.bos_id, *encoding.to_stream(shards[0]), encoding.eos_id]
        assert encoding.decode_stream(ids).tracks == encoding.decode(shards[0]).tracks
        assert tokenizer(tokenizer.decode(ids, skip_special_tokens=True))["input_ids"] == ids
    assert tokenizer.convert_ids_to_tokens(range(len(tokenizer))) == [*encoding.stream_vocabulary]
    assert tokenizer.pad_token_id == encoding.pad_id


def test_without_an_encoding_the_rows_hold_midi_and_earlier_files_go(song, tmp_path, load):
    folder = tmp_path / "set"
    descant.prepare([song(n) for n in range(3)], folder, as_="remi", parquet=True)

    descant.prepare(song(5), folder, parquet=True, augment=1)

    loaded = load(folder)
    assert loaded.num_rows == {"train": 2}
    assert decode_midi(loaded["train"][0]["midi"]).tracks == song(5).tracks
    assert list(loaded["train"]["variant_of"]) == [None, "piece 1"]
    assert not list(folder.glob("tokenizer*"))
    assert len(list(descant.read_all(folder))) == 2


def test_a_grid_is_refused_before_any_work(song, tmp_path):
    with pytest.raises(DescantError, match="roll is a grid"):
        descant.prepare(song(0), tmp_path / "set", as_="roll", parquet=True)

    assert not (tmp_path / "set").exists()
