"""`descant accompany`."""

from typing import Annotated, Any

import typer

import descant
from descant.cli.commands.song import TAKES, Song
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.models.transformer.options import Additions, Controls
from descant.options import Span, option

Add = Annotated[list[str] | None, typer.Option(help=option("add", Additions).help.text)]


@with_options(Controls, WriteOptions, span=Span, **TAKES)
def command(song: Song, output: Output, add: Add = None, **options: Any) -> None:
    descant.accompany(song, output=output, add=",".join(add) if add else None, **options)
