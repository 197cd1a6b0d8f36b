"""What a job tells while it runs: silent in the library, shown by the command and the studio."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from os import PathLike
from typing import TypeVar

T = TypeVar("T")


class Listener:
    """Hears nothing. A subclass shows what it hears, and may raise to cancel the job."""

    def step(self, task: str, done: float, total: float | None) -> None:
        """`task` has come as far as `done`."""

    def note(self, text: str) -> None:
        """A remark, such as the seed that was drawn."""

    def wrote(self, path: str | PathLike[str]) -> None:
        """A result is in place."""


_listener = ContextVar("listener", default=Listener())  # noqa: B039 (it has no state)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send what every job inside the block tells to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def report(task: str, done: float, total: float | None) -> None:
    """Say how far `task` has come."""
    _listener.get().step(task, done, total)


def note(text: str) -> None:
    """Make a remark that is neither a result nor a warning."""
    _listener.get().note(text)


def wrote(path: str | PathLike[str]) -> None:
    """Say that a result is in place."""
    _listener.get().wrote(path)


def tracked(items: Iterable[T], task: str, total: int | None) -> Iterator[T]:
    """Yield `items`, reporting each as a step of `task`."""
    report(task, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        report(task, done, total)
