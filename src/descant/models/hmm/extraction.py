"""Extraction of one sequence of rests, notes and chords from all pitched tracks of a score."""

from dataclasses import dataclass, replace

import numpy as np

from descant.models.hmm.elements import HIGHEST, LENGTHS, LOWEST, QUARTER, Elements
from descant.score import Bools, Ints, Key, Score, Track, apply_pedal, quantize
from descant.theory import find_key, has_grid, semitones_to
from descant.theory.pulse import follow_pulse

_BOUNDS = np.sqrt(LENGTHS[1:] * LENGTHS[:-1])


@dataclass(frozen=True)
class ElementSequence:
    """The elements of a piece in turn, which are first in their bar, its tempo and its key."""

    elements: Elements
    opens_bar: Bools
    tempo: float
    key: Key

    def in_key(self, key: Key) -> Elements:
        """The elements, moved to the signature of `key`."""
        return replace(self.elements, pitches=self.elements.pitches + semitones_to(self.key, key))


def extract_elements(score: Score) -> ElementSequence | None:
    """The elements of `score`, or None if it has no pitched notes.

    All that is struck at once, in any track, is one element, and lasts until the next is struck.
    Where all falls silent before that, a rest comes between.
    """
    pitched = [track for track in score.tracks if len(track) and not track.is_drum]
    if not pitched:
        return None
    key = find_key(score)
    start, end, pitch, velocity, _ = apply_pedal(score.replace(tracks=pitched)).all_notes().T
    score = score.replace(tracks=[Track(start, end, pitch, velocity)])
    shortest_rest = QUARTER // 4
    if not has_grid(score):
        score, shortest_rest = quantize(follow_pulse(score), 4), QUARTER // 2
    else:
        exact = start * QUARTER % score.ticks_per_quarter == 0
        score = quantize(score, (8, 6) if exact.mean() > 0.9 else (4, 3))
    start, end, pitch, velocity = score.tracks[0].notes.T
    start, end = (ticks * QUARTER // score.ticks_per_quarter for ticks in (start, end))

    _, kept = np.unique(start * 128 + _in_range(pitch), return_index=True)
    silence = np.maximum.accumulate(end)[start.searchsorted(start[kept], "right") - 1]
    start, pitch, velocity = start[kept], _in_range(pitch)[kept], velocity[kept]
    first = np.flatnonzero(np.diff(start, prepend=-1))
    onsets, sizes = start[first], np.diff(first, append=len(start))
    silence = np.append(0, silence[first])
    following = np.append(onsets, score.end_tick * QUARTER // score.ticks_per_quarter)
    rests = np.flatnonzero(following - silence >= shortest_rest)

    times = np.insert(onsets, rests, silence[rests])
    lengths = LENGTHS[_BOUNDS.searchsorted(np.diff(times, append=following[-1]))]
    loudness = np.insert(np.add.reduceat(velocity, first) // sizes, rests, 0)
    bars = score.bar_at(times * score.ticks_per_quarter // QUARTER)
    elements = Elements(np.insert(sizes, rests, 0), pitch, lengths, loudness)
    return ElementSequence(elements, np.diff(bars, prepend=-1) > 0, _usual_tempo(score), key)


def _in_range(pitches: Ints) -> Ints:
    """`pitches`, with those far outside a piano moved in by octaves, to leave room for any key."""
    below, above = (LOWEST + 6 - pitches).clip(0), (pitches - HIGHEST + 6).clip(0)
    return np.asarray(pitches + 12 * ((below + 11) // 12 - (above + 11) // 12))


def _usual_tempo(score: Score) -> float:
    starts = np.sort(score.tempos.bpm[score.tempos.row_at(score.tracks[0].start)])
    return float(starts[len(starts) // 2])
