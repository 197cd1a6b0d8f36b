"""Six measures of a song, each the median over its 16-bar windows, on 12 steps a quarter."""

import math
from collections.abc import Iterator

import numpy as np

from descant.score import Floats, Ints, Score
from descant.score.key import MAJOR_SCALE
from descant.theory import CLASHES

WINDOW_BARS = 16
STEPS = 12
SCALES = np.array([np.isin((np.arange(12) - root) % 12, MAJOR_SCALE) for root in range(12)])


def song_measures(score: Score) -> dict[str, float]:
    """The median of each of `window_measures`, or NaN where no window defines it.

    >>> from descant.score import Track
    >>> riff = Track.of([(bar * 1920, bar * 1920 + 480, 60, 80) for bar in range(4)])
    >>> song_measures(Score([riff]))["bar_repeat"]
    1.0
    """
    return {name: _median(each) for name, each in window_measures(score).items()}


def song_clash(score: Score) -> float:
    """The `clash` of `song_measures`, without the cost of the others."""
    return _median(_harmony(_Notes(score))[1])


def _median(values: Floats) -> float:
    defined = values[~np.isnan(values)]
    return float(np.median(defined)) if len(defined) else math.nan


def window_measures(score: Score) -> dict[str, Floats]:
    """Each measure in each window, with NaN where the window has nothing for it to count.

    Windows follow one another from bar 1. The bars after the last whole window are left out,
    unless the song is shorter than one window.

    in_scale
        Share of pitched duration in the best-fitting diatonic scale.
    clash
        Time-weighted share of the pairs of sounding notes, from different pitched tracks, that
        are 1, 6 or 11 semitones apart (mod 12).
    on_grid
        Share of onsets, drums too, that miss a sixteenth or a triplet eighth by at most 1/48 of
        a quarter note.
    bar_repeat
        Of the pitched tracks' non-empty bars after each one's first, the share whose set of
        (step, pitch) equals that of an earlier bar of the track in the window.
    self_similarity
        For the same bars, the mean best Jaccard match with such an earlier bar.
    groove
        Mean Jaccard match of the onsets of neighbouring non-empty bars, per track, drums too.
    """
    notes = _Notes(score)
    in_scale, clash = _harmony(notes)
    bar_repeat, self_similarity = _repetition(notes)
    return {
        "in_scale": in_scale,
        "clash": clash,
        "on_grid": notes.mean(notes.bar // WINDOW_BARS, notes.on_grid),
        "bar_repeat": bar_repeat,
        "self_similarity": self_similarity,
        "groove": _groove(notes),
    }


class _Notes:
    """A score's notes in steps from bar 1. Bars count from 0 here, and a pickup is -1."""

    def __init__(self, score: Score) -> None:
        quarter = score.ticks_per_quarter

        def steps(ticks: Ints) -> Ints:
            return ((ticks - score.pickup) * STEPS + quarter // 2) // quarter

        start, end, self.pitch, _, self.track = score.all_notes().T
        self.pitched = ~np.array([track.is_drum for track in score.tracks], bool)[self.track]
        self.start = steps(start)
        self.end = np.maximum(steps(end), self.start + 1)
        ticks = score.barlines_to(score.end_tick + quarter)[bool(score.pickup) :]
        lines = steps(ticks)
        self.bar = lines.searchsorted(self.start, side="right") - 1
        self.step = self.start - lines[self.bar]

        bars = max(int(lines.searchsorted(self.end.max(initial=0))), 1)
        self.windows = max(bars // WINDOW_BARS, 1)
        firsts = np.arange(self.windows + 1) * WINDOW_BARS
        self.edges = lines[np.minimum(firsts, min(bars, len(lines) - 1))]

        within = (start - ticks[np.maximum(self.bar, 0)]) / quarter
        miss = np.minimum(*(np.abs(within - np.rint(within * n) / n) for n in (4, 3)))
        self.on_grid = miss <= 1 / 48 + 1e-9

    def mean(self, window: Ints, values: np.ndarray) -> Floats:
        """The mean of the `values` of each window."""
        inside = (window >= 0) & (window < self.windows)
        totals = np.bincount(window[inside], values[inside], self.windows)
        return _ratio(totals, np.bincount(window[inside], minlength=self.windows))


def _ratio(part: np.ndarray, whole: np.ndarray) -> Floats:
    return np.asarray(part / np.where(whole > 0, whole, np.nan))


def _sounding(notes: _Notes, rows: np.ndarray) -> Floats:
    """For each window: the steps that each pitch class sounds, then of clashing and of all pairs.

    A pair counts both ways round, and a note is paired with itself.
    """
    start, end = (t[rows].clip(notes.edges[0], notes.edges[-1]) for t in (notes.start, notes.end))
    times = np.unique(np.concatenate([start, end, notes.edges]))
    on, off = (
        np.bincount(times.searchsorted(t) * 12 + notes.pitch[rows] % 12, minlength=len(times) * 12)
        for t in (start, end)
    )
    held = (on - off).reshape(-1, 12).cumsum(0).astype(np.float64)  # (times, 12)
    table = np.column_stack([held, (held @ CLASHES * held).sum(1), held.sum(1) ** 2])
    weighted = table * np.diff(times, append=times[-1])[:, None]
    return np.add.reduceat(weighted, times.searchsorted(notes.edges[:-1]))


def _harmony(notes: _Notes) -> tuple[Floats, Floats]:
    together = _sounding(notes, notes.pitched)
    across = together[:, 12:].copy()
    for track in np.unique(notes.track[notes.pitched]):
        across -= _sounding(notes, notes.track == track)[:, 12:]
    classes = together[:, :12]
    return _ratio((classes @ SCALES.T).max(1), classes.sum(1)), _ratio(*across.T)


def _matches(notes: _Notes, rows: np.ndarray, item: Ints) -> Iterator[tuple[int, Ints, Floats]]:
    """For each track in each window: the window, its non-empty bars, and their Jaccard matches."""
    rows = (rows & (notes.bar >= 0) & (notes.bar < notes.windows * WINDOW_BARS)).nonzero()[0]
    window, bar = np.divmod(notes.bar[rows], WINDOW_BARS)
    group = notes.track[rows] * notes.windows + window
    width = int(item.max(initial=0)) + 1
    keys, which = np.unique(group * width + item[rows], return_inverse=True)
    present = np.zeros((len(keys), WINDOW_BARS), bool)
    present[which, bar] = True
    groups, firsts = np.unique(keys // width, return_index=True)
    for each, part in zip(groups, np.split(present, firsts[1:]), strict=False):
        bars = np.flatnonzero(part.any(0))
        sets = part[:, bars].astype(np.float64)
        shared = sets.T @ sets
        sizes = shared.diagonal()
        yield int(each) % notes.windows, bars, shared / (sizes[:, None] + sizes - shared)


def _pooled(found: list[tuple[int, Floats]]) -> tuple[Ints, Floats]:
    windows = np.repeat([w for w, _ in found], [len(v) for _, v in found]).astype(np.int64)
    return windows, np.concatenate([np.zeros(0), *(values for _, values in found)])


def _repetition(notes: _Notes) -> tuple[Floats, Floats]:
    matches = _matches(notes, notes.pitched, notes.step * 128 + notes.pitch)
    window, best = _pooled([(w, np.tril(m, -1).max(1)[1:]) for w, _, m in matches])
    return notes.mean(window, best == 1), notes.mean(window, best)


def _groove(notes: _Notes) -> Floats:
    matches = _matches(notes, np.ones(len(notes.step), bool), notes.step)
    pairs = [(w, m.diagonal(1)[np.diff(bars) == 1]) for w, bars, m in matches]
    return notes.mean(*_pooled(pairs))
