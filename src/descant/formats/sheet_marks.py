"""The slurs, hairpins and repeats of a sheet, paired up in the order in which they are played."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from descant.formats.repeats import Signs
from descant.score.marks import ALL_NOTES, ARTICULATIONS, HAIRPINS, SLUR, Marks, Repeats

SLUR_START, SLUR_STOP, HAIRPIN_STOP = "slur start", "slur stop", "hairpin stop"

NoteMarks = tuple[int, int, str, int, tuple[str, ...]]
"""A played note's start, pitch and voice, the number of jumps before it, and its marks."""


def paired_marks(notes: Iterable[NoteMarks], directions: Iterable[tuple[int, str]]) -> Marks:
    """The table of the marks on `notes`, and of `directions`, each a tick and a name.

    A slur that a jump breaks off is left out. A hairpin without a stop ends at the next direction.
    """
    rows: list[tuple[int, int, int, str]] = []
    open_slurs: dict[tuple[str, int], list[tuple[int, int]]] = defaultdict(list)
    for tick, pitch, voice, jumps, names in notes:
        rows += [(tick, pitch, tick, name) for name in names if name in ARTICULATIONS]
        started = open_slurs[voice, jumps]
        closes_earlier = bool(started) and started[-1][0] < tick
        starts = [(tick, pitch)] * names.count(SLUR_START)
        if not closes_earlier:
            started += starts
        for _ in range(min(names.count(SLUR_STOP), len(started))):
            first, first_pitch = started.pop()
            rows += [(first, first_pitch, tick, SLUR)] * (first < tick)
        if closes_earlier:
            started += starts

    hairpin: tuple[int, str] | None = None
    for tick, name in sorted(directions, key=lambda row: (row[0], row[1] in HAIRPINS)):
        if hairpin and hairpin[0] < tick:
            rows.append((hairpin[0], ALL_NOTES, tick, hairpin[1]))
            hairpin = None
        if name in HAIRPINS:
            hairpin = (tick, name)
        elif name != HAIRPIN_STOP:
            rows.append((tick, ALL_NOTES, tick, name))
    return Marks.of(*sorted(set(rows)))


def played_repeats(bars: Sequence[Signs], order: Sequence[int], starts: Sequence[int]) -> Repeats:
    """The passes through the repeat signs of `bars`, which are played in `order` at `starts`."""
    rows: list[tuple[int, int, int]] = []
    free = 0  # the first place in `order` that no repeat has taken
    latest = (-1, 0)  # where the latest pass began, and its turn
    for place, (index, target) in enumerate(pairwise(order)):
        if target > index or bars[index].times is None:
            continue
        first = next((p for p in range(place, -1, -1) if order[p] == target), -1)
        if first < free and first != latest[0]:
            continue
        shared = next((p for p in range(first, place + 1) if bars[order[p]].ending), place + 1)
        length = shared - first
        if not length or order[place + 1 : place + 1 + length] != order[first:shared]:
            continue
        if first != latest[0]:
            rows.append((starts[first], starts[shared], 1))
            latest = (first, 1)
        latest = (place + 1, latest[1] + 1)
        free = place + 1 + length
        rows.append((starts[place + 1], starts[free], latest[1]))
    return Repeats.of(*rows)
