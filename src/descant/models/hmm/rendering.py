"""Rendering of a state sequence as notes, with dynamics and sustained chords."""

from collections.abc import Sequence

import numpy as np

from descant.models.hmm.composing import Event
from descant.models.hmm.elements import QUARTER, Elements
from descant.models.hmm.pattern import CHORD, REST
from descant.score import Ints, Track

TICKS = 480 // QUARTER
_NAME = "Piano"
_OWN_VELOCITY = 0.25  # weight of a state's own velocity; its neighbours' mean has the rest
_SWELL, _ACCENT = 1.5, 4  # velocity for a semitone of contour, and for falling on a beat
_INNER_VOICE = 0.8  # of the top note's velocity
_SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1])


def as_learned(elements: Elements) -> tuple[Track, int]:
    """`elements` in turn, just as they are, and the tick at which they end."""
    return _in_turn(elements, elements.lengths, elements.velocities.repeat(elements.sizes))


def perform(states: Elements, events: Sequence[Event], *, hold: bool) -> tuple[Track, int]:
    """`events` in turn, and the tick at which they end.

    Their learned dynamics are evened out and swell with the line, and the top note stands out.
    With `hold`, the lower notes of a chord sound on under the melody that follows.
    """
    elements = states[np.array([event.state for event in events])]
    targets = [event.target for event in events]
    sounding = elements.sizes > 0
    around, weight = (
        np.convolve(values, _SMOOTHING)[3:-3]
        for values in (elements.velocities * sounding, sounding)
    )
    shaping = np.array(
        [_SWELL * target.height + _ACCENT * target.on_beat - 3 for target in targets]
    )
    smoothed = (1 - _OWN_VELOCITY) * around / weight.clip(1)
    levels = _OWN_VELOCITY * elements.velocities + smoothed + shaping
    under = elements.pitches < elements.tops.repeat(elements.sizes)
    velocities = levels.repeat(elements.sizes) * np.where(under, _INNER_VOICE, 1)
    lengths = np.array([target.length for target in targets])
    track, end_tick = _in_turn(elements, lengths, velocities.round().astype(np.int64))
    if not hold:
        return track, end_tick

    ends, finishes = track.end.copy(), (lengths.cumsum() * TICKS).tolist()
    owner = np.arange(len(targets)).repeat(elements.sizes)
    for note in np.flatnonzero(under).tolist():
        for later in range(owner[note] + 1, len(targets)):
            target, room = targets[later], elements.basses[later] - elements.pitches[note]
            if target.opens_chord or (
                target.type != REST and room < (5 if target.type == CHORD else 3)
            ):
                break
            ends[note] = finishes[later]
    return track.replace(end=ends), end_tick


def _in_turn(elements: Elements, lengths: Ints, velocities: Ints) -> tuple[Track, int]:
    ends = lengths.cumsum() * TICKS
    start, end = ((ticks).repeat(elements.sizes) for ticks in (ends - lengths * TICKS, ends))
    return Track(start, end, elements.pitches, velocities.clip(1, 127), name=_NAME), int(ends[-1])
