"""`descant decode`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant import encodings
from descant.cli.commands.encode import As
from descant.cli.declare import Output, with_options
from descant.encodings.options import Bpe, DecodeOptions
from descant.formats.options import WriteOptions


@with_options(DecodeOptions, encodings.declarations(), WriteOptions, bpe=Bpe)
def command(
    tokens: Annotated[Path, typer.Argument(help="A .npy or .txt file, or a .npz of encode.")],
    output: Output,
    as_: As = None,
    **options: Any,
) -> None:
    descant.decode(tokens, as_, output=output, **options)
