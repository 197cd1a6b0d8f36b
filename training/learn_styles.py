"""Write the style `game`, from the band songs of the train split that have a whole rhythm section.

It takes the accompaniments of the most regular ones. Run: python training/learn_styles.py DATA
"""

import csv
import sys
import warnings
from pathlib import Path

import descant
from descant.arranging.learning import accompaniment_of, learn_style
from descant.arranging.style_text import FOLDER, SUFFIX

PATH = FOLDER / f"game{SUFFIX}"
LINE_UPS, LEAST_BARS = 24, 24
SOURCES = tuple(
    f"band/{name}" for name in ("freedoom", "blasphemer", "cc0", "easyrpg", "tanner", "gb_studio")
)
SLOWEST, FASTEST = 96, 170
LEARNED_LINES = ("#", "meters:", "tempo:")
CREDIT = "# The line-ups are learned by training/learn_styles.py from game music; see CREDITS.md."


def suits(song):
    """Whether a song is long enough to learn from, and has chords, a bass and a plain drum kit."""
    grooves = [
        line for role, text in song.parts if role == "drums" for line in text.splitlines()
        if line.startswith("groove")
    ]  # fmt: skip
    has_kit = all("kick" in line and "snare" in line and "tom" not in line for line in grooves)
    is_whole = {"chords", "bass", "drums"} <= song.roles and song.bars >= LEAST_BARS
    return has_kit and is_whole and SLOWEST <= song.tempo <= FASTEST


def main(data):
    with open(data / "MANIFEST.csv", encoding="utf-8") as file:
        train = [row["file"] for row in csv.DictReader(file) if row["split"] == "train"]
    songs = []
    for name in (name for name in train if name.startswith(SOURCES)):
        try:
            songs.append(accompaniment_of(descant.read(data / name)))
        except descant.DescantError as error:
            print(f"left out {name}: {error}")
    songs = sorted(filter(suits, songs), key=lambda song: -song.regularity)
    # The settings that were written for the style stay.
    head = PATH.read_text().partition("\n[line-up")[0].splitlines()
    written = [line for line in head if not line.startswith(LEARNED_LINES)]
    header = "\n".join([CREDIT, *written])
    PATH.write_text(learn_style("game", songs[:LINE_UPS], header).text)
    print(f"{min(LINE_UPS, len(songs))} of {len(songs)} suitable songs")


if __name__ == "__main__":
    warnings.simplefilter("ignore", descant.DescantWarning)
    main(Path(sys.argv[1]))
