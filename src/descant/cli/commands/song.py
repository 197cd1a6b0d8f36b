"""What the commands that write into a song share."""

from pathlib import Path
from typing import Annotated

import typer

from descant.options import Count, Help, PieceNumber, Resume, Seed

Song = Annotated[Path, typer.Argument(metavar="SONG", help="A file of MIDI or notation.")]
TAKES = {
    "model": Annotated[str, Help("A .descant file, or a kind. Default: transformer.")],
    "seed": Seed,
    "count": Count,
    "resume": Resume,
    "piece": PieceNumber,
}
