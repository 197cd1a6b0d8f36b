"""A section's tune before it has pitches: its bars' rhythms, and which restates which."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descant.models.band.grid import EIGHTH, PHRASE, QUARTER, ChordBar
from descant.models.band.melody import repetition
from descant.models.band.melody.repetition import EXACT, NEW, RHYTHM, SEQUENCE, Restatement
from descant.models.band.melody.rhythm import BarRhythm, Motion, RhythmSampler
from descant.models.chain.backoff import Chain
from descant.score import Ints

_DRAFTS = 12
_HELD_CLOSE = 0.55  # how often a tune that reaches its last chord a bar early stops there
_PICKUP = 0.75  # how often the pickup into the second phrase leads into the first too
_LONGEST_PICKUP = 3 * EIGHTH
_BLUES_BARS = 12
_SILENT = BarRhythm(rests=(0,))


@dataclass(frozen=True)
class Phrasing:
    """The rhythm and the restatement of each bar. A pickup counts as bar -1."""

    bars: tuple[BarRhythm, ...]
    plan: tuple[Restatement, ...]
    pickup: tuple[int, ...]
    bar_ticks: int

    @cached_property
    def places(self) -> list[tuple[int, int]]:
        """Each note's bar, and its ticks from that barline."""
        places = [(-1, tick) for tick in self.pickup]
        for number, bar in enumerate(self.bars):
            if bar.onsets and bar.onsets[0] < 0:  # an anticipation takes the place of an upbeat
                latest = (number - 1, self.bar_ticks + bar.onsets[0] - EIGHTH)
                places = [place for place in places if place <= latest]
            places += [(number, tick) for tick in bar.onsets]
        return places

    @cached_property
    def bar(self) -> Ints:
        """Each note's bar."""
        return np.array([bar for bar, _ in self.places])

    @cached_property
    def start(self) -> Ints:
        """Each note's tick from the section's start."""
        return np.array([bar * self.bar_ticks + tick for bar, tick in self.places])

    @cached_property
    def end(self) -> Ints:
        """Where each note ends: at the next note or rest, and early at the end of a phrase."""
        rests = [n * self.bar_ticks + tick for n, bar in enumerate(self.bars) for tick in bar.rests]
        stops = np.unique([*self.start, *rests, len(self.bars) * self.bar_ticks])
        end: Ints = stops[stops.searchsorted(self.start, side="right")]
        end = np.minimum(end, self.start + 2 * max(self.bar_ticks, 2 * QUARTER))
        for note in self.phrase_ends:
            length = end[note] - self.start[note]
            if end[note] not in rests and length >= 2 * QUARTER:
                end[note] -= QUARTER if length >= 4 * QUARTER else EIGHTH
        return end

    @cached_property
    def phrase_ends(self) -> list[int]:
        """The last note of each phrase: the longest in its last two bars, and the very last."""
        gaps = np.diff(self.start, append=self.start[-1])
        ends = []
        for last_bar in range(PHRASE - 1, len(self.bars) - 2, PHRASE):
            reaches = (self.start + gaps > last_bar * self.bar_ticks) & (self.bar <= last_bar)
            if reaches.any():
                ends.append(int((gaps * reaches).argmax()))
        return sorted({*ends, len(gaps) - 1})

    @cached_property
    def source(self) -> Ints:
        """The note that each restates, or -1. The pickup into a restatement is restated too."""
        index = {place: note for note, place in enumerate(self.places)}
        return np.array(
            [
                index.get((bar - self._relation(bar, tick).lag, tick), -1)
                for bar, tick in self.places
            ]
        )

    @cached_property
    def kind(self) -> Ints:
        """How each note restates its `source`."""
        kinds = [self._relation(*place).kind for place in self.places]
        return np.where(self.source >= 0, kinds, NEW)

    def _relation(self, bar: int, tick: int) -> Restatement:
        leads_on = bar == PHRASE - 1 and tick in self.pickup and self.plan[PHRASE].lag == PHRASE
        return Restatement() if bar < 0 else self.plan[bar + leads_on]

    def fitted(self, chords: Sequence[ChordBar], rhythms: RhythmSampler) -> "Phrasing":
        """The same over other `chords`: cut short or gone through again, and closed anew."""
        count = len(chords)
        held_over_a_change = self.bars[-1] == rhythms.tied_over() and chords[-2:-1] != chords[-1:]
        if count == len(self.bars) and not held_over_a_change:
            return self
        body = list(self.bars[:-1] or self.bars) * count
        plan = [*self.plan[:-1], *[Restatement()] * count][: count - 1]
        pickup = self.pickup if count > PHRASE or len(self.bars) <= PHRASE else ()
        return Phrasing(
            (*body[: count - 1], rhythms.long_note()),
            (*plan, Restatement()),
            pickup,
            self.bar_ticks,
        )


