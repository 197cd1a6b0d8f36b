"""Near-duplicate detection by MinHash sketches of interval n-grams, which are called runs here."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from descant.measures.fingerprint import Hashes, line, runs
from descant.score import Ints, Score, Track

_RUN_NOTES = 12
_RUN_HITS = 32  # drum beats resemble one another far more than tunes do
_SKETCH_SIZE = 128
_MIN_CONTAINMENT = 0.5
_MIN_SHARED_RUNS = 12  # fewer shared runs than this can be chance
_POSTINGS_PER_HASH = 4
_CANDIDATES = 6


@dataclass(frozen=True)
class Sketch:
    """A piece's digests and bottom-k MinHash sketch, in about a kilobyte."""

    notes: bytes
    """A digest of the notes, whatever their tracks, tempo, velocity and resolution."""
    shape: bytes
    """The same, whatever their key and note values too."""
    runs: Hashes
    """The lowest hashes of its runs, in order: a fair sample, and the same one in every copy."""
    size: int
    """How many distinct runs there are in all."""


@dataclass(frozen=True)
class Match:
    """An earlier piece, by its index, and the share of the shorter one's runs that both have."""

    index: int
    share: float
    exact: bool = False


def sketch(score: Score) -> Sketch:
    """The sketch of a score that has notes."""
    pitched = [track for track in score.tracks if len(track) and not track.is_drum]
    if pitched:
        tops = [line(track, _chord_tolerance_unit(track))[1] for track in pitched]
        hashes = runs(np.concatenate(tops), _RUN_NOTES)
        left = np.concatenate([np.arange(len(top), 0, -1) for top in tops])
        hashes = hashes[left[: len(hashes)] >= _RUN_NOTES]
    else:
        hashes = np.concatenate([runs(_hits(t), _RUN_HITS) for t in score.tracks if len(t)])
    hashes.sort()
    hashes = hashes[np.diff(hashes, prepend=~hashes[:1]) != 0]
    return Sketch(*_digests(score), hashes[:_SKETCH_SIZE].copy(), len(hashes))


def _chord_tolerance_unit(track: Track) -> int:
    """What to tell `line` that a quarter is, so that it groups chords alike at any pace.

    A chord may spread over 0.4 of the part's short notes: those that fill a quarter of its time.
    """
    gaps = np.sort(np.diff(track.start))
    gaps = gaps[gaps.searchsorted(1) :]
    if not len(gaps):
        return 1
    filled = np.minimum(gaps, gaps[len(gaps) * 9 // 10]).cumsum()
    return int(gaps[filled.searchsorted(filled[-1] / 4)] * 24 * 0.4)


def _hits(track: Track) -> Ints:
    """One number for each set of drums that are struck together."""
    firsts = track.start.searchsorted(line(track, _chord_tolerance_unit(track))[0])
    return np.asarray(np.add.reduceat(track.pitch**3, firsts))


def _digests(score: Score) -> tuple[bytes, bytes]:
    start, end, pitch = (
        np.concatenate([getattr(track, column) for track in score.tracks])
        for column in ("start", "end", "pitch")
    )
    drum = np.repeat([t.is_drum for t in score.tracks], [len(t) for t in score.tracks])
    start, end = start - start.min(), end - start.min()
    quarter, span = score.ticks_per_quarter, max(int(start.max()), 1)
    moved = np.where(drum, pitch + 128, pitch - pitch.min(where=~drum, initial=127))
    notes = (
        (start * 48 // quarter << 28) + ((end - start) * 48 // quarter << 8) + pitch + 128 * drum
    )
    shape = (np.rint(start / span * 997).astype(np.int64) << 8) + moved
    first, second = (
        hashlib.sha256(np.sort(keys).tobytes()).digest()[:16] for keys in (notes, shape)
    )
    return first, second


def find_matches(sketches: Sequence[Sketch]) -> Iterator[list[Match]]:
    """For each sketch in turn, earlier ones that are the same piece, the closest first.

    The inverted index keeps only the first few pieces of each hash, so the time is linear however
    many copies there are.
    """
    everything = np.concatenate([np.zeros(0, np.uint64), *(each.runs for each in sketches)])
    everything.sort()
    repeated = np.unique(everything[1:][everything[1:] == everything[:-1]])
    del everything
    postings = np.zeros((len(repeated), _POSTINGS_PER_HASH), np.int32)
    held = np.zeros(len(repeated), np.int8)
    digests: dict[bytes, int] = {}
    for number, each in enumerate(sketches):
        found: dict[int, Match] = {}
        for digest, exact in ((b"n" + each.notes, True), (b"s" + each.shape, False)):
            if (first := digests.setdefault(digest, number)) < number:
                found.setdefault(first, Match(first, 1.0, exact))
        rows = repeated.searchsorted(each.runs)
        rows = rows[rows < len(repeated)]
        rows = rows[repeated[rows] == each.runs[: len(rows)]]
        earlier = postings[rows][np.arange(_POSTINGS_PER_HASH) < held[rows, None]]
        if len(earlier):
            others, votes = np.unique(earlier, return_counts=True)
            for other in others[np.argsort(-votes, kind="stable")[:_CANDIDATES]].tolist():
                if (
                    other not in found
                    and (share := containment(each, sketches[other])) >= _MIN_CONTAINMENT
                ):
                    found[other] = Match(other, share)
        free = rows[held[rows] < _POSTINGS_PER_HASH]
        postings[free, held[free]] = number
        held[free] += 1
        yield sorted(found.values(), key=lambda match: (not match.exact, -match.share, match.index))


def containment(one: Sketch, other: Sketch) -> float:
    """The share of the shorter piece's runs that the longer has, or 0 on too little evidence."""
    cut = [each.runs[-1] for each in (one, other) if each.size > len(each.runs)]
    counts = [len(s.runs[s.runs <= min(cut)] if cut else s.runs) for s in (one, other)]
    shared = len(np.intersect1d(one.runs, other.runs, assume_unique=True))
    return shared / min(counts) if shared >= _MIN_SHARED_RUNS else 0.0
