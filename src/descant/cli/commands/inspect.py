"""`descant inspect`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant.cli.commands.collection import remarks_only
from descant.cli.declare import Json, outputs, with_options
from descant.cli.terminal import print_report
from descant.jobs.inspect_options import InspectOptions

_CREDITS = 3


@with_options(InspectOptions)
def command(
    inputs: Annotated[
        list[str], typer.Argument(metavar="FILE|FOLDER|MODEL", help="Any INPUT, or a model.")
    ],
    output: Annotated[
        list[Path] | None, outputs("A picture of a model's tables, or a .style file.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    with remarks_only(as_json):
        report = descant.inspect(inputs, output=output, **options)
    if not as_json and len(credits := report.get("training", {}).get("credits", ())) > _CREDITS:
        shown = [*credits[:_CREDITS], f"and {len(credits) - _CREDITS} more, which --json lists"]
        report["training"] = report["training"] | {"credits": shown}
    print_report(report, as_json=as_json)
