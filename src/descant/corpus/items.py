"""What a worker of `prepare` does: bytes in, bytes out, and no file touched."""

import json
import zlib
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from descant import encodings, formats
from descant.corpus.cleaning import Cleaner, programs_of, variants
from descant.corpus.duplicates import sketch
from descant.corpus.executor import caught_warnings
from descant.corpus.options import SplitOptions
from descant.errors import DescantError
from descant.midi import decode_midi, encode_midi
from descant.score import Piece, Score
from descant.theory import find_key, has_grid

_PACK_FROM = 2**18  # a larger array is a roll, and nearly all zeros


@dataclass
class Item:
    """One piece: plain `facts`, and if it is fit to keep, its MIDI, its sketch and its array."""

    facts: dict[str, Any]
    midi: bytes = b""
    runs: bytes = b""
    array: bytes = b""

    def raw_array(self) -> bytes:
        """The array's bytes, in C order."""
        return zlib.decompress(self.array) if self.facts["packed"] else self.array


@dataclass(frozen=True)
class FileTask:
    """A file's content, and a name with the extension that says how to read it."""

    name: str
    data: bytes


def process_file(task: FileTask, cleaner: Cleaner, encoding: str | None) -> list[Item]:
    """Read, filter, clean and encode the pieces of a file. `encoding` is a description as JSON."""
    with caught_warnings() as remarks:
        try:
            items = [_item(p, cleaner, encoding) for p in formats.parse(task.data, task.name)]
        except DescantError as error:
            items = [skipped(str(error).removeprefix(f"cannot read {task.name}: "))]
        except Exception as error:  # or else one odd file would stop every run at the same place
            items = [skipped(f"Descant failed on it ({error!r}). Please report this.")]
    for item in items if remarks else ():
        item.facts["remark"] = " ".join(dict.fromkeys(remarks))
    return items


def augment(task: FileTask, options: SplitOptions, encoding: str | None) -> list[Item]:
    """The variants of a cleaned score, which depend on its content and the seed alone."""
    rng = np.random.default_rng([options.seed, zlib.crc32(task.data)])
    try:
        with caught_warnings():
            return [
                _stored(s, {}, encoding) for s in variants(decode_midi(task.data), options, rng)
            ]
    except DescantError as error:
        return [skipped(str(error))]


def skipped(reason: str) -> Item:
    """The item for a file or piece that cannot be used."""
    return Item({"fate": "skipped", "reason": reason})


def _item(piece: Piece, cleaner: Cleaner, encoding: str | None) -> Item:
    score = piece.score
    if not score.note_count:
        return skipped("it has no notes.")
    try:
        if rejection_reason := cleaner.rejection_reason(score):
            return Item({"fate": "filtered", "reason": rejection_reason})
        key = find_key(score)
        clean, semitones = cleaner.cleaned(score, key)
        if not clean.tracks:
            return Item({"fate": "filtered", "reason": "roles: no track has one of them"})
        programs = programs_of(clean)
        facts = {
            "split": piece.split,
            "tracks": len(clean.tracks),
            "bars": clean.bars,
            "meter": f"{clean.meters.numerator[0]}/{clean.meters.denominator[0]}",
            "key": str(key) if any(not track.is_drum for track in score.tracks) else None,
            "transposed": semitones,
            "grid": has_grid(score),
            "programs": sorted(programs),
        }
        item = _stored(clean, facts, encoding)
    except DescantError as error:
        return skipped(str(error))
    # Of the whole piece: two arrangements are one work, even where only their basses are kept.
    found = sketch(score)
    item.facts |= {"sketch": [found.notes.hex(), found.shape.hex(), found.size, score.note_count]}
    item.runs = found.runs.astype("<u8").tobytes()
    return item


def _stored(score: Score, facts: dict[str, Any], encoding: str | None) -> Item:
    facts |= {"fate": "kept", "notes": score.note_count, "seconds": round(score.seconds, 2)}
    item = Item(facts, encode_midi(score))
    if encoding is not None:
        encoder, words = _restored(encoding)
        encoded = encoder.encode(score)
        array, facts["notes_dropped"] = np.asarray(encoded), encoder.dropped(encoded)
        if array.dtype.kind == "i" and words <= 2**15:
            array = array.astype("<i2")
        packed = array.nbytes >= _PACK_FROM and array.ndim > 1
        item.array = zlib.compress(array.tobytes(), 1) if packed else array.tobytes()
        facts |= {"shape": list(array.shape), "dtype": array.dtype.str, "packed": packed}
    return item


@lru_cache(maxsize=4)
def _restored(description: str) -> tuple[Any, int]:
    """An encoding, and the size of its vocabulary."""
    encoder = encodings.restore(json.loads(description))
    return encoder, len(encoder.vocabulary)
