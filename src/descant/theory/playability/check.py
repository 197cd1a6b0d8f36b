"""The faults of a whole score against the rules of playability."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from descant.score import DRUMS, Chord, Floats, Ints, Score, Track, chord_or_none
from descant.score import general_midi as gm
from descant.theory.fretboard import STANDARD
from descant.theory.onsets import TOGETHER, chord_bounds
from descant.theory.playability import rules

FAULT_KINDS = ("unplayable", "cluster", "muddy", "retuning", "breath")
_Found = Iterator[tuple[str, int, tuple[int, ...]]]  # kind, tick and pitches


@dataclass(frozen=True)
class PlayabilityFault:
    """One breach of a rule, by the track of index `track` (from 0)."""

    kind: str
    """One of `FAULT_KINDS`."""
    bar: int
    track: int
    tick: int
    pitches: tuple[int, ...]


def check_playability(score: Score, tracks: Iterable[int] | None = None) -> list[PlayabilityFault]:
    """Every fault of `score`, or of the `tracks` with these indexes, in order of time.

    A track is one player. Clusters are judged against the score's chord symbols.

    >>> kit = Track.of([(1920, 2000, drum, 90) for drum in (38, 42, 49)], is_drum=True)
    >>> check_playability(Score([kit]))
    [PlayabilityFault(kind='unplayable', bar=2, track=0, tick=1920, pitches=(38, 42, 49))]
    """
    chords = [None, *map(chord_or_none, score.chords.text)]
    found = []
    for index in range(len(score.tracks)) if tracks is None else tracks:
        track = score.tracks[index]
        if track.is_drum:
            own = [*_drum_faults(track, score.ticks_per_quarter)]
        else:
            own = [*_chord_faults(track, score, chords), *_retunings(track, score)]
            own += _long_phrases(track, score)
        found += [(tick, index, kind, pitches) for kind, tick, pitches in own]
    found.sort()
    bars = score.bar_at(np.array([tick for tick, *_ in found], np.int64)).tolist()
    return [
        PlayabilityFault(kind, bar, index, tick, pitches)
        for bar, (tick, index, kind, pitches) in zip(bars, found, strict=True)
    ]


def drum_strokes(track: Track, ticks_per_quarter: int) -> Iterator[slice]:
    """The notes of each moment of a drum part: those within `TOGETHER` of its first."""
    ends = track.start.searchsorted(
        track.start + int(TOGETHER * ticks_per_quarter), "right"
    ).tolist()
    first = 0
    while first < len(ends):
        yield slice(first, first := ends[first])


def phrases(start: Floats, end: Floats) -> Ints:
    """The index of each note, timed in seconds, that follows a breath; then the number of notes."""
    gaps = start[1:] - np.maximum.accumulate(end)[:-1]
    return np.flatnonzero(np.concatenate([[True], gaps >= rules.BREATH_SECONDS - 1e-6, [True]]))


def _drum_faults(track: Track, ticks_per_quarter: int) -> _Found:
    pitches = track.pitch.tolist()
    for stroke in drum_strokes(track, ticks_per_quarter):
        struck = tuple(sorted(pitches[stroke]))
        for kind in rules.chord_faults(DRUMS, struck):
            yield kind, int(track.start[stroke.start]), struck


def _chord_faults(track: Track, score: Score, chords: list[Chord | None]) -> _Found:
    starts, pitches, programs = track.start.tolist(), track.pitch.tolist(), track.programs.tolist()
    early = score.ticks_per_quarter // 2  # a pushed chord belongs to the symbol that follows
    now, soon = (score.chords.row_at(track.start + ahead) + 1 for ahead in (0, early))
    tuning = tuple(track.tuning) or STANDARD
    for first, last in pairwise(chord_bounds(track, score.ticks_per_quarter).tolist()):
        struck = tuple(sorted(pitches[first:last]))
        for kind in rules.chord_faults(programs[first], struck, chords[now[first]], tuning):
            if kind in rules.chord_faults(programs[first], struck, chords[soon[first]], tuning):
                yield kind, starts[first], struck


def _retunings(track: Track, score: Score) -> _Found:
    """The timpani notes for which no drum has been free long enough to be tuned."""
    timpani = track.select(track.programs == gm.TIMPANI)
    last_struck: dict[int, float] = {}  # by each drum's pitch
    seconds = score.to_seconds(timpani.start).tolist()
    for tick, second, pitch in zip(
        timpani.start.tolist(), seconds, timpani.pitch.tolist(), strict=True
    ):
        if pitch not in last_struck and len(last_struck) == rules.TIMPANI_DRUMS:
            idlest = min(last_struck, key=last_struck.__getitem__)
            if second - last_struck.pop(idlest) < rules.RETUNING_SECONDS:
                yield "retuning", tick, (pitch,)
        last_struck[pitch] = second


def _long_phrases(track: Track, score: Score) -> _Found:
    """For each phrase that is too long for one breath, the note in which the breath runs out."""
    blown = track.select(np.isin(track.programs, gm.WINDS))
    if not len(blown):
        return
    start, end = score.to_seconds(blown.start), score.to_seconds(blown.end)
    for first, last in pairwise(phrases(start, end).tolist()):
        late = np.flatnonzero(end[first:last] - start[first] > rules.LONGEST_PHRASE_SECONDS)
        for note in (first + late[:1]).tolist():
            yield "breath", int(blown.start[note]), (int(blown.pitch[note]),)
