"""What the network is shown before it writes some bars."""

from collections.abc import Sequence
from dataclasses import replace

from descant.models.transformer.canvas import Canvas, Passage, Rows, surroundings
from descant.models.transformer.features import Habits
from descant.models.transformer.sheet import Sheet
from descant.score import DRUMS

_BARS_BEFORE = 16
_REMEMBERED_NOTES = 600  # of a part


def stage(
    sheet: Sheet, targets: Sequence[Passage], room: int, bars_after: int, remembered: int
) -> tuple[Canvas, list[Rows]]:
    """A canvas with all that surrounds `targets`, and about `room` rows for the network to read.

    The guesses reach further back than the rows: by up to `remembered` bars. Drums are read only
    where drums are written, since their cues tell the others enough.
    """
    _, low, high = targets[0]
    written = {target.part for target in targets}
    drumming = any(sheet.parts[part].program == DRUMS for part in written)
    read = [n for n, part in enumerate(sheet.parts) if drumming or part.program != DRUMS]
    bars = _window(
        replace(sheet, parts=[sheet.parts[n] for n in read]), low, high, room, bars_after
    )
    canvas = Canvas(sheet, range(max(bars.start - remembered, 0), bars.stop))
    edge = int(sheet.lines[bars.start])
    for index, part in enumerate(sheet.parts):
        if index not in written:
            canvas.paint(index, part.between(canvas.origin, edge))
    for index in sorted(written):
        if len(notes := sheet.parts[index].between(canvas.origin, edge)[-_REMEMBERED_NOTES:]):
            canvas.lay(Passage(index, int(notes[0, 0]), edge), Habits())
    rows = []
    for passage in surroundings(sheet, bars, targets):
        if passage.part in read:
            rows.append(canvas.lay(passage, Habits()))
        else:
            canvas.paint(passage.part, sheet.parts[passage.part].between(*passage[1:]))
    return canvas, rows


def _window(sheet: Sheet, low: int, high: int, room: int, bars_after: int) -> range:
    """The bars around steps `low` to `high` that hold about `room` notes."""
    before = sheet.notes_before()
    first = int(sheet.lines.searchsorted(low, side="right")) - 1
    stop = int(sheet.lines.searchsorted(high))
    spare = max(room - (before[stop] - before[first]), 0)
    later = int(before.searchsorted(before[stop] + spare // 3, side="right")) - 1
    stop = min(max(later, stop + 1), stop + bars_after, sheet.bars)
    earliest = int(before.searchsorted(before[stop] - room))
    return range(max(min(earliest, first - 1), first - _BARS_BEFORE, 0), stop)
