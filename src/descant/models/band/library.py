"""All that the model has learned, as tables from which each chain is counted when it is needed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.models.band.grid import STEPS, UNIT, Meter
from descant.models.band.study import NAMES, Study
from descant.score import DRUMS, Floats, Ints
from descant.theory import QUALITIES, ROLES

_COLUMNS = {
    "songs": ("style", "tonic", "minor", "tempo", "last_tempo", "numerator", "denominator"),
    "forms": ("song", "name", "bars"),
    "sections": ("song", "name", "bars", "returns", "tempo", "root", "quality"),
    "passages": ("section", "track", "role", "program", "size"),
    "notes": ("step", "length", "pitch", "velocity"),
}
MINOR_QUALITIES = (QUALITIES.index("m"), QUALITIES.index("dim"))


def tables(studies: Sequence[Study], styles: Sequence[int]) -> dict[str, NDArray[Any]]:
    """The arrays of a model file, each in the smallest type that holds it."""
    counts = np.array([len(each.sections["name"]) for each in studies])
    rows: dict[str, list[Mapping[str, Any]]] = {table: [] for table in _COLUMNS}
    for song, (each, first) in enumerate(zip(studies, counts.cumsum() - counts, strict=True)):
        rows["songs"].append({k: [v] for k, v in each.song.items()} | {"style": [styles[song]]})
        rows["forms"].append(each.form | {"song": np.full(len(each.form["name"]), song)})
        rows["sections"].append(each.sections | {"song": np.full(counts[song], song)})
        rows["passages"].append(each.passages | {"section": each.passages["section"] + first})
        rows["notes"].append(each.notes)
    arrays = {}
    for table, names in _COLUMNS.items():
        for name in names:
            column = np.concatenate([row[name] for row in rows[table]])
            whole = column.dtype.kind != "f"
            kind = np.min_scalar_type(int(column.max(initial=0))) if whole else np.dtype(np.float32)
            arrays[f"{table}.{name}"] = column.astype(kind)
    return arrays


@dataclass(frozen=True)
class Onsets:
    """The notes and chords of some passages, end to end. A row is all that starts at one step."""

    owner: Ints
    """Which of the passages asked for it belongs to."""
    position: Ints
    """How many rows of its passage come before it."""
    step: Ints
    gap: Ints
    """Steps to the next row, or to the end of the passage."""
    length: Ints
    velocity: Ints
    low: Ints
    top: Ints
    first: Ints
    """Its lowest note in the table of notes; the others follow."""
    size: Ints


class Library:
    """Songs, their forms and main sections, each track's passage in those, and its notes."""

    def __init__(self, arrays: Mapping[str, NDArray[Any]]) -> None:
        def table(name: str) -> SimpleNamespace:
            columns = {column: arrays[f"{name}.{column}"] for column in _COLUMNS[name]}
            if len({len(column) for column in columns.values()}) > 1:
                raise ValueError(f"the columns of its {name} differ in length")
            if name != "notes":  # too long to widen whole
                wide = {"f": np.float64, "u": np.int64}
                columns = {k: v.astype(wide[v.dtype.kind]) for k, v in columns.items()}
            return SimpleNamespace(**columns)

        self.songs, self.forms, self.sections = table("songs"), table("forms"), table("sections")
        self.passages, self.notes = table("passages"), table("notes")
        songs, passages = self.songs, self.passages
        passages.first = passages.size.cumsum() - passages.size
        passages.song = self.sections.song[passages.section]
        passages.bars = self.sections.bars[passages.section]
        songs.bar = 4 * STEPS * songs.numerator // songs.denominator.clip(1)
        songs.beat = np.where((songs.denominator == 8) & (songs.numerator % 3 == 0), 18, STEPS)
        passages.bar, passages.beat = songs.bar[passages.song], songs.beat[passages.song]
        passages.style = songs.style[passages.song]
        self._check()

    def _check(self) -> None:
        bounds = [
            (self.songs.bar, 36, 84),
            (self.songs.tempo, 1e-3, 1e9),
            (self.songs.minor, 0, 1),
            (self.forms.song, 0, len(self.songs.bar) - 1),
            (self.forms.name, 0, len(NAMES) - 1),
            (self.sections.name, 0, len(NAMES) - 1),
            (self.sections.bars, 1, UNIT),
            (self.sections.quality, 0, len(QUALITIES) - 1),
            (self.passages.role, 0, len(ROLES) - 1),
            (self.passages.program, 0, DRUMS),
            (self.passages.size, 1, np.inf),
            (self.notes.pitch, 0, 127),
        ]
        in_bounds = all(not len(c) or low <= c.min() <= c.max() <= high for c, low, high in bounds)
        chords = self.sections.root.shape[1:] == self.sections.quality.shape[1:] == (2 * UNIT,)
        if not in_bounds or not chords or self.passages.size.sum() != len(self.notes.step):
            raise ValueError("its tables do not fit together")

    def meter(self, song: int) -> Meter:
        """The main meter of a song."""
        return Meter(int(self.songs.numerator[song]), int(self.songs.denominator[song]))

    @cached_property
    def role_counts(self) -> Floats:
        """How many passages each program (129 with drums) has in each role."""
        cells = self.passages.program * len(ROLES) + self.passages.role
        return np.bincount(cells, minlength=129 * len(ROLES)).reshape(129, -1).astype(np.float64)

    def onsets(self, passages: Ints) -> Onsets:
        """The notes and chords of `passages`."""
        sizes = self.passages.size[passages]
        owner = np.arange(len(passages)).repeat(sizes)
        rows = (
            np.arange(len(owner)) + (self.passages.first[passages] - sizes.cumsum() + sizes)[owner]
        )
        step = self.notes.step[rows].astype(np.int64)
        starts = np.diff(owner * 1024 + step, prepend=-1).nonzero()[0]
        owner, step, first = owner[starts], step[starts], rows[starts]
        size = np.diff(starts, append=len(rows))
        end = (self.passages.bars * self.passages.bar)[passages][owner]
        following = np.where(np.diff(owner, append=-1) == 0, np.roll(step, -1), end)

        def widest(column: NDArray[Any]) -> Ints:
            return np.maximum.reduceat(column[rows], starts).astype(np.int64) if len(rows) else rows

        return Onsets(
            owner=owner,
            position=np.arange(len(owner)) - owner.searchsorted(owner),
            step=step,
            gap=following - step,
            length=widest(self.notes.length),
            velocity=widest(self.notes.velocity),
            low=self.notes.pitch[first].astype(np.int64),
            top=self.notes.pitch[first + size - 1].astype(np.int64),
            first=first,
            size=size,
        )

    def chords_at(self, passages: Ints, steps: Ints) -> tuple[Ints, Ints]:
        """The root and the quality that hold at each of `steps`, each in its own passage."""
        half = np.minimum(2 * steps // self.passages.bar[passages], 2 * UNIT - 1)
        section = self.passages.section[passages]
        return self.sections.root[section, half], self.sections.quality[section, half]
