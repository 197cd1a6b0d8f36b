"""The critic on the test split, and evolved songs beside fresh ones.

`critic.py critic [SPLIT]` judges every band piece of the split, and 30 at random of each other
group. Two corruptions here, scattered octaves and sloppy timing, are never trained on.

`critic.py songs [SPLIT]` judges generated songs, from seeds that training never uses, against their
corrupted copies and against those real pieces.

`critic.py evolve [SEED...]` runs the default `evolve`. Its best songs are set against fresh songs
of the same styles: all, and the fittest of each. Those are as many as it judged: its own, and new
ones in place of its children. The unseen judge is the forest of realism.py. It learns to tell the
real band songs outside the test split from 150 generated ones of their styles, which take no other
part, and its score is the mean chance of "real".
"""

import csv
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import realism

import descant
from descant.corpus.executor import mapped
from descant.models.critic.corruptions import CORRUPTIONS, on_piano
from descant.models.critic.examples import lone_melody

sys.path.append(str(Path(__file__).parents[1]))
from harness import DATA, data_files

BAND_STYLES = ("rock", "game", "ambient")
SAMPLE, SONGS_A_STYLE, RIVALS = 30, 3, 20
FIRST_SEEDS = {"valid": 3 * 10**9, "test": 4 * 10**9}
MODELS = {}  # by kind, for each process


def load(kind):
    if kind not in MODELS:
        MODELS[kind] = descant.load(kind)
    return MODELS[kind]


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


def quality(score):
    return load("critic").judge(score)["quality"]


def judged(corruptions, numbered):
    """The quality of a score, and then of each of its corrupted copies."""
    rng, score = np.random.default_rng(numbered[0]), numbered[1]
    return [quality(score), *(quality(corrupt(score, rng)) for corrupt in corruptions.values())]


def qualities(scores, corruptions):
    return np.array(list(mapped(partial(judged, corruptions), list(enumerate(scores)))))


def styles(score):
    """The style of a piece as written, on the piano, and from 30 seconds as an audio file."""
    critic = load("critic")
    with tempfile.TemporaryDirectory() as folder:
        middle = [int(score.to_ticks(max(score.seconds / 2 + n, 0))) for n in (-15, 15)]
        (wav,) = descant.write(descant.score.cut(score, *middle), Path(folder, "song.wav"))
        verdicts = critic.judge(score), critic.judge(on_piano(score)), critic.judge_audio(wav)
    return [verdict["style"] for verdict in verdicts]


def sampled(items):
    return [items[n] for n in np.random.default_rng(0).permutation(len(items))[:SAMPLE]]


def tunes(folder, split):
    with open(DATA / folder / "MANIFEST.csv", encoding="utf-8") as file:
        paths = [DATA / folder / r["file"] for r in csv.DictReader(file) if r["split"] == split]
    scores = sampled([score for path in paths for score in descant.read_all(path)])
    return [tune for score in scores if (tune := lone_melody(score))]


def generated(style, split, count):
    band = load("band")
    first = FIRST_SEEDS[split] + 1000 * band.styles.index(style)
    return [band.generate(style=style, seed=first + n) for n in range(count)]


def row(name, *cells):
    """Print a row of a table. A cell of truth values is counted."""
    texts = (c if isinstance(c, str) else f"{np.sum(c)} of {np.size(c)}" for c in cells)
    print(f"| {name} | {' | '.join(texts)} |", flush=True)


def real_files(split):
    return data_files("band/", split=split), sampled(
        data_files("classical/", "piano/", split=split)
    )


def critic(split="test"):
    band, classical = real_files(split)
    groups = {
        "Band": [descant.read(path) for path in band],
        "Classical": [descant.read(path) for path in classical],
        "Lead sheets": tunes("leadsheets", split),
        "Hymn tunes": tunes("hymns", split),
        "Folk tunes": tunes("melodies", split),
    }
    row("Style", "Band", "Classical")
    low, high = (np.array(list(mapped(styles, groups[name]))) for name in ("Band", "Classical"))
    for column, name in enumerate(["As written", "On the piano", "30 s of audio"]):
        row(name, low[:, column] < 0.5, high[:, column] > 0.5)

    row("Real pieces", *groups)
    found = [qualities(scores, CORRUPTIONS | UNSEEN) for scores in groups.values()]
    row("Median quality", *(f"{np.median(rows[:, 0]):.2f}" for rows in found))
    row("Above 0.5", *(rows[:, 0] > 0.5 for rows in found))
    for column, name in enumerate(CORRUPTIONS | UNSEEN, 1):
        row(f"Above {name}", *(rows[:, 0] > rows[:, column] for rows in found))


