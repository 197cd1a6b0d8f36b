"""`descant evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant.cli.commands.collection import Inputs, Splits, remarks_only
from descant.cli.declare import Json, outputs, with_options
from descant.cli.terminal import print_json, print_report, print_table
from descant.corpus.lists import SplitName
from descant.options import Jobs

# Too many for a row of a table: the summary below it has them, and --json has them for each file.
_DETAILS = ("n_pitch", "pitch_", "scale_", "polyphony", "empty_", "groove_", "drum_", "nats")


@with_options(split=SplitName, jobs=Jobs)
def command(
    inputs: Inputs,
    against: Annotated[
        list[str] | None,
        typer.Option(metavar="INPUT", help="A collection to compare with. Repeats."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="Add a generator's likelihood, or a critic's scores.")
    ] = None,
    output: Annotated[list[Path] | None, outputs("Plot to a .png, .svg or .pdf.")] = None,
    splits: Splits = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    with remarks_only(as_json):
        report = descant.evaluate(
            inputs, against=against, model=model, output=output, splits=splits, **options
        )
    if as_json:
        print_json(report)
        return
    rows = report.pop("files")
    print_table([{k: v for k, v in row.items() if not k.startswith(_DETAILS)} for row in rows])
    print_report(report)
