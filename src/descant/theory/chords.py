"""Finding the chords of a score from its notes."""

from typing import ClassVar

import numpy as np

from descant.errors import DescantError
from descant.score import Chord, Ints, Key, Score, Texts
from descant.score.columns import Events
from descant.theory.chord_scores import (
    QUALITIES,
    SEVENTHS,
    TRIADS,
    bass_shares,
    seventh_scores,
    triad_scores,
)
from descant.theory.chroma import chroma
from descant.theory.keys import find_key
from descant.theory.viterbi import viterbi

CLASHES = np.isin((np.arange(12)[:, None] - np.arange(12)) % 12, (1, 6, 11))
"""Whether two pitch classes are a semitone, a tritone or a major seventh apart."""
_SCORERS = {SEVENTHS: seventh_scores, TRIADS: triad_scores}
_HIGHEST_BASS = 54  # F#3: the lowest note of a voicing above it is no bass line
_SLASH_SHARE = 0.55  # more than an alternating or a walking bass gives to any note but the root


class Harmony(Events):
    """A chord a row: its root and bass as pitch classes, and its index in `QUALITIES`."""

    DTYPES: ClassVar = {"tick": np.int64, "root": np.int64, "quality": np.int64, "bass": np.int64}
    root: Ints
    quality: Ints
    bass: Ints

    def chords(self) -> list[Chord]:
        """Each row's chord."""
        return [
            Chord(root, QUALITIES[quality], None if bass == root else bass)
            for _, root, quality, bass in self
        ]

    def symbols(self, key: Key | None = None) -> Texts:
        """The changes of chord as a score's `chords`, spelled for `key`."""
        changes = self.changes()
        return Texts(changes.tick, [chord.symbol(key) for chord in changes.chords()])


def half_bars(score: Score) -> Ints:
    """The barlines, and between them the middle of each bar whose numerator is even."""
    lines = score.barlines
    numerator = score.meters.numerator[score.meters.row_at(lines[:-1])]
    divided = (numerator % 2 == 0) & (lines[:-1] >= score.pickup)
    middles = lines[:-1] + np.diff(lines) // 2
    return np.union1d(lines, middles[divided])


def find_chords(
    score: Score,
    edges: Ints | None = None,
    key: Key | None = None,
    *,
    inertia: float = 1,
    vocabulary: tuple[str, ...] = SEVENTHS,
) -> Harmony:
    """The likeliest chord of each span between `edges`, by default of each half bar.

    `vocabulary` is `SEVENTHS` or `TRIADS`. `inertia` scales the cost of a change, by which passing
    notes do not count as chords, and a silent span keeps its neighbour's chord. Where the notes
    leave the third open, as power chords do, `key` decides.
    """
    if vocabulary not in _SCORERS:
        raise DescantError(f"the vocabulary is {vocabulary}. Give SEVENTHS or TRIADS.")
    edges = half_bars(score) if edges is None else edges
    fits, change_costs = _SCORERS[vocabulary](score, edges, key or find_key(score))
    path = viterbi(fits, change_costs=inertia * change_costs)
    quality, root = np.divmod(path, 12)
    bass = _basses(score, edges, path) if vocabulary == SEVENTHS and len(path) else root
    return Harmony(edges[:-1], root, quality, bass)


def with_heard_thirds(harmony: Harmony, score: Score) -> Harmony:
    """The changes of `harmony`, each plain triad with the only third that `score` sounds in it.

    In `find_chords` the key can outweigh a brief third, which a player must not contradict.
    """
    tick, root, quality, bass = harmony.changes().columns
    heard = chroma(score.all_notes(drums=False), np.append(tick, score.end_tick)) > 0
    has_minor, has_major = (heard[np.arange(len(root)), (root + third) % 12] for third in (3, 4))
    major, minor = QUALITIES.index(""), QUALITIES.index("m")
    is_decided = np.isin(quality, (major, minor)) & (has_minor != has_major)
    quality = np.where(is_decided, np.where(has_minor, minor, major), quality)
    return Harmony(tick, root, quality, bass).changes()


def _basses(score: Score, edges: Ints, path: Ints) -> Ints:
    """Each span's root, or the note on which the bass starts and stays in that chord and bar."""
    notes = score.all_notes(drums=False)
    low = notes[notes[:, 2] <= _HIGHEST_BASS]
    fresh = (np.diff(path, prepend=-1) != 0) | np.isin(edges[:-1], score.barlines)
    groups = np.append(edges[:-1][fresh], edges[-1])
    throughout, opening = bass_shares(low, groups, score.ticks_per_quarter)
    first = opening.argmax(1)
    stays = throughout[np.arange(len(first)), first] >= _SLASH_SHARE
    return np.asarray(np.where(stays, first, path[fresh] % 12)[fresh.cumsum() - 1])
