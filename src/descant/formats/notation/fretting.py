"""Which tracks go into tablature, in which tuning, and on which strings."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from descant.errors import DescantError, warn
from descant.score import Key, Score, Strings, Track
from descant.theory.fretboard import FRETS, STANDARD, Shape, Tuning, fingering, shapes
from descant.theory.onsets import chord_bounds
from descant.theory.strings import basses, guitars

# Standard tuning, and then drop D down to drop A.
_LOWERED = [STANDARD, *((38 - n, *(pitch - n for pitch in STANDARD[1:])) for n in range(6))]
_HIGHEST_FRET = 36  # of a fingering that the source gives


def fretted_tracks(score: Score, tuning: Tuning | None = None) -> list[Track]:
    """The guitars and basses, or if there are none all pitched tracks, each `fretted`.

    Without a `tuning`, each has the first that reaches its notes, of its own, standard and the drop
    tunings. A bass has the guitar's lowest four strings, an octave down.
    """
    pitched = [i for i, track in enumerate(score.tracks) if len(track) and not track.is_drum]
    low = sorted(basses(score))
    high = sorted({*guitars(score), *(i for i in pitched if score.tracks[i].tuning)} - set(low))
    high = high if high or low else pitched
    if not high and not low:
        raise DescantError("tablature needs pitched notes. Choose .mid.")
    if others := len(pitched) - len(high + low):
        warn(f"tablature has only the guitars and basses, and leaves out {others} of the tracks.")
    return [
        fretted(score.tracks[i], score.ticks_per_quarter, tuning, bass=i in low) for i in high + low
    ]


def fretted(
    track: Track, ticks_per_quarter: int, tuning: Tuning | None = None, *, bass: bool = False
) -> Track:
    """`track` with a `tuning`, and a row of `strings` for each note, in the order of the notes.

    Strings that it has are kept where they still reach. The notes of a strum start together. A
    note that no hand can play moves by octaves or is left out, with a warning.
    """
    tunings: Sequence[Tuning] = [tuning] if tuning else _LOWERED
    if bass:
        tunings = [tuple(pitch - 12 for pitch in each[:4]) for each in tunings]
    if track.tuning and not tuning:
        tunings = [track.tuning, *tunings]
    tuning = next((each for each in tunings if min(each) <= track.pitch.min()), tunings[0])
    given = {(t, pitch): string for t, pitch, string in track.strings if tuning == track.tuning}
    strings = [_reaching(given.get(note), note[1], tuning) for note in _notes(track)]
    below = (min(tuning) - track.pitch).clip(0)
    above = (track.pitch - max(tuning) - FRETS).clip(0) * (np.array(strings) < 0)
    pitches = (track.pitch + -(-below // 12) * 12 + above // -12 * 12).tolist()

    bounds = chord_bounds(track, ticks_per_quarter)
    chords = [range(first, last) for first, last in pairwise(bounds.tolist())]
    unfingered = [c for c in chords if len({strings[n] for n in c} - {-1}) < len(c)]
    held = [_playable(tuple(sorted({pitches[n] for n in c})), tuning) for c in unfingered]
    found: list[Shape] = fingering([chord for chord in held if chord], tuning)[::-1]
    for chord, playable in zip(unfingered, held, strict=True):
        string_of = {tuning[s] + fret: s for s, fret in (found.pop() if playable else ())}
        for note in chord:
            strings[note] = string_of.pop(pitches[note], -1)

    start = np.repeat(track.start[bounds[:-1]], np.diff(bounds))
    rows = np.column_stack([start, track.end, pitches, track.velocity, strings])
    rows = rows[rows[:, 4] >= 0]
    rows = rows[np.lexsort((rows[:, 2], rows[:, 0]))]
    moved = np.count_nonzero(below | above)
    dropped = sum(len({pitches[n] for n in c}) for c in unfingered) - sum(map(len, held))
    if moved or dropped:
        warn(
            f"to fit a hand and the tuning, the tablature of {track.label} moves {moved} notes "
            f"by octaves and leaves out {dropped}."
        )
    strung = Strings(rows[:, 0], rows[:, 2], rows[:, 4])
    return track.with_notes(*rows[:, :4].T).replace(tuning=tuning, strings=strung)


def tuning_names(tuning: Tuning) -> list[str]:
    """The name of each open string, from the lowest."""
    key = Key(-5 if tuning[0] % 12 in (3, 10) else 4)
    return [(Key() if pitch % 12 in Key().scale else key).spell(pitch) for pitch in tuning]


def _notes(track: Track) -> list[tuple[int, int]]:
    return list(zip(track.start.tolist(), track.pitch.tolist(), strict=True))


def _reaching(string: int | None, pitch: int, tuning: Tuning) -> int:
    """`string`, or -1 if there is none or it does not reach `pitch`."""
    if string is None or not 0 <= string < len(tuning):
        return -1
    return string if 0 <= pitch - tuning[string] <= _HIGHEST_FRET else -1


def _playable(chord: tuple[int, ...], tuning: Tuning) -> tuple[int, ...]:
    """As much of `chord` as a hand can hold: its lowest note, and then from the top down."""
    if shapes(chord, tuning):
        return chord
    kept: tuple[int, ...] = ()
    for pitch in (chord[0], *reversed(chord[1:])):
        if shapes(more := tuple(sorted((*kept, pitch))), tuning):
            kept = more
    return kept
