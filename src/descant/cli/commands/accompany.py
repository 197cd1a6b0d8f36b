"""`descant accompany`."""

from typing import Annotated, Any

import typer

import descant
from descant.cli.commands.song import TAKES, Song
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.options import Additions, Help, Span, TakeOptions, option

Add = Annotated[list[str] | None, typer.Option(help=option("add", Additions).help.text)]
Model = Annotated[
    str, Help("A .descant file, or a kind. Default: the arranger for a tune, else transformer.")
]


@with_options(TakeOptions, WriteOptions, span=Span, **TAKES | {"model": Model})
def command(song: Song, output: Output, add: Add = None, **options: Any) -> None:
    descant.accompany(song, output=output, add=",".join(add) if add else None, **options)
