"""The textbook rules of four-part writing: what `check` reports, and what the search avoids.

Each rule takes arrays of MIDI pitches that broadcast together, in which -1 is a rest. A chord is
four pitches along the last axis, soprano first.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, pairwise

import numpy as np

from descant.score import Bools, Ints, Key, Score, cut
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


def classes(chords: Ints, tonic: Ints | int = 0) -> Ints:
    """The pitch classes of each chord as twelve bits, with `tonic` as the lowest bit."""
    degrees = (chords - np.asarray(tonic)[..., None]) % 12
    return np.asarray(np.bitwise_or.reduce((chords >= 0) << degrees, -1))


def bits(degrees: Sequence[int]) -> int:
    """Pitch classes as `classes` gives them."""
    return sum({1 << degree % 12 for degree in degrees})


_DOMINANT, _HOME = bits((7, 11, 2, 5)), (bits((0, 3, 4, 7)), bits((0, 4, 9)), bits((0, 3, 8)))


def leading_notes(chords: Ints, tonic: Ints | int) -> Bools:
    """Which voices sing the key's leading note in a chord of the dominant: V, V7 or vii°."""
    is_dominant = classes(chords, tonic) & ~_DOMINANT == 0
    leads = (chords >= 0) & ((chords - np.asarray(tonic)[..., None]) % 12 == 11)
    return np.asarray(leads & is_dominant[..., None])


def unresolved(before: Ints, after: Ints, tonic: Ints | int) -> Bools:
    """Which voices fail to take a leading note up a step when the dominant goes to I or VI.

    An inner voice may instead fill the chord, from its fifth or third, as Bach's do.
    """
    reached = classes(after, tonic)
    home = (reached & ~_HOME[0] == 0) | (reached & ~_HOME[1] == 0) | (reached & ~_HOME[2] == 0)
    move = after - before
    excused = np.array([False, True, True, False]) & ((move == -4) | (move == 4) | (move == 5))
    astray = (after >= 0) & (move != 1) & ~excused
    return np.asarray(
        leading_notes(before, tonic) & astray & (home & (reached & 1 == 1))[..., None]
    )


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
    tonics = np.array([key.tonic for key in keys_at(score, ticks)], np.int64)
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
        for kind, who, where in _breaches(chords, tonics)
        for at in where.nonzero()[0].tolist()
    ]
    return sorted(faults, key=lambda fault: (fault.tick, KINDS.index(fault.kind)))


def _breaches(chords: Ints, tonics: Ints) -> Iterator[tuple[str, tuple[int, ...], Bools]]:
    """For each rule and set of voices, at which of the `chords` it is broken."""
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
    astray = unresolved(before, chords, tonics)
    lowest = int(chords[sings[:, 0], 0].min(initial=127))
    for voice, (low, high) in enumerate(singable({0: (lowest, 0)})):
        line = chords[:, voice]
        outside = sings[:, voice] & ((line < low) | (line > high))
        yield "range", (voice,), outside & (line != before[:, voice])
        yield "unresolved leading note", (voice,), astray[:, voice]


def _onsets(holds: Bools) -> Bools:
    return np.asarray(holds & ~np.append(False, holds)[:-1])
