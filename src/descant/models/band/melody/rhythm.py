"""A chain over the rhythm of a tune, a pulse at a time.

A symbol is a cell: a bit for each slot of the pulse on which a note starts, and a bit for silence
at the pulse's start. The chain is conditioned on the tune's density and evenness, which keep
it in character.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from descant.models.band.grid import EIGHTH, PERIOD, PHRASE, SLOTS, Pulses
from descant.models.band.melody.windows import Windows
from descant.models.chain.backoff import Chain, contexts, history
from descant.models.sampling import sample_weighted
from descant.score import Bools, Floats, Ints

_REST = 1 << SLOTS
SIZE, SMOOTHING = 2 * _REST, 2.0
_ONSETS = (np.arange(SIZE)[:, None] >> np.arange(SLOTS) & 1).astype(bool)  # (cells, slots)
_IS_REST = np.arange(SIZE) >= _REST
DENSITIES = np.array([0.5, 0.65, 0.82, 1.0, 1.3, 1.7, 2.3, 3.2])
"""The classes of density, in notes a pulse."""
_DENSITY_EDGES = np.sqrt(DENSITIES[:-1] * DENSITIES[1:])
_EVENNESS_EDGES = (0.36, 0.58)  # of the share of notes that last as long as the one before
_EVENNESSES = len(_EVENNESS_EDGES) + 1
_PACE_SPREAD = 0.26  # how far a tune's notes a second may lie from the style's, in natural log
# For a model that has seen little: a tie, a note, and the even divisions of each kind of pulse.
_PRIORS = [np.isin(range(SIZE), cells) / 3 for cells in ((0, 1, 9), (1, 17, 21))]
_SIXTEENTH_SLOTS, _TRIPLET_SLOTS = [1, 5], [2, 4]
_SPARSE, _CROWDED = 0.45, 1.6  # a bar's notes, as shares of those of the tune's density
_LATE_CLOSE = 0.3
_DRAFTS = 12


class Motion(NamedTuple):
    """A tune's class of density, and of evenness."""

    density: int
    evenness: int


@dataclass(frozen=True)
class BarRhythm:
    """The ticks from the barline at which notes start, and at which silence starts."""

    onsets: tuple[int, ...] = ()
    """An anticipation of the downbeat lies before the barline."""
    rests: tuple[int, ...] = ()
    cells: tuple[int, ...] = ()


def events(windows: Windows) -> Ints:
    """A row for each pulse: its kind, motion, place and three cells before it, and its cell."""
    pulses = windows.pulses
    per_window = PERIOD * len(pulses)
    pulse, slot = np.divmod(windows.slot, SLOTS)
    cells = np.bincount(pulse, 1 << slot, len(windows) * per_window).astype(np.int64)
    position = np.arange(len(cells)) % per_window
    bar, index = np.divmod(np.arange(len(cells)), len(pulses))
    ticks = bar * pulses.bar + pulses.starts[index]
    latest = windows.start.searchsorted(ticks, side="right") - 1
    silent = (latest < 0) | (windows.end[latest] <= ticks)
    cells += _REST * (silent & (cells & 1 == 0))
    density = _DENSITY_EDGES.searchsorted(np.bincount(windows.window) / per_window)
    gaps = np.diff(windows.start, append=0)
    even = np.bincount(windows.window, gaps == np.roll(gaps, 1)) / np.bincount(windows.window)
    motion = (each.repeat(per_window) for each in (density, np.searchsorted(_EVENNESS_EDGES, even)))
    place = [np.full(len(cells), len(pulses)), index, bar % PHRASE]
    before = [history(cells, back, position) for back in (1, 2, 3)]
    return np.column_stack([pulses.dotted[index], *motion, *place, *before, cells])


def _contexts(
    dotted: Any, density: Any, evenness: Any, pulses: Any, index: Any, bar: Any, *before: Any
) -> list[Any]:
    return contexts(
        [dotted],
        [index == 0, before[0]],
        [density],
        [pulses, index, bar % 2],
        [evenness],
        [before[1]],
        [bar],
        [before[2]],
    )


def count(rows: Ints) -> Chain:
    """The chain over rows of `events`."""
    return Chain.count(_contexts(*rows.T[:-1]), rows[:, -1], SIZE, smoothing=SMOOTHING)


def count_motions(rows: Ints) -> Ints:
    """The pulses of `events` in each motion: (plain or dotted, density, evenness)."""
    counts = np.zeros((2, len(DENSITIES), _EVENNESSES), np.int64)
    np.add.at(counts, tuple(rows.T[:3]), 1)
    return counts


def negative_log_likelihood(chain: Chain, rows: Ints) -> float:
    """The nats of rows of `events`."""
    return float(chain.negative_log_likelihood(_contexts(*rows.T[:-1]), rows[:, -1]).sum())


def draw_density(counts: Floats, notes_a_pulse: float, rng: np.random.Generator) -> int:
    """A class of density that was often counted, and lies near `notes_a_pulse`."""
    distance = np.log(DENSITIES / np.clip(notes_a_pulse, DENSITIES[0], DENSITIES[-1]))
    usual = counts / max(counts.sum(), 1) + 0.002
    return sample_weighted(usual * np.exp(-0.5 * (distance / _PACE_SPREAD) ** 2), rng)


