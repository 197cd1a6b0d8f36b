"""The balance of Descant's own songs under any soundfont.

The arranger sets volumes for the small soundfont. For another, a few typical notes of each track
are played in both, and the track's volume makes up the difference.
"""

from functools import lru_cache

import numpy as np

from descant.audio.fonts import small_soundfont
from descant.audio.loudness import loudness
from descant.audio.samples import RATE
from descant.audio.synth import Player, SoundFont, open_soundfont
from descant.score import VOLUME, Controls, Track
from descant.score.controllers import AT_REST, REVERB
from descant.threads import one_blas_thread

_PROBE_NOTES, _PROBE_DRUMS = 6, 12
_LONGEST_PROBE, _DRUM_PROBE = 2 * RATE, RATE // 4
_MOST_DECIBELS = 15


def calibrated(track: Track, font: SoundFont) -> Track:
    """`track`, timed in frames, as loud in `font` as in the small one. Volumes may pass 127."""
    reference = open_soundfont(small_soundfont())
    if font is reference or not len(track):
        return track
    probe = _probe(track)
    levels = [_level(each, probe) for each in (reference, font)]
    if not np.isfinite(levels).all():
        return track
    factor = 10 ** (np.clip(levels[0] - levels[1], -_MOST_DECIBELS, _MOST_DECIBELS) / 40)
    controls = Controls.chained([Controls.of((0, VOLUME, AT_REST[VOLUME])), track.controls])
    tick, number, value = controls.columns
    value = np.where(number == VOLUME, np.rint(value * factor), value)
    return track.replace(controls=Controls(tick, number, value))


def _probe(track: Track) -> Track:
    """Pitches from all over the track, in turn, at its usual velocity and length.

    Those are rounded, so that a small edit seldom changes the probe.
    """
    count = _PROBE_DRUMS if track.is_drum else _PROBE_NOTES
    picks = ((np.arange(count) + 0.5) * len(track) / count).astype(np.int64)
    pitches = np.sort(track.pitch)[picks]
    if track.is_drum:
        frames = _DRUM_PROBE
        velocities = np.array([track.velocity[track.pitch == pitch].mean() for pitch in pitches])
    else:
        # The length of the note that sounds at a random moment, since long notes fill more time.
        usual = np.average(track.duration, weights=np.minimum(track.duration, _LONGEST_PROBE) + 1)
        frames = min(round(2 ** (round(2 * np.log2(usual + 1)) / 2)), _LONGEST_PROBE)
        velocities = np.full(count, track.velocity.mean())
    start = np.arange(count) * frames
    return Track(
        start,
        start + frames,
        pitches,
        (np.rint(velocities / 4) * 4).clip(1, 127).astype(np.int64),
        program=track.program,
        is_drum=track.is_drum,
        controls=Controls.of((0, REVERB, 0)),
    )


@lru_cache(maxsize=256)
def _level(font: SoundFont, probe: Track) -> float:
    with one_blas_thread():  # the level is kept, and must not depend on who asked first
        return loudness(Player(font, [probe]).stereo(0, int(probe.end[-1])))
