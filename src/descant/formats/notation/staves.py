"""A track laid out on staves, in voices."""

import re
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import groupby, pairwise
from statistics import fmean

import numpy as np

from descant.formats.notation.grid import QUARTER
from descant.score import Ints, Track
from descant.score import general_midi as gm
from descant.score.marks import SLUR

Clef = tuple[str, int, int]
"""A sign, its line and a shift in octaves."""

VOICES = 4  # on one staff, as many as notation programs take
TREBLE, TENOR, ALTO, BASS = ("G", 2, 0), ("G", 2, -1), ("C", 3, 0), ("F", 4, 0)
LOW_BASS, PERCUSSION, TAB = ("F", 4, -1), ("percussion", 2, 0), ("TAB", 5, 0)
HIGH_TREBLE = ("G", 2, 1)
_SLURS = 6  # at one time
_KEYBOARDS = frozenset([*range(9), *range(16, 22), 46])
_BASSES = (*gm.BASSES, gm.CONTRABASS)
# A singer's clef, and the middle pitches of the lines that it holds without many ledger lines.
_SINGERS = {
    r"(mezzo\W?)?soprano?s?|(contr)?alto?s?": (TREBLE, 56, 127),
    "t[eé]nor[eis]?": (TENOR, 48, 66),
}
_MIDDLE_C = 60


@dataclass
class Stack:
    """The notes on one stem, as velocity by pitch."""

    start: int
    end: int
    notes: dict[int, int]
    marks: tuple[str, ...] = ()
    """Its articulations, and "fermata"."""
    slurs: tuple[int, ...] = ()
    """The number of each slur that starts here, or below zero, that stops."""
    strings: dict[int, int] | None = None
    """By pitch, the string that plays it."""


@dataclass(frozen=True)
class Staff:
    """A clef and the voices under it, highest first."""

    clef: Clef
    voices: list[list[Stack]]
    shared: bool = False
    """Whether each voice is a singer's, with its own stems and rests throughout."""


def staves_of(track: Track, played: bool, clef: Clef | None = None) -> list[Staff]:
    """The one or two staves of `track`. Notes that were `played` freely get one voice a staff."""
    share = _one_voice if played else partial(_voices, most=VOICES)
    if not _needs_two(track):
        staves = [Staff(clef or _clef(track), share(track.notes))]
    else:
        upper = _right_hand(track)
        hands = ((TREBLE, track.notes[upper]), (BASS, track.notes[~upper]))
        staves = [Staff(clef, share(notes)) for clef, notes in hands]
    _put_marks(track, [voice for staff in staves for voice in staff.voices])
    return staves


def tune_staff(track: Track) -> Staff:
    """A tune in one voice under a treble clef, with an 8 if it lies an octave off that staff."""
    voices = _voices(track.notes, 1)
    _put_marks(track, voices)
    middle = np.median(track.pitch) if len(track) else _MIDDLE_C
    return Staff(HIGH_TREBLE if middle > 79 else TENOR if middle < 58 else TREBLE, voices)


