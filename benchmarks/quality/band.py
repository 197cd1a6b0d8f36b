"""The figures of the band model's card.

    python benchmarks/quality/band.py [--split valid] [--model FILE] [PART ...]

Without parts, all are run. While changing the model, give `--split valid` or `--split train`.
"""

import argparse
import sys
import warnings
from collections import Counter
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
from sklearn.model_selection import GroupKFold, cross_val_predict

sys.path += [str(Path(__file__).parents[1]), str(Path(__file__).parents[2] / "training")]
from chord_corpora import charts
from harness import data_files
from realism import forest, separability, table, windows
from sheet_features import chord_windows, tune_windows
from tune_corpora import hymns, lead_sheets, marked, scores

import descant
from descant.measures.originality import lines_of, longest_copies
from descant.measures.windows import song_measures
from descant.options import MOODS
from descant.score import parse_chord
from descant.score.lead_sheet import LeadSheet
from descant.theory import find_key

TUNE_STYLES = ("jazz", "ballad", "folk", "waltz")
TUNED = ("verse", "pre-chorus", "chorus", "bridge")


def read(*folders, split):
    return [descant.read(path) for path in data_files(*folders, split=split)]


def written(model, count, **options):
    return [model.generate(seed=seed, **options) for seed in range(count)]


def contest(name, real, generated, *, details=False):
    """Print how well a forest tells two lists of songs apart, each a list of windows."""
    real, generated = ([song for song in side if song] for side in (real, generated))
    auc, importance = separability(real, generated)
    most = sorted(importance, key=importance.get, reverse=True)[:5]
    print(f"{name}: AUC {auc:.3f}, {len(real)} real songs, led by {', '.join(most)}", flush=True)
    for feature in most * details:
        sides = (
            [window[feature] for song in side for window in song] for side in (real, generated)
        )
        print(
            f"  {feature}, real and ours:", *(f"{np.mean(v):.2f} ± {np.std(v):.2f}" for v in sides)
        )


def tunes(model, split):
    real = [tune_windows(sheet, sheet.markers.tick) for sheet in map(marked, lead_sheets(split))]
    ours = {}
    for style in TUNE_STYLES:
        sheets = [model.lead_sheet(seed=seed, style=style) for seed in range(40)]
        ours[style] = [tune_windows(sheet, _periods(sheet)) for sheet in sheets]
    together = [song for songs in ours.values() for song in songs]
    contest("Tunes of the four styles", real, together, details=True)
    for style, songs in ours.items():
        contest(f"Tunes of {style}", real, songs)


def _periods(sheet):
    """The tick of every eighth bar of each section that has a tune."""
    period = 8 * sheet.meter_at().bar_length(sheet.ticks_per_quarter)
    sections = [section for section in LeadSheet(sheet).sections if section.kind in TUNED]
    return [tick for s in sections for tick in range(s.start, s.end - period + 1, period)]


def progressions(model, split):
    by_song = {}  # both analyses of a song, and its two corpora, stay in one fold
    for chart in charts(split):
        if chart.source in ("billboard", "rock"):
            sections = [halves for kind, halves in chart.sections if kind in TUNED]
            by_song.setdefault(chart.name, chord_windows(sections))
    ours = {}
    for style in ("pop", "rock"):
        sheets = [model.lead_sheet(seed=seed, style=style) for seed in range(120)]
        ours[style] = [chord_windows(_half_bars(sheet)) for sheet in sheets]
    for style, songs in ours.items():
        contest(f"Progressions of {style}", list(by_song.values()), songs, details=True)


def _half_bars(sheet):
    half = sheet.meter_at().bar_length(sheet.ticks_per_quarter) // 2
    chords = [parse_chord(text).transposed(-sheet.key.tonic) for text in sheet.chords.text]
    # In 3/4 the second chord of a bar comes on its third beat, so each half is read at its end.
    return [
        [chords[row] for row in sheet.chords.row_at(range(s.start + half - 1, s.end, half))]
        for s in LeadSheet(sheet).sections
        if s.kind in TUNED
    ]


def variety(model, split):
    real, songs = read("band/", split="train"), written(model, 54)
    for name, side in (("real", real), ("ours", songs), ("free", written(model, 20, free=True))):
        rows = [song_measures(song) for song in side]
        print(name, {key: round(float(np.nanmedian([r[key] for r in rows])), 3) for key in rows[0]})

    def centres(side):
        return np.array([table([w])[0].mean(0) for song in side if (w := windows(song))])

    ours, theirs = centres(songs), centres(real)
    for name, rows in (("real", theirs), ("ours", ours)):
        gaps = [np.linalg.norm(a - b) for a, b in combinations(rows / theirs.std(0), 2)]
        print(f"Median distance between two songs, {name}: {np.median(gaps):.1f}")


