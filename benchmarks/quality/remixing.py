"""Whether remixes stay within the clash and grid ranges of band songs.

40 remixes, each of two to four band songs drawn at random from one split (test, unless another
is named), are measured as `evaluate` does it: the median over windows of 16 bars.
"""

import sys
from pathlib import Path

import numpy as np

import descant
from descant.measures.windows import song_measures

sys.path.insert(0, str(Path(__file__).parents[1]))
from harness import data_files, figure

REMIXES, MOST_CLASH, LEAST_ON_GRID = 40, 0.08, 0.95


def main(split="test"):
    songs = [descant.read(path) for path in data_files("band/", split=split)]
    rng = np.random.default_rng(0)
    draws = [rng.choice(len(songs), 2 + seed % 3, replace=False) for seed in range(REMIXES)]
    remixes = [descant.remix([songs[i] for i in d], seed=seed) for seed, d in enumerate(draws)]
    for name, scores in (("remixes", remixes), ("songs", songs)):
        measures = [song_measures(score) for score in scores]
        clash, grid = (np.array([m[key] for m in measures]) for key in ("clash", "on_grid"))
        label = f"{len(scores)} {name}, median and worst"
        figure(f"Clash, {label}", f"{np.nanmedian(clash):.3f}, {np.nanmax(clash):.3f}", MOST_CLASH)
        figure(f"On grid, {label}", f"{np.median(grid):.3f}, {grid.min():.3f}", LEAST_ON_GRID)


if __name__ == "__main__":
    main(*sys.argv[1:])
