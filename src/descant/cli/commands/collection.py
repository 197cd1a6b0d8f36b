"""What the commands that read collections share."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from os import PathLike, fspath
from pathlib import Path
from typing import Annotated

import typer

from descant import progress
from descant.cli.terminal import Terminal

Inputs = Annotated[
    list[str],
    typer.Argument(metavar="INPUT...", help="Files, folders, archives, URLs or prepared folders."),
]
Splits = Annotated[
    list[Path] | None,
    typer.Option(metavar="CSV", help="A list of each file's split, style or work. Repeats."),
]


class _Aside(Terminal):
    def wrote(self, path: str | PathLike[str]) -> None:
        self.note(fspath(path))


@contextmanager
def remarks_only(as_json: bool) -> Iterator[None]:
    """With `as_json`, name written files on stderr, so that stdout holds the JSON alone."""
    with _Aside() as aside, progress.listening(aside) if as_json else nullcontext():
        yield
