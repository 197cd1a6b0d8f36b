"""A channel for every track, so that no track disturbs another."""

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


def place(tracks: tuple[Track, ...]) -> list[Placed]:
    """Give each track the channel it came with, a free one, one it can share, or a new port."""
    users: dict[int, list[Track]] = {}  # by channel, counted on through the ports
    placed: dict[int, Placed] = {}
    kept = [i for i, track in enumerate(tracks) if _own_channel(track) is not None]
    for index in kept:
        own = tracks[index].channel or 0
        if own not in users and len(_lanes(tracks[index])) == 1:
            users[own] = [tracks[index]]
            placed[index] = Placed(0, {own: tracks[index]})
    for index, track in enumerate(tracks):
        if index not in placed:
            placed[index] = _find_room(track, users)
    return [placed[index] for index in range(len(tracks))]


def _own_channel(track: Track) -> int | None:
    fits = track.channel in range(16) and (track.channel == codes.DRUM_CHANNEL) == track.is_drum
    return track.channel if fits else None


def _find_room(track: Track, users: dict[int, list[Track]]) -> Placed:
    lanes = _lanes(track)
    for port in range(_PORTS):
        usable = [c for c in range(16) if (c == codes.DRUM_CHANNEL) == track.is_drum]
        usable.sort(key=lambda channel: port * 16 + channel in users)
        chosen: dict[int, Track] = {}
        for lane in lanes:
            for channel in usable:
                others = users.get(port * 16 + channel, [])
                if channel not in chosen and all(_can_share(lane, other) for other in others):
                    chosen[channel] = lane
                    break
        if len(chosen) == len(lanes):
            shared = frozenset(channel for channel in chosen if port * 16 + channel in users)
            for channel, lane in chosen.items():
                users.setdefault(port * 16 + channel, []).append(lane)
            return Placed(port, chosen, shared)
    raise DescantError(f"the tracks need more than MIDI's {_PORTS} ports. Write fewer at a time.")


def _can_share(one: Track, other: Track) -> bool:
    """Whether both send their channel the same settings, and never hold the same key."""
    settings = ("program", "program_changes", "controls", "bends", "pressure", "key_pressure")
    if any(getattr(one, name) != getattr(other, name) for name in settings):
        return False
    if one.is_drum:
        return True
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
