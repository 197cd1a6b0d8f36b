"""Costs, in nats, of voice leading and harmony that are allowed but poor.

They add to the network's loss, and supply what it does not know: the key, the barlines and a dance
tune's quick notes. They were set on the validation split and on tunes from Ryan's collection.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from descant.models.chorale.predictors import Reals
from descant.models.chorale.styles import Ranges, Style
from descant.models.chorale.time_slices import TimeSlice
from descant.score import Bools, Chord, Floats, Ints, Key, Track
from descant.score.pitch_sets import pitch_set, pitch_sets
from descant.theory import voice_leading as rules

_PITCHES = np.arange(128)
_UPPER, _LOWER = np.array(rules.PAIRS).T
_NEAR = 6  # slices on either side, in which an accidental of the tune holds


def _sets(*chords: tuple[int, ...]) -> Bools:
    """A table over all sets of pitch classes, as `pitch_sets` gives them, that marks these."""
    table = np.zeros(4096, bool)
    table[[pitch_set(chord) for chord in chords]] = True
    return table


def _on(roots: tuple[int, ...] | range, *qualities: str) -> Bools:
    return _sets(*(Chord(root, quality).pitch_classes for root in roots for quality in qualities))


_COMPLETE = _on(range(12), "", "m", "dim", "aug", "7", "m7", "maj7", "m7b5", "dim7")
# By the intervals over the bass: root position; first inversions and sevenths; suspensions.
_ROOT_POSITION = _on((0,), "", "m")
_COMMON_INVERSIONS = _sets((0, 3, 8), (0, 4, 9), (0, 3, 9), (0, 4, 7, 10), (0, 4, 10), (0, 3, 6, 8))
_SUSPENDED = _sets(
    (0, 5, 7), (0, 5, 7, 10), (0, 2, 3, 7), (0, 2, 4, 7),
    (0, 3, 10), (0, 4, 10), (0, 4, 11), (0, 2, 5),
)  # fmt: skip
_INSTABILITY = np.select(
    [_ROOT_POSITION, _COMMON_INVERSIONS | _sets((0, 4), (0, 3))], [0, 0.7], 2.5
)
# By the degrees of a major and of a minor key.
_TONIC = _on((0,), ""), _on((0,), "m")
_PRIMARY = (
    _on((0, 5, 7), "") | _on((7,), "7"),
    _on((0, 5), "m") | _on((3, 7, 10), "") | _on((7,), "7"),
)
_MODAL = _on((0, 5, 10), ""), _on((0,), "m") | _on((3, 10), "")
_DOMINANT, _LEADING_TONES = pitch_set((7, 11, 2)), pitch_set((11, 2))
_WEAK = _on((4,), "m", "m7"), _on((3,), "aug")
_ACCIDENTALS = (
    (0, 1.2, 0, 3.0, 0, 0, 0.4, 0, 1.0, 0, 1.0, 0),  # the cheaper ones lead to neighbouring keys
    (0, 1.8, 0, 0, 0.8, 0, 1.2, 0, 0, 0.6, 0, 0),
)
_OUT_OF_MODE, _OFF_FINAL = 3.0, 2.5
# By the size of a move in semitones.
_SIZES = np.arange(129)
_AWKWARD = 3.0 * np.isin(_SIZES, (6, 10, 11)) + 10.0 * (_SIZES > 12)
_IS_STEP, _LEAP_BETWEEN_PULSES = np.isin(_SIZES, (1, 2)), 0.7 * (_SIZES > 4)

# Faults that `check` lists. Each costs more than the network usually gains by it.
_HIDDEN_PARALLEL, _DOUBLED_LEADING_NOTE, _UNRESOLVED_LEADING_NOTE = 3.0, 4.0, 4.0
_ACCENTED_PARALLEL = 3.0  # from one pulse to the next, which a passing note hardly hides
_UNRESOLVED_DISSONANCE = 1.5  # on a pulse, it should fall by step to a complete chord
_INCOMPLETE, _INCOMPLETE_IF_ORNATE = 0.5, 1.5
_WEAK_CHORD, _SECONDARY_CHORD = 1.5, 0.6  # times the strength of the beat
_STATIC_OVER_BARLINE, _STATIC_OUTER_VOICE = 0.5, 0.6  # beside the cost that the style sets
_MOVE_UNDER_HELD_NOTE = 0.8  # in a homorhythmic style, a syllable mostly keeps its chord
_INVERTED_FERMATA, _FERMATA_WITHOUT_CADENCE = 5.0, 3.0  # a phrase ends at rest
_FOREIGN_OPENING, _OPENING_OFF_TONIC, _INVERTED_OPENING = 3.0, 2.0, 2.0  # it should state the key
_SEMITONE_CLASH = 3  # against a given note that the network is not shown


@dataclass(frozen=True)
class ChordCosts:
    """The costs that depend on a whole chord."""

    slices: list[TimeSlice]
    keys: list[Key]
    added: Bools
    ornateness: float
    """From 0 for a hymn, with a note to a pulse, to 1 for a reel, which wants plainer chords."""
    style: Style

    def move_costs(self, index: int) -> Floats:
        """The cost of an added voice's move into slice `index`, by its size in semitones."""
        if self.slices[index].on_pulse:
            return _AWKWARD
        return np.asarray(_AWKWARD + self.style.passing_cost * _IS_STEP + _LEAP_BETWEEN_PULSES)

    def cost(self, index: int, last: Ints, before: Ints, pulse: Ints, chords: Ints) -> Floats:
        """The cost of each of `chords` in slice `index`, after `before` and the last `pulse`.

        All are (hypotheses, 4). `last` is `before` with the very last notes of the given voices,
        in place of the main ones.
        """
        here, key, ornateness = self.slices[index], self.keys[index], self.ornateness
        degrees, over_bass = pitch_sets(chords, key.tonic), pitch_sets(chords, chords[:, 3])
        unresolved = rules.unresolved_leading_notes(before, chords, key.tonic) & self.added
        doubled = rules.leading_notes(chords, key.tonic).sum(1) > 1
        cost: Floats = np.where(rules.hidden(last, chords), _HIDDEN_PARALLEL, 0.0)
        cost += _DOUBLED_LEADING_NOTE * doubled + _UNRESOLVED_LEADING_NOTE * unresolved.any(1)
        incomplete = ~_COMPLETE[degrees]
        if not here.on_pulse:
            falls = ((before - chords == 1) | (before - chords == 2)).any(1)
            hanging = ~_COMPLETE[pitch_sets(before)] & (incomplete | ~falls)
            return np.asarray(cost + ornateness * incomplete + _UNRESOLVED_DISSONANCE * hanging)
        accented = rules.parallel(
            pulse[:, _UPPER], pulse[:, _LOWER], chords[:, _UPPER], chords[:, _LOWER]
        )
        cost += _ACCENTED_PARALLEL * accented.any(1)
        prepared = ((chords == before) & self.added).any(1) & _SUSPENDED[over_bass]
        if_incomplete = _INCOMPLETE_IF_ORNATE * ornateness + _INCOMPLETE
        cost += incomplete * (if_incomplete - self.style.suspension_bonus * prepared)
        strength = (0.3 + ornateness) * (1 + here.downbeat) / 2 + here.resting
        mode = int(key.minor)
        is_tonic, inverted = _TONIC[mode][degrees], ~_ROOT_POSITION[over_bass]
        cost += strength * (_INSTABILITY[over_bass] + _WEAK_CHORD * _WEAK[mode][degrees])
        cost += strength * _SECONDARY_CHORD * (~_PRIMARY[mode][degrees] & ~incomplete)
        if key.is_modal:  # the network would assume the major key of the same notes
            cost += _OFF_FINAL * (~is_tonic + 0.5 * ~_MODAL[mode][degrees])
        stays = chords == pulse
        if self.style.homorhythmic and not here.is_struck:
            cost += _MOVE_UNDER_HELD_NOTE * (chords != before)[:, self.added].any(1)
        elif not here.resting:
            if_static = self.style.static_cost + _STATIC_OVER_BARLINE * here.downbeat
            cost += if_static * stays[:, self.added].all(1)
            static_bass, static_soprano = here.downbeat * stays[:, 3], self.added[0] * stays[:, 0]
            cost += _STATIC_OUTER_VOICE * (static_bass + static_soprano)
        if here.held:
            authentic = pitch_sets(before, chords[:, 3]) & _LEADING_TONES == _LEADING_TONES
            plagal = (before[:, 3] - chords[:, 3]) % 12 == 5
            is_cadence = authentic | plagal | (degrees == _DOMINANT)
            cost += _INVERTED_FERMATA * inverted + _FERMATA_WITHOUT_CADENCE * ~is_cadence
        if not index:
            cost += _FOREIGN_OPENING * ~(is_tonic | (degrees == _DOMINANT))
            cost += _OPENING_OFF_TONIC * ~is_tonic + _INVERTED_OPENING * inverted
        return cost

    def unresolved_sevenths(
        self, index: int, last: Ints, before: Ints, earlier: Ints, chords: Ints
    ) -> Bools:
        """Which voices leave a seventh unresolved: among the main notes, or where slices meet.

        `earlier` is the last chord that differed from `before`.
        """
        key, notes = self.keys[index], self.slices[index].notes
        tonic = key.tonic if key.mode == "major" else -1
        faults = rules.unresolved_sevenths(earlier, before, chords, tonic)
        if any(len(line) > 1 for line in notes.values()) or (last != before).any():
            entering = chords.copy()
            entering[:, list(notes)] = [line[0][2] for line in notes.values()]
            faults |= rules.unresolved_sevenths(before, last, entering, tonic)
        return faults


