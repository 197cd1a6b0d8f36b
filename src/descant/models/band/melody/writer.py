"""The tune of one section: its plan of repetition, then its rhythm, then its pitches."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np

from descant.measures.copy_guard import CopyGuard
from descant.models.band.grid import EIGHTH, PHRASE, QUARTER, ChordBar
from descant.models.band.melody import pitch, repetition
from descant.models.band.melody.constraints import RULED_OUT, NoteContexts, TuneRules
from descant.models.band.melody.counts import TuneCounts
from descant.models.band.melody.phrasing import Phrasing, draw_phrasing
from descant.models.band.melody.repetition import EXACT, SEQUENCE
from descant.models.band.melody.rhythm import Motion, RhythmSampler
from descant.score import Bools, Chord, Floats, Ints
from descant.theory.chord_scales import AVOID_NOTE, OTHER_CHORD_TONE

_DRAFTS = 8
# After a faulty draft: the bias towards the register's centre, and against its commonest pitch.
_PULL, _OVERUSED = 0.03, 0.65
_DRONE, _TRILL = 0.4, 0.4  # the most notes on one pitch, and that return to the pitch before last
_LONGEST_REPEAT = 6  # notes in a row on one pitch
_PAST_AN_OCTAVE = 1e-3  # for two moves in a row that cover more
_OFF_CENTRE, _LOW_HOOK = 1.4, 3.0  # the most semitones for a tune's mean, and a hook's opening
_WIDE_LEAPS = 0.08  # the most moves of over a fifth
_MOTIVIC = 2.5  # for two intervals in a row that the tune has had before
_VARIED = 1e-3  # for a note that differs from the one it restates, by a step
_UNSUITED = 1e-5  # for one that is restated although its new chord makes it an avoid note
_SAME_DIRECTION, _OTHER_DIRECTION = 0.03, 0.002  # for a move in a sequence that differs in size
_PEAK_ABOVE = 3  # the most semitones by which the high point tops the register
_INTO_PEAK, _OUT_OF_PEAK = 9, 5  # the widest intervals around it
_MAJOR_OR_MINOR_DEGREES = {
    "dorian": {9: 8}, "phrygian": {1: 2}, "locrian": {1: 2, 6: 7}, "lydian": {6: 5},
    "mixolydian": {10: 11},
}  # fmt: skip


class Register(NamedTuple):
    """The pitches of a section's tune."""

    low: int
    centre: int
    high: int


@dataclass(frozen=True)
class TuneRequest:
    """What a section asks of its tune."""

    chords: tuple[ChordBar, ...]
    register: Register
    motion: Motion
    character: int
    closed: bool = False
    """Whether it ends on the tonic, if its last chord allows that."""
    hook: bool = False
    """Whether its opening must come back."""
    peak: bool = False
    """Whether it has the song's high point, above its register."""
    answers: bool = False
    """Whether it is a section's second period, whose last phrase goes its own way."""
    runs_on: bool = False
    """Whether it goes straight to its last bar, as a sting does."""


@dataclass(frozen=True)
class Tune:
    """A section's notes, in ticks from its start; a pickup lies before 0."""

    request: TuneRequest
    phrasing: Phrasing
    pitch: Ints


class _Model(NamedTuple):
    """An earlier tune that a new one follows."""

    pitches: dict[tuple[int, int], int]
    """By bar and tick."""
    reharmonized: frozenset[int]
    """The bars in which they now lie differently against the chords."""


