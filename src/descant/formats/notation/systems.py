"""How the bars of a layout fill the page: line breaks, slashes and multi-bar rests."""

from collections import defaultdict
from itertools import groupby, pairwise

import numpy as np

from descant.formats.notation.grid import QUARTER
from descant.formats.notation.layout import Layout
from descant.score import Bools, Floats, Meter

# Widths are in staff spaces, as Verovio sets them at its tightest.
_LINE = 106.0  # without clef and key
_BAR, _NOTE, _LETTER, _WORD_SPACE, _CHORD_LETTER = 1.5, 3.0, 0.95, 1.5, 1.35
_BARS_A_LINE = 4


def _silent(layout: Layout) -> Bools:
    """Whether the first part rests for all of each bar."""
    track = layout.parts[0].track
    starts, ends = np.array([(bar.start, bar.end) for bar in layout.bars]).T
    held_until = np.append(0, np.maximum.accumulate(track.end))
    return np.asarray(held_until[track.start.searchsorted(ends)] <= starts)


def slashed_bars(layout: Layout) -> set[int]:
    """The bars with a slash for each beat: all of a chart, and where a lead sheet has no tune."""
    if layout.view not in ("chart", "lead") or not len(layout.score.chords):
        return set()
    silent = _silent(layout)
    alone = ~np.append(False, silent[:-1]) & ~np.append(silent[1:], False)
    silent &= ~alone | (layout.view == "chart")
    return {
        index
        for index, bar in enumerate(layout.bars)
        if silent[index]
        and bar.end > layout.score.chords.tick[0]
        and beat_of(bar.meter, bar.end - bar.start)
    }


def beat_of(meter: tuple[int, int], length: int) -> int:
    """The ticks of one slash in a bar of `length`, or 0 if no plain note divides it."""
    unit = 4 * QUARTER // meter[1]
    options = [3 * unit] * Meter(*meter).is_compound + [min(unit, QUARTER), QUARTER // 2]
    usual = meter[1] in (2, 4, 8, 16)
    return next((beat for beat in options if usual and length % beat == 0), 0)


def multi_bar_rests(layout: Layout) -> dict[int, int]:
    """In a player's own part, the number of bars of each long rest, by its first bar."""
    if layout.view != "part":
        return {}
    score, bars = layout.score, layout.bars
    resting = _silent(layout) & [not bar.is_partial for bar in bars]
    tables = (score.markers, score.tempos, score.swing)
    events = np.concatenate([table.tick for table in tables])
    marked = np.searchsorted([bar.end for bar in bars], events, "right")
    breaks = np.isin(np.arange(len(bars)), marked)
    breaks[1:] |= np.array(
        [
            bool(b.signs.opens or a.signs.times)
            or (a.signs.ending, a.meter, a.key) != (b.signs.ending, b.meter, b.key)
            for a, b in pairwise(bars)
        ],
        bool,
    )
    stretch = breaks.cumsum()
    runs = groupby(range(len(bars)), lambda index: (stretch[index], resting[index]))
    spans = [list(run) for (_, rests), run in runs if rests]
    return {span[0]: len(span) for span in spans if len(span) > 1}


def system_starts(layout: Layout) -> set[int]:
    """The bars, but for the first, that begin a line of a chart, a lead sheet or a hymn.

    A section begins one. A line has four bars, or as many as there is room for: a chart of crowded
    chords has fewer, and a long lead sheet of few notes more. A hymn has lines of like length.
    Other views leave it to the engraver.
    """
    if layout.view not in ("chart", "lead", "hymn"):
        return set()
    bars = layout.bars
    counts = np.array([bar.origin == bar.start for bar in bars])  # a pickup is no bar
    edges = np.array([bar.start for bar in bars])
    if edges.searchsorted(layout.score.chords.tick[:1], "right").tolist() == [2]:
        counts[0] = False  # nor is one that is filled up with rests
    sections = set(edges.searchsorted(layout.score.markers.tick).tolist())
    sections |= {index for index, bar in enumerate(bars) if bar.signs.opens}
    firsts = [0]
    for index in sorted(sections):
        firsts += [index] * int(counts[firsts[-1] : index].sum() > 1)  # no line for one bar
    widths, starts = _widths(layout), set()
    most = _BARS_A_LINE * (1 if layout.view == "chart" or counts.sum() <= 40 else 2)
    most = 0 if layout.view == "hymn" else most
    for first, last in pairwise(sorted({*firsts, len(bars)})):
        starts |= {first + i for i in _breaks(widths[first:last], counts[first:last], most)}
    return starts - {0}


def _breaks(widths: Floats, counts: Bools, most: int) -> list[int]:
    """Where the lines of one section begin: few lines of like length.

    Unless `most` is 0, they have no more bars than that, and four or `most` if they can.
    """
    width, count = np.append(0, widths.cumsum()).tolist(), np.append(0, counts.cumsum()).tolist()
    best = [(0.0, 0)]
    for end in range(1, len(widths) + 1):
        options: list[tuple[float, int]] = []
        for start in range(end - 1, -1, -1):
            held = count[end] - count[start]
            spare = 1 - (width[end] - width[start]) / _LINE
            if options and (spare < 0 or 0 < most < held - (end == len(widths))):
                break
            odd = 0 if held in (_BARS_A_LINE, most) else 0.3 + 0.3 * (held % 2) + (held < 2)
            off_phrase = 0.1 * (count[start] % _BARS_A_LINE != 0)
            options.append(
                (best[start][0] + 1 + (odd + off_phrase) * (most > 0) + 0.3 * spare**2, start)
            )
        best.append(min(options))
    starts = [best[-1][1]]
    while starts[-1]:
        starts.append(best[starts[-1]][1])
    return starts


def _widths(layout: Layout) -> Floats:
    """The room that each bar needs for its notes and words, or for its chords."""
    track, chords = layout.parts[0].track, layout.score.chords
    ends = np.array([bar.end for bar in layout.bars])
    ticks = np.unique(np.concatenate([track.start, track.end, ends[:-1]]))
    syllables: dict[int, float] = defaultdict(float)
    for tick, *_, text in (*track.lyrics, *track.verses):
        syllables[tick] = max(syllables[tick], _LETTER * len(text.rstrip("-")) + _WORD_SPACE)
    worded = sorted(syllables)
    notes_under = np.diff(ticks.searchsorted(worded), append=len(ticks))  # more, in a melisma
    overhang = (np.array([syllables[tick] for tick in worded]) - _NOTE * notes_under).clip(0)

    def by_bar(ticks: list[int], widths: list[float]) -> Floats:
        bar = ends.searchsorted(ticks, "right")
        return np.bincount(bar, widths, len(ends) + 1)[: len(ends)].astype(float)

    named = by_bar(chords.tick.tolist(), [_CHORD_LETTER * (len(t) + 1) for t in chords.text])
    notes = by_bar(ticks.tolist(), [_NOTE] * len(ticks)) + by_bar(worded, overhang.tolist())
    return np.asarray(_BAR + np.maximum(notes, named).clip(3 * _NOTE))
