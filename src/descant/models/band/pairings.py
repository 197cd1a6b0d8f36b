"""Which instruments go together: as seen in the training songs, and as a table says."""

import math
import re
from pathlib import Path

import numpy as np

from descant import files
from descant.errors import DescantError
from descant.score import DRUMS, Floats, Ints, parse_instrument
from descant.tables import read_table
from descant.text import decode

FAMILIES = (
    "pianos", "mallets", "organs", "guitars", "basses", "strings", "ensembles", "brass", "reeds",
    "pipes", "synth leads", "synth pads", "synth effects", "folk", "percussion", "sound effects",
)  # fmt: skip
_COLUMNS = ("first", "second", "weight")
_ADVICE = "write two instruments and a weight of 0 or more"
_OURS = Path(__file__).with_name("pairings.csv")


def pairings(together: Ints, table: str | None) -> Floats:
    """By how much each program makes each other likelier in one band: (129, 129).

    `together` counts the training songs in which two programs play. Its last row and column stand
    for an instrument that plays in every song.
    """
    songs, plays = together[-1, -1], together[-1, :-1]
    expected = np.outer(plays, plays) / max(songs, 1)
    return np.asarray(((together[:-1, :-1] + 2) / (expected + 2)) ** 0.25 * _read(table or _OURS))


def _read(path: files.StrPath) -> Floats:
    """A CSV of two instruments or families a row, and a weight: above 1 is good, 0 is never."""
    weights = np.ones((DRUMS + 1, DRUMS + 1))
    data = files.read_bytes(path)
    try:
        rows = read_table(decode(data), _starts_table)
    except DescantError as error:
        raise DescantError(f"cannot read {path}: {error}") from error
    if not rows:
        raise DescantError(f"{path} has no pairings. In each row, {_ADVICE}, like flute,harp,2.")
    header: list[str] = []
    for number, cells in rows:
        names = [cell.lower() for cell in cells]
        if "first" in names and "second" in names:
            header = names
            continue
        try:
            if set(_COLUMNS) <= set(header) and len(cells) == len(header):
                cells = [cells[header.index(name)] for name in _COLUMNS]
            first, second, weight = filter(None, cells)
            if not 0 <= (value := float(weight.replace(",", "."))) < math.inf:
                raise ValueError
            one, other = _programs(first), _programs(second)
        except (ValueError, DescantError) as error:
            shown = f'It reads "{",".join(cells)[:60]}".'
            cause = str(error) if isinstance(error, DescantError) else shown
            raise DescantError(f"{path}, line {number}: {_ADVICE}. {cause}") from error
        weights[one, other] = weights[other, one] = value
    return weights


def _starts_table(cells: list[str]) -> bool:
    """Whether a row is the header or a pairing, if only a mistyped one, and so not a title."""
    names = [cell.lower() for cell in cells if cell]
    weighted = len(names) == 3 and re.fullmatch(r"-?[0-9]{0,3}([.,][0-9]+)?", names[2])
    header = {"first", "second"} <= set(names)
    return bool(header or weighted or (len(names) > 1 and _is_instrument(names[0])))


def _is_instrument(name: str) -> bool:
    try:
        _programs(name)
    except DescantError:
        return False
    return True


def _programs(name: str) -> slice:
    if name.lower() in FAMILIES:
        return slice(8 * FAMILIES.index(name.lower()), 8 * FAMILIES.index(name.lower()) + 8)
    program = parse_instrument(name)
    return slice(program, program + 1)
