"""Every pitched track on strings, since Guitar Pro holds a note only as a string and a fret."""

import warnings
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from descant.errors import DescantWarning, warn
from descant.formats.notation.fretting import fretted
from descant.score import Score, Track
from descant.theory.fretboard import FRETS, STANDARD, Tuning
from descant.theory.strings import basses, guitars

STRINGS, VOICES = 7, 2
"""The most that a track can have."""
HIGHEST_FRET = 99
_FOURTH = 5


@dataclass
class Played:
    """A note on its string, counted from the lowest, in one of the two voices."""

    start: int
    end: int
    pitch: int
    velocity: int
    string: int
    voice: int = 0


def fingered(score: Score, tuning: Tuning | None) -> list[Track]:
    """The tracks of `score`. Guitars, basses and tunes that a guitar reaches get fingerings."""
    low, high = basses(score), guitars(score)
    tracks = []
    for index, track in enumerate(score.tracks):
        # A track that is only called "Bass" may be a choir's.
        bass = index in low and bool(track.program or track.pitch.min() < min(STANDARD))
        strung = bass or index in high or 0 < len(track.tuning) <= STRINGS
        if len(track) and not track.is_drum and (strung or _fits_a_guitar(track, tuning)):
            track = _with_fingering(track, score.ticks_per_quarter, tuning, bass=bass)
        tracks.append(track)
    return tracks


def _with_fingering(track: Track, resolution: int, tuning: Tuning | None, *, bass: bool) -> Track:
    """`track` with the strings of its tablature. Unless a `tuning` is asked for, no note changes:
    one that no hand reaches gets a free string later, and one below the strings another tuning.
    """
    if tuning:
        return fretted(track, resolution, tuning, bass=bass)
    with warnings.catch_warnings(action="ignore", category=DescantWarning):
        tablature = fretted(track, resolution, bass=bass)
    if track.pitch.min() < min(tablature.tuning):
        return track.replace(tuning=())
    return track.replace(tuning=tablature.tuning, strings=tablature.strings)


def _fits_a_guitar(track: Track, tuning: Tuning | None) -> bool:
    tuning = tuning or STANDARD
    one_at_a_time = (track.start[1:] >= track.end[:-1]).all()
    in_range = min(tuning) <= track.pitch.min() and track.pitch.max() <= max(tuning) + FRETS
    return bool(one_at_a_time and in_range)


def on_strings(track: Track) -> tuple[Tuning, list[Played]]:
    """The tuning of `track`, and its notes on strings. A held note gives way if none is free."""
    fingered_already = 0 < len(track.tuning) <= STRINGS
    tuning = (
        track.tuning if fingered_already else (0,) * STRINGS if track.is_drum else _tuning(track)
    )
    given = {(tick, pitch): string for tick, pitch, string in track.strings if fingered_already}
    holders: dict[tuple[int, int], Played] = {}  # by voice and string
    notes: list[Played] = []
    rows = track.notes[np.lexsort((-track.pitch, track.start))].tolist()
    for start, chord in groupby(rows, lambda row: row[0]):
        for _, end, pitch, velocity in sorted(chord, key=lambda row: (row[0], row[2]) not in given):
            reaching = [
                s for s in reversed(range(len(tuning))) if 0 <= pitch - tuning[s] <= HIGHEST_FRET
            ]
            places = [(voice, string) for voice in range(VOICES) for string in reaching]
            if (own := given.get((start, pitch), -1)) in reaching:
                places = places if _struck(holders.get((0, own)), start) else [(0, own)]
            free = [p for p in places if p not in holders or holders[p].end <= start]
            held = [p for p in places if p in holders and holders[p].start < start]
            if place := next(iter(free or held), None):
                if place in holders:
                    holders[place].end = min(holders[place].end, start)
                holders[place] = Played(start, end, pitch, velocity, place[1], place[0])
                notes.append(holders[place])
    if lost := len(track) - len(notes):
        warn(f"{track.label} has more notes at once than Guitar Pro holds, so {lost} are left out.")
    return tuning, notes


def _struck(note: Played | None, tick: int) -> bool:
    return note is not None and note.start == tick


def _tuning(track: Track) -> Tuning:
    """Strings spread over the track's range, and low enough that every chord has one a note."""
    if not len(track):
        return STANDARD
    lowest, span = int(track.pitch.min()), int(np.ptp(track.pitch))
    step = max(_FOURTH, -(-(span - FRETS) // (STRINGS - 1)))
    place = np.arange(len(track)) - track.start.searchsorted(track.start)  # in its chord
    needed = [int(track.pitch[place == string].min(initial=127)) for string in range(STRINGS)]
    return tuple(min(lowest + step * string, *needed[string:]) for string in range(STRINGS))
