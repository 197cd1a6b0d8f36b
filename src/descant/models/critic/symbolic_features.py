"""Symbolic features: a feature vector of harmony, melody, timing, form and rests from the notes.

Most features compare the piece with perturbations of itself: would a part agree better with the
rest in another key, or a little later, and are neighbouring bars more alike than any two? So they
mean much the same for a riff as for a quartet.
"""

import numpy as np

from descant.models.critic.corruptions import in_parts
from descant.models.critic.quantized import MOST_BARS, MOST_QUARTERS, STEPS, QuantizedTrack
from descant.models.critic.variety_features import variety_features
from descant.score import Floats, Ints, Score
from descant.theory import chroma
from descant.theory.texture import is_lone_line

# A model reads features by their index, so a change to them needs a new number, and the old code.
# Version 2 keeps a lone line whole, adds the variety features, and hears a `levelled` score.
FEATURES_VERSION = 2
TIMING_COLUMNS = slice(48, 66)
MOST_PARTS = 12
_CELLS = 1021
# How well two pitch classes go together, by the semitones between them.
_CONSONANCE = np.array([1, -1.2, -0.3, 0.3, 0.3, 0.5, -0.8, 0.5, 0.3, 0.3, -0.3, -1.2])
_TRANSPOSITIONS = (np.arange(12)[:, None] + np.arange(12)) % 12
_LAGS = (1, 2, 3, 4, 6, 9, 12, 18)


def symbolic_features(score: Score, version: int = FEATURES_VERSION) -> Floats:
    """The feature vector of a score that has notes."""
    stays_whole = version > 1 and is_lone_line(score)
    score = score.replace(tracks=[*filter(len, score.tracks)]) if stays_whole else in_parts(score)
    quarter = score.ticks_per_quarter
    first = int(score.bar_at(min(track.start[0] for track in score.tracks))) - score.first_bar
    lines = score.barlines[min(first, len(score.barlines) - 2) :][: MOST_BARS + 1]
    end = min(lines[-1], lines[0] + MOST_QUARTERS * quarter)
    tracks = [track.select(track.start <= end) for track in score.tracks]
    tracks = sorted(filter(len, tracks), key=len, reverse=True)[:MOST_PARTS] or [score.tracks[0]]
    origin = lines[0] - (-score.pickup % quarter if first == 0 else 0)
    parts = [QuantizedTrack.of(track, lines, origin, quarter) for track in tracks]
    pitched = [part for part in parts if not part.track.is_drum]

    eighth = max(quarter // 2, 1)
    last = min(max(track.end.max() for track in tracks), end)
    edges = np.arange(lines[0], max(last, lines[0] + 1) + eighth, eighth)
    sounding = np.array([chroma(part.track.notes, edges) / eighth for part in parts])
    tones = sounding[[not part.track.is_drum for part in parts]]
    features = [_harmony(tones), _lines(pitched), _timing(parts), _order(parts), _rests(sounding)]
    return np.hstack([*features, variety_features(parts)] if version > 1 else features)


def _mean_and_minimum(
    rows: list[list[float]] | Floats, weights: Floats | list[int], width: int
) -> Floats:
    """The mean of each column over the parts, and its lowest among those that matter."""
    if not len(rows):
        return np.zeros(2 * width)
    table, shares = np.asarray(rows), np.sqrt(weights) + 1e-9
    lowest = table[shares >= 0.3 * shares.max()].min(axis=0)
    return np.append(np.average(table, axis=0, weights=shares), lowest)


def _unit(rows: Floats) -> Floats:
    return np.asarray(rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + 1e-9))


def _interval_histogram(one: Floats, other: Floats) -> Floats:
    """How long each interval class, (12,), sounds between two chromagrams of shape (time, 12)."""
    together = one.T @ other  # (12, 12)
    return np.asarray(together[np.arange(12)[:, None], _TRANSPOSITIONS].sum(axis=0))


