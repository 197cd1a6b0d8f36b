"""The chords that the notes spell."""

from typing import ClassVar

import numpy as np

from descant.score import Chord, Floats, Ints, Key, Score
from descant.score.columns import Events
from descant.theory.keys import find_key
from descant.theory.viterbi import viterbi

QUALITIES = ("", "m", "dim", "7")
CLASHES = np.isin((np.arange(12)[:, None] - np.arange(12)) % 12, (1, 6, 11))
"""Whether two pitch classes grate: a semitone, a tritone or a major seventh apart."""
_RARITY = (0, 0, 0.1, 0.07)
_CHANGE_COST = 0.12
_BASS_WEIGHT = 0.3
_KEY_WEIGHT = 0.12

_MEMBERS = np.array(
    [
        np.isin(range(12), Chord(root, quality).pitch_classes)
        for quality in QUALITIES
        for root in range(12)
    ]
)
_ROOTS = np.tile(np.eye(12), (len(QUALITIES), 1))
_TEMPLATES = _MEMBERS + 0.25 * _ROOTS
_TEMPLATES /= np.linalg.norm(_TEMPLATES, axis=1, keepdims=True)


class Harmony(Events):
    """A chord a row: its root as a pitch class, and its index in `QUALITIES`."""

    DTYPES: ClassVar = {"tick": np.int64, "root": np.int64, "quality": np.int64}
    root: Ints
    quality: Ints

    def chords(self) -> list[Chord]:
        """Each row's chord."""
        return [Chord(root, QUALITIES[quality]) for _, root, quality in self]


def chroma(notes: Ints, edges: Ints, weights: Floats | None = None) -> Floats:
    """For how many ticks each pitch class sounds between neighbouring `edges`: (spans, 12).

    `notes` are rows that begin with start, end and pitch, as `Score.all_notes` gives them.
    """
    weights = np.ones(len(notes)) if weights is None else weights
    ticks = notes[:, :2].T.ravel()
    signs = np.concatenate([weights, -weights])
    cells = edges.searchsorted(ticks) * 12 + np.tile(notes[:, 2] % 12, 2)
    sounding, offset = (
        np.bincount(cells, values, 12 * len(edges) + 12).reshape(-1, 12)[:-1].cumsum(0)
        for values in (signs, signs * ticks)
    )
    return np.asarray(np.diff(sounding * edges[:, None] - offset, axis=0).clip(0).round(3))


def half_bars(score: Score) -> Ints:
    """The barlines, and between them the middle of each bar that has an even number of beats."""
    lines = score.barlines
    numerator = score.meters.numerator[score.meters.row_at(lines[:-1])]
    middles = (lines[:-1] + np.diff(lines) // 2)[
        (numerator % 2 == 0) & (lines[:-1] >= score.pickup)
    ]
    return np.union1d(lines, middles)


def find_chords(
    score: Score, edges: Ints | None = None, key: Key | None = None, *, inertia: float = 1
) -> Harmony:
    """The likeliest chord of each span between `edges`, by default of each half bar.

    A change costs `inertia`, so passing notes do not count as chords, and a silent span keeps its
    neighbour's chord. Where the notes leave the third open, as power chords do, `key` decides.
    """
    edges = half_bars(score) if edges is None else edges
    key = key or find_key(score)
    notes = score.all_notes(drums=False)
    heard = chroma(notes, edges) ** 0.7
    low = chroma(notes, edges, 2.0 ** ((60 - notes[:, 2].clip(28, 84)) / 4))
    total = np.linalg.norm(heard, axis=1, keepdims=True)
    scale = [*key.scale, (key.tonic + 11) % 12] if key.minor else key.scale
    foreign = _MEMBERS @ ~np.isin(range(12), scale) + 0.3 * (
        _MEMBERS @ ~np.isin(range(12), key.scale)
    )
    fit = (
        heard @ _TEMPLATES.T / (total + 1e-9)
        + _BASS_WEIGHT * low @ _ROOTS.T / (low.sum(1, keepdims=True) + 1e-9)
        - (_KEY_WEIGHT / 2 * foreign + np.repeat(_RARITY, 12)) * (total > 0)
    )
    fit[:, 12 * key.minor + key.tonic] += 0.02 * (total[:, 0] > 0) + 1e-6
    path = viterbi(
        fit,
        change_costs=np.where(np.isin(edges[:-1], score.barlines), 0.5, 1.5)
        * _CHANGE_COST
        * inertia,
    )
    return Harmony(edges[:-1], path % 12, path // 12)
