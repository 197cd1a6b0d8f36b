"""MusicXML's words for what a score holds as numbers."""

NOTE_TYPES = {
    "breve": 8, "whole": 4, "half": 2, "quarter": 1, "eighth": 1 / 2, "16th": 1 / 4,
    "32nd": 1 / 8, "64th": 1 / 16, "128th": 1 / 32,
}  # fmt: skip
"""Lengths in quarters."""

FORTE = 90
"""The velocity of which a `dynamics` attribute is a percentage."""

CHORD_KINDS = {
    "major": "", "minor": "m", "augmented": "aug", "diminished": "dim", "dominant": "7",
    "major-seventh": "maj7", "minor-seventh": "m7", "diminished-seventh": "dim7",
    "augmented-seventh": "aug7", "half-diminished": "m7b5", "major-minor": "mmaj7",
    "major-sixth": "6", "minor-sixth": "m6", "dominant-ninth": "9", "major-ninth": "maj9",
    "minor-ninth": "m9", "dominant-11th": "11", "major-11th": "maj11", "minor-11th": "m11",
    "dominant-13th": "13", "major-13th": "maj13", "minor-13th": "m13",
    "suspended-second": "sus2", "suspended-fourth": "sus4", "power": "5",
}  # fmt: skip

DRUM_PLACES = {
    36: ("F4", ""), 35: ("E4", ""), 38: ("C5", ""), 40: ("C5", ""), 37: ("C5", "x"),
    39: ("B4", "x"), 41: ("G4", ""), 43: ("A4", ""), 45: ("B4", ""), 47: ("D5", ""),
    48: ("E5", ""), 50: ("F5", ""), 42: ("G5", "x"), 44: ("D4", "x"), 46: ("G5", "circle-x"),
    49: ("A5", "x"), 57: ("B5", "x"), 51: ("F5", "x"), 59: ("D5", "x"), 53: ("F5", "diamond"),
    52: ("C6", "x"), 55: ("C6", "x"), 56: ("E5", "triangle"), 54: ("B4", "diamond"),
}  # fmt: skip
"""By General MIDI drum, its place on the staff and its note head."""
OTHER_DRUM = ("B4", "triangle")
