"""`descant encode`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import descant
from descant import encodings
from descant.cli.commands.collection import remarks_only
from descant.cli.declare import Json, outputs, with_options
from descant.cli.terminal import print_json, print_report, print_table
from descant.encodings.options import Bpe, Merges
from descant.errors import DescantError
from descant.options import PieceNumber, Seed, Span

As = Annotated[
    str | None, typer.Option("--as", metavar="NAME", help="The encoding; see encode --list.")
]


@with_options(
    encodings.declarations(), bpe=Bpe, learn_bpe=Merges, span=Span, piece=PieceNumber, seed=Seed
)
def command(
    songs: Annotated[
        list[str] | None, typer.Argument(help="A score; with --learn-bpe, files or folders.")
    ] = None,
    as_: As = None,
    output: Annotated[list[Path] | None, outputs("A .npy, .txt or .npz file.")] = None,
    list_: Annotated[bool, typer.Option("--list", help="Show the encodings.")] = False,
    json: Json = False,
    **options: Any,
) -> None:
    if list_:
        table = [{"name": name, "form": entry.form} for name, entry in encodings.ENCODINGS.items()]
        (print_json if json else print_table)(table)
        return
    if not songs or not as_:
        raise DescantError("give a score and an encoding: descant encode song.mid --as remi")
    if len(songs) > 1 and "learn_bpe" not in options:
        raise DescantError("encode takes one score. For many, use: descant prepare --as NAME")
    report: dict[str, Any]
    with remarks_only(json):
        if "learn_bpe" in options:
            pairs: Any = descant.encode(songs, as_, output=output, **options)
            report = {"byte_pairs": len(pairs.merges), "vocabulary": len(pairs.vocabulary)}
        else:
            encoded = descant.encode(songs[0], as_, output=output, **options)
            report = {"shape": list(encoded.shape)} | encoded.loss.describe()
    print_report(report, as_json=json)
