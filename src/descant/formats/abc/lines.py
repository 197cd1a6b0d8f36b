"""The text of an ABC file as tunes, each a list of the lines that count."""

import re
from collections.abc import Iterable, Iterator

from descant.formats.abc.tune import FIELD
from descant.formats.abc.voice import SYMBOL

TextLine = tuple[int, str]
"""A line's number from 1, and its text."""

_COMMENT = re.compile(r"%(?<!\\%).*")
_STRAY_LETTER = re.compile(r"[^\W\d_LMPTuvy]")  # those stand for decorations and spaces


def tunes(text: str) -> list[list[TextLine]]:
    """The lines of each tune, led by those of the file's header that apply to all."""
    lines = list(_joined(_without_text(re.split(r"\r\n?|\n", text))))
    starts = [row for row, (_, line) in enumerate(lines) if line.startswith(("X:", "x:"))] or [0]
    header = [line for line in lines[: starts[0]] if line[1].startswith(("I:", "L:", "M:", "U:"))]
    return [header + lines[a:b] for a, b in zip(starts, [*starts[1:], None], strict=True)]


def _without_text(lines: list[str]) -> Iterator[TextLine]:
    """`lines` without comments, text to be printed and prose. A directive becomes an I: field.

    A blank line ends a tune, but some files have them in mid-tune. So what follows one counts
    only if it is plainly a field or music, until the tune goes on with a barline, key or voice.
    """
    printed = prose = False
    for number, line in enumerate(map(str.strip, lines), 1):
        prose |= not line
        printed = line.startswith("%%begin") or (printed and not line.startswith(("%%end", "X:")))
        line = f"I:{line[2:]}" if line.startswith("%%") else line.lstrip("\ufeff")
        line = _COMMENT.sub("", line) if "%" in line else line
        if line and not printed:
            prose &= "|" not in line and not line.startswith(("K:", "V:"))
            if not prose or FIELD.fullmatch(line) or _is_music(line):
                yield number, line


def _is_music(line: str) -> bool:
    return not _STRAY_LETTER.search(SYMBOL.sub(r"\g<letter>", line))


def _joined(lines: Iterable[TextLine]) -> Iterator[TextLine]:
    """`lines`, with each that starts with +: added to the field before it."""
    groups: list[tuple[int, list[str]]] = []
    for number, line in lines:
        if not line.startswith("+:"):
            groups.append((number, [line]))
        elif groups and FIELD.fullmatch(groups[-1][1][0]):
            groups[-1][1].append(line[2:].strip())
    return ((number, " ".join(parts)) for number, parts in groups)
