"""The networks' representation of four voices: a symbol for each voice at each sixteenth."""

import numpy as np
from numpy.typing import ArrayLike

from descant import limits
from descant.errors import DescantError
from descant.score import Ints, Score
from descant.theory.voices import four_voices, pitches_at

VERSION = 2
"""Of the networks in a model file. Those of version 1 keep no histograms of pitches."""
STEPS_A_BEAT = 4
REST = 0
SYMBOLS = 64
"""Silence, and then the pitches from `LOWEST` up."""
LOWEST = 29
HIGHEST = LOWEST + SYMBOLS - 2
LAGS = 96
"""How many beats back the recurrent network looks for music to repeat."""
NOTHING = SYMBOLS
"""The symbol at a lag that reaches before the start of the piece."""
DECAYS = (0.5, 0.8, 0.95)
"""The decay, per step, of each running mean of how well a lag matches."""
USAGE_DECAYS = (0.85, 0.97, 0.997)
"""The same for the histograms of pitches, which span about two beats, a phrase and a piece."""
AHEAD = 96
"""The width of the look-ahead encoding of the given voices."""
WINDOW = 64
"""The steps that the feedforward network takes at once."""
GUARDS = "copy_guards/"
"""The prefix of the copy guards' names in a model file."""
CYCLE = 48
"""Steps are counted in a cycle that holds bars of three and of four beats."""


def to_symbols(pitches: ArrayLike) -> Ints:
    """Symbols of MIDI pitches, where -1 is silence. Those out of range move in by octaves.

    >>> to_symbols([-1, 29, 60, 17, 103]).tolist()
    [0, 1, 32, 1, 63]
    """
    pitch = np.asarray(pitches, np.int64)
    inside = np.clip(pitch, LOWEST + (pitch - LOWEST) % 12, HIGHEST - (HIGHEST - pitch) % 12)
    return np.where(pitch < 0, REST, inside - LOWEST + 1)


def to_grid(score: Score) -> Ints:
    """The symbols (steps, 4) of a four-part score, soprano first. Step 0 is on a beat."""
    voices = four_voices(score)
    step = score.ticks_per_quarter / STEPS_A_BEAT
    first = -(-score.pickup % score.ticks_per_quarter)
    if (score.end_tick - first) / step > limits.NOTES:
        raise DescantError(f"it lasts over {limits.NOTES:,} sixteenths, the limit. Split it.")
    middles = np.arange(first + step / 2, max(score.end_tick, first + step), step)
    return to_symbols(np.stack([pitches_at(voice.line, middles) for voice in voices], 1))
