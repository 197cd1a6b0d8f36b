"""What an array does not keep of its piece, measured by decoding it."""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import numpy as np

from descant.encodings.base import Encoded
from descant.encodings.metadata import Metadata, instrument_of
from descant.encodings.steps import NONE, Groups, Notes, firsts, gather, ranks
from descant.errors import DescantError
from descant.score import Floats, Ints, Score
from descant.text import listing


@dataclass(frozen=True)
class Loss:
    """How the decoded piece differs from the encoded one."""

    notes: int
    dropped: int
    """Notes that are gone, or have merged with another of their pitch."""
    moved: int
    furthest_move: float
    """In quarter notes."""
    shortened: int
    lengthened: int
    lost: tuple[str, ...]
    """Which of velocity, tempo, meter, instruments and controllers the array has no place for,
    where the piece has any but the default. `.npz` keeps tempo, meter and instruments beside it."""
    approximated: tuple[str, ...]
    """Those that it has a place for, but does not give back exactly."""

    def describe(self) -> dict[str, Any]:
        """The loss as plain values."""
        return asdict(self) | {"lost": [*self.lost], "approximated": [*self.approximated]}

    def __str__(self) -> str:
        names = ("dropped", "moved", "shortened", "lengthened")
        counts = [f"{getattr(self, name):,} {name}" for name in names if getattr(self, name)]
        return "; ".join(
            [f"{self.notes:,} notes, {listing(counts) or 'all kept'}"]
            + [f"{listing(self.lost)} lost"] * bool(self.lost)
            + [f"{listing(self.approximated)} approximated"] * bool(self.approximated)
        )


class _Timed(NamedTuple):
    """Notes in quarters of the source, with a key that equal notes share."""

    key: Ints
    start: Floats
    length: Floats
    notes: Notes


def measure(encoded: Encoded) -> Loss:
    """The loss of an array that `encode` returned."""
    if encoded.source is None:
        raise DescantError("only an array straight from encode knows what it has lost.")
    encoding, source = encoded.encoding, encoded.source
    array = encoding.as_array(encoded)[0]
    decoded = encoding.to_score(array, encoded.metadata).score
    sources = [*dict.fromkeys(map(tuple, encoded.groups))]
    rows: Groups = [
        [row for row, group in enumerate(encoded.groups) if tuple(group) == tracks]
        for tracks in sources
    ]
    before = _timed(source, sources, source, encoding.in_seconds)
    after = _timed(decoded, rows, source, encoding.in_seconds)
    old, new = _matched(before, after)

    tick = 0.75 / source.ticks_per_quarter
    moves = np.abs(after.start[new] - before.start[old])
    pitched = np.array([bool(g) and not source.tracks[g[0]].is_drum for g in sources], bool)
    growth = (after.length[new] - before.length[old])[pitched[before.notes.row[old]]]
    same = _same(source, encoding.to_score(array, Metadata()).score)
    same["velocity"] = np.array_equal(before.notes.velocity[old], after.notes.velocity[new])
    changed = [name for name in sorted(same, reverse=True) if not same[name]]
    return Loss(
        notes=source.note_count,
        dropped=source.note_count - len(old),
        moved=int((moves > tick).sum()),
        furthest_move=round(float(moves[moves > tick].max(initial=0)), 6),
        shortened=int((growth < -tick).sum()),
        lengthened=int((growth > tick).sum()),
        lost=tuple(name for name in changed if name not in encoding.holds),
        approximated=tuple(name for name in changed if name in encoding.holds),
    )


def _timed(score: Score, groups: Groups, source: Score, in_seconds: bool) -> _Timed:
    notes = gather(score, groups)
    start, end = (
        source.to_ticks(score.to_seconds(ticks)) / source.ticks_per_quarter
        if in_seconds
        else ticks / score.ticks_per_quarter
        for ticks in notes[:2]
    )
    return _Timed(notes.row << 7 | notes.pitch, start, end - start, notes)


def _matched(before: _Timed, after: _Timed) -> tuple[Ints, Ints]:
    """Pairs of an old note and the new note of its row and pitch that is nearest in time."""
    if not len(before.key) or not len(after.key):
        return NONE, NONE
    apart = 4 * (max(before.start.max(), after.start.max()) + 1)
    new = np.lexsort((after.length, after.start, after.key))
    places = (after.key * apart + after.start)[new]
    first = firsts(places).nonzero()[0]  # of each stack of notes that start together
    height, places = np.diff(first, append=len(new)), places[first]

    wanted = before.key * apart + before.start
    stack = ((places[1:] + places[:-1]) / 2).searchsorted(wanted + 1e-5)  # a tie goes to the later
    old = np.lexsort((-before.length, np.abs(places[stack] - wanted), stack))
    old = old[after.key[new[first]][stack[old]] == before.key[old]]
    old = old[ranks(firsts(stack[old])) < height[stack[old]]]
    old = old[np.lexsort((before.length[old], stack[old]))]
    return old, new[first[stack[old]] + ranks(firsts(stack[old]))]


def _same(source: Score, bare: Score) -> dict[str, bool]:
    """Whether the array alone gives back each of the things beside the notes."""
    theirs = _attributes(bare)
    return {name: fact == theirs[name] for name, fact in _attributes(source).items()}


def _attributes(score: Score) -> dict[str, Any]:
    quarter, tracks = score.ticks_per_quarter, [track for track in score.tracks if len(track)]
    end = max((int(track.end.max()) for track in tracks), default=1)
    tempos, meters = score.tempos.between(0, end), score.meters.between(0, end)
    shaping = [table for track in tracks for table in (track.controls, track.bends)]
    return {
        "tempo": [(round(tick / quarter, 2), round(bpm, 2)) for tick, bpm in tempos],
        "meter": [score.pickup / quarter, *((tick / quarter, *meter) for tick, *meter in meters)],
        "instruments": {
            program
            for track in tracks
            for program in ([instrument_of(track)] if track.is_drum else np.unique(track.programs))
        },
        "controllers": np.sort(np.concatenate([NONE, *(t.value for t in shaping)])).tolist(),
    }
