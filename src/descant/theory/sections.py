"""Structure analysis: sections from markers, or from the self-similarity of the bars."""

from dataclasses import dataclass
from itertools import pairwise
from math import inf

import numpy as np

from descant import limits
from descant.score import Floats, Ints, Score
from descant.text import printable

_CELLS = 2048  # a bar's notes are hashed into this many
_LENGTHS = {8: 0.0, 4: 0.35, 16: 0.55, 12: 0.45, 6: 0.8, 2: 0.9, 1: 1.3}  # bars: cost of choosing
_ALIKE = 0.7  # the mean cosine from which two sections are the same music


@dataclass(frozen=True)
class Section:
    """A stretch of whole bars. Sections of one `letter` have the same music."""

    start: int
    end: int
    bars: int
    letter: int
    name: str


def bar_similarity(score: Score) -> Floats:
    """The cosine between the notes of every two bars, from bar 1 on, by pitch class and place."""
    lines = score.barlines[1 - score.first_bar :][: limits.COMPARED_BARS + 1]
    notes = score.all_notes()
    start, _, pitch, _, track = notes[slice(*notes[:, 0].searchsorted(lines[[0, -1]]))].T.copy()
    bar = lines.searchsorted(start + score.ticks_per_quarter // 16, side="right") - 1
    bar = bar.clip(0, max(len(lines) - 2, 0))
    step = np.rint((start - lines[bar]) * 4 / score.ticks_per_quarter).astype(np.int64)
    cell = (step * 12 + pitch % 12 + track * 389) % _CELLS
    bar_of_track = bar * len(score.tracks) + track
    density = np.bincount(bar_of_track)[bar_of_track]
    drums = np.array([t.is_drum for t in score.tracks], bool)[track]
    weight = np.where(drums, 0.5, 1) / np.sqrt(density)
    is_used = np.bincount(cell, minlength=_CELLS) > 0  # most cells are empty in every bar
    column, shape = is_used.cumsum() - 1, (len(lines) - 1, np.count_nonzero(is_used))
    used = np.bincount(bar * shape[1] + column[cell], weight, shape[0] * shape[1])
    vectors = np.zeros((shape[0], _CELLS), np.float32)
    vectors[:, is_used] = used.reshape(shape)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    return np.asarray(vectors @ vectors.T, np.float64)


def find_sections(score: Score) -> list[Section]:
    """The sections of `score`: by its markers if it has some, and otherwise by its repeats.

    Found sections are sorted into five kinds: the chorus is the densest that returns, a verse any
    other that does, and the rest an intro, a bridge or an ending. `guess_sections` has finer names.
    """
    if len(marks := score.markers.between(0, score.end_tick)) > 1:
        names = [printable(name).strip() for name in marks.text]
        ends = [*marks.tick[1:].tolist(), score.end_tick]
        return [
            Section(s, e, int(score.bar_at(e - 1) - score.bar_at(s)) + 1, names.index(name), name)
            for s, e, name in zip(marks.tick.tolist(), ends, names, strict=True)
            if e > s
        ]
    return repeated_sections(score)


def repeated_sections(score: Score) -> list[Section]:
    """The sections that the repeats of `score` suggest, whatever its markers say."""
    similar = bar_similarity(score)
    if not len(similar):
        return []
    boundaries = _boundaries(similar)
    spans = list(pairwise(boundaries))
    letters: list[int] = []
    matches = _matches(similar, np.array(boundaries))
    for earlier, match in zip(matches.argmax(1).tolist(), matches.max(1).tolist(), strict=True):
        letters.append(letters[earlier] if match >= _ALIKE else len(set(letters)))
    lines = score.barlines[1 - score.first_bar :]
    starts = np.sort(np.concatenate([np.zeros(0, np.int64), *(t.start for t in score.tracks)]))
    density = np.diff(starts.searchsorted(lines[boundaries])) / np.diff(boundaries)
    names = _names(letters, density)
    return [
        Section(int(lines[low]), int(lines[high]), high - low, letter, name)
        for (low, high), letter, name in zip(spans, letters, names, strict=True)
    ]


def _matches(similar: Floats, boundaries: Ints) -> Floats:
    """The similarity of each section (row) to each earlier one (column).

    An earlier section of under half as many bars gets 0.
    """
    lengths = np.diff(boundaries)
    bar, shared = np.arange(lengths.max()), np.minimum(lengths, lengths[:, None])
    bars = np.minimum(boundaries[:-1, None] + bar, len(similar) - 1)
    pairs = similar[bars, bars[:, None]] * (bar < shared[..., None])
    means = pairs.sum(axis=2) / shared * (shared >= lengths[:, None] / 2)
    return np.asarray(np.tril(means, -1))


def _boundaries(similar: Floats) -> list[int]:
    """The bars at which sections start, and the end: where the music changes, at usual lengths."""
    count = len(similar)
    padded = np.zeros((count + 8, count + 8))
    padded[4:-4, 4:-4] = similar
    # How much better the bars on each side of a barline match their own side than the other.
    at = np.arange(count + 1)[:, None, None]
    across = padded[at + np.arange(4)[:, None], at + np.arange(4, 8)]
    novelty = 1 - (across.max(1).mean(1) + across.max(2).mean(1)) / 2
    # Where a passage starts or stops following an earlier or later one.
    # Rows that are read one longer than they were written move left by one each: column = lag.
    wide = np.zeros((count + 1, 2 * count))
    wide[:count, :count] = similar
    lagged = np.zeros((count + 4, max(count - 4, 0)))
    lagged[2:-2] = wide.ravel()[: count * (2 * count + 1)].reshape(count, -1)[:, 4:count]
    switch = np.abs(lagged[:-3] + lagged[1:-2] - lagged[2:-1] - lagged[3:]).max(1, initial=0) / 2
    strength = (novelty + 0.5 * switch).tolist()
    typical = float(np.mean(strength))
    best = [(0.0, 0)]  # for each end: the total gain, and where its last section starts
    lengths = sorted(_LENGTHS.items())
    for end in range(1, count + 1):
        gain = 3 * (strength[end] - typical) - 0.25
        most, start = -inf, 0
        for bars, cost in lengths:
            if bars <= end and (total := best[end - bars][0] + gain - cost) > most:
                most, start = total, end - bars
        best.append((most, start))
    boundaries = [count]
    while boundaries[-1]:
        boundaries.append(best[boundaries[-1]][1])
    return boundaries[::-1]


def _names(letters: list[int], density: Floats) -> list[str]:
    which = np.array(letters)
    counts = np.bincount(which)
    mean = np.bincount(which, density) / counts
    chorus = int((mean * np.where(counts > 1, 1, 0.01)).argmax()) if len(counts) > 1 else -1
    names = ["chorus" if n == chorus else "verse" if counts[n] > 1 else "bridge" for n in letters]
    if "verse" not in names and "bridge" in names:
        names[names.index("bridge")] = "verse"
    if len(names) > 2:
        for index, name in ((0, "intro"), (-1, "ending")):
            if counts[letters[index]] == 1 and names.count("verse") > (names[index] == "verse"):
                names[index] = name
    return names
