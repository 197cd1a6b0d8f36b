"""Levels, pan and reverb: the tune on top, and bass and kick dry in the centre."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from descant.arranging.instrumentation import Player
from descant.arranging.patterns import QUARTER
from descant.arranging.style import Style
from descant.score import PAN, VOLUME, Controls, Floats, Track
from descant.score.controllers import REVERB

LEVELS = Path(__file__).with_name("levels.csv")
LEVEL_PITCHES = (36, 57, 78)

# The loudness of each role in LUFS before mastering, which its players share.
_TARGETS = {"lead": -26, "counter": -32, "chords": -31.5, "pad": -34, "bass": -31}
_DRUM_VOLUME = 98
_LOWEST_VOLUME = 36
_CENTRE = 64
_PANS = (42, 86, 52, 78, 32, 96)  # of the accompanists, in turn
_REVERB_SHARES = {"lead": 1.0, "counter": 1.1, "chords": 0.9, "pad": 1.4, "bass": 0, "drums": 0.6}
_SIDE_ROLES = ("counter", "chords", "pad")


def mix(players: Sequence[Player], tracks: Sequence[Track], style: Style) -> list[Track]:
    """`tracks`, each with the volume, pan and reverb of its player's place in the band."""
    roles = [player.role for player in players]
    mixed = []
    for index, (player, track) in enumerate(zip(players, tracks, strict=True)):
        role = player.role
        side = sum(other in _SIDE_ROLES for other in roles[:index])
        spreads = role in _SIDE_ROLES and sum(other in _SIDE_ROLES for other in roles) > 1
        if role == "drums" or not len(track):
            volume = _DRUM_VOLUME * 10 ** (player.part.volume / 40)
        else:
            loudness = _loudness(track, roles.count(role)) - style.dynamics / 4
            volume = 100 * 10 ** ((_TARGETS[role] + player.part.volume - loudness) / 40)
        settings = Controls.of(
            (0, VOLUME, int(np.clip(volume, _LOWEST_VOLUME, 127))),
            (0, PAN, _PANS[side % len(_PANS)] if spreads else _CENTRE),
            (0, REVERB, min(round(style.reverb * _REVERB_SHARES[role]), 127)),
        )
        mixed.append(track.replace(controls=Controls.chained([settings, track.controls])))
    return mixed


def _loudness(track: Track, sharers: int) -> float:
    """About how loud `track` is where it plays, in LUFS at volume 100, with its role's others."""
    level = np.interp(track.pitch.mean(), LEVEL_PITCHES, _levels()[track.program])
    # Velocity and volume each give 40 log10 dB, as General MIDI recommends.
    level += 40 * np.log10(track.velocity.mean() / 100)
    gaps = np.diff(np.unique(track.start), append=track.end.max())
    notes_at_once = track.duration.sum() / np.minimum(gaps, 8 * QUARTER).sum()
    return float(level + 8 * np.log10(np.clip(notes_at_once, 0.5, 6) * sharers**0.7))


@cache
def _levels() -> Floats:
    return np.loadtxt(LEVELS, delimiter=",")
