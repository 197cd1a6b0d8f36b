"""The textbook rules of four-part writing: what `check` reports, and what the search avoids.

Each rule takes arrays of MIDI pitches that broadcast together, in which -1 is a rest. A chord is
four pitches along the last axis, soprano first.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, pairwise, product

import numpy as np

from descant.score import Bools, Chord, Ints, Key, Score, chord_or_none, cut
from descant.score.pitch_sets import CHROMATIC, pitch_set, pitch_sets
from descant.theory.keys import find_key, key_fits
from descant.theory.modes import find_mode
from descant.theory.voices import VOICES, four_voices, moments

RANGES = ((60, 81), (53, 74), (48, 69), (40, 64))
"""C4-A5, F3-D5, C3-A4 and E2-E4."""
WIDEST = (12, 12, 24)
"""The most semitones between soprano and alto, alto and tenor, and tenor and bass."""
PAIRS = tuple(combinations(range(4), 2))
KINDS = (
    "parallel fifths", "parallel octaves", "parallel unisons", "hidden fifths", "hidden octaves",
    "crossing", "spacing", "range", "doubled leading note", "unresolved leading note",
    "unresolved seventh",
)  # fmt: skip
_ROOM_BELOW = 3  # a soprano down to A3 leaves the others room enough
_PERFECT = np.isin(np.arange(12), (0, 7))


@dataclass(frozen=True)
class Fault:
    """One breach of a rule. `tracks` (from 0) and `pitches` are those of `voices`, at `tick`."""

    kind: str
    bar: int
    beat: float
    voices: tuple[str, ...]
    tick: int
    tracks: tuple[int, ...]
    pitches: tuple[int, ...]


def singable(sung: dict[int, tuple[int, int]]) -> list[tuple[int, int]]:
    """Each voice's range, widened to make room for voices that span the pitches in `sung`.

    Under a low tune the other voices may go as much lower, and over a high one as much higher.

    >>> singable({0: (55, 67)})
    [(60, 81), (51, 74), (46, 69), (38, 64)]
    """
    below = {v: RANGES[v][0] - _ROOM_BELOW * (v == 0) - low for v, (low, _) in sung.items()}
    above = {v: high - RANGES[v][1] for v, (_, high) in sung.items()}
    return [
        (
            max(0, low - max([0, *(by for v, by in below.items() if v < voice)])),
            min(127, high + max([0, *(by for v, by in above.items() if v > voice)])),
        )
        for voice, (low, high) in enumerate(RANGES)
    ]


def parallel(one: Ints, other: Ints, one_next: Ints, other_next: Ints) -> Bools:
    """Whether two voices move from a perfect fifth to a fifth, or from an octave to an octave.

    Unisons and compound intervals count, and so does contrary motion.
    """
    before = np.abs(one - other) % 12
    first = _PERFECT[before] & (one_next != one) & ((one | other | one_next) >= 0)
    again = np.abs(one_next - other_next) % 12 == before
    return np.asarray(first & again & (other_next != other) & (other_next >= 0))


def hidden(before: Ints, after: Ints) -> Bools:
    """Whether the outer voices reach a fifth or octave in similar motion, the soprano by leap."""
    top, bottom = after[..., 0] - before[..., 0], after[..., 3] - before[..., 3]
    was, reached = (np.abs(chord[..., 0] - chord[..., 3]) % 12 for chord in (before, after))
    sounding = (before[..., 0] | before[..., 3] | after[..., 0] | after[..., 3]) >= 0
    similar = (top * bottom > 0) & (np.abs(top) > 2)
    return np.asarray(sounding & similar & _PERFECT[reached] & (was != reached))


_DOMINANT = pitch_set((7, 11, 2, 5))
_HOME = pitch_set((0, 3, 4, 7)), pitch_set((0, 4, 9)), pitch_set((0, 3, 8))  # I or i, vi, and VI


def leading_notes(chords: Ints, tonic: Ints | int) -> Bools:
    """Which voices sing the key's leading note in a chord of the dominant: V, V7 or vii°."""
    is_dominant = pitch_sets(chords, tonic) & ~_DOMINANT == 0
    leads = (chords >= 0) & ((chords - np.asarray(tonic)[..., None]) % 12 == 11)
    return np.asarray(leads & is_dominant[..., None])


def unresolved_leading_notes(before: Ints, after: Ints, tonic: Ints | int) -> Bools:
    """Which voices fail to take a leading note up a step when the dominant goes to I or VI.

    An inner voice may instead fill the chord, from its fifth or third, as Bach's do.
    """
    reached = pitch_sets(after, tonic)
    home = (reached & ~_HOME[0] == 0) | (reached & ~_HOME[1] == 0) | (reached & ~_HOME[2] == 0)
    move = after - before
    excused = np.array([False, True, True, False]) & ((move == -4) | (move == 4) | (move == 5))
    astray = (after >= 0) & (move != 1) & ~excused
    return np.asarray(
        leading_notes(before, tonic) & astray & (home & (reached & 1 == 1))[..., None]
    )


