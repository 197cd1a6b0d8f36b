"""Text from files, and text for messages."""

import unicodedata
from collections.abc import Iterable

_JOINERS = "\u200c\u200d"  # they print nothing, but Persian and Indic words are spelled with them


def from_bytes(data: bytes) -> str:
    """Decode a name or lyric so that `to_bytes` gives the same bytes back, whatever they are."""
    return data.decode("utf-8", "surrogateescape")


def to_bytes(text: str) -> bytes:
    """The bytes that `text` was read from, or its UTF-8."""
    return text.encode("utf-8", "surrogateescape")


def printable(text: str) -> str:
    """`text` made safe for a terminal, a picture or XML: one line, no stray bytes or controls."""
    if text.isascii() and text.isprintable():
        return text
    decoded = unicodedata.normalize("NFC", to_bytes(text).decode("utf-8", "replace"))
    return "".join(c if c.isprintable() or c in _JOINERS else " " for c in decoded)


def listing(items: Iterable[object], last: str = "and") -> str:
    """Join `items` as in a sentence.

    >>> listing(["Lead", "Bass", "Drums"])
    'Lead, Bass and Drums'
    """
    words = [str(item) for item in items]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)
