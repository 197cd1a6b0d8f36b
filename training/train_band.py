"""Build the shipped band model from the train splits of the data.

    python training/train_band.py [OUTPUT]

`descant train band` learns from MIDI files alone. This adds the chord corpora, the lead sheets, the
hymns and the dance tunes, under the names by which the style files ask for them. The patterns of
the shipped styles are in those files, and not in the model.
"""

import csv
import sys
import warnings
from pathlib import Path

import numpy as np
from chord_corpora import DATA, charts
from label_styles import band_style
from tune_corpora import hymns, lead_sheets, marked, scores

import descant
from descant.models.band.analysis import Analysis
from descant.models.band.model import BandModel
from descant.models.band.training import Trainer
from descant.models.model_file import Content
from descant.theory import has_grid

PRETRAINED = Path(descant.__file__).parent / "models" / "pretrained" / "band.descant"
SOUL = 0.5  # the share of seventh chords from which a hit counts as soul or funk
STANDARD = 0.12  # the share of chromatic roots and qualities from which a sheet counts as jazz
DIATONIC = {(0, 4), (2, 3), (4, 3), (5, 4), (7, 4), (9, 3), (0, 3), (3, 4), (5, 3), (8, 4), (10, 4)}
LEFT_OUT = ("band/android_jet/", "band/movie_maker_3d/")  # eleven short cues, with two more notices
CREDITS = (
    "Aird's Airs, transcribed by Jack Campin; Northumbrian Minstrelsy; Ryan's Mammoth Collection",
    "MPB Corpus, Projeto MPB, CC BY 4.0",
    "McGill Billboard Project (Burgoyne, Wild and Fujinaga, 2011), CC0",
    "Open Hymnal Project",
    "OpenEWLD, Federico Simonetta",
    "Rock Corpus, Trevor de Clercq and David Temperley, CC BY 4.0",
    "free-midi-chords, Copyright (c) 2019-2026 Ludovic Drolez, MIT",
)


def add_charts(trainer):
    for chart in charts("train"):
        corpus = {"billboard": "pop", "mpb": "brazilian"}.get(chart.source, chart.source)
        trainer.add_chart(corpus, chart.sections, chart.minor)
        sevenths = [bool(chord.seventh) for chord in chart.chords if chord]
        if corpus == "pop" and sevenths and np.mean(sevenths) >= SOUL:
            trainer.add_chart("soul", chart.sections, chart.minor)
        if chart.source in ("billboard", "rock"):
            kinds = [kind for kind, _ in chart.sections]
            trainer.add_form("pre-chorus" if "pre-chorus" in kinds else "verse-chorus", kinds)


def add_tunes(trainer):
    """Returns the scores that were learned from."""
    sheets, chorales, dances = lead_sheets("train"), hymns("train"), scores("melodies", "train")
    for analysis in (Analysis(marked(sheet)) for sheet in sheets):
        trainer.add_tune("songs", analysis)
        chords = [chord for _, halves in analysis.chart() for chord in halves if chord]
        chromatic = np.mean([(chord.root, chord.third) not in DIATONIC for chord in chords])
        corpus = "standards" if chromatic >= STANDARD else "traditional"
        trainer.add_chart(corpus, analysis.chart(), analysis.key.minor)
    for analysis in (Analysis(marked(hymn)) for hymn in chorales):
        trainer.add_tune("hymns", analysis)
        trainer.add_chart("hymns", analysis.chart(), analysis.key.minor)
    for hymn in scores("hymns", "train"):
        trainer.guard(hymn)  # its lower voices too
    for dance in dances:
        # Quoted text in these books is often a fingering, and not a chord.
        trainer.add_tune("dances", Analysis(marked(dance.replace(chords=dance.chords.none()))))
    return sheets + chorales + dances


def add_songs(trainer):
    """Returns the note count and the credit of each song that was learned from."""
    with open(DATA / "MANIFEST.csv", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == "train"]
    folders = ("band/", "classical/lieder/")
    learned = []
    for row in rows:
        if not row["file"].startswith(folders) or row["file"].startswith(LEFT_OUT):
            continue
        song = descant.read(DATA / row["file"])
        if not has_grid(song):
            continue
        if row["file"].startswith("band/"):
            style = band_style(song)
            trainer.add_song("metal" if style == "rock" else style, song)
        else:  # a song, whose first track is the singer's
            voice = song.tracks[0].replace(name="Melody")
            trainer.add_song("lieder", song.replace(tracks=[voice, *song.tracks[1:]]))
        learned.append((song.note_count, row["credit"]))
    return learned


def main(output):
    trainer = Trainer()
    add_charts(trainer)
    tunes = add_tunes(trainer)
    notes, credits = zip(*add_songs(trainer), strict=True)
    content = Content("band", *trainer.content(patterns=False))
    content.training = {
        "pieces": len(tunes) + len(notes),
        "notes": sum(notes) + sum(tune.note_count for tune in tunes),
        "charts": len(charts("train")),
        "credits": sorted({*CREDITS, *filter(None, credits)}),
    }
    content.checksum = content.digest()
    BandModel(content).save(output)


if __name__ == "__main__":
    warnings.simplefilter("ignore", descant.DescantWarning)
    main(sys.argv[1] if len(sys.argv) > 1 else PRETRAINED)