def songs(split="test"):
    row("Generated", "Median quality", "Above 0.5", "Above a corrupted copy")
    for style in load("band").styles:
        rows = qualities(generated(style, split, SONGS_A_STYLE), CORRUPTIONS)
        row(style, f"{np.median(rows[:, 0]):.2f}", rows[:, 0] > 0.5, rows[:, :1] > rows[:, 1:])
    free = [descant.generate(free=True, seed=FIRST_SEEDS[split] + n) for n in range(RIVALS)]
    rows = qualities(free, {})
    row("--free", f"{np.median(rows):.2f}", rows > 0.5, "")
    against_real(split)


def against_real(split):
    row("Style", "Real pieces", "Pairs in which the real piece outranks the generated one")
    with open(Path(__file__).parents[2] / "training" / "styles.csv", encoding="utf-8") as file:
        style_of = {DATA / each["file"]: each["style"] for each in csv.DictReader(file)}
    paths = [path for group in real_files(split) for path in group]
    for style in (*BAND_STYLES, "classical"):
        own = qualities([descant.read(p) for p in paths if style_of.get(p) == style], {}).ravel()
        wins = own > qualities(generated(style, split, RIVALS), {})
        row(style, str(len(own)), f"{wins.mean():.0%}")


def generated_windows(seed):
    style = BAND_STYLES[seed % len(BAND_STYLES)]
    return realism.windows(load("band").generate(seed=2 * 10**9 + seed, style=style))


def realness(forest, songs):
    """For each song, the forest's mean chance that a window of it is real."""
    rows, song = realism.table([realism.windows(each.score) for each in songs])
    return np.bincount(song, forest.predict_proba(rows)[:, 0]) / np.bincount(song)


def evolve(*seeds):
    paths = data_files("band/", split="train") + data_files("band/", split="valid")
    real = [realism.windows(descant.read(path)) for path in paths]
    rows, song = realism.table(real + list(mapped(generated_windows, range(150))))
    judge = partial(realness, realism.forest().fit(rows, song >= len(real)))
    print("Each cell: evolved, fresh of the same styles, and the fittest fresh of each.")
    row("Seed", "Mean fitness", "The forest", "Styles of the best")
    table = []
    for seed in map(int, seeds or range(1, 9)):
        result = descant.evolve(seed=seed)
        fresh = [song for song in result.songs if song.origin == "fresh"]
        missing = len(result.songs) - len(fresh)
        fresh += descant.evolve(seed=seed + 1000, population=missing, generations=0).songs
        best = [song.score.style for song in result.best]
        fresh_styles = np.array([song.score.style for song in fresh])
        fitness = np.array([song.fitness for song in fresh])
        cells = []
        for evolved, rest in (
            ([song.fitness for song in result.best], fitness),
            (judge(result.best), judge(fresh)),
        ):
            alike = [np.flatnonzero(fresh_styles == style) for style in best]
            average = [rest[songs].mean() for songs in alike]
            fittest = [rest[songs[fitness[songs].argmax()]] for songs in alike]
            cells.append([np.mean(each) for each in (evolved, average, fittest)])
        table.append(cells)
        row(seed, *(", ".join(f"{n:.3f}" for n in cell) for cell in cells), ", ".join(best))
    row("Mean", *(", ".join(f"{n:.3f}" for n in cell) for cell in np.mean(table, axis=0)), "")
    evolved, *others = np.array(table)[:, 1].T
    for name, gains in zip(("fresh", "the best fresh"), evolved - others, strict=True):
        error = gains.std(ddof=1) / len(gains) ** 0.5
        print(f"The forest's gain over {name} songs is {gains.mean():+.3f} ± {error:.3f}.")


if __name__ == "__main__":
    {"critic": critic, "songs": songs, "evolve": evolve}[sys.argv[1]](*sys.argv[2:])
