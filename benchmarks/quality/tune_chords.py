"""How often the chords for a bare tune are a songbook's.

    python benchmarks/quality/tune_chords.py [SPLIT]

The chord track is taken out of each Nottingham folk tune of the split, by default test. The figure
is the share of half bars in which the chord for the melody has that track's root.
"""

import sys
from pathlib import Path

import numpy as np

import descant
from descant.theory import find_chords, find_key
from descant.theory.tune_chords import chords_under

sys.path.append(str(Path(__file__).parents[1]))
from harness import data_files


def main():
    found = {"chords_under": [], "find_chords": [], "always the tonic": []}
    for path in data_files("copyleft", split=(sys.argv[1:] or ["test"])[0]):
        song = descant.read(path)
        if len(song.tracks) == 2:
            tune, book = (song.replace(tracks=[track]) for track in song.tracks)
            key, real = find_key(tune), find_chords(book).root
            ours = chords_under(tune, key).root, find_chords(tune, key=key).root, key.tonic
            for shares, roots in zip(found.values(), ours, strict=True):
                shares.append(np.mean(roots == real))
    for name, shares in found.items():
        print(f"{name}: {np.mean(shares):.0%} in {len(shares)} tunes")


if __name__ == "__main__":
    main()
