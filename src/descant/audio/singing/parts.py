"""Who sings: the melody, or each part of a choir."""

from typing import NamedTuple

import numpy as np

from descant.errors import DescantError
from descant.score import Ints, Score, Track, find_tracks
from descant.score.general_midi import BASSES, VOICES
from descant.theory import find_roles
from descant.theory.onsets import starts_chord
from descant.theory.top_line import top_line
from descant.theory.voices import voice_named

_MOST_IN_A_LINE = 1.2  # notes for each onset: a line may divide now and then
_MOST_IN_TWO_LINES = 2.1


class Part(NamedTuple):
    """One singer's notes: the index of a track, and of the notes in it."""

    track: int
    notes: Ints

    def melody(self, score: Score) -> Track:
        """Those notes, each ending by the time that the next starts."""
        line = score.tracks[self.track].select(self.notes)
        return line.replace(end=np.minimum(line.end, np.append(line.start[1:], line.end[-1])))


def find_parts(score: Score, track: str | int | None, name: str) -> list[Part]:
    """The parts that `--track` asks for. The first has the words that the others follow."""
    pitched = [i for i, each in enumerate(score.tracks) if len(each) and not each.is_drum]
    if not pitched:
        raise DescantError(f"{name} has no melody to sing. Give a song with pitched notes.")
    is_choir = isinstance(track, str) and track.strip().casefold() == "all"
    chosen = pitched if track is None or is_choir else find_tracks(score, track)
    for index in set(chosen) - set(pitched):
        label = score.tracks[index].label
        raise DescantError(f"{label} in {name} has no melody. Give --track another track.")
    lead = _lead(score, chosen)
    if track is None:
        chosen = [lead]
    elif is_choir:
        chosen = _choir(score, pitched)
    parts = []
    for index in dict.fromkeys([lead, *chosen]):
        upper = top_line(score.tracks[index], score.ticks_per_quarter)
        parts.append(Part(index, upper))
        if is_choir and _MOST_IN_A_LINE < _density(score, index) <= _MOST_IN_TWO_LINES:
            parts.append(Part(index, _lower_line(score, index)))
    return parts


def _lead(score: Score, among: list[int]) -> int:
    """The track with the most lyrics, or else the lead, or else the highest."""
    roles, tracks = find_roles(score), score.tracks
    return max(
        among, key=lambda i: (len(tracks[i].lyrics), roles[i] == "lead", tracks[i].pitch.mean())
    )


def _choir(score: Score, pitched: list[int]) -> list[int]:
    """The tracks that are named as voices, or else all with one or two lines but a bass guitar."""
    able = [index for index in pitched if score.tracks[index].program not in BASSES]
    named = [
        index
        for index in able
        if score.tracks[index].program in VOICES
        or voice_named(score.tracks[index].name) is not None
    ]
    if len(named) > 1:
        return named
    return [index for index in able if _density(score, index) <= _MOST_IN_TWO_LINES]


def _density(score: Score, index: int) -> float:
    """A track's notes for each onset."""
    return float(1 / starts_chord(score.tracks[index], score.ticks_per_quarter).mean())


def _lower_line(score: Score, index: int) -> Ints:
    """The indexes of a track's bottom line, which is the top line of its inversion."""
    track = score.tracks[index]
    order = np.lexsort((-track.pitch, track.start))
    inverted = track.with_notes(
        track.start, track.end[order], 127 - track.pitch[order], track.velocity
    )
    return np.asarray(order[top_line(inverted, score.ticks_per_quarter)])
