"""`descant continue`."""

from typing import Any

import descant
from descant.cli.commands.song import TAKES, Song
from descant.cli.declare import Output, with_options
from descant.formats.options import WriteOptions
from descant.models.riff.options import ContinueOptions
from descant.options import Bars, TakeOptions


@with_options(
    {"transformer": TakeOptions, "riff": ContinueOptions}, WriteOptions, bars=Bars, **TAKES
)
def command(song: Song, output: Output, **options: Any) -> None:
    descant.continue_(song, output=output, **options)
