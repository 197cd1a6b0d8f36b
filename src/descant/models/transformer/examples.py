"""Training examples: windows of pieces, varied, and laid out as the jobs lay them out."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np

from descant.models.transformer.canvas import Canvas, Passage, Rows, surroundings
from descant.models.transformer.features import CONTEXT, VELOCITIES, Habits, habits_of
from descant.models.transformer.sheet import Part, Sheet, turned
from descant.score import DRUMS, Ints

MOST_BARS = 32
MOST_PARTS = 12
_BAND = frozenset([*range(26, 40), *range(80, 104), DRUMS])


def is_band(sheet: Sheet) -> bool:
    """Whether drums, electric guitars, basses or synthesizers play a fair share beside others."""
    notes = sum(len(part.notes) for part in sheet.parts if part.program in _BAND)
    return len(sheet.parts) > 1 and notes > 0.2 * sheet.note_count


def window_from(sheet: Sheet, before: Ints, first: int, room: int) -> range:
    """The bars from `first` that hold `room` notes at most, but one bar at least."""
    stop = int(before.searchsorted(before[first] + room, side="right")) - 1
    return range(first, min(max(stop, first + 1), first + MOST_BARS, sheet.bars))


def plain_examples(sheet: Sheet) -> Iterator[Rows]:
    """Every note of `sheet` once, with nothing told that was worked out from the notes to come."""
    sheet = replace(sheet, key=None, chords=sheet.chords[:0], style=0, ends=False)
    before, first = sheet.notes_before(), 0
    while first < sheet.bars:
        bars = window_from(sheet, before, first, CONTEXT - 128)
        canvas, first = Canvas(sheet, bars), bars.stop
        if passages := surroundings(sheet, bars, []):
            yield Rows.joined([canvas.lay(passage, Habits()) for passage in passages])


def random_example(sheet: Sheet, rng: np.random.Generator) -> Rows:
    """A window of `sheet`, in which some parts have some bars written last."""
    sheet = _some_parts(sheet, rng)
    before = sheet.notes_before()
    anchor = int(before.searchsorted(rng.integers(sheet.note_count), side="right")) - 1
    # Reaching back from a random note, so that endings come up as often as openings.
    room = CONTEXT - 8 * len(sheet.parts) if rng.random() < 0.9 else CONTEXT // 3
    earliest = max(int(before.searchsorted(before[anchor + 1] - room)), anchor - MOST_BARS + 1)
    first = max(min(int(rng.integers(min(earliest, anchor) - 1, anchor + 1)), anchor), 0)
    bars = window_from(sheet, before, first, room)
    sheet = _varied(sheet, bars, rng)

    length = min(int(rng.choice([1, 2, 4, 4, 4, 6, 8, 8, 8, 12, 16, 32])), len(bars))
    low = bars.stop - length - int(rng.integers(len(bars) - length + 1)) * (rng.random() < 0.6)
    count = len(sheet.parts) if rng.random() < 0.5 else rng.integers(len(sheet.parts)) + 1
    start, end = sheet.lines[[low, low + length]].tolist()
    targets = [Passage(part, start, end) for part in range(count)]
    passages = surroundings(sheet, bars, targets)
    passages += [each for each in targets if len(sheet.parts[each.part].between(start, end))]

    canvas, told, rows = Canvas(sheet, bars), rng.choice([0, 0.5, 0.9]), []
    for passage in passages or targets[:1]:
        low, high = sheet.lines.searchsorted(passage[1:])
        notes = sheet.parts[passage.part].between(*passage[1:])
        habits = np.array(habits_of(notes, sheet.lines[low : high + 1]))
        rows.append(canvas.lay(passage, Habits(*habits * (rng.random(len(habits)) < told))))
    return Rows.joined(rows)


def _some_parts(sheet: Sheet, rng: np.random.Generator) -> Sheet:
    """The parts shuffled, and at times some left out, or a keyboard's two hands made one."""
    parts = [sheet.parts[index] for index in rng.permutation(len(sheet.parts))]
    if len(parts) > 1 and all(part.program < 8 for part in parts) and rng.random() < 0.6:
        whole = reduce(lambda part, other: part.plus(other.notes), parts)
        return replace(sheet, parts=[replace(whole, role="chords")], solo=True)
    kept = len(parts) if rng.random() < 0.6 else rng.integers(len(parts) // 2, len(parts)) + 1
    return replace(sheet, parts=parts[: min(kept, MOST_PARTS)])


def _varied(sheet: Sheet, bars: range, rng: np.random.Generator) -> Sheet:
    """`bars` in another key, tempo and scoring, so that no song is known by its surface."""
    shift = int(rng.integers(-5, 7))
    parts = [
        _varied_part(part, sheet.lines[[bars.start, bars.stop]], shift, rng) for part in sheet.parts
    ]
    chords = sheet.chords[: len(sheet.chords) * (rng.random() < 0.4)].copy()
    if rng.random() < 0.25:  # a user's chords may begin with the new bars
        chords[chords[:, 0] < sheet.lines[rng.choice(bars)], 1:] = 0
    chords[:, 1:] = turned(chords[:, 1:], shift)
    return replace(
        sheet,
        parts=parts,
        chords=chords,
        tempos=sheet.tempos * rng.uniform(0.85, 1.18),
        key=sheet.key.transposed(shift) if sheet.key and rng.random() < 0.6 else None,
        style=sheet.style * (rng.random() < 0.6),
        ends=rng.random() < 0.8,
    )


def _varied_part(part: Part, span: Ints, shift: int, rng: np.random.Generator) -> Part:
    notes, program = part.between(*span).copy(), part.program
    notes[:, 3] = (notes[:, 3] + rng.integers(-3, 4)).clip(1, VELOCITIES - 1)
    if program != DRUMS:
        notes[:, 1] += shift
        notes = notes[(notes[:, 1] >= 0) & (notes[:, 1] < 128)]
        luck = rng.random()
        if luck < 0.35:
            program = program // 8 * 8 + int(rng.integers(8))
        elif luck < 0.5 and part.role != "bass":
            program = int(rng.integers(104))
        elif luck < 0.5:
            program = int(rng.integers(32, 40))
    return Part(notes, program, part.role)
