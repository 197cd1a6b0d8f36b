"""`Score` and `Track`, their edits, and the musical terms in which users describe them."""

from descant.score.articulation import articulate
from descant.score.chord import Chord, chord_or_none, parse_chord, parse_progression
from descant.score.columns import Bools, Controls, Floats, Ints, Keys, Meters, Tempos, Texts, Values
from descant.score.combine import join, merge
from descant.score.controllers import EXPRESSION, PAN, PEDAL, VOLUME
from descant.score.edits import apply_pedal, cut, quantize, rescale, retime, stretch, transpose
from descant.score.instruments import DRUMS, compass, instrument_name, parse_instrument
from descant.score.key import Key, parse_key, parse_meter, parse_pitch, pitch_name
from descant.score.marks import Marks, Repeats, Strings, Swings
from descant.score.picking import find_span, find_track, find_tracks
from descant.score.piece import Piece
from descant.score.score import Score
from descant.score.track import Track, Verses

__all__ = [
    "DRUMS", "EXPRESSION", "PAN", "PEDAL", "VOLUME", "Bools", "Chord", "Controls", "Floats", "Ints",
    "Key", "Keys", "Marks", "Meters", "Piece", "Repeats", "Score", "Strings", "Swings", "Tempos",
    "Texts", "Track", "Values", "Verses", "apply_pedal", "articulate", "chord_or_none", "compass",
    "cut", "find_span", "find_track", "find_tracks", "instrument_name", "join", "merge",
    "parse_chord", "parse_instrument", "parse_key", "parse_meter", "parse_pitch",
    "parse_progression", "pitch_name", "quantize", "rescale", "retime", "stretch", "transpose",
]  # fmt: skip
