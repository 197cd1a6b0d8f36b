"""Velocities as a player would give them, for music that has none."""

import numpy as np

from descant.score import Floats, Ints, Meter, Score, Track
from descant.score import general_midi as gm
from descant.theory.grid import has_grid
from descant.theory.onsets import starts_chord
from descant.theory.roles import find_roles

_ROLE_LEVELS = {"lead": 8, "bass": 2, "drums": 4, "counter": -2, "chords": -4, "pad": -10}
_DRUM_LEVELS = np.zeros(128)
_DRUM_LEVELS[list(gm.HI_HATS)] = -12
_DRUM_LEVELS[[*gm.KICKS, *gm.TOMS]] = 6
_DRUM_LEVELS[[gm.ELECTRIC_SNARE, gm.RIDE_BELL, *gm.CRASHES]] = 14
_BACKBEAT, _GHOST_NOTE = 14, -4  # the snare on a beat, and between beats
# The velocity between the weakest and the strongest place in a bar, and in a phrase.
_ACCENT_DEPTH, _DRUM_ACCENT_DEPTH = 11, 22
_PHRASE_DEPTH, _DRUM_PHRASE_DEPTH = 9, 4
_ACCENTS = np.array([-0.5, -0.3, 0.1, 0.3, 0.5])  # by `Meter.weights`, in its steps of a quarter
_LOOSE_QUARTERS = 0.06  # a note this near a sixteenth is on it
_PHRASE_BARS = 4


def natural_dynamics(score: Score, level: int = 80) -> Score:
    """Return `score` with new velocities around `level`. Nothing else changes, and none is random.

    Strong beats, long notes, the peaks of a line and the top of a chord are louder; phrases of
    four bars swell and fall; the lead stands out; hi-hats and ghost notes stay under the backbeat.
    """
    metrical = has_grid(score)
    tracks = []
    for track, role in zip(score.tracks, find_roles(score), strict=True):
        accent, arch = _accent_and_arch(score, track.start) if metrical else (0, 0)
        if track.is_drum:
            snare = (track.pitch == gm.SNARE) * np.where(accent > 0, _BACKBEAT, _GHOST_NOTE)
            shape = _DRUM_LEVELS[track.pitch] + snare
            shape += _DRUM_ACCENT_DEPTH * accent + _DRUM_PHRASE_DEPTH * arch
        else:
            shape = _expression(track, score.ticks_per_quarter)
            shape += _ACCENT_DEPTH * accent + _PHRASE_DEPTH * arch
        velocity = np.rint(level + _ROLE_LEVELS[role] + shape).clip(1, 127)
        tracks.append(track.replace(velocity=velocity.astype(np.int64)))
    return score.replace(tracks=tracks)


def _accent_and_arch(score: Score, ticks: Ints) -> tuple[Floats, Floats]:
    """For each tick, from -0.5 to 0.5: its weight in the bar, and the height of its phrase."""
    bar, beat = score.bar_and_beat(ticks)
    row = score.meters.row_at(ticks)
    numerator, denominator = score.meters.numerator[row], score.meters.denominator[row]
    sixteenths = (beat - 1) * 16 / denominator  # from the barline
    nearest = np.rint(sixteenths).astype(np.int64)
    on_grid = np.abs(sixteenths - nearest) < 4 * _LOOSE_QUARTERS
    weight = np.zeros(len(ticks))
    for meter in {Meter(*signature) for _, *signature in score.meters}:
        own = on_grid & (numerator == meter.numerator) & (denominator == meter.denominator)
        weight[own] = meter.weights(nearest[own], 4)
    phrase = ((bar - 1) % _PHRASE_BARS + (beat - 1) / numerator) / _PHRASE_BARS
    arch = np.sin(np.pi * phrase**1.3) - 0.6  # it peaks after the middle
    return _ACCENTS[(4 * weight).astype(np.int64)], arch


def _expression(track: Track, ticks_per_quarter: int) -> Floats:
    """What each note's height, length and place in its chord add to its velocity."""
    if not len(track):
        return np.zeros(0)
    fresh = starts_chord(track, ticks_per_quarter)
    chord, first = fresh.cumsum() - 1, fresh.nonzero()[0]
    top, bottom = (edge.reduceat(track.pitch, first) for edge in (np.maximum, np.minimum))
    local_mean = np.convolve(np.pad(top, 8, mode="edge"), np.full(17, 1 / 17), "valid")
    height = (top - local_mean).clip(-12, 12)[chord]  # semitones
    inner = np.where(track.pitch == top[chord], 0, np.where(track.pitch == bottom[chord], -5, -8))
    length = np.log2(np.maximum(track.duration, 1) / max(float(np.median(track.duration)), 1))
    return np.asarray(0.6 * height + inner + 2.5 * length.clip(-2, 2))
