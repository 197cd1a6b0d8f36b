"""Whether other programs hear our ABC and Guitar Pro files as the notes that were written.

The pieces are the test splits of leadsheets/ and hymns/, and ten generated songs and ten riffs.
Each program follows the repeat signs itself, but for PyGuitarPro, which only parses. A piece
counts where every onset and pitch is that of the score, straightened and on notation's grid.
"""

import csv
import tempfile
import warnings
from collections import Counter, defaultdict
from pathlib import Path

import guitarpro
from readers import DATA, abc2midi, ours, same

import descant
from descant.formats.notation import lay_out


def pieces():
    for folder in ("leadsheets", "hymns"):
        with open(DATA / folder / "MANIFEST.csv", encoding="utf-8") as manifest:
            for row in csv.DictReader(manifest):
                if row["split"] == "test":
                    yield folder, row["file"], descant.read(DATA / folder / row["file"])
    for kind in ("band", "riff"):
        for seed in range(10):
            yield kind, f"seed {seed}", descant.generate(kind, seed=seed)


def on_the_grid(score):
    return ours(lay_out(score, most_passes=1).score.replace(swing=score.swing.none()))


def played_order(headers):
    """The bars of a Guitar Pro song as they are played, for the signs that Descant writes."""
    index, opening, turn = 0, 0, 0
    while index < len(headers):
        header = headers[index]
        if header.isRepeatOpen and index != opening:
            opening, turn = index, 0
        if not header.repeatAlternative or header.repeatAlternative >> turn & 1:
            yield index
            if header.repeatClose > 0 and (header.repeatAlternative or turn < header.repeatClose):
                index, turn = opening, turn + 1
                continue
        index += 1


def pyguitarpro(path):
    song, notes, origin = guitarpro.parse(str(path)), [], 0
    for index in played_order(song.measureHeaders):
        for voice in (voice for track in song.tracks for voice in track.measures[index].voices):
            notes += [
                [float(origin + beat.startInMeasure) / 960, note.realValue, 0]
                for beat in voice.beats
                for note in beat.notes
                if note.type == guitarpro.NoteType.normal
            ]
        origin += song.measureHeaders[index].length
    return notes


def main():
    warnings.simplefilter("ignore")
    counts = defaultdict(Counter)
    with tempfile.TemporaryDirectory() as folder:
        abc, gp5 = Path(folder, "song.abc"), Path(folder, "song.gp5")
        for group, name, score in pieces():
            descant.write(score, abc)
            descant.write(score, gp5)
            wanted = on_the_grid(score)
            results = {
                "abc2midi": same(wanted, abc2midi(abc.read_text(encoding="utf-8"))),
                "our ABC reader": same(wanted, ours(descant.read(abc))),
                "PyGuitarPro": same(wanted, pyguitarpro(gp5)),
                "our Guitar Pro reader": same(wanted, ours(descant.read(gp5))),
                "the grid keeps every pitch": Counter(n[1] for n in wanted)
                == Counter(n[1] for n in ours(score)),
                "the grid moves no onset": same(wanted, ours(score)),
            }
            counts[group].update({"pieces": 1, **{k: int(agrees) for k, agrees in results.items()}})
            if differing := [reader for reader, agrees in results.items() if not agrees]:
                print(f"{group} {name} differs for {', '.join(differing)}")
    for group, count in counts.items():
        print(group, dict(count))


if __name__ == "__main__":
    main()
