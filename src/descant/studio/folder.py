"""The one folder that the studio reads and writes."""

import hashlib
import os
import re
from collections import deque
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from urllib.parse import unquote

from descant import limits
from descant.errors import DescantError
from descant.files import StrPath
from descant.text import printable

_NAME_BYTES = 80
_TITLE_BYTES = 200  # with a number and an extension, within the 255 that file systems take
_ESCAPE = r"%(?:22|25|2A|2E|2F|3A|3C|3E|3F|5C|7C)"
_UNSAFE = re.compile(rf'[\\/:*?"<>|]|^\.|(?={_ESCAPE})%')
_RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$)", re.IGNORECASE)


def safe_name(text: str) -> str:
    """`text` as one file name that every system takes.

    >>> safe_name("../My song: take 2?"), safe_name("")
    ('My song take 2', 'Untitled')
    """
    plain = re.sub(r'[\\/:*?"<>|\s]+', " ", printable(text))
    short = plain.encode()[:_NAME_BYTES].decode(errors="ignore").strip(". ") or "Untitled"
    return f"_{short}" if _RESERVED.match(short) else short


def escaped_title(title: str) -> str:
    """`title` as the stem of a file name, from which `title_of` reads it back.

    >>> escaped_title("AC/DC: why?"), title_of("projects/AC%2FDC%3A why%3F.txt")
    ('AC%2FDC%3A why%3F', 'AC/DC: why?')
    """
    plain = " ".join(printable(title).split()) or "Untitled"
    escaped = _UNSAFE.sub(lambda sign: f"%{ord(sign[0]):02X}", plain)
    short = escaped.encode()[:_TITLE_BYTES].decode(errors="ignore")
    return f"_{short}" if _RESERVED.match(short) else short


def title_of(name: StrPath) -> str:
    """The title that the file `name` was called after."""
    return re.sub(_ESCAPE, lambda escape: unquote(escape[0]), Path(name).stem)


class Folder:
    """Turns the relative names that the page uses into paths, none of which leads outside."""

    def __init__(self, root: StrPath) -> None:
        self.root = Path(os.path.realpath(root))
        self.id = hashlib.sha256(os.fsencode(self.root)).hexdigest()[:16]

    def path(self, name: StrPath) -> Path:
        """Where `name` leads, links followed."""
        try:
            path = Path(os.path.realpath(self.root / name))
        except (ValueError, TypeError) as error:
            raise DescantError(f"{name!r} is not a file name.") from error
        if not path.is_relative_to(self.root):
            raise DescantError(
                f"{name} is outside the studio's folder. Drop it on the page, or copy it there."
            )
        return path

    def existing(self, name: str) -> Path:
        """Like `path`, for a file that has to be there."""
        if not os.path.isfile(path := self.path(name)):
            raise DescantError(f"there is no file {name}. It may have been moved or deleted.")
        return path

    def tree(self, name: str) -> Path:
        """Like `path`, for a file or a folder that will be read through: no link may lead out."""
        path = self.path(name)
        if not os.path.exists(path):
            raise DescantError(f"there is no {name}. It may have been moved or deleted.")
        places = [path]
        for place in places:
            for parent, folders, files in os.walk(place):
                links = filter(Path.is_symlink, (Path(parent, entry) for entry in folders + files))
                targets = {self.path(self.name(link)) for link in links}
                places += [each for each in targets if each.is_dir() and each not in places]
        return path

    def name(self, path: Path) -> str:
        """What the page calls `path`."""
        return path.relative_to(self.root).as_posix()

    def fresh(self, place: str, title: str, suffix: str = "") -> Path:
        """A path in the subfolder `place` that nothing has yet."""
        return self.unused(place, safe_name(title), suffix)

    def unused(self, place: str, stem: str, suffix: str) -> Path:
        """Like `fresh`, for a `stem` that is a safe file name already."""
        parent = self.path(place)
        names = (f"{stem} {n}{suffix}" if n > 1 else f"{stem}{suffix}" for n in count(1))
        return next(parent / name for name in names if not os.path.lexists(parent / name))

    def walk(self, first: str) -> Iterator[Path]:
        """The visible files, those near the top and in the subfolder `first` before the others."""
        pending, seen = deque([self.root]), 0
        while pending and seen < limits.WALKED_ENTRIES:
            try:
                entries = sorted(os.scandir(pending.popleft()), key=lambda e: e.name.casefold())
            except OSError:
                continue
            seen += len(entries)
            for entry in entries:
                path = Path(entry.path)
                if entry.name.startswith(".") or entry.name in ("node_modules", "site-packages"):
                    continue
                if entry.is_dir(follow_symlinks=False):
                    (pending.appendleft if entry.name == first else pending.append)(path)
                elif entry.is_file(follow_symlinks=False) or (
                    os.path.isfile(path) and path.resolve().is_relative_to(self.root)
                ):
                    yield path
