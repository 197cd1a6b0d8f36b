"""From what the user names to the files that it stands for."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from descant import formats, limits, progress
from descant.corpus import archives, prepared
from descant.corpus.lists import COLUMNS, SplitList
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.score import Piece, Score
from descant.text import listing

Input = StrPath | Score | Piece
Inputs = Input | Iterable[Input]
Lists = StrPath | Sequence[StrPath] | None

OWN_LIST = "MANIFEST.csv"
# Many files with these extensions are not music. One that is has this near its start.
_SIGNS = {
    ".json": re.compile(rb'"(train|valid|test)"\s*:\s*\[\s*\[\s*\['),
    ".pkl": re.compile(rb"train|valid|test"),
    ".xml": re.compile(rb"score-(part|time)wise"),
    "": re.compile(rb"\AMThd"),
}


@dataclass(slots=True)
class Source:
    """One file of a collection, or a piece that was given as an object."""

    name: str
    """Its path within the collection, which tells nothing of the machine."""
    shown: str
    """Its path as the user would look for it, for messages."""
    path: str = ""
    """Where it lies on this machine, for as long as `gathered` lasts."""
    labels: dict[str, str] = field(default_factory=dict)
    """Any of split, style, work, credit and licence."""
    fault: str | None = None
    """Why it cannot be read, where that is known already."""
    piece: Piece | None = None

    @property
    def told(self) -> str:
        """`shown`, ending in the file's extension even where its URL does not."""
        from_script = _is_url(self.shown) and not self.shown.endswith(PurePath(self.name).suffix)
        return f"{self.shown}/{self.name}" if from_script else self.shown


def as_list(inputs: Any) -> list[Any]:
    """`inputs` as a list, whether it is none, one or several."""
    single = isinstance(inputs, str | os.PathLike) or not isinstance(inputs, Iterable)
    return [] if inputs is None else [inputs] if single else list(inputs)


@contextmanager
def gathered(
    inputs: Inputs,
    *,
    splits: Lists = None,
    also: Sequence[str] = (),
    without: StrPath | None = None,
) -> Iterator[list[Source]]:
    """Every file of `inputs` that may hold music, each once and in a fixed order.

    `also` adds extensions to those of scores, and `without` is a folder to pass over. What was
    unpacked is removed when the block ends.
    """
    lists = [SplitList(path) for path in as_list(splits)]
    given = as_list(inputs)
    with tempfile.TemporaryDirectory(prefix="descant-") as scratch:
        finder = _Finder(
            scratch, tuple(also), own_lists=not any("split" in x.columns for x in lists)
        )
        finder.seen.update(map(os.path.realpath, as_list(without)))
        found = [
            source
            for number, item in enumerate(given, 1)
            for source in finder.of_input(item, number, alone=len(given) == 1)
        ]
        if not found:
            named = listing(finder.named) or "the input"
            raise DescantError(
                f"there is no music in {named}. Give MIDI, MusicXML, ABC or JSB chorale files, "
                "or folders or archives of them."
            )
        _tell_apart(found)
        _label(found, lists)
        yield found


