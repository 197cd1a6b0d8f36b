"""A rule-based rock beat whose kick follows the riff's bass."""

import numpy as np

from descant.encodings.steps import SIXTEENTHS, Array
from descant.models.riff.fields import BASS, BASS_PITCH, STRIKE
from descant.score import Meter, Track
from descant.score.general_midi import (
    CLOSED_HI_HAT,
    CRASH,
    HIGH_MID_TOM,
    KICK,
    LOW_FLOOR_TOM,
    LOW_TOM,
    RIDE,
    SNARE,
)

_FILL = np.array([SNARE, HIGH_MID_TOM, LOW_TOM, LOW_FLOOR_TOM])
_SHORTEST_FINAL_CHORD = 6  # sixteenths that the last chord must ring for the drums to stop with it


def drums_for(fields: Array, places: Array, meter: Meter, step_ticks: int) -> Track:
    """Kick with the bass, snare on the backbeat, and a fill into a crash every four bars.

    The cymbal changes every eight bars.
    """
    within, length, bar = places.T
    bar, steps = bar - bar[0], np.arange(len(fields))
    beats = meter.beat_starts(SIXTEENTHS)
    is_waltz = meter.beats == 3 and set(meter.groups) == {1}
    snare = np.isin(within, beats[2:] if is_waltz else beats[1::2])

    struck = fields[:, BASS] == STRIKE
    accented = ~np.roll(struck, 1) | (np.diff(fields[:, BASS_PITCH], prepend=0) != 0)
    kick = ((struck & (accented | np.isin(within, beats))) | (within == 0)) & ~snare

    left = length - within
    after_last_onset = steps >= struck.nonzero()[0].max(initial=0)
    final_chord = after_last_onset & (
        after_last_onset.sum() >= _SHORTEST_FINAL_CHORD
    )  # a last chord that is left to ring
    fill = (bar % 4 == 3) & (bar < bar[-1]) & (left <= np.where(bar % 8 == 7, 4, 2))
    crash = ((within == 0) & (bar % 4 == 0) & ~final_chord) | (final_chord & struck)
    keeps_time = ~fill & ~final_chord
    hits: list[tuple[Array, Array | int]] = [
        ((kick & keeps_time) | crash, KICK),
        (snare & keeps_time, SNARE),
        ((within % 2 == 0) & keeps_time & ~crash, np.where(bar // 8 % 2, RIDE, CLOSED_HI_HAT)),
        (crash, CRASH),
        (fill, _FILL[-left % 4]),
    ]
    start = np.concatenate([steps[when] for when, _ in hits]) * step_ticks
    pitch = np.concatenate([np.broadcast_to(drum, when.shape)[when] for when, drum in hits])
    velocity = np.full(len(start), 80)
    return Track(
        start, start + max(step_ticks // 2, 1), pitch, velocity, name="Drums", is_drum=True
    )
