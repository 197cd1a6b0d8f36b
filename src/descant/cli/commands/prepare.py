"""`descant prepare`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant import encodings
from descant.cli.commands.collection import Inputs, Splits, remarks_only
from descant.cli.declare import Folder, Json, with_options
from descant.cli.terminal import print_json, print_report
from descant.corpus.executor import Scheduler
from descant.corpus.options import CleanOptions, Parquet, SplitOptions
from descant.options import Jobs

_SHOWN = ("pieces", "kept", "duplicate", "filtered", "skipped", "loss", "splits", "styles")


@with_options(
    CleanOptions,
    SplitOptions,
    encodings.declarations(),
    parquet=Parquet,
    jobs=Jobs,
    scheduler=Scheduler,
)
def command(
    inputs: Inputs,
    output: Folder,
    as_: Annotated[
        str | None, typer.Option("--as", metavar="NAME", help="Also write shards in this encoding.")
    ] = None,
    bpe: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Byte pairs to apply to the encoding.")
    ] = None,
    splits: Splits = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    with remarks_only(as_json):
        report = descant.prepare(inputs, output, as_=as_, bpe=bpe, splits=splits, **options)
    if as_json:
        print_json(report)
    else:
        print_report({name: report[name] for name in _SHOWN if name in report})
