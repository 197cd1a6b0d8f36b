"""Tablature for guitar and bass, as plain text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from pathlib import Path

import numpy as np

from descant import files
from descant.errors import DescantError
from descant.formats.notation.fretting import fretted_tracks, tuning_names
from descant.formats.notation.views import labels
from descant.formats.options import WriteOptions
from descant.score import Ints, Score, Track, parse_pitch
from descant.score.key import NOTE_NAME, plain_accidentals
from descant.text import printable
from descant.theory.fretboard import STANDARD, Shape, Tuning

_LINE = 104  # characters: two bars of sixteenths with frets of two digits
_DIVISIONS = (4, 3, 6, 8, 12)  # columns to a quarter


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
    """Write the tracks that `fretted_tracks` gives as tablature."""
    tracks = fretted_tracks(score, parse_tuning(options.tuning) if options.tuning else None)
    staves = list(map(_staff, labels(tracks), tracks))
    head = [printable(score.title).strip(), f"Tempo {score.tempo:.0f}"]
    head += [f"{staff.label}: {' '.join(tuning_names(staff.tuning))}" for staff in staves]
    text = "\n\n".join(["\n".join(filter(None, head)), *_systems(score, staves)])
    files.write_bytes(path, f"{text}\n".encode())
    return [path]


def _staff(label: str, track: Track) -> _Staff:
    chords = groupby(track.strings, lambda row: row[0])
    held = [tuple((s, pitch - track.tuning[s]) for _, pitch, s in chord) for _, chord in chords]
    return _Staff(label, track.tuning, np.unique(track.start), held)


def _systems(score: Score, staves: Sequence[_Staff]) -> Iterator[str]:
    """Rows of bars, each with all staves, under the bar numbers and changes of meter."""
    slack = score.ticks_per_quarter // 24  # a note just before a barline belongs after it
    lines = score.barlines_to(max(score.end_tick, *(s.ticks[-1] + slack + 1 for s in staves)))
    margin = ["   "]
    for staff in staves:
        margin += ["", *(f"{name:<2}|" for name in reversed(tuning_names(staff.tuning)))]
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
