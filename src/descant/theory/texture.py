"""Whether a track or a score is monophonic."""

from descant.score import Score, Track

_MOST_STACKED = 0.1  # a tune may have a few double stops


def is_line(track: Track) -> bool:
    """Whether `track` plays pitches one at a time. Legato notes may overlap a little."""
    stacked = track.end[:-1] - track.start[1:] > track.duration[:-1] / 2
    return bool(len(track) and not track.is_drum and stacked.sum() <= _MOST_STACKED * len(track))


def is_lone_line(score: Score) -> bool:
    """Whether `score` is a melody without any accompaniment."""
    playing = [track for track in score.tracks if len(track)]
    return len(playing) == 1 and is_line(playing[0])
