"""The library's messages, which are worded for the command line, as the page should show them."""

import re
from collections.abc import Collection

_FLAG = re.compile(r"(?<![\w-])--([a-z][a-z-]*)")
_COMMAND = re.compile(r"`(descant )?[a-z]+( [^`]*)?`|(?<![\w-])-o\b")
_SENTENCE_END = re.compile(r"(?<=[.;])\s+")
_CONTROLS = {"track": "Tracks", "span": "Bars", "count": "Takes"}


def for_page(message: str, controls: Collection[str] = ()) -> str:
    """`message` with options named as their `controls` are, and no advice that the page lacks.

    >>> for_page("it is too low. Give --octave 1. Or cut it with `descant convert`.", ["octave"])
    'it is too low. Give “Octave” 1.'
    >>> for_page("the melody is track 2; --track picks others")
    'the melody is track 2.'
    """

    def can_be_followed(advice: str) -> bool:
        names = (flag.replace("-", "_") for flag in _FLAG.findall(advice))
        offered = all(name in controls or f"{name}_" in controls for name in names)
        return offered and not _COMMAND.search(advice)

    def label(flag: re.Match[str]) -> str:
        return f"“{_CONTROLS.get(flag[1], flag[1].replace('-', ' ').capitalize())}”"

    cause, *advice = _SENTENCE_END.split(message)
    cause = re.sub(r"^--view (\w+)", r"the \1 view", cause)
    kept = " ".join([cause, *filter(can_be_followed, advice)])
    return _FLAG.sub(label, re.sub(r";$", ".", kept))
