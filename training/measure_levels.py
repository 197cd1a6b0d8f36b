"""Write the arranger's tables of how much energy a note has in the small soundfont.

Run it with no arguments. It takes under a minute.
"""

import numpy as np

from descant import audio
from descant.arranging import levels
from descant.audio.fonts import small_soundfont
from descant.audio.loudness import weighted_powers
from descant.score import Controls, Score, Track
from descant.score.controllers import REVERB

TICKS_A_SECOND, STEP_SECONDS = 960, 0.1
SILENT = -70


def energy(pitches, seconds, **settings):
    """Decibels of the mean energy of notes at `pitches`, which sound together."""
    notes = [(0, round(seconds * TICKS_A_SECOND), pitch, 100) for pitch in pitches]
    track = Track.of(notes, controls=Controls.of((0, REVERB, 0)), **settings)
    powers = weighted_powers(audio.play(Score([track]), soundfont=small_soundfont()))
    return max(10 * np.log10(powers.sum() * STEP_SECONDS / len(pitches) + 1e-12), SILENT)


if __name__ == "__main__":
    grid = [(pitch, seconds) for pitch in levels.PITCHES for seconds in levels.SECONDS]
    pitched = [
        [energy([pitch - 3, pitch + 3], seconds, program=program) for pitch, seconds in grid]
        for program in range(128)
    ]
    header = f"Each program, at pitches {levels.PITCHES} and for each at {levels.SECONDS} seconds"
    np.savetxt(levels.PITCHED_TABLE, pitched, "%.0f", ",", header=header)
    drums = [energy([pitch], 0.1, is_drum=True) for pitch in range(128)]
    np.savetxt(levels.DRUM_TABLE, [drums], "%.0f", ",", header="Each key of the standard kit")
