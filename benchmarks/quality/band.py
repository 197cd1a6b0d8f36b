"""The figures of the band model's card. Give the names of the parts to run, or none for all.

`tuning` is the only part to consult while changing the model: the others use held-out songs.
"""

import sys
import warnings
from itertools import combinations
from pathlib import Path

import numpy as np
from sklearn.model_selection import StratifiedGroupKFold, cross_val_predict

sys.path.append(str(Path(__file__).parents[1]))
from harness import data_files
from realism import forest, separability, table, windows

import descant
from descant.measures.originality import lines_of, longest_copies
from descant.measures.windows import song_measures

OTHER = ("band/freedoom_attic/", "band/freedoom_earlier/")
MAIN = ("band/freedoom/", "band/blasphemer/", "band/cc0_midis/", "band/easyrpg/")
# What is left when tempo, instruments, register and texture are hidden.
RHYTHM = ("downbeats", "offbeat eighths", "offbeat sixteenths", "triplets", "groove", "gap entropy",
          "rhythm repeat", "long notes", "median length", "onsets a bar")  # fmt: skip
HARMONY = ("in scale", "pitch classes", "pitch class entropy", "commonest class", "classes a bar",
           "harmonic change", "clash", "classes at once")  # fmt: skip


def read(*folders, splits=(None,)):
    return [descant.read(path) for split in splits for path in data_files(*folders, split=split)]


def written(model, count, **options):
    return [model.generate(seed=seed, **options) for seed in range(count)]


def contest(name, real, generated, whole_song=False):
    auc, importance = separability(
        *([windows(s, whole_song) for s in side] for side in (real, generated))
    )
    most = ", ".join(sorted(importance, key=importance.get, reverse=True)[:5])
    print(f"{name}: AUC {auc:.3f} on {len(importance)} features, led by {most}", flush=True)


def tuning():
    real = read(*MAIN, splits=("train", "valid"))
    model = descant.train("band", real)
    contest("Tuning songs", real, written(model, len(real)))
    contest("Tuning songs, --free", real, written(model, len(real), free=True))


def other():
    real = read(*OTHER)
    contest("Attic and earlier", real, written(descant.train("band", real), len(real)))


def shipped():
    model, real = descant.load("band"), read("band/", splits=("test",))
    songs = written(model, len(real))
    contest("Shipped against test", real, songs)
    contest("Shipped against test, whole song", real, songs, whole_song=True)
    scored = [model.likelihood(song) for song in real]
    print(
        f"Test loss: {sum(s.nats for s in scored) / sum(s.count for s in scored):.2f} nats an onset"
    )


def measures():
    model, real = descant.load("band"), read("band/", splits=("train",))
    songs = written(model, 40)
    for name, side in (("real", real), ("ours", songs), ("free", written(model, 40, free=True))):
        rows = [song_measures(song) for song in side]
        print(name, {key: round(float(np.nanmedian([r[key] for r in rows])), 3) for key in rows[0]})

    def centres(side):
        return np.array([table([w])[0].mean(0) for song in side if (w := windows(song))])

    ours, theirs = centres(songs), centres(real)
    for name, rows in (("real", theirs), ("ours", ours)):
        gaps = [np.linalg.norm(a - b) for a, b in combinations(rows / theirs.std(0), 2)]
        print(f"Median distance between two songs, {name}: {np.median(gaps):.1f}")
    learned = (
        lines_of(descant.read(path)) for path in data_files("band/", "classical/", split="train")
    )
    copies = longest_copies([lines_of(song) for song in songs], list(learned))
    print("Longest copy:", max(copy.notes for copy in copies if copy))


def styles():
    model, count = descant.load("band"), 30
    songs = [windows(song) for style in model.styles for song in written(model, count, style=style)]
    rows, song = table(songs)
    names, style = list(songs[0][0]), song // count
    for title, chosen in (("rhythm", RHYTHM), ("harmony", HARMONY), ("both", RHYTHM + HARMONY)):
        columns = rows[:, [names.index(name) for name in chosen]]
        guess = cross_val_predict(forest(), columns, style, groups=song, cv=StratifiedGroupKFold(5))
        recall = [(guess[style == n] == n).mean() for n in range(len(model.styles))]
        print(
            f"Style from {title}: {np.mean(recall):.2f}",
            dict(zip(model.styles, np.round(recall, 2).tolist(), strict=True)),
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", descant.DescantWarning)
    parts = {part.__name__: part for part in (tuning, measures, styles, other, shipped)}
    for name in sys.argv[1:] or parts:
        parts[name]()
