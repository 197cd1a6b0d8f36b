"""Running calls on a Dask cluster."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from descant import __version__, limits
from descant.errors import DescantError, require, warn

Workers = tuple[Callable[[Callable[[], Any]], Any], Callable[[], int]]
"""A function that starts a call and returns its future, and one that counts the workers."""


@contextmanager
def connected(address: str) -> Iterator[Workers]:
    """The workers of the scheduler at `address`. Leaving the block cancels what still runs."""
    distributed = require("distributed", "cluster", "--scheduler")
    import dask
    from distributed.protocol.pickle import dumps

    try:
        client = distributed.Client(
            address, timeout=limits.SCHEDULER_SILENCE_SECONDS, set_as_default=False
        )
    except (OSError, ValueError) as error:
        raise DescantError(
            f"cannot reach a Dask scheduler at {address}: {error}. Check the address."
        ) from error
    lost = DescantError(
        f"the cluster at {address} gave up on the job, or was lost. See its log, and run it again."
    )

    # The scheduler unpickles every task. This function travels as code and its call as bytes, so
    # it needs no Descant. Each task checks the version, since workers come and go.
    def descant_task(version: str, call: bytes) -> Any:
        import pickle

        import descant

        if descant.__version__ != version:
            raise ImportError(f"it has {descant.__version__}")
        return pickle.loads(call)()

    def submit(call: Callable[[], Any]) -> Any:
        # Dask would have large data scattered, but that is lost with the worker that holds it.
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 TB"}):
            return client.submit(descant_task, __version__, dumps(call), pure=False)

    @lru_cache(maxsize=1)
    def threads(_second: int) -> int:
        try:
            return sum(client.nthreads().values())
        except OSError as error:
            raise lost from error

    with _logger_disabled("distributed.client"), client:
        if not threads(0):
            warn(f"the scheduler at {address} has no workers yet. The job waits for one.")
        try:
            yield submit, lambda: max(threads(int(time.monotonic())), 2)
        except ImportError as error:
            raise DescantError(
                f"a worker at {address} cannot run Descant {__version__}: {error}. "
                "Install that version on each one."
            ) from error
        except Exception as error:
            ended = isinstance(error, distributed.KilledWorker | distributed.CancelledError)
            if error is not lost and (ended or client.status != "running"):
                raise lost from error
            raise


@contextmanager
def _logger_disabled(name: str) -> Iterator[None]:
    """Silence a logger. The client's prints a traceback for a lost scheduler, beside raising."""
    logger = logging.getLogger(name)
    was, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was
