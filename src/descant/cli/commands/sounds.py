"""`descant sounds`."""

from typing import Annotated

import typer

import descant
from descant.cli.declare import Json
from descant.cli.terminal import print_report


def command(
    get: Annotated[
        bool, typer.Option("--get", help="Fetch MuseScore General (40 MB), and use it from now on.")
    ] = False,
    as_json: Json = False,
) -> None:
    print_report(descant.sounds(get=get), as_json=as_json)
