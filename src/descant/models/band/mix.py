"""Layer 6: accents, levels and pan."""

from pathlib import Path

import numpy as np

from descant.measures.copy_guard import CopyGuard
from descant.models.band.arrangement import Arrangement
from descant.models.band.brief import Brief
from descant.models.band.grid import STEPS, TICKS
from descant.models.band.player import Player
from descant.models.band.rules import lawful
from descant.score import DRUMS, PAN, VOLUME, Controls, Floats, Ints, Track

_NAMES = {"counter": "Counter-line"}
_ORDER = ("lead", "counter", "chords", "pad", "bass", "drums")
_VELOCITIES = {"lead": 100, "counter": 82, "chords": 86, "pad": 74, "bass": 98, "drums": 96}
# The loudness of each role in LUFS before mastering, shared among its tracks.
_TARGETS = {"lead": -26, "counter": -33, "chords": -31, "pad": -32.5, "bass": -31}
_DRUM_VOLUME = 102
_LEVELS = Path(__file__).with_name("levels.csv")
_LEVEL_PITCHES = (36, 57, 78)
_TRUST = 0.8  # in that table, since other soundfonts differ
_PANS = (38, 90, 50, 80, 28, 100)


def tracks_of(
    song: Arrangement, guard: CopyGuard, brief: Brief, rng: np.random.Generator
) -> list[Track]:
    """A track for each seat of the band, the lead first."""
    seats: dict[int, list[Player]] = {}
    for player in sorted(song.runs, key=lambda player: _ORDER.index(player.role)):
        seats.setdefault(player.seat, []).append(player)
    roles = [players[0].role for players in seats.values()]
    levels = np.loadtxt(_LEVELS, delimiter=",")
    tracks: list[Track] = []
    names: list[str] = []
    for index, (role, players) in enumerate(zip(roles, seats.values(), strict=True)):
        notes = np.concatenate([_notes(song, player, rng) for player in players])
        track = Track(*notes.T, program=players[0].program % DRUMS, is_drum=role == "drums")
        track = track.select(np.diff(track.start * 128 + track.pitch, prepend=-1) != 0)
        track = track.replace(end=np.minimum(track.end, track.next_strike()))
        if role != "drums":
            track = lawful(
                track, guard, brief.avoid, octaves=role == "bass", loop=brief.options.loop
            )
        if not len(track):
            continue
        side = sum(other in ("counter", "chords", "pad") for other in roles[:index])
        pan = _PANS[side % len(_PANS)] if role in ("counter", "chords", "pad") else 64
        volume = (
            _DRUM_VOLUME if role == "drums" else _volume(track, levels, role, roles.count(role))
        )
        asked, program = brief.instruments[players[0].seat] if brief.instruments else ("", None)
        names.append(
            asked.title()
            if program is not None and not asked.isdecimal()
            else _NAMES.get(role, role.title())
        )
        name = names[-1] + f" {names.count(names[-1])}" * (names.count(names[-1]) > 1)
        controls = Controls.of((0, VOLUME, volume), (0, PAN, pan))
        tracks.append(track.replace(name=name, controls=controls))
    return tracks


def _volume(track: Track, levels: Floats, role: str, sharers: int) -> int:
    """The volume at which `track` is as loud as its role should be, given its instrument."""
    own, usual = (
        np.interp(track.pitch.mean(), _LEVEL_PITCHES, row)
        for row in (levels[track.program], np.median(levels, axis=0))
    )
    busy = np.minimum(
        np.diff(np.unique(track.start), append=track.end[-1]), 8 * STEPS * TICKS
    ).sum()
    # Velocity and volume each give 40 log10 dB, as General MIDI recommends.
    level = usual + _TRUST * (own - usual) + 40 * np.log10(track.velocity.mean() / 100)
    level += 8 * np.log10(np.clip(track.duration.sum() / busy, 0.5, 6) * sharers**0.7)
    return int(np.clip(100 * 10 ** ((_TARGETS[role] - level) / 40), 50, 127))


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
