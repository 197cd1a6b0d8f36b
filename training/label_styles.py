"""Write styles.csv: a style for each file of the training data, none of which names its genre.

The labels are model-labelled. A language model wrote these rules from the notes and instruments
of the train and valid songs, without hearing them. Run: python training/label_styles.py DATA
"""

import csv
import sys
from pathlib import Path

import numpy as np

import descant

ROCK_GROOVES = ("rock", "punk", "blues", "country")


def band_style(score):
    """Rock has a beat and loud guitars, ambient is slow or has hardly a beat, the rest is game."""
    seconds = max(score.seconds, 1)
    drums = sum(len(np.unique(track.start)) for track in score.tracks if track.is_drum) / seconds
    pitched = [track for track in score.tracks if not track.is_drum]
    guitars = [track for track in pitched if track.program in (29, 30)]

    def bars(tracks):
        starts = np.concatenate([np.zeros(0, int), *(track.start for track in tracks)])
        return len(np.unique(score.bar_at(starts)))

    if drums >= 1 and bars(guitars) >= 0.4 * score.bars:
        return "rock"
    pace = len(np.unique(score.all_notes(drums=False)[:, 0])) / seconds
    calm = drums < 3.2 and pace < 4.2 and bars(guitars) < 0.2 * score.bars
    return "ambient" if calm and seconds > 40 else "game"


def main(data):
    with open(data / "drums" / "info.csv", encoding="utf-8") as file:
        grooves = {f"drums/{row['file']}": row["style"] for row in csv.DictReader(file)}
    with open(data / "MANIFEST.csv", encoding="utf-8") as file:
        names = [row["file"] for row in csv.DictReader(file)]
    with open(Path(__file__).with_name("styles.csv"), "w", encoding="utf-8", newline="") as file:
        out = csv.writer(file, lineterminator="\n")
        out.writerow(["file", "style"])
        for name in names:
            folder = name.split("/")[0]
            if folder == "band":
                out.writerow([name, band_style(descant.read(data / name))])
            elif folder == "drums":
                out.writerow([name, "rock" if grooves[name].startswith(ROCK_GROOVES) else "game"])
            elif folder in ("classical", "piano"):
                out.writerow([name, folder])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
