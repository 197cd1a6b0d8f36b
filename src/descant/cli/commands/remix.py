"""`descant remix`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant.cli.commands.collection import remarks_only
from descant.cli.declare import Json, outputs, with_options
from descant.cli.terminal import print_json, print_table
from descant.errors import DescantError
from descant.formats.options import WriteOptions
from descant.options import Count, KeyName, Resume, Seed, Tempo


@with_options(WriteOptions, key=KeyName, tempo=Tempo, seed=Seed, count=Count, resume=Resume)
def command(
    songs: Annotated[list[str], typer.Argument(metavar="SONG...", help="Scores, or folders.")],
    output: Annotated[list[Path] | None, outputs("A file to write.")] = None,
    suggest: Annotated[bool, typer.Option("--suggest", help="Only rank the pairs.")] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    if not output and not suggest:
        raise DescantError("remix has nothing to write. Give -o mix.ogg, or --suggest.")
    with remarks_only(as_json):
        result: Any = descant.remix(songs, output=output, suggest=suggest, **options)
    if suggest:
        rows = result
    elif isinstance(result, list):
        rows = [{"remix": each.number, **row} for each in result for row in each.passages]
    else:
        rows = result.passages
    if as_json:
        print_json({"pairs" if suggest else "passages": rows})
    else:
        print_table(rows)
