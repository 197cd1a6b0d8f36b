"""ABC tunes.

music21 gives the meaning of fields, note lengths and tuplets. Its own tokenizer loses notes under
a fermata, invisible rests, inline fields and accidentals in chords, so the text is cut up here.
"""

import re

from descant.errors import DescantError, warn
from descant.formats.abc.tune import Tune
from descant.formats.sheet import perform
from descant.score import Piece, Score


def read(data: bytes, name: str) -> list[Piece]:
    """Every tune of an ABC file, as it sounds. Among several, one that is damaged is left out."""
    lines = list(enumerate(data.decode("utf-8-sig", "surrogateescape").splitlines(), 1))
    if not any(line.strip() for _, line in lines):
        raise DescantError("it is empty. Download or save it again.")
    starts = [number - 1 for number, line in lines if line.lstrip().startswith("X:")] or [0]
    header = [row for row in lines[: starts[0]] if row[1].startswith(("L:", "M:", "%%"))]
    pieces = []
    for count, (start, end) in enumerate(zip(starts, [*starts[1:], None], strict=True), 1):
        try:
            score = _read_tune(header + lines[start:end])
        except DescantError as error:
            if len(starts) == 1:
                raise
            warn(f"{name}: tune {count} is left out, because {error}")
        else:
            pieces.append(Piece(score, f"{name}#{count}" if count > 1 else name))
    if not pieces:
        raise DescantError("none of its tunes can be read. Put them right.")
    return pieces


def _read_tune(lines: list[tuple[int, str]]) -> Score:
    from music21.exceptions21 import Music21Exception

    tune = Tune()
    for index, (number, line) in enumerate(lines):
        # A blank line ends a tune, unless what follows is plainly more of it.
        if tune.in_body and not lines[index - 1][1].strip() and not re.search(r"\||^\w:|^%", line):
            continue
        try:
            tune.read_line(line)
        except (ArithmeticError, LookupError, Music21Exception, ValueError) as error:
            raise DescantError(
                f'line {number}, "{line.strip()[:40]}", is not ABC ({error}). Put it right.'
            ) from error
    if not tune.in_body:
        raise DescantError("it is not an ABC tune: it has no K: line. Add one, such as K:C.")
    for voice in tune.voices.values():
        voice.close_bar()
    tune.sheet.parts = [voice.part for voice in tune.voices.values()]
    del tune.sheet.bars[max((voice.index for voice in tune.voices.values()), default=0) :]
    if not (score := perform(tune.sheet)).note_count:
        raise DescantError("it has no notes after its K: line. Add some.")
    return score
