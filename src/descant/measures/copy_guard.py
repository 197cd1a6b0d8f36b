"""A guard that keeps a model from copying more than 16 notes or chords of what it learned."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.measures.fingerprint import Hashes, continuations, line, runs, stock
from descant.score import Bools, Ints, Score

LONGEST_COPY = 16
_RUN = LONGEST_COPY + 1
_BITS_A_RUN = 14  # with seven probes, one fresh run in 800 is mistaken for a copy
_PROBES = np.arange(7, dtype=np.uint64)


def guarded_runs(score: Score) -> Hashes:
    """The distinct runs of `score` that a model must not write. Collect them while training."""
    lines = [line(t, score.ticks_per_quarter)[1] for t in score.tracks if not t.is_drum]
    # All lines are hashed as one, and the runs that reach from one into the next are left out.
    hashes = runs(np.concatenate([np.zeros(0, np.int64), *lines]), _RUN)
    owner = np.repeat(np.arange(len(lines)), [len(each) for each in lines])
    return np.unique(hashes[owner[: len(hashes)] == owner[_RUN - 1 :]])


class CopyGuard:
    """A Bloom filter of every 17 top notes in a row, by their intervals. It never misses a copy.

    Rhythm is left out, so a tune in another rhythm counts too. Store `bits` in the model file.
    """

    def __init__(self, bits: NDArray[np.uint8]) -> None:
        if bits.dtype != np.uint8 or bits.ndim != 1 or not len(bits):
            raise ValueError("the copy guard is not a row of bytes")
        self.bits = bits

    @classmethod
    def of(cls, collected: Iterable[Hashes], size: int | None = None) -> "CopyGuard":
        """The guard for the `guarded_runs` of each training piece, in `size` bytes if given."""
        hashes = np.concatenate([np.zeros(0, np.uint64), *collected])
        flags = np.zeros(8 * (size or len(hashes) * _BITS_A_RUN // 8 + 1024), bool)
        for at in range(0, len(hashes), 2**16):
            flags[_bit_positions(hashes[at : at + 2**16], len(flags))] = True
        return cls(np.packbits(flags, bitorder="little"))

    def contains(self, hashes: Hashes) -> Bools:
        """For each of the `guarded_runs` of a score, whether a training piece has it."""
        places = _bit_positions(hashes, 8 * len(self.bits))
        return np.asarray((self.bits[places >> 3] >> (places & 7) & 1).all(axis=-1))

    def copies(self, pitches: Ints) -> Bools:
        """For each top pitch of a part, whether it is the 17th of a copy, stock figures apart."""
        found = np.zeros(len(pitches), bool)
        if (known := self.contains(runs(pitches, _RUN))).any():
            found[LONGEST_COPY:] = known & ~stock(pitches, _RUN)
        return found

    def banned(self, history: Sequence[int] | Ints) -> Bools:
        """A mask of the 128 pitches: those that, as the next top note, would make a copy."""
        if len(history) < LONGEST_COPY:
            return np.zeros(128, bool)
        recent = np.asarray(history[-LONGEST_COPY:], np.int64)
        known = self.contains(continuations(recent))
        if len(pitches := known.nonzero()[0]):
            lines = np.column_stack([np.tile(recent, (len(pitches), 1)), pitches])
            known[pitches] = ~stock(lines, _RUN)[:, 0]
        return known


class CopyGuards:
    """A model's guards: one for its own training pieces, and those of the models it came from."""

    def __init__(self, guards: Iterable[CopyGuard] = ()) -> None:
        self.guards = tuple(guards)

    @classmethod
    def load(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> "CopyGuards":
        """The guards among a model file's `arrays`, whose names start with `prefix`."""
        return cls(CopyGuard(arrays[name]) for name in arrays if name.startswith(prefix))

    def arrays(self, prefix: str) -> dict[str, NDArray[Any]]:
        """The arrays that `load` reads."""
        return {f"{prefix}{index}": guard.bits for index, guard in enumerate(self.guards)}

    def plus(self, collected: Sequence[Hashes]) -> "CopyGuards":
        """A guard for the runs of more pieces, after those of these guards that know other runs."""
        needed = [
            guard
            for guard in self.guards
            if (guard.bits & ~CopyGuard.of(collected, len(guard.bits)).bits).any()
        ]
        return CopyGuards([*needed, CopyGuard.of(collected)])

    def original(self, top_line: Sequence[int]) -> Bools:
        """A read-only mask of the 128 pitches that, after these top notes, make no copy."""
        return _original(self.guards, tuple(top_line[-LONGEST_COPY:]))

    def __len__(self) -> int:
        return len(self.guards)


@lru_cache(maxsize=256)  # a repeating figure asks the same question again and again
def _original(guards: tuple[CopyGuard, ...], recent: tuple[int, ...]) -> Bools:
    mask = np.ones(128, bool)
    for guard in guards:
        mask &= ~guard.banned(recent)
    mask.flags.writeable = False
    return mask


def _bit_positions(hashes: Hashes, size: int) -> Ints:
    low, high = hashes[..., None] & np.uint64(2**32 - 1), hashes[..., None] >> np.uint64(32)
    return ((low + _PROBES * (high | np.uint64(1))) % np.uint64(size)).astype(np.int64)
