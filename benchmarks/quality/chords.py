"""How many chords of a known chart `find_chords` hears in a backing track made from it.

    python benchmarks/quality/chords.py [SPLIT]

Debian's `mma` plays charts of the McGill Billboard Project and of the lead sheets, cut down to
triads and seventh chords, in the main groove of each style of its standard library. Alternate
styles belong to the splits "train", on which the finder is tuned, and "test", the default. So do
the charts. A half bar counts as whole if its root and quality are right.
"""

import csv
import re
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

import descant
from descant.score import Chord, Meters, chord_or_none, parse_chord
from descant.theory import SEVENTHS, TRIADS, find_chords

sys.path.append(str(Path(__file__).parents[1]))
from harness import DATA

LIBRARY = Path("/usr/share/mma/lib/stdlib")
BARS, CHARTS_A_GROOVE = 32, 6
PLAIN = ("", "m", "dim", "aug", "7", "maj7", "m7", "m7b5", "dim7")
MMA_NAMES = {"maj7": "M7", "dim": "mb5"}  # its "dim" is a diminished seventh


def plain(chord):
    """`chord` without its bass, sixth and tensions, or its triad if that is still not plain."""
    core = {0, chord.third, chord.fifth, chord.seventh} - {None}
    same = (quality for quality in PLAIN if set(Chord(0, quality).intervals) == core)
    return Chord(chord.root, next(same, chord.triad.quality))


def files(folder, split):
    with open(DATA / folder / "MANIFEST.csv", encoding="utf-8") as file:
        return [
            DATA / folder / row["file"] for row in csv.DictReader(file) if row["split"] == split
        ]


def lead_sheet_chart(path):
    """The chord of each half bar."""
    sheet = descant.read(path)
    lines = sheet.barlines[1 - sheet.first_bar :]
    halves = np.column_stack([lines[:-1], (lines[:-1] + lines[1:]) // 2]).ravel()
    rows = sheet.chords.row_at(halves)
    return [chord_or_none(sheet.chords.text[row]) if row >= 0 else None for row in rows]


def billboard_chart(path):
    halves = []
    for bar in re.findall(r"(?<=\|)[^|\n]+(?=\|)", path.read_text(encoding="utf-8")):
        if named := re.findall(r"([A-G][#b]?):(\w+)", bar):
            for root, quality in (named[0], named[len(named) // 2]):
                quality = {"hdim7": "m7b5", "maj6": "6", "1": "5"}.get(quality, quality)
                halves.append(parse_chord(root + quality))
    return halves


def charts(split):
    """Charts from the two sources in turn, as bars of two chords."""
    hits = [path for path in files("chords", split) if path.parent.name == "billboard"]
    sheets = [lead_sheet_chart(path) for path in files("leadsheets", split)]
    for index, path in enumerate(hits):
        for halves in (billboard_chart(path), sheets[index % len(sheets)]):
            bars = [bar for bar in zip(halves[::2], halves[1::2], strict=True) if all(bar)]
            if len(bars) >= BARS // 2:
                yield [tuple(map(plain, bar)) for bar in bars[:BARS]]


def grooves(split):
    """The first groove, intros apart, of every other style."""
    styles = [
        path for path in sorted(LIBRARY.glob("*.mma")) if not re.match("metro|none", path.name)
    ]
    texts = [path.read_text(encoding="latin-1") for path in styles[split == "test" :: 2]]
    defined = [re.findall(r"^\s*DefGroove\s+(\S+)", text, re.I | re.M) for text in texts]
    return [next(name for name in names if "intro" not in name.lower()) for names in defined]


def played(chart, groove, folder):
    """The backing track, and the chart as played: a bar has one chord unless it has four beats.

    `mma` counts every beat as a quarter whatever meter it writes, so the meter is set from a mark.
    """

    def render(bars):
        lines = ["RndSeed 1", "Tempo 120", f"Groove {groove}", bars[0], "MidiMark two", *bars[1:]]
        (folder / "song.mma").write_text("\n".join(lines) + "\n", encoding="utf-8")
        subprocess.run(["mma", "song.mma"], cwd=folder, check=True, capture_output=True)
        song = descant.read(folder / "song.mid")
        beats = int(song.markers.tick[-1]) // song.ticks_per_quarter
        return song.replace(meters=Meters.of((0, beats, 4)), pickup=0)

    def name(chord):
        return str(Chord(chord.root)) + MMA_NAMES.get(chord.quality, chord.quality)

    song = render([name(first) for first, _ in chart])
    if song.meter_at(0) != (4, 4):
        return song, [first for first, _ in chart for _ in range(2)]
    bars = [name(first) + f" {name(second)}@3" * (second != first) for first, second in chart]
    return render(bars), [chord for bar in chart for chord in bar]


def cases(split):
    """Rows of a groove, its track, and the tick and the chord of each half bar."""
    pool = list(charts(split))
    with tempfile.TemporaryDirectory() as folder:
        for number, groove in enumerate(grooves(split)):
            for index in range(number * CHARTS_A_GROOVE, (number + 1) * CHARTS_A_GROOVE):
                song, chords = played(pool[index % len(pool)], groove, Path(folder))
                bar = song.meter_at(0).bar_length(song.ticks_per_quarter)
                yield groove, song, np.arange(len(chords)) * bar // 2, chords


def main():
    split = (sys.argv[1:] or ["test"])[0]
    counts = {"SEVENTHS": Counter(), "TRIADS": Counter()}
    names = set()
    for groove, song, ticks, chords in cases(split):
        names.add(groove)
        for count, vocabulary in zip(counts.values(), (SEVENTHS, TRIADS), strict=True):
            harmony = find_chords(song, vocabulary=vocabulary)
            found = harmony.chords()
            for real, row in zip(chords, harmony.row_at(ticks), strict=True):
                root = found[row].root == real.root
                count.update(all=1, roots=root, whole=root and found[row].quality == real.quality)
    for name, count in counts.items():
        print(
            f"{name}: {count['whole'] / count['all']:.1%} whole and "
            f"{count['roots'] / count['all']:.1%} of roots, in {count['all']:,} half bars of "
            f"{len(names)} grooves"
        )


if __name__ == "__main__":
    main()
