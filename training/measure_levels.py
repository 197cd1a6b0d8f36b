"""Write the band model's levels.csv: how loud each instrument of the default soundfont is.

Each plays a few quarter notes around a low, a middle and a high pitch. Run it with no arguments.
"""

from pathlib import Path

import numpy as np

import descant
from descant import audio
from descant.score import Score, Track

PITCHES = (36, 57, 78)
TABLE = Path(descant.__file__).parent / "models" / "band" / "levels.csv"


def level(program, pitch):
    notes = [(n * 480, n * 480 + 470, pitch + step, 100) for n, step in enumerate((-2, 3, 0, 5))]
    return max(audio.loudness(audio.play(Score([Track.of(notes, program=program)]))), -60)


if __name__ == "__main__":
    levels = [[level(program, pitch) for pitch in PITCHES] for program in range(128)]
    header = f"LUFS of each program at velocity and volume 100, around pitches {PITCHES}"
    np.savetxt(TABLE, levels, "%.0f", ",", header=header)
