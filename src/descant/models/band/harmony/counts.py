"""What is counted of a corpus of chord charts, in windows of eight bars."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import groupby
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from descant.models.band.grid import PERIOD
from descant.score import Chord, Ints, Key, parse_roman

HALVES = 2 * PERIOD
KINDS = ("verse", "pre-chorus", "chorus", "bridge")
"""The kinds of section that are told apart. Any other counts as a verse."""
QUALITIES = ("", "m", "7", "m7", "maj7", "6", "m6", "dim", "m7b5", "sus4", "7sus4")
START = 12 * len(QUALITIES) * 3
"""The symbol before a section's first chord, and the number of chords."""
FIRST, BEFORE_MIDDLE, MIDDLE, LAST, OTHER = range(5)
"""The places in a window that are told apart."""
_COLUMNS = {"trigrams": 5, "places": 6, "patterns": 4 + HALVES}
_FEW_WINDOWS = 60  # a smaller corpus counts as if it had so many, or the stock would drown it
# So that a corpus of one song, or of one mode, can still fill any section.
_STOCK = {
    False: (
        "I I IV IV I I V V", "I V vi IV I V vi IV", "I vi ii V I IV V I", "IV V iii vi ii IV V V",
        "vi IV I V vi IV V V", "I IV I V I IV V I",
    ),
    True: (
        "i i iv iv i i V V", "i bVI bIII bVII i bVI bIII bVII", "i iv bVII bIII bVI iv V i",
        "iv bVII bIII bVI iv iv V V", "bVI bVII i i bVI iv v v", "i bVII bVI bVII i bVI bVII i",
    ),
}  # fmt: skip


@lru_cache(maxsize=4096)
def symbol_of(chord: Chord) -> int:
    """The number of `chord`, whose tonic is C, by its root, nearest quality and inversion."""
    family, seventh = chord.family, chord.seventh
    quality = {
        "major": "maj7" if seventh else "6" if chord.sixth else "",
        "minor": "m7" if seventh == 10 else "m6" if chord.sixth else "m",
        "dominant": "7",
        "augmented": "7",
        "half-diminished": "m7b5",
        "diminished": "dim",
        "suspended": "7sus4" if seventh else "sus4",
        "power": "",
    }[family]
    tones = Chord(chord.root, quality).pitch_classes[:3]
    inversion = tones.index(chord.lowest) if chord.lowest in tones and "sus" not in quality else 0
    return chord.root + 12 * (QUALITIES.index(quality) + len(QUALITIES) * inversion)


