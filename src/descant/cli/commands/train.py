"""`descant train`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant import models
from descant.cli.commands.collection import Inputs, Splits
from descant.cli.declare import with_options
from descant.text import listing


@with_options(models.declarations("TrainOptions"))
def command(
    kind: Annotated[str, typer.Argument(help=f"One of {listing(models.KINDS, 'or')}.")],
    inputs: Inputs,
    output: Annotated[
        Path, typer.Option("-o", "--output", metavar="FILE", help="The .descant file to write.")
    ],
    splits: Splits = None,
    **options: Any,
) -> None:
    descant.train(kind, inputs, output=output, splits=splits, **options)
