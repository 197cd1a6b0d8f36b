"""Sampling of each element's type and length, from the transitions and within the meter."""

import numpy as np

from descant.models.hmm.counts import Counts
from descant.models.hmm.elements import LENGTHS, QUARTER, SHAPES
from descant.models.hmm.pattern import CHORD, NOTE, REST, TYPES
from descant.models.sampling import sample_weighted
from descant.score import Floats, Meter

Shape = tuple[int, int]  # type and length

_FLATTENING = 0.6  # most training music is long runs of one length, of which a phrase needs less
# A short length is counted many times for the time that it fills, and dotted ones need a partner.
_LENGTH_WEIGHTS = np.array(
    [0.02, 0.02, 0.5, 0.25, 0.1, 1, 0.05, 1.5, 2.5, 0.2, 4, 2, 0.1, 0.5, 0.1]
)
_UNSEEN = 1e-9
_REST_WEIGHT = 0.15  # the data has more rests than a tune should
_CHORD_ON_BEAT, _CHORD_OFF_BEAT = 0.5, 0.04  # weights that leave room for melody between chords
_HIDDEN_MIDDLE = 0.1  # the weight of a length that ties over the middle of the bar


class RhythmSampler:
    """Draws shapes for one meter."""

    def __init__(
        self, counts: Counts, meter: Meter, temperature: float, rng: np.random.Generator
    ) -> None:
        self.rng, self.temperature = rng, temperature
        self.bar, compound = meter.bar_length(QUARTER), meter.is_compound
        # The learned lengths are grouped in quarters in every simple meter, 2/2 included.
        self.beat = meter.beat_length(QUARTER) if compound else min(QUARTER, self.bar)
        self.pulse = self.bar // 2 if self.bar % (2 * self.beat) == 0 else self.bar
        """The span of a chord where two share a bar: half of it, if that is whole beats."""

        seen = np.bincount(counts.states.shapes, counts.occurrences, SHAPES)
        shares = seen / seen.sum()
        moves = counts.shape_moves + 5 * shares
        moves = np.vstack([moves / moves.sum(1, keepdims=True), shares])  # the last row opens
        self.moves = (moves**_FLATTENING + _UNSEEN).reshape(
            SHAPES + 1, len(TYPES), -1
        ) * _LENGTH_WEIGHTS
        self.chordal = shares.reshape(len(TYPES), -1)[CHORD].sum() > 0.1
        self.fits = self._fits(compound)

    def _fits(self, compound: bool) -> Floats:
        """(places in the bar, lengths): how well a length that starts there shows the beat."""
        start = np.arange(self.bar)[:, None]
        end, beat, sixteenth = start + LENGTHS, self.beat, QUARTER // 4
        inside, length = start % beat, LENGTHS[None, :]
        triplet = (length % 3 > 0) & (inside % 4 == 0) & (beat == QUARTER) & (not compound)
        triplet &= (inside % np.minimum(length, 8) == 0) & (start - inside + beat <= self.bar)
        plain = (length % 3 == 0) & (start % 3 == 0) & ((start % sixteenth == 0) | (length == 3))
        plain &= (start % (2 * sixteenth) == 0) | (length <= sixteenth)
        clean_end = (end % beat == 0) | (end % beat == 2 * sixteenth) * (not compound)
        within_beat = inside + length <= beat
        fits = (triplet | plain) & (end <= self.bar) & (within_beat | (inside == 0) & clean_end)
        hides_middle = (start % self.pulse > 0) & (start // self.pulse < (end - 1) // self.pulse)
        return np.asarray(fits * np.where(hides_middle, _HIDDEN_MIDDLE, 1))

    def fill(self, start: int, end: int) -> list[Shape]:
        """Shapes from `start` to `end` of a bar. Chords fall on beats, and rests seldom."""
        shapes: list[Shape] = []
        before = SHAPES
        while start < end:
            weights = self.moves[before] * self.fits[start] * (start + LENGTHS <= end)
            weights[REST] *= _REST_WEIGHT * (start % self.pulse > 0)
            weights[CHORD] *= _CHORD_OFF_BEAT if start % self.beat else _CHORD_ON_BEAT
            if self.chordal and start % self.pulse == 0:
                weights[NOTE] *= 0.1 if start else 0
            if not weights.any():
                return [*shapes, (NOTE, end - start)]
            before = sample_weighted(weights.ravel(), self.rng, self.temperature)
            shapes.append((before // len(LENGTHS), int(LENGTHS[before % len(LENGTHS)])))
            start += shapes[-1][1]
        return shapes

    def follow(self, types: list[int]) -> list[Shape]:
        """A length for each of `types`, with chords drawn to the beats.

        The last that sounds falls on a barline if it can, and the last of all ends on one.
        """
        last = max((i for i, kind in enumerate(types) if kind != REST), default=0)
        places = np.arange(self.bar)
        after = (places[:, None] + LENGTHS) % self.bar
        on_beat = places % self.beat == 0
        accent = np.ones((len(TYPES), self.bar))
        accent[CHORD] = np.where(places % self.pulse == 0, 3, np.where(on_beat, 1, 0.1))
        accent[REST, 0] = 0.3
        fits = self.fits + _UNSEEN**2 * (after % 3 == 0)
        ahead = [np.where(places == 0, 1, on_beat * 0.003 + _UNSEEN)]
        for kind in reversed(types[:last]):
            onward = accent[kind] * (fits * self.moves[SHAPES, kind] * ahead[-1][after]).sum(1)
            ahead.append(onward / onward.max())

        shapes: list[Shape] = []
        place, before = 0, SHAPES
        for step, kind in enumerate(types[:last]):
            weights = self.moves[before, kind] * fits[place] * ahead[last - step - 1][after[place]]
            choice = sample_weighted(weights, self.rng, self.temperature)
            shapes.append((kind, int(LENGTHS[choice])))
            place, before = int(after[place, choice]), kind * len(LENGTHS) + choice
        closing = types[last:]
        rests = self.beat * (len(closing) - 1)
        held = (-place - rests - self.beat) % self.bar + self.beat
        return [*shapes, (closing[0], held), *((REST, self.beat) for _ in closing[1:])]
