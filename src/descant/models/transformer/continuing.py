"""`continue`: more bars after the end of a song, for the tracks that were playing."""

from dataclasses import replace
from typing import Any

import numpy as np

from descant.errors import DescantError
from descant.models.transformer.chord_symbols import (
    chords_of,
    with_chords,
    with_chords_repeated,
    with_detected_chords,
)
from descant.models.transformer.generation_context import GenerationContext
from descant.models.transformer.note_insertion import spec_of
from descant.models.transformer.quantized import quantize_score
from descant.models.transformer.steady_beat import find_steady_beat
from descant.models.transformer.step_grid import StepGrid
from descant.score import (
    EXPRESSION,
    PEDAL,
    VOLUME,
    Controls,
    Key,
    Keys,
    Score,
    Tempos,
    Track,
    cut,
)
from descant.theory import find_key, has_grid

_RECENT_BARS = 8  # the tracks that play in these last bars continue, with their attributes
_TUNE_BARS = 4  # a lead that plays in these last bars is the current tune
_KEY_BARS = 16  # the last bars, which set the key and the tempo
_FORM_BARS = 32  # the last bars, whose chords may repeat


def continue_(context: GenerationContext, score: Score, bars: int) -> Score:
    """`score` with `bars` more bars after its last note, by the tracks that were playing."""
    if not score.note_count:
        raise DescantError("the song has no notes to go on from. Use `generate` for a new piece.")
    start = _next_barline(score)
    longest = (
        4 * score.ticks_per_quarter * (score.meters.numerator / score.meters.denominator).max()
    )
    beat = None if has_grid(score) else find_steady_beat(score)
    like = _last_bars(score, start)
    score = _restore_tempo_and_meter(score, like, start, context.key)
    lines = score.barlines_to(start + int(np.ceil(longest)) * bars)
    end = int(lines[lines.searchsorted(start) + bars])
    score = score.replace(end_tick=max(end, score.end_tick))
    if beat is None:
        return _write_on(context, score, like, start, (start, end))

    # The song's barlines mean nothing, so the new notes come in on its next real beat.
    rebarred = beat.rebarred(score)
    entry = (_last_tick(rebarred) // beat.resolution + 1) * beat.resolution
    span = entry, int(beat.forward(np.array(end)))
    start = _next_barline(rebarred)
    longer = _write_on(context, rebarred, _last_bars(rebarred, start), start, span)
    return beat.restored(longer, like=score)


def _last_tick(score: Score) -> int:
    """The last tick that the notes claim. One that rings a little over a barline does not."""
    notes = score.all_notes()
    overhang = min(score.ticks_per_quarter, int(np.diff(score.barlines).min())) // 2
    return int(max(notes[-1, 0], notes[:, 1].max() - 1 - overhang))


def _next_barline(score: Score) -> int:
    return score.bar_start(min(int(score.bar_at(_last_tick(score))), score.bars) + 1)


def _last_bars(score: Score, start: int) -> Score:
    """The bars before tick `start` that set the key and the tempo."""
    return cut(score, int(score.barlines[score.barlines < start][-_KEY_BARS:][0]), start)


def _write_on(
    context: GenerationContext, score: Score, like: Score, start: int, span: tuple[int, int]
) -> Score:
    """`score` with new notes in the ticks of `span`. The first new bar is at tick `start`."""
    end, earlier = span[1], score.barlines[score.barlines < start]
    if context.controls.chords is not None:
        score = with_chords(score, context.controls.chords, context.key, start, end)
    elif len(score.chords) and score.chords.tick[-1] < start:
        # Symbols that stopped long ago, or belong to another key, say nothing of the new bars.
        current = score.chords.tick[-1] >= earlier[-_RECENT_BARS:][0]
        key = context.key
        if current and (key is None or set(key.scale) == set(find_key(like).scale)):
            score = with_chords_repeated(score, start, end)
        else:
            score = score.replace(chords=score.chords.of(*score.chords, (start, "N.C.")))

    grid = StepGrid(score)
    music = quantize_score(score, grid)
    chords_unknown = not len(score.chords) and context.controls.key is None
    if chords_unknown and not music.free and len(like.all_notes(drums=False)):
        # The network sees too few bars of a dense song to know where its harmony goes next.
        first_pitched = score.bar_start(int(score.bar_at(score.all_notes(drums=False)[0, 0])))
        since = max(int(earlier[-_FORM_BARS:][0]), first_pitched)
        predicted = with_chords_repeated(with_detected_chords(score, since, start), start, end)
        music = replace(music, chords=chords_of(predicted, grid), chords_enforced=False)
    struck = int(grid.barlines.searchsorted(score.all_notes()[-1, 0], side="right"))
    recent = grid.lines[max(struck - _RECENT_BARS, 0) : struck + 1]
    counts = [len(part.between(recent[0], recent[-1] + 1)) for part in music.parts]
    specs = {
        n: spec_of(score.tracks[n], music.parts[n], recent) for n in np.flatnonzero(counts).tolist()
    }
    # The busiest part and the busiest tune that is still playing go on without a long silence.
    last_bars = recent[-_TUNE_BARS - 1 :][0], recent[-1] + 1
    tunes = [
        n for n in specs if specs[n].role == "lead" and len(music.parts[n].between(*last_bars))
    ]
    for n in {max(group, key=counts.__getitem__) for group in (specs, tunes) if group}:
        specs[n] = replace(specs[n], attributes=specs[n].attributes._replace(cover=3))
    tracks = [
        _reset_controllers(track, span[0]) if n in specs else track
        for n, track in enumerate(score.tracks)
    ]
    return context.write(score.replace(tracks=tracks), grid, music, specs, span, like=like)


def _restore_tempo_and_meter(score: Score, like: Score, start: int, key: Key | None) -> Score:
    """`score` with a closing ritardando or short bar undone at `start`, in `key` if given."""
    changes: dict[str, Any] = {}
    tempos, meters = score.tempos, score.meters
    two_bars = score.barlines[score.barlines <= start][-3:]
    if two_bars[0] < tempos.tick[-1] < start and tempos.bpm[-1] < 0.9 * like.tempo:
        changes["tempos"] = Tempos.chained([tempos, Tempos.of((start, like.tempo))])
    if 0 < two_bars[-2] <= meters.tick[-1] < start and len(meters) > 1:
        (_, *usual), (_, top, bottom) = list(meters[-2:])
        if top / bottom < usual[0] / usual[1]:
            changes["meters"] = meters.of(*meters, (start, *usual))
    if key and len(score.keys) and Key(key.sharps, key.mode == "minor") != score.key_signature:
        changes["keys"] = Keys.of(*score.keys, (start, key.sharps, key.mode == "minor"))
    return score.replace(**changes)


def _reset_controllers(track: Track, start: int) -> Track:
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
