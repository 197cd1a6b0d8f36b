"""A voice that sings: words are spoken, dealt out to notes, and moved to their pitch and length."""

from descant.audio.singing.lyrics import typed_words, written_words
from descant.audio.singing.parts import Part, find_parts
from descant.audio.singing.speech import Speaker
from descant.audio.singing.syllables import Syllable, follow, set_typed, set_written
from descant.audio.singing.verses import every_verse, one_verse, overlaid
from descant.audio.singing.voice import sing_syllables, suited_octave

__all__ = [
    "Part", "Speaker", "Syllable", "every_verse", "find_parts", "follow", "one_verse", "overlaid",
    "set_typed", "set_written", "sing_syllables", "suited_octave", "typed_words", "written_words",
]  # fmt: skip
