"""A song as lines of words with chords over them, as a song sheet or ChordPro has it."""

from bisect import bisect_right
from collections import defaultdict
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from descant.formats.notation.views import melody_of
from descant.score import Score, Texts, Track
from descant.text import printable

_USUAL_LETTERS, _MOST_LETTERS = 36, 64  # of a line
_BARS_A_LINE = 4
_PAUSES = tuple(",.!?;:")
_INTERLUDE = 6  # quarters without words, from which the bars get a line of their own
_REFRAIN = 8  # syllables: fewer at the end of the first verse are only its longer last line

Line = list[tuple[str, str]]
"""Pairs of a chord and the text that is sung from there on. Either may be empty."""


class Stanza(NamedTuple):
    """A section or a verse. Where nobody sings, the text of a line is its barlines."""

    name: str
    lines: list[Line]


@dataclass
class _Syllable:
    start: int
    end: int
    text: str
    """With a space after it if it ends a word."""
    new_line: bool


def song_lines(score: Score) -> list[Stanza]:
    """The sections of `score` as they are sung, and then each further verse.

    >>> notes = [(480 * n, 480 * n + 480, 60, 80) for n in range(3)]
    >>> tune = Track.of(notes, lyrics=Texts.of((0, "Hel-"), (480, "lo"), (960, "there")))
    >>> song_lines(Score([tune], chords=Texts.of((0, "C"), (480, "G"))))
    [Stanza(name='', lines=[[('C', 'Hel'), ('G', 'lo there')]])]
    """
    verses: dict[int, list[tuple[int, str]]] = defaultdict(list)
    tune = (
        melody_of(score)
        if any(len(t) and len(t.lyrics) and not t.is_drum for t in score.tracks)
        else Track.of()
    )
    verses[1] = list(tune.lyrics)
    for tick, line, text in tune.verses:
        verses[line].append((tick, text))
    later_passes = score.repeats.tick[score.repeats.turn > 1]
    refrain = _refrain_start(tune, score)
    if refrain is not None:
        score = score.replace(markers=Texts.chained([score.markers, Texts([refrain], ["Refrain"])]))
    stanzas, count = [], 0
    for number, rows in sorted(verses.items()):
        end = score.end_tick if number == 1 or refrain is None else refrain
        syllables = _syllables(rows, tune, end)
        for syllable in syllables:
            syllable.new_line |= syllable.start == refrain
        timed = _with_chords(_broken(syllables, score), score, end, interludes=number == 1)
        for _, verse in groupby(
            timed, lambda line: int(later_passes.searchsorted(line[0], "right"))
        ):
            count += 1
            numbered = [f"Verse {count}"] * (len(verses) > 1)
            for row, section in groupby(verse, lambda line: int(score.markers.row_at(line[0]))):
                name = printable(score.markers.text[row]).strip() if row >= 0 else ""
                names = filter(None, [*numbered, name[:1].upper() + name[1:]])
                stanzas.append(Stanza(": ".join(names), [line for _, line in section]))
                numbered = []
    return stanzas


def _refrain_start(tune: Track, score: Score) -> int | None:
    """Where a line of words goes on alone after all other verses, unless a section starts there."""
    if not len(tune.verses) or len(score.repeats):
        return None
    last = int(tune.verses.tick[-1])
    words = [
        tick
        for (_, before), (tick, _) in pairwise(tune.lyrics)
        if tick > last and not before.endswith("-")
    ]
    if not words or (score.markers.tick > last).any():
        return None
    return int(words[0]) if (tune.lyrics.tick >= words[0]).sum() >= _REFRAIN else None


def _syllables(rows: list[tuple[int, str]], tune: Track, until: int) -> list[_Syllable]:
    """Hyphens join syllables, but karaoke files mark the words with spaces and lines with a /."""
    spaced = 4 * sum(text != text.strip(" ") for _, text in rows) > len(rows)
    syllables: list[_Syllable] = []
    new_line = False
    for (tick, raw), (following, _) in pairwise([*rows, (until, "")]):
        new_line |= raw.startswith(("/", "\\", "\r", "\n"))
        if syllables and (new_line or raw.startswith(" ")):
            syllables[-1].text = syllables[-1].text.rstrip() + " "
        if text := " ".join(printable(raw.lstrip("/\\")).split()):
            hyphenated = text.endswith("-") and not text.endswith(_PAUSES, 0, -1)
            goes_on = hyphenated or (spaced and not raw[-1].isspace())
            last = int(tune.start.searchsorted(following)) - 1
            end = min(int(tune.end[last]), following) if last >= 0 else tick
            text = text.removesuffix("-") + " " * (not goes_on)
            syllables.append(_Syllable(tick, max(end, tick + 1), text, new_line))
            new_line = False
        new_line |= raw.endswith(("\r", "\n"))
    return syllables


