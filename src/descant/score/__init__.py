"""`Score` and `Track`, their edits, and the musical terms in which users describe them."""

from descant.score.articulation import articulate
from descant.score.chord import NO_CHORD, Chord, chord_or_none, parse_chord
from descant.score.columns import Bools, Controls, Floats, Ints, Keys, Meters, Tempos, Texts, Values
from descant.score.combine import join, merge
from descant.score.controllers import EXPRESSION, PAN, PEDAL, VOLUME
from descant.score.edits import apply_pedal, cut, quantize, rescale, retime, stretch, transpose
from descant.score.form import SECTION_KINDS, FormSection, parse_form, section_kind, section_kinds
from descant.score.general_midi import DRUMS, compass
from descant.score.instruments import instrument_name, parse_instrument
from descant.score.key import Key, parse_key, parse_pitch, pitch_name
from descant.score.marks import Marks, Repeats, Strings, Swings
from descant.score.meter import Meter, parse_meter
from descant.score.modes import change_mode
from descant.score.picking import find_span, find_track, find_tracks
from descant.score.piece import Piece
from descant.score.progression import ChordBar, Progression, key_of_chords, parse_progression
from descant.score.roman import parse_roman, roman_numeral
from descant.score.score import Score
from descant.score.track import Track, Verses

__all__ = [
    "DRUMS", "EXPRESSION", "NO_CHORD", "PAN", "PEDAL", "SECTION_KINDS", "VOLUME", "Bools", "Chord",
    "ChordBar", "Controls", "Floats", "FormSection", "Ints", "Key", "Keys", "Marks", "Meter",
    "Meters", "Piece", "Progression", "Repeats", "Score", "Strings", "Swings", "Tempos", "Texts",
    "Track", "Values", "Verses", "apply_pedal", "articulate", "change_mode", "chord_or_none",
    "compass", "cut", "find_span", "find_track", "find_tracks", "instrument_name", "join",
    "key_of_chords", "merge", "parse_chord", "parse_form", "parse_instrument", "parse_key",
    "parse_meter", "parse_pitch", "parse_progression", "parse_roman", "pitch_name", "quantize",
    "rescale", "retime", "roman_numeral", "section_kind", "section_kinds", "stretch", "transpose",
]  # fmt: skip
