"""The `descant` command: each subcommand is one call of the library."""

import gc
import importlib
import io
import keyword
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import Annotated

import typer

import descant
from descant import progress
from descant.cli.terminal import Terminal
from descant.errors import DescantError, DescantWarning

# Each has a module in `commands/`, which is imported only to run it.
COMMANDS = {
    "generate": "Write new music.",
    "arrange": "Turn a melody, chords or both into a song for a band, in any style.",
    "harmonize": "Add alto, tenor and bass to a melody, in the manner of Bach or a hymnal.",
    "check": "List the voice-leading faults of a four-part score, by bar and beat.",
    "continue": "Add bars to a song, eight by default, in its key, tempo, meter and instruments.",
    "accompany": "Add tracks to a song, by role or instrument.",
    "redo": "Rewrite some tracks or bars of a song, so that they join what stays.",
    "evolve": "Breed songs, judged by the critic.",
    "sing": "Sing a song's melody, and mix the voice with the band.",
    "remix": "Arrange the most striking passages of several songs into one piece.",
    "train": "Learn a model from your own music.",
    "inspect": "Summarise a file, a folder or a model.",
    "convert": "Write a piece in another format, key or tempo, or a part of it.",
    "encode": "Turn a score into a model's array, and say what is lost.",
    "decode": "Turn a model's array into a score.",
    "prepare": "Clean, deduplicate, split and encode a collection.",
    "evaluate": "Measure pieces, and compare them with a collection.",
    "sounds": "Show which soundfont plays, or fetch a better one.",
    "studio": "Make, hear, edit and export music in the browser.",
}


def _show_version(asked: bool) -> None:
    if asked:
        print(f"descant {descant.__version__}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Descant learns from MIDI files and writes new music.

    Start with: descant generate -o song.ogg
    """


def _app(chosen: str | None) -> typer.Typer:
    """The application with the `chosen` command, or without one with just the list of them."""
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    if chosen:
        module = f"{__name__}.commands.{chosen}{'_' * keyword.iskeyword(chosen)}"
        app.command(chosen, help=COMMANDS[chosen])(importlib.import_module(module).command)
    else:
        for name, summary in COMMANDS.items():
            app.command(name, short_help=summary)(lambda: None)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status. An expected failure is one line on stderr."""
    first = next((word for word in arguments if not word.startswith("-")), None)
    chosen = first if first in COMMANDS else None
    with Terminal() as terminal, progress.listening(terminal), warnings.catch_warnings():
        warnings.simplefilter("always", DescantWarning)
        warnings.showwarning = lambda message, *_, **__: terminal.note(f"warning: {message}")
        try:
            app = _app(chosen)
            return int(app(list(arguments) or ["--help"], "descant", standalone_mode=False) or 0)
        except DescantError as error:
            terminal.note(f"error: {error}")
            return 1
        except typer.TyperException as error:
            command = f"descant {chosen}" if chosen else "descant"
            cause = error.format_message().rstrip(".")
            terminal.note(f"error: {cause}{'.' * (cause[-1:] != '?')} See `{command} --help`.")
            return 2
        except OSError as error:  # at a place that the user did not name, such as the scratch disk
            place = f"{error.filename}: " if error.filename else ""
            terminal.note(f"error: {place}{error.strerror or error}. Put that right and try again.")
            return 1
        except MemoryError:
            terminal.note("error: the memory ran out. Try a smaller job, or fewer --jobs.")
            return 1
        except KeyboardInterrupt:
            return 128 + signal.SIGINT


def main() -> None:
    """The entry point."""
    # The work is on small arrays, where a pool of BLAS threads only costs time to start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack a letter of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    # `kill` and a closed terminal end a job as Ctrl-C does, so that it tidies up.
    for stop in (each for each in signal.Signals if each.name in ("SIGTERM", "SIGHUP")):
        if signal.getsignal(stop) == signal.SIG_DFL:
            signal.signal(stop, lambda number, _: sys.exit(128 + number))
    arguments = sys.argv[1:]
    if os.name == "nt":  # no shell has expanded the wildcards
        import glob

        arguments = [path for word in arguments for path in sorted(glob.glob(word)) or [word]]
    # Start-up makes many objects and little garbage, and the exit need not tidy up at all.
    gc.set_threshold(100_000)
    status = run(arguments)
    gc.freeze()
    sys.exit(status)
