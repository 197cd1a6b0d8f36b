"""Insertion of sampled notes into the user's score, which is otherwise left unchanged."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from descant.models.transformer.features import attributes_of
from descant.models.transformer.part_specs import PartSpec
from descant.models.transformer.quantized import LENGTHS, VELOCITY_STEP, QuantizedPart
from descant.models.transformer.step_grid import StepGrid
from descant.score import Ints, Score, Track
from descant.score import general_midi as gm
from descant.theory.fretboard import STANDARD
from descant.theory.playability import with_breaths, within_drummers_limbs

_RANGE_MARGIN = 4  # semitones beyond those that a track has played


def spec_of(track: Track, part: QuantizedPart, lines: Ints) -> PartSpec:
    """A spec for continuing `part` as it plays between the barlines `lines`."""
    spec = PartSpec.new(part.role, part.program)
    if not len(track):
        return spec
    low, high = int(track.pitch.min()), int(track.pitch.max())
    if track.is_drum:
        low, high = min(low, spec.low), max(high, spec.high)
    else:
        margin = max(_RANGE_MARGIN, (18 - high + low) // 2)
        low = min(low, max(low - margin, spec.low))
        high = max(high, min(high + margin, spec.high))
    size = int(np.unique(part.notes[:, 0], return_counts=True)[1].max())
    attributes = attributes_of(part.between(lines[0], lines[-1]), lines)
    # A guitar that plays below its lowest string is taken to be tuned down.
    lowered = min(int(track.pitch.min()) - STANDARD[0], 0)
    tuning = tuple(track.tuning) or tuple(string + lowered for string in STANDARD)
    return replace(
        spec, tuning=tuning, low=low, high=high, voices=size, attributes=attributes, is_new=False
    )


def with_notes(
    score: Score,
    grid: StepGrid,
    written: Mapping[int, Ints],
    specs: Mapping[int, PartSpec],
    span: tuple[int, int],
) -> Score:
    """`score` with the notes `written` for each track, all within the ticks of `span`."""
    step_ticks = _step_ticks(score, grid)
    tracks = list(score.tracks)
    for index, notes in written.items():
        track, (steps, pitch, length, velocity) = tracks[index], notes.T
        ticks, lyric_onsets = step_ticks.copy(), specs[index].lyric_onsets
        ticks[list(lyric_onsets)] = list(lyric_onsets.values())
        start = ticks[steps].clip(span[0], span[1] - 1)
        end = ticks[np.minimum(steps + LENGTHS[length], len(ticks) - 1)]
        end = end.clip(start + 1, span[1])
        end = _within_voices(track, start, end, pitch, specs[index].voices)
        loudness = velocity * VELOCITY_STEP + VELOCITY_STEP // 2
        new = track.with_notes(*np.column_stack([start, end, pitch, loudness])[end > start].T)
        # Two rules depend on exact times, which the masks do not know.
        if track.is_drum:
            new = within_drummers_limbs(new, score.ticks_per_quarter)
        elif track.program in gm.WINDS:
            new = with_breaths(new, score)
        tracks[index] = track.with_notes(*np.concatenate([track.notes, new.notes]).T)
    return score.replace(tracks=tracks)


def _step_ticks(score: Score, grid: StepGrid) -> Ints:
    """The tick of every step. Steps on which the user's notes start keep their microtiming."""
    ticks = grid.ticks(np.arange(grid.lines[-1] + 1))
    starts = score.all_notes()[:, 0]
    steps, first, counts = np.unique(grid.steps(starts), return_index=True, return_counts=True)
    ticks[steps] = starts[first + (counts - 1) // 2]
    return np.maximum.accumulate(ticks)


def _within_voices(track: Track, start: Ints, end: Ints, pitch: Ints, voices: int) -> Ints:
    """`end`, brought forward so that no pitch overlaps itself and `voices` notes sound at most.

    The notes that `track` has already stay whole; a new one that cannot fit gets no length.
    """
    if not len(start):
        return end
    near = track.select((track.end > start[0]) & (track.start < end.max()))
    starts, pitches = np.append(near.start, start).tolist(), np.append(near.pitch, pitch).tolist()
    ends = np.append(near.end, end).tolist()
    sounding: list[int] = []
    for note in np.argsort(starts, kind="stable").tolist():
        now = starts[note]
        sounding = [n for n in sounding if ends[n] > now] + [note]
        same = [n for n in sounding if pitches[n] == pitches[note]]
        for overlapping, room in ((same, 1), (sounding, voices)):
            overlapping = [n for n in overlapping if ends[n] > now]
            for other in [n for n in overlapping if n >= len(near)][
                : max(len(overlapping) - room, 0)
            ]:
                ends[other] = now
    return np.array(ends[len(near) :])