class _Finder:
    def __init__(self, scratch: str, also: tuple[str, ...], own_lists: bool) -> None:
        self.scratch, self.also, self.own_lists = scratch, also, own_lists
        self.seen: set[str] = set()
        self.named: list[str] = []

    def of_input(self, item: Input, number: int, alone: bool) -> list[Source]:
        if isinstance(item, Score | Piece):
            piece = Piece(item) if isinstance(item, Score) else item
            name = piece.name or f"piece {number}"
            labels = {c: value for c in COLUMNS if (value := getattr(piece, c, None))}
            return [Source(name, name, labels=labels, piece=piece)]
        if not isinstance(item, str | os.PathLike):
            raise DescantError(f"cannot read a {type(item).__name__}. Give paths or scores.")
        shown = os.fspath(item)
        path = os.path.expanduser(shown)
        name = os.path.basename(os.path.abspath(path))
        found = None
        if _is_url(shown):
            shown, name, path, found = self._web(shown)
        self.named.append(shown)
        if not os.path.exists(path):
            raise DescantError(f"there is no file or folder {shown}. Check the path.")
        if not self._is_new(path):
            return []
        if os.path.isdir(path):
            prepared.refuse_unfinished(path)
            found = list(self._folder(path, shown, ""))
        elif archives.is_archive(name):
            found = self._archive(path, shown, name, "")
        elif found is None:
            return [Source(name, shown, path)]
        found = self._collection(found)
        for source in () if alone else found:
            source.name = f"{name}/{source.name}"
        return found

    def _web(self, url: str) -> tuple[str, str, str, list[Source] | None]:
        """How to show `url`, its name and its path in the cache; for a page, also its files."""
        from descant.corpus import web

        fetcher, found = web.Fetcher(url), []
        with fetcher.session:
            try:
                first = fetcher.fetch(url)
                links = fetcher.links(first) if first.charset else []
            except DescantError as error:
                raise DescantError(f"cannot download {web.shown(url)}: {error}") from error
            for link in progress.tracked(links, "Downloading", len(links)):
                name, shown = web.file_name(link), web.shown(link)
                try:
                    path = fetcher.fetch(link).path
                except DescantError as error:
                    found.append(Source(name, shown, fault=str(error)))
                    continue
                if archives.is_archive(name):
                    found += self._archive(path, shown, name, name + "/")
                elif self._is_new(path):
                    found.append(Source(name, shown, path))
        return web.shown(url), first.name, first.path, found if first.charset else None

    def _is_new(self, path: str) -> bool:
        count = len(self.seen)
        self.seen.add(os.path.realpath(path))
        return len(self.seen) > count

    def _room(self, parts: tuple[str, ...]) -> int:
        """The bytes that a file of this name may have, or 0 if it is to be passed over."""
        suffix = os.path.splitext(parts[-1])[1].lower()
        if any(map(_is_hidden, parts)):
            return 0
        if suffix in self.also:
            return limits.DOWNLOAD_BYTES
        wanted = suffix in formats.READERS or not suffix or parts[-1] == OWN_LIST
        return limits.FILE_BYTES if wanted else 0

    def _folder(self, path: str, shown: str, prefix: str) -> Iterator[Source]:
        try:
            entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        except OSError as error:
            yield Source(prefix.rstrip("/") or ".", shown, fault=f"{error.strerror}.")
            return
        real = os.path.realpath(path)
        for entry in (entry for entry in entries if not _is_hidden(entry.name)):
            name, label = prefix + entry.name, os.path.join(shown, entry.name)
            if os.path.isdir(entry):
                if self._is_new(entry.path):
                    yield from self._folder(entry.path, label, name + "/")
            elif (place := os.path.join(real, entry.name)) in self.seen:
                continue
            elif archives.is_archive(name) and os.path.isfile(entry):
                self.seen.add(place)
                yield from self._archive(entry.path, label, name, name + "/")
            elif self._room((entry.name,)) and (os.path.isfile(entry) or not os.path.exists(entry)):
                self.seen.add(place)
                yield Source(name, label, entry.path)

    def _archive(self, path: str, shown: str, name: str, prefix: str) -> list[Source]:
        try:
            members = archives.unpack(path, shown, name, self.scratch, self._room)
        except DescantError as error:
            if not prefix:
                raise
            cause = str(error).removeprefix(f"cannot read {shown}: ")
            return [Source(prefix.rstrip("/"), shown, fault=cause)]
        # Packing a folder puts its name in front of every member.
        packed = len({m.parts[0] for m in members}) == 1 and all(m.parts[1:] for m in members)
        return [
            Source(
                prefix + "/".join(m.parts[packed:]),
                "/".join((shown, *m.parts)),
                m.path,
                {},
                m.fault,
            )
            for m in members
        ]

    def _collection(self, found: list[Source]) -> list[Source]:
        """The music among `found`, with subfolders as styles and the rows of its own list."""
        ready = []
        for index in (s for s in found if s.path and s.name.rpartition("/")[2] == prepared.INDEX):
            if (card := prepared.read_index(index.path, index.shown)) is not None:
                ready += _prepared_sources(index, card, found)
                found = [
                    s for s in found if not s.name.startswith(index.name[: -len(prepared.INDEX)])
                ]
        music = [source for source in found if _may_be_music(source)]
        for source in music:
            if "/" in source.name:
                source.labels["style"] = source.name.partition("/")[0]
        for own in (source for source in found if source.name == OWN_LIST and self.own_lists):
            with open(own.path, "rb") as file:
                header = set(re.findall(rb"\w+", file.readline(4096).lower()))
            if {b"file", b"split"} <= header:
                progress.note(f"taking the splits from {own.shown}")
                _label(music, [SplitList(own.path, own.shown)])
        return music + ready


def _prepared_sources(index: Source, card: dict[str, Any], found: list[Source]) -> list[Source]:
    """The scores of a folder that `prepare` wrote, under their first names and labels."""
    folder, shown = (text.removesuffix(prepared.INDEX) for text in (index.name, index.shown))
    paths = {source.name: source.path for source in found}
    return [
        Source(
            folder + piece["name"],
            shown + piece["score"],
            paths.get(folder + piece["score"], ""),
            {column: piece[column] for column in COLUMNS if piece.get(column)},
            None if folder + piece["score"] in paths else "it is missing. Run prepare again.",
        )
        for piece in card["pieces"]
    ]


def _is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _may_be_music(source: Source) -> bool:
    suffix = PurePath(source.name).suffix.lower()
    if suffix not in _SIGNS or not source.path:
        return suffix != ".csv"
    with suppress(OSError), open(source.path, "rb") as file:
        return bool(_SIGNS[suffix].search(file.read(2**14).replace(b"\0", b"")))
    return bool(suffix)  # reading it will say what is wrong


def _tell_apart(found: list[Source]) -> None:
    """Number the files that would share a name."""
    uses: Counter[str] = Counter()
    for source in found:
        uses[source.name] += 1
        if uses[source.name] > 1:
            stem, suffix = os.path.splitext(source.name)
            source.name = f"{stem} ({uses[source.name]}){suffix}"


def _label(found: list[Source], lists: list[SplitList]) -> None:
    """Add what `lists` say of each file. A later list overrules an earlier one."""
    if any("style" in each.columns for each in lists):
        for source in found:
            source.labels.pop("style", None)
    listed = set()
    for each in lists:
        rows = {n: row for n, s in enumerate(found) if (row := each.row(s.shown)) is not None}
        for number, row in rows.items():
            found[number].labels |= row
        if "split" in each.columns:
            listed |= rows.keys()
        elif not rows:
            warn(f"{each.shown} names none of the files.")
    if names := listing(each.shown for each in lists if "split" in each.columns):
        if found and not listed:
            raise DescantError(
                f"{names} names none of the files, such as {found[0].shown}. "
                "In the column file, give their paths from the list's folder."
            )
        if missing := [source.shown for n, source in enumerate(found) if n not in listed]:
            warn(f"{names} has no row for {len(missing):,} of the files, such as {missing[0]}.")
