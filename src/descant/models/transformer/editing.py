"""New notes in a user's score, around which nothing else changes."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from descant.models.transformer.features import habits_of
from descant.models.transformer.grid import Grid
from descant.models.transformer.players import Player
from descant.models.transformer.sheet import LENGTHS, VELOCITY_STEP, Part
from descant.score import Ints, Score, Track

_LEEWAY = 4  # semitones beyond those that a track has played


def player_of(track: Track, part: Part, lines: Ints) -> Player:
    """A player who goes on as `part` plays between the barlines `lines`, or else anywhere."""
    player = Player.new(part.role, part.program)
    if not len(track):
        return player
    low, high = int(track.pitch.min()), int(track.pitch.max())
    if track.is_drum:
        low, high = min(low, player.low), max(high, player.high)
    else:
        leeway = max(_LEEWAY, (18 - high + low) // 2)
        low = min(low, max(low - leeway, player.low))
        high = max(high, min(high + leeway, player.high))
    size = int(np.unique(part.notes[:, 0], return_counts=True)[1].max())
    habits = habits_of(part.between(lines[0], lines[-1]), lines)
    return replace(player, low=low, high=high, voices=size, habits=habits, fresh=False)


def with_notes(
    score: Score,
    grid: Grid,
    written: Mapping[int, Ints],
    players: Mapping[int, Player],
    span: tuple[int, int],
) -> Score:
    """`score` with the notes `written` for each track, all within the ticks of `span`."""
    feel = _feel(score, grid)
    tracks = list(score.tracks)
    for index, notes in written.items():
        track, (steps, pitch, length, velocity) = tracks[index], notes.T
        ticks, sung = feel.copy(), players[index].sung
        ticks[list(sung)] = list(sung.values())
        start = ticks[steps].clip(span[0], span[1] - 1)
        end = ticks[np.minimum(steps + LENGTHS[length], len(ticks) - 1)]
        end = end.clip(start + 1, span[1])
        end = _within_voices(track, start, end, pitch, players[index].voices)
        loudness = velocity * VELOCITY_STEP + VELOCITY_STEP // 2
        new = np.column_stack([start, end, pitch, loudness])[end > start]
        tracks[index] = track.with_notes(*np.concatenate([track.notes, new]).T)
    return score.replace(tracks=tracks)


def _feel(score: Score, grid: Grid) -> Ints:
    """The tick of every step. Where the user's notes start, it is theirs, so that swing stays."""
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
        for crowd, room in ((same, 1), (sounding, voices)):
            crowd = [n for n in crowd if ends[n] > now]
            for other in [n for n in crowd if n >= len(near)][: max(len(crowd) - room, 0)]:
                ends[other] = now
    return np.array(ends[len(near) :])