def _seventh_chords() -> Ints:
    """For each pitch-class set, its root and seventh if it is a seventh chord, or else -1.

    A dominant or minor seventh may lack its fifth, and a dominant may have a ninth or thirteenth
    in its place. A diminished seventh is left out: without a spelling, any note could be its root.
    """
    table = np.full((CHROMATIC + 1, 2), -1)
    for root, quality in product(range(12), ("7", "m7", "maj7", "m7b5")):
        _, third, fifth, seventh = Chord(root, quality).pitch_classes
        table[pitch_set((root, third, fifth, seventh))] = root, seventh
        if quality in ("7", "m7"):
            table[pitch_set((root, third, seventh))] = root, seventh
        for tension in (1, 2, 9) if quality == "7" else ():
            table[pitch_set((root, third, seventh, (root + tension) % 12))] = root, seventh
    return table


def _parts_of_tonic_ninths() -> Bools:
    """By tonic (none last) and pitch-class set: whether it is a part of I9 with the seventh."""
    sets, table = np.arange(CHROMATIC + 1), np.zeros((13, CHROMATIC + 1), bool)
    for tonic in range(12):
        ninth = pitch_set(Chord(tonic, "9").pitch_classes)
        table[tonic] = (sets & ~ninth == 0) & (sets >> (tonic + 10) % 12 & 1 == 1)
    return table


_SEVENTH_CHORDS, _IMPLIES_TONIC_SEVENTH = _seventh_chords(), _parts_of_tonic_ninths()
_SUBDOMINANT = pitch_set((5, 9, 0))


def unresolved_sevenths(earlier: Ints, before: Ints, after: Ints, major_tonic: Ints | int) -> Bools:
    """Which voices leave the seventh of the chord `before` other than by a step down.

    The seventh may be held, or pass to another voice. It may rise by step as a passing note, or in
    thirds with a bass that takes its resolution. A chord whose root only passes through a held
    triad is no seventh chord. `earlier` is the chord that came before `before`. Where a symbol
    names the seventh, nothing is passing: give `before` as `earlier` too.

    In a major key, I7 or I9 on the way to IV counts even where its root or third is missing.
    `major_tonic` is -1 in any other key.
    """
    sounding = pitch_sets(before)
    root, seventh = _SEVENTH_CHORDS[sounding, :1], _SEVENTH_CHORDS[sounding, 1:]  # (..., 1)
    if (may_imply := _IMPLIES_TONIC_SEVENTH[major_tonic, sounding]).any():
        implied = may_imply & (pitch_sets(after, major_tonic) == _SUBDOMINANT)
        seventh = np.where(implied, (major_tonic + 10) % 12, seventh[..., 0])[..., None]
    move = after - before
    leaves = (before % 12 == seventh) & ((before | after) >= 0) & ((move > 0) | (move < -2))
    if not leaves.any():
        return np.asarray(leaves)
    approach = before - earlier
    takes_over = (after >= 0) & (after % 12 == seventh) & (move != 0)
    rises = _is_step_up(move)
    bass_resolves = _is_step_up(move[..., 3:]) & _is_step_up((seventh - after[..., 3:]) % 12)
    had_root = ((earlier >= 0) & (earlier % 12 == root)).any(-1, keepdims=True)
    passing_root = ~had_root & (root >= 0) & (approach == 0) & (approach[..., 3:] == 0)
    excused = takes_over.any(-1, keepdims=True) | passing_root
    return np.asarray(leaves & ~excused & ~(rises & (_is_step_up(approach) | bass_resolves)))


def _is_step_up(semitones: Ints) -> Bools:
    return np.asarray((semitones == 1) | (semitones == 2))


def keys_at(score: Score, ticks: Ints) -> list[Key]:
    """The key at each of `ticks`: that of the notes under the key signature in force.

    The last is modal where the piece closes in a church mode.
    """
    edges = [0, *score.keys.between(1, score.end_tick).tick.tolist(), score.end_tick]
    spans = list(pairwise(edges))
    parts = [cut(score, *span) if len(spans) > 1 else score for span in spans]
    keys = [_key_of(part) for part in parts]
    keys[-1] = find_mode(parts[-1], keys[-1]) or keys[-1]
    return [keys[row] for row in np.searchsorted(edges[1:-1], ticks, side="right").tolist()]


