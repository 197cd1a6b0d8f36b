"""A voice that sings: words are spoken, dealt out to notes, and moved to their pitch and length."""

from descant.audio.singing.lyrics import typed_words, written_words
from descant.audio.singing.speech import Speaker
from descant.audio.singing.syllables import Syllable, set_typed, set_written
from descant.audio.singing.voice import sing_syllables

__all__ = [
    "Speaker", "Syllable", "set_typed", "set_written", "sing_syllables", "typed_words",
    "written_words",
]  # fmt: skip
