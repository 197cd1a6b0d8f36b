"""Tables as spreadsheets save them: CSV in any delimiter, perhaps with a title above."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from descant.errors import DescantError

_DELIMITERS = ",;\t|"
_SEP_LINE = re.compile(r'"?sep=(.)', re.IGNORECASE)  # Excel's way to name the delimiter
_HEAD_CHARACTERS = 2**14  # how far down the first row is looked for


class Row(NamedTuple):
    """The cells of a row without the spaces around them, and the line on which it ends, from 1."""

    line: int
    cells: list[str]


def read_table(text: str, is_first: Callable[[list[str]], bool]) -> list[Row]:
    r"""The rows that are not empty, from the one whose cells `is_first` accepts, or none.

    The delimiter is the one that gives such a row. An error is a clause that names the line.

    >>> read_table("Our songs\n\nfile;split\na, b.mid; test", lambda cells: "file" in cells)
    [Row(line=3, cells=['file', 'split']), Row(line=4, cells=['a, b.mid', 'test'])]
    """
    named = _SEP_LINE.match(text)
    firsts = [
        (row.line, delimiter)
        for delimiter in (named[1].strip('"\r') if named else "") + _DELIMITERS
        for row in _rows(text[:_HEAD_CHARACTERS], delimiter)
        if is_first(row.cells)
    ]
    if not firsts:
        return []
    line, delimiter = min(firsts, key=lambda first: first[0])
    return [row for row in _rows(text, delimiter) if row.line >= line]


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != " ")
    try:
        for cells in reader:
            if any(stripped := [cell.strip() for cell in cells]):
                yield Row(reader.line_num, stripped)
    except csv.Error as error:
        raise DescantError(f"line {reader.line_num} is not CSV ({error}). Put it right.") from error
