"""Edits of a part of a song, which leave all the rest exactly as it is."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from descant.errors import DescantError
from descant.jobs.harmonize import harmonize
from descant.jobs.written_voices import written_voices
from descant.options import Tempo, checked
from descant.score import (
    Ints,
    Score,
    Tempos,
    Track,
    cut,
    find_span,
    find_tracks,
    quantize,
    rescale,
    retime,
    stretch,
)


def with_tempo(score: Score, tempo: float) -> Score:
    """Return `score` with `tempo` as its main tempo. Its tempo changes keep their proportions.

    >>> list(with_tempo(Score(tempos=Tempos.of((0, 100), (480, 50))), 90).tempos)
    [(0, 90.0), (480, 45.0)]
    """
    tempos = stretch(score, score.tempo / checked("tempo", Tempo, tempo)).tempos
    return score.replace(tempos=Tempos(tempos.tick, tempos.bpm.round(9)))


def audible(score: Score, gains: Sequence[float]) -> Score:
    """Return `score` without the tracks whose gain is 0."""
    tracks = [track for track, gain in zip(score.tracks, gains, strict=False) if gain > 0]
    if not tracks:
        raise DescantError("every track is muted. Turn one on, or export without the mixer.")
    return score.replace(tracks=tracks)


def quantize_notes(score: Score, track: int, notes: Sequence[int], steps: int) -> Score:
    """`quantize` for the `notes` of one `track`, all by index from 0, and their lyrics."""
    picked = np.isin(np.arange(len(score.tracks[track])), notes)
    resolution = quantize(score.replace(tracks=()), steps).ticks_per_quarter
    score = rescale(score, resolution)
    whole = score.tracks[track]
    chosen, kept = whole.select(picked), whole.select(~picked)
    moved = quantize(score.replace(tracks=(chosen,)), steps).tracks[0]
    # Quantizing keeps starts in order. Words stay where a note that was not chosen starts.
    moves = dict(zip(chosen.start.tolist(), moved.start.tolist(), strict=True))
    moves |= {tick: tick for tick in kept.start.tolist()}

    def follow(ticks: Iterable[int]) -> Ints:
        return np.array([moves.get(tick, tick) for tick in ticks], np.int64)

    edited = _together(kept, moved).replace(
        lyrics=whole.lyrics.retimed(follow),
        verses=whole.verses.retimed(follow),
        marks=whole.marks.retimed(follow),
        strings=whole.strings.retimed(follow),
        fermatas=tuple(follow(whole.fermatas).tolist()),
    )
    return score.replace(tracks=(*score.tracks[:track], edited, *score.tracks[track + 1 :]))


def harmonize_in_place(
    score: Score,
    *,
    count: int,
    track: str | None = None,
    span: str | None = None,
    voice: str | None = None,
    **options: Any,
) -> list[Score]:
    """Return `count` takes of `score` with the voices that `harmonize` adds to `track` in `span`.

    A voice takes those bars of the track of its name and instrument, or else gets a new track.
    """
    if not score.note_count:
        raise DescantError("there is no melody to harmonize. Draw some notes first.")
    start, end = (0, score.end_tick) if span is None else find_span(score, span)
    part = cut(score, start, end)
    choirs = harmonize(part, count=count, track=track, voice=voice, **options)
    written = written_voices(part, track, voice)
    given = find_tracks(score, track) if track else []
    takes = []
    for choir in choirs:
        tracks = list(score.tracks)
        for seat, sung in enumerate(retime(choir, lambda tick: tick + start).tracks):
            if seat in written:
                continue
            for index, old in enumerate(score.tracks):
                if (old.name, old.program) == (sung.name, sung.program) and index not in given:
                    tracks[index] = _together(silenced(old, start, end), sung)
                    break
            else:
                tracks.append(sung)
        takes.append(score.replace(tracks=tuple(tracks)))
    return takes


def silenced(track: Track, start: int, end: int) -> Track:
    """`track` without the notes that start from tick `start` up to `end`."""
    return track.select((track.start < start) | (track.start >= end))


def _together(track: Track, more: Track) -> Track:
    return track.with_notes(*np.concatenate([track.notes, more.notes]).T)
