"""Lists of splits: CSV files that say which file belongs to which split, work and style."""

import difflib
import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import PurePath
from typing import Annotated

from descant import files, limits
from descant.corpus.source import Source
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.options import Help
from descant.tables import Row, read_table
from descant.text import decode, listing

SPLITS = ("train", "valid", "test")
SplitName = Annotated[str | None, Help("Only the pieces of this split.", choices=SPLITS)]
COLUMNS = ("split", "style", "work", "credit", "licence")
_FILE_COLUMNS = ("file", "filename", "file name", "file_name", "midi_filename", "path")
_SPELLINGS = {
    "training": "train", "val": "valid", "validation": "valid", "dev": "valid", "testing": "test",
    "license": "licence",
}  # fmt: skip


class SplitList:
    """The rows of one list, found by a file's whole path or else by the longest tail of it."""

    def __init__(self, path: StrPath, shown: str | None = None) -> None:
        self.shown = shown or os.fspath(path)
        self.folder = os.path.dirname(os.path.abspath(path))
        self.rows: dict[tuple[str, ...], dict[str, str]] = {}
        self.paths: dict[str, dict[str, str]] = {}
        self.origins: dict[tuple[str, ...], tuple[int, str]] = {}  # each row's line and file cell
        self.spellings: dict[tuple[str, str], str] = {}  # "Rock" and "rock" are one, as first given
        data = files.read_bytes(path, limits.LIST_BYTES)
        try:
            table = read_table(decode(data), _is_header)
        except DescantError as error:
            raise DescantError(f"cannot read {self.shown}: {error}") from error
        self.columns = self._read(table)

    def _read(self, table: list[Row]) -> list[str]:
        """Take in the rows of `table`, and return which of `COLUMNS` it has."""
        if not table:
            raise DescantError(
                f"{self.shown} is not a list of splits. Its header must name the column file, "
                f"and one or more of {listing(COLUMNS)}."
            )
        header = list(map(canonical_name, table[0].cells))
        file = next(name for name in _FILE_COLUMNS if name in header)
        columns = [name for name in COLUMNS if name in header]
        if twice := [name for name in (file, *columns) if header.count(name) > 1]:
            raise DescantError(f"{self.shown} has two columns called {twice[0]}. Remove one.")
        for line, cells in table[1:]:
            row = dict(zip(header, cells, strict=False))
            if (
                row.get(file) and canonical_name(row[file]) != file
            ):  # joined lists repeat their header
                self._add(row[file], {n: row[n] for n in columns if row.get(n)}, line)
        return columns

    def _add(self, file: str, row: dict[str, str], line: int) -> None:
        if "split" in row:
            if canonical_name(row["split"]) not in SPLITS:
                raise DescantError(
                    f'line {line} of {self.shown} has the split "{row["split"]}". '
                    f"Give {listing(SPLITS, 'or')}."
                )
            row["split"] = canonical_name(row["split"])
        file = file.replace("\\", "/")
        earlier = self.rows.setdefault(_parts(file), row)
        self.origins.setdefault(_parts(file), (line, file))
        if earlier.get("split") != row.get("split"):
            raise DescantError(
                f"line {line} of {self.shown} puts {file} in a second split. Keep one of its rows."
            )
        for column in row.keys() & {"style", "work"}:
            row[column] = self.spellings.setdefault((column, row[column].casefold()), row[column])
        earlier |= row
        self.paths[os.path.normpath(os.path.join(self.folder, file))] = earlier

    def row(self, place: str) -> dict[str, str] | None:
        """What the list says of the file at `place`: a path, with an archive taken as a folder."""
        whole = os.path.abspath(place)
        if whole in self.paths:
            return self.paths[whole]
        parts = _parts(whole)
        for first in range(len(parts)):
            if (row := self.rows.get(parts[first:])) is not None:
                own = os.path.join(self.folder, *parts[first:])
                # Beside the list, a row whose own file exists means that file and no namesake.
                beside = whole.startswith(self.folder + os.sep) and os.path.isfile(whole)
                if not (beside and os.path.isfile(own) and not os.path.samefile(own, whole)):
                    return row
        return self.paths.get(os.path.realpath(whole))

    def rows_of(self, places: list[str]) -> dict[int, dict[str, str]]:
        """The rows of `places`, by index. A row that names no file may differ from one in case."""
        rows = {n: row for n, place in enumerate(places) if (row := self.row(place)) is not None}
        if len(rows) == len(places):
            return rows
        used = set(map(id, rows.values()))
        spare: dict[tuple[str, ...], list[dict[str, str]]] = {}
        for parts, row in self.rows.items():
            if id(row) not in used:
                whole = os.path.normpath(os.path.join(self.folder, *parts))
                for name in {_parts(os.path.join("", *parts).casefold()), _parts(whole.casefold())}:
                    spare.setdefault(name, []).append(row)
        for number in sorted(set(range(len(places))) - rows.keys()):
            parts = _parts(os.path.abspath(places[number]).casefold())
            like = next(filter(None, (spare.get(parts[n:]) for n in range(len(parts)))), [])
            if len(like) == 1:
                rows[number] = like[0]
        return rows

    def dangling(self, matched: Iterable[dict[str, str]]) -> Iterator[tuple[int, str]]:
        """The line and file of each row that may hold a piece out of training but names no file."""
        used = set(map(id, matched))
        for parts, row in self.rows.items():
            unmatched = id(row) not in used and row.get("split") != "train"
            if unmatched and not os.path.isfile(os.path.join(self.folder, *parts)):
                yield self.origins[parts]


