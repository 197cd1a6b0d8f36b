"""Expanding inputs (files, folders, archives and URLs) into the files that may hold music."""

import os
import re
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import PurePath
from typing import Any

from descant import files, formats, limits, progress
from descant.corpus import archives, prepared
from descant.corpus.lists import COLUMNS, SplitList, gives_splits, label_sources
from descant.corpus.source import Source, is_url
from descant.errors import DescantError
from descant.files import StrPath
from descant.score import Piece, Score
from descant.text import listing

Input = StrPath | Score | Piece
Inputs = Input | Iterable[Input]
Lists = StrPath | Sequence[StrPath] | None

_OWN_LIST = "manifest.csv"
# Many files with these extensions are not music. One that is has this near its start.
_SIGNATURES = {
    ".json": re.compile(rb'"(train|valid|test)"\s*:\s*\[\s*\[\s*\['),
    ".pkl": re.compile(rb"train|valid|test"),
    ".xml": re.compile(rb"score-(part|time)wise"),
    "": re.compile(rb"\AMThd"),
}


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
    scratch: StrPath | None = None,
) -> Iterator[list[Source]]:
    """Every file of `inputs` that may hold music, each once and in a fixed order.

    `also` adds extensions to those of scores, and `without` is a folder to pass over. Archives are
    unpacked in `scratch`, or else with the system's temporary files, until the block ends.
    """
    lists = [SplitList(path) for path in as_list(splits)]
    given = as_list(inputs)
    own_lists = not any("split" in each.columns for each in lists)
    finder = _Finder(scratch, tuple(also), own_lists)
    with finder.unpacked:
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
        _make_names_unique(found)
        label_sources(found, lists)
        yield found


class _Finder:
    def __init__(self, scratch: StrPath | None, also: tuple[str, ...], own_lists: bool) -> None:
        self.scratch, self.also, self.own_lists = scratch, also, own_lists
        self.unpacked = ExitStack()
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
        if is_url(shown):
            shown, name, path, found = self._web(shown)
        self.named.append(shown)
        if not os.path.exists(path):
            raise DescantError(f"there is no file or folder {shown}. Check the path.")
        if not self._is_new(path):
            return []
        if os.path.isdir(path):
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
                    if getattr(error.__cause__, "errno", None) in files.NO_ROOM:
                        raise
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

    def _size_limit(self, parts: tuple[str, ...]) -> int:
        """The bytes that a file of this name may have, or 0 if it is to be passed over."""
        suffix = os.path.splitext(parts[-1])[1].lower()
        if any(map(_is_hidden, parts)):
            return 0
        if suffix in self.also:
            return limits.DOWNLOAD_BYTES
        wanted = suffix in formats.READERS or not suffix or parts[-1].lower() == _OWN_LIST
        return limits.FILE_BYTES if wanted or archives.is_archive(parts[-1]) else 0

    def _folder(self, path: str, shown: str, prefix: str) -> Iterator[Source]:
        try:
            entries = sorted(os.scandir(path), key=lambda entry: entry.name)
        except OSError as error:
            yield Source(prefix.rstrip("/") or ".", shown, fault=f"{error.strerror}.")
            return
        prepared.refuse_unfinished(path)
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
            elif self._size_limit((entry.name,)) and (
                os.path.isfile(entry) or not os.path.exists(entry)
            ):
                self.seen.add(place)
                yield Source(name, label, entry.path)

    def _archive(self, path: str, shown: str, name: str, prefix: str) -> list[Source]:
        with files.blamed(self.scratch or f"the files of {shown} to the temporary folder"):
            folder = tempfile.TemporaryDirectory(prefix="descant-", dir=self.scratch)
            self.unpacked.enter_context(folder)
            try:
                members = archives.unpack(path, shown, name, folder.name, self._size_limit)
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
        ready = prepared.folders_in(found)
        loose = [source for source in found if not source.name.startswith(tuple(ready))]
        if not (music := list(filter(_may_be_music, loose))):
            paths = {source.name: source.path for source in found}
            return [s for each in ready.items() for s in prepared.sources_of(*each, paths)]
        for shown in ready.values():  # beside other music, it is most likely a copy of that
            progress.note(f"passing over the prepared folder {os.path.dirname(shown)}")
        for source in music:
            if "/" in source.name:
                source.labels["style"] = archives.stem(source.name.partition("/")[0])
        for own in loose if self.own_lists else ():
            if own.name.lower() == _OWN_LIST and gives_splits(own.path):
                progress.note(f"taking the splits from {own.shown}")
                label_sources(music, [SplitList(own.path, own.shown)])
        return music


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _may_be_music(source: Source) -> bool:
    suffix = PurePath(source.name).suffix.lower()
    if suffix not in _SIGNATURES or not source.path:
        return suffix != ".csv"
    with suppress(OSError), open(source.path, "rb") as file:
        return bool(_SIGNATURES[suffix].search(file.read(2**14).replace(b"\0", b"")))
    return bool(suffix)  # reading it will say what is wrong


def _make_names_unique(found: list[Source]) -> None:
    """Number the files that would share a name."""
    uses: Counter[str] = Counter()
    for source in found:
        uses[source.name] += 1
        if uses[source.name] > 1:
            stem, suffix = os.path.splitext(source.name)
            source.name = f"{stem} ({uses[source.name]}){suffix}"
