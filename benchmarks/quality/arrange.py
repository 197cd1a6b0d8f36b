"""The promises of `arrange` on the valid and test lead sheets in every style, and how near
`--like` comes to its song. Run: python benchmarks/quality/arrange.py [promises|like] [SPLIT...]
"""

import csv
import sys
import warnings
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))
sys.path.insert(0, str(Path(__file__).parents[2]))
from harness import DATA, data_files

import descant
from descant.arranging.catalog import style_names
from descant.arranging.tune import melody_index
from descant.measures.copy_guard import CopyGuard
from descant.measures.fingerprint import line, runs
from descant.score import quantize, rescale
from descant.score.lead_sheet import LeadSheet
from descant.theory import find_roles
from tests.arranging import promises

CHORDS = "C | Am | F | G | Em | Am | Dm G | C"
STEPS = 12  # to a quarter


def check_promises(splits):
    with open(DATA / "leadsheets" / "MANIFEST.csv", encoding="utf-8") as file:
        names = [row["file"] for row in csv.DictReader(file) if row["split"] in splits]
    breaches, songs = Counter(), 0
    for seed, name in enumerate(names):
        tune = descant.read(DATA / "leadsheets" / name)
        for style in style_names():
            song = descant.arrange(tune, style=style, seed=seed)
            found = {check.__name__: check(song) for check in promises.CHECKS}
            found["melody_changes"] = promises.melody_changes(song, tune)
            songs += 1
            for check, places in found.items():
                breaches[check] += bool(places)
                if places:
                    print(f"{name} in {style}, seed {seed}: {check} {places[:3]}")
    print(f"Of {songs} songs ({len(names)} sheets), with a breach: {dict(breaches)}")


def profiles(score, lead):
    """For drums, bass and comping: the onsets at each place in the bar, by drum or role."""
    score = quantize(rescale(score, 480))
    rows = {"drums": np.zeros((128, 8 * STEPS)), "pitched": np.zeros((2, 8 * STEPS))}
    for index, (track, role) in enumerate(zip(score.tracks, find_roles(score), strict=True)):
        named = track.name.split(" ")[0].lower() if score.calibrated else ""
        role = named if named in ("bass", "chords", "pad") else role
        if index == lead or role in ("lead", "counter") or not len(track):
            continue
        start = track.start if track.is_drum else np.unique(track.start)
        lines = score.barlines[(score.barlines.searchsorted(start, "right") - 1)]
        place = ((start - lines) * STEPS // 480).clip(max=8 * STEPS - 1)
        if track.is_drum:
            np.add.at(rows["drums"], (track.pitch, place), 1)
        else:
            np.add.at(rows["pitched"], (int(role != "bass"), place), 1)
    for same in ((35, 36), (40, 38), (59, 51)):
        rows["drums"][same[1]] += rows["drums"][same[0]]
        rows["drums"][same[0]] = 0
    rows["pitched"] /= np.linalg.norm(rows["pitched"], axis=1, keepdims=True) + 1e-9
    return {name: row.ravel() / (np.linalg.norm(row) + 1e-9) for name, row in rows.items()}


def check_like(splits):
    sources, results, refused, copies, fitting = [], [], 0, 0, []
    for path in (path for split in splits for path in data_files("band/", split=split)):
        source = descant.read(path)
        try:
            song = descant.arrange(chords=CHORDS, like=source, form="verse verse verse", seed=1)
        except descant.DescantError:
            refused += 1
            continue
        lead = melody_index(source)
        sources.append(profiles(source, lead))
        results.append(profiles(song, None))
        if lead is not None:
            tune = line(source.tracks[lead], source.ticks_per_quarter)[1]
            guard = CopyGuard.of([runs(tune, 17)])
            lines = (line(track, 480)[1] for track in song.tracks if not track.is_drum)
            copies += any(guard.copies(pitches).any() for pitches in lines)
        notes = song.all_notes(drums=False)
        harmony = LeadSheet(song).harmony
        rows = song.chords.row_at(notes[:, 0] + 15)
        inside = [
            p % 12 in harmony[row].chord.pitch_classes
            for p, row in zip(notes[:, 2], rows, strict=True)
        ]
        fitting.append(np.average(inside, weights=notes[:, 1] - notes[:, 0]))
    for name, label in (("drums", "drums"), ("pitched", "bass and comping")):
        own, made = (np.array([each[name] for each in side]) for side in (sources, results))
        has_part = own.any(axis=1)
        likeness = made @ own.T
        others = (likeness - 2 * np.eye(len(own))).max(axis=1)
        nearest = (likeness.diagonal() > others)[has_part]
        print(f"Nearest to its own song in {label}: {nearest.mean():.0%} of {len(nearest)}")
    print(f"Time on chord tones: median {np.median(fitting):.0%}, least {min(fitting):.0%}")
    print(f"Songs that copy 17 notes of the tune: {copies}. Refused: {refused}.")


if __name__ == "__main__":
    warnings.simplefilter("ignore", descant.DescantWarning)
    which, splits = sys.argv[1:2], sys.argv[2:]
    if which != ["like"]:
        check_promises(splits or ["valid", "test"])
    if which != ["promises"]:
        check_like(splits or ["test"])
