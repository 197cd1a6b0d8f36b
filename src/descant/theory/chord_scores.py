"""How well each chord fits each span of a score, for the two vocabularies of `find_chords`.

Chord `12 * quality + root` has the quality of that index in `QUALITIES`.
"""

from typing import NamedTuple

import numpy as np

from descant.score import Bools, Chord, Floats, Ints, Key, Score, Track
from descant.score.general_midi import BASSES
from descant.score.pitch_sets import members, pitch_set, transpose_sets
from descant.theory.chroma import bass_weights, chroma, chromas
from descant.theory.onsets import starts_chord

# Model files store indexes of the qualities, so new ones go at the end. Each has a cost, on the
# scale of one clearly heard tone, that its extra or unusual tone must earn. Qualities with the same
# tones, such as C6 and Am7, cost about the same, so that the bass decides. These and the weights
# below are tuned on the training split of benchmarks/quality/chords.py, with and without melodies,
# and to stay near the triads in real songs.
_QUALITY_COSTS = {
    "": 0, "m": 0, "dim": 0.25, "7": 0.25, "maj7": 0.55, "m7": 0.5, "m7b5": 0.6, "dim7": 0.8,
    "6": 0.55, "m6": 0.6, "sus4": 0.28, "sus2": 0.31, "7sus4": 0.8, "aug": 0.25,
}  # fmt: skip
QUALITIES = tuple(_QUALITY_COSTS)
SEVENTHS = QUALITIES
"""Triads, sevenths, sixths and suspensions, with slash basses."""
TRIADS = QUALITIES[:4]
"""Major, minor, diminished and the dominant seventh: what the shipped networks learned from."""

# What a note adds to the evidence for its pitch class, by its kind: in a chord that one track
# strikes, in a broken chord, in a line from middle C up, or in a line below it.
_IN_CHORD, _IN_BROKEN_CHORD, _IN_HIGH_LINE, _IN_LOW_LINE = range(4)
_HELD_WEIGHTS = np.array([1.0, 1.2, 0.6, 0.9])  # for lasting the whole span
_STRUCK_WEIGHTS = np.array([1.8, 0.35, 0.15, 0.25])  # for being struck once a quarter
_MOVES, _LEAPS = 8, 6  # in a broken chord, this many of the moves around a note are leaps
# A tone's clarity is a sigmoid of its evidence, relative to that of the two strongest tones.
_STEEPNESS, _SATURATION = 1.35, 0.4
_ROOT_WEIGHT = 1.4  # against 1 for the other tones
_LINES_COST = 0.15  # for more than a major or minor triad, where there are only single lines
_BASS_BONUS = 0.15  # for a bass on the root or the fifth
_INVERSION_COST = 0.2  # for entering a chord over a note other than its root
_FOREIGN_COST = 0.1  # for each tone outside the key
_CHANGE_COSTS = (0.15, 0.3)  # on a barline, and elsewhere

_TRIAD_RARITY = (0, 0, 0.1, 0.07)
_TRIAD_CHANGE_COSTS = (0.06, 0.18)
_TRIAD_FOREIGN_COST = 0.06
_TRIAD_BASS_BONUS = 0.3
_TRIAD_TONIC_BONUS = 0.02


def _on_every_root(intervals: list[tuple[int, ...]]) -> Bools:
    """The pitch classes that each quality's `intervals` give on each root: (chords, 12)."""
    sets = np.array([pitch_set(own) for own in intervals])
    return members(transpose_sets(sets[:, None], np.arange(12))).reshape(-1, 12)


_CHORDS = [Chord(0, quality) for quality in QUALITIES]
_MEMBERS = _on_every_root([chord.intervals for chord in _CHORDS])
_ROOTS = _on_every_root([(0,)] * len(_CHORDS)).astype(np.float64)
_FIFTHS = _on_every_root([(chord.fifth or 0,) for chord in _CHORDS]).astype(np.float64)


class ChordScores(NamedTuple):
    """The inputs of the Viterbi search."""

    fits: Floats
    """(spans, chords)."""
    change_costs: Floats
    """(spans,), or (spans, chords) by the chord that is entered."""


def seventh_scores(score: Score, edges: Ints, key: Key) -> ChordScores:
    """The scores of `SEVENTHS`: how clearly each of a chord's tones is heard, less its cost."""
    quarter = score.ticks_per_quarter
    notes, kind = _notes_by_kind(score)

    def evidence_of(weights: Floats | Bools) -> Floats:
        held = chroma(notes, edges, weights * _HELD_WEIGHTS[kind])
        return held + quarter * _struck(notes, edges, weights * _STRUCK_WEIGHTS[kind], quarter)

    evidence = evidence_of(np.ones(len(notes)))  # (spans, 12)
    from_lines = evidence_of(kind >= _IN_HIGH_LINE).sum(1) / (evidence.sum(1) + 1e-9)
    strongest = np.sort(evidence)[:, -2:].mean(1, keepdims=True)
    relative = (evidence / (strongest + 1e-9)).clip(0, 1) ** _STEEPNESS
    clarity = relative * (1 + _SATURATION) / (relative + _SATURATION)

    bass, opening_bass = bass_shares(notes, edges, quarter)
    fits = clarity @ (_MEMBERS + (_ROOT_WEIGHT - 1) * _ROOTS).T
    fits += _BASS_BONUS * bass @ (_ROOTS + _FIFTHS).T
    rarity = np.repeat(list(_QUALITY_COSTS.values()), 12)
    foreign = (_MEMBERS & _outside(key.scale)).sum(1)
    costs = rarity + _FOREIGN_COST * foreign + _LINES_COST * np.outer(from_lines, rarity > 0)
    fits -= costs * evidence.any(1, keepdims=True)
    inverted = _INVERSION_COST * (1 - opening_bass @ _ROOTS.T).clip(0)
    fits[:1] -= inverted[:1]  # the first chord is entered too
    fits[:, 12 * key.minor + key.tonic] += 1e-6  # for a score without notes
    changes = np.where(_on_barline(score, edges[:-1]), *_CHANGE_COSTS)
    return ChordScores(fits, changes[:, None] + inverted)


