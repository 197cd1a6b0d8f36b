"""The header and track chunks of a MIDI file, wherever in its bytes they lie."""

import struct
from dataclasses import dataclass

from descant.errors import DescantError

_END_OF_TRACK = b"\xff\x2f\x00"
_MOST_TRACKS = 2**16 - 1  # that a header can state
_LEADING_BYTES = 4096  # room for a RIFF or MacBinary wrapper


@dataclass(frozen=True)
class Chunks:
    """A file's format (0, 1 or 2), its raw division, and the bytes of each track."""

    format: int
    division: int
    tracks: list[bytes]
    damage: list[str]


def split(data: bytes) -> Chunks:
    """Find the tracks in `data`. Like a player, it trusts what it finds over stated lengths."""
    at = data.find(b"MThd", 0, _LEADING_BYTES)
    if at < 0:
        cause = "it is not MIDI" if data else "it is empty"
        opening = " ".join(data[:16].decode("ascii", "surrogateescape").split())
        if opening and opening.isprintable():
            cause += f': it starts with "{opening}"'
        raise DescantError(f"{cause}. Download or export it again.")
    if len(data) < at + 14:
        raise DescantError("it is cut off inside its header. Download or export it again.")
    form, promised, division = struct.unpack_from(">HHH", data, at + 8)
    if not (division & 0xFF if division & 0x8000 else division):
        raise DescantError("it has 0 ticks a beat, so no note has a time. Export it again.")

    tracks: list[bytes] = []
    damage = []
    at = data.find(b"MTrk", at + 14)
    while 0 <= at <= len(data) - 8:
        start = at + 8
        end = start + int.from_bytes(data[at + 4 : start])
        if data.startswith(b"MTrk", end) or data[end - 3 : end] == _END_OF_TRACK:
            at = _next_track(data, end)
        else:
            at = data.find(b"MTrk", start)
            if at < 0 and end > len(data) and not data.endswith((_END_OF_TRACK, b"\xff\x2f")):
                damage.append(f"it is cut off inside track {len(tracks) + 1}")
            if at >= 0 or _END_OF_TRACK in data[end - 2 :]:
                end = len(data) if at < 0 else at
        tracks.append(data[start:end])
        if len(tracks) > _MOST_TRACKS:
            raise DescantError("it has more tracks than a MIDI file can. Export it again.")
    if not tracks:
        raise DescantError("it is cut off before its first track. Download or export it again.")
    if len(tracks) < promised:
        damage.append(f"it has only {len(tracks)} of its {promised} tracks")
    return Chunks(form, division, tracks, damage)


def _next_track(data: bytes, at: int) -> int:
    """Where the next track chunk starts, past chunks of other types and past padding."""
    while not data.startswith(b"MTrk", at) and data[at : at + 4].isalnum():
        after = at + 8 + int.from_bytes(data[at + 4 : at + 8])
        if after > len(data):
            break
        at = after
    return data.find(b"MTrk", at)
