"""`descant sing`."""

from pathlib import Path
from typing import Annotated, Any, get_type_hints

import typer

import descant
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.jobs.sing_options import SingOptions
from descant.options import Help, PieceNumber, Seed

_WRITING = get_type_hints(WriteOptions, include_extras=True)


@with_options(
    SingOptions,
    lyrics=Annotated[str | None, Help("Words, or a text file. Default: the score's own.")],
    track=Annotated[
        str | None, Help("The tracks to sing, or all of a choir. Default: the melody.")
    ],
    piece=PieceNumber,
    seed=Seed,
    **{name: _WRITING[name] for name in ("soundfont", "synth", "stems")},
)
def command(
    song: Annotated[Path, typer.Argument(help="A score.")], output: Output, **options: Any
) -> None:
    descant.sing(song, output=output, **options)
