"""Tunes in ABC 2.1."""

import codecs
import re
from pathlib import Path

from descant import files
from descant.errors import DescantError, warn
from descant.formats.abc.lines import TextLine, tunes
from descant.formats.abc.reader import read_tune
from descant.formats.options import WriteOptions
from descant.score import Piece, Score
from descant.text import decode

_CHARSET = re.compile(rb"(?im)^(?:I:|%%) *abc-charset +(utf-8|(?:iso-8859-|windows-|cp)[0-9]+)")


def read(data: bytes, name: str) -> list[Piece]:
    """Every tune of an ABC file, as it sounds. Among several, one that is damaged is left out."""
    written, pieces = _written(data), []
    for count, lines in enumerate(written, 1):
        try:
            score = read_tune(lines, name)
        except DescantError as error:
            if len(written) == 1:
                raise
            warn(f"{name}: tune {count} is left out, because {error}")
        else:
            pieces.append(Piece(score, f"{name}#{count}" if count > 1 else name))
    if not pieces:
        raise DescantError("none of its tunes can be read. Put them right.")
    return pieces


def read_one(data: bytes, name: str, number: int) -> Score | None:
    """The tune at this place in the file, from 1, if there is one. No other is read."""
    written = _written(data)
    return read_tune(written[number - 1], name) if 1 <= number <= len(written) else None


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Write one tune, with its chord symbols, words and repeats."""
    from descant.formats.abc.writer import to_abc

    files.write_bytes(path, to_abc(score).encode())
    return [path]


def _written(data: bytes) -> list[list[TextLine]]:
    declared = None if data.startswith(codecs.BOM_UTF8) else _CHARSET.search(data)
    text = decode(data, declared[1].decode() if declared else None)
    if not text.strip():
        raise DescantError("it is empty. Download or save it again.")
    return tunes(text)
