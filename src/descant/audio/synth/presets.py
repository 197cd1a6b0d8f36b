"""Which zones of a soundfont play a note, and with what settings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from descant import limits
from descant.audio.synth import generators as gen
from descant.audio.synth.soundfont import SoundFont
from descant.score import Floats, Ints

DRUM_BANK = 128

_ATTENUATION_HEEDED = 0.4  # players follow the first sound cards in this, and fonts rely on it
_IS_CONTROLLER, _DESCENDING, _BIPOLAR = 0x80, 0x100, 0x200
_NO_SOURCE, _VELOCITY, _KEY, _WHEEL = 0, 2, 3, _IS_CONTROLLER | 1
_ABSOLUTE = 2
# What key and velocity add to these settings is rounded, so that more notes share a wave.
_STEPS = {gen.CUTOFF: 300, gen.ENVELOPE_TO_CUTOFF: 300, gen.RESONANCE: 10}
_MOVING = [
    gen.LFO_TO_PITCH, gen.VIBRATO_TO_PITCH, gen.ENVELOPE_TO_PITCH, gen.RESONANCE, gen.LFO_TO_CUTOFF,
    gen.ENVELOPE_TO_CUTOFF, gen.LFO_TO_VOLUME,
]  # fmt: skip


class _Route(NamedTuple):
    """A modulator without its amount: `source` times `scale` is added to the setting `target`."""

    source: int
    target: int
    scale: int = _NO_SOURCE
    transform: int = 0


_DEFAULT_MODULATORS = {
    _Route(0x502, gen.ATTENUATION): 960,
    _Route(_WHEEL, gen.VIBRATO_TO_PITCH): 50,
}
# The specification's default from velocity to cutoff, which FluidSynth never plays.
_IGNORED = _Route(0x102, gen.CUTOFF, 0xD02)


class _Zone(NamedTuple):
    settings: dict[int, int]
    modulators: dict[_Route, int]


@dataclass(frozen=True)
class Preset:
    """A row for each zone of each of a preset's instruments."""

    ranges: Ints
    """Lowest and highest key, and lowest and highest velocity."""
    settings: Floats
    """A column for each generator. The loop's two count from the start of the sample."""
    modulators: dict[_Route, Floats]
    """The amount of each modulator in each zone."""

    @cached_property
    def steady(self) -> "Preset":
        """Without vibrato, tremolo or resonance, and with the filter at its usual cutoff."""
        settings = self.settings.copy()
        fall = settings[:, gen.MODULATION_ENVELOPE + gen.SUSTAIN].clip(0, 1000) / 1000
        settings[:, gen.CUTOFF] += settings[:, gen.ENVELOPE_TO_CUTOFF] * (1 - fall / 3)
        settings[:, _MOVING] = 0
        return replace(self, settings=settings)

    def zones_for(self, keys: Ints, velocities: Ints) -> tuple[Ints, Ints]:
        """The index of the note and of the zone, for each voice that these notes start."""
        low, high, softest, loudest = self.ranges.T
        key, velocity = keys[:, None], velocities[:, None]
        heard = (low <= key) & (key <= high) & (softest <= velocity) & (velocity <= loudest)
        notes, zones = np.nonzero(heard)
        return notes, zones

    def modulated(self, zones: Ints, keys: Ints, velocities: Ints) -> Floats:
        """The settings of voices, a row for each generator, after key and velocity have acted."""
        settings = self.settings.T[:, zones]
        inputs = {_NO_SOURCE: 127}
        for source, fixed, played in (
            (_KEY, gen.FIXED_KEY, keys),
            (_VELOCITY, gen.FIXED_VELOCITY, velocities),
        ):
            settings[fixed] = np.where(settings[fixed] < 0, played, settings[fixed].clip(0, 127))
            inputs[source] = settings[fixed].astype(np.int64)
        for route, amounts in self.modulators.items():
            source, scale = route.source & 0xFF, route.scale & 0xFF
            if source in inputs and scale in inputs and source != _NO_SOURCE:
                change = amounts[zones] * _curve(route.source >> 8)[inputs[source]]
                if scale != _NO_SOURCE:
                    change *= _curve(route.scale >> 8)[inputs[scale]]
                settings[route.target] += abs(change) if route.transform == _ABSOLUTE else change
        for target, step in _STEPS.items():
            own = self.settings[zones, target]
            settings[target] = own + step * np.rint((settings[target] - own) / step)
        return settings

    def wheel_depth(self, zones: Ints, target: int) -> Floats:
        """What the modulation wheel, fully up, adds to the setting `target`."""
        amounts = self.modulators.get(_Route(_WHEEL, target))
        return np.zeros(len(zones)) if amounts is None else amounts[zones]


@cache
def _curve(flags: int) -> Floats:
    """A modulator's response to each input from 0 to 127, by the upper byte of its source."""
    value = np.arange(128) / 127
    if flags << 8 & _DESCENDING:
        value = 1 - value
    if flags << 8 & _BIPOLAR:
        value = 2 * value - 1
    size, kind = np.abs(value), flags >> 2
    if kind == 3:  # a switch
        is_bipolar = flags << 8 & _BIPOLAR
        return np.where(value < 0, -1.0, 1.0) if is_bipolar else np.where(value < 0.5, 0.0, 1.0)
    shaped = _concave(size) if kind == 1 else convex(size) if kind == 2 else size
    return np.asarray(np.sign(value) * shaped)


