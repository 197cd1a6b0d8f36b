"""What each track does in the band."""

from dataclasses import dataclass

import numpy as np

from descant.score import Score, Track
from descant.score import general_midi as gm
from descant.theory.onsets import starts_chord

ROLES = ("drums", "bass", "chords", "lead", "pad", "counter")
_LEAD_NAMES = ("lead", "melod", "vocal", "voice", "voix", "solo", "sing", "soprano", "tune")


@dataclass(frozen=True)
class _Profile:
    height: float
    voices: float
    quarters: float
    onsets: int
    variety: float


def _profile(track: Track, ticks_per_quarter: int) -> _Profile:
    fresh = starts_chord(track, ticks_per_quarter)
    tops = np.maximum.reduceat(track.pitch, fresh.nonzero()[0])
    classes = np.bitwise_or.reduceat(1 << track.pitch % 12, fresh.nonzero()[0])
    shares = np.bincount(tops % 12) / len(tops)
    moves = np.abs(np.diff(tops))
    stepwise = ((moves > 0) & (moves <= 4)).sum() / max(len(moves), 1)
    return _Profile(
        height=float(tops.mean()),
        voices=float(np.bitwise_count(classes).mean()),
        quarters=float(track.duration.clip(0, 8 * ticks_per_quarter).mean() / ticks_per_quarter),
        onsets=len(tops),
        variety=float(-(shares * np.log(shares + 1e-9)).sum() / 2 + stepwise),
    )


def find_roles(score: Score) -> list[str]:
    """Each track's role, one of `ROLES`, from its notes, instrument and name.

    One track at most is the lead. Other single lines, effects and empty tracks are "counter".
    """
    roles = ["drums" if track.is_drum else "counter" for track in score.tracks]
    profiles = {
        index: _profile(track, score.ticks_per_quarter)
        for index, track in enumerate(score.tracks)
        if len(track) and not track.is_drum and track.program not in gm.EFFECTS
    }
    most = max((profile.onsets for profile in profiles.values()), default=1)
    for index, profile in profiles.items():
        program = score.tracks[index].program
        if program in gm.BASSES and profile.height < 57:
            roles[index] = "bass"
        elif profile.quarters >= (1.5 if program in gm.PADS and profile.voices > 1.4 else 3):
            roles[index] = "pad"
        elif profile.voices > 1.4 or (program in gm.GUITARS and profile.height < 55):
            roles[index] = "chords"

    lines = [i for i, p in profiles.items() if p.voices <= 1.4 and p.onsets >= most / 12]
    if "bass" not in roles and lines:
        lowest = min(lines, key=lambda index: profiles[index].height)
        if profiles[lowest].height < (55 if len(profiles) > 1 else 48):
            roles[lowest] = "bass"

    def tunefulness(index: int) -> float:
        profile, name = profiles[index], score.tracks[index].name.lower()
        return float(
            profile.variety
            - abs(min(profile.height, 90) - 76) / 25
            + 0.2 * np.log(profile.onsets / most)
            + any(word in name for word in _LEAD_NAMES)
            + (len(score.tracks[index].lyrics) > 0)
            + 0.5 * (roles[index] == "counter")
        )

    singers = [i for i, p in profiles.items() if roles[i] != "bass" and p.voices <= 1.6]
    singers = [i for i in singers if roles[i] == "counter" or profiles[i].height >= 58]
    named = [i for i in profiles if score.tracks[i].name.strip().lower() in ("lead", "melody")]
    if singers := named or singers:
        roles[max(singers, key=tunefulness)] = "lead"
    return roles
