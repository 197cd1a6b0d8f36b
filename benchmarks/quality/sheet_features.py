"""Features of eight bars of a tune or of a progression, by which a forest tells ours from real.

They were fixed before the model was tuned. Tempo, key and octave are hidden, and a window that
comes again in its song counts once, on both sides.
"""

from itertools import groupby

import numpy as np
from realism import entropy, mean

BARS = 8


def tune_windows(sheet, starts):
    """The features of the first track of `sheet` in the eight bars from each tick of `starts`."""
    track, lines, found = sheet.tracks[0], sheet.barlines, {}
    for first in lines.searchsorted(starts):
        if first + BARS >= len(lines):
            continue
        edges = lines[first : first + BARS + 1]
        inside = (track.start >= edges[0]) & (track.start < edges[-1])
        bar = edges.searchsorted(track.start[inside], side="right") - 1
        if len(np.unique(bar)) >= BARS - 2 and inside.sum() >= BARS:
            beat = sheet.ticks_per_quarter * (1.5 if sheet.meter_at(edges[0]).is_compound else 1)
            start, pitch = (track.start[inside] - edges[0]) / beat, track.pitch[inside]
            place = np.round((track.start[inside] - edges[bar]) / beat, 2)
            found[start.tobytes(), pitch.tobytes()] = (
                _range(pitch)
                | _intervals(np.diff(pitch))
                | _contour(pitch)
                | _repetition(pitch, bar, place)
                | _rhythm(start, place, (edges[-1] - edges[0]) / beat)
            )
    return list(found.values())


def _range(pitch):
    return {"range": np.ptp(pitch), "spread": pitch.std(), "pitches": len(np.unique(pitch))}


def _intervals(moves):
    size = np.abs(moves)
    return {
        "repeated notes": mean(size == 0),
        "semitones": mean(size == 1),
        "whole tones": mean(size == 2),
        "thirds": mean(np.isin(size, (3, 4))),
        "fourths and fifths": mean((size >= 5) & (size <= 7)),
        "wider leaps": mean(size > 7),
        "mean interval": size.mean(),
        "widest interval": size.max(),
        "interval entropy": entropy(moves),
    }


def _contour(pitch):
    moves = np.diff(pitch)
    ways = np.sign(moves[moves != 0])
    after_leap = (moves[1:] * moves[:-1] < 0)[np.abs(moves[:-1]) >= 5]
    middle = pitch[len(pitch) // 4 : -len(pitch) // 4]
    return {
        "rising": mean(ways > 0),
        "turns": mean(ways[1:] != ways[:-1]),
        "turn after a leap": mean(after_leap),
        "longest run": max((len(list(run)) for _, run in groupby(ways)), default=0),
        "place of the peak": pitch.argmax() / len(pitch),
        "notes at the peak": mean(pitch == pitch.max()),
        "arch": middle.mean() - pitch.mean(),
        "drift": pitch[len(pitch) // 2 :].mean() - pitch.mean(),
    }


def _repetition(pitch, bar, place):
    rhythms = [tuple(place[bar == n]) for n in np.unique(bar)]
    notes = [(*pitch[bar == n], *place[bar == n]) for n in np.unique(bar)]
    moves = np.diff(pitch).tolist()
    pairs, triples = (list(zip(*(moves[n:] for n in range(size)), strict=False)) for size in (2, 3))
    return {
        "distinct rhythms": len(set(rhythms)) / len(rhythms),
        "distinct bars": len(set(notes)) / len(notes),
        "distinct pairs of intervals": len(set(pairs)) / len(pairs),
        "distinct triples of intervals": len(set(triples)) / len(triples),
        "commonest pitch": np.bincount(pitch).max() / len(pitch),
    }


def _rhythm(start, place, beats):
    gaps = np.round(np.diff(start), 2)
    return {
        "notes a beat": len(start) / beats,
        "off the beat": mean(place % 1 > 0),
        "syncopation": mean((place[:-1] % 1 > 0) & (gaps >= 1)),
        "gap entropy": entropy(gaps),
        "equal gaps": mean(gaps[1:] == gaps[:-1]),
        "long notes": mean(gaps >= 2),
        "longest gap": gaps.max(),
        "notes in the first half": mean(start < beats / 2),
    }


def chord_windows(sections):
    """The features of each eight bars of `sections`: lists of half bars, with C as the tonic."""
    windows = {
        tuple(halves[first : first + 2 * BARS])
        for halves in sections
        for first in range(0, len(halves) - 2 * BARS + 1, 2 * BARS)
    }
    return [_harmony(window) for window in sorted(windows, key=repr) if all(window)]


def _harmony(halves):
    roots = np.array([chord.root for chord in halves])
    chords = [chord for chord, _ in groupby(halves)]
    moves = np.diff([root for root, _ in groupby(roots)]) % 12
    changes = np.diff(roots) != 0
    return {
        **{f"on degree {degree}": mean(roots == degree) for degree in (0, 2, 4, 5, 7, 8, 9, 10)},
        **{f"moves of {size}": mean(moves == size) for size in (2, 5, 7, 10)},
        "moves of a third": mean(np.isin(moves, (3, 4, 8, 9))),
        "chords": len(set(chords)),
        "changes": changes.sum(),
        "changes within a bar": changes[::2].sum(),
        "longest hold": max(len(list(run)) for _, run in groupby(roots)),
        "as two bars before": mean(roots[4:] == roots[:-4]),
        "as four bars before": mean(roots[8:] == roots[:-8]),
        "minor chords": mean([chord.third == 3 for chord in halves]),
        "sevenths": mean([chord.seventh is not None for chord in halves]),
        "inversions": mean([chord.bass is not None for chord in halves]),
        "first root": roots[0],
        "last root": roots[-1],
    }
