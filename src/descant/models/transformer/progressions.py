"""Eight-bar chord progressions from the training pieces, sampled for a new piece or section."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from descant.models.transformer.quantized import QuantizedScore
from descant.score import Chord, Ints, Key
from descant.score.key import SCALES
from descant.score.pitch_sets import members, pitch_set, transpose_sets

BARS = 8
_MOST_PER_PIECE = 3
_FEWEST_CHOICES = 8  # a narrower choice of progressions would make all pieces alike
_MODAL_HALF_BARS = 4  # of a phrase, in which the chord has to sound the mode
_DIMINISHED = [pitch_set(Chord(root, "dim").pitch_classes) for root in range(12)]


def progression_rows(corpus: Sequence[QuantizedScore]) -> Ints:
    """Rows of style, mode, and the tones and bass of each half bar, above the tonic.

    Only those are kept that start on the tonic, stay in the key, and move at a song's pace.
    """
    rows = []
    for music in corpus:
        if music.key is None or music.free:
            continue
        lines = music.lines
        found: set[tuple[int, ...]] = set()
        halves = np.column_stack([lines[:-1], (lines[:-1] + lines[1:]) // 2]).ravel()
        chords = music.chords[music.chords[:, 0].searchsorted(halves, side="right") - 1, 1:]
        chords = transpose_sets(chords, -music.key.tonic)
        scale = pitch_set(Key.on(0, music.key.minor).scale)
        for first in range(0, len(chords) - 2 * BARS + 1, BARS):
            tones, bass = (phrase := chords[first : first + 2 * BARS]).T
            paced = len(set(bass.tolist())) >= 3 and 3 <= np.count_nonzero(np.diff(bass)) <= 10
            if (
                bass[0] == 1
                and paced
                and not (tones & ~scale).any()
                and len(found) < _MOST_PER_PIECE
            ):
                found.add((music.style, music.key.minor, *phrase.ravel().tolist()))
        rows += sorted(found)
    return np.array(rows, np.int64).reshape(-1, 2 + 4 * BARS)


def _in_mode(rows: Ints, key: Key) -> Ints:
    """Major or minor `rows` moved degree by degree into the mode of `key`.

    Those are preferred that sound the degrees by which the mode differs, and no diminished triad.
    """
    source, target = (np.array(SCALES[each.mode]) for each in (key.major_or_minor, key))
    degrees = members(rows[:, 2:])[..., source]  # (rows, sets, 7)
    moved = np.column_stack([rows[:, :2], degrees @ (1 << target)])
    half_bars = degrees[:, :-4:2, source != target].any(2).sum(1)  # the last bar becomes the tonic
    is_characteristic = half_bars >= _MODAL_HALF_BARS
    is_stable = ~np.isin(moved[:, 2::2], _DIMINISHED).any(1)
    for preferred in (is_characteristic & is_stable, is_characteristic):
        if preferred.any():
            return np.asarray(moved[preferred])
    return moved


def draw_chords(rows: Ints, music: QuantizedScore, key: Key, rng: np.random.Generator) -> Ints:
    """Chords for all of `music`, which repeat with its repeated bars and end on the tonic."""
    rows = rows[rows[:, 1] == key.minor]
    if key.is_modal:
        rows = _in_mode(rows, key)
    if len(own := rows[rows[:, 0] == music.style]) >= _FEWEST_CHOICES:
        rows = own
    if not len(rows):
        return music.chords
    phrases = rows[rng.integers(len(rows), size=music.bars // BARS + 1), 2:]
    phrases[1:2] = phrases[0]
    bars = phrases.reshape(-1, 2, 2)[: music.bars]
    bars[list(music.repeated_bars)] = bars[list(music.repeated_bars.values())]
    bars[-1] = bars[0, 0]
    halves = np.column_stack([music.lines[:-1], (music.lines[:-1] + music.lines[1:]) // 2])
    return np.column_stack([halves.ravel(), transpose_sets(bars.reshape(-1, 2), key.tonic)])


def with_other_chords(
    rows: Ints, music: QuantizedScore, steps: tuple[int, int], key: Key, rng: np.random.Generator
) -> Ints:
    """`QuantizedScore.chords` with new ones between `steps`, if those hold a section.

    They start in the middle of a phrase, away from home. The last bar keeps its lead into the next.
    """
    first, stop = music.lines.searchsorted(steps).clip(max=music.bars).tolist()
    if stop - first < BARS - 1:
        return music.chords
    if not len(drawn := draw_chords(rows, replace(music, chords=music.chords[:0]), key, rng)):
        return music.chords
    new = drawn[2 * first : 2 * stop - 2].copy()
    new[:, 1:] = np.roll(drawn[: len(new), 1:], -BARS // 2, 0)
    old, last = music.chords, music.lines[stop - 1]
    resumed = old[old[:, 0] <= last][-1:].copy()
    resumed[:, 0] = last
    return np.concatenate([old[old[:, 0] < new[0, 0]], new, resumed, old[old[:, 0] > last]])