def shared_staff(clef: Clef, high: Track, low: Track) -> Staff:
    """Two singers on one staff, each in a voice of their own."""
    voices = [_voices(track.notes, 1)[0] for track in (high, low)]
    for number, (track, voice) in enumerate(zip((high, low), voices, strict=True)):
        _put_marks(track, [voice], first_slur=1 + number * _SLURS // 2)
    return Staff(clef, voices, shared=True)


def with_tablature(track: Track) -> list[Staff]:
    """A fretted track in one voice, on a staff and again as tablature."""
    voices = _voices(track.notes, 1)
    _put_marks(track, voices)
    return [Staff(LOW_BASS if max(track.tuning) < 55 else TENOR, voices), Staff(TAB, voices)]


def _put_marks(track: Track, voices: list[list[Stack]], first_slur: int = 1) -> None:
    """Give the stacks of `voices` the marks, fermatas and strings that `track` has for them."""
    if not (len(track.marks) or len(track.strings) or track.fermatas):
        return
    starting: dict[int, list[tuple[int, Stack]]] = defaultdict(list)
    for index, voice in enumerate(voices):
        for stack in voice:
            starting[stack.start].append((index, stack))
    for tick in track.fermatas:
        for _, stack in starting[tick]:
            stack.marks += ("fermata",)
    for tick, pitch, string in track.strings:
        for _, stack in starting[tick]:
            if pitch in stack.notes and 0 <= string < len(track.tuning):
                stack.strings = {**(stack.strings or {}), pitch: string}
    slur_ends: dict[int, int] = {}  # by number
    for tick, pitch, end, name in track.marks[track.marks.pitch >= 0]:
        index, first = next((each for each in starting[tick] if pitch in each[1].notes), (0, None))
        if first and name != SLUR:
            first.marks += (name,) * (name not in first.marks)
        elif first and end > tick and starting[end]:
            _, last = min(starting[end], key=lambda each: abs(each[0] - index))
            free = (n for n in range(first_slur, _SLURS + 1) if slur_ends.get(n, -1) < tick)
            if number := next(free, 0):
                slur_ends[number] = end
                first.slurs += (number,)
                last.slurs += (-number,)


def _needs_two(track: Track) -> bool:
    if track.is_drum or not len(track) or track.program in gm.GUITARS:
        return False
    low, high = int(track.pitch.min()), int(track.pitch.max())
    chordal = len(np.unique(track.start)) < 0.9 * len(track)
    if track.program in _KEYBOARDS and (chordal or high - low > 30):
        return low < 55 and high > 65
    return chordal and min((track.pitch < 48).mean(), (track.pitch > 69).mean()) > 0.05


def _clef(track: Track) -> Clef:
    if track.is_drum:
        return PERCUSSION
    low = track.program in _BASSES or track.name.strip().lower().startswith("bass")
    middle = np.median(track.pitch) if len(track) else _MIDDLE_C - 12 * low
    for singer, (clef, lowest, highest) in _SINGERS.items():
        named = re.fullmatch(rf"({singer})\W*[0-9iv]*", track.name.strip().lower())
        if named and lowest <= middle <= highest:
            return ALTO if track.program == gm.VIOLA else clef
    if track.program in gm.GUITARS and 45 <= middle < 72:
        return TENOR
    if track.program == gm.VIOLA and 50 <= middle < 76:
        return ALTO
    if middle < (48 if track.program in _BASSES else 38):
        return LOW_BASS
    return TREBLE if middle >= _MIDDLE_C else BASS


def _right_hand(track: Track) -> Ints:
    """Which notes go on the upper staff. A chord that one hand spans stays together."""
    _, first, chord = np.unique(track.start, return_index=True, return_inverse=True)
    low, high = track.pitch[first][chord], np.maximum.reduceat(track.pitch, first)[chord]
    return np.asarray(np.where(high - low < 12, (low + high) / 2, track.pitch) >= _MIDDLE_C)


def _one_voice(notes: Ints) -> list[list[Stack]]:
    """`notes` as one line of chords, with no rests for gaps that are only a matter of touch."""
    (voice,) = _voices(notes, 1)
    for stack, following in pairwise(voice):
        if following.start - stack.end <= QUARTER // 4:
            stack.end = following.start
    return [voice]


def _voices(notes: Ints, most: int) -> list[list[Stack]]:
    """Share `notes` among up to `most` voices. Where they need more, held notes are cut short."""
    rows = notes[np.lexsort((notes[:, 1], notes[:, 0]))].tolist()
    stacks = [
        Stack(start, end, {pitch: velocity for _, _, pitch, velocity in group})
        for (start, end), group in groupby(rows, lambda row: (row[0], row[1]))
    ]
    stacks.sort(key=lambda stack: (stack.start, -max(stack.notes)))
    voices: list[list[Stack]] = [[] for _ in range(most)]
    passage: list[list[Stack]] = []  # the voices since all last fell silent together

    def close_passage() -> None:
        if len(passage) > 1:
            passage.sort(key=lambda line: -fmean(max(stack.notes) for stack in line))
        for voice, line in zip(voices, passage, strict=False):
            voice += line
        passage.clear()

    for stack in stacks:
        free = [line for line in passage if line[-1].end <= stack.start]
        if len(free) == len(passage):
            close_passage()
            free = []
        if not free and len(passage) < most:
            passage.append([stack])
            continue
        top = max(stack.notes)
        line = min(free or passage, key=lambda line: abs(max(line[-1].notes) - top))
        if line[-1].start == stack.start:
            line[-1].notes |= stack.notes
            line[-1].end = max(line[-1].end, stack.end)
        else:
            line[-1].end = min(line[-1].end, stack.start)
            line.append(stack)
    close_passage()
    return [voices[0], *filter(None, voices[1:])]
