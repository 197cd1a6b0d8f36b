"""`descant evolve`."""

from typing import Annotated, Any

import typer

import descant
from descant.cli.commands.collection import remarks_only
from descant.cli.declare import Folder, Json, with_options
from descant.cli.terminal import print_json, print_table
from descant.corpus.executor import Scheduler
from descant.jobs.evolve_options import Options
from descant.options import Jobs, Seed

_GIVEN = 10  # the most of the user's own songs that are listed under the best


@with_options(Options, seed=Seed, jobs=Jobs, scheduler=Scheduler)
def command(
    output: Folder,
    songs: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SONG]...", help="Scores or folders to start from."),
    ] = None,
    model: Annotated[
        str | None, typer.Option(help="The model that writes fresh songs. Default: band.")
    ] = None,
    critic: Annotated[str | None, typer.Option(help="A critic of your own.")] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    with remarks_only(as_json):
        result = descant.evolve(songs, output=output, model=model, critic=critic, **options)
    if as_json:
        print_json(result.report())
    else:
        print_table(
            [
                {"file": song.file, "origin": song.origin, "fitness": song.fitness}
                | {"style": song.style, "ancestry": result.ancestry(song)}
                for song in [*result.best, *result.given[:_GIVEN]]
            ]
        )
