"""`descant convert`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.jobs.convert_options import ConvertOptions


@with_options(ConvertOptions, WriteOptions)
def command(
    output: Output,
    song: Annotated[
        Path | None, typer.Argument(metavar="[IN]", help="A score file, or chorales.")
    ] = None,
    **options: Any,
) -> None:
    descant.convert(song, output=output, **options)
