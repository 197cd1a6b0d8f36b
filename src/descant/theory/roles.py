"""Classifying tracks by role: drums, bass, chords, lead, pad or counter-line."""

from dataclasses import dataclass

import numpy as np

from descant.score import Score, Track
from descant.score import general_midi as gm
from descant.theory.onsets import starts_chord

ROLES = ("drums", "bass", "chords", "lead", "pad", "counter")
_LEAD_NAMES = ("lead", "melod", "vocal", "voice", "voix", "solo", "sing", "soprano", "tune")
_LINE_POLYPHONY, _LEAD_POLYPHONY = 1.4, 1.6  # the most that a line has; a lead may add thirds
_HIGHEST_BASS, _LOWEST_LEAD, _USUAL_LEAD = 57, 58, 76  # mean pitches
_LOW, _LOW_SOLO = 55, 48  # the mean pitch below which a line accompanies, and a lone one is a bass
_PAD_QUARTERS, _HELD_QUARTERS = 1.5, 3  # mean lengths that make a pad: of its own sounds, or any


@dataclass(frozen=True)
class _Features:
    mean_pitch: float
    """Of the top line."""
    polyphony: float
    """The mean number of pitch classes that start together."""
    mean_quarters: float
    onsets: int
    melodiousness: float
    """Half the entropy of the top line's pitch classes, plus its share of steps and thirds."""


def _features(track: Track, ticks_per_quarter: int) -> _Features:
    firsts = starts_chord(track, ticks_per_quarter).nonzero()[0]
    tops = np.maximum.reduceat(track.pitch, firsts)
    classes = np.bitwise_or.reduceat(1 << track.pitch % 12, firsts)
    shares = np.bincount(tops % 12) / len(tops)
    entropy = -(shares * np.log(shares + 1e-9)).sum()
    moves = np.abs(tops[1:] - tops[:-1])
    stepwise = np.count_nonzero((moves > 0) & (moves <= 4)) / max(len(moves), 1)
    lengths = np.minimum(track.duration, 8 * ticks_per_quarter)
    return _Features(
        mean_pitch=int(tops.sum()) / len(tops),
        polyphony=int(np.bitwise_count(classes).sum()) / len(tops),
        mean_quarters=int(lengths.sum()) / len(lengths) / ticks_per_quarter,
        onsets=len(tops),
        melodiousness=float(entropy / 2 + stepwise),
    )


def find_roles(score: Score) -> list[str]:
    """Each track's role, one of `ROLES`, from its notes, instrument and name.

    One track at most is the lead. Other single lines, effects and empty tracks are "counter".
    """
    roles = ["drums" if track.is_drum else "counter" for track in score.tracks]
    features = {
        index: _features(track, score.ticks_per_quarter)
        for index, track in enumerate(score.tracks)
        if len(track) and not track.is_drum and track.program not in gm.EFFECTS
    }
    most_onsets = max((own.onsets for own in features.values()), default=1)
    for index, own in features.items():
        roles[index] = _accompanying_role(score.tracks[index].program, own)

    lines = [
        index
        for index, own in features.items()
        if own.polyphony <= _LINE_POLYPHONY and own.onsets >= most_onsets / 12
    ]
    if "bass" not in roles and lines:
        lowest = min(lines, key=lambda index: features[index].mean_pitch)
        if features[lowest].mean_pitch < (_LOW if len(features) > 1 else _LOW_SOLO):
            roles[lowest] = "bass"

    def lead_score(index: int) -> float:
        own, name = features[index], score.tracks[index].name.lower()
        return float(
            own.melodiousness
            - abs(min(own.mean_pitch, 90) - _USUAL_LEAD) / 25
            + 0.2 * np.log(own.onsets / most_onsets)
            + any(word in name for word in _LEAD_NAMES)
            + (len(score.tracks[index].lyrics) > 0)
            + 0.5 * (roles[index] == "counter")
        )

    named = [i for i in features if score.tracks[i].name.strip().lower() in ("lead", "melody")]
    candidates = named or [
        index
        for index, own in features.items()
        if roles[index] != "bass"
        and own.polyphony <= _LEAD_POLYPHONY
        and (roles[index] == "counter" or own.mean_pitch >= _LOWEST_LEAD)
    ]
    if candidates:
        roles[max(candidates, key=lead_score)] = "lead"
    return roles


def _accompanying_role(program: int, own: _Features) -> str:
    """The role of a pitched track, judged without the others."""
    chordal = own.polyphony > _LINE_POLYPHONY
    if program in gm.BASSES and own.mean_pitch < _HIGHEST_BASS:
        return "bass"
    if own.mean_quarters >= (_PAD_QUARTERS if program in gm.PADS and chordal else _HELD_QUARTERS):
        return "pad"
    low_guitar = program in gm.GUITARS and own.mean_pitch < _LOW
    return "chords" if chordal or low_guitar else "counter"
