"""Training examples: augmented windows of pieces, in the layout that generation uses."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from descant.arranging.lineup import usual_role
from descant.models.transformer.feature_builder import (
    EventRows,
    FeatureBuilder,
    PartSpan,
    surroundings,
)
from descant.models.transformer.features import (
    CONTEXT,
    VELOCITIES,
    ControlAttributes,
    attributes_of,
)
from descant.models.transformer.quantized import QuantizedPart, QuantizedScore
from descant.score import DRUMS, Ints
from descant.score import general_midi as gm
from descant.score.pitch_sets import transpose_sets

MOST_BARS = 32
MOST_PARTS = 12
_FIRST_WINDOW_BARS = 8
_EVALUATION_ROWS = CONTEXT - 128  # with room for a window that is denser than the one before
RHYTHM_SECTION = frozenset([*gm.ELECTRIC_GUITARS, *gm.BASSES, DRUMS])
_BAND = RHYTHM_SECTION.union(gm.SYNTH_LEADS, gm.SYNTH_PADS)


def is_band(music: QuantizedScore) -> bool:
    """Whether drums, electric guitars, basses or synthesizers play a fair share beside others."""
    notes = sum(len(part.notes) for part in music.parts if part.program in _BAND)
    return len(music.parts) > 1 and notes > 0.2 * music.note_count


def window_from(music: QuantizedScore, before: Ints, first: int, room: int) -> range:
    """The bars from `first` that hold `room` notes at most, but one bar at least."""
    stop = int(before.searchsorted(before[first] + room, side="right")) - 1
    return range(first, min(max(stop, first + 1), first + MOST_BARS, music.bars))


def evaluation_examples(music: QuantizedScore) -> Iterator[EventRows]:
    """Every note and silence of `music` once, given only its instruments, bars and tempos.

    No input is derived from later notes: roles follow from the instruments, and the length of a
    window from the density of the one before. The exception is one bit, `QuantizedScore.free`.
    """
    parts: list[QuantizedPart] = []
    for part in (part for part in music.parts if len(part.notes)):
        parts.append(replace(part, role=usual_role(part.program, [each.role for each in parts])))
    music = replace(music, parts=parts, key=None, chords=music.chords[:0], style=0, ends=False)
    first, length = 0, _FIRST_WINDOW_BARS
    while parts and first < music.bars:
        bars = range(first, min(first + length, music.bars))
        builder, (start, end) = (
            FeatureBuilder(music, bars),
            music.lines[[first, bars.stop]].tolist(),
        )
        passages = (PartSpan(index, start, end) for index in range(len(parts)))
        rows = EventRows.joined([builder.encode(each, ControlAttributes()) for each in passages])
        yield rows
        fitting = len(bars) * _EVALUATION_ROWS // len(rows.labels)
        first, length = bars.stop, max(min(fitting, 2 * length, MOST_BARS), 1)


def random_example(music: QuantizedScore, rng: np.random.Generator) -> EventRows:
    """A window of `music`, in which some parts have some bars written last."""
    music = _some_parts(music, rng)
    before = music.notes_before()
    anchor = int(before.searchsorted(rng.integers(music.note_count), side="right")) - 1
    # Reaching back from a random note, so that endings come up as often as openings.
    room = CONTEXT - 8 * len(music.parts) if rng.random() < 0.9 else CONTEXT // 3
    earliest = max(int(before.searchsorted(before[anchor + 1] - room)), anchor - MOST_BARS + 1)
    first = max(min(int(rng.integers(min(earliest, anchor) - 1, anchor + 1)), anchor), 0)
    bars = window_from(music, before, first, room)
    music = _augmented(music, bars, rng)

    length = min(int(rng.choice([1, 2, 4, 4, 4, 6, 8, 8, 8, 12, 16, 32])), len(bars))
    low = bars.stop - length - int(rng.integers(len(bars) - length + 1)) * (rng.random() < 0.6)
    count = len(music.parts) if rng.random() < 0.5 else rng.integers(len(music.parts)) + 1
    start, end = music.lines[[low, low + length]].tolist()
    targets = [PartSpan(part, start, end) for part in range(count)]
    passages = surroundings(music, bars, targets)
    passages += [each for each in targets if len(music.parts[each.part].between(start, end))]

    builder, keep_probability, rows = FeatureBuilder(music, bars), rng.choice([0, 0.5, 0.9]), []
    for passage in passages or targets[:1]:
        low, high = music.lines.searchsorted(passage[1:])
        notes = music.parts[passage.part].between(*passage[1:])
        attributes = np.array(attributes_of(notes, music.lines[low : high + 1]))
        rows.append(
            builder.encode(
                passage,
                ControlAttributes(*attributes * (rng.random(len(attributes)) < keep_probability)),
            )
        )
    return EventRows.joined(rows)


def _some_parts(music: QuantizedScore, rng: np.random.Generator) -> QuantizedScore:
    """The parts shuffled, and at times some left out, or a keyboard's two hands made one."""
    parts = [music.parts[index] for index in rng.permutation(len(music.parts))]
    if len(parts) > 1 and all(part.program in gm.PIANOS for part in parts) and rng.random() < 0.6:
        whole = reduce(lambda part, other: part.plus(other.notes), parts)
        return replace(music, parts=[replace(whole, role="chords")], solo=True)
    kept = len(parts) if rng.random() < 0.6 else rng.integers(len(parts) // 2, len(parts)) + 1
    return replace(music, parts=parts[: min(kept, MOST_PARTS)])


def _augmented(music: QuantizedScore, bars: range, rng: np.random.Generator) -> QuantizedScore:
    """`bars` with random key, tempo and instruments, so the network cannot memorize songs."""
    shift = int(rng.integers(-5, 7))
    parts = [
        _augmented_part(part, music.lines[[bars.start, bars.stop]], shift, rng)
        for part in music.parts
    ]
    chords = music.chords[: len(music.chords) * (rng.random() < 0.4)].copy()
    if rng.random() < 0.25:  # a user's chords may begin with the new bars
        chords[chords[:, 0] < music.lines[rng.choice(bars)], 1:] = 0
    chords[:, 1:] = transpose_sets(chords[:, 1:], shift)
    return replace(
        music,
        parts=parts,
        chords=chords,
        tempos=music.tempos * rng.uniform(0.85, 1.18),
        key=music.key.transposed(shift) if music.key and rng.random() < 0.6 else None,
        style=music.style * (rng.random() < 0.6),
        ends=rng.random() < 0.8,
    )


def _augmented_part(
    part: QuantizedPart, span: Ints, shift: int, rng: np.random.Generator
) -> QuantizedPart:
    notes, program = part.between(*span).copy(), part.program
    notes[:, 3] = (notes[:, 3] + rng.integers(-3, 4)).clip(1, VELOCITIES - 1)
    if program != DRUMS:
        notes[:, 1] += shift
        notes = notes[(notes[:, 1] >= 0) & (notes[:, 1] < 128)]
        draw = rng.random()
        if draw < 0.35:
            program = program // 8 * 8 + int(rng.integers(8))
        elif draw < 0.5 and part.role != "bass":
            program = int(rng.integers(104))
        elif draw < 0.5:
            program = int(rng.integers(gm.BASSES.start, gm.BASSES.stop))
    return QuantizedPart(notes, program, part.role)
