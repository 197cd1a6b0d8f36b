"""The `lyric` elements of a track."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict

import numpy as np

from descant.formats.musicxml.marks import tag
from descant.score import Track

_SYLLABIC = (("single", "begin"), ("end", "middle"))  # by hyphen before, and hyphen after
_NUMBER = re.compile(r"^\s*\d+\.\s*")
_REFRAIN = 8  # syllables of the first line alone, after which verses are numbered again
_LONGEST_MELISMA = 16  # more notes than this without words are played, and not sung


def lyric_elements(track: Track) -> dict[int, str]:
    """By tick, the syllable of each verse. A word that is held over notes gets an extender."""
    lines: dict[int, dict[int, str]] = defaultdict(lambda: defaultdict(str))
    for tick, line, words in [*((tick, 1, words) for tick, words in track.lyrics), *track.verses]:
        before = lines[line][tick].rstrip()  # a syllable that falls on the same note
        before = before.removesuffix("-") if before.endswith("-") else before and f"{before} "
        lines[line][tick] = before + words.lstrip("/\\ ")
    elements: dict[int, str] = defaultdict(str)
    if not lines or not len(track):
        return elements
    starts, first = np.unique(track.start, return_index=True)
    onsets, ends = starts.tolist(), np.maximum.reduceat(track.end, first).tolist()
    worded = {tick for syllables in lines.values() for tick in syllables}
    _number_verses(lines)
    for line, syllables in sorted(lines.items()):
        continued = False
        for (tick, words), following in zip(
            syllables.items(), [*list(syllables)[1:], ends[-1]], strict=True
        ):
            goes_on = words.rstrip().endswith("-")
            if not (text := tag("text", words.rstrip().removesuffix("-"))):
                continue
            later = range(bisect_right(onsets, tick), bisect_left(onsets, following))
            held = [] if goes_on else _held(later, onsets, ends, worded)
            content = f"<syllabic>{_SYLLABIC[continued][goes_on]}</syllabic>{text}"
            if held:
                content += '<extend type="start"/>'
                elements[held[-1]] += f'<lyric number="{line}"><extend type="stop"/></lyric>'
            elements[tick] += f'<lyric number="{line}">{content}</lyric>'
            continued = goes_on
    return elements


def _number_verses(lines: dict[int, dict[int, str]]) -> None:
    """Put its number before each verse, wherever several verses begin."""
    further = sorted({tick for line, syllables in lines.items() if line > 1 for tick in syllables})
    sung = sorted(lines.get(1, ()))
    place = [bisect_left(sung, tick) for tick in further]
    gaps = np.diff(place, prepend=-_REFRAIN) >= _REFRAIN
    for start in (tick for tick, begins in zip(further, gaps, strict=True) if begins):
        start = 0 if bisect_left(sung, start) < 3 else start  # one verse has a longer upbeat
        for line, syllables in lines.items():
            if (first := min((tick for tick in syllables if tick >= start), default=-1)) >= 0:
                syllables[first] = f"{line}. {_NUMBER.sub('', syllables[first])}"


def _held(later: range, onsets: list[int], ends: list[int], worded: set[int]) -> list[int]:
    """The ticks of the `later` notes that follow without a rest, if they are a melisma.

    They are none where another verse goes on with words of its own, as in a refrain.
    """
    held = []
    for note in later:
        if ends[note - 1] < onsets[note]:
            break
        held.append(onsets[note])
    return held if len(held) <= _LONGEST_MELISMA and len(worded.intersection(held)) < 2 else []