def triad_scores(score: Score, edges: Ints, key: Key) -> ChordScores:
    """The scores of `TRIADS`: the cosine of chroma and template. Trained weights depend on them."""
    tones, roots = _MEMBERS[: 12 * len(TRIADS)], _ROOTS[: 12 * len(TRIADS)]
    templates = tones + 0.25 * roots
    templates /= np.linalg.norm(templates, axis=1, keepdims=True)
    notes = score.all_notes(drums=False)
    heard, bass = chromas(notes, edges, np.ones(len(notes)), bass_weights(notes[:, 2]))
    heard **= 0.7
    total = np.linalg.norm(heard, axis=1, keepdims=True)
    with_leading_note = [*key.scale, (key.tonic + 11) % 12] if key.minor else key.scale
    foreign = tones @ _outside(with_leading_note) + 0.3 * (tones @ _outside(key.scale))
    fits = (
        heard @ templates.T / (total + 1e-9)
        + _TRIAD_BASS_BONUS * bass @ roots.T / (bass.sum(1, keepdims=True) + 1e-9)
        - (_TRIAD_FOREIGN_COST * foreign + np.repeat(_TRIAD_RARITY, 12)) * (total > 0)
    )
    fits[:, 12 * key.minor + key.tonic] += _TRIAD_TONIC_BONUS * (total[:, 0] > 0) + 1e-6
    return ChordScores(fits, np.where(_on_barline(score, edges[:-1]), *_TRIAD_CHANGE_COSTS))


def _on_barline(score: Score, ticks: Ints) -> Bools:
    lines = score.barlines
    return np.asarray(lines.take(lines.searchsorted(ticks), mode="clip") == ticks)


def bass_shares(notes: Ints, edges: Ints, ticks_per_quarter: int) -> tuple[Floats, Floats]:
    """Each pitch class's share of the bass (spans, 12): throughout a span, and at its start."""
    weights = bass_weights(notes[:, 2])
    throughout = _shares(chroma(notes, edges, weights))
    spans = _spans(notes, edges, ticks_per_quarter)
    opens = notes[:, 0] - edges[spans.clip(0)] < ticks_per_quarter // 3
    struck = _struck(notes, edges, opens * weights**2, ticks_per_quarter)
    return throughout, _shares(struck + 1e-3 * throughout)  # with none struck, the held bass


def _notes_by_kind(score: Score) -> tuple[Ints, Ints]:
    """The pitched notes, and for each its index in the tables of weights.

    Each is a thirty-second shorter, so that legato does not carry it into the next chord.
    """
    notes, kinds = [np.zeros((0, 4), np.int64)], [np.zeros(0, np.int64)]
    for track in score.tracks:
        if len(track) and not track.is_drum:
            fresh = starts_chord(track, score.ticks_per_quarter)
            classes = np.bitwise_or.reduceat(1 << track.pitch % 12, fresh.nonzero()[0])
            in_chord = (np.bitwise_count(classes) > 1)[fresh.cumsum() - 1]
            notes.append(track.notes)
            tests = [in_chord, _in_broken_chord(track), track.pitch >= 60]
            kinds.append(
                np.select(tests, [_IN_CHORD, _IN_BROKEN_CHORD, _IN_HIGH_LINE], _IN_LOW_LINE)
            )
    rows = np.concatenate(notes)
    rows[:, 1] = np.maximum(rows[:, 0], rows[:, 1] - score.ticks_per_quarter // 8)
    return rows, np.concatenate(kinds)


def _in_broken_chord(track: Track) -> Bools:
    """Whether each note lies among leaps, from C3 up. Passing notes move by step."""
    if len(track) < 2 or track.program in BASSES:
        return np.zeros(len(track), bool)
    moves = np.abs(np.diff(track.pitch))
    leaps = np.pad((moves > 2) & (moves % 12 > 0), _MOVES // 2, mode="edge")
    return np.asarray(
        (np.convolve(leaps, np.ones(_MOVES), "valid") >= _LEAPS) & (track.pitch >= 48)
    )


def _spans(notes: Ints, edges: Ints, ticks_per_quarter: int) -> Ints:
    """The span in which each note is meant to start: it may be a thirty-second early."""
    return edges.searchsorted(notes[:, 0] + ticks_per_quarter // 8, "right") - 1


def _struck(notes: Ints, edges: Ints, weights: Floats, ticks_per_quarter: int) -> Floats:
    """The `weights` of the notes that start in each span, by pitch class: (spans, 12)."""
    cells = (_spans(notes, edges, ticks_per_quarter) + 1) * 12 + notes[:, 2] % 12
    totals = np.bincount(cells, weights, 12 * len(edges) + 12).astype(np.float64)
    return totals.reshape(-1, 12)[1:-1]


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / (weights.sum(1, keepdims=True) + 1e-9))


def _outside(scale: tuple[int, ...] | list[int]) -> Bools:
    return ~members(pitch_set(scale))
