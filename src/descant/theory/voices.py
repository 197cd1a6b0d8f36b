"""Separating a score into the four voices of a choir."""

import re
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import ArrayLike

from descant.errors import DescantError
from descant.score import Ints, Score, Track
from descant.text import listing
from descant.theory.onsets import TOGETHER
from descant.theory.top_line import top_line

VOICES = ("soprano", "alto", "tenor", "bass")
_NAMES = (
    r"s|sop|sopran[oi]?s?|sopraan|treble|cantus",
    r"a|alt[oi]?s?|altus|contralto",
    r"t|ten|t[eé]nor[eis]?",
    r"b|bas|bass(?:es?|[oi]|us)?|baß",
)


@dataclass(frozen=True)
class Voice:
    """One note at a time, and the index of the track that it comes from."""

    line: Track
    track: int


def voice_named(name: str) -> int | None:
    """The voice, from 0 for soprano, that a track's `name` stands for.

    >>> voice_named("Altos"), voice_named("T."), voice_named("Tenor Sax")
    (1, 2, None)
    """
    word = name.strip(" .:\0").casefold()
    return next((voice for voice, known in enumerate(_NAMES) if re.fullmatch(known, word)), None)


def sung_line(track: Track, ticks_per_quarter: int) -> Track:
    """The top notes as a singer would join them: none overlaps, and a short breath is no rest."""
    sounding = track.select(track.duration > 0)
    top = sounding.select(top_line(sounding, ticks_per_quarter))
    following = np.append(top.start[1:], top.end[-1:])
    gap = following - top.end
    sixteenth = ticks_per_quarter / 4
    released = (gap < 2 * sixteenth) & (gap != sixteenth) & (3 * gap < top.duration)
    joined = (gap < sixteenth) | released
    return top.replace(end=np.where(joined, following, top.end))


def pitches_at(line: Track, ticks: ArrayLike) -> Ints:
    """The pitch that `line` sings at each of `ticks`, or -1."""
    times = np.asarray(ticks)
    note = line.start.searchsorted(times, side="right")
    return np.where(times < np.append(0, line.end)[note], np.append(-1, line.pitch)[note], -1)


def moments(lines: list[Track], ticks_per_quarter: int) -> tuple[Ints, Ints]:
    """The ticks at which a note starts or a line falls silent, and each line's pitch from then.

    What different lines do almost together, as in playing by hand, is one moment.
    """
    changes = [np.union1d(line.start, line.end) for line in lines]
    ticks = np.unique(np.concatenate(changes))
    movers = sum(np.isin(ticks, own) << index for index, own in enumerate(changes))
    firsts: list[int] = []
    lasts: list[int] = []
    moved = 0
    for tick, moving in zip(ticks.tolist(), np.asarray(movers).tolist(), strict=True):
        if firsts and not moved & moving and tick - firsts[-1] <= TOGETHER * ticks_per_quarter:
            lasts[-1], moved = tick, moved | moving
        else:
            firsts.append(tick)
            lasts.append(tick)
            moved = moving
    return np.array(firsts, np.int64), np.stack([pitches_at(line, lasts) for line in lines], 1)


def four_voices(score: Score) -> list[Voice]:
    """Soprano, alto, tenor and bass: four tracks, or two staves of two voices, or one of four."""
    resolution = score.ticks_per_quarter
    pitched = [
        index for index, track in enumerate(score.tracks) if len(track) and not track.is_drum
    ]
    named = sorted((v, i) for i in pitched if (v := voice_named(score.tracks[i].name)) is not None)
    heights = {index: score.tracks[index].pitch.mean() for index in pitched}
    by_height = sorted(pitched, key=lambda index: -heights[index])
    if [voice for voice, _ in named] == [0, 1, 2, 3]:
        pitched = [index for _, index in named]
    elif pitched[:1] + pitched[-1:] != by_height[:1] + by_height[-1:]:
        pitched = by_height
    if len(pitched) == 4:
        return [Voice(sung_line(score.tracks[index], resolution), index) for index in pitched]
    voices = [
        Voice(sung_line(line, resolution), index)
        for index in (pitched if len(pitched) < 3 else ())
        for line in _separate(score.tracks[index], 4 // len(pitched), resolution)
    ]
    if len(voices) != 4:
        tracks = listing(f"{index + 1} {score.tracks[index].label}" for index in sorted(pitched))
        raise DescantError(
            f"it is not in four parts: its pitched tracks are {tracks or 'none'}. Give four "
            "tracks of a voice each, two staves of two voices, or one of four-note chords."
        )
    return voices


def _separate(track: Track, count: int, ticks_per_quarter: int) -> list[Track]:
    """The `count` voices that share `track`, from the top, or none if it mostly has not as many."""
    near = int(TOGETHER * ticks_per_quarter)
    notes = track.notes[track.duration > 0].tolist()
    firsts = np.diff([note[0] for note in notes], prepend=-near - 1) > near
    edges = [*firsts.nonzero()[0].tolist(), len(notes)]
    lines: list[list[list[int]]] = [[] for _ in range(count)]
    full, was_full = 0, True
    for first, last in pairwise(edges):
        struck = sorted(notes[first:last], key=lambda note: -note[2])
        now = notes[first][0] + 3 * near
        free = [line for line in lines if not line or line[-1][1] <= now]
        is_full = len(struck) == len(free)
        full += is_full
        open_lines = free if len(struck) <= len(free) else lines
        if len(struck) > len(open_lines):
            struck = [*struck[: len(open_lines) - 1], struck[-1]]
        chosen = min(
            combinations(open_lines, len(struck)), key=lambda t: sum(map(_leap, t, struck))
        )
        for line, note in zip(chosen, struck, strict=True):
            line.append(note)
        if was_full:  # a note that is missing for a moment is a unison, and not a rest
            for line in free:
                if line and now - 6 * near <= line[-1][1] <= now and line[-1][0] < notes[first][0]:
                    line.append(min(struck, key=lambda note: _leap(line, note)))
        was_full = is_full
    if 2 * full <= len(edges) - 1:
        return []
    return [track.with_notes(*np.array(line, np.int64).reshape(-1, 4).T) for line in lines]


def _leap(line: list[list[int]], note: list[int]) -> int:
    return abs(line[-1][2] - note[2]) if line else 0
