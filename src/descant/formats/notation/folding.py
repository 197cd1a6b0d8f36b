"""Music that repeats, written once between repeat signs.

A passage is folded only if every pass would be printed the same, so an edit of one pass gives it
an ending of its own or writes it out. No tie crosses a repeat sign or leads into an ending.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise, takewhile
from typing import Any, TypeVar

import numpy as np

from descant.formats.notation.grid import PrintedBar
from descant.formats.repeats import Signs
from descant.score import PEDAL, Bools, Ints, Repeats, Score, Texts, Track, Verses, retime
from descant.score.columns import Events

E = TypeVar("E", bound=Events)

_LONGEST_ENDING = 4  # bars that may differ, beyond the endings that the source had
_LONG_PASSAGE = 24  # bars of sections, from which an ending may be twice as long
_SHORTEST_PASSAGE = 4  # bars of sections that are worth a repeat sign
_SHORTEST_REFRAIN = 8  # syllables. Fewer are only verses that end alike.
_MOST_SECTIONS = 8  # within one pair of signs
_SECTION_NUMBER = re.compile(r"(?<=\D)\s*\d+$")


@dataclass(frozen=True)
class _Repeat:
    """Passes that begin at the bars `starts` and share their first `shared` bars."""

    starts: list[int]
    shared: int

    @property
    def end(self) -> int:
        return self.starts[-1] + self.shared

    @property
    def has_endings(self) -> bool:
        return self.starts[1] - self.starts[0] > self.shared

    @property
    def is_regular(self) -> bool:
        """Whether the passes share some bars, and have an ending each or none at all."""
        return self.shared > 0 and len({b - a > self.shared for a, b in pairwise(self.starts)}) == 1


def fold(
    score: Score, bars: list[PrintedBar], last_sound: int, most_passes: int | None = None
) -> tuple[Score, list[PrintedBar]]:
    """`score` and its `bars` with each repeated passage once, and no bar after `last_sound`.

    The passages are those of `score.repeats`, and sections that return at once unchanged. One
    that is played more than `most_passes` times stays written out.
    """
    sounding = max(sum(bar.start < last_sound for bar in bars), 1)
    sounding = max([sounding, *(_index(bars, t.start[-1] + 1) for t in score.tracks if len(t))])
    repeats: list[_Repeat] = []
    if len(score.repeats) or len(score.markers) > 1:
        looks = _Looks(score, bars)
        repeats = list(_written_repeats(score.repeats, bars, looks))
        repeats += _returning_sections(score.markers, bars[:sounding], looks, repeats)
    repeats = [each for each in repeats if not most_passes or len(each.starts) <= most_passes]
    for repeat in repeats:
        sounding = max(sounding, min(repeat.end + repeat.has_endings, len(bars)))
    bars = bars[:sounding]

    signs = [Signs() for _ in bars]
    printed = np.ones(len(bars), bool)
    for repeat in repeats:
        _put_signs(repeat, signs, printed)
        score = _with_verses(score, bars, repeat)
    bars = [replace(bar, signs=own) for bar, own in zip(bars, signs, strict=True)]
    if repeats:
        score, bars = _without(score, bars, printed)
    return _ended(score, bars[-1].end), _rejoined(bars)


def _index(bars: Sequence[PrintedBar], tick: int) -> int:
    """The index of the first bar that starts at `tick` or later."""
    return bisect_left(bars, tick, key=lambda bar: bar.start)


class _Looks:
    """A number for each bar, the same for bars that are printed alike but for their words."""

    def __init__(self, score: Score, bars: list[PrintedBar]) -> None:
        self.edges = np.array([*(bar.start for bar in bars), bars[-1].end])
        self.looks: list[list[Any]] = [[bar.end - bar.start, bar.meter, bar.key] for bar in bars]
        self.tied = np.zeros(len(self.edges), bool)
        for track in score.tracks:
            self._add(track.start, track.duration, track.pitch)
            marks, pedal = track.marks, track.controls[track.controls.number == PEDAL]
            self._add(marks.tick, marks.end - marks.tick, marks.pitch, marks.text)
            self._add(pedal.tick, pedal.value >= 64)
            self._add(np.sort(np.array(track.fermatas, np.int64)))
            self._add(*track.program_changes.columns)
            held_until = np.append(0, np.maximum.accumulate(track.end))
            self.tied |= held_until[track.start.searchsorted(self.edges)] > self.edges
        self._add(score.markers.tick, np.array([_kind(name) for name in score.markers.text]))
        entries = np.concatenate([score.markers.tick, score.repeats.tick])
        chords = restated(score.chords, score.markers.tick)
        self._add(*chords.columns)
        for table in (score.swing, score.tempos):
            self._add(*restated(table, entries).columns)
        numbers: dict[tuple[Any, ...], int] = {}
        self.numbers = [numbers.setdefault(tuple(look), len(numbers)) for look in self.looks]

    def _add(self, ticks: Ints, *columns: Any) -> None:
        """Add rows of a table to the looks of their bars."""
        if len(ticks):
            place = ticks - self.edges[(self.edges.searchsorted(ticks, "right") - 1).clip(0)]
            rows = list(zip(place.tolist(), *(column.tolist() for column in columns), strict=True))
            spans = pairwise(ticks.searchsorted(self.edges).tolist())
            for look, (first, last) in zip(self.looks, spans, strict=True):
                look.append(tuple(rows[first:last]))

    def shared(self, starts: list[int], most: int) -> int:
        """How many bars, up to `most`, are alike from each of `starts` on and end without a tie."""
        if self.tied[starts].any():
            return 0
        most, count = min(most, len(self.numbers) - starts[-1]), 0
        while count < most and len({self.numbers[start + count] for start in starts}) == 1:
            count += 1
        while count and any(self.tied[start + count] for start in starts):
            count -= 1
        return count


def _kind(section: str) -> str:
    """A section's name without its number: "Verse" for "Verse 2"."""
    return _SECTION_NUMBER.sub("", section.strip())


