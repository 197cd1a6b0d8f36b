"""The band model: whole processes, each the best of several turns with its peer."""

import sys
import tempfile
from pathlib import Path

from harness import DATA, DESCANT, IMPORT_TORCH, compare, figure, process, race

READ_WITH_PRETTY_MIDI = """
import contextlib, pathlib, sys, pretty_midi
for path in pathlib.Path(sys.argv[1]).rglob("*.mid"):
    with contextlib.suppress(Exception):
        pretty_midi.PrettyMIDI(str(path))
"""


def main():
    with tempfile.TemporaryDirectory() as folder:
        song, model = Path(folder, "song.mid"), Path(folder, "band.descant")
        songs = [
            process(DESCANT, "generate", "--seconds", "180", "--seed", str(seed), "-o", song)
            for seed in range(5)
        ]
        *ours, torch = race(*songs, process(*IMPORT_TORCH))
        compare(
            "A three-minute song to MIDI, median of five seeds",
            sorted(ours)[2],
            "import torch",
            torch,
            3,
        )

        ours, theirs = race(
            process(DESCANT, "train", "band", DATA / "band", "-o", model),
            process(sys.executable, "-c", READ_WITH_PRETTY_MIDI, DATA / "band"),
            rounds=2,
        )
        compare("Train on `band/`", ours, "pretty_midi reading it", theirs, 1)

        everything = [DATA / name for name in ("band", "drums", "classical", "piano")]
        peak = process(DESCANT, "train", "band", *everything, "-o", model)()
        figure("Peak memory: train `band` on all the data", f"{peak:.0f} MB", "under 1 GB")


if __name__ == "__main__":
    main()
