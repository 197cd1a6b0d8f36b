"""`descant check`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant.cli.declare import Json, with_options
from descant.cli.terminal import print_json, print_table
from descant.options import PieceNumber, Seed, TrackName


@with_options(track=TrackName, piece=PieceNumber, seed=Seed)
def command(
    choir: Annotated[Path, typer.Argument(help="A score in four parts.")],
    json: Json = False,
    **options: Any,
) -> None:
    faults = descant.check(choir, **options)
    if json:
        print_json({"faults": [asdict(fault) for fault in faults]})
        return
    print_table(
        [{"bar": f.bar, "beat": f.beat, "voices": f.voices, "fault": f.kind} for f in faults]
    )
    print(f"{len(faults) or 'no'} fault{'s' * (len(faults) != 1)}")
