"""Parts that play along with another: in unison or octaves, in thirds, or as an echo."""

from dataclasses import replace

import numpy as np

from descant.models.band.manner import Manners
from descant.models.band.parts import Voice, voiced
from descant.models.band.player import Double, Player
from descant.models.band.rhythm import Hit
from descant.models.band.stage import HELD, PITCHES, Stage, palette

_LEADERS = ("lead", "bass", "chords", "pad", "counter")
_ECHO_STEPS = (3, 6, 9, 4, 2, 12)
_ALIKE = 0.6


def find_doubles(manners: Manners, name: str, passages: dict[Player, int], *, echoes: bool) -> None:
    """Let players double each other in section `name` as their `passages` of the guide do."""
    players = sorted(
        (player for player in passages if player.role != "drums"),
        key=lambda player: _LEADERS.index(player.role),
    )
    onsets = manners.library.onsets(np.array([passages[p] for p in players], np.int64))
    lines = {
        p: onsets.step[onsets.owner == n] * 12 + onsets.low[onsets.owner == n] % 12
        for n, p in enumerate(players)
    }

    def alike(one: np.ndarray, other: np.ndarray) -> bool:
        ours, theirs = set(one.tolist()), set(other.tolist())
        return len(ours & theirs) >= _ALIKE * len(ours | theirs)

    def relation(player: Player, leader: Player) -> Double | None:
        own, line = lines[player], lines[leader]
        if alike(own, line):
            return Double(leader)
        upper = "bass" not in (player.role, leader.role)
        for lag in _ECHO_STEPS if echoes and upper else ():
            if alike(own, line + 12 * lag) or alike(own + 12 * lag, line):
                return Double(leader, lag)
        single = manners.of.voices[[passages[player], passages[leader]]].max() < 1.3
        melodic = player.role == "counter" and leader.role in ("lead", "counter")
        return (
            Double(leader, in_thirds=True)
            if single and melodic and alike(own // 12, line // 12)
            else None
        )

    for index, player in enumerate(players):
        found = (relation(player, other) for other in players[:index] if name not in other.doubles)
        if double := next(filter(None, found), None):
            player.doubles[name] = double


def play_along(
    leader: list[Hit], how: Double, shape: tuple[int, ...], voice: Voice, stage: Stage
) -> list[Hit]:
    """The line of `leader` in the octave nearest to `voice`, thickened by `shape`."""
    middle = np.mean([hit.pitches[0] for hit in leader] or [60])
    shift = 0 if how.in_thirds else 12 * round((voice.centre - middle) / 12)
    in_range = (voice.low <= PITCHES) & (voice.high >= PITCHES)
    hits = []
    for hit in leader:
        step = hit.step + how.lag
        # An echo's notes stay short, so that none is held against the line that has moved on.
        length = min(hit.length, stage.steps - step, HELD if how.lag else hit.length)
        pitch = hit.pitches[0] + shift
        if how.in_thirds and hit.chord:
            colours = palette(hit.chord, stage.key)
            fits = colours.tones if colours.tones[pitch] or length > HELD else colours.scale
            pitch = int(PITCHES[fits & (pitch - 3 >= PITCHES)].max(initial=0))
        pitch += 12 * (-(-max(voice.low - pitch, 0) // 12) - -(-max(pitch - voice.high, 0) // 12))
        free = stage.free(step, length, in_range)
        if length > 0 and free[pitch]:
            echo = replace(hit, step=step, length=length, shape=shape, ring=0, model=None)
            echo.pitches = voiced(pitch, echo, voice, stage, free)
            hits.append(echo)
    return hits
