"""`descant harmonize`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.models.chorale.options import HarmonizeOptions
from descant.options import Count, PieceNumber, Seed, TrackName


@with_options(
    HarmonizeOptions, WriteOptions, track=TrackName, piece=PieceNumber, seed=Seed, count=Count
)
def command(
    output: Output,
    melody: Annotated[Path | None, typer.Argument(help="A file with the melody.")] = None,
    model: Annotated[str | None, typer.Option(help="A chorale model of your own.")] = None,
    **options: Any,
) -> None:
    descant.harmonize(melody, output=output, model=model, **options)
