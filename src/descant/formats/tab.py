"""Tablature for guitar and bass, as plain text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np

from descant import files
from descant.errors import DescantError, warn
from descant.formats.options import WriteOptions
from descant.score import Ints, Key, Score, Track, parse_pitch
from descant.score.key import NOTE_NAME, plain_accidentals
from descant.text import printable
from descant.theory.fretboard import FRETS, STANDARD, Shape, Tuning, fingering, shapes
from descant.theory.strings import basses, guitars

_LINE = 104  # characters: two bars of sixteenths with frets of two digits
_DIVISIONS = (4, 3, 6, 8, 12)  # columns to a quarter
_LOWERED = ("standard", "drop d", "drop c#", "drop c", "drop b", "drop bb", "drop a")


@dataclass(frozen=True)
class _Staff:
    label: str
    tuning: Tuning
    ticks: Ints
    shapes: list[Shape]


def parse_tuning(text: str) -> Tuning:
    """A guitar's open strings for "standard", "drop d", "Eb standard" or six notes from the lowest.

    >>> parse_tuning("Drop-C"), parse_tuning("DADGAD")
    ((36, 43, 48, 53, 57, 62), (38, 45, 50, 55, 57, 62))
    """
    plain = re.sub(r"[\s_,-]+", " ", plain_accidentals(text)).strip()
    name = plain.lower().removesuffix(" tuning")

    def near(note: str, pitch: int) -> int:
        return pitch + (parse_pitch(note + "4") - pitch + 9) % 12 - 9

    if found := re.fullmatch(rf"(?:({NOTE_NAME}) ?)?standard", name):
        return tuple(pitch + near(found[1] or "E", 40) - 40 for pitch in STANDARD)
    if found := re.fullmatch(rf"drop(?:ped)? ?({NOTE_NAME})", name):
        low = near(found[1], 38)
        return (low, *(pitch + low - 38 for pitch in STANDARD[1:]))
    notes = list(plain) if len(plain) == len(STANDARD) else plain.split()
    if len(notes) == len(STANDARD) and all(re.fullmatch(NOTE_NAME, note) for note in notes):
        tuning = tuple(map(near, notes, STANDARD))
        if all(low < high for low, high in pairwise(tuning)):
            return tuning
    raise DescantError(
        f'--tuning is "{text}". Give "standard", "drop d", "Eb standard", or six rising notes '
        'such as "D A D G A D".'
    )


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Write the guitars and basses, or if there are none all pitched tracks, as tablature.

    Without a tuning, each is in standard or else the first drop tuning that reaches its notes.
    A bass has the guitar's lowest four strings, an octave down.
    """
    tunings = [parse_tuning(name) for name in ([options.tuning] if options.tuning else _LOWERED)]
    low = sorted(basses(score))
    high = sorted(guitars(score))
    if not high and not low:
        high = [i for i, track in enumerate(score.tracks) if len(track) and not track.is_drum]
    if not high and not low:
        raise DescantError(f"cannot write {path}: tablature needs pitched notes. Choose .mid.")
    pitched = sum(len(track) > 0 and not track.is_drum for track in score.tracks)
    if others := pitched - len(high + low):
        warn(f"{path} has only the guitars and basses, and leaves out {others} of the tracks.")
    four = [tuple(pitch - 12 for pitch in tuning[:4]) for tuning in tunings]
    staves = [_staff(score, score.tracks[i], four if i in low else tunings) for i in high + low]
    head = [printable(score.title).strip(), f"Tempo {score.tempo:.0f}"]
    head += [f"{staff.label}: {' '.join(_names(staff.tuning))}" for staff in staves]
    text = "\n\n".join(["\n".join(filter(None, head)), *_systems(score, staves)])
    files.write_bytes(path, f"{text}\n".encode())
    return [path]


def _names(tuning: Tuning) -> list[str]:
    key = Key(-5 if tuning[0] % 12 in (3, 10) else 4)
    return [
        Key().spell(pitch) if pitch % 12 in Key().scale else key.spell(pitch) for pitch in tuning
    ]


