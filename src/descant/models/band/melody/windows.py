"""Eight-bar windows of a training melody, on the grid and with each note's chord."""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from descant.models.band.grid import EIGHTH, PERIOD, QUARTER, Pulses, pulses_of
from descant.score import Chord, Floats, Ints, Key, Meter, Score, chord_or_none
from descant.theory.chord_scales import note_functions

_FEWEST_NOTES, _FEWEST_PITCHES, _FEWEST_BARS = 10, 4, 6  # for a window to count as a tune
_WIDEST_RANGE = 26  # semitones; more is an arpeggio or two lines
_OFF_SIXTEENTHS = np.array([0, 10, 14, 0, 14, 10])  # ticks against each slot, so that eighths win


@dataclass(frozen=True)
class Windows:
    """Windows in one meter and key, laid end to end. Time is in ticks of the grid."""

    meter: Meter
    minor: bool
    slot: Ints
    """Each note's slot, counted from the first window's start."""
    start: Ints
    end: Ints
    pitch: Ints
    """Semitones above a tonic."""
    functions: Ints
    """The function of each scale degree over the note's chord: (notes, 12)."""
    harmony: Ints
    """A number for each bar that is equal where the chords are: (windows, 8)."""

    def __len__(self) -> int:
        return len(self.harmony)

    @property
    def pulses(self) -> Pulses:
        """The pulses of a bar."""
        return pulses_of(self.meter)

    @cached_property
    def window(self) -> Ints:
        """The window that holds each note."""
        return self.start // (PERIOD * self.pulses.bar)

    @cached_property
    def mean_pitch(self) -> Floats:
        """The mean pitch of each window."""
        return np.bincount(self.window, self.pitch) / np.bincount(self.window)


def chord_ticks(start: Ints, end: Ints) -> Ints:
    """The tick whose chord each note belongs to: one held over the next eighth anticipates it."""
    return np.where(end - start > EIGHTH, start + EIGHTH, start)


def cut_windows(sheet: Score, key: Key, starts: Ints, *, any_line: bool = False) -> Windows | None:
    """The windows of a lead sheet from the ticks `starts`, if any holds a tune or `any_line`.

    Only windows in the meter of the first are taken, and one that comes again is taken once.
    """
    if not len(starts) or not sheet.tracks:
        return None
    meter, track = sheet.meter_at(int(starts[0])), sheet.tracks[0]
    pulses, scale = pulses_of(meter), QUARTER / sheet.ticks_per_quarter
    length = PERIOD * pulses.bar
    grid, boundaries = _grid_of(meter)

    kept: list[tuple[Ints, ...]] = []
    origins: list[int] = []
    seen = set()
    for origin in starts.tolist():
        near = slice(*track.start.searchsorted([origin - 50 / scale, origin + length / scale]))
        slot = boundaries.searchsorted((track.start[near] - origin) * scale)
        first = slot < len(boundaries)
        first[1:] &= slot[1:] != slot[:-1]  # one note a slot
        slot = slot[first]
        pitch = track.pitch[near][first]
        signature = (slot.tobytes(), pitch.tobytes())
        wanted = len(pitch) > 1 if any_line else _is_tune(grid[slot] // pulses.bar, pitch)
        if signature in seen or not wanted:
            continue
        seen.add(signature)
        if sheet.meter_at(origin) == sheet.meter_at(int(origin + (length - 1) / scale)) == meter:
            end = ((track.end[near][first] - origin) * scale).astype(np.int64).clip(1, length)
            shift = len(kept) * length
            kept.append(
                (slot + len(kept) * len(boundaries), grid[slot] + shift, end + shift, pitch)
            )
            origins.append(origin)
    if not kept:
        return None
    slot, start, end, pitch = map(np.concatenate, zip(*kept, strict=True))

    def chord_rows(ticks: Ints) -> Ints:
        window = np.minimum(ticks // length, len(origins) - 1)
        in_sheet = np.array(origins)[window] + (ticks - window * length) / scale
        return np.asarray(sheet.chords.row_at(in_sheet + 1))

    symbols = {text: number for number, text in enumerate(dict.fromkeys(sheet.chords.text))}
    tonic = Chord(key.tonic, "m" * key.minor)
    chords = [*(chord_or_none(text) or tonic for text in symbols), tonic]
    number_of_row = np.array([*(symbols[text] for text in sheet.chords.text), len(symbols)])
    by_degree = np.roll([note_functions(chord, key) for chord in chords], -key.tonic, axis=1)
    halves = number_of_row[chord_rows(np.arange(2 * PERIOD * len(kept)) * pulses.bar // 2)]
    return Windows(
        meter,
        key.minor,
        slot,
        start,
        end,
        pitch - key.tonic,
        by_degree[number_of_row[chord_rows(chord_ticks(start, end))]],
        (halves[::2] * len(chords) + halves[1::2]).reshape(-1, PERIOD),
    )


@lru_cache(maxsize=64)
def _grid_of(meter: Meter) -> tuple[Ints, Floats]:
    """The ticks of a window's slots and of its end, and those that divide one from the next."""
    pulses = pulses_of(meter)
    grid = (np.arange(PERIOD)[:, None] * pulses.bar + pulses.slots.ravel()).ravel()
    costs = np.tile(np.where(pulses.dotted[:, None], 0, _OFF_SIXTEENTHS).ravel(), PERIOD)
    grid, costs = np.append(grid, PERIOD * pulses.bar), np.append(costs, 0)
    return grid, (grid[:-1] + grid[1:] + costs[1:] - costs[:-1]) / 2


def _is_tune(bars: Ints, pitch: Ints) -> bool:
    pitches = set(pitch.tolist())
    enough = len(pitch) >= _FEWEST_NOTES and len(set(bars.tolist())) >= _FEWEST_BARS
    return (
        enough and len(pitches) >= _FEWEST_PITCHES and max(pitches) - min(pitches) <= _WIDEST_RANGE
    )