def _key_of(score: Score) -> Key:
    """The key of the notes. A few that never sound the minor third are taken to be in major."""
    key = find_key(score)
    heard = np.bincount(score.all_notes(drums=False)[:, 2] % 12, minlength=12).astype(np.float64)
    if not key.minor or heard[(key.tonic + 3) % 12] or key == score.key_signature:
        return key
    return Key.on(int(key_fits(heard)[:12].argmax()))


def find_faults(score: Score) -> list[Fault]:
    """Every fault of a four-part score, in order of time.

    Chords are compared each time that a voice moves. A fault that lasts is listed where it starts.
    """
    voices = four_voices(score)
    ticks, chords = moments([voice.line for voice in voices], score.ticks_per_quarter)
    # Detached chords still follow each other.
    brief = np.diff(ticks, append=ticks[-1:]) <= score.ticks_per_quarter / 2
    heard = ~(brief & (chords < 0).all(1))
    ticks, chords = ticks[heard], chords[heard]
    keys = keys_at(score, ticks)
    # A note played a little early belongs to the beat, and the bar, that it was meant for.
    grid = score.ticks_per_quarter / 12
    meant = ticks if (ticks % grid < 1).mean() > 0.8 else np.rint(ticks / grid / 3) * grid * 3
    bars, beats = score.bar_and_beat(np.rint(meant).astype(np.int64))
    faults = [
        Fault(
            kind,
            int(bars[at]),
            round(float(beats[at]), 3),
            tuple(VOICES[voice] for voice in who),
            int(ticks[at]),
            tuple(voices[voice].track for voice in who),
            tuple(int(chords[at, voice]) for voice in who),
        )
        for kind, who, where in _breaches(chords, keys, np.isin(meant, _seventh_symbols(score)))
        for at in where.nonzero()[0].tolist()
    ]
    return sorted(faults, key=lambda fault: (fault.tick, KINDS.index(fault.kind)))


def _seventh_symbols(score: Score) -> list[int]:
    """The ticks of the chord symbols that name a seventh."""
    named = ((tick, chord_or_none(text)) for tick, text in score.chords)
    return [tick for tick, chord in named if chord and chord.seventh is not None]


def _breaches(
    chords: Ints, keys: list[Key], is_named_seventh: Bools
) -> Iterator[tuple[str, tuple[int, ...], Bools]]:
    """For each rule and set of voices, at which of the `chords` it is broken."""
    tonics = np.array([key.tonic for key in keys], np.int64)
    major_tonics = np.where([key.mode == "major" for key in keys], tonics, -1)
    before = np.concatenate([np.full((1, 4), -1), chords])[:-1]
    sings, leads = chords >= 0, leading_notes(chords, tonics)
    for pair in PAIRS:
        upper, lower = pair
        apart = chords[:, upper] - chords[:, lower]
        both = sings[:, upper] & sings[:, lower]
        moved = parallel(before[:, upper], before[:, lower], chords[:, upper], chords[:, lower])
        unisons = (apart == 0) & (before[:, upper] == before[:, lower])
        yield "parallel fifths", pair, moved & (apart % 12 != 0)
        yield "parallel octaves", pair, moved & (apart % 12 == 0) & ~unisons
        yield "parallel unisons", pair, moved & unisons
        yield "crossing", pair, _onsets(both & (apart < 0))
        yield "doubled leading note", pair, _onsets(leads[:, upper] & leads[:, lower])
        if lower == upper + 1:
            yield "spacing", pair, _onsets(both & (apart > WIDEST[upper]))
    octave = (chords[:, 0] - chords[:, 3]) % 12 == 0
    yield "hidden fifths", (0, 3), hidden(before, chords) & ~octave
    yield "hidden octaves", (0, 3), hidden(before, chords) & octave
    astray = unresolved_leading_notes(before, chords, tonics)
    earlier = np.concatenate([np.full((1, 4), -1), before])[:-1]
    earlier[1:] = np.where(is_named_seventh[:-1, None], before[1:], earlier[1:])
    sevenths = unresolved_sevenths(earlier, before, chords, major_tonics)
    lowest = int(chords[sings[:, 0], 0].min(initial=127))
    for voice, (low, high) in enumerate(singable({0: (lowest, 0)})):
        line = chords[:, voice]
        outside = sings[:, voice] & ((line < low) | (line > high))
        yield "range", (voice,), outside & (line != before[:, voice])
        yield "unresolved leading note", (voice,), astray[:, voice]
        yield "unresolved seventh", (voice,), sevenths[:, voice]


def _onsets(holds: Bools) -> Bools:
    return np.asarray(holds & ~np.append(False, holds)[:-1])
