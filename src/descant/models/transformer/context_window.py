"""The choice of surrounding bars and parts that the network reads before it writes a passage."""

from collections.abc import Sequence
from dataclasses import replace

from descant.models.transformer.feature_builder import (
    EventRows,
    FeatureBuilder,
    PartSpan,
    surroundings,
)
from descant.models.transformer.features import ControlAttributes
from descant.models.transformer.quantized import QuantizedScore
from descant.score import DRUMS

_BARS_BEFORE = 16
_CACHED_NOTES = 600  # of a part


def build_window(
    music: QuantizedScore, targets: Sequence[PartSpan], room: int, bars_after: int, cached_bars: int
) -> tuple[FeatureBuilder, list[EventRows]]:
    """A feature builder with all that surrounds `targets`, and about `room` rows of context.

    The repetition cache reaches up to `cached_bars` further back than the rows. Drum rows are
    included only when drums are written, since the drum cues are enough for the other parts.
    """
    _, low, high = targets[0]
    written = {target.part for target in targets}
    drumming = any(music.parts[part].program == DRUMS for part in written)
    read = [n for n, part in enumerate(music.parts) if drumming or part.program != DRUMS]
    bars = _window(
        replace(music, parts=[music.parts[n] for n in read]), low, high, room, bars_after
    )
    builder = FeatureBuilder(music, range(max(bars.start - cached_bars, 0), bars.stop))
    edge = int(music.lines[bars.start])
    for index, part in enumerate(music.parts):
        if index not in written:
            builder.add_context(index, part.between(builder.origin, edge))
    for index in sorted(written):
        if len(notes := music.parts[index].between(builder.origin, edge)[-_CACHED_NOTES:]):
            builder.encode(PartSpan(index, int(notes[0, 0]), edge), ControlAttributes())
    rows = []
    for passage in surroundings(music, bars, targets):
        if passage.part in read:
            rows.append(builder.encode(passage, ControlAttributes()))
        else:
            builder.add_context(passage.part, music.parts[passage.part].between(*passage[1:]))
    return builder, rows


def _window(music: QuantizedScore, low: int, high: int, room: int, bars_after: int) -> range:
    """The bars around steps `low` to `high` that hold about `room` notes."""
    before = music.notes_before()
    first = int(music.lines.searchsorted(low, side="right")) - 1
    stop = int(music.lines.searchsorted(high))
    spare = max(room - (before[stop] - before[first]), 0)
    later = int(before.searchsorted(before[stop] + spare // 3, side="right")) - 1
    stop = min(max(later, stop + 1), stop + bars_after, music.bars)
    earliest = int(before.searchsorted(before[stop] - room))
    return range(max(min(earliest, first - 1), first - _BARS_BEFORE, 0), stop)