def label_sources(found: list[Source], lists: list[SplitList]) -> None:
    """Add what `lists` say of each file. A later list overrules an earlier one."""
    by_subfolder = True
    listed: set[int] = set()
    dangling: list[tuple[str, int, str]] = []
    for each in lists:
        rows = each.rows_of([source.shown for source in found])
        if rows and by_subfolder and "style" in each.columns:
            by_subfolder = False
            for source in found:
                source.labels.pop("style", None)
        for number, row in rows.items():
            found[number].labels |= row
        if "split" in each.columns:
            listed |= rows.keys()
            dangling += [(each.shown, *origin) for origin in each.dangling(rows.values())]
        elif not rows:
            warn(f"{each.shown} names none of the files.")
    if names := listing(each.shown for each in lists if "split" in each.columns):
        if found and not listed:
            raise DescantError(
                f"{names} names none of the files, such as {found[0].shown}. "
                "In the column file, give their paths from the list's folder."
            )
        if missing := [source.shown for n, source in enumerate(found) if n not in listed]:
            if dangling:
                raise _mistyped(*dangling[0], missing)
            warn(f"{names} has no row for {len(missing):,} of the files, such as {missing[0]}.")
        if blank := [found[n].shown for n in sorted(listed) if "split" not in found[n].labels]:
            warn(
                f"{names} leaves the split empty for {len(blank):,} of the files, such as "
                f"{blank[0]}, which may so become training data."
            )


def _mistyped(shown: str, line: int, file: str, unlisted: list[str]) -> DescantError:
    """The error for a row that may mean one of the `unlisted` files, which would be trained on."""
    by_name = {os.path.basename(path): path for path in unlisted}
    nearest = difflib.get_close_matches(os.path.basename(file), by_name, n=1, cutoff=0)[0]
    return DescantError(
        f'line {line} of {shown} names "{file}", which is none of the files, while '
        f"{by_name[nearest]} has no row and could become training data. "
        "Correct or remove that line, or give every file a row."
    )


def gives_splits(path: StrPath) -> bool:
    """Whether the file at `path` has the columns of a list of splits, in whatever encoding."""
    with suppress(OSError, DescantError), open(path, "rb") as file:
        # The header is ASCII. A list that cannot be decoded must be refused, and not passed over.
        head = file.read(2**14).replace(b"\0", b"").decode("ascii", "ignore")
        return any(
            "split" in map(canonical_name, row.cells) for row in read_table(head, _is_header)[:1]
        )
    return False


def _is_header(cells: list[str]) -> bool:
    names = set(map(canonical_name, cells))
    return bool(names & set(_FILE_COLUMNS) and names & set(COLUMNS))


def canonical_name(word: str) -> str:
    """A column's or a split's name as Descant has it: "valid" for "Validation"."""
    word = word.strip().lower()
    return _SPELLINGS.get(word, word)


def _parts(path: str) -> tuple[str, ...]:
    """The parts of a path. macOS stores accents apart from their letters, and lists do not."""
    return PurePath(unicodedata.normalize("NFC", path)).parts
