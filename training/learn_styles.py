"""Write the styles `game` and `ambient`, from the train songs that styles.csv labels so.

Each takes the accompaniments of its most regular songs. Run: python training/learn_styles.py DATA
"""

import csv
import sys
from pathlib import Path

import descant
from descant.arranging.learning import accompaniment_of, learn_style
from descant.arranging.style_text import FOLDER, SUFFIX

LINE_UPS, LEAST_BARS = 16, 16
CREDIT = "# Learned by training/learn_styles.py from openly licensed game music; see CREDITS.md."
# For each style: its settings, the roles that a song must have, and its tempos.
STYLES = {
    "game": (
        "about: Driving bands of game soundtracks, each with the patterns of one song.\n"
        "reverb: 40\nlooseness: 1",
        {"chords", "bass", "drums"},
        (96, 170),
    ),
    "ambient": (
        "about: Slow, spacious bands of game soundtracks, each with the patterns of one song.\n"
        "intros: solo, build\nendings: hold, slow\ndynamics: -8\nreverb: 80\nlooseness: 1",
        {"pad", "bass"},
        (56, 125),
    ),
}


def rows(path):
    with open(path, encoding="utf-8") as file:
        return list(csv.DictReader(file))


def main(data):
    train = {row["file"] for row in rows(data / "MANIFEST.csv") if row["split"] == "train"}
    labelled = rows(Path(__file__).with_name("styles.csv"))
    for name, (header, roles, (slowest, fastest)) in STYLES.items():
        songs = []
        for file in (r["file"] for r in labelled if r["style"] == name and r["file"] in train):
            if file.startswith("band/"):
                try:
                    songs.append(accompaniment_of(descant.read(data / file)))
                except descant.DescantError:
                    continue
        songs = [s for s in songs if roles <= s.roles and slowest <= s.tempo <= fastest]
        songs = [song for song in songs if song.bars >= LEAST_BARS]
        songs.sort(key=lambda song: -song.regularity)
        style = learn_style(name, songs[:LINE_UPS], f"{CREDIT}\n{header}")
        (FOLDER / f"{name}{SUFFIX}").write_text(style.text)
        print(f"{name}: {len(style.line_ups)} of {len(songs)} songs")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
