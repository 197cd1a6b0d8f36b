"""A quick rendering for a program to listen to: mono and dry, at a low rate, and unmodulated.

It always plays the small soundfont, so that what is heard is the same on every machine.
"""

from collections.abc import Sequence

from descant.audio.fonts import small_soundfont
from descant.audio.playing import sounding_tracks
from descant.audio.samples import Mono
from descant.audio.synth import Player, open_soundfont
from descant.score import EXPRESSION, VOLUME, Score, Track, Values

SKETCH_RATE = 16_000


def sketch(score: Score, starts: Sequence[float], seconds: float) -> list[Mono]:
    """`seconds` of `score` from each of `starts`, at `SKETCH_RATE` frames a second.

    >>> import numpy as np
    >>> (sound,) = sketch(Score([Track.of([(0, 960, 69, 100)], program=73)]), [0], 1)
    >>> round(np.abs(np.fft.rfft(sound)).argmax() / 10)
    44
    """
    tracks = [_plain(track) for track in sounding_tracks(score, SKETCH_RATE)]
    player = Player(open_soundfont(small_soundfont()), tracks, rate=SKETCH_RATE, draft=True)
    frames = round(seconds * SKETCH_RATE)
    return [player.mono(round(start * SKETCH_RATE), frames) for start in starts]


def _plain(track: Track) -> Track:
    number = track.controls.number
    levels = track.controls[(number == VOLUME) | (number == EXPRESSION)]
    return track.replace(controls=levels, bends=Values.none())
