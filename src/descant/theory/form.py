"""Naming the sections of a song that has no markers, so that `--span` can refer to them."""

from collections import Counter
from dataclasses import replace
from itertools import groupby
from string import ascii_uppercase

from descant.score import Score
from descant.theory.sections import Section, repeated_sections

_FRAGMENT_BARS = 2
_INTRO_BARS = 8  # at most


def guess_sections(score: Score) -> list[Section]:
    """The sections that the repeats of `score` suggest. Those of one name have the same music.

    Of the densest music that returns and the first other that does, the earlier is the verse and
    the later the chorus. The bridge is new music after a chorus, if it can be the second. What only
    opens or closes the song is its intro or ending. All else is "part A", "part B" and so on.
    """
    sections = _without_fragments(repeated_sections(score))
    letters = [section.letter for section in sections]
    times = Counter(letters)
    names = _verse_and_chorus([section for section in sections if times[section.letter] > 1])
    if len(sections) > 2:
        for section, name in ((sections[0], "intro"), (sections[-1], "ending")):
            if times[section.letter] == 1 and section.bars <= _INTRO_BARS:
                names[section.letter] = name
    if (bridge := _bridge(letters, names)) is not None:
        names[bridge] = "bridge"
    for index, letter in enumerate([letter for letter in times if letter not in names]):
        lap, place = divmod(index, len(ascii_uppercase))
        names[letter] = f"part {ascii_uppercase[place] * (lap + 1)}"
    return [replace(section, name=names[section.letter]) for section in sections]


def _without_fragments(sections: list[Section]) -> list[Section]:
    """`sections`, with each of only a bar or two added to the one before it."""
    kept = sections[:1]
    for section in sections[1:]:
        if section.bars > _FRAGMENT_BARS:
            kept.append(section)
        else:
            kept[-1] = replace(kept[-1], end=section.end, bars=kept[-1].bars + section.bars)
    return kept


def _verse_and_chorus(returning: list[Section]) -> dict[int, str]:
    densest = [section.letter for section in returning if section.name == "chorus"][:1]
    other = [section.letter for section in returning if section.letter not in densest][:1]
    if not densest or not other:
        return dict.fromkeys(densest, "chorus") | dict.fromkeys(other, "verse")
    return dict(zip(sorted(densest + other), ("verse", "chorus"), strict=True))


def _bridge(letters: list[int], names: dict[int, str]) -> int | None:
    """Music that has one stretch only, after a chorus and before the last stretch."""
    stretches = [letter for letter, _ in groupby(letters)]
    choruses = [place for place, letter in enumerate(stretches) if names.get(letter) == "chorus"]
    later = [letter for place in choruses[1::-1] for letter in stretches[place:-1]]
    return next((n for n in later if n not in names and stretches.count(n) == 1), None)
