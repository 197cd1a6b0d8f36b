"""`descant arrange`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.jobs.arrange_options import ArrangeOptions
from descant.options import Count, PieceNumber, Resume, Seed


@with_options(
    ArrangeOptions, WriteOptions, seed=Seed, count=Count, resume=Resume, piece=PieceNumber
)
def command(
    output: Output,
    tune: Annotated[
        Path | None, typer.Argument(help="A file with a melody, chords or a whole song.")
    ] = None,
    **options: Any,
) -> None:
    descant.arrange(tune, output=output, **options)
