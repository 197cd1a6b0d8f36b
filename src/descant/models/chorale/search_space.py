"""The search space of a harmonization: for each time slice, the cost of each voice's pitches."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from descant.models.chorale.cadence import Cadence
from descant.models.chorale.costs import ChordCosts, missing_tone_costs, ornateness_of, pitch_costs
from descant.models.chorale.predictors import Reals
from descant.models.chorale.styles import Style
from descant.models.chorale.symbols import to_symbols
from descant.models.chorale.time_slices import TimeSlice
from descant.score import Bools, Chord, Floats, Ints, Key, Track
from descant.score.pitch_sets import CHROMATIC, members, pitch_sets
from descant.theory.voice_leading import WIDEST, singable

FORBIDDEN = 1e6
"""Costs are in nats, like the network's loss. This one stands for a hard constraint."""
_PITCHES = np.arange(128)
_CLASSES = _PITCHES % 12
_ABSENT = 1.0 - members(np.arange(CHROMATIC + 1))  # (sets, 12)
_USUAL = (71, 65, 59, 50)  # the median pitch of each of Bach's voices
_LEEWAY = 4  # semitones of its range that a voice keeps, however far its neighbour strays
_LAST_RESORT = 25.0  # above any sum of soft costs, so it is paid only to avoid a dead end
_INVERSION = 5.0  # a given or cadential chord is meant in root position
_NO_THIRD, _NO_TONE = 6.0, 2.0  # of a chord's tones, the third is missed most
# A network finds the seventh of a chord symbol unlikely, so an upper voice would lose it from the
# beam before the whole chord is scored. It earns a bonus, and the bass is kept from taking it.
_NO_SEVENTH, _SEVENTH_BONUS = 6.0, 3.0
_DOUBLED_SEVENTH = 8.0  # both would fall, in octaves
_PASSING_NOTE = 0.7  # a non-chord tone between pulses


@dataclass(frozen=True)
class SearchSpace:
    """Arrays with a row for each slice. Pitches are -1 for voices that rest or are not given."""

    slices: list[TimeSlice]
    given: Ints
    """1 for each voice that is written."""
    entering: Ints
    """The first pitch of each given voice."""
    leaving: Ints
    """Its last pitch so far, which a rest does not wipe out."""
    main: Ints
    network_pitches: Ints
    """`main` as it is given to the network, without leaps inside a pulse."""
    chord_costs: ChordCosts
    costs: Reals
    """Of each voice singing each MIDI pitch: (slices, 4, 128)."""
    missing: Reals
    """Of each pitch class being absent from the chord: (slices, 12)."""
    sevenths: Ints
    """The pitch class of the seventh of each slice's chord symbol, or -1."""
    symbols: Ints
    """The network's symbol for each voice's pitches: (4, 129), a rest last."""

    def symbols_of(self, index: int, chords: Ints) -> Ints:
        """The network's symbols for `chords` in slice `index`."""
        return self.symbols[np.arange(4), np.where(self.given, self.network_pitches[index], chords)]

    def voicing_costs(self, index: int, chords: Ints) -> Floats:
        """The cost of the tones that each of `chords` lacks in slice `index`, or doubles."""
        costs: Floats = _ABSENT[pitch_sets(chords)] @ self.missing[index]
        if (seventh := self.sevenths[index]) >= 0:
            costs += _DOUBLED_SEVENTH * (((chords >= 0) & (chords % 12 == seventh)).sum(1) > 1)
        return costs

    def closing_with(self, cadence: Cadence) -> "SearchSpace":
        """This search space, with `cadence` as a hard constraint."""
        space = replace(self, costs=self.costs.copy(), missing=self.missing.copy())
        third = FORBIDDEN if self.given.sum() < 3 else _NO_THIRD
        for index in range(cadence.approach, len(self.slices)):
            chord = cadence.before if index < cadence.arrival else cadence.last
            space._restrict_to(index, chord, FORBIDDEN, third)
            space.missing[index, list(chord.pitch_classes[3:])] = 0  # a seventh is optional
            if index in (cadence.arrival - 1, cadence.arrival):
                space.costs[index, 3] += _INVERSION * (chord.root != _CLASSES)
        if cadence.arrival:  # a seventh in the bass could not fall to the final root
            for seventh in cadence.before.pitch_classes[3:]:
                space.costs[cadence.arrival - 1, 3] += _LAST_RESORT * (seventh == _CLASSES)
        space.costs[-1, 3] += FORBIDDEN * (cadence.last.root != _CLASSES)
        space.costs[-1, 0] += _INVERSION / 2 * (cadence.last.root != _CLASSES)
        return space

    def apply_chords(self, chords: list[Chord | None], keys: list[Key], *, firm: bool) -> None:
        """Hold each slice to its chord. Between pulses a voice may pass through the scale.

        Unless `firm`, a chord gives way where the other rules leave nothing else.
        """
        foreign = FORBIDDEN if firm else 2 * _LAST_RESORT
        for index, (chord, key) in enumerate(zip(chords, keys, strict=True)):
            if chord is None:
                continue
            changed = not index or chord != chords[index - 1]
            if self.slices[index].on_pulse or changed:
                self._restrict_to(index, chord, foreign, _NO_THIRD)
                self._favour_seventh(index, chord)
                slash = foreign * (chord.bass is not None)
                closes = index == len(chords) - 1
                cost = slash + _INVERSION * (changed + closes)
                self.costs[index, 3] += cost * (chord.lowest != _CLASSES)
            else:
                self._restrict_to(index, chord, _PASSING_NOTE, 0)
                self.costs[index] += foreign * ~_among([*chord.pitch_classes, *key.scale])

    def _favour_seventh(self, index: int, chord: Chord) -> None:
        if chord.seventh is None:
            return
        seventh = self.sevenths[index] = (chord.root + chord.seventh) % 12
        given = self.main[index][self.main[index] >= 0]
        if seventh != chord.lowest and seventh not in given % 12:
            self.missing[index, seventh] = _NO_SEVENTH
            self.costs[index, :3] -= _SEVENTH_BONUS * (seventh == _CLASSES)
            self.costs[index, 3] += _SEVENTH_BONUS * (seventh == _CLASSES)

    def _restrict_to(self, index: int, chord: Chord, foreign: float, third: float) -> None:
        tones = list(chord.pitch_classes)
        self.costs[index] += foreign * ~_among(tones)
        if third:
            self.missing[index] = 0
            self.missing[index, tones] = _NO_TONE
            self.missing[index, tones[2:3]] = _NO_TONE / 2
            self.missing[index, [tones[0], *tones[3:4]]] = 2 * _NO_TONE
            self.missing[index, tones[1:2]] = third


