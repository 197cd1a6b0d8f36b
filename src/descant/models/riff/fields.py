"""The network's representation of guitar and bass: in C major or A minor, a row a sixteenth.

A row of the `riff` encoding becomes nine fields, each below 128: the guitar's action, its lowest
pitch, the five intervals up its chord (0 ends the chord), the bass's action, and its pitch. An
instrument that does not strike keeps the pitch fields of its last strike.
"""

from dataclasses import dataclass

import numpy as np

from descant.encodings import riff
from descant.encodings.steps import SIXTEENTHS, Array, Grid, Groups, spread
from descant.score import Bools, Ints, Key, Score
from descant.score.general_midi import DISTORTED_GUITARS
from descant.theory.keys import semitones_to

GUITAR, ROOT, BASS, BASS_PITCH = 0, 1, 7, 8
FIELDS, VALUES = 9, 128
MUTE, HOLD, STRIKE = range(3)
PARTS = (slice(GUITAR, BASS), slice(BASS, FIELDS))


@dataclass(frozen=True)
class RiffSequence:
    """The fields (steps, 9), each step's metrical position, and a label from `condition_of`."""

    fields: Array
    places: Array
    """(steps, 3): the step within its bar, the steps of that bar, and the bar from 0."""
    condition: int

    def __len__(self) -> int:
        return len(self.fields)

    def part(self, start: int, end: int) -> "RiffSequence":
        """The steps from `start` up to `end`, as if nothing had come before them."""
        places = self.places[start:end]
        places = places - [0, 0, places[0, 2] if len(places) else 0]
        return RiffSequence(fields_of(rows_of(self.fields[start:end])), places, self.condition)


def condition_of(key: Key, program: int, *, rhythm: bool = True) -> int:
    """The mode, whether the guitar is distorted, and whether it is the rhythm guitar."""
    return key.minor + 2 * (program in DISTORTED_GUITARS) + 4 * rhythm


def positions_of(lines: Ints) -> Array:
    """The places of all steps between the barlines `lines`."""
    steps = np.diff(lines)
    bars = np.arange(len(steps)).repeat(steps)
    return np.column_stack([spread(0 * steps, steps), steps[bars], bars])


def sequence_of(
    score: Score, track_groups: Groups, key: Key, *, rhythm: bool = True
) -> RiffSequence:
    """Whole bars of the tracks of a guitar and a bass, moved from `key` to C or A minor."""
    rows = riff.rows_of(score, track_groups)
    lines = Grid(score, SIXTEENTHS).barlines(len(rows))
    rows = np.concatenate([rows, rows_of(np.zeros((lines[-1] - len(rows), FIELDS), np.int16))])
    pitches = rows[:, : riff.BASS + 1]
    moved = pitches + semitones_to(key.major_or_minor, Key())
    moved += 12 * (moved < 0) - 12 * (moved > 127)
    pitches[...] = np.where(pitches < 0, pitches, moved)
    program = score.tracks[track_groups[0][0]].program if track_groups[0] else DISTORTED_GUITARS[0]
    return RiffSequence(
        fields_of(rows), positions_of(lines), condition_of(key, program, rhythm=rhythm)
    )


def fields_of(rows: Array) -> Array:
    """The fields of rows of the `riff` encoding."""
    fields = np.zeros((len(rows) + 1, FIELDS), np.uint8)  # the first is for "no strike yet"
    chord = rows[:, : riff.STRINGS]
    fields[1:, ROOT:BASS] = np.diff(chord, prepend=0).clip(0) * (chord >= 0)
    fields[1:, BASS_PITCH] = rows[:, riff.BASS].clip(0)
    for part, mute in zip(PARTS, (riff.GUITAR_MUTE, riff.BASS_MUTE), strict=True):
        sounds = rows[:, mute] == 0
        held = sounds & (rows[:, mute + 1] == 1) & np.append(False, sounds[:-1])
        fields[1:, part] = fields[np.maximum.accumulate(np.arange(1, len(fields)) * sounds), part]
        fields[1:, part.start] = np.where(held, HOLD, sounds * STRIKE)
    return fields[1:]


def rows_of(fields: Array) -> Array:
    """The rows of the `riff` encoding that `fields` spell."""
    rows = np.empty((len(fields), riff.WIDTH), np.int16)
    guitar, bass, intervals = fields[:, GUITAR], fields[:, BASS], fields[:, ROOT + 1 : BASS]
    played = np.column_stack([guitar != MUTE, intervals > 0]).cumprod(axis=1) > 0
    rows[:, : riff.STRINGS] = np.where(played, fields[:, ROOT:BASS].cumsum(1, np.int16), -1)
    rows[:, riff.BASS] = np.where(bass != MUTE, fields[:, BASS_PITCH].astype(np.int16), -1)
    bits = [guitar == MUTE, guitar == HOLD, bass == MUTE, bass == HOLD]
    rows[:, riff.GUITAR_MUTE :] = np.column_stack(bits)
    return rows


def choice_mask(fields: Array) -> Bools:
    """Which of `fields` are choices. The others follow from them and from the row before."""
    mask = np.ones(fields.shape, bool)
    mask[..., ROOT:BASS] = fields[..., GUITAR, None] == STRIKE
    mask[..., ROOT + 2 : BASS] &= fields[..., ROOT + 1 : BASS - 1] > 0
    mask[..., BASS_PITCH] = fields[..., BASS] == STRIKE
    return mask


def codes(fields: Array) -> Ints:
    """(steps, 2): for the guitar and the bass, a number that only equal events share."""
    weights = VALUES ** np.arange(BASS, dtype=np.int64)
    both = [fields[:, part] @ weights[: part.stop - part.start] for part in PARTS]
    return np.where(fields[:, [GUITAR, BASS]] != MUTE, np.column_stack(both), 0)
