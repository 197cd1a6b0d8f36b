"""A random forest that tries to tell generated songs from real ones, by their notes alone.

Both sides are quantized to sixteenths and triplet eighths, and cut into windows of 16 bars.
Velocities, instruments and tempo stay hidden. An AUC of 0.5 is a guess, and 1 is certainty.
"""

from itertools import pairwise

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold

from descant.score import quantize

WINDOW = 16
SCALES = np.array([np.roll(np.isin(range(12), (0, 2, 4, 5, 7, 9, 11)), n) for n in range(12)])
FRICTION = np.isin((np.arange(12)[:, None] - np.arange(12)) % 12, (1, 6, 11))


def rows_of(score):
    """Notes as start, end (twelve steps a quarter), pitch, track, is drum, bar and step in it."""
    score = quantize(score)
    start, end, pitch, _, track = score.all_notes().T
    drum = np.array([t.is_drum for t in score.tracks])[track]
    bar = score.bar_at(start)
    place = start - score.barlines[bar - score.first_bar]
    start, end, place = (np.rint(c * 12 / score.ticks_per_quarter) for c in (start, end, place))
    columns = [start, np.maximum(end, start + 1), pitch, track, drum, bar, place]
    return np.column_stack(columns).astype(int), score.bars


def mean(values):
    return float(np.mean(values)) if len(values) else -1.0


def entropy(values):
    shares = np.unique(values, return_counts=True)[1] / max(len(values), 1)
    return float(-(shares * np.log(shares)).sum())


def jaccard(one, other):
    return len(one & other) / len(one | other)


def bar_sets(notes, values):
    return [set(values[notes[:, 5] == bar].tolist()) for bar in np.unique(notes[:, 5])]


def rhythm_features(notes, drums):
    """Density and its change, placement in the bar, and groove."""
    counts = np.bincount(notes[:, 5] - notes[:, 5].min(), minlength=WINDOW)
    pitched = notes[notes[:, 4] == 0]
    lengths, place = pitched[:, 1] - pitched[:, 0], pitched[:, 6]
    tracks = [notes[notes[:, 3] == track] for track in np.unique(notes[:, 3])]
    grooves = [jaccard(*pair) for t in tracks for pair in pairwise(bar_sets(t, t[:, 6]))]
    gaps = np.concatenate([np.diff(np.unique(t[:, 0])) for t in tracks if not t[0, 4]])
    beats = bar_sets(drums, drums[:, 6] * 128 + drums[:, 2])
    return {
        "notes a bar": counts.mean(),
        "density change": np.abs(np.diff(counts)).mean() / counts.mean(),
        "density spread": counts.std() / counts.mean(),
        "density trend": (counts[8:].sum() - counts[:8].sum()) / counts.sum(),
        "onsets a bar": len(np.unique(pitched[:, 0])) / WINDOW,
        "median length": np.median(lengths),
        "long notes": mean(lengths >= 24),
        "length entropy": entropy(lengths),
        "gap entropy": entropy(gaps),
        "downbeats": mean(place == 0),
        "offbeat eighths": mean(place % 12 == 6),
        "offbeat sixteenths": mean(place % 6 == 3),
        "triplets": mean(place % 3 > 0),
        "groove": mean(grooves),
        "drum notes a bar": len(drums) / WINDOW,
        "drums used": len(np.unique(drums[:, 2])),
        "drum change": mean([jaccard(*pair) for pair in pairwise(beats)]),
        "distinct drum bars": len({frozenset(bar) for bar in beats}),
        "tracks": len(tracks),
        "pitched tracks": len(np.unique(pitched[:, 3])),
        "track activity": mean([len(np.unique(t[:, 5])) / WINDOW for t in tracks]),
    }


def line_features(tracks, drums):
    """Intervals, register and repetition, within tracks."""
    lines = [t[np.diff(t[:, 0], append=-1) != 0] for t in tracks]
    moves = np.concatenate([np.abs(np.diff(line[:, 2])) for line in lines])
    lines.sort(key=lambda line: line[:, 2].mean())
    low, high = lines[0], lines[-1]
    alike, rhythms = [], []
    for track in tracks:
        bars, steps = bar_sets(track, track[:, 6] * 128 + track[:, 2]), bar_sets(track, track[:, 6])
        alike += [max(jaccard(bars[i], b) for b in bars[:i]) for i in range(1, len(bars))]
        rhythms += [steps[i] in steps[:i] for i in range(1, len(steps))]
    kicks = np.unique(drums[np.isin(drums[:, 2], (35, 36)), 0])
    return {
        "repeated notes": mean(moves == 0),
        "semitones": mean(moves == 1),
        "whole tones": mean(moves == 2),
        "thirds": mean((moves == 3) | (moves == 4)),
        "fourths and fifths": mean((moves == 5) | (moves == 7)),
        "octaves": mean(moves == 12),
        "wide leaps": mean(moves > 12),
        "interval entropy": entropy(moves),
        "lowest line": low[:, 2].mean(),
        "lowest line's range": np.ptp(low[:, 2]),
        "lowest line's pitches": len(np.unique(low[:, 2])),
        "highest line": high[:, 2].mean(),
        "highest line's range": np.ptp(high[:, 2]),
        "highest line's steps": mean(np.isin(np.abs(np.diff(high[:, 2])), (1, 2))),
        "highest line's notes": len(high) / WINDOW,
        "pitches a track": mean([len(np.unique(t[:, 2])) for t in tracks]),
        "notes an onset": sum(map(len, tracks)) / sum(map(len, lines)),
        "legato": mean(np.concatenate([t[:-1, 1] >= t[1:, 0] for t in lines])),
        "bar repeat": mean(np.equal(alike, 1)),
        "self-similarity": mean(alike),
        "rhythm repeat": mean(rhythms),
        "bass on the kick": mean(np.isin(kicks, low[:, 0])),
    }


