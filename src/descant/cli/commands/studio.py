"""`descant studio`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant


def command(
    folder: Annotated[
        Path, typer.Argument(help="Where the songs, models and projects are.")
    ] = Path(),
    port: Annotated[
        int | None, typer.Option(help="Default: 8440, or a free one if that is in use.")
    ] = None,
    browser: Annotated[bool, typer.Option(help="Open the page in a browser.")] = True,
) -> None:
    studio: Any = descant.studio  # a package that can be called
    studio(folder, port=port, browser=browser)
