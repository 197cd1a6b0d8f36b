"""`descant generate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant import models
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.options import Count, Layers, Resume, Seed


@with_options(
    models.declarations("Options"),
    WriteOptions,
    seed=Seed,
    count=Count,
    layers=Layers,
    resume=Resume,
)
def command(
    output: Output,
    model: Annotated[
        str | None, typer.Argument(help="A .descant file, or a kind. Default: band.")
    ] = None,
    recipe: Annotated[Path | None, typer.Option(help="Repeat the piece of this .json.")] = None,
    **options: Any,
) -> None:
    descant.generate(model, output=output, recipe=recipe, **options)
