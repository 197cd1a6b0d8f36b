"""Token files as people save them, and damaged ones."""

import io
import json

import numpy as np
import pytest

import descant
from descant import DescantError, Score, Track, limits
from descant.encodings import ENCODINGS

pytestmark = pytest.mark.filterwarnings("error")

NOTES = [(240 * n, 240 * n + 240, 58 + n % 5, 80) for n in range(12)]
SONG = Score([Track.of(NOTES, program=27), Track.of(NOTES[:3], program=33)])
SPELLINGS = {
    "windows": lambda e: "\ufeff\r\n" + e.text.replace("\n", " \r\n\r\n"),
    "upper": lambda e: e.text.upper(),
    "lower": lambda e: e.text.lower(),
    "commas": lambda e: e.text.replace(" ", ", "),
    "semicolons": lambda e: e.text.replace(" ", ";"),
    "python": lambda e: repr(e.tokens.tolist()),
    "json": lambda e: json.dumps(e.tokens.tolist(), indent=1),
}


def saved(folder, content, name="mes données.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize("name", ENCODINGS)
def test_words_however_they_are_saved(name, tmp_path):
    encoded = descant.encoding(name).encode(SONG)
    clean = descant.decode(np.array(encoded), name)

    assert descant.decode(encoded.tokens, name) == clean
    for spelling, text in SPELLINGS.items():
        assert descant.decode(saved(tmp_path, text(encoded)), name) == clean, spelling


@pytest.mark.parametrize("name", ["remi", "performance", "satb", "melody", "deepbach", "riff"])
def test_ids_as_text(name, tmp_path):
    array = np.array(descant.encoding(name).encode(SONG))
    np.savetxt(table := io.StringIO(), array)

    for text in (table.getvalue(), str(array.tolist()), str(array)):
        assert descant.decode(saved(tmp_path, text), name) == descant.decode(array, name)


def test_a_melody_with_a_word_a_line_is_one_track():
    (track,) = descant.encoding("melody").decode("C4\n.\nD4\noff\n").tracks

    assert track.notes[:, :3].tolist() == [[0, 240, 60], [240, 360, 62]]


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (npy(np.array([0x7FFFFFFF], "<u4").view("<U1")), "melody", "damaged"),
        (npy(np.zeros((0, 10**13), np.int8)), "melody", "limit"),
        (npy(np.zeros((10**9, 96, 128, 0), np.int8)), "musegan", "limit"),
    ],
    ids=["no letter", "endless silence", "no tracks"],
)
def test_an_array_that_numpy_reads_without_looking(content, name, cause, tmp_path):
    with pytest.raises(DescantError, match=cause):
        descant.decode(saved(tmp_path, content, "a.npy"), name)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"merges": [[0, 10**6]]}, "damaged"),
        ({"merges": [[0, -1]]}, "damaged"),
        ({"merges": [[0, 1]] * 4}, "more than 3 byte pairs"),
        ({"merges": [], "options": {"bpe": "other.json"}}, "cannot honour --bpe"),
        ({}, "no merges"),
    ],
)
def test_damaged_byte_pairs(change, cause, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BYTE_PAIRS", 3)
    header = {"format_version": 1, "encoding": {"name": "remi", "options": {}} | change}

    with pytest.raises(DescantError, match=cause):
        descant.encoding("remi", bpe=saved(tmp_path, json.dumps(header), "pairs.json"))


@pytest.mark.parametrize(
    "change",
    [{"meters": [[-1, 4, 4]]}, {"tempos": [[0, 1e-300]]}, {"title": "\ud800"}, {"parts": [1]}],
)
def test_a_damaged_setting(change, tmp_path):
    descant.encoding("melody").encode(SONG).save(path := tmp_path / "a.npz")
    array, header = dict(np.load(path)).values()
    header = json.loads(str(header))
    header["setting"] |= change
    np.savez(path, array=array, descant=json.dumps(header))

    with pytest.raises(DescantError, match=r"a\.npz: .*damaged"):
        descant.decode(path)


def test_a_stream_past_the_limit_is_refused_both_ways(monkeypatch):
    monkeypatch.setattr(limits, "TOKENS", 20)

    with pytest.raises(DescantError, match="limit is 20"):
        descant.encoding("remi").encode(SONG)
    with pytest.raises(DescantError, match="limit is 20"):
        descant.encoding("performance").decode([0] * 21)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("name", ["roll", "musegan"])
def test_a_long_roll_decodes_however_it_lies_in_memory(name, order):
    spread = [(9600 * n, 9600 * n + 960, 127 - 11 * n, 80) for n in range(12)]
    song = Score([Track.of(spread), Track.of(spread[::-3])])
    encoding = descant.encoding(name)
    decoded = encoding.decode(np.array(encoding.encode(song), order=order))
    assert [t.notes.tolist() for t in decoded.tracks] == [t.notes.tolist() for t in song.tracks]
