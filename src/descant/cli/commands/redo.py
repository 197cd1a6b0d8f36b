"""`descant redo`."""

from typing import Annotated, Any

import typer

import descant
from descant.cli.commands.song import TAKES, Song
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.options import Span, TakeOptions, TrackName, option

Tracks = Annotated[list[str] | None, typer.Option(help=option("track", TrackName).help.text)]


@with_options(TakeOptions, WriteOptions, span=Span, **TAKES)
def command(song: Song, output: Output, track: Tracks = None, **options: Any) -> None:
    descant.redo(song, output=output, track=",".join(track) if track else None, **options)
