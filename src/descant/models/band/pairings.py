"""Which instruments go together: as seen in the training songs, and as a table says."""

import csv
import math
from pathlib import Path

import numpy as np

from descant import files
from descant.errors import DescantError
from descant.models.band.library import Library
from descant.score import DRUMS, Floats, parse_instrument

FAMILIES = (
    "pianos", "mallets", "organs", "guitars", "basses", "strings", "ensembles", "brass", "reeds",
    "pipes", "synth leads", "synth pads", "synth effects", "folk", "percussion", "sound effects",
)  # fmt: skip
_COLUMNS = ("first", "second", "weight")
_OURS = Path(__file__).with_name("pairings.csv")


def pairings(library: Library, table: str | None) -> Floats:
    """By how much each program makes each other likelier in one band: (129, 129)."""
    plays = np.zeros((len(library.songs.tempo), DRUMS + 1), np.float32)
    plays[library.passages.song, library.passages.program] = 1
    together = plays.T @ plays
    expected = np.outer(together.diagonal(), together.diagonal()) / len(plays)
    return np.asarray(((together + 2) / (expected + 2)) ** 0.25 * _read(table or _OURS))


def _read(path: files.StrPath) -> Floats:
    """A CSV of two instruments or families a row, and a weight: above 1 is good, 0 is never."""
    weights = np.ones((DRUMS + 1, DRUMS + 1))
    lines = files.read_bytes(path).decode("utf-8-sig", "replace").splitlines()
    delimiter = max(",;\t", key="".join(lines[:3]).count)
    header: list[str] = []
    for number, line in enumerate(lines, 1):
        try:
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter), [])]
            names = [cell.lower() for cell in cells]
            if "first" in names and "second" in names:
                header = names
            if names == header or not any(cells):
                continue
            if set(_COLUMNS) <= set(header) and len(cells) == len(header):
                cells = [cells[header.index(name)] for name in _COLUMNS]
            first, second, weight = filter(None, cells)
            if not 0 <= (value := float(weight.replace(",", "."))) < math.inf:
                raise ValueError
            one, other = _programs(first), _programs(second)
        except (ValueError, csv.Error, DescantError) as error:
            cause = str(error) if isinstance(error, DescantError) else f'It reads "{line[:60]}".'
            raise DescantError(
                f"{path}, line {number}: write two instruments and a weight of 0 or more. {cause}"
            ) from error
        weights[one, other] = weights[other, one] = value
    return weights


def _programs(name: str) -> slice:
    if name.lower() in FAMILIES:
        return slice(8 * FAMILIES.index(name.lower()), 8 * FAMILIES.index(name.lower()) + 8)
    program = parse_instrument(name)
    return slice(program, program + 1)
