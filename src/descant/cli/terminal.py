"""What the user sees: results on stdout; progress, remarks and errors on stderr."""

import json
import math
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from os import PathLike, fspath
from typing import Any, Self

from descant.progress import Listener
from descant.text import printable

_PATIENCE_SECONDS = 0.5  # a quicker job needs no bar, and should not pay for importing one
_LOG_SECONDS = 10
_LINES_AT_ONCE = 1024  # a terminal or an unbuffered stream makes a system call of each write


class Terminal(Listener):
    """Shows a progress bar on a terminal, and a line now and then in a log."""

    def __init__(self) -> None:
        self.started = time.monotonic()
        self.logged: dict[str, float] = {}  # when each task that is under way began or was told
        self.bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear()

    def _clear(self) -> None:
        if self.bar:
            self.bar.stop()
        self.bar = None

    def step(self, task: str, done: float, total: float | None) -> None:
        now = time.monotonic()
        finished = total is not None and done >= total
        if not sys.stderr.isatty():
            if finished:
                self.logged.pop(task, None)
            elif now - self.logged.setdefault(task, now) > _LOG_SECONDS:
                self.logged[task] = now
                self.note(f"{task}: {done:.0f}" + (f" of {total:.0f}" if total else ""))
        elif finished:
            self._clear()
        elif now - self.started > _PATIENCE_SECONDS:
            self._show(task, done, total)

    def _show(self, task: str, done: float, total: float | None) -> None:
        from rich import console, markup, progress

        if not self.bar:
            screen = console.Console(stderr=True)
            self.bar = progress.Progress(console=screen, transient=True, redirect_stdout=False)
            self.bar.add_task("", total=total)
            self.bar.start()
        label = markup.escape(printable(task))
        self.bar.update(self.bar.task_ids[0], description=label, completed=done, total=total)

    def note(self, text: str) -> None:
        self._clear()
        print(printable(text), file=sys.stderr)

    def wrote(self, path: str | PathLike[str]) -> None:
        self._clear()
        print(printable(fspath(path)), flush=True)


def print_json(value: Any) -> None:
    """Print `value` as strict JSON, in which NaN is null."""
    print(json.dumps(_plain(value), indent=2))


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, str | PathLike):
        return printable(fspath(value))
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    """Print `rows` under their keys, numbers to the right. Nothing is cut off or read as markup."""
    names = dict.fromkeys(name for row in rows for name in row)
    columns = [_column(name.replace("_", " "), [row.get(name) for row in rows]) for name in names]
    lines = map(str.rstrip, map("  ".join, zip(*columns, strict=True)))
    while batch := list(islice(lines, _LINES_AT_ONCE)):
        sys.stdout.write("\n".join(batch) + "\n")


def _column(heading: str, values: list[Any]) -> list[str]:
    """The heading and the values, all of one width on the screen."""
    from rich.cells import cell_len

    kinds = set(map(type, values))
    cells = [heading, *_cells(values, kinds)]
    widths = {cell: len(cell) if cell.isascii() else cell_len(cell) for cell in set(cells)}
    widest = max(widths.values())
    align = str.rjust if any(issubclass(kind, int | float) for kind in kinds) else str.ljust
    padded = {cell: align(cell, len(cell) + widest - width) for cell, width in widths.items()}
    return [padded[cell] for cell in cells]


def _cells(values: list[Any], kinds: set[type]) -> Iterator[str]:
    """Each value as text. In a long table most values recur, and plain ones are formatted once."""
    if kinds <= {int, float, str, type(None)}:
        return map(lru_cache(maxsize=None, typed=True)(_cell), values)
    return map(_cell, values)


def print_report(report: Mapping[str, Any], *, as_json: bool = False, indent: str = "") -> None:
    """Print a job's result: plain values as lines, and lists of dicts as tables."""
    if as_json:
        print_json(report)
        return
    for name, value in report.items():
        label = f"{indent}{printable(str(name)).replace('_', ' ')}:"
        if value is None or (isinstance(value, Mapping | list | str) and not value):
            continue
        if isinstance(value, Mapping):
            print(label)
            print_report(value, indent=indent + "  ")
        elif isinstance(value, list) and all(isinstance(row, Mapping) for row in value):
            print(f"\n{label}")
            print_table(value)
        else:
            print(label, _cell(value))


def _cell(value: Any) -> str:
    if type(value) is int:
        return str(value)
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return "-" if math.isnan(value) else f"{round(value, 3):.10g}"
    return "-" if value is None else printable(str(value))
