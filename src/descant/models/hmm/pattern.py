"""The parser of `--pattern`, the observed sequence of element types."""

import re

from descant import limits
from descant.errors import DescantError
from descant.text import listing

REST, NOTE, CHORD = range(3)
TYPES = ("rest", "note", "chord")
PRESETS = {
    "obs1": "N C N N R N N N C N R N N N C",
    "obs2": "C C C C N C C R C R C R N C R",
    "obs3": "R N R N R N C N N C R N R N N",
    "obs4": "R N C N C N N R C R C N N N C",
}
_SYMBOL = re.compile(r"(rests?|notes?|chords?|[rnc])|[\s,;|'\"\[\]()-]+|(.)")


def parse_pattern(text: str) -> list[int]:
    """The types of a preset, or of letters or words in any case and with any spacing.

    >>> [TYPES[each] for each in parse_pattern("nC, Rest")]
    ['note', 'chord', 'rest']
    """
    plain = text.strip().lower()
    way_out = (
        f'Write N, C and R or note, chord and rest, such as "N C N R", or {listing(PRESETS, "or")}.'
    )
    types = []
    for found in _SYMBOL.finditer(PRESETS.get(plain, plain).lower()):
        if found[2]:
            rest = plain[found.start() :][:12]
            raise DescantError(f'--pattern cannot be read from "{rest}" on. {way_out}')
        if found[1]:
            types.append("rnc".index(found[1][0]))
    if not types:
        raise DescantError(f"--pattern is empty. {way_out}")
    if len(types) > limits.PATTERN_SYMBOLS:
        raise DescantError(
            f"--pattern has {len(types):,} symbols, and the limit is {limits.PATTERN_SYMBOLS:,}. "
            "Write several pieces."
        )
    return types
