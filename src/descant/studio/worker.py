"""A process that runs one task at a time, so that no job can hold up the server.

It reads orders from stdin and answers on stdout, a line of JSON each, and ends when stdin closes.
Its argument names the folder for a task's scratch files, which the server removes after a kill.
"""

import json
import os
import queue
import re
import shutil
import sys
import tempfile
import threading
import time
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TextIO

from descant import files, progress
from descant.errors import DescantError, DescantWarning
from descant.studio import actions, forms, unfinished
from descant.studio.folder import Folder
from descant.studio.wording import for_page

_REPORT_SECONDS = 0.1
_POLITENESS = 10


class Cancelled(BaseException):
    """Not an Exception, so that no job takes it for a bad file and goes on."""


class _Reporter(progress.Listener):
    def __init__(self, pipe: TextIO) -> None:
        self.pipe, self.lock = pipe, threading.Lock()
        self.cancelled = threading.Event()
        self.last = 0.0
        self.action = ""

    def worded(self, message: object) -> str:
        """`message` for the page, which knows a file by its name, not by its scratch folder."""
        places = (sys.argv[1], os.path.join(os.getcwd(), unfinished.PLACE))
        scratch = rf"({'|'.join(map(re.escape, places))})([/\\]\w+)*[/\\]"
        return for_page(re.sub(scratch, "", str(message)), forms.controls(self.action))

    def send(self, **message: Any) -> None:
        with self.lock:
            print(json.dumps(message), file=self.pipe, flush=True)

    def step(self, task: str, done: float, total: float | None) -> None:
        if self.cancelled.is_set():
            raise Cancelled
        if time.monotonic() - self.last > _REPORT_SECONDS:
            self.last = time.monotonic()
            self.send(step=task, share=float(done / total) if total else None)

    def note(self, text: str) -> None:
        self.send(note=self.worded(text))


def _listen(orders: "queue.Queue[dict[str, Any]]", reporter: _Reporter, source: TextIO) -> None:
    for line in source:
        order = json.loads(line)
        if order == "cancel":
            reporter.cancelled.set()
        else:
            reporter.cancelled.clear()
            orders.put(order)
    shutil.rmtree(sys.argv[1], ignore_errors=True)
    os._exit(0)


@contextmanager
def _scratch_folder(path: str) -> Iterator[None]:
    with files.blamed(path):
        os.mkdir(path, 0o700)
    tempfile.tempdir = path
    try:
        yield
    finally:
        shutil.rmtree(path, ignore_errors=True)


def main() -> None:
    """Serve orders, in the studio's folder."""
    # Whatever a library prints or reads must stay out of the pipes.
    reporter, source = _Reporter(open(os.dup(1), "w")), open(os.dup(0))  # noqa: SIM115
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    orders: queue.Queue[dict[str, Any]] = queue.Queue()
    threading.Thread(target=_listen, args=(orders, reporter, source), daemon=True).start()

    def show(message: Warning | str, category: type[Warning], *_: Any, **__: Any) -> None:
        if issubclass(category, DescantWarning):
            reporter.send(warning=reporter.worded(message))

    warnings.simplefilter("always", DescantWarning)
    warnings.showwarning = show
    folder = Folder(".")
    with suppress(DescantError):
        actions.warm_up(folder)
    while True:
        order = orders.get()
        reporter.action = order["action"]
        if order["action"] in actions.LONG and hasattr(os, "nice"):
            os.nice(_POLITENESS)
        try:
            with progress.listening(reporter), _scratch_folder(sys.argv[1]):
                result = actions.run(folder, actions.Order(**order))
            reporter.send(state="done", result=result)
        except Cancelled:
            reporter.send(state="cancelled")
        except DescantError as error:
            reporter.send(state="failed", error=reporter.worded(error))
        except Exception as error:
            traceback.print_exc()
            reporter.send(state="failed", error=f"a bug, with details in the terminal: {error!r}")


if __name__ == "__main__":
    main()