def harmony_features(pitched, tracks):
    """Scale, voicing and clashes, across tracks."""
    first = pitched[:, 0].min()
    span = pitched[:, 0].max() + 12 - first
    edges = np.zeros((len(tracks), span + 1, 12))
    for index, track in enumerate(tracks):
        np.add.at(edges[index], (track[:, 0] - first, track[:, 2] % 12), 1)
        np.add.at(edges[index], (np.minimum(track[:, 1] - first, span), track[:, 2] % 12), -1)
    each = edges.cumsum(1)[:, :-1]
    sounding = each.sum(0)
    pairs = sounding.T @ sounding - np.einsum("tsp,tsq->pq", each, each)
    weights = sounding.sum(0)
    classes = [frozenset(bar) for bar in bar_sets(pitched, pitched[:, 2] % 12)]
    return {
        "in scale": (SCALES @ weights).max() / weights.sum(),
        "pitch classes": (weights > 0).sum(),
        "pitch class entropy": entropy(pitched[:, 2] % 12),
        "commonest class": weights.max() / weights.sum(),
        "classes a bar": mean([len(bar) for bar in classes]),
        "harmonic change": mean([jaccard(*pair) for pair in pairwise(classes)]),
        "clash": pairs[FRICTION].sum() / max(pairs.sum(), 1),
        "doubling": np.trace(pairs) / max(pairs.sum(), 1),
        "polyphony": sounding.sum(1).mean(),
        "classes at once": (sounding > 0).sum(1).mean(),
        "silence": mean(sounding.sum(1) == 0),
        "mean pitch": pitched[:, 2].mean(),
        "pitch spread": pitched[:, 2].std(),
        "lowest pitch": pitched[:, 2].min(),
        "highest pitch": pitched[:, 2].max(),
    }


def song_features(notes, bars):
    """Form, build and ending."""
    counts = np.bincount(notes[:, 5], minlength=bars + 1)[1:]
    playing = np.bincount(np.unique(notes[:, 5] * 1024 + notes[:, 3]) // 1024, minlength=bars + 1)[
        1:
    ]
    pitched = notes[notes[:, 4] == 0]
    content = [frozenset(bar) for bar in bar_sets(pitched, pitched[:, 6] * 128 + pitched[:, 2])]
    last = pitched[pitched[:, 0] == pitched[:, 0].max()]
    return {
        "bars": bars,
        "distinct bars": len(set(content)) / len(content),
        "opening density": counts[:4].mean() / counts.mean(),
        "opening tracks": playing[:4].mean() / playing.max(),
        "build": counts[bars // 2 :].mean() / counts.mean(),
        "fullest bar": counts.argmax() / bars,
        "changes of line-up": mean(np.diff(playing) != 0),
        "closing density": counts[-1] / counts.mean(),
        "closing length": (last[:, 1] - last[:, 0]).max(),
    }


def windows(score, whole_song=False):
    """The features of each window of `score` that has pitched notes in most of its bars."""
    notes, bars = rows_of(score)
    found = []
    for first in range(1, bars - WINDOW + 2, WINDOW):
        inside = notes[(notes[:, 5] >= first) & (notes[:, 5] < first + WINDOW)]
        pitched, drums = inside[inside[:, 4] == 0], inside[inside[:, 4] == 1]
        if len(np.unique(pitched[:, 5])) >= WINDOW // 2:
            tracks = [pitched[pitched[:, 3] == track] for track in np.unique(pitched[:, 3])]
            row = rhythm_features(inside, drums) | line_features(tracks, drums)
            found.append(row | harmony_features(pitched, tracks))
    return [row | song_features(notes, bars) for row in found] if whole_song else found


def table(songs):
    """Rows of features for lists of `windows`, and the song of each row."""
    rows = np.array([list(window.values()) for song in songs for window in song], float)
    return rows, np.repeat(np.arange(len(songs)), [len(song) for song in songs])


def forest():
    return RandomForestClassifier(150, min_samples_leaf=2, class_weight="balanced", random_state=0)


def separability(real, generated):
    """The AUC over five folds that keep each song whole, and the features' importance."""
    rows, song = table(real + generated)
    is_generated = song >= len(real)
    scores, importance = np.zeros(len(rows)), 0
    for train, test in StratifiedGroupKFold(5, shuffle=True, random_state=0).split(
        rows, is_generated, song
    ):
        fitted = forest().fit(rows[train], is_generated[train])
        scores[test] = fitted.predict_proba(rows[test])[:, 1]
        importance += fitted.feature_importances_ / 5
    names = next(windows[0] for windows in real if windows)
    return roc_auc_score(is_generated, scores), dict(zip(names, importance, strict=True))
