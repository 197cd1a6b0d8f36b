"""Which of the verses under a bar is sung on each pass, and where the others are printed."""

from collections.abc import Collection, Sequence
from itertools import count

Lines = dict[int, int]
"""By printed line, the number of a verse. Line 1 is sung."""


def share_verses(
    verses: Sequence[Collection[int]], plays: Sequence[int], endings: Sequence[bool]
) -> list[list[Lines]]:
    """For each bar and each of its `plays`, the lines that its `verses` go on. None is left out.

    A repeat sings the next verse, or the first again.

    >>> share_verses([[1, 2]], [1], [False]), share_verses([[1, 2, 3]], [2], [False])
    ([[{1: 1, 2: 2}]], [[{1: 1, 2: 3}, {1: 2}]])
    """
    first = min((min(own) for own in verses if own), default=1)
    shared, passes = [], 1
    for index, (own, times, ending) in enumerate(zip(verses, plays, endings, strict=False)):
        passes = passes if ending else max(times, 1)
        lines = [{1: n if n in own else min(own)} if own else {} for n in range(1, times + 1)]
        goes_on = any(first in later for later in verses[index + 1 : index + 3])
        if lines and first not in own and goes_on and not ending:
            lines[0] = {}  # the first verse only holds a syllable through this bar
        for verse in sorted(set(own) - {each.get(1) for each in lines}) if lines else ():
            line, turn = divmod(verse - first, passes)
            taken = lines[turn % times]
            taken[next(n for n in count(max(line + 1, 2)) if n not in taken)] = verse
        shared.append(lines)
    return shared