def playable_cells(pulses: Pulses, shortest: float, *, sixteenths: bool, triplets: bool) -> Bools:
    """The cells, for each pulse, without a note under `shortest` ticks or an unwanted division."""
    allowed = []
    for slots, end, dotted in zip(
        pulses.slots, [*pulses.starts[1:], pulses.bar], pulses.dotted, strict=True
    ):
        onsets = np.where(_ONSETS, slots, end)
        following = np.minimum.accumulate(onsets[:, ::-1], axis=1)[:, ::-1]
        following = np.column_stack([following[:, 1:], np.full(SIZE, end)])
        slow_enough = ((following - slots >= shortest) | ~_ONSETS).all(axis=1)
        slow_enough[[0, 1, _REST]] = True
        if not dotted:
            straight, triple = (
                _ONSETS[:, s].any(axis=1) for s in (_SIXTEENTH_SLOTS, _TRIPLET_SLOTS)
            )
            slow_enough &= (sixteenths | ~straight) & (triplets | ~triple)
            slow_enough &= ~(triple & (straight | _ONSETS[:, 3]))
        allowed.append(slow_enough & ~(_IS_REST & _ONSETS[:, 0]))
    return np.array(allowed)


@dataclass(frozen=True)
class RhythmSampler:
    """Draws the bars of one song."""

    chain: Chain
    pulses: Pulses
    playable: Bools
    syncopation: float
    temperature: float
    rng: np.random.Generator

    def bar(self, before: list[BarRhythm], motion: Motion, *, breathes: bool) -> BarRhythm:
        """A bar unlike the last few `before`. One that `breathes` has a long note or a rest."""
        last_cells = [-1, -1, -1, *(cell for bar in before[-3:] for cell in bar.cells)]
        recent = [bar.cells for bar in before[-2:]]
        usual = DENSITIES[motion.density] * len(self.pulses)
        # A bar may be nearly empty only after a full one.
        after_full = bool(before) and len(before[-1].onsets) >= _SPARSE * usual + 1
        fewest = 0 if breathes and after_full else 1 if after_full else max(_SPARSE * usual, 1)
        fewest = max(fewest, min(2, len(self.pulses))) if not before else fewest
        for _ in range(_DRAFTS):
            drawn = self._rhythm(self._cells(last_cells, motion, len(before) % PHRASE))
            starts_late = not before and 2 * min(drawn.onsets, default=0) >= self.pulses.bar
            if starts_late or (breathes and not self.has_breath(drawn)):
                continue
            if fewest <= len(drawn.onsets) <= _CROWDED * usual + 1 and drawn.cells not in recent:
                return self._syncopated(drawn)
        return self.long_note() if breathes or not drawn.onsets else self._syncopated(drawn)

    def long_note(self, *, on_time: bool = False) -> BarRhythm:
        """A bar of one note, which may be anticipated unless it is `on_time`."""
        bar = self._rhythm([1] + [0] * (len(self.pulses) - 1))
        return bar if on_time else self._syncopated(bar)

    def closing_bar(self, before: list[BarRhythm], motion: Motion) -> BarRhythm:
        """A section's last bar: mostly a long note, and sometimes a few notes that lead to one."""
        last_cells = [-1, -1, -1, *(cell for bar in before[-3:] for cell in bar.cells)]
        cells = self._cells(last_cells, motion, 1)[: len(self.pulses) // 2]
        leads_in = cells and cells[0] & 1 and max(cells) < _REST and _ONSETS[cells].sum() <= 3
        if self.rng.random() > _LATE_CLOSE or not leads_in:
            return self.long_note()
        return self._syncopated(
            self._rhythm([*cells, 1, *[0] * len(self.pulses)][: len(self.pulses)])
        )

    def tied_over(self) -> BarRhythm:
        """A bar through which the note before it is held."""
        return self._rhythm([0] * len(self.pulses))

    def has_breath(self, bar: BarRhythm) -> bool:
        """Whether half of `bar` passes without a new note."""
        return bool(2 * np.diff([0, *bar.onsets, self.pulses.bar]).max() >= self.pulses.bar)

    def _cells(self, before: list[int], motion: Motion, bar: int) -> list[int]:
        cells = list(before)
        for index, dotted in enumerate(self.pulses.dotted.tolist()):
            keys = _contexts(dotted, *motion, len(self.pulses), index, bar, *cells[:-4:-1])
            weights = self.chain.probabilities(keys, _PRIORS[dotted]) * self.playable[index]
            weights[1] += 1e-9
            cells.append(sample_weighted(weights, self.rng, self.temperature))
        return cells[len(before) :]

    def _rhythm(self, cells: list[int]) -> BarRhythm:
        onsets, rests = self.pulses.slots[_ONSETS[cells]], self.pulses.starts[_IS_REST[cells]]
        return BarRhythm(tuple(onsets.tolist()), tuple(rests.tolist()), tuple(cells))

    def _syncopated(self, bar: BarRhythm) -> BarRhythm:
        """`bar` with some notes on the beat moved an eighth early, as pop singers phrase.

        Notes that last a beat or more move, and an eighth already there is tied over.
        """
        if not self.syncopation or self.pulses.dotted.any():
            return bar
        onsets = list(bar.onsets)
        for onset, following in zip(bar.onsets, [*bar.onsets[1:], self.pulses.bar], strict=False):
            on_beat = onset in self.pulses.starts and following - onset >= 2 * EIGHTH
            crowded = any(onset - 2 * EIGHTH < other < onset - EIGHTH or
                          onset - EIGHTH < other < onset for other in onsets)  # fmt: skip
            # A downbeat is anticipated only by a long note, or the bar line would be lost.
            movable = onset > 0 or following - onset >= 3 * EIGHTH
            if on_beat and movable and not crowded and self.rng.random() < self.syncopation:
                onsets = sorted({*onsets, onset - EIGHTH} - {onset})
        return BarRhythm(tuple(onsets), bar.rests, bar.cells)
