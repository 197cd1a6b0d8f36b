"""The critic on the test split, and evolved songs beside fresh ones.

`critic.py critic [SPLIT]` judges every band piece of the split, and as many classical and piano
pieces at random for the spoilings. `critic.py evolve [SEED...]` runs the default `evolve`.

Two spoilings here, scattered octaves and sloppy timing, are never trained on. Evolution's rival is
the best of as many fresh songs as it judged: its own fresh ones, and new ones in place of its
children. The unseen judge is the forest of realism.py, which learns to tell the band's real songs
from 150 generated ones that take no other part; its score is the mean chance of "real".
"""

import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import realism

import descant
from descant.corpus.executor import mapped
from descant.models.critic.corruptions import CORRUPTIONS, on_piano

sys.path.append(str(Path(__file__).parents[1]))
from harness import data_files

CLASSICAL = ("classical/", "piano/")
SPOILED_PIECES, BEST = 30, 5


def scattered_octaves(score, rng):
    """A third of the pitched notes jump an octave up or down."""

    def jumped(track):
        steps = rng.choice([-12, 0, 0, 0, 0, 12], len(track))
        return track.replace(pitch=(track.pitch + steps).clip(0, 127))

    return score.replace(tracks=[t if t.is_drum else jumped(t) for t in score.tracks])


def sloppy_timing(score, rng):
    """Every note is early or late by itself, by a standard deviation of a thirty-second."""

    def nudged(track):
        miss = np.rint(rng.normal(0, score.ticks_per_quarter / 8, len(track))).astype(int)
        miss = np.maximum(miss, -track.start)
        return track.replace(start=track.start + miss, end=track.end + miss)

    return score.replace(tracks=[nudged(track) for track in score.tracks])


UNSEEN = {"scattered octaves (unseen)": scattered_octaves, "sloppy timing (unseen)": sloppy_timing}


def styles(path):
    critic, score = descant.load("critic"), descant.read(path)
    return [critic.judge(each)["style"] for each in (score, on_piano(score))]


def wins(numbered):
    """Whether the piece outranks each spoiled copy, and its verdicts as a score and as a file."""
    number, path = numbered
    critic, score, rng = descant.load("critic"), descant.read(path), np.random.default_rng(number)
    copies = {name: corrupt(score, rng) for name, corrupt in (CORRUPTIONS | UNSEEN).items()}
    copies["--free song"] = descant.generate(free=True, seed=10**6 + number)
    own = critic.judge(score)["quality"]
    won = {name: own > critic.judge(copy)["quality"] for name, copy in copies.items()}
    with tempfile.TemporaryDirectory() as folder:
        middle = [int(score.to_ticks(max(score.seconds / 2 + n, 0))) for n in (-15, 15)]
        (wav,) = descant.write(descant.score.cut(score, *middle), Path(folder, "song.wav"))
        return won, critic.judge_audio(wav)["style"]


def accuracy(name, modern, classical):
    right = [np.less(modern, 0.5), np.greater(classical, 0.5)]
    parts = " | ".join(f"{each.sum()} of {len(each)}" for each in right)
    print(f"| {name} | {np.concatenate(right).mean():.1%} | {parts} |", flush=True)


def critic(split="test"):
    groups = [data_files("band/", split=split), data_files(*CLASSICAL, split=split)]
    print("| Style | All | Modern | Classical |")
    found = [np.array(list(mapped(styles, paths))) for paths in groups]
    for column, name in enumerate(["as written", "all on the piano, without drums"]):
        accuracy(name, *(rows[:, column] for rows in found))
    groups[1] = np.random.default_rng(0).permutation(groups[1])[:SPOILED_PIECES]
    found = [list(mapped(wins, list(enumerate(paths)))) for paths in groups]
    accuracy("30 s as a .wav file", *([style for _, style in rows] for rows in found))
    print("| Spoiling | All | Modern | Classical |")
    for name in found[0][0][0]:
        accuracy(name, [not won[name] for won, _ in found[0]], [won[name] for won, _ in found[1]])


def generated_windows(seed):
    return realism.windows(descant.generate(seed=2 * 10**9 + seed))


def realness(forest, song):
    rows, _ = realism.table([realism.windows(song.score)])
    return forest.predict_proba(rows)[:, 0].mean() if len(rows) else np.nan


def evolve(*seeds):
    real = [realism.windows(descant.read(path)) for path in data_files("band/")]
    rows, song = realism.table(real + list(mapped(generated_windows, range(150))))
    judge = partial(realness, realism.forest().fit(rows, song >= len(real)))
    print("| Seed | Best fitness | Fitness of the best 5 | Forest, best 5 | (evolved, fresh) |")
    table = []
    for seed in map(int, seeds or range(1, 6)):
        result = descant.evolve(seed=seed)
        fresh = [song for song in result.songs if song.origin == "fresh"]
        missing = len(result.songs) - len(fresh)
        fresh += descant.evolve(seed=seed + 1000, population=missing, generations=0).songs
        sides = [result.best, sorted(fresh, key=lambda song: -song.fitness)[:BEST]]
        table.append(
            [
                [side[0].fitness for side in sides],
                [np.mean([song.fitness for song in side]) for side in sides],
                [np.nanmean([judge(song) for song in side]) for side in sides],
            ]
        )
        print(f"| {seed} |", *(f"{a:.3f}, {b:.3f} |" for a, b in table[-1]), flush=True)
    print("| Mean |", *(f"{a:.3f}, {b:.3f} |" for a, b in np.mean(table, axis=0)))
    gains = np.subtract(*np.transpose(table)[:, 2])
    print(
        f"The forest's gain is {gains.mean():+.3f} ± {gains.std(ddof=1) / len(gains) ** 0.5:.3f}."
    )


if __name__ == "__main__":
    {"critic": critic, "evolve": evolve}[sys.argv[1]](*sys.argv[2:])
