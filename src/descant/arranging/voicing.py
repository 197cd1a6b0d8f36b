"""Which notes of a chord a player holds, led smoothly from the chord before."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations, pairwise, permutations, product
from math import inf
from typing import NamedTuple

from descant.arranging.context import GRATING
from descant.score import Chord
from descant.score import general_midi as gm
from descant.theory.fretboard import STANDARD
from descant.theory.playability import chord_faults, has_cluster

Voicing = tuple[int, ...]
"""Pitches, from the lowest."""

_ONE_HAND, _OPEN_SPAN = 11, 21  # the widest voicing in close and in open position, in semitones
_GUITAR_SPAN = 17  # four neighbouring strings
_MOST_VOICES = 5
_LOWEST_THIRD = 48  # below C3 a voicing has no interval under a fourth
# Costs, in semitones of movement.
_OFF_CENTRE = 0.5  # for each semitone between the voicing's mean and the middle of its range
_ABOVE_MELODY = 2.0  # for each semitone that it reaches into the melody
_AGAINST_MELODY = 12.0  # for a semitone or a minor ninth from a note that the melody holds
_MINOR_NINTH, _TOP_SEMITONE, _INNER_SEMITONE, _LOW_SECOND = 20.0, 10.0, 1.5, 4.0
_WIDE_GAP = 2.0  # for each semitone by which neighbours are over a fifth apart, or a sixth if open
_CLUSTER = 30.0
_NOT_OPEN = 8.0  # for close position, where open is wanted
# Costs of a guitar shape.
_PER_FRET, _PER_MISSING_STRING, _MUTED_STRING, _PER_STOPPED_STRING = 1.0, 0.8, 2.0, 0.3
_NO_FIFTH, _NO_COLOUR = 0.7, 2.0
_HIGHEST_POSITION, _HAND_FRETS = 8, 5
_LOWEST_POWER_CHORD = STANDARD[0]


class VoicingSpec(NamedTuple):
    """All that decides which voicings of a chord are possible."""

    chord: Chord
    colours: tuple[int, ...]
    """Pitch classes to add if there is room."""
    kind: str
    """One of `VOICINGS`."""
    voices: int
    most: int
    """The most notes that the instrument holds. A chord may need more than `voices`."""
    program: int
    low: int
    high: int


@lru_cache(maxsize=8192)
def voice(spec: VoicingSpec, before: Voicing, ceiling: int, held: frozenset[int]) -> Voicing:
    """The voicing nearest to the one `before`, under `ceiling` and clear of the `held` melody.

    >>> close = VoicingSpec(Chord(5), (), "close", 4, 6, 0, 55, 76)
    >>> voice(close, (60, 64, 67), 127, frozenset())
    (60, 65, 69)
    """
    if spec.kind == "shapes" and (shape := guitar_shape(spec.chord, spec.colours)):
        return shape

    candidates = _candidates(spec)
    used = {pitch for _, pitches in candidates for pitch in pitches}
    distances = {pitch: [abs(pitch - old) for old in before] for pitch in used}
    grating = {note + side * size for note in held for size in GRATING for side in (-1, 1)}
    best: tuple[float, Voicing] = (inf, ())
    for total, pitches in candidates:
        if total >= best[0]:  # the costs below only add to it
            continue
        if before:
            rows = [distances[pitch] for pitch in pitches]
            total += sum(map(min, rows)) / 2  # from each voice to the nearest old one
            total += sum(map(min, zip(*rows, strict=True))) / 2  # and from each old one
            total += rows[-1][-1] / 2  # the top voice is the one that is heard
        total += _ABOVE_MELODY * max(pitches[-1] - ceiling, 0)
        if not grating.isdisjoint(pitches):
            clashes = sum(abs(pitch - note) in GRATING for pitch in pitches for note in held)
            total += _AGAINST_MELODY * clashes
        if total < best[0]:
            best = total, pitches
    return best[1]


def _tones(spec: VoicingSpec) -> tuple[list[int], int]:
    """The chord's pitch classes, the most needed first, and how many of them define it."""
    chord = spec.chord
    defining = list(chord.defining_tones)
    others = [tone for tone in chord.pitch_classes if tone not in (chord.root, chord.lowest)]
    if spec.kind == "rootless":
        tones = [*defining, *spec.colours, *others, chord.root]
    else:
        tones = [*defining, chord.root, *others, *spec.colours]
        if len(chord.intervals) == 3 and len(spec.colours) > 1:
            tones = [*defining, chord.root, *spec.colours, *others]
    return list(dict.fromkeys(tones)), len(defining)


