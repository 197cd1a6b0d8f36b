"""`descant redo`."""

from typing import Any

import descant
from descant.cli.commands.song import TAKES, Song
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.models.transformer.options import Controls
from descant.options import Span, TrackName


@with_options(Controls, WriteOptions, track=TrackName, span=Span, **TAKES)
def command(song: Song, output: Output, **options: Any) -> None:
    """Rewrite some tracks or bars of a song, so that they join what stays."""
    descant.redo(song, output=output, **options)
