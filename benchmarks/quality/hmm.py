"""The figures of the hmm's card: held-out loss, and what the guided walk changes.

Loss is in nats an element on the test split of piano/, beside the same model without its
transitions. Then each preset is written with 25 seeds, by the pretrained model and by one of the
D760 files, in three ways: Viterbi, plain sampling (80% transition, 20% frequency, of the right
type), and the default. The real music is windows of 15 elements from the test split.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from harness import DATA, data_files

import descant
from descant.models.chain.transitions import Transitions
from descant.models.hmm import estimation
from descant.models.hmm.extraction import extract_elements
from descant.models.hmm.pattern import PRESETS, parse_pattern
from descant.models.hmm.rendering import as_learned
from descant.models.sampling import sample_weighted
from descant.theory import find_key


def loss(counts, scores):
    results = [estimation.likelihood(counts, score) for score in scores]
    return sum(result.nats for result in results) / sum(result.count for result in results)


def plainly_sampled(counts, pattern, rng):
    path = []
    for kind in parse_pattern(pattern):
        weights = 0.2 * counts.frequencies if path else counts.start.copy()
        if path:
            targets, shares = counts.transitions.successors(path[-1])
            weights[targets] += 0.8 * shares
        path.append(sample_weighted(weights * (counts.states.types == kind), rng))
    return as_score(counts.states[np.array(path)])


def as_score(elements):
    return descant.Score([as_learned(elements)[0]])


def row(name, scores):
    in_key, closes, leaps = [], [], []
    for score in scores:
        key, track = find_key(score.replace(keys=score.keys[:0])), score.tracks[0]
        scale = [*key.scale, (key.tonic - 1) % 12]
        tops = np.maximum.reduceat(track.pitch, np.unique(track.start, return_index=True)[1])
        in_key.append(np.isin(track.pitch % 12, scale).all())
        closes.append(tops[-1] % 12 == key.tonic)
        leaps += list(np.abs(np.diff(tops)) > 7)
    different = len({score.tracks[0] for score in scores})
    shares = " | ".join(f"{np.mean(each):.0%}" for each in (in_key, closes, leaps))
    print(f"| {name} | {different} of {len(scores)} | {shares} |")


def main():
    rng, pretrained = np.random.default_rng(0), descant.load("hmm")
    test = [descant.read(path) for path in data_files("piano/", split="test")]
    counts, nothing = pretrained.counts, np.zeros(0, np.int64)
    unordered = replace(counts, transitions=Transitions.count(nothing, nothing, len(counts.states)))
    print(f"{len(test)} test pieces: loss {loss(counts, test):.2f}", end=", ")
    print(f"without transitions {loss(unordered, test):.2f}")

    print("| Path | Different pieces | In one key | Ends on the tonic | Leaps over a fifth |")
    schubert = descant.train("hmm", sorted(DATA.glob("piano/giantmidi/*D760*")))
    runs = [(pattern, seed) for pattern in PRESETS for seed in range(25)]
    for name, model in (("Pretrained", pretrained), ("D760", schubert)):
        row(
            f"{name}, Viterbi",
            [model.generate(pattern=p, decode="viterbi", seed=s) for p, s in runs],
        )
        row(f"{name}, plain sampling", [plainly_sampled(model.counts, p, rng) for p, _ in runs])
        row(f"{name}, default", [model.generate(pattern=p, seed=s) for p, s in runs])
    pieces = [extract_elements(test[index]).elements for index in rng.integers(0, len(test), 100)]
    row("Real music", [as_score(p[rng.integers(len(p) - 15) + np.arange(15)]) for p in pieces])


if __name__ == "__main__":
    main()
