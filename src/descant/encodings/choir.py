"""Any song as four voices on a grid, for the encodings that hold a chorale.

`theory.voices` finds the voices of a real choir, in ticks, and refuses other music.
"""

import numpy as np

from descant.encodings.metadata import Metadata, TrackInfo
from descant.encodings.steps import (
    Grid,
    Groups,
    Notes,
    allocate,
    firsts,
    gather,
    monophonic,
    ranks,
)  # fmt: skip
from descant.score import Score
from descant.theory.voices import VOICES, voice_named

CHOIR = [TrackInfo(52, name=voice.title()) for voice in VOICES]
_VOICES_BY_TRACK_COUNT = {0: (), 1: (0,), 2: (0, 3), 3: (0, 1, 3), 4: (0, 1, 2, 3)}


def four_voices(grid: Grid) -> tuple[Notes, Groups]:
    """Soprano, alto, tenor and bass as single lines in steps, and the tracks that each is from.

    Four pitched tracks, or fewer single lines, are a voice each, by name or else by height.
    Otherwise all notes are shared out by their place in the chord: the top three and the lowest.
    """
    score = grid.score
    tracks = [index for index, track in enumerate(score.tracks) if not track.is_drum]
    if len(tracks) != 4:
        tracks = [index for index in tracks if len(score.tracks[index])]
    single = (firsts(grid.steps(score.tracks[index].start)).all() for index in tracks)
    groups: Groups
    if len(tracks) == 4 or (len(tracks) < 4 and all(single)):
        track_of_voice = {voice_named(score.tracks[index].name): index for index in tracks}
        if None in track_of_voice or len(track_of_voice) < 4:
            track_of_voice = dict(
                zip(_VOICES_BY_TRACK_COUNT[len(tracks)], _high_to_low(score, tracks), strict=True)
            )
        groups = [[track_of_voice[voice]] if voice in track_of_voice else [] for voice in range(4)]
        notes = grid.snap(gather(score, groups))
    else:
        groups, notes = [tracks] * 4, _split_chords(grid.snap(gather(score, [tracks])))
    bass = notes.row == 3
    lines = monophonic(notes.select(~bass)), monophonic(notes.select(bass), lowest=True)
    return Notes(*map(np.concatenate, zip(*lines, strict=True))), groups


def choir_metadata(score: Score, groups: Groups) -> Metadata:
    """The metadata of four voices. Those that share their tracks are named as in a choir."""
    names = [
        score.tracks[group[0]].name if group and groups.count(group) == 1 else voice.name
        for group, voice in zip(groups, CHOIR, strict=True)
    ]
    return Metadata.of(score, groups, names)


def _high_to_low(score: Score, tracks: list[int]) -> list[int]:
    """`tracks` as they stand if the first is the highest, give or take a third, and the last the
    lowest, since neighbouring voices often cross; otherwise by height."""
    heights = {i: score.tracks[i].pitch.mean() for i in tracks if len(score.tracks[i])}
    means = [*heights.values()]
    if len(means) < 2 or (means[0] >= max(means) - 4 and means[-1] <= min(means) + 4):
        return tracks
    return sorted(tracks, key=lambda index: -heights.get(index, 64))


def _split_chords(notes: Notes) -> Notes:
    notes = notes.select((notes.start << 7 | 127 - notes.pitch).argsort(kind="stable"))
    fresh = firsts(notes.start)
    onsets, onset = notes.start[fresh], fresh.cumsum() - 1
    counts = allocate((len(onsets) + 1, 128), np.int32)
    np.add.at(counts, (onset, notes.pitch), 1)
    np.subtract.at(counts, (onsets.searchsorted(notes.end), notes.pitch), 1)
    up_to = counts.cumsum(0, out=counts).cumsum(1, out=counts)  # sounding at or below a pitch
    total = up_to[onset, -1]
    above = total - up_to[onset, notes.pitch] + ranks(firsts(notes.start, notes.pitch))
    lowest = (above == total - 1) & ((above > 0) | (notes.pitch < 55))
    return notes._replace(row=np.where(lowest, 3, above)).select(lowest | (above < 3))
