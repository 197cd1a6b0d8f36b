"""A quick rendering for a program to listen to, in which each distinct note is made only once.

It has the instruments, dynamics and mix of `play`, in mono and without reverb, vibrato or bends.
"""

from collections.abc import Sequence

import numpy as np

from descant.audio.soundfont import SKETCH_RATE, Mono, note
from descant.score import EXPRESSION, VOLUME, Floats, Score, Track, apply_pedal
from descant.score.controllers import AT_REST

_STEP = SKETCH_RATE // 100  # lengths are rounded to this, so that more notes are alike
_LONGEST, _DRUM = 8 * SKETCH_RATE - _STEP, SKETCH_RATE // 2


def sketch(score: Score, starts: Sequence[float], seconds: float) -> list[Mono]:
    """`seconds` of `score` from each of `starts`, at `SKETCH_RATE` frames a second.

    >>> (sound,) = sketch(Score([Track.of([(0, 960, 69, 100)], program=73)]), [0], 1)
    >>> int(np.abs(np.fft.rfft(sound)).argmax()) // 10
    44
    """
    frames = round(seconds * SKETCH_RATE)
    sounds = [np.zeros(frames, np.float32) for _ in starts]
    for track in apply_pedal(score).tracks:
        onset = np.rint(score.to_seconds(track.start) * SKETCH_RATE).astype(np.int64)
        held = np.rint((score.to_seconds(track.end) * SKETCH_RATE - onset) / _STEP).astype(np.int64)
        held = np.full_like(held, _DRUM) if track.is_drum else (held * _STEP).clip(_STEP, _LONGEST)
        kind, gain = (track.programs * 128 + track.pitch) << 32 | held, _gains(track)
        for sound, start in zip(sounds, starts, strict=True):
            at = onset - round(start * SKETCH_RATE)
            heard = np.flatnonzero((at < frames) & (at + held > 0))
            heard = heard[kind[heard].argsort(kind="stable")]
            last, wave = -1, sound[:0]
            for each, first, level in zip(
                kind[heard].tolist(), at[heard].tolist(), gain[heard].tolist(), strict=True
            ):
                if each != last:
                    program, pitch = divmod(each >> 32, 128)
                    last, wave = each, note(program, track.is_drum, pitch, each & 2**32 - 1)
                part = wave[max(-first, 0) : frames - first]
                sound[max(first, 0) :][: len(part)] += part * level
    return sounds


def _gains(track: Track) -> Floats:
    """Each note's level, by its velocity and by the volume and expression in its middle."""
    gain = track.velocity / 127
    for number in (VOLUME, EXPRESSION):
        control = track.controls[track.controls.number == number]
        row = control.row_at((track.start + track.end) // 2)
        gain = gain * np.append(AT_REST[number], control.value)[row + 1] / 127
    return np.asarray(gain**2)
