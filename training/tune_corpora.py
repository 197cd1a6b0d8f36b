"""The tunes of the data's `leadsheets/`, `hymns/` and `melodies/`, as lead sheets with a key."""

import csv
import warnings

import numpy as np
from chord_corpora import DATA

from descant.formats import parse
from descant.score import Key, Texts, chord_or_none
from descant.theory import TRIADS, find_chords
from descant.theory.chords import half_bars
from descant.theory.top_line import top_line
from descant.theory.tune_chords import tune_key


def scores(folder, split=None):
    """Each score of a folder that has a manifest of its own, of one split or of all."""
    with open(DATA / folder / "MANIFEST.csv", encoding="utf-8") as file:
        names = [row["file"] for row in csv.DictReader(file) if split in (None, row["split"])]
    with warnings.catch_warnings(action="ignore"):
        return [
            piece.score
            for name in names
            for piece in parse((DATA / folder / name).read_bytes(), name)
        ]


def lead_sheets(split=None):
    """The lead sheets as they are written, but for one voice."""
    return [_top_line(score) for score in scores("leadsheets", split)]


def hymns(split=None):
    """Each hymn's soprano, with the chords that its four voices spell."""
    sheets = []
    for score in scores("hymns", split):
        if len(score.tracks) > 1:
            harmony = find_chords(score, vocabulary=TRIADS).changes()
            symbols = Texts(harmony.tick, [str(chord) for chord in harmony.chords()])
            sheets.append(_top_line(score).replace(chords=symbols))
    return sheets


def _top_line(score):
    track = score.tracks[0]
    return score.replace(tracks=[track.select(top_line(track, score.ticks_per_quarter))])


def half_bar_chords(sheet):
    """The symbol in force at the start of each half bar, or None."""
    chords = [chord_or_none(text) for text in sheet.chords.text]
    return [chords[row] if row >= 0 else None for row in sheet.chords.row_at(half_bars(sheet)[:-1])]


def labelled_key(sheet):
    """The key of a sheet by its chords, last note and signature. Signatures here omit the mode."""
    chords = [chord for chord in half_bar_chords(sheet) if chord]
    last_note, written = sheet.tracks[0].pitch[-1] % 12, sheet.key_signature

    def evidence(key):
        home = np.mean([c.root == key.tonic and (3 in c.intervals) == key.minor for c in chords])
        dominant = np.mean([c.root == (key.tonic + 7) % 12 and 4 in c.intervals for c in chords])
        signed = written is not None and (written.sharps - key.sharps) % 12 == 0
        return home + 0.5 * dominant + 0.25 * (last_note == key.tonic) + 0.25 * signed

    return max(
        (Key.on(tonic, minor) for minor in (False, True) for tonic in range(12)), key=evidence
    )


def marked(sheet):
    """`sheet` with its key, and a section every eight bars from its first whole bar.

    The third of four sections is a bridge, if the tune is A A B A.
    """
    track = sheet.tracks[0]
    lines = sheet.barlines[1 - sheet.first_bar :]
    first = max(lines.searchsorted(track.start[0], side="right") - 1, 0)
    # An upbeat is often written as a whole bar that starts with rests.
    first += len(lines) > first + 1 and 2 * track.start[0] >= lines[first] + lines[first + 1]
    starts = lines[first:-1:8]
    openings = [tuple(track.pitch[track.start >= start][:6]) for start in starts]
    names = ["verse"] * len(starts)
    for index in range(2, len(starts) - 1):
        if openings[index - 2] == openings[index - 1] == openings[index + 1] != openings[index]:
            names[index] = "bridge"
    key = labelled_key(sheet) if len(sheet.chords) else tune_key(sheet)
    return sheet.replace(markers=Texts(starts, names)).with_key(key)
