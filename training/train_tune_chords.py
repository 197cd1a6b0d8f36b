"""Train the model of `descant.theory.tune_chords` and write its weights. It needs PyTorch.

    python training/train_tune_chords.py

It learns from the train splits of the lead sheets and hymns, with transitions counted over the
chord corpora too. `benchmarks/quality/tune_chords.py` measures it.
"""

import numpy as np
import torch
from chord_corpora import charts
from tune_corpora import half_bar_chords, hymns, labelled_key, lead_sheets

from descant.theory.tune_chords import FAMILIES, STATES, WEIGHTS, key_features, span_features

SIZE = len(STATES)
HYMN_WEIGHT = 0.3  # their chords are found, not written, and change faster than a songbook's
LONGEST = 64  # spans; longer tunes are cut into pieces, to batch them
# L2 penalties, tuned on the valid split. Weights that many states share are trusted most.
PENALTIES = {"interval": 0.5, "signature": 15.0, "own": 25.0, "place": 8.0, "move": 10.0}


def state_of(chord, tonic=0):
    """The index in `STATES` of the chord's family, or -1 for no chord."""
    if chord is None:
        return -1
    tones = set(chord.intervals)
    if {3, 6} <= tones and 7 not in tones and 4 not in tones:
        family = "m7b5" if 10 in tones else "dim"
    elif 3 in tones and 4 not in tones:
        family = "m"
    else:
        family = "7" if tones & {8, 10} else ""
    return 12 * FAMILIES.index(family) + (chord.root - tonic) % 12


def counted_transitions(sequences):
    """The log probability of each change of state, for each mode: (2, states, states)."""
    counts = np.zeros((2, SIZE, SIZE))
    for minor, states, weight in sequences:
        states = np.array(states)
        change = (states[:-1] != states[1:]) & (states[:-1] >= 0) & (states[1:] >= 0)
        np.add.at(counts[int(minor)], (states[:-1][change], states[1:][change]), weight)
    unigram = counts.sum(axis=1, keepdims=True) + 0.5
    counts += 10 * unigram / unigram.sum(axis=2, keepdims=True)
    return np.log(counts / counts.sum(axis=2, keepdims=True)) * (1 - np.eye(SIZE))


class Field(torch.nn.Module):
    """The CRF's weights, tied so that rare chords and the minor mode learn from common ones."""

    def __init__(self, counted, profiles, places):
        super().__init__()
        shapes = {
            "interval": (profiles, 12, len(FAMILIES)),  # a note's interval above the root
            "signature": (profiles, 12, SIZE),  # shared by a major key and its relative minor
            "own": (2, profiles, 12, SIZE),
            "place": (2, 2, places, SIZE),  # for all tunes, and added for hymns
            "move": (len(FAMILIES), len(FAMILIES), 12),  # by the interval between the roots
        }
        self.tied = torch.nn.ParameterDict({name: torch.zeros(s) for name, s in shapes.items()})
        self.stay = torch.nn.Parameter(torch.zeros(2, 3))  # by source and metrical level
        self.trust = torch.nn.Parameter(torch.tensor(0.5))
        self.counted = torch.tensor(counted, dtype=torch.float32)

    def emissions(self, minor, hymn):
        degree, (family, root) = np.arange(12)[:, None], np.divmod(np.arange(SIZE), 12)
        shift = 9 * minor
        weights = (
            self.tied["interval"][:, (degree - root) % 12, family]
            + self.tied["signature"][:, (degree + shift) % 12, 12 * family + (root + shift) % 12]
            + self.tied["own"][minor]
        )
        place = self.tied["place"][0, minor] + hymn * self.tied["place"][1, minor]
        return torch.cat([weights.reshape(-1, SIZE), place])

    def transitions(self, minor, hymn):
        family, root = np.divmod(np.arange(SIZE), 12)
        moves = self.tied["move"][family[:, None], family, (root - root[:, None]) % 12]
        stay = self.stay[hymn, :, None, None] * torch.eye(SIZE)
        return self.trust * self.counted[minor] + moves + stay

    def loss(self, minor, hymn, features, level, states, present):
        """The negative log-likelihood of a batch of chord sequences, each (tunes, spans)."""
        likelihoods = (features @ self.emissions(minor, hymn)).exp()
        moves = self.transitions(minor, hymn).exp()
        labelled = torch.eye(SIZE)[states].where(states[..., None] >= 0, 1.0)
        both = torch.cat([likelihoods, likelihoods * labelled])  # all paths, then the right ones
        levels, counted = torch.eye(3)[level].repeat(2, 1, 1), present.repeat(2, 1)
        forward, log_total = None, 0
        for span, likelihood in enumerate(both.unbind(1)):
            if span:
                likelihood = likelihood * (forward @ moves * levels[:, span].T[..., None]).sum(0)
            total = likelihood.sum(1, keepdim=True)
            forward, log_total = (
                likelihood / total,
                log_total + total[:, 0].log() * counted[:, span],
            )
        return log_total[: len(states)].sum() - log_total[len(states) :].sum()