@lru_cache(maxsize=START)
def chord_of(symbol: int) -> Chord:
    """The chord that `symbol_of` numbered."""
    inversion, quality = divmod(symbol // 12, len(QUALITIES))
    chord = Chord(symbol % 12, QUALITIES[quality])
    return Chord(chord.root, chord.quality, chord.pitch_classes[inversion] if inversion else None)


@lru_cache(maxsize=4096)
def identity(chord: Chord) -> tuple[int, str]:
    """What chords of one function share. G and G7 are one chord in C, but C and C7 are two."""
    plain = chord.family == "suspended" or (chord.family == "dominant" and chord.root == 7)
    return chord.root, "major" if plain else chord.family


@lru_cache(maxsize=START)
def _identity_of(symbol: int) -> tuple[int, str]:
    return identity(chord_of(symbol))


class Change(NamedTuple):
    """A chord of a window: its half bar, its place, and whether it is short, a bar or longer."""

    half: int
    place: int
    duration: int


@lru_cache(maxsize=4096)
def changes_of(letters: tuple[int, ...]) -> list[Change]:
    """The chords of a pattern, which has a letter for each half bar."""
    halves = [
        half for half, letter in enumerate(letters) if not half or letter != letters[half - 1]
    ]
    changes = []
    for half, end in zip(halves, [*halves[1:], len(letters)], strict=True):
        places = (half == 0, end == len(letters), half == PERIOD, end == PERIOD, True)
        place = (FIRST, LAST, MIDDLE, BEFORE_MIDDLE, OTHER)[places.index(True)]
        changes.append(Change(half, place, min(end - half, 3) - 1))
    return changes


@dataclass
class HarmonyCounter:
    """Counts charts as they come."""

    counters: dict[str, Counter[tuple[int, ...]]] = field(
        default_factory=lambda: {name: Counter() for name in _COLUMNS}
    )

    def add(self, sections: Iterable[tuple[str, Sequence[Chord | None]]], minor: bool) -> None:
        """Count a song's sections: each a kind, and a chord for each half bar with C as the tonic.

        A window that returns is counted once, and a section of four bars as if it were repeated.
        """
        windows = {
            (KINDS.index(kind) if kind in KINDS else 0, window)
            for kind, halves in sections
            for window in _windows(halves)
        }
        for kind, window in windows:
            self._add_window(kind, window, int(minor))

    def _add_window(self, kind: int, window: tuple[int, ...], minor: int) -> None:
        functions = [_identity_of(symbol) for symbol in window]
        order = list(dict.fromkeys(functions))
        letters = tuple(map(order.index, functions))
        tonic = next((n for n, (root, _) in enumerate(order) if root == 0), -1)
        self.counters["patterns"][minor, kind, tonic, *letters] += 1
        symbols = [START, START]
        for change in changes_of(letters):
            symbols.append(window[change.half])
            self.counters["trigrams"][minor, *symbols[-3:]] += 1
            self.counters["places"][minor, kind, change.place, change.duration, symbols[-1]] += 1

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What a model file stores: for each table, rows that end in their count."""
        own_weight = max(_FEW_WINDOWS // max(self.counters["patterns"].total(), 1), 1)
        tables = {}
        for name, counter in self.counters.items():
            counts = Counter({row: own_weight * n for row, n in counter.items()})
            rows = sorted((counts + _stock().counters[name]).items())
            tables[name] = np.array([(*row, count) for row, count in rows], np.int32)
        return tables


def _windows(halves: Sequence[Chord | None]) -> list[tuple[int, ...]]:
    """The symbols of each whole window of a section in which a chord always sounds."""
    symbols: list[int] = []
    for _, run in groupby(halves, id):  # comparing chords would take longer than numbering them
        chord, *rest = run
        symbols += [symbol_of(chord) if chord else START] * (1 + len(rest))
    symbols *= 2 if len(symbols) == HALVES // 2 else 1
    firsts = range(0, len(symbols) - HALVES + 1, HALVES)
    windows = (tuple(symbols[first : first + HALVES]) for first in firsts)
    return [window for window in windows if START not in window]


@cache
def _stock() -> HarmonyCounter:
    stock = HarmonyCounter()
    for minor, progressions in _STOCK.items():
        for text in progressions:
            chords = [parse_roman(numeral, Key()) for numeral in text.split()]
            stock.add([("verse", [chord for chord in chords for _ in range(2)])], minor)
    return stock


@dataclass(frozen=True)
class HarmonyCounts:
    """The tables of one corpus for one mode. The last column of each is a count."""

    trigrams: Ints
    """Three chords in a row."""
    places: Ints
    """A kind of section, a place, a duration and a chord."""
    patterns: Ints
    """A kind of section, the tonic's letter or -1, and a letter for each half bar."""

    @classmethod
    def stored(cls, arrays: Mapping[str, NDArray[Any]], prefix: str, minor: bool) -> Self:
        """Read what `HarmonyCounter.arrays` gave, under names that start with `prefix`."""
        tables = {name: arrays[prefix + name].astype(np.int64) for name in _COLUMNS}
        if any(table.shape[1:] != (_COLUMNS[name],) for name, table in tables.items()):
            raise ValueError("its tables of chords do not fit together")
        return cls(**{name: table[table[:, 0] == minor, 1:] for name, table in tables.items()})
