"""Harmonizing, as a whole process, beside a bare `import torch`.

The melody is the sopranos of the JSB validation chorales, joined and cut to 16, 128 and 512 bars
of 4/4, and goes from a MIDI file to a MIDI file. Time is linear if a bar costs the same from 16 to
128 bars as from 128 to 512.
"""

import tempfile
from pathlib import Path

from harness import DATA, DESCANT, IMPORT_TORCH, compare, figure, process, race

import descant
from descant import formats
from descant.score import cut, join

LENGTHS = (16, 128, 512)


def main():
    path = DATA / "chorales" / "Jsb16thSeparated.json"
    chorales = [p.score for p in formats.parse(path.read_bytes(), path.name) if p.split == "valid"]
    tune = join([score.replace(tracks=score.tracks[:1]) for score in chorales])
    with tempfile.TemporaryDirectory() as name:
        jobs = []
        for bars in LENGTHS:
            melody, choir = Path(name) / f"{bars}.mid", Path(name) / "choir.mid"
            descant.write(cut(tune, 0, 4 * bars * tune.ticks_per_quarter), melody)
            jobs.append(process(DESCANT, "harmonize", melody, "-o", choir, "--seed", "1"))
        short, torch = race(jobs[0], process(*IMPORT_TORCH), rounds=5)
        compare("Harmonize 16 bars to MIDI, whole process", short, "import torch", torch, 2)
        figure("Harmonize 16 bars, peak memory", f"{jobs[0]():.0f} MB", "under 300 MB")
        times = [short, *race(*jobs[1:], rounds=2)]
    rates = [(times[i + 1] - times[i]) / (LENGTHS[i + 1] - LENGTHS[i]) for i in (0, 1)]
    value = " and ".join(f"{1000 * rate:.1f} ms" for rate in rates)
    figure("Harmonize, a further bar up to 128 and up to 512 bars", value, "linear")


if __name__ == "__main__":
    main()
