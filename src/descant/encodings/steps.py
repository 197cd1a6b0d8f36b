"""Notes on a grid of steps, which is what most encodings start from and come back to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from descant import limits
from descant.errors import DescantError
from descant.score import Bools, Ints, Score

Array = NDArray[Any]
Groups = Sequence[Sequence[int]]
"""For each row of an encoding, the tracks (from 0) that its notes come from."""

VELOCITY = 80
"""For encodings that have none."""
SIXTEENTHS = 4
NONE: Ints = np.zeros(0, np.int64)


class Notes(NamedTuple):
    """The notes of several rows as columns."""

    start: Ints
    end: Ints
    pitch: Ints
    velocity: Ints
    row: Ints

    @classmethod
    def plain(cls, start: Ints, end: Ints, pitch: Array, row: Ints) -> "Notes":
        """Notes of an encoding without velocities."""
        velocity = np.empty(len(start), np.int64)
        velocity.fill(VELOCITY)
        return cls(start, end, pitch.astype(np.int64), velocity, row)

    def select(self, which: Array) -> "Notes":
        """The notes that a mask or an index array picks."""
        return Notes(*(column[which] for column in self))


def each_track(score: Score, *, drums: bool = True) -> Groups:
    """A row for each track, and one empty row if there is none."""
    return [[i] for i, track in enumerate(score.tracks) if drums or not track.is_drum] or [[]]


def gather(score: Score, groups: Groups) -> Notes:
    """The notes of `groups`, in ticks, row after row."""
    tracks = [score.tracks[index] for group in groups for index in group]
    rows = np.array([row for row, group in enumerate(groups) for _ in group], np.int64)
    start, end, pitch, velocity = (
        np.concatenate([NONE, *(getattr(track, name) for track in tracks)])
        for name in Notes._fields[:4]
    )
    return Notes(start, end, pitch, velocity, rows.repeat([len(track) for track in tracks]))


class Grid:
    """Steps of a score. With `whole_bars`, a pickup is led in with silence to a full bar."""

    def __init__(self, score: Score, resolution: int, *, whole_bars: bool = True) -> None:
        self.score, self.resolution, self.lead = score, resolution, 0
        if score.pickup and whole_bars:
            meters, row = score.meters, score.meters.row_at(score.pickup)
            bar = 4 * score.ticks_per_quarter * meters.numerator[row] // meters.denominator[row]
            self.lead = int(-score.pickup % max(bar, 1))

    def steps(self, ticks: Any) -> Any:
        """The nearest step to each of `ticks`; halfway goes up."""
        quarter = self.score.ticks_per_quarter
        return (ticks * self.resolution + (self.lead * self.resolution + quarter // 2)) // quarter

    def snap(self, notes: Notes) -> Notes:
        """`notes` in steps, of which each lasts one at least."""
        start = self.steps(notes.start)
        return notes._replace(start=start, end=np.maximum(self.steps(notes.end), start + 1))

    def length(self, notes: Notes) -> int:
        """The steps that the piece takes, with `notes` in steps."""
        return int(notes.end.max(initial=self.steps(self.score.end_tick)))

    def barlines(self, length: int) -> Ints:
        """The step at which each bar starts, and then the first barline at or past `length`."""
        end_tick = -(-length * self.score.ticks_per_quarter // self.resolution) - self.lead
        lines: Ints = self.steps(self.score.barlines_to(end_tick))
        lines[0] = 0
        return lines[: lines.searchsorted(max(length, 1)) + 1]


def allocate(shape: tuple[int, ...], dtype: Any, fill: int = 0) -> Array:
    """A filled array, or a refusal if it would be too large."""
    check_size(int(np.prod(shape, dtype=object)) * np.dtype(dtype).itemsize)
    return np.full(shape, fill, dtype) if fill else np.zeros(shape, dtype)


def check_size(size: int) -> None:
    """Refuse an array of `size` bytes if it is past the limit."""
    if size > limits.ARRAY_BYTES:
        raise DescantError(
            f"the array would take {size // limits.MIB:,} MiB, and the limit is "
            f"{limits.ARRAY_BYTES // limits.MIB:,}. Encode a part with --span, or fewer steps."
        )


def check_tokens(length: int) -> None:
    """Refuse a stream of `length` tokens if it is past the limit."""
    if length > limits.TOKENS:
        raise DescantError(
            f"the stream has {length:,} tokens, and the limit is {limits.TOKENS:,}. "
            "Give one piece at a time, or a part of it."
        )


def count(flags: Array) -> int:
    """How many of `flags` are set."""
    return int(np.count_nonzero(flags))


def firsts(*keys: Array) -> Bools:
    """Whether each element starts a run in which all `keys` stay the same."""
    fresh = np.empty(len(keys[0]), bool)
    fresh[:1] = True
    np.not_equal(keys[0][1:], keys[0][:-1], out=fresh[1:])
    for key in keys[1:]:
        fresh[1:] |= key[1:] != key[:-1]
    return fresh


def ordered(keys: Ints) -> tuple[Ints, Ints]:
    """`keys`, which lie below 2**38, sorted, and their stable order. Faster than `argsort`."""
    bits = len(keys).bit_length()
    packed = keys << bits
    packed |= np.arange(len(keys))
    packed.sort()
    return packed >> bits, packed & (1 << bits) - 1


def ranks(fresh: Bools) -> Ints:
    """Each element's place (from 0) in its run, given which elements start a run."""
    index = np.arange(len(fresh))
    return index - np.maximum.accumulate(index * fresh)


def spread(start: Ints, length: Ints, stride: int = 1) -> Ints:
    """For each `start`, `length` numbers that count up from it by `stride`, all in one array."""
    after = length.cumsum()
    total = int(after[-1]) if len(after) else 0
    check_size(8 * total)
    cells: Ints = (start - (after - length) * stride).repeat(length)
    cells += np.arange(0, total * stride, stride)
    return cells


def monophonic(notes: Notes, *, lowest: bool = False) -> Notes:
    """Each row as a single line: the top note of each chord, cut off by the next onset."""
    place = notes.row << 40 | notes.start
    order = (place << 7 | (notes.pitch if lowest else 127 - notes.pitch)).argsort(kind="stable")
    line = notes.select(order[firsts(place[order])])
    cut = np.where(line.row[1:] == line.row[:-1], line.start[1:], line.end[:-1])
    np.minimum(line.end[:-1], cut, out=line.end[:-1])
    return line


def sounding(line: Notes, rows: int, length: int, silence: int) -> Array:
    """The pitch of single lines at every step, as (rows, length)."""
    pitches = allocate((rows, length), np.int16, silence)
    held = line.end - line.start
    pitches.ravel()[spread(line.row * length + line.start, held)] = line.pitch.repeat(held)
    return pitches


def runs(pitches: Array, silence: int, struck: Bools | None = None) -> Notes:
    """The notes of (rows, steps) pitches: equal neighbours are one note, unless `struck`."""
    length, flat = max(pitches.shape[1], 1), pitches.ravel()
    fresh = firsts(flat) if struck is None else firsts(flat) | struck.ravel()
    fresh[::length] = True
    edges = np.append(fresh.nonzero()[0], len(flat))
    sung = (flat[edges[:-1]] != silence).nonzero()[0]
    row, start = np.divmod(edges[sung], length)
    return Notes.plain(start, edges[sung + 1] - row * length, flat[edges[sung]], row)
