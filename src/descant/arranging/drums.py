"""A drummer's notes: the grooves and fills, and a crash where a section starts."""

from collections.abc import Sequence

import numpy as np

from descant.arranging.constraints import CRASH_WINDOW_BARS, MOST_CRASHES
from descant.arranging.intensity import PlannedBar
from descant.arranging.patterns import SIXTEENTH, Stroke
from descant.arranging.sequencing import Note
from descant.score import Track
from descant.score import general_midi as gm
from descant.theory.fitting import without_overlaps

_BARS_BETWEEN_CRASHES = -(-CRASH_WINDOW_BARS // MOST_CRASHES)
_CRASH_LEVEL = 3  # quieter sections start without one
_CRASH_VELOCITIES = {1: 60, 2: 72, 3: 92, 4: 104}  # by level
_TIME_KEEPERS = (gm.CLOSED_HI_HAT, gm.OPEN_HI_HAT, *gm.RIDES)
_STROKE_TICKS = SIXTEENTH // 2


def drum_part(
    bars: list[PlannedBar], strokes: list[list[Stroke]], close: PlannedBar | None
) -> list[Note]:
    """The notes of the `strokes` of each of `bars`, and a last crash in the bar `close`.

    Crashes come from the form alone; one in a pattern is played on the ride.
    """
    notes: list[Note] = []
    since_crash = _BARS_BETWEEN_CRASHES
    for index, (bar, own) in enumerate(zip(bars, strokes, strict=True)):
        played = [
            Note(s.start, s.start + _STROKE_TICKS, gm.RIDE if d in gm.CRASHES else d, s.velocity)
            for s in own
            for d in [int(s.symbol)]
        ]
        turn = bars[index - 1].turn if index else ""
        is_marked = bar.level >= _CRASH_LEVEL + (turn == "phrase") and bar.kind != "ending"
        clear_of_close = close is None or len(bars) - index >= _BARS_BETWEEN_CRASHES
        if (
            played
            and turn
            and is_marked
            and since_crash >= _BARS_BETWEEN_CRASHES
            and clear_of_close
        ):
            played = [n for n in played if n.start > bar.start or n.pitch not in _TIME_KEEPERS]
            has_kick = any(note.start == bar.start and note.pitch in gm.KICKS for note in played)
            played += _crash(bar, with_kick=not has_kick)
            since_crash = 0
        since_crash += 1
        notes += played
    return notes + (_crash(close, with_kick=True) if close else [])


def with_crashes_at(kit: Track, ticks: Sequence[int]) -> Track:
    """`kit` with a crash for the hi-hat or ride at each of `ticks`, and the ride for its others."""
    pitch = np.where(np.isin(kit.pitch, gm.CRASHES), gm.RIDE, kit.pitch)
    marks = np.flatnonzero(np.isin(kit.start, ticks) & np.isin(pitch, _TIME_KEEPERS))
    pitch[marks[np.unique(kit.start[marks], return_index=True)[1]]] = gm.CRASH
    return without_overlaps(kit.replace(pitch=pitch))


def _crash(bar: PlannedBar, *, with_kick: bool) -> list[Note]:
    drums = (gm.CRASH, gm.KICK) if with_kick else (gm.CRASH,)
    velocity = _CRASH_VELOCITIES[bar.level]
    return [Note(bar.start, bar.start + _STROKE_TICKS, drum, velocity) for drum in drums]
