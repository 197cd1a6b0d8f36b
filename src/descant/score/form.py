"""The kinds of section that a song has, and forms as they are typed for `--form`."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from descant import limits
from descant.errors import DescantError
from descant.text import listing, printable

SECTION_KINDS = ("intro", "verse", "pre-chorus", "chorus", "bridge", "solo", "interlude", "ending")
_OTHER_NAMES = {
    "intro": ("introduction", "prelude", "opening"),
    "verse": ("stanza", "strophe", "head", "theme"),
    "pre-chorus": ("prechorus", "pre", "build", "build-up", "buildup"),
    "chorus": ("refrain", "hook", "drop", "post-chorus", "postchorus"),
    "bridge": ("middle-eight", "middle"),
    "solo": ("instrumental",),
    "interlude": ("break", "breakdown", "link", "transition", "turnaround"),
    "ending": ("outro", "coda", "end", "tag", "fadeout", "fade-out", "postlude"),
}
_KINDS = {name: kind for kind in SECTION_KINDS for name in (kind, *_OTHER_NAMES[kind])}
_TWO_WORDS = re.compile(r"\b(?:(?:pre|post)[ _-]chorus|middle[ _-]eight|build[ _-]up|fade[ _-]out)")
_WORD = re.compile(rf"{_TWO_WORDS.pattern}|[^\W\d_]+")
_LETTER = re.compile(r"\W*(?:(?:part|section)\s+)?([a-z])[\W\d]*")


class FormSection(NamedTuple):
    """A section of a form: its name as typed, and its kind, one of `SECTION_KINDS`."""

    name: str
    kind: str


def section_kind(name: str) -> str | None:
    """The one of `SECTION_KINDS` that a marker's `name` says, if it says any.

    >>> [section_kind(name) for name in ("Verse 2", "Pre Chorus", "[Guitar solo]", "Outro", "B")]
    ['verse', 'pre-chorus', 'solo', 'ending', None]
    """
    return next((_KINDS[word] for word in _words(name) if word in _KINDS), None)


def section_kinds(names: Sequence[str]) -> list[str]:
    """The kind of each section of a song, of which letters and unknown names go by their places.

    The first of those is the verse. The next that returns, or else one that closes the song, is
    the chorus, and the rest are bridges.

    >>> section_kinds(["Intro", "A", "A'", "B", "A"]), section_kinds("AB")
    (['intro', 'verse', 'verse', 'bridge', 'verse'], ['verse', 'chorus'])
    """
    named = [section_kind(name) for name in names]
    labels = [_label(name) for name in names]
    unnamed = [label for label, kind in zip(labels, named, strict=True) if kind is None]
    order = list(dict.fromkeys(unnamed))
    kinds = dict.fromkeys(order, "bridge")
    if order and "verse" not in named:
        kinds[order.pop(0)] = "verse"
    if order and "chorus" not in named:
        returning = [label for label in order if unnamed.count(label) > 1]
        for label in returning[:1] or order[-1:] * (unnamed[-1] in order):
            kinds[label] = "chorus"
    return [kind or kinds[label] for label, kind in zip(labels, named, strict=True)]


def parse_form(text: str) -> list[FormSection]:
    """Read letters ("AABA"), names ("intro verse x2 chorus") or both.

    >>> [section.name for section in parse_form("Intro, verse 1 - pre chorus - chorus x2")]
    ['intro', 'verse', 'pre-chorus', 'chorus', 'chorus']
    """
    names: list[str] = []
    last: list[str] = []
    pattern = rf"[x×*]\s*([0-9]{{1,3}})(?![0-9])|{_TWO_WORDS.pattern}|(?:(?!x\s*[0-9])[^\W\d_])+"
    plain = re.sub(r"(?<![0-9])([0-9]{1,3})[x×](?!\s*[0-9])", r"x\1", printable(text).lower())
    for found in re.finditer(pattern, plain):
        word = re.sub("[ _]", "-", found[0])
        if found[1] and last and int(found[1]):
            names += last * (int(found[1]) - 1)
        elif word in _KINDS or re.fullmatch("[a-h]+", word):
            last = [word] if word in _KINDS else list(word.upper())
            names += last
        else:
            names = []
            break
        if len(names) > limits.SECTIONS:
            raise DescantError(f"--form has over {limits.SECTIONS} sections. Give fewer.")
    if not names:
        raise DescantError(
            f'"{text}" is not a form. Write letters from A to H, like AABA, or names from '
            f"{listing(SECTION_KINDS)}."
        )
    return list(map(FormSection, names, section_kinds(names)))


def _words(name: str) -> list[str]:
    return [re.sub("[ _]", "-", word) for word in _WORD.findall(printable(name).lower())]


def _label(name: str) -> str:
    """What sections of the same music share: "A", "A2" and "Part A'" are all "a"."""
    plain = printable(name).strip().lower()
    return letter[1] if (letter := _LETTER.fullmatch(plain)) else plain
