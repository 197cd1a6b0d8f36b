"""A channel for every track, so that no track disturbs another."""

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from descant.errors import DescantError
from descant.midi import codes
from descant.score.track import Track

_PORTS = 128
_MOST_LANES = 4


@dataclass(frozen=True)
class Placed:
    """A track's port, and its notes by channel: several where one pitch overlaps itself."""

    port: int
    lanes: dict[int, Track]
    shared: frozenset[int] = frozenset()
    """The channels whose settings another track already sends."""


@dataclass
class _Channel:
    """What is sent to a channel beside notes, and the lanes that play on it."""

    settings: Hashable
    lanes: list[Track]


def place(tracks: tuple[Track, ...]) -> list[Placed]:
    """Give each track the channel it came with, a free one, one it can share, or a new port."""
    users: dict[int, _Channel] = {}  # by channel, counted on through the ports
    placed: dict[int, Placed] = {}
    kept = [i for i, track in enumerate(tracks) if _own_channel(track) is not None]
    for index in kept:
        own = tracks[index].channel or 0
        if own not in users and len(_lanes(tracks[index])) == 1:
            users[own] = _Channel(_settings(tracks[index]), [tracks[index]])
            placed[index] = Placed(0, {own: tracks[index]})
    for index, track in enumerate(tracks):
        if index not in placed:
            placed[index] = _find_room(track, users)
    return [placed[index] for index in range(len(tracks))]


def _own_channel(track: Track) -> int | None:
    fits = track.channel in range(16) and (track.channel == codes.DRUM_CHANNEL) == track.is_drum
    return track.channel if fits else None


def _find_room(track: Track, users: dict[int, _Channel]) -> Placed:
    lanes, settings = _lanes(track), _settings(track)
    for port in range(_PORTS):
        usable = [c for c in range(16) if (c == codes.DRUM_CHANNEL) == track.is_drum]
        usable.sort(key=lambda channel: port * 16 + channel in users)
        chosen: dict[int, Track] = {}
        for lane in lanes:
            for channel in usable:
                used = users.get(port * 16 + channel)
                if channel not in chosen and (not used or _can_share(lane, settings, used)):
                    chosen[channel] = lane
                    break
        if len(chosen) == len(lanes):
            shared = frozenset(channel for channel in chosen if port * 16 + channel in users)
            for channel, lane in chosen.items():
                users.setdefault(port * 16 + channel, _Channel(settings, [])).lanes.append(lane)
            return Placed(port, chosen, shared)
    raise DescantError(f"the tracks need more than MIDI's {_PORTS} ports. Write fewer at a time.")


def _settings(track: Track) -> Hashable:
    """All that `track` sends its channel beside notes, in a form that compares quickly."""
    tables = track.program_changes, track.controls, track.bends, track.pressure, track.key_pressure
    return track.program, *(column.tobytes() for table in tables for column in table.columns)


def _can_share(lane: Track, settings: Hashable, channel: _Channel) -> bool:
    return settings == channel.settings and (
        lane.is_drum or all(_keep_apart(lane, other) for other in channel.lanes)
    )


def _keep_apart(one: Track, other: Track) -> bool:
    """Whether the two never hold the same key."""
    start, end, pitch, velocity = np.concatenate([one.notes, other.notes]).T
    both = Track(start, end, pitch, velocity)
    # Even notes that only touch are at risk: the release may come second, from the other track.
    touching = [(t.end >= t.next_strike()).sum() for t in (both, one, other)]
    return bool(
        touching[0] == touching[1] + touching[2] and not (both.end > both.next_strike()).any()
    )


def _lanes(track: Track) -> list[Track]:
    """The track in layers, in none of which a key is struck while it is down.

    On one channel, players let the first release end both of two such notes. Overlaps that came
    from one channel of a file go back as they came, and so play as they did.
    """
    if track.is_drum or not (track.end > track.next_strike()).any():
        return [track]
    if track.channel is not None:
        order = track.pitch.argsort(kind="stable")
        if not ((np.diff(track.end[order]) < 0) & (np.diff(track.pitch[order]) == 0)).any():
            return [track]
    lanes: list[Track] = []
    while len(lanes) < _MOST_LANES - 1 and (held := track.end > track.next_strike()).any():
        lanes.append(track.select(~held))
        track = track.select(held)
    return [*lanes, track.replace(end=np.minimum(track.end, track.next_strike()))]
