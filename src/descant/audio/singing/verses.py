"""The verses of a song, each as music with its own words."""

from itertools import pairwise

import numpy as np

from descant.errors import DescantError
from descant.score import Ints, Score, Texts, Track, cut, join, section_kind

_REFRAIN_SYLLABLES = 4  # a run this long that a verse has no words under is sung in every verse


def every_verse(score: Score) -> Score:
    """`score`, with its music again for each verse that is only printed under the sung words."""
    strophes = _strophes(score)
    if not (further := _further_verses(score, strophes)):
        return score
    end = strophes[-1][1]
    coda = [cut(score, end, score.end_tick)] if end < score.end_tick else []
    sung = join([cut(score, 0, end), *further, *coda])
    return sung.replace(loop=score.loop)


def one_verse(score: Score, number: int, name: str) -> Score:
    """The verse of `score` with this `number`, from 1, and its refrain."""
    strophes = _strophes(score)
    verses = [cut(score, *span) for span in strophes] + _further_verses(score, strophes)
    if number > len(verses):
        count = f"{len(verses)} verses" if len(verses) > 1 else "one verse"
        raise DescantError(f"{name} has {count}, and no verse {number}. Give --verse another.")
    return verses[number - 1].replace(loop=score.loop)


def overlaid(words: Texts, refrain: Texts) -> Texts:
    """`words`, and `refrain` wherever that goes on for some syllables without them."""
    if not len(words):
        return refrain
    gap = words.tick.searchsorted(refrain.tick, side="right")
    is_free = ~np.isin(refrain.tick, words.tick)
    run = np.bincount(gap, is_free)[gap]
    return Texts.chained([words, refrain[is_free & (run >= _REFRAIN_SYLLABLES)]])


def _strophes(score: Score) -> list[tuple[int, int]]:
    """The ticks of each verse that is written out: by sections, else by repeats, else just one."""
    words = max((track.lyrics.tick for track in score.tracks), key=len, default=np.zeros(0, int))
    marked = [tick for tick, name in score.markers if section_kind(name) == "verse"]
    if len(marked) > 1:
        spans = list(
            pairwise([0, *(_with_pickup(score, words, t) for t in marked[1:]), score.end_tick])
        )
        return [span for span in spans if _count(words, span)] or [(0, max(score.end_tick, 1))]
    firsts = np.flatnonzero(score.repeats.turn == 1).tolist()
    for first, last in pairwise([*firsts, len(score.repeats)]):
        starts = score.repeats.tick[first:last].tolist()
        if len(starts) > 1:
            end = min(2 * starts[-1] - starts[-2], score.end_tick)
            is_last = words[-1:].max(initial=0) >= end  # words in the last ending belong to it
            if 2 * _count(words, (starts[0], end)) > len(words):
                return list(pairwise([*starts, score.end_tick if is_last else end]))
    return [(0, max(score.end_tick, 1))]


def _with_pickup(score: Score, words: Ints, tick: int) -> int:
    """Where the section at `tick` starts for a singer: after the last bar's longest pause."""
    bar = score.meter_at(tick).bar_length(score.ticks_per_quarter)
    first, last = words.searchsorted([tick - bar, tick])
    near = words[max(first - 1, 0) : last + 1]
    if len(near) < 2:
        return tick
    latest_longest = np.diff(near)[::-1].argmax()
    return min(int(near[-1 - latest_longest]), tick)


def _count(ticks: Ints, span: tuple[int, int]) -> int:
    return int(np.diff(ticks.searchsorted(span))[0])


def _further_verses(score: Score, strophes: list[tuple[int, int]]) -> list[Score]:
    lines = sorted({line for track in score.tracks for line in track.verses.line.tolist()})
    parts = [cut(score, *span) for span in strophes] if lines else []
    return [
        part.replace(tracks=[_with_line(track, line) for track in part.tracks])
        for line in lines
        for part in parts
        if any((track.verses.line == line).sum() >= _REFRAIN_SYLLABLES for track in part.tracks)
    ]


def _with_line(track: Track, line: int) -> Track:
    rows = track.verses[track.verses.line == line]
    return track.replace(lyrics=overlaid(Texts(rows.tick, rows.text), track.lyrics))