def _staff(score: Score, track: Track, tunings: Sequence[Tuning]) -> _Staff:
    tuning = next((each for each in tunings if each[0] <= track.pitch.min()), tunings[0])
    below = (tuning[0] - track.pitch).clip(0)
    above = (track.pitch - tuning[-1] - FRETS).clip(0)
    pitches = track.pitch + -(-below // 12) * 12 + above // -12 * 12

    # A strum is one chord, but it cannot outlast a column, or a slow run would be one too.
    column = score.ticks_per_quarter / _DIVISIONS[-1]
    firsts = [0]
    for index, tick in enumerate(starts := track.start.tolist()):
        if tick - starts[firsts[-1]] >= column:
            firsts.append(index)
    struck = [tuple(sorted(set(each.tolist()))) for each in np.split(pitches, firsts[1:])]
    chords = [_playable(chord, tuning) for chord in struck]
    moved, dropped = np.count_nonzero(below | above), sum(map(len, struck)) - sum(map(len, chords))
    if moved or dropped:
        warn(
            f"to fit a hand and the tuning, the tablature of {track.label} moves {moved} notes "
            f"by octaves and leaves out {dropped}."
        )
    return _Staff(track.label, tuning, track.start[firsts], fingering(chords, tuning))


def _playable(chord: tuple[int, ...], tuning: Tuning) -> tuple[int, ...]:
    """As much of `chord` as a hand can hold: its lowest note, and then from the top down."""
    if shapes(chord, tuning):
        return chord
    kept = chord[:1]
    for pitch in reversed(chord[1:]):
        if shapes(more := tuple(sorted((*kept, pitch))), tuning):
            kept = more
    return kept


def _systems(score: Score, staves: Sequence[_Staff]) -> Iterator[str]:
    """Rows of bars, each with all staves, under the bar numbers and changes of meter."""
    slack = score.ticks_per_quarter // 24  # a note just before a barline belongs after it
    lines = score.barlines_to(max(score.end_tick, *(s.ticks[-1] + slack + 1 for s in staves)))
    margin = ["   "]
    for staff in staves:
        margin += ["", *(f"{name:<2}|" for name in reversed(_names(staff.tuning)))]
    del margin[1]
    rows, meter = margin, None
    for index, (start, end) in enumerate(pairwise(lines.tolist())):
        _, *now = next(iter(score.meters[score.meters.row_at([start])]))
        label = f"{index + score.first_bar}" + " ({}/{})".format(*now) * (now != meter)
        bar, meter = _bar(staves, start, end, slack, score.ticks_per_quarter), now
        bar = [label.ljust(len(bar[0]))[: len(bar[0])], *bar]
        if rows is not margin and len(rows[1]) + len(bar[1]) > _LINE:
            yield "\n".join(map(str.rstrip, rows))
            rows = margin
        rows = [row + more for row, more in zip(rows, bar, strict=True)]
    yield "\n".join(map(str.rstrip, rows))


def _bar(staves: Sequence[_Staff], start: int, end: int, slack: int, quarter: int) -> list[str]:
    """The lines of one bar, in the fewest equal columns that give each onset its place."""
    spans = [slice(*staff.ticks.searchsorted([start - slack, end - slack])) for staff in staves]
    times = [
        (staff.ticks[span] - start) / quarter for staff, span in zip(staves, spans, strict=True)
    ]
    every = np.concatenate([*times, [(end - start) / quarter]])
    fits = (
        n
        for n in _DIVISIONS
        if np.abs(every * n - np.rint(every * n)).max() / n < 1 / 24
        and all(np.diff(np.rint(each * n)).all() for each in times)
    )
    division = next(fits, _DIVISIONS[-1])
    places = [np.floor(each * division + 0.5).astype(np.int64).clip(0).tolist() for each in times]
    count = max(round(every[-1] * division), 1, *(each[-1] + 1 for each in places if each))
    lines = []
    for staff, span, columns in zip(staves, spans, places, strict=True):
        cells = [["---"] * count for _ in staff.tuning]
        for column, shape in zip(columns, staff.shapes[span], strict=True):
            for string, fret in shape:
                cells[string][column] = f"{fret:-<3}"
        lines += ["", *(f"-{''.join(row)}|" for row in reversed(cells))]
    return lines[1:]
