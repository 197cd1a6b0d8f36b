"""Fuzzes valid model files of every kind, whose settings, arrays or graphs are altered.

An input is the number of a kind, and then up to three edits of eight bytes each.
"""

import io
import json
import zipfile
from random import Random
from typing import Any

import model_file
import numpy as np
from driver import fuzz

from descant.models import KINDS

VALUES = [None, True, -1, 0, 1, 3, 2.5, 10**4, 10**30, float("nan"), "", "x", [], [0], [{}, 1], {}]
TYPES = ["?", "i1", "u1", "i8", "u8", "f2", "f8", "c8", "U3", ">i4"]


def members(kind: str) -> dict[str, bytes]:
    with zipfile.ZipFile(model_file.FIXTURES / f"{kind}.descant") as archive:
        return {n: archive.read(n) for n in archive.namelist() if not n.startswith("weights/")}


MODELS = [members(kind) for kind in KINDS]


def target(data: bytes) -> None:
    files = dict(MODELS[data[0] % len(MODELS) if data else 0])
    names = list(files)
    for at in range(1, len(data), 8):
        rng = Random(data[at : at + 8])
        name = "model.json" if rng.random() < 0.3 else rng.choice(names)
        edit = {"json": altered_card, "npy": altered_array}.get(name.split(".")[-1], flipped)
        if rng.random() < 0.03:
            files.pop(name, None)
        else:
            files[name] = edit(MODELS[data[0] % len(MODELS)][name], rng)
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    damaged = data and data[0] >= 240  # the zip itself, for the kinds too large to be seeds
    model_file.target(flipped(buffer.getvalue(), Random(data)) if damaged else buffer.getvalue())


def flipped(data: bytes, rng: Random) -> bytes:
    """`data` with a byte changed, mostly near an end, where the structure is."""
    result, reach = bytearray(data), min(rng.choice([128, 4096, 2**15, len(data)]), len(data))
    result[rng.randrange(-reach, reach)] = rng.randrange(256)
    return bytes(result)


def altered_card(data: bytes, rng: Random) -> bytes:
    card = json.loads(data)
    node: Any = card
    key: Any = rng.choice([*card, *["settings"] * 6])
    while isinstance(node[key], dict | list) and node[key] and rng.random() < 0.85:
        node = node[key]
        key = rng.choice(list(node) if isinstance(node, dict) else range(len(node)))
    if rng.random() < 0.2:
        del node[key]
    else:
        node[key] = rng.choice(VALUES)
    return json.dumps(card).encode()


def altered_array(data: bytes, rng: Random) -> bytes:
    array = np.load(io.BytesIO(data))
    if (way := rng.randrange(8)) == 0:
        return flipped(data, rng)
    with np.errstate(all="ignore"):
        if way == 1:
            array = array.astype(rng.choice(TYPES))
        elif way == 2:
            array = rng.choice(
                [array[:0], array[1:], array[::-1], array[None], array.T, array.sum()]
            )
        else:
            array = array.astype(rng.choice([array.dtype, array.dtype.kind + "8"]))
            value = rng.choice([0, 1, -1, rng.randrange(300), 2**16, 2**31, 2**62, np.nan, np.inf])
            where = slice(None) if way == 3 else slice(rng.randrange(array.size + 1), None, 50)
            array.flat[where] = np.array(value).astype(array.dtype)
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def seeds() -> list[bytes]:
    return [bytes([n]) + edit for n in range(len(MODELS)) for edit in (b"", b"one edit")]


if __name__ == "__main__":
    fuzz(target, seeds, max_bytes=25, seconds=10, comparisons=False)