def ornateness_of(slices: list[TimeSlice], tune: Track) -> float:
    """How florid a tune is: 0 for about one note a pulse, and 1 for over two."""
    return float(np.clip(len(tune) / sum(time_slice.on_pulse for time_slice in slices) - 1.3, 0, 1))


def accidental_costs(key: Key) -> Floats:
    """The cost of each pitch class. In a mode, every chromatic note is costly."""
    if key.is_modal:
        return np.asarray(_OUT_OF_MODE * np.isin(np.arange(12), key.scale, invert=True))
    return np.roll(_ACCIDENTALS[key.minor], key.tonic)


def _distance_outside(ranges: Ranges) -> Ints:
    """For each voice and pitch, (4, 128), the semitones by which it lies outside `ranges`."""
    low, high = np.array(ranges).T[..., None]
    return np.asarray(np.maximum(low - _PITCHES, _PITCHES - high).clip(0))


def pitch_costs(slices: list[TimeSlice], keys: list[Key], ornateness: float, style: Style) -> Reals:
    """Of each voice singing each pitch, (slices, 4, 128): for strain, accidentals and clashes."""
    by_key = {key: accidental_costs(key) for key in set(keys)}
    foreign = np.array([by_key[key] for key in keys]) * (0.7 + 2.3 * ornateness)
    clashes = np.zeros_like(foreign)
    for index, (time_slice, key) in enumerate(zip(slices, keys, strict=True)):
        scale = key.scale
        for voice, notes in time_slice.notes.items():
            main = time_slice.main(voice)
            for start, end, pitch in notes:
                foreign[max(index - _NEAR, 0) : index + _NEAR, pitch % 12] = 0
                share = (min(end, time_slice.end) - max(start, time_slice.start)) / (
                    time_slice.end - time_slice.start
                )
                unheard = 1 if pitch != main else ornateness
                clashes[index, [(pitch - 1) % 12, (pitch + 1) % 12]] += (
                    _SEMITONE_CLASH * share * unheard
                )
                if pitch % 12 not in scale:  # a false relation with the key's own note
                    twins = [own for own in scale if key.spell(own)[0] == key.spell(pitch)[0]]
                    clashes[max(index - 1, 0) : index + 2, twins] += 1 + 2 * ornateness
    discomfort = (style.strain_cost + 0.15 * ornateness) * _distance_outside(
        style.comfortable_ranges
    )
    strain = _distance_outside(rules.RANGES) + discomfort
    return np.asarray((foreign + clashes)[:, None, _PITCHES % 12] + strain, np.float32)


def missing_tone_costs(
    slices: list[TimeSlice], lines: Mapping[int, Track], ornateness: float
) -> Reals:
    """Of each pitch class missing from the chord, (slices, 12), by the given voices' quick notes.

    A note that is left by leap is no passing note, least of all if it is reached by one too.
    """
    costs = np.zeros((len(slices), 12), np.float32)
    for voice, line in lines.items():
        moves = np.diff(line.pitch, prepend=-1)
        leaps = np.abs(np.diff(line.pitch[moves != 0])) > 2
        sure = np.append(leaps, False) * np.where(np.append(True, leaps), 2.5, 1.0)
        by_start = dict(zip(line.start.tolist(), sure[(moves != 0).cumsum() - 1], strict=True))
        for index, time_slice in enumerate(slices):
            for start, _, pitch in time_slice.notes.get(voice, []):
                if pitch != time_slice.main(voice):
                    costs[index, pitch % 12] = by_start[start]
                if not time_slice.on_pulse:
                    earlier = costs[index - 1]
                    earlier[pitch % 12] = max(
                        earlier[pitch % 12], 0.8 * ornateness * by_start[start]
                    )
    return costs