@lru_cache(maxsize=4096)
def _candidates(spec: VoicingSpec) -> list[tuple[float, Voicing]]:
    """The playable voicings in range, each with its cost. Tones go until there is one."""
    if spec.kind == "power":
        return _power_chords(spec)
    tones, defining = _tones(spec)
    count = min(max(spec.voices, defining), spec.most, len(tones), _MOST_VOICES)
    is_guitar = spec.program in gm.GUITARS
    widest = _OPEN_SPAN if spec.kind == "open" else _GUITAR_SPAN if is_guitar else _ONE_HAND
    middle = (spec.low + spec.high) / 2
    for size, span in product(range(count, 0, -1), (widest, _OPEN_SPAN)):
        found = [
            (_spacing_cost(pitches, spec.kind) + _OFF_CENTRE * abs(mean - middle), pitches)
            for pitches in _stacks(tuple(tones[:size]), spec.low, spec.high, span)
            if not chord_faults(spec.program, pitches, spec.chord)
            for mean in [sum(pitches) / size]
        ]
        if found:
            return found
    return [(0.0, (spec.low + (tones[0] - spec.low) % 12,))]


def _stacks(tones: tuple[int, ...], low: int, high: int, widest: int) -> Iterator[Voicing]:
    """Every way to stack `tones` between `low` and `high` with no gap of over an octave."""
    for order in permutations(tones):
        offsets = [0]
        for below, above in pairwise(order):
            offsets.append(offsets[-1] + (above - below) % 12)
        if offsets[-1] <= widest:
            for bottom in range(low + (order[0] - low) % 12, high - offsets[-1] + 1, 12):
                yield tuple(bottom + offset for offset in offsets)


def _spacing_cost(pitches: Voicing, kind: str) -> float:
    gaps = [above - below for below, above in pairwise(pitches)]
    cost = _MINOR_NINTH * sum(above - below == 13 for below, above in combinations(pitches, 2))
    cost += _INNER_SEMITONE * gaps[:-1].count(1) + _TOP_SEMITONE * (gaps[-1:] == [1])
    if gaps and pitches[0] < _LOWEST_THIRD + 5 * (gaps[0] <= 2) and gaps[0] < 5:
        cost += _LOW_SECOND
    cost += _CLUSTER * has_cluster(pitches)  # even a chord that asks for one is clearer without
    cost += _WIDE_GAP * sum(max(gap - (9 if kind == "open" else 7), 0) for gap in gaps)
    return cost + _NOT_OPEN * (kind == "open" and sum(gaps) < 12)


def _power_chords(spec: VoicingSpec) -> list[tuple[float, Voicing]]:
    """Root, fifth and octave, on the lowest strings or low in the range."""
    chord = spec.chord
    low = _LOWEST_POWER_CHORD if spec.program in gm.GUITARS else spec.low
    root = low + (chord.root - low) % 12
    return [(0.0, (root, root + (chord.fifth or 12), root + 12)[: 3 - (chord.fifth is None)])]


@lru_cache(maxsize=2048)
def guitar_shape(chord: Chord, colours: tuple[int, ...] = ()) -> Voicing:
    """The lowest shape for strumming, with the chord's bass note at the bottom; () if none.

    >>> guitar_shape(Chord(0)), guitar_shape(Chord(7))
    ((48, 52, 55, 60, 64), (43, 47, 50, 55, 59, 67))
    """
    allowed = {*chord.pitch_classes, *colours}
    needed = {chord.root, *chord.defining_tones}
    fifth = (chord.root + (chord.fifth or 0)) % 12
    best: tuple[float, Voicing] = (inf, ())
    for position in range(_HIGHEST_POSITION + 1):
        frets = range(position, position + _HAND_FRETS)
        if best[0] <= _PER_FRET * frets[-1] + _PER_STOPPED_STRING:  # any new shape needs that fret
            break
        choices = [[s + fret for fret in frets if (s + fret) % 12 in allowed] for s in STANDARD]
        for cost, pitches in _shapes_at(choices, chord.lowest):
            tones = {pitch % 12 for pitch in pitches}
            cost += _NO_FIFTH * (fifth not in tones) + _NO_COLOUR * len(set(colours) - tones)
            if (
                cost < best[0]
                and needed <= tones
                and not chord_faults(gm.GUITARS[0], pitches, chord)
            ):
                best = cost, pitches
    return best[1]


def _shapes_at(choices: list[list[int]], bass: int) -> Iterator[tuple[float, Voicing]]:
    """Rising pitches from the `choices` of each string, with `bass` lowest, and their costs."""
    for first, muted, top in product(range(3), (0, 1), (6, 5)):
        strings = [first, *range(first + 1 + muted, top)]
        lowest = [pitch for pitch in choices[first] if pitch % 12 == bass]
        if len(strings) < 4:
            continue
        for pitches in product(lowest, *(choices[string] for string in strings[1:])):
            if all(below < above for below, above in pairwise(pitches)):
                frets = [pitch - STANDARD[s] for s, pitch in zip(strings, pitches, strict=True)]
                cost = _PER_FRET * max(frets) + _PER_STOPPED_STRING * sum(map(bool, frets))
                unstrummed = _MUTED_STRING * (muted + (top < 6))
                yield cost + unstrummed + _PER_MISSING_STRING * (6 - len(strings)), pitches
