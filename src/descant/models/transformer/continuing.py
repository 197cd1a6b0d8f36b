"""More bars for a song."""

from dataclasses import replace
from typing import Any

import numpy as np

from descant.errors import DescantError
from descant.models.transformer.desk import Desk
from descant.models.transformer.editing import player_of
from descant.models.transformer.grid import Grid
from descant.models.transformer.harmony import (
    chords_of,
    with_chords,
    with_chords_again,
    with_suggested_chords,
)
from descant.models.transformer.sheet import read_sheet
from descant.score import (
    EXPRESSION,
    PEDAL,
    VOLUME,
    Controls,
    Keys,
    Score,
    Tempos,
    Track,
    cut,
    parse_key,
)
from descant.theory import find_key

_RECENT = 8  # the bars whose players go on, in their manner
_SETTLED = 16  # the bars whose key and tempo go on
_FORM = 32  # the bars whose chords may come round again


def continue_(desk: Desk, score: Score, bars: int) -> Score:
    """`score` with `bars` more bars after its last note, by the tracks that were playing."""
    if not score.note_count:
        raise DescantError("the song has no notes to go on from. Use `generate` for a new piece.")
    notes = score.all_notes()
    # A last note that rings a little over a barline does not claim that bar.
    little = min(score.ticks_per_quarter, int(np.diff(score.barlines).min())) // 2
    final = max(notes[-1, 0], notes[:, 1].max() - 1 - little)
    start = score.bar_start(min(int(score.bar_at(final)), score.bars) + 1)
    earlier = score.barlines[score.barlines < start][-_SETTLED:]
    like = cut(score, int(earlier[0]), start)
    score = _going_on(score, like, start, desk.controls.key)
    longest = (
        4 * score.ticks_per_quarter * (score.meters.numerator / score.meters.denominator).max()
    )
    lines = score.barlines_to(start + int(np.ceil(longest)) * bars)
    first = int(lines.searchsorted(start))
    end = int(lines[first + bars])
    score = score.replace(end_tick=max(end, score.end_tick))
    if desk.controls.chords is not None:
        score = with_chords(score, desk.controls.chords, start, end)
    elif len(score.chords) and score.chords.tick[-1] < start:
        # Symbols that stopped long ago, or belong to another key, say nothing of the new bars.
        current = score.chords.tick[-1] >= earlier[-_RECENT:][0]
        key = desk.controls.key
        if current and (key is None or set(parse_key(key).scale) == set(find_key(like).scale)):
            score = with_chords_again(score, start, end)
        else:
            score = score.replace(chords=score.chords.of(*score.chords, (start, "N.C.")))

    grid = Grid(score)
    sheet = read_sheet(score, grid)
    unsaid = not len(score.chords) and desk.controls.key is None
    if unsaid and not sheet.free and len(like.all_notes(drums=False)):
        # The network sees too few bars of a dense song to know where its harmony goes next.
        since = int(score.barlines[score.barlines < start][-_FORM:][0])
        foreseen = with_chords_again(with_suggested_chords(score, since, start), start, end)
        sheet = replace(sheet, chords=chords_of(foreseen, grid), binding=False)
    struck = int(grid.barlines.searchsorted(notes[-1, 0], side="right"))
    recent = grid.lines[max(struck - _RECENT, 0) : struck + 1]
    counts = [len(part.between(recent[0], recent[-1] + 1)) for part in sheet.parts]
    players = {
        n: player_of(score.tracks[n], sheet.parts[n], recent)
        for n in np.flatnonzero(counts).tolist()
    }
    busiest = int(np.argmax(counts))
    players[busiest] = replace(players[busiest], habits=players[busiest].habits._replace(cover=3))
    tracks = [
        _ready(track, start) if n in players else track for n, track in enumerate(score.tracks)
    ]
    return desk.write(score.replace(tracks=tracks), grid, sheet, players, (start, end), like=like)


def _going_on(score: Score, like: Score, start: int, key: str | None) -> Score:
    """`score` set to go on from `start`, with a closing ritardando or short bar left behind."""
    changes: dict[str, Any] = {}
    tempos, meters = score.tempos, score.meters
    two_bars = score.barlines[score.barlines <= start][-3:]
    if two_bars[0] < tempos.tick[-1] < start and tempos.bpm[-1] < 0.9 * like.tempo:
        changes["tempos"] = Tempos.chained([tempos, Tempos.of((start, like.tempo))])
    if 0 < two_bars[-2] <= meters.tick[-1] < start and len(meters) > 1:
        (_, *usual), (_, top, bottom) = list(meters[-2:])
        if top / bottom < usual[0] / usual[1]:
            changes["meters"] = meters.of(*meters, (start, *usual))
    if key is not None and (asked := parse_key(key)) != score.key_signature and len(score.keys):
        changes["keys"] = Keys.of(*score.keys, (start, asked.sharps, asked.minor))
    return score.replace(**changes)


def _ready(track: Track, start: int) -> Track:
    """`track` with a fade-out, a held pedal and a bent pitch undone at `start`."""
    resets = []
    for number in (VOLUME, EXPRESSION, PEDAL):
        changes = track.controls[track.controls.number == number].between(0, start + 1)
        if not len(changes) or changes.tick[-1] == start:
            continue
        usual = int(np.median(changes.value[changes.row_at(track.start).clip(0)]))
        if number == PEDAL and changes.value[-1] >= 64:
            resets.append((start, number, 0))
        elif number != PEDAL and changes.value[-1] < 0.7 * usual:
            resets.append((start, number, usual))
    bends = track.bends
    if len(bends) > 1 and bends.tick[-1] < start and bends.value[-1]:
        bends = bends.of(*bends, (start, 0))
    return track.replace(
        controls=Controls.chained([track.controls, Controls.of(*resets)]), bends=bends
    )
