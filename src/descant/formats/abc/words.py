"""The words under the notes of an ABC voice."""

import re
from functools import lru_cache

from descant.formats.abc.fields import unescaped
from descant.formats.sheet import Measure

_SYLLABLE = re.compile(r"[|*_]|(?:\\-|[^\s|*_-])+-?|-")


class Words:
    """Keeps the notes that wait for words, and puts each w: line under them."""

    def __init__(self) -> None:
        self.notes: list[tuple[int, float]] = []  # bar and time of each note since the last words
        self.line_start = 0  # the first of them on the last line
        self.verse = 0

    def start_line(self) -> None:
        """Begin a line of music."""
        self.notes, self.verse = [] if self.verse else self.notes, 0
        self.line_start = len(self.notes)

    def add_note(self, bar: int, time: float) -> None:
        """Count a note or chord that can take a syllable."""
        self.notes.append((bar, time))

    def sing(self, text: str, measures: list[Measure]) -> list[str]:
        """Put a verse under its notes, and return the syllables that are left over.

        Its notes are those of the last line or, if it also has syllables for most of the earlier
        notes without words, all of those.
        """
        syllables = _SYLLABLE.findall(re.sub(r"^[0-9]{1,2}\.~", "", text).removesuffix("\\"))
        if not self.verse:
            spare = len(syllables) - syllables.count("|") - len(self.notes) + self.line_start
            del self.notes[: self.line_start if 2 * spare <= self.line_start else 0]
        self.verse += 1
        row, left_over = 0, []
        for syllable in syllables:
            if syllable == "|":
                while 0 < row < len(self.notes) and self.notes[row][0] == self.notes[row - 1][0]:
                    row += 1
                continue
            if syllable not in "*_-" and row >= len(self.notes):
                left_over.append(_plain(syllable))
            elif syllable not in "*_-":
                index, time = self.notes[row]
                verse = measures[index].verses.setdefault(self.verse, [])
                verse.append((time, _plain(syllable)))
            row += 1
        return left_over


@lru_cache(maxsize=1024)
def _plain(syllable: str) -> str:
    return unescaped(re.sub(r"(?<!\\)~", " ", syllable).replace("\\-", "-"))
