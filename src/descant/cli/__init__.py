"""The `descant` command: each subcommand is one call of the library."""

import gc
import importlib
import io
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

COMMANDS = (
    "generate", "harmonize", "check", "continue", "accompany", "redo", "evolve", "sing", "remix",
    "train", "inspect", "convert", "encode", "decode", "prepare", "evaluate", "studio",
)  # fmt: skip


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


def build_app(names: Sequence[str] = COMMANDS) -> typer.Typer:
    """The application, with only the commands in `names`, so that the others cost no time."""
    app = typer.Typer(
        callback=_root,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in names:
        module = importlib.import_module(
            f"{__name__}.commands.{name.replace('continue', 'continue_')}"
        )
        app.command(name)(module.command)
    return app


def run(arguments: Sequence[str]) -> int:
    """Run a command, and return its exit status. An expected failure is one line on stderr."""
    names = [name for name in arguments[:1] if name in COMMANDS] or COMMANDS
    with Terminal() as terminal, progress.listening(terminal), warnings.catch_warnings():
        warnings.simplefilter("always", DescantWarning)
        warnings.showwarning = lambda message, *_, **__: terminal.note(f"warning: {message}")
        try:
            app = build_app(names)
            return int(app(list(arguments) or ["--help"], "descant", standalone_mode=False) or 0)
        except DescantError as error:
            terminal.note(f"error: {error}")
            return 1
        except typer.TyperException as error:
            command = f"descant {names[0]}" if len(names) == 1 else "descant"
            terminal.note(f"error: {error.format_message().rstrip('.')}. See `{command} --help`.")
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