def batches(examples):
    """Padded tensors for each mode and source."""
    groups = {}
    for minor, hymn, *columns in examples:
        for first in range(0, len(columns[0]), LONGEST):
            piece = [torch.tensor(column[first : first + LONGEST]) for column in columns]
            groups.setdefault((minor, hymn), []).append([*piece, torch.ones(len(piece[0]))])
    pad = torch.nn.utils.rnn.pad_sequence
    return {
        group: [pad(list(column), batch_first=True) for column in zip(*pieces, strict=True)]
        for group, pieces in groups.items()
    }


def minimise(parameters, loss, steps):
    optimiser = torch.optim.LBFGS(parameters, max_iter=steps, line_search_fn="strong_wolfe")

    def closure():
        optimiser.zero_grad()
        (value := loss()).backward()
        return value

    optimiser.step(closure)


def key_weights(sheets, keys):
    """A softmax regression over the 24 keys. It sees each tune with and without its signature."""
    unsigned = [sheet.replace(keys=sheet.keys.none()) for sheet in sheets]
    features = torch.tensor(np.array([key_features(sheet) for sheet in sheets + unsigned]))
    labels = torch.tensor([12 * key.minor + key.tonic for key in keys] * 2)
    weights = torch.zeros(2, features.shape[-1], dtype=torch.float64, requires_grad=True)

    def loss():
        logits = (features * weights[:, None]).sum(3).flatten(1)
        return (
            torch.nn.functional.cross_entropy(logits, labels, reduction="sum")
            + weights.square().sum()
        )

    minimise([weights], loss, 100)
    return weights.detach().numpy()


def main():
    sources = [lead_sheets("train"), hymns("train")]
    sheets = [sheet for source in sources for sheet in source]
    keys = [labelled_key(sheet) for sheet in sheets]
    examples, sequences = [], []
    for index, (sheet, key) in enumerate(zip(sheets, keys, strict=True)):
        hymn = int(index >= len(sources[0]))
        profiles, place, level = span_features(sheet, key)
        features = np.hstack([profiles.reshape(len(place), -1), place]).astype(np.float32)
        states = np.array([state_of(chord, key.tonic) for chord in half_bar_chords(sheet)])
        examples.append((int(key.minor), hymn, features, level, states))
        sequences.append((key.minor, states, HYMN_WEIGHT if hymn else 1))
    # The charts are many and long, and must not drown the lead sheets.
    sequences += [(c.minor, [state_of(chord) for chord in c.chords], 0.05) for c in charts("train")]
    field = Field(counted_transitions(sequences), profiles.shape[1], place.shape[1])
    groups = batches(examples)

    def loss():
        fit = sum(
            (HYMN_WEIGHT if hymn else 1) * field.loss(minor, hymn, *batch)
            for (minor, hymn), batch in groups.items()
        )
        return (fit + sum(PENALTIES[n] * w.square().sum() for n, w in field.tied.items())) / 1000

    minimise(field.parameters(), loss, 100)
    with torch.no_grad():
        arrays = {
            "emissions": np.array([field.emissions(minor, 0).numpy() for minor in (0, 1)]),
            "transitions": np.array([field.transitions(minor, 0).numpy() for minor in (0, 1)]),
        }
    arrays["key"] = key_weights(sheets, keys)
    np.savez_compressed(WEIGHTS, **{name: a.astype(np.float16) for name, a in arrays.items()})


if __name__ == "__main__":
    main()
