"""A parallel map: in this process, in a pool of processes, or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import chain, islice
from operator import length_hint
from typing import Annotated, Any, TypeVar
from weakref import WeakSet

from descant.corpus import cluster
from descant.errors import DescantError, DescantWarning, warn
from descant.options import Help, Jobs, checked

T = TypeVar("T")
R = TypeVar("R")

Scheduler = Annotated[str | None, Help("Address of a Dask scheduler to run on.")]

_TRIAL_SECONDS = 0.3  # of work in this process, from which the rest is estimated
_MIN_POOL_SECONDS = 1.5  # less work than this does not repay starting processes
_catching = threading.RLock()  # `warnings` has one state for all threads


def mapped(
    function: Callable[[T], R],
    items: Iterable[T],
    *,
    jobs: int | None = None,
    scheduler: str | None = None,
    batch: int = 1,
) -> Iterator[R]:
    """Yield `function(item)` for each of `items`, in order, and wherever it ran the same.

    `items` is drawn on as workers become free, `batch` at a time. Without `jobs`, a short job
    stays in this process and a longer one uses every core. The function's errors and its
    `DescantWarning`s reach the caller. A Dask worker may not share this machine's files, and may
    run an item twice.
    """
    jobs, pending = checked("jobs", Jobs, jobs), iter(items)
    if scheduler is not None and jobs is not None:
        raise DescantError("a cluster sets its own number of workers. Give --jobs or --scheduler.")
    if scheduler is None and (jobs or 1) == 1:
        spent = 0.0
        for done, item in enumerate(pending, 1):
            started = time.monotonic()
            result = function(item)
            spent += time.monotonic() - started
            yield result
            ahead = spent / done * length_hint(pending, sys.maxsize)
            worth_it = spent > _TRIAL_SECONDS and ahead > _MIN_POOL_SECONDS
            if jobs is None and worth_it and (jobs := _cores()) > 1:
                break
    batches = iter(lambda: list(islice(pending, batch)), [])
    if (first := next(batches, None)) is None:
        return
    with _pool(jobs or 1) if scheduler is None else cluster.connected(scheduler) as workers:
        submit, count = workers
        running: deque[Any] = deque()
        for each in chain([first], batches):
            running.append(submit(partial(_run, function, each)))
            if len(running) >= 4 * count():
                yield from _results(running.popleft())
        while running:
            yield from _results(running.popleft())


@contextmanager
def caught_warnings() -> Iterator[list[str]]:
    """Yield a list that, once the block has ended, holds its `DescantWarning`s."""
    messages: list[str] = []
    with _catching, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", DescantWarning)
        yield messages
    messages += [str(each.message) for each in caught if each.category is DescantWarning]


def _run(function: Callable[[T], R], items: list[T]) -> tuple[list[R], list[str]]:
    with caught_warnings() as messages:
        return [function(item) for item in items], messages


def _results(future: Any) -> Any:
    results, messages = future.result()
    for message in messages:
        warn(message)
    return results


def _cores() -> int:
    from joblib import cpu_count  # heeds a container's quota

    return int(cpu_count())


@contextmanager
def _pool(workers: int) -> Iterator[cluster.Workers]:
    # Loky starts clean interpreters. The standard pools either fork, which can hang a program
    # with threads, or run the caller's script again.
    from joblib.externals.loky import ProcessPoolExecutor

    one_thread = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    pool = ProcessPoolExecutor(
        workers, initializer=_init_worker, initargs=[os.getpid()], env=one_thread
    )
    futures: WeakSet[Any] = WeakSet()

    def submit(call: Callable[[], Any]) -> Any:
        futures.add(future := pool.submit(call))
        return future

    try:
        with _sigint_deferred():
            submit(os.getpid)  # the first call starts all workers
        yield submit, lambda: workers
    except GeneratorExit:  # the caller has what it wanted
        for future in list(futures):
            future.cancel()
        raise
    except BrokenExecutor as error:
        raise DescantError(
            "a worker process was killed, perhaps for lack of memory. Try fewer --jobs."
        ) from error
    except BaseException:  # such as Ctrl-C, which should not wait for the items under way
        with pool._work_ids.mutex:  # or else loky goes on to look up the work that it dropped
            pool._work_ids.queue.clear()
        pool.shutdown(kill_workers=True)
        raise
    finally:
        pool.shutdown()


@contextmanager
def _sigint_deferred() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends. Processes that it starts have SIGINT blocked.

    A worker cannot ignore the signal itself until it has imported Descant.
    """
    received: list[int] = []

    def deliver() -> None:
        if received:
            signal.raise_signal(signal.SIGINT)

    with ExitStack() as stack:
        stack.callback(deliver)
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, lambda number, _: received.append(number))
            stack.callback(signal.signal, signal.SIGINT, handler)
        if sys.platform != "win32":
            from multiprocessing import resource_tracker

            resource_tracker.ensure_running()  # loky would start it, which unblocks the signal
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            stack.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield


def _init_worker(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end this worker if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.getppid() == parent:
        threading.Thread(target=watch, daemon=True).start()
