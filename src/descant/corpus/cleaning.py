"""The filters and edits of `prepare`, on one score."""

import re
from dataclasses import dataclass

import numpy as np

from descant.corpus.options import CleanOptions, SplitOptions
from descant.errors import DescantError
from descant.score import (
    DRUMS,
    Key,
    Score,
    instrument_name,
    parse_instrument,
    parse_meter,
    quantize,
    stretch,
    transpose,
)  # fmt: skip
from descant.score import general_midi as gm
from descant.text import listing
from descant.theory import ROLES, find_roles, has_grid, semitones_to

_FAMILIES = {
    "piano": gm.PIANOS[:6], "organ": gm.ORGANS, "guitar": gm.GUITARS, "bass": gm.BASSES,
    "electric guitar": gm.ELECTRIC_GUITARS, "strings": (*gm.SOLO_STRINGS, *gm.STRING_ENSEMBLES),
    "voice": gm.VOICES, "brass": (*gm.BRASS, *gm.SYNTH_BRASS), "woodwind": (*gm.REEDS, *gm.PIPES),
    "synth": (*gm.SYNTH_LEADS, *gm.SYNTH_PADS),
}  # fmt: skip


@dataclass(frozen=True)
class Cleaner:
    """`CleanOptions` parsed and checked."""

    options: CleanOptions
    meters: tuple[tuple[int, int], ...]
    instruments: tuple[tuple[str, frozenset[int]], ...]
    roles: tuple[str, ...]
    steps: tuple[int, ...]

    @classmethod
    def of(cls, options: CleanOptions) -> "Cleaner":
        """Check `options`."""
        if options.grid and options.no_grid:
            raise DescantError("--grid and --no-grid together keep nothing. Give one of them.")
        for unit in ("bars", "seconds"):
            low, high = getattr(options, f"min_{unit}"), getattr(options, f"max_{unit}")
            if low is not None and high is not None and low > high:
                raise DescantError(f"--min-{unit} is above --max-{unit}. Swap them.")
        roles = tuple(role.replace("melody", "lead") for role in _items(options.roles, r"\s"))
        if unknown := [role for role in roles if role not in ROLES]:
            raise DescantError(f'"{unknown[0]}" is not a role. Give {listing(ROLES, "or")}.')
        steps = _items(options.quantize, r"\s")
        if (
            not all(re.fullmatch("[0-9]{1,2}", step) and int(step) for step in steps[:4])
            or steps[4:]
        ):
            raise DescantError(
                f'--quantize is "{options.quantize}". Give steps a quarter from 1 to 99: 4 for '
                'sixteenths, or "4,3" for those and eighth triplets.'
            )
        return cls(
            options,
            tuple(map(parse_meter, _items(options.meter))),
            tuple((name, _programs(name)) for name in _items(options.instruments)),
            roles,
            tuple(map(int, steps)),
        )

    def rejection_reason(self, score: Score) -> str | None:
        """Why the filters leave `score` out, or None if they keep it."""
        options = self.options
        if self.meters:
            last = max(int(track.start.max(initial=0)) for track in score.tracks)
            for _, over, under in score.meters.between(0, last + 1):
                if (over, under) not in self.meters:
                    return f"meter: it has bars of {over}/{under}"
        for unit in ("bars", "seconds"):
            low, high = getattr(options, f"min_{unit}"), getattr(options, f"max_{unit}")
            if low is not None and getattr(score, unit) < low:
                return f"too short: it has {getattr(score, unit):g} {unit}"
            if high is not None and getattr(score, unit) > high:
                return f"too long: it has {getattr(score, unit):g} {unit}"
        if self.instruments:
            played = programs_of(score)
            if missing := [name for name, wanted in self.instruments if not wanted & played]:
                return f"instruments: it has no {listing(missing, 'or')}"
        if (options.grid or options.no_grid) and has_grid(score) != options.grid:
            return "grid: it has no beat grid" if options.grid else "grid: it has a beat grid"
        return None

    def cleaned(self, score: Score, key: Key) -> tuple[Score, int]:
        """`score`, which is in `key`, with the edits made, and the semitones that it moved."""
        roles = find_roles(score) if self.roles else [None] * len(score.tracks)
        pairs = zip(score.tracks, roles, strict=True)
        tracks = [track for track, role in pairs if len(track) and role in (None, *self.roles)]
        if len(tracks) < len(score.tracks):
            score = score.replace(tracks=tracks)
        if self.steps:
            score = quantize(score, self.steps)
        semitones = 0
        if self.options.transpose:
            nearest, room = semitones_to(key, Key()), _transposition_range(score)
            semitones = next((s for s in (nearest + 12, nearest - 12) if s in room), nearest)
            semitones = nearest if nearest in room else semitones
            score = transpose(score, semitones)
        return score, semitones


def programs_of(score: Score) -> set[int]:
    """The instruments that play a note."""
    played: set[int] = set()
    for track in filter(len, score.tracks):
        changing = len(track.program_changes) and not track.is_drum
        played.update(
            track.programs.tolist() if changing else [DRUMS if track.is_drum else track.program]
        )
    return played


def variants(score: Score, options: SplitOptions, rng: np.random.Generator) -> list[Score]:
    """Versions of `score` at other tempos and loudness, which go through the keys in turn."""
    most, room = options.augment_pitch or 0, _transposition_range(score)
    keys = rng.permutation([n for n in range(-most, most + 1) if n and n in room] or [0])
    found = []
    for semitones in np.resize(keys, options.augment).tolist():
        faster = 1 + rng.uniform(-1, 1) * options.augment_tempo
        louder = rng.integers(-options.augment_velocity, options.augment_velocity + 1)
        moved = stretch(transpose(score, semitones), 1 / faster)
        tracks = [t.replace(velocity=(t.velocity + louder).clip(1, 127)) for t in moved.tracks]
        found.append(moved.replace(tracks=tracks))
    return found


def _transposition_range(score: Score) -> range:
    """The transpositions that keep every note inside MIDI's range."""
    pitched = [track.pitch for track in score.tracks if len(track) and not track.is_drum]
    pitches = np.concatenate(pitched or [np.array([60])])
    return range(-pitches.min(), 128 - pitches.max())


def _items(text: str | None, also: str = "") -> list[str]:
    return [item.strip().lower() for item in re.split(f"[,;{also}]", text or "") if item.strip()]


def _programs(name: str) -> frozenset[int]:
    """A family, or else the instrument of that name and those whose names have it."""
    if family := _FAMILIES.get(name) or _FAMILIES.get(name.removesuffix("s")):
        return frozenset(family)
    similar = [n for n in range(128) if f" {name} " in f" {instrument_name(n).lower()} "]
    return frozenset([parse_instrument(name), *([] if name.isdecimal() else similar)])