def _broken(syllables: list[_Syllable], score: Score) -> list[list[_Syllable]]:
    """Lines of like length, which end where the singer breathes and the sentence pauses."""
    if not syllables:
        return []
    starts = np.array([syllable.start for syllable in syllables])
    usual = max(float(np.median(np.diff(starts))), 1) if len(starts) > 1 else 1
    sections = score.markers.row_at(starts + score.ticks_per_quarter).tolist()
    beats = score.bar_and_beat(starts)[1]
    costs = [0.0]  # of a break before each syllable
    for index, (before, after) in enumerate(pairwise(syllables), 1):
        pause = min((after.start - before.start) / usual, 5)
        breath = min((after.start - before.end) / score.ticks_per_quarter, 4)
        ending = before.text.rstrip(" \"'’”")[-1:]
        cost = 3.5 - 0.7 * pause - 0.7 * breath - after.text[:1].isupper()
        cost -= 1.5 * (ending in tuple(".!?;:")) + (ending == ",")
        cost -= 0.7 * (abs(beats[index] - beats[0]) < 0.1)  # lines tend to start alike
        cost -= 10 * after.new_line + 2 * (sections[index] != sections[index - 1])
        costs.append(cost if before.text.endswith(" ") else 50)
    letters = np.append(0, np.cumsum([len(syllable.text) for syllable in syllables])).tolist()
    best = [(0.0, 0)]
    for end in range(1, len(syllables) + 1):
        options: list[tuple[float, int]] = []
        for start in range(end - 1, -1, -1):
            if options and letters[end] - letters[start] > _MOST_LETTERS:
                break
            misfit = 6 * ((letters[end] - letters[start]) / _USUAL_LETTERS - 1) ** 2
            options.append((best[start][0] + costs[start] + misfit, start))
        best.append(min(options))
    edges = [len(syllables)]
    while edges[-1]:
        edges.append(best[edges[-1]][1])
    return [syllables[start:end] for start, end in pairwise(reversed(edges))]


def _with_chords(
    lines: list[list[_Syllable]], score: Score, last_tick: int, *, interludes: bool
) -> list[tuple[int, Line]]:
    """Each line and a tick in its middle. With `interludes`, also the bars where nobody sings."""
    barlines, near = score.barlines.tolist(), score.ticks_per_quarter // 2
    timed: list[tuple[int, Line]] = []
    done = 0  # the tick up to which chords are placed
    for line, following in pairwise([*lines, []]):
        opening = barlines[bisect_right(barlines, line[0].start) - 1]
        if opening - done > near:
            timed += _bars(score, done, opening) if interludes else []
            done = opening
        last = barlines[min(bisect_right(barlines, line[-1].end - near), len(barlines) - 1)]
        until = following[0].start - near // 2 if following else last_tick
        new_section = len(score.markers.between(last, until - 2 * score.ticks_per_quarter)) > 0
        end = last if new_section or until - last >= _INTERLUDE * score.ticks_per_quarter else until
        end = min(end, last_tick)
        timed.append((line[len(line) // 2].start, _sung(line, score, done, end)))
        done = max(end, done)
    return timed + (_bars(score, done, score.end_tick) if interludes else [])


def _sung(line: list[_Syllable], score: Score, start: int, end: int) -> Line:
    """`line` under the chords from tick `start` to `end`. A syllable may anticipate its chord."""
    starts = [syllable.start for syllable in line]
    over: dict[int, str] = {}
    after: dict[int, list[str]] = defaultdict(list)
    for tick, symbol in score.chords.between(start, end).changes():
        index = bisect_right(starts, tick + score.ticks_per_quarter // 8) - 1
        if (
            index >= 0
            and index not in over
            and tick - starts[index] <= score.ticks_per_quarter // 2
        ):
            over[index] = symbol
        else:
            after[index].append(symbol)
    pairs: Line = [(symbol, " ") for symbol in after[-1]]
    for index, syllable in enumerate(line):
        if index in over or not index:
            pairs.append((over.get(index, ""), ""))
        pairs[-1] = (pairs[-1][0], pairs[-1][1] + syllable.text)
        pairs += [(symbol, "") for symbol in after[index]]
    return [*pairs[:-1], (pairs[-1][0], pairs[-1][1].rstrip())]


def _bars(score: Score, start: int, end: int) -> list[tuple[int, Line]]:
    """The chords of the bars from tick `start` to `end`, four bars a line."""
    chords = score.chords
    edges = [start, *(tick for tick in score.barlines.tolist() if start < tick < end), end]
    bars = [(a, b) for a, b in pairwise(edges) if a < b and len(chords) and b > chords.tick[0]]
    timed = []
    for _, section in groupby(bars, lambda bar: int(score.markers.row_at(bar[0]))):
        own = list(section)
        for first in range(0, len(own), _BARS_A_LINE):
            line: Line = []
            for low, high in own[first : first + _BARS_A_LINE]:
                symbols = chords[max(chords.row_at(low), 0) :].between(0, high).changes().text
                line += [("", "| "), *((symbol, " ") for symbol in symbols)]
            timed.append((own[first][0], [*line, ("", "|")]))
    return timed
