"""Layers 5 and 6: the last rules along each whole track, then levels and pan."""

import numpy as np

from descant.measures.copy_guard import LONGEST_COPY, CopyGuard
from descant.models.band.arrangement import Arrangement
from descant.models.band.avoid import Avoid
from descant.models.band.ensemble import Player
from descant.models.band.grid import TICKS
from descant.score import DRUMS, PAN, VOLUME, Bools, Controls, Ints, Track, compass

_NAMES = {"counter": "Counter-line"}
_ORDER = ("lead", "counter", "chords", "pad", "bass", "drums")
_VELOCITIES = {"lead": 100, "counter": 82, "chords": 86, "pad": 74, "bass": 98, "drums": 96}
_VOLUMES = {"lead": 112, "counter": 84, "chords": 86, "pad": 78, "bass": 104, "drums": 106}
_PANS = (38, 90, 50, 80, 28, 100)
_LOOKAHEAD = 256


def tracks_of(
    song: Arrangement, guard: CopyGuard, avoid: Avoid, rng: np.random.Generator
) -> list[Track]:
    """A track for each seat of the band, the lead first."""
    seats: dict[int, list[Player]] = {}
    for player in sorted(song.runs, key=lambda player: _ORDER.index(player.role)):
        seats.setdefault(player.seat, []).append(player)
    roles = [players[0].role for players in seats.values()]
    tracks: list[Track] = []
    for index, (role, players) in enumerate(zip(roles, seats.values(), strict=True)):
        notes = np.concatenate([_notes(song, player, rng) for player in players])
        track = Track(*notes.T, program=players[0].program % DRUMS, is_drum=role == "drums")
        track = track.select(np.diff(track.start * 128 + track.pitch, prepend=-1) != 0)
        track = track.replace(end=np.minimum(track.end, track.next_strike()))
        if role != "drums":
            track = lawful(track, guard, avoid, octaves=role == "bass")
        number = roles[: index + 1].count(role)
        side = sum(other in ("counter", "chords", "pad") for other in roles[:index])
        pan = _PANS[side % len(_PANS)] if role in ("counter", "chords", "pad") else 64
        volume = round(_VOLUMES[role] * roles.count(role) ** -0.15)
        name = _NAMES.get(role, role.title()) + f" {number}" * (number > 1)
        controls = Controls.of((0, VOLUME, volume), (0, PAN, pan))
        tracks.append(track.replace(name=name, controls=controls))
    return [track for track in tracks if len(track)]


def _notes(song: Arrangement, player: Player, rng: np.random.Generator) -> Ints:
    """The player's notes in ticks, each run brought to the role's level with its accents kept."""
    runs = [np.zeros((0, 4))]
    for start, energy, hits in song.runs[player]:
        rows = [
            (
                start + hit.step,
                hit.length,
                pitch,
                hit.velocities[min(index, len(hit.velocities) - 1)],
            )
            for hit in hits
            for index, pitch in enumerate(hit.shape if player.role == "drums" else hit.pitches)
        ]
        if rows:
            step, length, pitch, velocity = np.array(rows).T
            accents = (velocity / np.percentile(velocity, 60)).clip(0.35, 1.3)
            level = (
                accents ** (1 if player.role == "drums" else 0.6)
                * _VELOCITIES[player.role]
                * energy
            )
            ticks = np.minimum(length, 3) * TICKS if player.role == "drums" else length * TICKS - 4
            runs.append(np.column_stack([step * TICKS, step * TICKS + ticks, pitch, level]))
    notes = np.concatenate(runs)
    notes[:, 3] = (notes[:, 3] + rng.normal(0, 1.5, len(notes))).clip(1, 127)
    return notes.round().astype(np.int64)


def lawful(track: Track, guard: CopyGuard, avoid: Avoid, *, octaves: bool = False) -> Track:
    """`track` without any note that would complete a copy of training music, or a user's pattern.

    Sections are written apart, so only the whole track shows every run. Such a note rests; with
    `octaves`, a single note first tries the other octave.
    """
    last = np.diff(track.start, append=-1) != 0
    tops, event = track.pitch[last].copy(), np.append(0, last.cumsum()[:-1])[: len(track)]
    single = np.bincount(event) == 1
    kept: Bools = np.ones(len(tops), bool)
    low, high, _ = compass(track.program)
    line: list[int] = []
    at = 0
    while at < len(tops):
        recent = line[-LONGEST_COPY:]
        ahead = tops[at : at + _LOOKAHEAD]
        copies = guard.copies(np.append(recent, ahead).astype(np.int64))[len(recent) :]
        for pitch, copied in zip(ahead.tolist(), copies.tolist(), strict=True):
            at += 1
            if copied or (avoid and avoid.after(line)[pitch]):
                other = pitch + 12 if pitch + 12 <= min(high, 55) else pitch - 12
                movable = octaves and single[at - 1] and other >= low and not avoid
                kept[at - 1] = movable and not guard.banned(line[-LONGEST_COPY:])[other]
                tops[at - 1] = other
                line += [other] * int(kept[at - 1])
                break
            line.append(pitch)
    pitches = np.where(last, tops[event], track.pitch)
    notes = kept[event]
    return track.with_notes(
        track.start[notes], track.end[notes], pitches[notes], track.velocity[notes]
    )
