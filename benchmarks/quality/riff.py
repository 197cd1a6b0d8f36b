"""The pretrained riff model beside real music: `evaluate`'s measures, copying and likelihood.

Real music is the rhythm guitar and the bass of each song of band/ that has both. Ours are 20 riffs
with the default options, and 16 more bars after the first 8 sounding bars of each test song.
Copies are looked for in every track of the train split's songs that have both.
"""

import sys
from pathlib import Path

import numpy as np

import descant
from descant import corpus
from descant.jobs.evaluate import measures_of
from descant.score import cut
from descant.theory.strings import basses, guitars

sys.path.append(str(Path(__file__).parents[1]))
from copying import print_copies
from harness import DATA


def duo(score):
    return score.replace(tracks=[score.tracks[i] for i in guitars(score)[:1] + basses(score)[:1]])


def continuation(model, score):
    first = max(int(score.bar_at(max(track.start[0] for track in score.tracks))), 1)
    opening = cut(score, score.bar_start(first), score.bar_start(min(first + 8, score.bars + 1)))
    longer = model.continue_(opening, bars=16, seed=0)
    return cut(longer, int(opening.barlines[-1]), longer.end_tick)


def main():
    pieces = corpus.read_pieces(DATA / "band", splits=DATA / "MANIFEST.csv")
    pieces = [piece for piece in pieces if guitars(piece.score) and basses(piece.score)]
    test = [duo(piece.score) for piece in pieces if piece.split == "test"]
    model = descant.load("riff")
    ours = {
        "riffs": [model.generate(seed=seed) for seed in range(20)],
        "continuations": [continuation(model, score) for score in test],
    }
    real = [measures_of(duo(piece.score)) for piece in pieces]
    found = {name: [*map(measures_of, scores)] for name, scores in ours.items()}
    print("| Measure | Real, 10th to 90th percentile | Riffs | Continuations |")
    for measure in [name for name in real[0] if not name.startswith(("bars", "notes", "drum"))]:
        low, high = np.nanpercentile([each[measure] for each in real], [10, 90])
        medians = [np.nanmedian([each[measure] for each in rows]) for rows in found.values()]
        cells = [f"{m:.3g}{'' if low <= m <= high else ' (outside)'}" for m in medians]
        print(f"| `{measure}` | {low:.3g} to {high:.3g} | {' | '.join(cells)} |")

    train = [piece.score for piece in pieces if piece.split == "train"]
    print_copies(train, [score for scores in ours.values() for score in scores])
    for split in ("valid", "test"):
        held_out = [model.likelihood(piece.score) for piece in pieces if piece.split == split]
        loss = sum(each.nats for each in held_out) / sum(each.count for each in held_out)
        print(f"{split}: {loss:.3f} nats a sixteenth in {len(held_out)} songs")


if __name__ == "__main__":
    main()
