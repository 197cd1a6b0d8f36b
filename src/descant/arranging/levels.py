"""How loud a track will be, without playing it: from the energy of single notes.

The tables hold decibels of K-weighted energy in the small soundfont, at velocity and volume 100.
Audio makes up the difference to any other font. `training/measure_levels.py` writes them.
"""

from functools import cache
from pathlib import Path

import numpy as np

from descant.score import Floats, Score, Track, apply_pedal

PITCHED_TABLE = Path(__file__).with_name("levels.csv")
"""A row for each program: for each of `PITCHES`, a column for each of `SECONDS`."""
DRUM_TABLE = Path(__file__).with_name("drum_levels.csv")
PITCHES, SECONDS = (36, 48, 60, 72, 84), (0.15, 0.6, 2.4)
BLOCK_SECONDS = 0.4  # as in ITU-R BS.1770
_DRUM_SECONDS = 0.2
_LONGEST_GAIN = 6  # decibels; so much energy at most is added past the longest of `SECONDS`


def block_powers(track: Track, score: Score) -> Floats:
    """The power of `track`, at volume 100, in each `BLOCK_SECONDS` of `score`."""
    (track,) = apply_pedal(score.replace(tracks=[track])).tracks
    start, end = score.to_seconds(track.start), score.to_seconds(track.end)
    if track.is_drum:
        seconds, decibels = np.full(len(track), _DRUM_SECONDS), _table(DRUM_TABLE)[track.pitch]
    else:
        seconds = np.maximum(end - start, 0.02)
        decibels = _note_energies(track, seconds)
    # Velocity gives 40 log10 dB, as General MIDI recommends.
    power = 10 ** (decibels / 10) * (track.velocity / 100) ** 4 / seconds
    times = np.concatenate([[0], start, start + seconds])
    order = times.argsort(kind="stable")
    sounding = np.concatenate([[0], power, -power])[order].cumsum()
    energy = np.append(0, (sounding[:-1] * np.diff(times[order])).cumsum())
    edges = np.arange(0, score.seconds + 2 * BLOCK_SECONDS, BLOCK_SECONDS)
    return np.asarray(np.diff(np.interp(edges, times[order], energy)).clip(0) / BLOCK_SECONDS)


def gated_level(powers: Floats) -> float:
    """The loudness in LUFS of `powers` where they sound, or minus infinity."""
    heard = powers[powers > 1e-9]
    if not len(heard):
        return -np.inf
    return float(10 * np.log10(heard[heard > heard.mean() / 10].mean()) - 0.691)


def _note_energies(track: Track, seconds: Floats) -> Floats:
    """Interpolated in pitch, and in the logarithm of the length, whose trend goes on outside."""
    table = _table(PITCHED_TABLE)[track.program].reshape(len(PITCHES), len(SECONDS))
    short, middle, long = (np.interp(track.pitch, PITCHES, column) for column in table.T)
    steps = np.log(seconds / SECONDS[1]) / np.log(SECONDS[2] / SECONDS[1])
    slope = np.where(steps < 0, middle - short, long - middle)
    return np.asarray(np.minimum(middle + steps * slope, long + _LONGEST_GAIN))


@cache
def _table(path: Path) -> Floats:
    return np.loadtxt(path, delimiter=",")