def copies(model, split):
    learned = read("band/", "classical/lieder/", split="train")
    learned += [
        s for folder in ("leadsheets", "hymns", "melodies") for s in scores(folder, "train")
    ]
    found = longest_copies(
        [lines_of(s) for s in written(model, 54)], [lines_of(s) for s in learned]
    )
    print("Longest copy:", max(copy.notes for copy in found if copy))


def games(model, split):
    real = [windows(song) for song in read("band/", split=split)]
    for name, options in (("Default songs", {}), ("Style game", {"style": "game"})):
        ours = [windows(song) for song in written(model, len(real), **options)]
        contest(f"{name} against game music", real, ours)


def likelihood(model, split):
    sides = {
        "lead sheets": map(marked, lead_sheets(split)),
        "hymns": map(marked, hymns(split)),
        "game music": read("band/", split=split),
    }
    for name, songs in sides.items():
        scored = [model.likelihood(song) for song in songs]
        loss = sum(each.nats for each in scored) / sum(each.count for each in scored)
        print(f"Loss on {name}: {loss:.2f} nats a note")


def shapes(model, split):
    """What 200 default songs have in common, and whether any has a gap or a drone."""
    forms, endings, line_ups, faults = Counter(), Counter(), Counter(), Counter()
    for song in written(model, 200):
        sheet = LeadSheet(song)
        forms[tuple(song.markers.text)] += 1
        last = sheet.sections[-1]
        roots = [(s.chord.root - sheet.key.tonic) % 12 for s in sheet.harmony if s.end > last.start]
        endings[tuple(roots), len(song.tempos) > 1] += 1
        line_ups[tuple(sorted((track.is_drum, track.program) for track in song.tracks))] += 1
        lines = [track for track in song.tracks if track.name.startswith(("Melody", "Counter"))]
        for section in (s for s in sheet.sections if s.kind in ("bridge", "solo")):
            onsets = sum(
                np.diff(t.start.searchsorted([section.start, section.end]))[0] for t in lines
            )
            faults[f"{section.kind} without a line"] += int(onsets < 4)
        faults["drone"] += any(_longest_drone(song, track) >= 8 for track in lines)
        faults["not at home"] += roots[-1] != 0
    for name, counted in (("form", forms), ("ending", endings), ("line-up", line_ups)):
        print(f"The commonest of {len(counted)} kinds of {name}: {max(counted.values())} songs")
    print(dict(faults))


def _longest_drone(song, track):
    """The most bars in a row in which `track` strikes one pitch and no other."""
    bars = song.bar_at(track.start)
    bounds = np.flatnonzero(np.diff(track.pitch, prepend=-1, append=-1))
    return max(len(np.unique(bars[first:stop])) for first, stop in pairwise(bounds))


def moods(model, split):
    """A forest names the mood of cues in styles that it has not seen, without their instruments."""
    rows, labels, styles = [], [], []
    for style in model.styles:
        for mood in MOODS:
            for seed in range(3):
                cue = model.generate(seed=len(rows) + seed, style=style, mood=mood, seconds=30)
                rows.append(_cue_features(cue))
                labels.append(mood)
                styles.append(style)
    guesses = cross_val_predict(forest(), rows, labels, groups=styles, cv=GroupKFold(6))
    right = guesses == np.array(labels)
    recall = {mood: round(right[np.array(labels) == mood].mean().item(), 2) for mood in MOODS}
    print(f"Mood of {len(rows)} cues: {right.mean():.0%}", recall)


def _cue_features(cue):
    start, end, pitch, velocity, _ = cue.all_notes(drums=False).T
    degrees = np.bincount((pitch - find_key(cue).tonic) % 12, end - start, 12)
    drums = sum(len(track) for track in cue.tracks if track.is_drum)
    lead, seconds = cue.tracks[0], np.diff(cue.to_seconds([start, end]), axis=0)
    rates = np.array([len(pitch), drums, len(lead)]) / cue.seconds
    texture = [pitch.mean(), pitch.std(), lead.pitch.mean(), velocity.mean(), np.median(seconds)]
    return [*degrees / degrees.sum(), *rates, *texture, lead.velocity.mean(), len(cue.tracks)]


if __name__ == "__main__":
    warnings.simplefilter("ignore", descant.DescantWarning)
    every = (tunes, progressions, variety, shapes, moods, likelihood, games, copies)
    parts = {part.__name__: part for part in every}
    parser = argparse.ArgumentParser()
    parser.add_argument("--split", default="test")
    parser.add_argument("--model", default="band")
    parser.add_argument("parts", nargs="*", default=list(parts))
    given = parser.parse_args()
    for name in given.parts:
        parts[name](descant.load(given.model), given.split)
