"""Chords for a new piece or section: eight bars at a time, as training pieces have them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descant.models.transformer.sheet import Sheet, bits, turned
from descant.score import Ints, Key

BARS = 8
_A_PIECE = 3


def progression_rows(sheets: Sequence[Sheet]) -> Ints:
    """Rows of style, mode, and the tones and bass of each half bar, above the tonic.

    Only those are kept that start on the tonic, stay in the key, and move at a song's pace.
    """
    rows = []
    for sheet in sheets:
        if sheet.key is None or sheet.free:
            continue
        lines = sheet.lines
        found: set[tuple[int, ...]] = set()
        halves = np.column_stack([lines[:-1], (lines[:-1] + lines[1:]) // 2]).ravel()
        chords = sheet.chords[sheet.chords[:, 0].searchsorted(halves, side="right") - 1, 1:]
        chords = turned(chords, -sheet.key.tonic)
        scale = bits(Key.on(0, sheet.key.minor).scale)
        for first in range(0, len(chords) - 2 * BARS + 1, BARS):
            tones, bass = (phrase := chords[first : first + 2 * BARS]).T
            paced = len(set(bass.tolist())) >= 3 and 3 <= np.count_nonzero(np.diff(bass)) <= 10
            if bass[0] == 1 and paced and not (tones & ~scale).any() and len(found) < _A_PIECE:
                found.add((sheet.style, sheet.key.minor, *phrase.ravel().tolist()))
        rows += sorted(found)
    return np.array(rows, np.int64).reshape(-1, 2 + 4 * BARS)


def draw_chords(rows: Ints, sheet: Sheet, key: Key, rng: np.random.Generator) -> Ints:
    """`Sheet.chords` for all of `sheet`, which return with its echoes and end on the tonic."""
    rows = rows[rows[:, 1] == key.minor]
    if len(own := rows[rows[:, 0] == sheet.style]) >= 8:
        rows = own
    if not len(rows):
        return sheet.chords
    phrases = rows[rng.integers(len(rows), size=sheet.bars // BARS + 1), 2:]
    phrases[1:2] = phrases[0]
    bars = phrases.reshape(-1, 2, 2)[: sheet.bars]
    bars[list(sheet.echoes)] = bars[list(sheet.echoes.values())]
    bars[-1] = bars[0, 0]
    halves = np.column_stack([sheet.lines[:-1], (sheet.lines[:-1] + sheet.lines[1:]) // 2])
    return np.column_stack([halves.ravel(), turned(bars.reshape(-1, 2), key.tonic)])


def with_other_chords(
    rows: Ints, sheet: Sheet, steps: tuple[int, int], key: Key, rng: np.random.Generator
) -> Ints:
    """`Sheet.chords` with new ones between `steps`, if those hold a section.

    They start in the middle of a phrase, away from home. The last bar keeps its lead into the next.
    """
    first, stop = sheet.lines.searchsorted(steps).clip(max=sheet.bars).tolist()
    if stop - first < BARS - 1:
        return sheet.chords
    if not len(drawn := draw_chords(rows, replace(sheet, chords=sheet.chords[:0]), key, rng)):
        return sheet.chords
    new = drawn[2 * first : 2 * stop - 2].copy()
    new[:, 1:] = np.roll(drawn[: len(new), 1:], -BARS // 2, 0)
    old, last = sheet.chords, sheet.lines[stop - 1]
    resumed = old[old[:, 0] <= last][-1:].copy()
    resumed[:, 0] = last
    return np.concatenate([old[old[:, 0] < new[0, 0]], new, resumed, old[old[:, 0] > last]])
