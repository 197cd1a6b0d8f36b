"""What streams of events share: their order, their waits, and the pairing of notes."""

from collections.abc import Sequence

import numpy as np

from descant.encodings.metadata import TrackInfo
from descant.encodings.steps import Array, Groups, Notes, check_tokens, count
from descant.midi.pairing import unmatched
from descant.score import Bools, Ints, Meters, Score, Tempos

TEMPOS = range(10, 601)
METERS = [(beats, unit) for unit in (1, 2, 4, 8, 16, 32) for beats in range(1, 33)]


def tempo_ids(tempos: Tempos) -> Ints:
    """The index in `TEMPOS` that is nearest to each tempo."""
    return np.asarray(np.rint(tempos.bpm.clip(TEMPOS[0], TEMPOS[-1])) - TEMPOS[0], np.int64)


def meter_ids(meters: Meters) -> Ints:
    """The index in `METERS` of each meter, or that of 4/4 if it has none."""
    _, beats, unit = meters.columns
    known = (beats <= 32) & (unit <= 32) & (unit & (unit - 1) == 0)
    return np.where(known, np.log2(unit).astype(np.int64) * 32 + beats - 1, METERS.index((4, 4)))


def meters_of(ticks: Ints, ids: Ints) -> Meters:
    """The meters whose indexes in `METERS` are `ids`."""
    return Meters(ticks, ids % 32 + 1, 1 << ids // 32)


def with_waits(step: Ints, first_wait: int, longest: int, *columns: Ints) -> Array:
    """The stream of events in order of `step`, with waits between them.

    An event is its ids in `columns`, where -1 is none. A wait of one step has id `first_wait`.
    """
    gap = step.copy()
    gap[1:] -= step[:-1]
    long = (gap > longest).nonzero()[0]
    full = (gap[long] - 1) // longest
    gap[long] -= full * longest
    table = np.empty((len(step), len(columns) + 1), np.int32)
    table[:, 0] = (gap + first_wait) * (gap > 0) - 1
    for index, column in enumerate(columns, 1):
        table[:, index] = column
    places = (table.ravel() >= 0).nonzero()[0]
    stream = table.ravel().take(places)
    if not len(long):
        return stream
    check_tokens(len(stream) + int(full.sum()))
    before = places.searchsorted(long * table.shape[1])
    return np.insert(stream, before.repeat(full), first_wait + longest - 1)


def forward_fill(at: Ints, values: Ints, where: Ints, default: int) -> Ints:
    """For each rising index in `where`, the last of `values` set `at` an earlier index."""
    covered = np.diff(where.searchsorted(at, side="right"), prepend=0, append=len(where))
    return np.append(default, values).repeat(covered)


def pair_note_events(key: Ints, on: Bools, step: Ints, last: int) -> tuple[Ints, Ints, int]:
    """Of on and off events: which start a note, where each ends, and how many make no note.

    The offs of a key, which lies below 2**15, end its notes first in, first out. A note without an
    off lasts to `last`.
    """
    notes, offs = on.nonzero()[0], (~on).nonzero()[0]
    key = key.astype(np.int16, copy=False)  # which NumPy sorts by radix
    struck, released = key.take(notes), key.take(offs)
    ended, ending = struck.argsort(kind="stable"), released.argsort(kind="stable")
    offs, strays = offs.take(ending), 0
    alike = np.array_equal(struck.take(ended), released.take(ending))
    if not (alike and (notes.take(ended) < offs).all()):
        order = key.argsort(kind="stable")
        on = on[order]
        stray, unended = unmatched(key[order], on)
        ended, offs, strays = ended[~unended[on]], offs[~stray[~on]], count(stray)
    end = np.full(len(notes), last)
    end[ended] = step.take(offs)
    sounds = end > step.take(notes)
    return notes[sounds], end[sounds], strays + len(notes) - count(sounds)


def by_instrument(score: Score, instruments: Sequence[int]) -> tuple[Ints, Groups]:
    """The different `instruments` of the tracks that have notes, rising, and the tracks of each."""
    playing = [index for index, track in enumerate(score.tracks) if len(track)]
    used = sorted({instruments[index] for index in playing})
    groups = [[index for index in playing if instruments[index] == each] for each in used]
    return np.array(used, np.int64), groups


def without_empty_rows(notes: Notes, parts: Sequence[TrackInfo]) -> tuple[Notes, list[TrackInfo]]:
    """`notes`, whose rows index `parts`, with only the parts that play."""
    used = np.bincount(notes.row, minlength=len(parts)) > 0
    rows = (used.cumsum() - 1)[notes.row]
    return notes._replace(row=rows), [parts[index] for index in used.nonzero()[0].tolist()]