def search_space(
    slices: list[TimeSlice], lines: Mapping[int, Track], tune: int, keys: list[Key], style: Style
) -> SearchSpace:
    """The search space of the voices that `lines` lacks, within range, order and spacing."""
    entering, leaving, main, lowest, highest = np.full((5, len(slices), 4), -1)
    for index, time_slice in enumerate(slices):
        leaving[index] = leaving[index - 1] if index else -1
        for voice, notes in time_slice.notes.items():
            pitches = [note[2] for note in notes]
            entering[index, voice], leaving[index, voice] = pitches[0], pitches[-1]
            lowest[index, voice], highest[index, voice] = min(pitches), max(pitches)
            main[index, voice] = time_slice.main(voice)

    given = np.isin(range(4), list(lines))
    chord_costs = ChordCosts(slices, keys, ~given, ornateness_of(slices, lines[tune]), style)
    costs = pitch_costs(slices, keys, chord_costs.ornateness, style)
    ranges = singable({v: (int(t.pitch.min()), int(t.pitch.max())) for v, t in lines.items()})
    for leeway, cost in ((_LEEWAY, FORBIDDEN), (0, _LAST_RESORT)):
        floors, ceilings = _bounds(lowest, highest, ranges, list(lines), leeway)
        costs[(floors[..., None] > _PITCHES) | (ceilings[..., None] < _PITCHES)] += cost
    missing = missing_tone_costs(slices, lines, chord_costs.ornateness)
    network_pitches = main.copy()
    for index, time_slice in enumerate(slices if chord_costs.ornateness > 0.3 else ()):
        if not time_slice.on_pulse:  # a chorale tune does not leap within a beat
            leaps = (np.abs(main[index] - network_pitches[index - 1]) > 2) & (
                network_pitches[index - 1] >= 0
            )
            network_pitches[index, leaps] = network_pitches[index - 1, leaps]
    moved = _PITCHES - _shifts(tune, float(np.median(lines[tune].pitch)))[:, None]
    symbols = np.pad(to_symbols(np.maximum(moved, moved % 12)), ((0, 0), (0, 1)))
    flags = given.astype(np.int64)
    return SearchSpace(
        slices,
        flags,
        entering,
        leaving,
        main,
        network_pitches,
        chord_costs,
        costs,
        missing,
        np.full(len(slices), -1),
        symbols,
    )


def _shifts(tune: int, median: float) -> Ints:
    """Semitones to subtract from each voice, to put it in Bach's register for the network.

    A tune that crowds the other voices moves them too. One that lies away from them moves by
    octaves.
    """
    away = round(median - _USUAL[tune])
    beyond = away - max(-3, min(3, away))
    if (tune == 0 and away > 0) or (tune == 3 and away < 0):
        return np.where(np.arange(4) == tune, 12 * round(beyond / 12), 0)
    return np.full(4, beyond)


def _bounds(
    lowest: Ints, highest: Ints, ranges: list[tuple[int, int]], given: list[int], leeway: int
) -> tuple[Ints, Ints]:
    """The lowest and highest pitch (slices, 4) of each added voice that leave the rest room."""
    floors, ceilings = (np.tile(side, (len(lowest), 1)) for side in np.array(ranges).T)
    for voice in set(range(4)) - set(given):
        floor, ceiling = floors[:, voice], ceilings[:, voice]
        for other in given:
            sings, (low, high) = lowest[:, other] >= 0, ranges[voice]
            if other < voice:
                np.minimum(ceiling, lowest[:, other], out=ceiling, where=sings)
            else:
                np.maximum(floor, highest[:, other], out=floor, where=sings)
            # A given note beyond the reach of its neighbour's range is left to itself.
            if other == voice - 1:
                reach = highest[:, other] - WIDEST[other]
                np.maximum(floor, reach, out=floor, where=sings & (reach <= high - leeway))
            elif other == voice + 1:
                reach = lowest[:, other] + WIDEST[voice]
                np.minimum(ceiling, reach, out=ceiling, where=sings & (reach >= low + leeway))
    for upper in (0, 1, 2, 2, 1, 0):
        lower = upper + 1
        if upper not in given and lower not in given:
            floors[:, upper] = np.maximum(floors[:, upper], floors[:, lower])
            ceilings[:, lower] = np.minimum(ceilings[:, lower], ceilings[:, upper])
            floors[:, lower] = np.maximum(floors[:, lower], floors[:, upper] - WIDEST[upper])
            ceilings[:, upper] = np.minimum(ceilings[:, upper], ceilings[:, lower] + WIDEST[upper])
    return floors, ceilings


def _among(pitches: list[int]) -> Bools:
    classes = np.zeros(12, bool)
    classes[np.array(pitches) % 12] = True
    return classes[_CLASSES]
