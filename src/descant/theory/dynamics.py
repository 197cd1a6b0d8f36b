"""Velocities as a player would give them, for music that has none."""

import numpy as np

from descant.score import Floats, Ints, Score, Track
from descant.theory.grid import has_grid
from descant.theory.onsets import starts_chord
from descant.theory.roles import find_roles

_ROLE_LEVELS = {"lead": 8, "bass": 2, "drums": 4, "counter": -2, "chords": -4, "pad": -10}
_DRUM_LEVELS = np.zeros(128)
_DRUM_LEVELS[[42, 44, 46]] = -12  # hi-hats
_DRUM_LEVELS[[35, 36, 41, 43, 45, 47, 48, 50]] = 6  # kicks and toms
_DRUM_LEVELS[[40, 49, 52, 53, 55, 57]] = 14  # rim shots, crashes and the bell
_SNARE, _BACKBEAT = 38, 14
_PHRASE_BARS = 4


def natural_dynamics(score: Score, level: int = 80) -> Score:
    """Return `score` with new velocities around `level`. Nothing else changes, and none is random.

    Strong beats, long notes, the peaks of a line and the top of a chord are louder; phrases of
    four bars swell and fall; the lead stands out; hi-hats and ghost notes stay under the backbeat.
    """
    metrical = has_grid(score)
    tracks = []
    for track, role in zip(score.tracks, find_roles(score), strict=True):
        accent, arch = _place(score, track.start) if metrical else (0, 0)
        if track.is_drum:
            snare = (track.pitch == _SNARE) * np.where(accent > 0, _BACKBEAT, -4)
            shape = _DRUM_LEVELS[track.pitch] + snare + 22 * accent + 4 * arch
        else:
            shape = 11 * accent + 9 * arch + _expression(track, score.ticks_per_quarter)
        velocity = np.rint(level + _ROLE_LEVELS[role] + shape).clip(1, 127)
        tracks.append(track.replace(velocity=velocity.astype(np.int64)))
    return score.replace(tracks=tracks)


def _place(score: Score, ticks: Ints) -> tuple[Floats, Floats]:
    """For each tick, from -0.5 to 0.5: its weight in the bar, and the height of its phrase."""
    bar, beat = score.bar_and_beat(ticks)
    row = score.meters.row_at(ticks)
    beats, unit = score.meters.numerator[row], score.meters.denominator[row]
    compound = (beats % 3 == 0) & (beats > 3) & (unit >= 8)
    pulse, division = np.where(compound, 3, 1), np.where(compound, 1, 0.5)
    half = np.where(beats % (2 * pulse) == 0, beats / 2, beats)
    position = beat - 1
    weight = sum(
        np.abs((position + span / 2) % span - span / 2) < 0.06
        for span in (beats, half, pulse, pulse, division)
    )
    phrase = ((bar - 1) % _PHRASE_BARS + position / beats) / _PHRASE_BARS
    return np.asarray(weight / 5 - 0.5), np.sin(np.pi * phrase**1.3) - 0.6


def _expression(track: Track, ticks_per_quarter: int) -> Floats:
    """What each note's height, length and place in its chord add to its velocity."""
    if not len(track):
        return np.zeros(0)
    fresh = starts_chord(track, ticks_per_quarter)
    chord, first = fresh.cumsum() - 1, fresh.nonzero()[0]
    top, bottom = (edge.reduceat(track.pitch, first) for edge in (np.maximum, np.minimum))
    around = np.convolve(np.pad(top, 8, mode="edge"), np.full(17, 1 / 17), "valid")
    inner = np.where(track.pitch == top[chord], 0, np.where(track.pitch == bottom[chord], -5, -8))
    length = np.log2(np.maximum(track.duration, 1) / max(float(np.median(track.duration)), 1))
    return np.asarray(0.6 * (top - around).clip(-12, 12)[chord] + inner + 2.5 * length.clip(-2, 2))
