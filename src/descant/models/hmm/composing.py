"""The plan of a piece: phrases or a given pattern, with its chords, rhythm and contour."""

import math
from dataclasses import dataclass
from itertools import accumulate

import numpy as np

from descant.models.hmm.counts import Counts
from descant.models.hmm.harmony import TONIC, cadence_degree, diminished_degree, progression
from descant.models.hmm.pattern import CHORD, NOTE, REST
from descant.models.hmm.rhythm import RhythmSampler, Shape
from descant.models.hmm.state_sampler import StateSampler, Target
from descant.score import Key, Meter

PHRASE_BARS = 4
_FORM = "AABACCDA"  # over and over, with new B, C and D each time
_REGISTER = {"A": 0, "B": 4, "C": -3, "D": 3}  # semitones, so that each phrase has its own register
_CONTRASTS = (3, 5)  # the degrees, from 0, on which a contrasting phrase may open
_IMITATE_FIRST_BAR = 0.4  # the probability that a phrase's second bar imitates its first


@dataclass(frozen=True)
class Event:
    """A state, and the target that it was sampled for."""

    state: int
    target: Target


Bar = list[Event]


class PhraseComposer:
    """Plans rhythm, chords and contour, and has a `StateSampler` choose the states."""

    def __init__(
        self,
        counts: Counts,
        key: Key,
        meter: Meter,
        temperature: float,
        rng: np.random.Generator,
    ) -> None:
        self.counts, self.key, self.rng = counts, key, rng
        self.dominant = cadence_degree(key)
        self.rhythm = RhythmSampler(counts, meter, temperature, rng)
        self.sampler = StateSampler(counts, key, temperature, rng)

    def _chords(self, fixed: list[int | None]) -> list[int]:
        changes = self.counts.chord_changes[int(self.key.minor)]
        return progression(changes, self.key, fixed, self.rng)

    def follow(self, types: list[int]) -> list[Event]:
        """An event for each of `types`, of which the last that sounds is on the tonic."""
        shapes = self.rhythm.follow(types)
        starts = [0, *accumulate(length for _, length in shapes)]
        sounding = [index for index, kind in enumerate(types) if kind != REST]
        before_last, last = [-1, -1, *sounding][-2:]
        span = self.rhythm.pulse if starts[-1] <= 8 * self.rhythm.bar else self.rhythm.bar
        spans = list(dict.fromkeys(starts[index] // span for index in sounding[:-1]))
        fixed: list[int | None] = [TONIC if n % 8 == 0 else None for n in range(len(spans))]
        degrees = dict(zip(spans, self._chords([*fixed[:-1], self.dominant]), strict=False))
        arch = max(min(starts[last], PHRASE_BARS * self.rhythm.bar), 1)
        events, harmonised = [], set()
        for index, ((kind, length), start) in enumerate(zip(shapes, starts, strict=False)):
            target = Target(
                kind,
                length,
                TONIC if index == last else degrees.get(start // span, TONIC),
                height=7 * abs(math.sin(math.pi * start / arch)) - 3,
                on_beat=start % self.rhythm.beat == 0,
                opens_chord=index == last or (kind == CHORD and start // span not in harmonised),
                closes=index == last,
                leads=index == before_last,
            )
            harmonised |= {start // span} if kind == CHORD else set()
            events.append(Event(self.sampler.draw(target), target))
        return events

    def phrases(self, bars: int) -> list[Event]:
        """Events that fill `bars` bars, in phrases that return, and close on the tonic."""
        sizes = [PHRASE_BARS] * max(bars // PHRASE_BARS, 1)
        sizes[-1] += bars - sum(sizes)
        first_statements: dict[str, list[Bar]] = {}
        events: list[Event] = []
        for number, size in enumerate(sizes):
            final = number == len(sizes) - 1
            letter = "A" if final else _FORM[number % len(_FORM)]
            name = letter if letter == "A" else f"{letter}{number // len(_FORM)}"
            closes = final or number % 2 == 1
            phrase = self._phrase(size, letter, first_statements.get(name, []), closes, final)
            first_statements.setdefault(name, phrase)
            events += [event for bar in phrase for event in bar]
        return events

    def _phrase(
        self, size: int, letter: str, earlier: list[Bar], closes: bool, final: bool
    ) -> list[Bar]:
        """A phrase that opens as the `earlier` one did, and ends on the tonic or the dominant."""
        rhythm = self.rhythm
        bars = earlier[: min(2, size - 2)]
        for event in (event for bar in bars for event in bar):
            self.sampler.take(event.state, event.target.degree)
        fixed: list[int | None] = [bar[0].target.degree for bar in bars]
        fixed += [None] * (size - len(bars))
        if not bars:
            openings = [each for each in _CONTRASTS if each != diminished_degree(self.key)]
            fixed[0] = TONIC if letter == "A" else int(self.rng.choice(openings))
        fixed[-1] = TONIC if closes else self.dominant
        # On the way to the tonic, the dominant gets a bar, or the second half of one.
        halved = closes and size > 2 and rhythm.pulse < rhythm.bar
        if halved:
            fixed.insert(-1, self.dominant)
        elif closes and size > 1:
            fixed[-2] = self.dominant
        degrees = self._chords(fixed)

        for number in range(len(bars), size - 1):
            imitated = bars[number - 2] if number >= 2 else None
            if number == 1 and self.rng.random() < _IMITATE_FIRST_BAR:
                imitated = bars[0]
            shapes = self._shapes(imitated) if imitated else rhythm.fill(0, rhythm.bar)
            leads = closes and number == size - 2
            if leads and halved:
                shapes = self._split(shapes)
            second = self.dominant if leads else degrees[number]
            heights = [self._height(letter, (number + n) / (size - 1), closes) for n in (0, 1)]
            bars.append(
                self._bar(shapes, (degrees[number], second), heights, imitated, leads=leads)
            )

        upbeat = 0 if final or rhythm.bar < 2 * rhythm.beat else rhythm.beat
        shapes = [(CHORD if rhythm.chordal else NOTE, rhythm.bar - upbeat)]
        breath = [(REST, upbeat)] if closes and upbeat else rhythm.fill(shapes[0][1], rhythm.bar)
        heights = [self._height(letter, 1, closes), 0]
        cadence = self._bar(shapes + breath, (degrees[-1],) * 2, heights, None, closes=closes)
        return [*bars, cadence]

    @staticmethod
    def _shapes(bar: Bar) -> list[Shape]:
        return [(event.target.type, event.target.length) for event in bar]

    def _split(self, shapes: list[Shape]) -> list[Shape]:
        """`shapes`, with something struck in the middle of the bar for its second chord."""
        rhythm, kept, place = self.rhythm, [], 0
        for kind, length in shapes:
            if place < rhythm.pulse:
                kept.append((kind, min(length, rhythm.pulse - place)))
            place += length
        (kind, length), *rest = rhythm.fill(rhythm.pulse, rhythm.bar)
        return [*kept, (CHORD if rhythm.chordal else kind, length), *rest]

    @staticmethod
    def _height(letter: str, progress: float, closes: bool) -> float:
        """An arch that peaks past the middle of a phrase, and comes down further if it closes."""
        return (
            _REGISTER[letter] + 6 * math.sin(math.pi * progress**1.3 * (1 if closes else 0.9)) - 2
        )

    def _bar(
        self,
        shapes: list[Shape],
        degrees: tuple[int, ...],
        heights: list[float],
        imitated: Bar | None,
        *,
        leads: bool = False,
        closes: bool = False,
    ) -> Bar:
        """A bar under two `degrees`, one a half, whose top line follows that of `imitated`."""
        rhythm = self.rhythm
        tops = [int(self.counts.states.tops[event.state]) for event in imitated or []]
        last = max(index for index, (kind, _) in enumerate(shapes) if kind != REST)
        bar, place, degree = [], 0, -1
        for index, (kind, length) in enumerate(shapes):
            second_half = place >= rhythm.pulse
            imitates = 0 < index < len(tops) and tops[index] and tops[index - 1]
            target = Target(
                kind,
                length,
                degrees[second_half],
                height=heights[0] + (heights[1] - heights[0]) * place / rhythm.bar,
                on_beat=place % rhythm.beat == 0,
                opens_chord=degrees[second_half] != degree,
                closes=closes and not index,
                leads=leads and index == last,
                step=tops[index] - tops[index - 1]
                if imitates and not leads * second_half
                else None,
            )
            bar.append(Event(self.sampler.draw(target), target))
            place, degree = place + length, target.degree
        return bar
