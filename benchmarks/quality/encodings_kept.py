"""What each encoding keeps of piano and band music, and how large it is.

The songs are all of band/ and every fifth of piano/. "Kept" is the share of notes that decoding
gives back with their pitch, by the loss report; "size" is the array's elements for each note.
The last line checks `remi` on band/ without the loss report, from the plain ids.
"""

import sys
from pathlib import Path

import numpy as np

import descant
from descant.encodings import ENCODINGS

sys.path.append(str(Path(__file__).parents[1]))
from harness import data_files


def cells(encoding, scores):
    notes = dropped = moved = size = 0
    for score in scores:
        encoded = encoding.encode(score)
        loss = encoded.loss
        notes, dropped, moved = notes + loss.notes, dropped + loss.dropped, moved + loss.moved
        size += encoded.size
    return f"{1 - dropped / notes:.1%} | {moved / notes:.0%} | {size / notes:,.1f}"


def in_place(score):
    """How many notes come back in their track, with their pitch, within 1/48 of a quarter."""
    remi = descant.encoding("remi")
    decoded, count = remi.decode(np.array(remi.encode(score))), 0
    for old, new in zip(score.tracks, decoded.tracks, strict=True):
        a, b = (np.lexsort((track.start, track.pitch)) for track in (old, new))
        move = old.start[a] / score.ticks_per_quarter - new.start[b] / decoded.ticks_per_quarter
        count += np.sum((old.pitch[a] == new.pitch[b]) & (np.abs(move) <= 1 / 48 + 1e-9))
    return count


def main():
    piano, band = (
        [*map(descant.read, p)] for p in (data_files("piano/")[::5], data_files("band/"))
    )
    for name in ENCODINGS:
        encoding = descant.encoding(name)
        print(f"| `{name}` | {cells(encoding, piano)} | {cells(encoding, band)} |", flush=True)
    notes = sum(score.note_count for score in band)
    print(f"remi keeps {sum(map(in_place, band)):,} of the {notes:,} notes of band/")


if __name__ == "__main__":
    main()
