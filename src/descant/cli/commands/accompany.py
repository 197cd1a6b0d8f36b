"""`descant accompany`."""

from typing import Any

import descant
from descant.cli.commands.song import TAKES, Song
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.models.transformer.options import Additions, Controls
from descant.options import Span


@with_options(Controls, WriteOptions, add=Additions, span=Span, **TAKES)
def command(song: Song, output: Output, **options: Any) -> None:
    """Add tracks to a song, by role or instrument."""
    descant.accompany(song, output=output, **options)
