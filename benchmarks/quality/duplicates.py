"""How many planted copies `prepare` finds, and how many pieces it matches falsely.

Every piece of one split of the data gets a copy of each kind below. A copy is found if it is
matched with its original. A false match is an original that is matched with a piece of
another work; these are printed, since some are real duplicates that the data's list misses.

    python benchmarks/quality/duplicates.py [train|valid|test]
"""

import sys
import warnings
from pathlib import Path

import numpy as np

from descant.corpus import read_pieces
from descant.corpus.duplicates import find_matches, sketch
from descant.score import cut, rescale, retime, stretch, transpose

DATA = Path(__file__).resolve().parents[3] / "shared" / "data"


def moved(score, rng):
    """Transposed, at another tempo and resolution, with its tracks in another order."""
    pitches = score.all_notes(drums=False)[:, 2]
    low, high = max(-6, -pitches.min(initial=60)), min(6, 127 - pitches.max(initial=60))
    score = transpose(score, int(rng.choice([n for n in range(low, high + 1) if n])))
    score = rescale(stretch(score, rng.uniform(0.7, 1.4)), int(rng.choice([96, 120, 384, 960])))
    return score.replace(tracks=[score.tracks[n] for n in rng.permutation(len(score.tracks))])


def off_grid(score, rng):
    """The same, with every tick scaled and delayed, as if recorded without a click."""
    factor, delay = rng.uniform(0.7, 1.4), rng.integers(2000)
    return retime(moved(score, rng), lambda tick: np.rint(tick * factor + delay).astype(np.int64))


def loosened(score, rng):
    """The same, with each note up to 1/48 of a quarter early or late."""
    score = rescale(moved(score, rng), 480)
    shifts = [rng.integers(0, 21, len(track)) for track in score.tracks]
    pairs = zip(score.tracks, shifts, strict=True)
    return score.replace(tracks=[t.replace(start=t.start + s, end=t.end + s) for t, s in pairs])


def halved(score, rng):
    """The same, cut to its first half."""
    score = moved(score, rng)
    return cut(score, 0, int(np.median(score.all_notes()[:, 0])) + 1)


def main(split="test"):
    warnings.simplefilter("ignore")
    folders = [DATA / name for name in ("band", "classical", "piano", "drums", "copyleft")]
    rng, kinds = np.random.default_rng(0), (moved, off_grid, loosened, halved)
    names, works, sketches, planted = [], [], [], []
    for number, piece in enumerate(read_pieces(folders, splits=DATA / "MANIFEST.csv")):
        names.append(piece.name)
        works.append(piece.work)
        sketches.append(sketch(piece.score))
        if piece.split == split:
            planted += [(kind, number, sketch(kind(piece.score, rng))) for kind in kinds]

    false = 0
    for number, matches in enumerate(find_matches(sketches)):
        if wrong := [match for match in matches if works[match.index] != works[number]]:
            false += 1
            print(f"  {names[number]} ~ {names[wrong[0].index]} ({wrong[0].share:.2f})")
    print(f"matched with another work: {false} of {len(names)} ({false / len(names):.2%})")
    for kind in kinds:
        copies = [(number, each) for which, number, each in planted if which is kind]
        matches = list(find_matches(sketches + [each for _, each in copies]))[len(sketches) :]
        missed = [
            names[number]
            for (number, _), found in zip(copies, matches, strict=True)
            if number not in [match.index for match in found]
        ]
        share = 1 - len(missed) / len(copies)
        print(f"{kind.__name__}: {share:.1%} of {len(copies)} found; missed {missed[:8]}")


if __name__ == "__main__":
    main(*sys.argv[1:])
