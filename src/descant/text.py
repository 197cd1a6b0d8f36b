"""Text from files, and text for messages."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Self

from descant.errors import DescantError

_JOINERS = "\u200c\u200d"  # they print nothing, but Persian and Indic words are spelled with them
# A title is too short to tell more encodings apart: with Windows-1250, "Flûte" is taken for Czech.
_WESTERN = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_OTHER_SCRIPTS = ("cp1251", "cp932", "cp949", "gb18030")
_OTHER_SCRIPT = re.compile(rb"[\x80-\xff]{2}|\x83")  # not lone accents; 83 starts a katakana


def detect_encoding(data: bytes) -> str | None:
    """The encoding of text that declares none, or None if `data` is not text."""
    if b"\0" not in data[:64]:  # lines of ASCII, such as notes or numbers, mislead the detector
        data = b"\n".join(line for line in data.splitlines() if not line.isascii())
    if not data:
        return "utf-8"
    import chardet

    encodings = _WESTERN + _OTHER_SCRIPTS if _OTHER_SCRIPT.search(data) else _WESTERN
    return chardet.detect(data, include_encodings=encodings, max_bytes=len(data))["encoding"]


def decode(data: bytes, declared: str | None = None) -> str:
    """The text of a file. The error is a clause to follow "cannot read FILE: ".

    >>> decode("Été".encode("utf-16")), decode(b"Dvo\\xf8\\xe1k", "iso-8859-2")
    ('Été', 'Dvořák')
    """
    encoding = declared or detect_encoding(data) or "UTF-8"
    try:
        return data.decode(encoding).removeprefix("\ufeff")
    except (LookupError, ValueError) as error:
        raise DescantError(f"it is not {encoding} text. Save it as UTF-8.") from error


class LegacyText(str):
    """Text that was not UTF-8 in its MIDI file, and is written back as the bytes that it was."""

    data: bytes

    @classmethod
    def of(cls, data: bytes, encoding: str) -> Self:
        """`data` as text, with U+FFFD for what `encoding` has no letter for."""
        text = cls(data.decode(encoding, "replace"))
        text.data = data
        return text


def to_bytes(text: str) -> bytes:
    """The bytes that `text` was read from, or its UTF-8."""
    return text.data if isinstance(text, LegacyText) else text.encode("utf-8", "surrogateescape")


def printable(text: str) -> str:
    """`text` made safe for a terminal, a picture or XML: one line, no stray bytes or controls."""
    if text.isascii() and text.isprintable():
        return text
    data = text.encode("utf-8", "surrogateescape")
    decoded = unicodedata.normalize("NFC", data.decode("utf-8", "replace"))
    return "".join(c if c.isprintable() or c in _JOINERS else " " for c in decoded)


def listing(items: Iterable[object], last: str = "and") -> str:
    """Join `items` as in a sentence.

    >>> listing(["Lead", "Bass", "Drums"])
    'Lead, Bass and Drums'
    """
    words = [str(item) for item in items]
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)