@dataclass(frozen=True)
class TuneWriter:
    """Writes the tunes of one song."""

    counts: TuneCounts
    rules: TuneRules
    rhythms: RhythmSampler
    guard: CopyGuard
    temperature: float
    rng: np.random.Generator

    def write(self, request: TuneRequest) -> Tune:
        """A new tune."""
        blues = self.rules.scale == "blues"
        phrasing = draw_phrasing(
            self.counts.repetition, self.rhythms, request.chords, request.motion,
            hook=request.hook, blues=blues, runs_on=request.runs_on,
        )  # fmt: skip
        return self._best(request, phrasing, _Model({}, frozenset()))

    def vary(self, earlier: Tune, request: TuneRequest) -> Tune:
        """The `earlier` tune, changed only as far as `request` differs from its own.

        In another register it keeps its rhythm and contour.
        """
        if request == earlier.request:
            return earlier
        phrasing = earlier.phrasing.fitted(request.chords, self.rhythms)
        bars = min(len(request.chords), len(earlier.request.chords))
        same_close = (request.closed, bars) == (earlier.request.closed, len(earlier.request.chords))
        kept = bars if same_close else phrasing.bar[-1] - 1  # the cadence's approach is free too
        if request.answers and not earlier.request.answers:
            kept = min(kept, PHRASE + 1)
        lift = request.register.centre - earlier.request.register.centre
        notes = zip(earlier.phrasing.places, earlier.pitch.tolist(), strict=True)
        model = {place: note + lift for place, note in notes if place[0] < kept}
        pairs = enumerate(zip(earlier.request.chords, request.chords, strict=False))
        reharmonized = frozenset(bar for bar, (old, new) in pairs if lift or old != new)
        return self._best(request, phrasing, _Model(model, reharmonized))

    def _best(self, request: TuneRequest, phrasing: Phrasing, model: _Model) -> Tune:
        """The first draft without a fault, or else the least faulty. It follows a `model`."""
        sampler = _PitchSampler(self, request, phrasing, model)
        drafts = []
        for _ in range(_DRAFTS):
            pitches = sampler.draw()
            drafts.append((self._faults(pitches, request), pitches))
            if not drafts[-1][0]:
                break
            sampler.steer_from(pitches, request.register.centre)
        return Tune(request, phrasing, min(drafts, key=lambda draft: draft[0])[1])

    def _faults(self, pitches: Ints, request: TuneRequest) -> float:
        """What a chain cannot see: a copy, a drone, a trill, wide leaps or the wrong register."""
        if len(pitches) < 6:
            return float(len(set(pitches.tolist())) < min(len(pitches), 3))
        register = request.register
        commonest = np.bincount(pitches).max() / len(pitches)
        alternating = np.mean((pitches[2:] == pitches[:-2]) & (pitches[2:] != pitches[1:-1]))
        excesses: list[Any] = [
            10 * self.guard.copies(pitches).any(),
            5 * (commonest - _DRONE),
            _longest_repeat(pitches) - _LONGEST_REPEAT,
            2 - len(set(pitches[:5].tolist())),
            5 * (alternating - _TRILL),
            20 * (np.mean(np.abs(np.diff(pitches)) > 7) - _WIDE_LEAPS),
            min(len(pitches) // 3, 5) - len(set(pitches.tolist())),
            2 * (abs(pitches.mean() - register.centre) - _OFF_CENTRE),
            request.hook * (register.centre - pitches[: len(pitches) // 4].mean() - _LOW_HOOK),
        ]
        return float(np.maximum(excesses, 0).sum())


def _longest_repeat(pitches: Ints) -> int:
    return max(len(list(run)) for _, run in groupby(pitches.tolist()))


class _PitchSampler:
    """Draws a section's pitches from the chain, conditioned on all masks and restatements.

    A backward pass over the notes ahead makes each choice lead well into them, so that a line
    approaches its cadence or its peak and does not jump there.
    """

    def __init__(
        self,
        writer: TuneWriter,
        request: TuneRequest,
        phrasing: Phrasing,
        earlier: _Model,
    ) -> None:
        model = earlier.pitches
        self.rng, self.phrasing = writer.rng, phrasing
        rules, register = writer.rules, request.register
        bar_ticks = writer.rhythms.pulses.bar
        tonic = Chord(rules.key.tonic, "m" * rules.key.minor)
        changes = [
            (bar * bar_ticks + tick, chord or tonic)
            for bar, chords in enumerate(request.chords)
            for tick, chord in chords
        ]
        ticks, chords = zip(*changes, strict=True)
        every = np.arange(register.low, register.high + _PEAK_ABOVE * request.peak + 1)
        notes = NoteContexts(rules, phrasing.start, phrasing.end, np.array(ticks), [*chords], every)
        usable = notes.note_weights().max(axis=0) > RULED_OUT
        notes = replace(notes, pitches=every[usable] if usable.sum() > 1 else every)
        self.pitches = notes.pitches
        self.is_avoided = notes.functions >= AVOID_NOTE  # (notes, pitches)
        self.clashes = self.is_avoided & (notes.salience > pitch.PASSING)[:, None]

        weights = notes.note_weights() + RULED_OUT**3
        for note in phrasing.phrase_ends:
            closed = request.closed and note == len(weights) - 1
            weights[note] *= notes.cadence_weights(note, closed=closed)
        self.source, self.kind = phrasing.source, phrasing.kind.copy()
        if request.answers:
            self.kind[phrasing.bar >= PHRASE + 1] = repetition.NEW
        free = self._raise_peak(weights, notes, register.high, model) if request.peak else range(0)
        self.kind[list(free)] = repetition.NEW
        for note, place in enumerate(phrasing.places):
            if place in model and (note not in free or max(model.values()) > register.high):
                unsuited = self.clashes[note] & (place[0] in earlier.reharmonized)
                weights[note] *= self._restating(model[place], unsuited)
                self.kind[note] = repetition.NEW
        chain = self._chain(writer.counts, notes, request) ** (1 / writer.temperature)
        chain /= chain.sum(axis=-1, keepdims=True)
        # (notes, pitch before last, last pitch, pitch)
        self.moves = (chain + RULED_OUT**2) * (notes.move_weights() * weights[:, None])[:, None]
        spans = np.abs(self.pitches - self.pitches[:, None, None])
        self.moves[2:] *= np.where(spans > 12, _PAST_AN_OCTAVE, 1)
        self.intervals = self.pitches - self.pitches[:, None] + len(every)  # from 0, as an index

    def _chain(self, counts: TuneCounts, notes: NoteContexts, request: TuneRequest) -> Floats:
        key, interval = notes.rules.key, self.pitches - self.pitches[:, None]
        usual = _MAJOR_OR_MINOR_DEGREES.get(key.mode, {})
        degrees = np.array([usual.get(degree, degree) for degree in notes.degrees.tolist()])
        functions_left = np.roll(notes.functions, 1, axis=0)
        moves = pitch.Moves(
            interval_before=interval[:, :, None],
            interval=interval,
            minor=int(key.minor or notes.rules.scale == "blues"),
            degree_left=degrees[:, None],
            from_centre=self.pitches - request.register.centre,
            salience=notes.salience[:, None, None, None],
            function_left=functions_left[:, None, :, None],
            function=notes.functions[:, None, None, :],
            gap=np.diff(notes.start, prepend=-4 * QUARTER - EIGHTH)[:, None, None, None],
            character=request.character,
        )
        return pitch.probabilities(counts.factors, moves)

    def _raise_peak(
        self, weights: Floats, notes: NoteContexts, high: int, model: dict[tuple[int, int], int]
    ) -> range:
        """Let one salient note after the opening rise above `high`. Returns the notes around it."""
        above = self.pitches > high
        fits = above & (notes.functions <= OTHER_CHORD_TONE) & (notes.note_weights() > 0.1)
        bar, last_bar = self.phrasing.bar, self.phrasing.bar[-1]
        late = (bar >= min(1, last_bar // 2)) & (bar < last_bar - (last_bar > PHRASE + 1))
        merit = fits.any(axis=1) * late * (1 + notes.salience) ** 3.0
        merit[[0, -2 % len(merit), -1]] = 0
        merit *= [1 + 1e3 * (model.get(place, 0) > high) for place in self.phrasing.places]
        weights[:, above] *= RULED_OUT**2
        if merit.any():
            peak = int(self.rng.choice(len(merit), p=merit / merit.sum()))
            weights[peak] = np.where(np.arange(len(above)) == fits[peak].argmax(), 1, RULED_OUT**2)
            distance = np.abs(self.pitches - self.pitches[fits[peak].argmax()])
            weights[peak - 1] *= np.where(distance <= _INTO_PEAK, 1, _VARIED**2)
            weights[peak + 1] *= np.where(distance <= _OUT_OF_PEAK, 1, _VARIED**2)
            return range(max(peak - 3, 0), min(peak + 5, len(merit)))
        return range(0)

    def _restating(self, note: int, unsuited: Bools) -> Floats:
        distance = np.abs(self.pitches - note)
        weights = np.where(distance == 0, 1, _VARIED * np.exp(1 - distance / 2))
        return np.where(unsuited, np.minimum(weights, _UNSUITED), weights)

    def _with_restatement(self, note: int, drawn: list[int]) -> Floats:
        """The moves into `note`, biased towards the note that it restates, if that is `drawn`."""
        moves, source, kind = self.moves[note], self.source[note], self.kind[note]
        if kind == EXACT and source < len(drawn):
            unsuited = self.clashes[note] & ~self.is_avoided[source]
            return np.asarray(moves * self._restating(drawn[source], unsuited))
        if kind == SEQUENCE and 0 < source < len(drawn) and self.source[note - 1] == source - 1:
            wanted, interval = (
                drawn[source] - drawn[source - 1],
                self.pitches - self.pitches[:, None],
            )
            same_way = np.sign(interval) == np.sign(wanted)
            alike = [same_way & (np.abs(interval - wanted) <= 1), same_way]
            return np.asarray(moves * np.select(alike, [1, _SAME_DIRECTION], _OTHER_DIRECTION))
        return np.asarray(moves)

    def steer_from(self, draft: Ints, centre: int) -> None:
        """Bias the next draft towards the register, and off a pitch that `draft` overuses."""
        self.moves *= np.exp(_PULL * (centre - draft.mean()) * (self.pitches - centre))
        counts = np.bincount(draft)
        if (excess := counts.max() / len(draft) / _DRONE) > 1:
            self.moves *= np.where(self.pitches == counts.argmax(), _OVERUSED ** (excess**2), 1)
        if _longest_repeat(draft) > _LONGEST_REPEAT:
            self.moves *= np.where(self.pitches == self.pitches[:, None], _OVERUSED, 1)

    def draw(self) -> Ints:
        """A pitch for each note, a bar at a time, looking two bars and two notes ahead."""
        bar = self.phrasing.bar
        drawn: list[int] = []
        before_last = last = int(self.rng.integers(len(self.pitches)))
        familiar = np.ones((self.intervals.max() + 1,) * 2)  # by an interval and the next
        while (first := len(drawn)) < len(bar):
            stop, horizon = bar.searchsorted([bar[first] + 1, bar[first] + 2]).tolist()
            motivic = familiar[self.intervals[:, :, None], self.intervals]
            ahead, conditioned = np.ones(self.moves.shape[2:]), []
            for note in range(min(horizon + 2, len(bar)) - 1, first - 1, -1):
                conditioned.append(self._with_restatement(note, drawn) * motivic * ahead)
                ahead = conditioned[-1].sum(axis=2)
                ahead /= ahead.max()
            for moves, chance in zip(
                conditioned[::-1], self.rng.random(stop - first), strict=False
            ):
                cumulative = moves[before_last, last].cumsum()
                note = int(cumulative.searchsorted(chance * cumulative[-1]))
                if len(drawn) > 1 and note != before_last:  # a trill or a drone is no motif
                    familiar[self.intervals[before_last, last], self.intervals[last, note]] = (
                        _MOTIVIC
                    )
                before_last, last = last, note
                drawn.append(int(self.pitches[last]))
        return np.array(drawn)
