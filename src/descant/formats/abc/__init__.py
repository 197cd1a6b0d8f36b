"""Tunes in ABC 2.1."""

import codecs
import re

from descant.errors import DescantError, warn
from descant.formats.abc.lines import Line, tunes
from descant.formats.abc.tune import Tune
from descant.formats.sheet import perform
from descant.score import Piece, Score
from descant.text import decode, printable

_CHARSET = re.compile(rb"(?im)^(?:I:|%%) *abc-charset +(utf-8|(?:iso-8859-|windows-|cp)[0-9]+)")


def read(data: bytes, name: str) -> list[Piece]:
    """Every tune of an ABC file, as it sounds. Among several, one that is damaged is left out."""
    written, pieces = _written(data), []
    for count, lines in enumerate(written, 1):
        try:
            score = _read_tune(lines, name)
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
    return _read_tune(written[number - 1], name) if 1 <= number <= len(written) else None


def _written(data: bytes) -> list[list[Line]]:
    declared = None if data.startswith(codecs.BOM_UTF8) else _CHARSET.search(data)
    text = decode(data, declared[1].decode() if declared else None)
    if not text.strip():
        raise DescantError("it is empty. Download or save it again.")
    return tunes(text)


def _read_tune(lines: list[Line], name: str) -> Score:
    tune = Tune()
    for number, line in lines:
        try:
            tune.read_line(line)
        except (ArithmeticError, LookupError, ValueError) as error:
            raise DescantError(
                f'line {number}, "{line[:40]}", is not ABC ({error}). Put it right.'
            ) from error
        if tune.unsung:
            words, tune.unsung = printable(" ".join(tune.unsung))[:40], []
            warn(f'{name}: line {number} has more syllables than notes, so "{words}" is left out.')
    if not tune.in_body:
        raise DescantError("it is not an ABC tune: it has no K: line. Add one, such as K:C.")
    for voice in tune.voices.values():
        voice.close_bar()
    tune.sheet.parts = [voice.part for voice in tune.voices.values()]
    del tune.sheet.bars[max((voice.index for voice in tune.voices.values()), default=0) :]
    if not (score := perform(tune.sheet)).note_count:
        raise DescantError("it has no notes after its K: line. Add some.")
    return score