def _concave(value: Floats) -> Floats:
    """The share of 96 dB that an amplitude of (1 - value) squared has lost."""
    return np.minimum(-40 / 96 * np.log10(np.maximum(1 - value, 1e-9)), 1)


def convex(value: Floats) -> Floats:
    """The specification's curve from 0 to 1 that rises quickly at first."""
    return 1 - _concave(1 - value)


@lru_cache(maxsize=512)
def find_preset(font: SoundFont, bank: int, program: int) -> Preset | None:
    """A program of a bank. For one that is missing: that of bank 0, or else the first of its kind.

    A font without a drum kit plays no drums.
    """
    headers = font.tables["phdr"][:-1]
    of_kind = np.flatnonzero((headers["bank"] == DRUM_BANK) == (bank == DRUM_BANK))
    if not len(of_kind):
        return None
    banks, programs = headers["bank"][of_kind], headers["program"][of_kind]
    best = np.lexsort([programs, banks, banks != bank, programs != program])[0]
    try:
        return _preset(font, int(of_kind[best]))
    except IndexError as error:
        raise font.damaged("its tables of instruments are damaged") from error


def _preset(font: SoundFont, index: int) -> Preset:
    ranges, rows, modulators = [], [], []
    for outer in _zones(font, "phdr", index):
        offsets = np.zeros(gen.COUNT)
        offsets[list(outer.settings)] = list(outer.settings.values())
        offsets[gen.INSTRUMENT_ONLY] = 0
        for inner in _zones(font, "inst", outer.settings[gen.INSTRUMENT] % 2**16):
            row = gen.DEFAULTS.copy()
            row[list(inner.settings)] = list(inner.settings.values())
            _place_sample(font, row)
            rows.append(row + offsets)
            ranges.append(
                [
                    *_overlap(inner, outer, gen.KEY_RANGE),
                    *_overlap(inner, outer, gen.VELOCITY_RANGE),
                ]
            )
            modulators.append((_DEFAULT_MODULATORS | inner.modulators, outer.modulators))
            if len(rows) > limits.SOUNDFONT_ZONES:
                raise font.damaged(f"an instrument has over {limits.SOUNDFONT_ZONES:,} zones")
    amounts: dict[_Route, Floats] = {}
    for zone, levels in enumerate(modulators):
        for level in levels:
            for route, amount in level.items():
                if amount and route != _IGNORED and route.target not in gen.INSTRUMENT_ONLY:
                    if route not in amounts:
                        amounts[route] = np.zeros(len(rows))
                    amounts[route][zone] += amount
    settings = np.reshape(rows, (-1, gen.COUNT))
    settings[:, gen.ATTENUATION] *= _ATTENUATION_HEEDED
    return Preset(np.array(ranges, np.int64).reshape(-1, 4), settings, amounts)


def _place_sample(font: SoundFont, row: Floats) -> None:
    """Fold the coarse addresses, and the sample's own loop, root and tuning, into a zone's row."""
    sample = int(row[gen.SAMPLE]) % 2**16
    header = font.tables["shdr"][sample]
    row[gen.SAMPLE] = sample
    for fine, coarse in gen.COARSE_ADDRESS.items():
        row[fine] += 2**15 * row[coarse]
    row[gen.LOOP_START : gen.LOOP_END + 1] += font.loop(sample)
    row[gen.FINE_TUNE] += header["cents"]
    if row[gen.ROOT_KEY] < 0:
        row[gen.ROOT_KEY] = header["root"] if header["root"] < 128 else 60


def _zones(font: SoundFont, table: str, index: int) -> Iterator[_Zone]:
    """The zones of a preset or an instrument, each with what their global zone shares."""
    level, link = ("p", gen.INSTRUMENT) if table == "phdr" else ("i", gen.SAMPLE)
    first, last = (int(font.tables[table]["bag"][index + n]) for n in (0, 1))
    bags = font.tables[level + "bag"][first : last + 1].tolist()
    shared = _Zone({}, {})
    for bag, ((generator, modulator), ends) in enumerate(pairwise(bags)):
        generators = font.tables[level + "gen"][generator : ends[0]].tolist()
        zone = _Zone(
            {number: amount for number, amount in generators if number < gen.COUNT},
            {
                _Route(source, target, scale, transform): amount
                for source, target, amount, scale, transform in font.tables[level + "mod"][
                    modulator : ends[1]
                ].tolist()
                if target < gen.COUNT
            },
        )
        if link in zone.settings:
            yield _Zone(shared.settings | zone.settings, shared.modulators | zone.modulators)
        elif bag == 0:
            shared = zone


def _overlap(one: _Zone, other: _Zone, name: int) -> tuple[int, int]:
    """The range of keys or velocities that two zones share. Its high end is the upper byte."""
    (high, low), (other_high, other_low) = (
        divmod(zone.settings.get(name, 127 * 256) % 2**16, 256) for zone in (one, other)
    )
    return max(low, other_low), min(high, other_high)
