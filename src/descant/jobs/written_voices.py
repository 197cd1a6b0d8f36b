"""Which of a score's tracks is the melody, and which other voices of a choir are written."""

import re

from descant import progress
from descant.errors import DescantError, warn
from descant.score import Score, Track, find_tracks
from descant.score.general_midi import BASSES
from descant.text import listing
from descant.theory.roles import find_roles
from descant.theory.top_line import top_line
from descant.theory.voices import VOICES, voice_named

_MELODY = re.compile(r"melod|\b(lead|tune|vocals?|voice|voix|singstimme|soprano)\b", re.IGNORECASE)


def written_voices(score: Score, track: int | str | None, voice: str | None) -> dict[int, Track]:
    """The tracks to keep, by voice from 0, the melody first, each with its top notes only.

    `track` names them, and `voice` is the melody's. A track that is named after a voice is that
    voice; otherwise the melody is the soprano.
    """
    voice_index = None if voice is None else VOICES.index(voice)
    picked = _found(score) if track is None else find_tracks(score, track)
    for index in picked:
        label = f"track {index + 1} {score.tracks[index].label}"
        if score.tracks[index].is_drum:
            raise DescantError(f"{label} is drums, which have no pitches. {_choices(score)}")
        if not score.tracks[index].duration.any():
            raise DescantError(f"{label} has no notes. {_choices(score)}")
    if len(picked) > 3:
        raise DescantError(
            f"--track picks {len(picked)} tracks, and leaves no voice to add. Give up to three."
        )

    voices = [voice_named(score.tracks[index].name) for index in picked]
    if voice_index is not None and voice_index in voices:
        at = voices.index(voice_index)
        picked.insert(0, picked.pop(at))
        voices.insert(0, voices.pop(at))
    elif voice_index is not None or voices[0] is None:
        voices[0] = voice_index or 0
    if voices[1:] == [None]:  # a melody and one other line: the outer voices
        voices[1] = 0 if voices[0] == 3 else 3
    if len(set(voices) - {None}) < len(picked):
        labels = listing(score.tracks[index].label for index in picked)
        raise DescantError(
            f"it is not clear which voices {labels} are. Name each after a different one of "
            f"{listing(VOICES)}, or give --track the melody alone."
        )
    written = {}
    for place, index in zip(voices, picked, strict=True):
        whole = score.tracks[index]
        written[place or 0] = top = whole.select(top_line(whole, score.ticks_per_quarter))
        if len(top) < len(whole):
            warn(f"{whole.label} plays several notes at once; only the top ones are kept.")
    return written


def _found(score: Score) -> list[int]:
    """The melody's track, and then those of the other voices of an unfinished choir."""
    sounding = [index for index, track in enumerate(score.tracks) if track.duration.any()]
    pitched = [index for index in sounding if not score.tracks[index].is_drum]
    if not pitched:
        cause = "has only drums, which have no pitches" if sounding else "has no notes"
        raise DescantError(f"it {cause}. Give a file with a melody, or type one with --notes.")
    if len(sounding) == 1:
        return sounding
    named = {
        index: place
        for index in pitched
        if (place := voice_named(score.tracks[index].name)) is not None
        and score.tracks[index].program not in BASSES
    }
    is_choir = len(set(named.values())) == len(named)
    if is_choir and len(named) == len(sounding) < 4:
        return sorted(named, key=named.__getitem__)
    if is_choir and len(named) == 4:
        melody = min(named, key=named.__getitem__)
    else:
        melody = _melody(score, pitched)
        if is_choir and set(sounding) == {melody, *named} and len(sounding) < 4:
            return [melody, *named]
    progress.note(
        f"the melody is track {melody + 1} {score.tracks[melody].label}; --track picks others"
    )
    return [melody]


def _melody(score: Score, pitched: list[int]) -> int:
    roles = find_roles(score)
    clues = (
        pitched,
        [index for index in pitched if _MELODY.search(score.tracks[index].name)],
        [index for index in pitched if len(score.tracks[index].lyrics)],
        [index for index in pitched if roles[index] in ("lead", "counter")],
    )
    for tracks in clues:
        if len(tracks) == 1:
            return tracks[0]
    raise DescantError(f"no one track is clearly the melody. {_choices(score)}")


def _choices(score: Score) -> str:
    tracks = [
        f"{number} {track.label}"
        for number, track in enumerate(score.tracks, 1)
        if track.duration.any() and not track.is_drum
    ]
    return f"Give --track {listing(tracks, 'or')}." if tracks else "Give a file with a melody."
