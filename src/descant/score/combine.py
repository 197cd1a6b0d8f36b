"""Several scores as one: in turn, or together."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from descant import limits
from descant.errors import DescantError
from descant.score.columns import Controls, Meters, Texts, Values
from descant.score.controllers import AT_REST
from descant.score.edits import rescale, retime
from descant.score.marks import STRAIGHT, Swings
from descant.score.score import Score
from descant.score.track import Track


def _one_resolution(scores: Sequence[Score]) -> list[Score]:
    if not scores:
        raise DescantError("there are no scores to combine. Give at least one.")
    resolutions = [score.ticks_per_quarter for score in scores]
    common = math.lcm(*resolutions)
    common = common if common <= limits.MIDI_RESOLUTION else max(resolutions)
    return [rescale(score, common) for score in scores]


def merge(scores: Sequence[Score]) -> Score:
    """Return all tracks of `scores` together, beat against beat, in the first one's tempo."""
    scores = _one_resolution(scores)
    return scores[0].replace(
        tracks=[track for score in scores for track in score.tracks],
        end_tick=max(score.end_tick for score in scores),
    )


def join(scores: Sequence[Score]) -> Score:
    """Return `scores` one after another, each starting where the last ends, with its own bars.

    Tracks of the same name and instrument become one track. A pickup completes the short last
    bar of the score before it. An opening text that several have, such as the composer, stays once.
    """
    scores = _one_resolution(scores)
    tables: dict[str, list[Any]] = defaultdict(list)
    parts: dict[tuple[object, ...], list[tuple[int, Track]]] = defaultdict(list)
    offset, unfinished_bar = 0, False
    said: set[tuple[Any, ...]] = set()
    for score in scores:
        shift = partial(np.add, offset)
        for name, table in score.events.items():
            tables[name].append(table.retimed(shift))
        tables["texts"][-1] = Texts.of(*(r for r in score.texts if r not in said)).retimed(shift)
        said.update(score.texts.between(0, 1))
        if any(map(len, tables["swing"][:-1])) and not len(score.swing.between(0, 1)):
            tables["swing"].append(Swings.of((offset, STRAIGHT, 8)))
        if score.pickup:
            if unfinished_bar:
                tables["meters"][-1] = tables["meters"][-1][1:]
            _, *meter = list(score.meters)[score.meters.row_at(score.pickup)]
            tables["meters"].append(Meters.of((offset + score.pickup, *meter)))
        seen: Counter[tuple[object, ...]] = Counter()
        for track in retime(score, shift).tracks:
            identity = (track.name, track.program, track.is_drum)
            seen[identity] += 1
            parts[*identity, seen[identity]].append((offset, track))
        offset += score.end_tick
        unfinished_bar = score.end_tick != score.barlines[-1]
    return scores[0].replace(
        tracks=[_in_turn(part) for part in parts.values()],
        end_tick=offset,
        **{name: rows[0].chained(rows) for name, rows in tables.items()},
    )


def _in_turn(parts: list[tuple[int, Track]]) -> Track:
    """One track of `parts`, each a start tick and a track, with what one leaves set undone."""
    tables: dict[str, list[Any]] = defaultdict(list)
    for index, (offset, track) in enumerate(parts):
        if index:
            before = parts[index - 1][1]
            stale = set(before.controls.number.tolist()) & AT_REST.keys()
            stale -= set(track.controls.between(offset, offset + 1).number.tolist())
            tables["controls"].append(
                Controls.of(*((offset, n, AT_REST[n]) for n in sorted(stale)))
            )
            if before.bends.value[-1:].any():
                tables["bends"].append(Values.of((offset, 0)))
            if len(before.program_changes):
                tables["program_changes"].append(Values.of((offset, track.program)))
        for name, table in track.events.items():
            tables[name].append(table)
    joined = parts[0][1].with_notes(*np.concatenate([track.notes for _, track in parts]).T)
    return joined.replace(
        fermatas=tuple(tick for _, track in parts for tick in track.fermatas),
        **{name: rows[0].chained(rows) for name, rows in tables.items()},
    )
