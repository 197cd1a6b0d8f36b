"""Write the arranger's levels.csv: how loud each instrument of the small soundfont is.

Each plays a few quarter notes around a low, a middle and a high pitch. Run it with no arguments.
"""

import numpy as np

from descant import audio
from descant.arranging.mix import LEVEL_PITCHES, LEVELS
from descant.audio.fonts import small_soundfont
from descant.score import Score, Track


def level(program, pitch):
    notes = [(n * 480, n * 480 + 470, pitch + step, 100) for n, step in enumerate((-2, 3, 0, 5))]
    score = Score([Track.of(notes, program=program)])
    return max(audio.loudness(audio.play(score, soundfont=small_soundfont())), -60)


if __name__ == "__main__":
    levels = [[level(program, pitch) for pitch in LEVEL_PITCHES] for program in range(128)]
    header = f"LUFS of each program at velocity and volume 100, around pitches {LEVEL_PITCHES}"
    np.savetxt(LEVELS, levels, "%.0f", ",", header=header)
