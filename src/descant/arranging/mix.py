"""Levels, pan and reverb: the tune on top, and bass and kick dry in the centre."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from descant.arranging.instrumentation import Player
from descant.arranging.levels import BLOCK_SECONDS, block_powers, gated_level
from descant.arranging.style import Style
from descant.score import PAN, VOLUME, Controls, Floats, Score, Track
from descant.score.controllers import REVERB

# The loudness of each role in LUFS before mastering, which its players share.
_TARGETS = {"lead": -26, "counter": -32, "chords": -31.5, "pad": -34, "bass": -31}
_SHARING = 6  # decibels by which each player of a role is softer, for ten times as many
_DRUM_VOLUME = 98  # a kit is as loud as it is played, but for these limits under the tune
_MOST_UNDER_TUNE = 12  # LU, over the whole song
_LEAST_UNDER_TUNE = 1.5  # LU, in each section
_LOWEST_VOLUME, _HIGHEST_VOLUME = 20, 127
_CENTRE = 64
_PANS = (42, 86, 52, 78, 32, 96)  # of the accompanists, in turn
_REVERB_SHARES = {"lead": 1.0, "counter": 1.1, "chords": 0.9, "pad": 1.4, "bass": 0, "drums": 0.6}
_SIDE_ROLES = ("counter", "chords", "pad")


def mix(
    players: Sequence[Player], tracks: Sequence[Track], style: Style, score: Score
) -> list[Track]:
    """`tracks`, each with the volume, pan and reverb of its player's place in the band.

    `score` gives their tempos and sections.
    """
    roles = [player.role for player in players]
    volumes = np.rint(100 * 10 ** (_faders(players, tracks, style, score) / 40))
    mixed = []
    for index, (role, track) in enumerate(zip(roles, tracks, strict=True)):
        side = sum(other in _SIDE_ROLES for other in roles[:index])
        spreads = role in _SIDE_ROLES and sum(other in _SIDE_ROLES for other in roles) > 1
        settings = Controls.of(
            (0, VOLUME, int(volumes[index].clip(_LOWEST_VOLUME, _HIGHEST_VOLUME))),
            (0, PAN, _PANS[side % len(_PANS)] if spreads else _CENTRE),
            (0, REVERB, min(round(style.reverb * _REVERB_SHARES[role]), 127)),
        )
        mixed.append(track.replace(controls=Controls.chained([settings, track.controls])))
    return mixed


def _faders(
    players: Sequence[Player], tracks: Sequence[Track], style: Style, score: Score
) -> Floats:
    """Each track's decibels above volume 100."""
    roles = [player.role for player in players]
    score = score.replace(tracks=tracks)
    powers = [block_powers(track, score) for track in tracks]
    levels = np.array([gated_level(each) for each in powers])
    heard = np.isfinite(levels)
    faders = np.array([float(player.part.volume) for player in players])
    for index, role in enumerate(roles):
        if role == "drums" or not heard[index]:
            faders[index] += _decibels(_DRUM_VOLUME)
        else:
            target = _TARGETS[role] + style.dynamics / 4 - _SHARING * np.log10(roles.count(role))
            faders[index] += target - levels[index]
    if "lead" not in roles or not heard[lead := roles.index("lead")]:
        return faders
    # Where the tune's instrument cannot be as loud as it should, the band comes down to it.
    faders -= max(faders[lead] - _decibels(_HIGHEST_VOLUME), 0)
    sections = _tune_sections(tracks[lead], score)
    tune = [gated_level(powers[lead][blocks]) + faders[lead] for blocks in sections]
    for index in np.flatnonzero(heard & (np.array(roles) != "lead")).tolist():
        least = levels[lead] + faders[lead] - _MOST_UNDER_TUNE - levels[index]
        own = [gated_level(powers[index][blocks]) for blocks in sections]
        most = np.subtract(tune, own).min(initial=np.inf) - _LEAST_UNDER_TUNE
        faders[index] = min(max(faders[index], least), most)
    return faders


def _decibels(volume: int) -> float:
    return float(40 * np.log10(volume / 100))


def _tune_sections(tune: Track, score: Score) -> list[slice]:
    """The blocks of each section in which `tune` has more than a pickup or a last note."""
    sections = []
    for start, end in pairwise([0, *score.markers.tick.tolist(), score.end_tick]):
        own = tune.start[(tune.start >= start) & (tune.start < end)]
        if len(own) > 1 and score.bar_at(own[0]) != score.bar_at(own[-1]):
            first, last = (score.to_seconds([own[0], end]) / BLOCK_SECONDS).astype(np.int64)
            sections.append(slice(first, last + 1))
    return sections
