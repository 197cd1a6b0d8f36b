"""Ninety-six bars arranged, beside Debian's mma. CPU time: the best of several turns each."""

import subprocess
import sys
import tempfile
from pathlib import Path

from harness import DESCANT, IMPORT_TORCH, compare, figure, usage

BARS = ["Cmaj7", "Am7", "Dm7", "G7", "Em7", "A7", "Dm7 G7", "C6"]
BARS += ["Fmaj7", "Fm6", "Em7", "A7", "D7", "Dm7", "G7sus4", "G7"]
ROUNDS = 6
GROOVES = {"jazz": "Swing", "bossa": "BossaNova", "rock": "BasicRock", "folk": "Folk"}  # mma's
# The first call in a new process, after the imports: nothing is cached. It too writes a MIDI file.
FIRST_CALL = """
import sys, time, descant, descant.jobs.arrange, descant.formats.midi, numpy.ma
time.sleep(0.3)  # OpenBLAS's threads spin for a while after NumPy's import, and would be counted
start = time.process_time()
song = descant.arrange(chords=sys.argv[1], style=sys.argv[2], form=sys.argv[3], seed=1, output=sys.argv[4])
assert song.bars == 96
print(time.process_time() - start)
"""  # noqa: E501


def first_call(*arguments):
    return float(subprocess.check_output([sys.executable, "-c", FIRST_CALL, *arguments]))


def main():
    chords, form = " | ".join(BARS), f"verse x{ROUNDS}"
    torch = min(usage(*IMPORT_TORCH)[0] for _ in range(3))
    with tempfile.TemporaryDirectory() as folder:
        chart, song = Path(folder, "chart.mma"), Path(folder, "song.mid")
        for style, groove in GROOVES.items():
            lines = [f"{n} {bar.replace(' ', ' / ')}" for n, bar in enumerate(BARS * ROUNDS, 1)]
            chart.write_text("\n".join([f"Groove {groove}", *lines, ""]))
            command = [DESCANT, "arrange", "--chords", chords, "--style", style, "--form", form]
            turns = [
                (
                    first_call(chords, style, form, song),
                    usage("mma", chart)[0],
                    *usage(*command, "--seed", "1", "-o", song),
                )
                for _ in range(5)
            ]
            call, mma, whole, memory = map(min, zip(*turns, strict=True))
            compare(f"96 bars of {style}, library call", call, "mma", mma, 2)
            compare(f"96 bars of {style}, whole command", whole, "import torch", torch, 3)
            figure(f"Peak memory: 96 bars of {style}", f"{memory:.0f} MB", "under 200 MB")


if __name__ == "__main__":
    main()