def restated(table: E, ticks: Ints) -> E:
    """`table` with the row in force said again at each of `ticks`."""
    ticks = np.setdiff1d(ticks, table.tick)
    rows = table.row_at(ticks)
    again = type(table)(ticks[rows >= 0], *(c[rows[rows >= 0]] for c in table.columns[1:]))
    return table.chained([table, again]) if len(again) else table


def _written_repeats(passes: Repeats, bars: list[PrintedBar], looks: _Looks) -> Iterator[_Repeat]:
    groups: list[list[tuple[int, int]]] = []
    previous = 0
    for start, end, turn in passes:
        if turn != previous + 1 or not groups:
            groups.append([])
        groups[-1].append((_index(bars, start), _index(bars, end)))
        previous = turn
    free = 0
    for group in groups:
        starts = [start for start, _ in group]
        written = min(end - start for start, end in group)
        if len(group) < 2 or starts[0] < free or np.diff(starts).min() < max(written, 1):
            continue
        repeat = _Repeat(starts, looks.shared(starts, written))
        lost = written - repeat.shared
        if lost <= min(_LONGEST_ENDING, repeat.shared) and repeat.is_regular:
            free = repeat.end + repeat.has_endings
            yield repeat


def _returning_sections(
    markers: Texts, bars: list[PrintedBar], looks: _Looks, taken: list[_Repeat]
) -> list[_Repeat]:
    """The repeats, apart from those `taken`, that save the most bars from each marker on."""
    sections = sorted({_index(bars, tick) for tick in markers.tick.tolist()} - {len(bars)})
    busy = {index for repeat in taken for index in range(repeat.starts[0], repeat.end + 1)}
    found, free, marked = [], 0, set(sections)
    for place, first in enumerate(sections):
        options = []
        for second in sections[place + 1 : place + 1 + _MOST_SECTIONS] if first >= free else ():
            length, starts = second - first, [first, second]
            ending = _LONGEST_ENDING * (2 if length >= _LONG_PASSAGE else 1)
            least = max(length - ending, _SHORTEST_PASSAGE, length // 2)
            while starts[-1] in marked:
                repeat = _Repeat(starts, looks.shared(starts, length))
                if repeat.shared < least or not busy.isdisjoint(range(first, repeat.end + 1)):
                    break
                if repeat.is_regular and repeat.end + repeat.has_endings <= len(bars):
                    options.append(repeat)
                starts = [*starts, starts[-1] + length]
        if options:
            best = max(options, key=lambda each: each.shared * (len(each.starts) - 1))
            found.append(best)
            free = best.end + best.has_endings
    return found


def _put_signs(repeat: _Repeat, signs: list[Signs], printed: Bools) -> None:
    """Sign the bars of `repeat`, and clear `printed` for those that a sign stands for."""
    starts, shared = repeat.starts, repeat.shared
    signs[starts[0]].opens = True
    for start in starts[1:]:
        printed[start : start + shared] = False
    if not repeat.has_endings:
        signs[starts[1] - 1].times = len(starts)
        return
    endings = [(turn, range(a + shared, b)) for turn, (a, b) in enumerate(pairwise(starts), 1)]
    for turn, ending in endings:
        for index in ending:
            signs[index].ending = frozenset([turn])
        signs[ending[-1]].times = 2
    if repeat.end < len(signs):
        signs[repeat.end].ending = frozenset([len(starts)])


def _with_verses(score: Score, bars: list[PrintedBar], repeat: _Repeat) -> Score:
    """`score` with the words of each pass under the first, and its sections without numbers."""
    spans = [(bars[i].start, bars[i + repeat.shared - 1].end) for i in repeat.starts]
    start, end = spans[0]
    names = [_kind(name) if start <= tick < end else name for tick, name in score.markers]
    sections = [0, *(score.markers.between(start + 1, end).tick - start).tolist(), end - start]
    lines = [bar.start - start for bar in bars[repeat.starts[0] :][: repeat.shared]]
    tracks = [_stacked_words(track, spans, sections, lines) for track in score.tracks]
    return score.replace(tracks=tracks, markers=Texts(score.markers.tick, names))


def _stacked_words(
    track: Track, spans: list[tuple[int, int]], sections: list[int], barlines: list[int]
) -> Track:
    """`track` with the words of all `spans` in the first. A refrain's are there once.

    A refrain is one of the `sections`, or the last bars. Both count from the start of a span.
    """
    if not len(track.lyrics):
        return track
    words = Verses.of(*((tick, 1, text) for tick, text in track.lyrics), *track.verses)
    origin, rows = spans[0][0], list(words.between(0, spans[0][0]))

    def sung(low: int, high: int) -> list[list[tuple[int, int, str]]]:
        """The words of each pass, moved into the first, or of one if they are all the same."""
        passes = [
            [
                (t - start + origin, n, text)
                for t, n, text in words.between(start + low, start + high)
            ]
            for start, _ in spans
        ]
        return passes[:1] if all(each == passes[0] for each in passes) else passes

    end = sections[-1]
    alike = takewhile(lambda bar: len(sung(*bar)) == 1, reversed(list(pairwise([*barlines, end]))))
    refrain = min((low for low, _ in alike), default=end)
    if len(sung(refrain, end)[0]) >= _SHORTEST_REFRAIN:
        sections = sorted({*sections, refrain})
    for low, high in pairwise(sections):
        passes = sung(low, high)
        for turn, own in enumerate(passes, 1):
            rows += [(tick, (line - 1) * len(spans) + turn, text) for tick, line, text in own]
    for turn, ((_, end), (following, _)) in enumerate(pairwise(spans), 1):
        rows += [
            (t, (n - 1) * len(spans) + turn, text) for t, n, text in words.between(end, following)
        ]
    rows += words.between(spans[-1][1], np.iinfo(np.int64).max)
    return track.replace(
        lyrics=Texts.of(*((tick, text) for tick, line, text in rows if line == 1)),
        verses=Verses.of(*(row for row in rows if row[1] > 1)),
    )


def _without(
    score: Score, bars: list[PrintedBar], printed: Bools
) -> tuple[Score, list[PrintedBar]]:
    """`score` and `bars` with only the `printed` bars, closed up."""
    edges = np.array([*(bar.start for bar in bars), bars[-1].end])
    lengths = (np.diff(edges) * printed).tolist()
    closed = [0, *accumulate(lengths)]
    is_kept = np.append(printed, False)

    def kept(ticks: Any) -> Bools:
        return np.asarray(is_kept[edges.searchsorted(ticks, "right") - 1])

    def thinned(owner: Score | Track) -> dict[str, Any]:
        return {name: table[kept(table.tick)] for name, table in owner.events.items() if len(table)}

    # A player who jumps to a bar needs its chord.
    entries = [
        b.start for a, b in pairwise(bars) if b.signs.opens or b.signs.ending - a.signs.ending
    ]
    score = score.replace(chords=restated(score.chords, np.array(entries, np.int64)))
    tracks = [
        track.select(kept(track.start)).replace(
            fermatas=tuple(tick for tick in track.fermatas if kept(tick)), **thinned(track)
        )
        for track in score.tracks
    ]
    score = score.replace(tracks=tracks, **thinned(score) | {"repeats": Repeats.none()})
    moved = [
        replace(bar, start=start, end=start + length, origin=bar.origin - bar.start + start)
        for bar, start, length in zip(bars, closed, lengths, strict=False)
        if length
    ]
    return retime(
        score, lambda ticks: np.interp(ticks, edges, closed).round().astype(np.int64)
    ), moved


def _ended(score: Score, end: int) -> Score:
    tracks = [track.replace(end=np.minimum(track.end, end)) for track in score.tracks]
    return score.replace(tracks=tracks, end_tick=end)


def _rejoined(bars: list[PrintedBar]) -> list[PrintedBar]:
    """`bars` with the halves of a split bar as one again, where no sign stands between them."""
    joined = [bars[0]]
    for bar in bars[1:]:
        last = joined[-1]
        apart = bar.signs.opens or last.signs.times or bar.signs.ending != last.signs.ending
        if bar.origin == last.origin and bar.origin < bar.start and not apart:
            joined[-1] = replace(
                last, end=bar.end, signs=replace(bar.signs, opens=last.signs.opens)
            )
        else:
            joined.append(bar)
    return joined
