"""The built-in synthesizer: a SoundFont 2 player in NumPy.

`soundfont` and `presets` read the font. `voices` turns a track's notes into voices, `waves` renders
each distinct one once, and `player` mixes them under their envelopes and adds `effects`.
"""

from descant.audio.synth.player import Player
from descant.audio.synth.soundfont import ANOTHER_FONT, SoundFont, open_soundfont

__all__ = ["ANOTHER_FONT", "Player", "SoundFont", "open_soundfont"]