def _harmony(tones: Floats) -> Floats:
    """How each part agrees with the rest, as it is and if moved. `tones` is (parts, time, 12)."""
    tones = tones / np.maximum(tones.sum(axis=2, keepdims=True), 1)
    whole, rows = tones.sum(axis=0), []
    for own in tones:
        rest = whole - own
        intervals = _interval_histogram(own, rest)
        total = intervals.sum() + 1
        fits = intervals[_TRANSPOSITIONS] @ _CONSONANCE / total
        mine, theirs = (
            _unit(each - each.mean()) for each in (own.sum(0) ** 0.5, rest.sum(0).clip(0) ** 0.5)
        )
        keys = theirs[_TRANSPOSITIONS] @ mine
        consonance = rest @ _CONSONANCE[(np.arange(12)[:, None] - np.arange(12)) % 12]
        moved = [np.vdot(np.roll(own, lag, axis=0), consonance) / total for lag in (-1, 1, -8, 8)]
        rows.append(
            [
                *(fits[0], fits[0] - fits[1:].max(), keys[0], keys[0] - keys[1:].max()),
                *(fits[0] - max(moved[:2]), fits[0] - max(moved[2:])),
                *(intervals[0] / total, -np.sqrt(intervals[[1, 11]].sum().clip(0) / total)),
            ]
        )
    pairs = _interval_histogram(whole, whole)[:7]
    near = np.add.reduceat(whole, np.arange(0, len(whole), 16))
    shares = near / (near.sum(axis=1, keepdims=True) + 1e-9)  # (windows of 16 eighths, 12)
    ranked = np.sort(shares).cumsum(axis=1).mean(axis=0)  # the share of the n rarest classes
    return np.hstack(
        [
            _mean_and_minimum(rows, tones.sum(axis=(1, 2)), 8),
            np.sqrt(pairs / (pairs.sum() + 1e-9)),
            np.sqrt(ranked[[1, 3, 4, 6, 8]]),
        ]
    )


def _recurring(values: Ints, length: int) -> float:
    """The share of the runs of `length` values that occur more than once."""
    hashes = np.zeros(max(len(values) - length + 1, 0), np.int64)
    for offset in range(length):
        hashes = hashes * 1_000_003 + values[offset : offset + len(hashes)]
    hashes.sort()
    same = np.zeros(len(hashes) + 1, bool)
    same[1:-1] = hashes[1:] == hashes[:-1]
    return float((same[1:] | same[:-1]).sum() / max(len(hashes), 1))


def _lines(pitched: list[QuantizedTrack]) -> Floats:
    """How the top line of each part moves, and whether its pitches return as its rhythms do."""
    rows, sizes = [], []
    for part in (part for part in pitched if len(part.tops) > 2):
        pitch, gaps = part.track.pitch[part.tops], np.diff(part.step[part.tops])
        leaps = np.log1p(np.abs(np.diff(pitch)))
        over = np.diff(part.bar[part.tops]) > 0
        counts = np.bincount(part.track.pitch % 12, minlength=12)
        rare = (
            counts[pitch % 12]
            < 0.3 * np.maximum(np.roll(counts, 1), np.roll(counts, -1))[pitch % 12]
        )
        rows.append(
            [
                *(_recurring(pitch, length) for length in (2, 4, 8, 16)),
                *(_recurring(gaps, length) for length in (4, 16)),
                -leaps.mean(),
                -((leaps - leaps.mean()) * over).sum() / (over.sum() + 4),
                -np.sqrt(rare.mean()),
                -np.sqrt(np.mean((leaps > 0) & (leaps < 1))),
            ]
        )
        sizes.append(len(pitch))
    return _mean_and_minimum(rows, sizes, 10)


