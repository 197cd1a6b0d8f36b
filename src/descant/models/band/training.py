"""Counting songs, charts and tunes into the content of a band model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.arranging.catalog import load_style
from descant.arranging.learning import Accompaniment, accompaniment_of, learn_style
from descant.errors import DescantError
from descant.measures.copy_guard import CopyGuard, guarded_runs
from descant.measures.fingerprint import Hashes
from descant.models.band import free
from descant.models.band.analysis import Analysis
from descant.models.band.form import STOCK_FORMS, form_of
from descant.models.band.grid import PERIOD
from descant.models.band.harmony.counts import HarmonyCounter
from descant.models.band.melody.counts import TuneCounts, TuneEvents
from descant.models.band.options import LAYOUT
from descant.score import DRUMS, Chord, Ints, Score

# How many songs lend a style their band. Each is slow to transcribe, and slows every start.
_FEWEST_LINE_UPS, _LINE_UPS, _ALL_LINE_UPS = 3, 16, 32
_FEWEST_FORMS = 8  # that a corpus must have to do without the stock ones
_COMMON_MODE = 0.2  # the share of a style's songs that a mode needs
_STYLE_OF_BARE_TUNES = "ballad"  # lends its band to a style whose songs have none
_PACES = (0.8, 4.5)  # notes a second


@dataclass
class _StyleSongs:
    """What is kept of the songs of one style."""

    moves: list[Ints] = field(default_factory=list)
    modes: Counter[str] = field(default_factory=Counter)
    paces: list[float] = field(default_factory=list)
    sample: list[Score] = field(default_factory=list)
    """Every `stride`-th song that has pitches, for the patterns of its band."""
    stride: int = 1

    def offer(self, song: Score) -> None:
        if (self.modes.total() - 1) % self.stride == 0:
            self.sample.append(song)
        if len(self.sample) > 2 * _LINE_UPS:
            self.sample, self.stride = self.sample[::2], 2 * self.stride


class Trainer:
    """Collects what a band model learns, a song at a time. Each style is a corpus too."""

    def __init__(self) -> None:
        self.styles: dict[str, _StyleSongs] = defaultdict(_StyleSongs)
        self.harmony: dict[str, HarmonyCounter] = defaultdict(HarmonyCounter)
        self.forms: dict[str, Counter[str]] = defaultdict(Counter)
        self.tunes: dict[str, list[TuneEvents]] = defaultdict(list)
        self.runs: list[Hashes] = []
        self.bands = np.zeros((DRUMS + 2, DRUMS + 2), np.uint32)

    def add_song(self, style: str, song: Score) -> None:
        """Learn all that `song`, which has a beat grid, teaches about `style`."""
        analysis = Analysis(song)
        if analysis.is_pitched:
            self.add_chart(style, analysis.chart(), analysis.key.minor)
            self.add_form(style, analysis.kinds)
            own = self.styles[style]
            own.modes[analysis.key.mode] += 1
            own.offer(analysis.marked)
            if windows := analysis.windows():
                self.tunes[style].append(TuneEvents.of(windows))
                seconds = len(windows) * PERIOD * windows.meter.quarters * 60 / song.tempo
                own.paces.append(len(windows.pitch) / seconds)
            self.guard(song)
        self.styles[style].moves.append(free.moves_of(song))
        programs = [*{DRUMS if t.is_drum else t.program for t in song.tracks if len(t)}, DRUMS + 1]
        self.bands[np.ix_(programs, programs)] += len(programs) > 2

    def add_chart(
        self, corpus: str, sections: Sequence[tuple[str, Sequence[Chord | None]]], minor: bool
    ) -> None:
        """Count the chords of a song, as `HarmonyCounter.add` takes them."""
        self.harmony[corpus].add(sections, minor)

    def add_form(self, corpus: str, kinds: Sequence[str]) -> None:
        """Count the order of a song's sections."""
        self.forms[corpus].update(filter(None, [form_of(kinds)]))

    def add_tune(self, corpus: str, analysis: Analysis) -> None:
        """Count the melody of a song, and guard against copying it."""
        if windows := analysis.windows():
            self.tunes[corpus].append(TuneEvents.of(windows))
        self.guard(analysis.song)

    def guard(self, song: Score) -> None:
        """Keep the model from copying any part of `song`."""
        self.runs.append(guarded_runs(song))

    def content(self, *, patterns: bool = True) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The settings and the arrays of a model file; with `patterns`, its own styles too."""
        styles = sorted(name for name, songs in self.styles.items() if songs.modes)
        if not styles:
            raise DescantError(
                "the band model needs pitched notes to learn from, and found none. "
                "Add songs with more than drums."
            )
        tunes = dict(sorted(self.tunes.items())) or {styles[0]: []}
        arrays: dict[str, NDArray[Any]] = {
            "guard": CopyGuard.of(self.runs).bits,
            "bands": self.bands,
        }
        drums_alone = [m for songs in self.styles.values() if not songs.modes for m in songs.moves]
        for index, name in enumerate(styles):
            arrays[f"free.{index}"] = free.count_moves(self.styles[name].moves + drums_alone)
            if patterns:
                arrays[f"style.{index}"] = np.frombuffer(self._style(name).encode(), np.uint8)
        for index, counter in enumerate(self.harmony.values()):
            arrays |= {f"harmony.{index}.{name}": a for name, a in counter.arrays().items()}
        for index, events in enumerate(tunes.values()):
            counts = TuneCounts.fit(TuneEvents.joined(events))
            arrays |= {f"tunes.{index}.{name}": a for name, a in counts.arrays().items()}
        forms = {
            name: dict(counted + Counter(STOCK_FORMS if len(counted) < _FEWEST_FORMS else {}))
            for name, counted in self.forms.items()
        }
        settings = {
            "layout": LAYOUT,
            "styles": styles,
            "harmony": list(self.harmony),
            "tunes": list(tunes),
            "forms": forms,
        }
        return settings, arrays

    def _style(self, name: str) -> str:
        """The text of a style: the bands of some of its songs, and the pace of its tunes."""
        own = self.styles[name]
        wanted = int(np.clip(_ALL_LINE_UPS // len(self.styles), _FEWEST_LINE_UPS, _LINE_UPS))
        stride = max(len(own.sample) // wanted, 1)
        spread_out = (song for first in range(stride) for song in own.sample[first::stride])
        bands = list(islice(_accompaniments(spread_out), wanted))
        total = own.modes.total()
        modes = [mode for mode, n in own.modes.most_common() if n >= _COMMON_MODE * total]
        header = f"about: Learned from {total} song{'s' * (total > 1)}.\n"
        header += f"modes: {', '.join(modes or own.modes)}"
        if not bands:
            _, *blocks = load_style(_STYLE_OF_BARE_TUNES).text.split("\n[")
            parts = "".join(f"\n[{block}" for block in blocks if not block.startswith("song]"))
            tempo = np.clip(np.median([song.tempo for song in own.sample]), 40, 240)
            meters = dict.fromkeys(str(song.meter_at(song.pickup)) for song in own.sample)
            text = f"{header}\ntempo: {tempo:.0f}\nmeters: {', '.join(meters)}\n{parts}"
        else:
            text = learn_style(name, bands, header).text
        pace = np.clip(np.median(own.paces or [2]), *_PACES)
        return f"{text}\n[song]\npace: {pace:.1f}\nsung: no\n"


def _accompaniments(songs: Iterable[Score]) -> Iterator[Accompaniment]:
    for song in songs:
        with suppress(DescantError):  # a song without a band still teaches chords and tunes
            yield accompaniment_of(song)
