"""The six presets and the default network at an equal budget, beside n-grams.

    python benchmarks/quality/riff_presets.py [1 2 3 4 5 6 default ngram]

Each network trains for `--steps` steps on the train split of band/, and keeps its best weights by
the valid split. Losses are nats a sixteenth over the whole songs that have a guitar and a bass.
For those named by `--study`, some checkpoints then write 12 riffs of 16 bars
without form, scale or copy guard, and their medians are printed.
"""

import argparse
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np

import descant
from descant import corpus
from descant.measures.copy_guard import CopyGuards
from descant.measures.fingerprint import line
from descant.measures.windows import song_measures
from descant.models.chain.backoff import Chain, contexts, history
from descant.models.riff.dataset import read_songs
from descant.models.riff.fields import codes
from descant.models.riff.vocabulary import ESCAPE, Vocabulary
from descant.score import Piece

sys.path.append(str(Path(__file__).parents[1]))
from harness import DATA

CHECKPOINTS = (2, 5, 10, 20)  # of twenty
MEASURES = ("in_scale", "clash", "bar_repeat", "self_similarity", "groove")


def held_out_loss(model, pieces):
    found = [model.likelihood(piece.score) for piece in pieces]
    return sum(each.nats for each in found) / sum(each.count for each in found)


def network(name, splits, steps, study):
    with tempfile.TemporaryDirectory() as folder:
        model = descant.train(
            "riff",
            splits["train"] + splits["valid"],
            preset=None if name == "default" else int(name),
            steps=steps,
            patience=20,
            seed=1,
            checkpoints=folder if study else None,
            keep=study,
        )
        figures = model.content.figures
        valid, test = (held_out_loss(model, splits[split]) for split in ("valid", "test"))
        best = f"{figures['parameters']:,} parameters, best at step {figures['steps']}"
        print(f"{name}: {best}, valid {valid:.3f}, test {test:.3f}", flush=True)
        paths = sorted(Path(folder).glob("step-*.descant"))
        for path in (paths[n - 1] for n in CHECKPOINTS if n <= len(paths)):
            earlier = descant.load(path)
            guards, earlier.guards = earlier.guards, CopyGuards()
            riffs = [earlier.generate(seed=n, key="A minor", free=True) for n in range(12)]
            found = [song_measures(riff) for riff in riffs]
            medians = [f"{m} {np.nanmedian([each[m] for each in found]):.2f}" for m in MEASURES]
            copying = sum(copies(riff, guards[0]) for riff in riffs)
            loss = f"valid {earlier.content.figures['validation_loss']:.3f}"
            print(f"  {name} {path.stem}: {loss}, {', '.join(medians)}, {copying} copy", flush=True)


def copies(riff, guard):
    """Whether a part has 20 notes of a training song; 17 could be the filter's false alarm."""
    found = [guard.copies(line(track, riff.ticks_per_quarter)[1]) for track in riff.tracks]
    return any(len(each) and np.convolve(each, np.ones(4)).max() == 4 for each in found)


def rhythm_takes(pieces):
    marked = [Piece(piece.score, split=split) for piece in pieces for split in ("train", "valid")]
    return [song.sequences[0] for song in read_songs(marked)[0]]


def ngram_keys(songs, order):
    ids, position = np.concatenate(songs), np.concatenate([np.arange(len(s)) for s in songs])
    levels = [[history(ids, back, position)] for back in range(1, order)]
    return contexts([0 * ids], *levels), ids


def ngram_losses(words, train, sequences, order, smoothing):
    """An interpolated n-gram that, like the presets, learns the escape from single-song words."""
    songs = [words.ids(sequence.fields) for sequence in train]
    rare = sum(np.bincount(ids, minlength=len(words)) > 0 for ids in songs) == 1
    keys, ids = ngram_keys(songs + [np.where(rare[ids], ESCAPE, ids) for ids in songs], order)
    chain = Chain.count(keys, ids, len(words), np.repeat([0.75, 0.25], len(ids) // 2), smoothing)
    return [
        chain.negative_log_likelihood(*ngram_keys([words.ids(sequence.fields)], order))
        + words.escape_cost(sequence.fields)
        for sequence in sequences
    ]


def with_memory(sequence, losses, order, smoothing):
    """The nats when an n-gram of the song so far is laid over the one that gave `losses`."""
    rows, counts, nats = [*map(bytes, codes(sequence.fields))], defaultdict(Counter), 0.0
    for step, (row, chance) in enumerate(zip(rows, np.exp(-losses), strict=True)):
        for back in (n for n in (0, 1, 2, 4, 8, 16, 32) if n <= min(step, order)):
            seen = counts[tuple(rows[step - back : step])]
            if seen:
                chance = (seen[row] + smoothing * len(seen) * chance) / (
                    seen.total() + smoothing * len(seen)
                )
            seen[row] += 1
        nats -= np.log(chance)
    return nats


def ngrams(splits):
    """Order and smoothing are those that do best on the valid split."""
    sequences = {split: rhythm_takes(pieces) for split, pieces in splits.items()}
    words = Vocabulary.of(sequences["train"])
    unknown = np.concatenate(
        [words.ids(sequence.fields) == ESCAPE for sequence in sequences["test"]]
    )
    print(f"{len(words):,} words; {unknown.mean():.1%} of {len(unknown):,} test rows are unknown")

    def plain(split, *settings):
        return ngram_losses(words, sequences["train"], sequences[split], *settings)

    tried = [(order, smoothing) for order in (2, 3, 4, 6) for smoothing in (2, 8, 32, 128)]
    best = min(tried, key=lambda each: np.concatenate(plain("valid", *each)).mean())
    losses = {split: plain(split, *best) for split in ("valid", "test")}
    means = ", ".join(f"{s} {np.concatenate(each).mean():.3f}" for s, each in losses.items())
    print(f"n-gram of order {best[0]}, smoothing {best[1]}: {means}")

    def adaptive(split, *settings):
        pairs = zip(sequences[split], losses[split], strict=True)
        return sum(with_memory(*pair, *settings) for pair in pairs) / sum(
            map(len, sequences[split])
        )

    tried = [(order, smoothing) for order in (8, 16, 32) for smoothing in (1, 2, 4)]
    best = min(tried, key=lambda each: adaptive("valid", *each))
    means = ", ".join(f"{split} {adaptive(split, *best):.3f}" for split in losses)
    print(f"with the song so far, {best[0]} rows back, smoothing {best[1]}: {means}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("names", nargs="*", default=[*"123456", "default", "ngram"])
    parser.add_argument("--steps", type=int, default=900)
    parser.add_argument("--study", nargs="*", default=["3", "default"])
    parser.add_argument("--data", type=Path, default=DATA)
    asked = parser.parse_args()
    splits = defaultdict(list)
    for piece in corpus.read_pieces(asked.data / "band", splits=asked.data / "MANIFEST.csv"):
        splits[piece.split].append(piece)
    for name in asked.names:
        if name == "ngram":
            ngrams(splits)
        else:
            network(name, splits, asked.steps, name in asked.study)


if __name__ == "__main__":
    main()