def _timing(parts: list[QuantizedTrack]) -> Floats:
    """How each part lies on the beat, and whether it strikes with the rest or just beside them."""
    struck = np.zeros((len(parts), max(part.step.max() for part in parts) + 2 * _LAGS[-1] + 1))
    for row, part in zip(struck, parts, strict=True):
        row[part.step + _LAGS[-1]] = 1
    whole, rows = struck.sum(axis=0), []
    lags = np.array([0, *_LAGS, *(-lag for lag in _LAGS)])
    everyone = np.concatenate([part.quarters[part.tops] for part in parts])
    everyone.sort()
    for row, part in zip(struck, parts, strict=True):
        onsets, at = part.quarters[part.tops], part.step[part.tops] + _LAGS[-1]
        met = np.sqrt((whole - row)[at[:, None] + lags]).mean(axis=0)
        met /= met.max() + 0.05
        shared = everyone.searchsorted(onsets + 0.02) - everyone.searchsorted(onsets - 0.02) > 1
        weight = np.diff(onsets, append=onsets[-1] + 1).clip(0.01, 2)
        beat = np.bincount(part.step[part.tops] % STEPS, weight, STEPS) / weight.sum()
        bar = np.bincount(part.place[part.tops], weight, 2) / weight.sum()
        rows.append(
            [
                *(met[0] - met[1:].max(), met[0] - met.mean(), shared.mean()),
                *(np.cos(2 * np.pi * n * onsets).mean() for n in (1, 4, 12)),
                *(beat[0] - beat[1:].max(), bar[0] - bar[1:].max()),
            ]
        )
    grid_strengths = [np.abs(np.exp(2j * np.pi * n * everyone).mean()) for n in (4, 12)]
    return np.append(_mean_and_minimum(rows, [len(part.tops) for part in parts], 8), grid_strengths)


def _order(parts: list[QuantizedTrack]) -> Floats:
    """How much more alike bars are for being near, and whether a bar keeps its successor."""
    bar, place = (np.concatenate([getattr(p, name) for p in parts]) for name in ("bar", "place"))
    pitch = np.concatenate([part.track.pitch for part in parts])
    sizes = [len(part.bar) for part in parts]
    who = np.arange(len(parts)).repeat(sizes)
    tonal = ~np.repeat([part.track.is_drum for part in parts], sizes)
    played, bar = np.unique(bar, return_inverse=True)
    count, features = len(played), []
    # Each bar by who plays, in what rhythm, which pitches, which pitch classes, and note for note.
    for cell in (
        who,
        who * 97 + place,
        who * 131 + pitch,
        np.where(tonal, pitch % 12, 12),
        (who * 131 + pitch) * 53 + place,
    ):
        width = min(cell.max() + 1, _CELLS)
        counts = np.bincount(bar * width + cell % width, minlength=count * width)
        table = np.sqrt(counts.reshape(count, width), dtype=np.float32)
        table = table[:, table.any(axis=0)]
        plain = _unit(table).sum(axis=0)
        apart = _unit(table - table.mean(axis=0))
        alike = apart @ apart.T
        np.fill_diagonal(alike, 0)
        features += [
            (plain @ plain - count) / max(count * (count - 1), 1),
            *(np.trace(alike, lag) / max(count - lag, 1) for lag in (1, 2, 4, 8)),
            alike.max(axis=1).mean(),
            np.vdot(alike[1:, 1:], alike[:-1, :-1]) / (np.vdot(alike, alike) + 1e-6),
        ]
    return np.array(features)


def _rests(sounding: Floats) -> Floats:
    """How much of the piece is silent, in how many stretches, and how long the longest is."""
    silent = sounding.sum(axis=(0, 2)) == 0
    edges = np.flatnonzero(np.diff(silent, prepend=False, append=False))
    runs = edges[1::2] - edges[::2]
    shares = np.array([runs.sum(), runs[runs >= 6].sum(), runs.max(initial=0), (runs >= 6).sum()])
    return np.asarray(np.sqrt(shares / len(silent)))
