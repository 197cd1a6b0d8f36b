"""The metadata that an array leaves out, and the assembly of decoded notes into a score."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np

from descant.encodings.steps import Grid, Groups, Notes
from descant.score import DRUMS, Score, Track, rescale
from descant.score.document import from_document, to_document

_KEPT = ("ticks_per_quarter", "pickup", "title", "copyright", "tempos", "meters", "keys")
_TICKS = 480


class TrackInfo(NamedTuple):
    """The instrument and track name of a row."""

    program: int = 0
    is_drum: bool = False
    name: str = ""

    @classmethod
    def of(cls, instrument: int, name: str = "") -> "TrackInfo":
        """That of a General MIDI program, or of `DRUMS`."""
        return cls(0, True, name) if instrument == DRUMS else cls(instrument, False, name)


def instrument_of(track: Track | TrackInfo) -> int:
    """A track's program, or `DRUMS`."""
    return DRUMS if track.is_drum else track.program


@dataclass(frozen=True)
class Metadata:
    """A score without tracks, for its tempo, meter, key and title, and each row's instrument."""

    time: Score = Score()
    parts: tuple[TrackInfo, ...] = ()

    @classmethod
    def of(cls, score: Score, groups: Groups, names: Sequence[str] = ()) -> Self:
        """The metadata of `score`. A row has its first track's instrument, and name by default."""
        first_tracks = [score.tracks[group[0]] if group else TrackInfo() for group in groups]
        names = names or [track.name for track in first_tracks]
        return cls(
            Score(**{name: getattr(score, name) for name in _KEPT}),
            tuple(
                TrackInfo(t.program, t.is_drum, name)
                for t, name in zip(first_tracks, names, strict=True)
            ),
        )

    def describe(self) -> dict[str, Any]:
        """The metadata as plain values, for JSON."""
        time = to_document(self.time)
        parts = [TrackInfo(int(p.program), bool(p.is_drum), p.name)._asdict() for p in self.parts]
        return {name: time[name] for name in _KEPT} | {"parts": parts}

    @classmethod
    def restore(cls, description: dict[str, Any]) -> Self:
        """The metadata whose `describe()` gave `description`."""
        tracks = [part | {"notes": []} for part in description["parts"]]
        score = from_document({name: description[name] for name in _KEPT} | {"tracks": tracks})
        return cls.of(score, [[index] for index in range(len(tracks))])

    def grid(self, resolution: int, *, whole_bars: bool = True) -> Grid:
        """The grid of the piece's time, at a resolution in which every step is a whole tick."""
        time = self.time
        if time.ticks_per_quarter % resolution:
            time = rescale(time, resolution * -(-_TICKS // resolution))
        return Grid(time, resolution, whole_bars=whole_bars)

    def track_infos(self, parts: Sequence[TrackInfo]) -> Sequence[TrackInfo]:
        """The stored instruments if there is one for each of `parts`, or else `parts`."""
        return self.parts if len(self.parts) == len(parts) else parts


def tracks_of(
    notes: Notes, parts: Sequence[TrackInfo], *, ordered: bool = False
) -> tuple[Track, ...]:
    """A track for each of `parts`, from notes in ticks. `ordered` is by row, start and pitch."""
    if not ordered:
        rank = (notes.row << 40 | notes.start) << 7 | notes.pitch
        notes = notes.select(rank.argsort(kind="stable"))
    start, end, pitch, velocity, row = notes
    for column in (start, end, pitch, velocity):
        column.setflags(write=False)
    tracks, first = [], 0
    lasts = row.searchsorted(np.arange(1, len(parts) + 1)).tolist()
    for part, last in zip(parts, lasts, strict=True):
        # Decoded notes are in range and in order, and checking that again would double the time.
        own, first, fields = slice(first, last), last, _empty_track_fields(part).copy()
        fields["start"], fields["end"] = start[own], end[own]
        fields["pitch"], fields["velocity"] = pitch[own], velocity[own]
        tracks.append(track := object.__new__(Track))
        object.__setattr__(track, "__dict__", fields)
    return tuple(tracks)


@lru_cache(maxsize=512)
def _empty_track_fields(part: TrackInfo) -> dict[str, Any]:
    """The fields of a track without notes."""
    return vars(Track.of(**part._asdict()))


def assemble(
    notes: Notes,
    parts: Sequence[TrackInfo],
    grid: Grid,
    length: int,
    *,
    ordered: bool = False,
    **fields: Any,
) -> Score:
    """The score of `notes` that lie on `grid`, in a piece of `length` steps."""
    size = grid.score.ticks_per_quarter // grid.resolution
    start, end = notes.start * size, notes.end * size
    if grid.lead:
        start = np.maximum(start - grid.lead, 0)
        end = np.maximum(end - grid.lead, start + 1)
    end_tick = max(length * size - grid.lead, end.item(end.argmax()) if len(end) else 0)
    score = grid.score.replace(end_tick=end_tick, **fields)
    # The end is known, so the score need not look for it in each track.
    notes = Notes(start, end, notes.pitch, notes.velocity, notes.row)
    vars(score)["tracks"] = tracks_of(notes, parts, ordered=ordered and not grid.lead)
    return score