def draw_phrasing(
    chain: Chain,
    rhythms: RhythmSampler,
    chords: Sequence[ChordBar],
    motion: Motion,
    *,
    hook: bool,
    blues: bool,
    runs_on: bool,
) -> Phrasing:
    """A phrasing over `chords` that breathes every four bars and ends on a long note."""
    if blues and len(chords) == _BLUES_BARS:
        return _call_and_response(rhythms, motion)
    rng, count = rhythms.rng, len(chords)
    arrives_early = count > PHRASE + 1 and len(chords[-2]) == 1 and chords[-2] == chords[-1]
    close = count - 1 - (arrives_early and rng.random() < _HELD_CLOSE)
    for _ in range(_DRAFTS):
        plan = repetition.draw(chain, list(chords), rng)
        if _has_motif(plan[:close], hook):
            break
    else:
        lag = PHRASE if close > PHRASE + 1 else 2
        plan[lag : lag + 2] = [Restatement(SEQUENCE, lag)] * len(plan[lag : lag + 2])
    bars: list[BarRhythm] = []
    for number, (kind, lag) in enumerate(plan[:close]):
        breathes = number % PHRASE == PHRASE - 1 and not runs_on
        restated = bars[-lag] if kind != NEW else None
        if restated and _can_return(restated, bars[-1], rhythms, breathes=breathes):
            bars.append(restated)
        else:
            plan[number] = Restatement()
            bars.append(rhythms.bar(bars, motion, breathes=breathes))
    last = rhythms.long_note(on_time=True) if runs_on else rhythms.closing_bar(bars, motion)
    bars += [last, *[rhythms.tied_over()] * (count - 1 - close)]
    if len(chords[-1]) > 1 and close:  # the tune arrives with the last chord
        arrival = chords[-1][-1][0]
        if 2 * arrival <= rhythms.pulses.bar:
            bars[-1] = BarRhythm((0, arrival))
    plan[close:] = [Restatement()] * (count - close)
    return Phrasing(tuple(bars), tuple(plan), _pickup(bars, rhythms), rhythms.pulses.bar)


def _can_return(
    bar: BarRhythm, after: BarRhythm, rhythms: RhythmSampler, *, breathes: bool
) -> bool:
    """Whether `bar` may come again: two bars need three notes, and a phrase's last a breath."""
    moves = len(bar.onsets) + len(after.onsets) >= min(3, len(rhythms.pulses))
    return moves and (not breathes or rhythms.has_breath(bar))


def _has_motif(plan: list[Restatement], hook: bool) -> bool:
    """Whether the opening comes back. That of a `hook` does so with its contour, for two bars."""
    if len(plan) < PHRASE - 1:
        return True
    kinds = (EXACT, SEQUENCE) if hook else (EXACT, SEQUENCE, RHYTHM)
    returns = {bar - lag for bar, (kind, lag) in enumerate(plan) if kind in kinds}
    new_bars = sum(kind == NEW for kind, _ in plan)
    wanted = {0, 1} if hook and len(plan) > PHRASE + 1 else {0}
    return wanted <= returns and new_bars >= 2


def _pickup(bars: list[BarRhythm], rhythms: RhythmSampler) -> tuple[int, ...]:
    """The notes that lead from the first phrase's long note into the second phrase, if any."""
    if len(bars) <= PHRASE or bars[0].onsets[:1] != (0,) or rhythms.rng.random() > _PICKUP:
        return ()
    onsets, bar_ticks = bars[PHRASE - 1].onsets, rhythms.pulses.bar
    earliest = max(bar_ticks - _LONGEST_PICKUP, bar_ticks // 2 + 1)
    return tuple(tick for tick in onsets if tick >= earliest)


def _call_and_response(rhythms: RhythmSampler, motion: Motion) -> Phrasing:
    """A blues chorus, AAB: three lines of two bars and a downbeat, after which the band answers."""
    lines = []
    for _ in range(2):
        line = [rhythms.bar([], motion, breathes=False)]
        line.append(rhythms.bar(line, motion, breathes=False))
        lines.append([*line, rhythms.long_note(), _SILENT])
    plan = (
        [Restatement()] * PHRASE + [Restatement(EXACT, PHRASE)] * PHRASE + [Restatement()] * PHRASE
    )
    return Phrasing((*lines[0], *lines[0], *lines[1]), tuple(plan), (), rhythms.pulses.bar)
