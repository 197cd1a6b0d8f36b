"""MusPy's measures of pitch and rhythm (Dong and others, 2020), under MusPy's names.

They equal MusPy's wherever it defines them. It takes one length for all bars; these follow the
score's own barlines. A measure with nothing to count is NaN.
"""

import math

import numpy as np

from descant.measures.windows import SCALES
from descant.score import Ints, Score
from descant.theory import find_key


def pitch_measures(score: Score) -> dict[str, float]:
    """Measures of the pitched tracks.

    n_pitches_used, n_pitch_classes_used, pitch_range
        Counts, and the semitones from the lowest note to the highest.
    pitch_entropy, pitch_class_entropy
        Shannon entropy, in bits, of the notes' histogram.
    pitch_in_scale_rate, scale_consistency
        Share of notes in the scale of the key that `find_key` gives, and in the best scale.
    polyphony, polyphony_rate
        Mean number of pitches while any sounds, and the share of time with more than two.
    """
    start, end, pitch, _, _ = score.all_notes(drums=False).T
    pitches, classes = np.bincount(pitch), np.bincount(pitch % 12, minlength=12)

    # Notes of one pitch that overlap count once. Each pitch gets a stretch of one long line.
    length = _length(score)
    start, end = _union(start + pitch * (length + 1), end + pitch * (length + 1))
    times = np.concatenate([start, end]) % (length + 1)
    order = times.argsort()
    voices = np.repeat([1, -1], len(start))[order].cumsum()[:-1]
    spans = np.diff(times[order])
    return {
        "n_pitches_used": int(np.count_nonzero(pitches)),
        "n_pitch_classes_used": int(np.count_nonzero(classes)),
        "pitch_range": int(np.ptp(pitch)) if len(pitch) else 0,
        "pitch_entropy": _entropy(pitches),
        "pitch_class_entropy": _entropy(classes),
        "pitch_in_scale_rate": _share(classes[list(find_key(score).scale)].sum(), len(pitch)),
        "scale_consistency": _share((SCALES @ classes).max(), len(pitch)),
        "polyphony": _share(voices @ spans, spans[voices > 0].sum()),
        "polyphony_rate": _share(spans[voices > 2].sum(), length),
    }


def rhythm_measures(score: Score) -> dict[str, float]:
    """Measures of all tracks, at the score's own resolution.

    empty_beat_rate, empty_measure_rate
        Share of quarters, and of bars, that no note touches, not even with its end.
    groove_consistency
        One less the share of ticks at which only one of two neighbouring bars has an onset.
    drum_in_duple_rate, drum_in_triple_rate, drum_pattern_consistency
        Share of drum notes exactly on a sixteenth, on a triplet eighth, and the larger of them.
    """
    start, end, _, _, _ = score.all_notes().T
    quarter, length = score.ticks_per_quarter, _length(score)
    lines = score.barlines_to(length + 1)
    first, last = (lines.searchsorted(ticks, side="right") - 1 for ticks in (start, end))
    beats, bars = (length // quarter + 1, len(lines) - 1) if length else (0, 0)

    sizes = np.diff(lines)
    onsets = np.unique(first * sizes.max() + start - lines[first])
    earlier, later = onsets[onsets < (bars - 1) * sizes.max()], onsets[onsets >= sizes.max()]
    changes = len(np.setxor1d(earlier, later - sizes.max(), assume_unique=True))

    hits = np.concatenate([np.zeros(0, np.int64), *(t.start for t in score.tracks if t.is_drum)])
    duple, triple = (
        _share(((hits - score.pickup) % (quarter // math.gcd(quarter, n)) == 0).sum(), len(hits))
        for n in (4, 3)
    )
    return {
        "empty_beat_rate": 1 - _share(_touched(start // quarter, end // quarter), beats),
        "empty_measure_rate": 1 - _share(_touched(first, last), bars),
        "groove_consistency": 1 - _share(changes, np.maximum(sizes[1:], sizes[:-1]).sum()),
        "drum_in_duple_rate": duple,
        "drum_in_triple_rate": triple,
        "drum_pattern_consistency": max(duple, triple),
    }


def _length(score: Score) -> int:
    """The tick at which the last note ends."""
    return max((int(track.end.max(initial=0)) for track in score.tracks), default=0)


def _union(start: Ints, end: Ints) -> tuple[Ints, Ints]:
    """The stretches that do not overlap and cover the same as these."""
    start, end = np.sort(start), np.sort(end)
    fresh = np.ones(len(start), bool)
    fresh[1:] = start[1:] > end[:-1]
    return start[fresh], end[np.roll(fresh, -1)]


def _touched(first: Ints, last: Ints) -> int:
    start, end = _union(first, last + 1)
    return int((end - start).sum())


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else math.nan


def _entropy(counts: Ints) -> float:
    shares = counts[counts > 0] / max(counts.sum(), 1)
    return float(shares @ np.log2(1 / shares)) if len(shares) else math.nan
