"""Fuzzes token files, files of byte pairs, and the ids of every encoding's decoder.

An input's first byte picks one of `FORMS`, the second an encoding, and the third what `decode` is
asked to add.
"""

import io
import json
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from driver import fuzz

import descant
from descant.encodings import ENCODINGS, store
from descant.encodings.tokens import TokenEncoding
from descant.midi import decode_midi, encode_midi
from descant.score import Controls, Meters, Score, Tempos, Track

VARIANTS = [
    *((name, {}) for name in ENCODINGS),
    ("roll", {"binary": True, "resolution": 2, "lowest": 55, "highest": 70}),
    ("roll", {"onsets": False, "resolution": 1, "lowest": 55, "highest": 70}),
    ("melody", {"window": 2}),
    ("satb", {"by_voice": True}),
    ("performance", {"extended": True}),
    ("musenet", {"resolution": 7}),
    ("remi", {"resolution": 1}),
]
ASKED = [{}, {}, {"meter": "3/4", "tempo": 10}, {"meter": "1/32"}, {"dynamics": True}]
FOLDER = Path(tempfile.mkdtemp(prefix="tokens-"))


@cache
def encoding(number):
    name, options = VARIANTS[number]
    return descant.encoding(name, **options)


def saved(name, data):
    (FOLDER / name).write_bytes(data)
    return FOLDER / name


def file_of(suffix):
    def read(number, data, asked):
        name, options = VARIANTS[number]
        return descant.decode(saved(f"tokens{suffix}", data), name, **options, **asked)

    return read


def ids(number, data, asked):
    """Any ids in range, two bytes each. A grid takes them as the places of its sounding cells."""
    form, numbers = encoding(number), np.frombuffer(data[: len(data) // 2 * 2], "<u2")
    if isinstance(form, TokenEncoding):
        return form.decode(form.from_stream(numbers % form.stream_size)[0], **asked)
    cells = np.zeros([2 if isinstance(axis, str) else axis for axis in form.axes], np.uint8)
    cells.ravel()[numbers.astype(int) % cells.size] = numbers % (form.largest + 1)
    return form.decode(cells, **asked)


def byte_pairs(number, data, asked):
    pairs = saved("pairs.json", data)
    return descant.decode(np.arange(1, 132, number + 1), bpe=pairs, **asked)


def card(number, data, asked):
    """The JSON of a `.npz`, which its checksum would otherwise keep from the parser."""
    np.savez(FOLDER / "card.npz", array=encoded(number), descant=data.decode(errors="replace"))
    return descant.decode(FOLDER / "card.npz", **asked)


FORMS = [file_of(".txt"), file_of(".npy"), file_of(".npz"), ids, byte_pairs, card]


def target(data: bytes) -> None:
    form, number, asked = data[:3].ljust(3, b"\0")
    score = FORMS[form % len(FORMS)](number % len(VARIANTS), data[3:], ASKED[asked % len(ASKED)])
    assert all(track == track.replace() for track in score.tracks), "out of range or order"
    if midi := score.note_count and encode_midi(score):
        decode_midi(midi)


@cache
def encoded(number):
    notes = [(0, 480, 60, 80), (0, 960, 64, 50), (480, 1440, 62, 99)]
    tracks = [Track.of(notes, controls=Controls.of((0, 64, 127))), Track.of(notes[:1], program=33)]
    time = {"tempos": Tempos.of((0, 90), (960, 140)), "meters": Meters.of((0, 3, 4)), "pickup": 480}
    return encoding(number).encode(Score(tracks, **time))


def seeds():
    for number in range(len(VARIANTS)):
        array, form = encoded(number), encoding(number)
        array.save(FOLDER / "seed.npz")
        contents = {0: array.text.encode(), 2: (FOLDER / "seed.npz").read_bytes(), 3: b"\1\1"}
        contents[5] = str(np.load(FOLDER / "seed.npz")["descant"]).encode()
        if isinstance(form, TokenEncoding):
            contents[3] = form.stream(array.source).astype("<u2").tobytes()
            pairs = form.describe() | {"merges": [[1, 2], [form.stream_size, 0]]}
            contents[4] = json.dumps({"format_version": store.FORMAT_VERSION, "encoding": pairs})
            contents[4] = contents[4].encode()
        for kind, content in contents.items():
            yield bytes([kind, number, 0]) + content
        for each in (array, array.astype("f2"), array.tokens.astype(str)):
            np.save(file := io.BytesIO(), each)
            if file.tell() < 4096:
                yield bytes([1, number, 0]) + file.getvalue()


if __name__ == "__main__":
    words = "null true [] {} -1 1e999 NaN 1e-300 99999999999999999999 1099511627776 <f8 >i8 <u8 |b1"
    fuzz(
        target,
        seeds,
        words=[*words.split(), "\r\n", "\ufeff", ", ", "Db4", ":v", "+"],
        comparisons=False,
    )
