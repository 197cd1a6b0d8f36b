"""Finding the guitar and bass tracks of a score."""

import re

import numpy as np

from descant.score import Score, Track
from descant.score.general_midi import BASSES, GUITARS
from descant.theory.onsets import starts_chord

_GUITAR_NAME = re.compile(r"guit|gitar|\bgtr", re.IGNORECASE)
_BASS_NAME = re.compile(r"\bbass(?![a-z])", re.IGNORECASE)


def basses(score: Score) -> list[int]:
    """The indexes of the basses, by instrument or, in a file that sets none, by name.

    The one that plays lowest for longest comes first.
    """
    found = [i for i, track in enumerate(score.tracks) if _matches(track, BASSES, _BASS_NAME)]
    return sorted(found, key=lambda index: -_accompaniment_score(score, score.tracks[index], 45))


def guitars(score: Score) -> list[int]:
    """The indexes of the guitars, found like the basses. The rhythm guitar comes first."""
    found = [
        index
        for index, track in enumerate(score.tracks)
        if _matches(track, GUITARS, _GUITAR_NAME) and not _matches(track, BASSES, _BASS_NAME)
    ]
    return sorted(found, key=lambda index: -_accompaniment_score(score, score.tracks[index], 50))


def _matches(track: Track, programs: range, name: re.Pattern[str]) -> bool:
    named = track.program == 0 and bool(name.search(track.name))
    return len(track) > 0 and not track.is_drum and (track.program in programs or named)


def _accompaniment_score(score: Score, track: Track, ceiling: int) -> float:
    """How much a track accompanies: it plays in many bars, in chords, and not above `ceiling`."""
    fresh = starts_chord(track, score.ticks_per_quarter)
    bars = np.count_nonzero(np.diff(track.start // (4 * score.ticks_per_quarter))) + 1
    polyphony = min(len(track) / fresh.sum(), 2)
    density = min(fresh.sum() / bars, 4)  # onsets a bar
    too_high = max(np.minimum.reduceat(track.pitch, fresh.nonzero()[0]).mean() - ceiling, 0)
    name = track.name.lower()
    hint = 2.0 ** (("rhythm" in name) - ("lead" in name or "solo" in name))
    return float(bars * (density * polyphony) ** 0.5 * 2 ** (-too_high / 8) * hint)
