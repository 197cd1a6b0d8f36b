"""Whether other programs agree with our pages: the MusicXML schema, and MuseScore 3.

The pieces are the test splits of leadsheets/ and hymns/, and ten generated songs and ten riffs.
MuseScore exports each view to MIDI, with its repeats, and must strike the same pitches at the same
beats as the view has when nothing is folded. A chart has no notes, so it must last as long.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections import Counter
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1]))
import mido
from harness import DATA
from lxml import etree

import descant
from descant.formats.notation import QUARTER, lay_out
from descant.score import Repeats, Texts

VIEWS = {
    "leadsheets": ("staff", "lead", "chart"),
    "hymns": ("staff", "hymn", "lead"),
    "songs": ("staff", "lead", "chart", "tab"),
    "riffs": ("staff", "tab"),
}


class LocalImports(etree.Resolver):
    def resolve(self, url, _, context):
        return self.resolve_filename(str(DATA / "musicxml_schema" / url.split("/")[-1]), context)


def schema():
    parser = etree.XMLParser()
    parser.resolvers.add(LocalImports())
    return etree.XMLSchema(etree.parse(DATA / "musicxml_schema" / "musicxml.xsd", parser))


def pieces(split="test"):
    for kind in ("leadsheets", "hymns"):
        with open(DATA / kind / "MANIFEST.csv", encoding="utf-8") as file:
            for row in csv.DictReader(file):
                if row["split"] == split:
                    yield kind, Path(row["file"]).stem, descant.read(DATA / kind / row["file"])
    for seed in range(10):
        yield "songs", f"song{seed}", descant.generate(seed=seed)
        yield "riffs", f"riff{seed}", descant.generate("riff", seed=seed)


def strikes(score):
    """Each note's start, in 48ths of a quarter, and its pitch."""
    notes = score.all_notes()
    start, _, pitch, *_ = notes[notes[:, 3] > 1].T  # a slash is silent
    places = (start * 48 / score.ticks_per_quarter).round().astype(int)
    return set(zip(places.tolist(), pitch.tolist(), strict=True))


def plays_right(score, view, midi):
    unfolded = lay_out(score.replace(repeats=Repeats.none(), markers=Texts.none()), view).score
    if view != "chart":
        return strikes(descant.read(midi)) == strikes(unfolded)
    file = mido.MidiFile(midi)
    quarters = max(sum(message.time for message in track) for track in file.tracks)
    return abs(quarters / file.ticks_per_beat - unfolded.end_tick / QUARTER) < 1


def main(split="test", folder=None):
    warnings.simplefilter("ignore")
    validator, counts, written = schema(), Counter(), []
    with tempfile.TemporaryDirectory() as scratch:
        for kind, name, score in pieces(split):
            for view in VIEWS[kind]:
                path = Path(folder or scratch, f"{name}-{view}.musicxml")
                try:
                    paths = descant.write(score, path, view=view, parts=view == "staff")
                except descant.DescantError as error:
                    print(f"{path.stem} is refused: {error}")
                    continue
                written.append((score, view, path))
                for each in paths:
                    valid = validator.validate(etree.parse(each))
                    counts.update({"files, with parts": 1, "valid": valid})
                    if not valid:
                        print(each.stem, validator.error_log[0].message)
        job = Path(scratch, "job.json")
        job.write_text(json.dumps([{"in": str(p), "out": f"{p}.mid"} for *_, p in written]))
        headless = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
        subprocess.run(["musescore3", "-j", job], env=headless, capture_output=True, check=False)
        for score, view, path in written:
            opened, folded = os.path.exists(f"{path}.mid"), "<repeat" in path.read_text("utf-8")
            right = opened and plays_right(score, view, f"{path}.mid")
            counts.update({"views": 1, "opened": opened, "played right": right})
            counts.update({"with repeats": folded, "with repeats, played right": folded and right})
            if not right:
                print(path.stem, "plays otherwise" if opened else "does not open")
    for name, count in counts.items():
        print(f"{name}: {count}")


if __name__ == "__main__":
    main()
