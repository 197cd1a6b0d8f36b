"""Beat tracking and quantization, for music that was played without a click."""

import numpy as np

from descant.score import Floats, Ints, Meters, Score, Tempos, retime

STEP = 120  # ticks of a sixteenth in the result, which has 480 to a quarter
_TOGETHER_SECONDS = 0.045  # keys struck closer than this are heard as a chord
_ROLL_SECONDS = 0.1  # a longer string of close notes is a run
_SIXTEENTH_SECONDS = np.geomspace(0.065, 0.26, 24)
_USUAL_SECONDS = 0.14
_LENGTHS = np.array([1, 2, 3, 4, 6, 8, 12, 16])  # sixteenths
_LENGTH_COSTS = np.array([0, 0, 0.04, 0.005, 0.03, 0.01, 0.03, 0.02])  # dotted values are rarer
_NEIGHBOURS = 12  # onsets on either side that share a tempo


def follow_pulse(score: Score) -> Score:
    """Return a free performance in 4/4, with every note starting on a sixteenth.

    Notes struck together become chords, and the time from each chord to the next is counted in
    the sixteenths that best explain its neighbours. A tempo for each bar keeps the rubato. Long
    notes are put on beats, but the barlines are a guess.
    """
    struck = np.unique(np.concatenate([np.zeros(0, np.int64), *(t.start for t in score.tracks)]))
    if not len(struck):
        return score
    chord_ticks = struck[_chord_starts(score.to_seconds(struck))]
    times = score.to_seconds(chord_ticks)
    gaps = np.diff(times, append=max(score.seconds, times[-1] + _USUAL_SECONDS))
    places = _on_beats(_sixteenths(gaps)) * STEP
    times = np.append(times, times[-1] + gaps[-1])
    chord_of = np.append(places[chord_ticks.searchsorted(struck, "right") - 1], 0)

    def move(ticks: Ints) -> Ints:
        row = struck.searchsorted(ticks)
        between = np.rint(np.interp(score.to_seconds(ticks), times, places)).astype(np.int64)
        return np.where(np.append(struck, -1)[row] == ticks, chord_of[row], between)

    lines = np.append(np.arange(0, places[-1], 16 * STEP), places[-1])
    bpm = np.diff(lines) / (4 * STEP) * 60 / np.diff(np.interp(lines, places, times))
    tempos = Tempos(lines[:-1], bpm.clip(10, 600).round(1))
    frame = {"tempos": tempos, "meters": Meters.none(), "pickup": 0}
    return retime(score, move, ticks_per_quarter=4 * STEP, **frame)


def _chord_starts(times: Floats) -> Ints:
    """The indexes of the `times` that begin a chord or a note of their own."""
    apart = np.diff(times, prepend=-1.0) > _TOGETHER_SECONDS
    since_first = times - np.maximum.accumulate(np.where(apart, times, -1.0))
    return np.flatnonzero(apart | (np.diff(since_first // _ROLL_SECONDS, prepend=0) > 0))


def _sixteenths(gaps: Floats) -> Ints:
    """Each gap in seconds as a number of sixteenths, at the tempo that suits those around it."""
    octaves = np.log2(gaps[:, None] / _SIXTEENTH_SECONDS)  # (gaps, tempos)
    sizes = np.log2(_LENGTHS)
    nearest = ((sizes[1:] + sizes[:-1]) / 2).searchsorted(octaves)
    misfit = np.minimum((octaves - sizes[nearest]) ** 2, 0.2) + _LENGTH_COSTS[nearest]
    misfit += 0.01 * np.log2(_SIXTEENTH_SECONDS / _USUAL_SECONDS) ** 2
    total = np.vstack([np.zeros(len(_SIXTEENTH_SECONDS)), misfit.cumsum(0)])
    rows = np.arange(len(gaps))
    around = total[np.minimum(rows + _NEIGHBOURS, len(gaps))] - total[(rows - _NEIGHBOURS).clip(0)]
    return np.asarray(_LENGTHS[nearest[rows, around.argmin(1)]])


def _on_beats(lengths: Ints) -> Ints:
    """Where each of `lengths` starts, and the last ends, with the long ones moved onto beats."""
    places = [0]
    for length, following in zip(lengths.tolist(), [*lengths[1:].tolist(), 4], strict=True):
        unit = 4 if following >= 4 else 2 if following >= 2 else 1
        place = (places[-1] + length + (unit - 1) // 2) // unit * unit
        places.append(place if place > places[-1] else place + unit)
    return np.array(places)
