"""The hidden Markov model beside hmmlearn and music21.

Viterbi: a random chain of 5,000 states with 3 successors each, every state emitting one of three
symbols. Both sides get their model ready beforehand, and must find equally probable paths.

D760: from the four MIDI files to a MIDI file of pattern obs1, in this process with all imports
done. Descant trains, saves, loads and samples. The peer parses with music21, counts the same kind
of states, and decodes with hmmlearn. The peer takes so long that it runs once.

Whole process: `descant generate hmm` beside `import torch`. Memory: training on all of piano/.
"""

import tempfile
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
from harness import DATA, DESCANT, IMPORT_TORCH, compare, figure, process, race
from hmmlearn.hmm import CategoricalHMM
from music21 import chord, converter, note, stream

import descant
from descant.models.chain.transitions import Transitions
from descant.models.chain.viterbi import Viterbi
from descant.models.hmm.pattern import parse_pattern


def peer_model(start, matrix, symbols):
    model = CategoricalHMM(len(start), n_features=3)
    model.startprob_, model.transmat_, model.emissionprob_ = start, matrix, np.eye(3)[symbols]
    return model


def viterbi(states=5000):
    rng = np.random.default_rng(0)
    successors = np.array([rng.choice(states, 3, replace=False) for _ in range(states)])
    moves = Transitions(
        np.full(states, 3), np.sort(successors).ravel(), rng.integers(1, 9, 3 * states)
    )
    start, symbols = np.full(states, 1 / states), rng.integers(0, 3, states)
    matrix = np.zeros((states, states))
    matrix[moves.sources, moves.targets] = moves.counts / moves.totals[moves.sources]
    ours, theirs = Viterbi(moves, start, symbols), peer_model(start, matrix, symbols)
    for steps in (15, 100):
        path = [0]
        while len(path) < steps:
            path.append(rng.choice(successors[path[-1]]))
        observed = symbols[path]
        decode, peer = (
            partial(ours.decode, observed.tolist()),
            partial(theirs.decode, observed[:, None]),
        )
        assert np.isclose(decode().log_probability, peer()[0])
        compare(f"Viterbi, {steps} steps", *race(decode), "hmmlearn", *race(peer, rounds=1), 400)


def with_descant(paths, folder):
    descant.train("hmm", paths, output=folder / "model.descant")
    descant.generate(folder / "model.descant", pattern="obs1", seed=1, output=folder / "ours.mid")


def with_peers(paths, folder):
    index, pairs, openings = {}, [], []
    for path in paths:
        states = []
        for measure in converter.parse(path, forceSource=True).parts[0][stream.Measure]:
            bar = [
                index.setdefault((tuple(p.midi for p in e.pitches), e.quarterLength), len(index))
                for e in measure.flatten().notesAndRests
            ]
            openings += bar[:1]
            states += bar
        pairs += pairwise(states)
    elements = list(index)
    matrix = np.full((len(index), len(index)), 1e-12)
    np.add.at(matrix, tuple(np.array(pairs).T), 1)
    start = np.bincount(openings, minlength=len(index)) / len(openings)
    symbols = [min(len(pitches), 2) for pitches, _ in elements]
    model = peer_model(start, matrix / matrix.sum(1, keepdims=True), symbols)
    piece = stream.Stream()
    for state in model.decode(np.array(parse_pattern("obs1"))[:, None])[1]:
        pitches, length = elements[state]
        piece.append(
            (partial(chord.Chord, pitches) if pitches else note.Rest)(quarterLength=length)
        )
    piece.write("midi", folder / "theirs.mid")


def main():
    viterbi()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        paths = sorted(DATA.glob("piano/giantmidi/*D760*"))
        (ours,) = race(partial(with_descant, paths, folder))
        (theirs,) = race(partial(with_peers, paths, folder), rounds=1)
        compare("The D760 files to a written piece", ours, "music21 and hmmlearn", theirs, 50)

        generate = process(DESCANT, "generate", "hmm", "-o", folder / "x.mid")
        ours, theirs = race(generate, process(*IMPORT_TORCH))
        compare("`descant generate hmm -o x.mid`, whole process", ours, "import torch", theirs, 3)

        # Every file by name, so that no list of splits holds any back.
        files = sorted(DATA.glob("piano/*/*.mid"))
        peak = process(DESCANT, "train", "hmm", *files, "-o", folder / "all.descant")()
        figure("Peak memory: train on all of `piano/`", f"{peak:.0f} MB", "under 1 GB")


if __name__ == "__main__":
    main()
