"""Runs a parser under atheris (`pip install atheris`), with caps on memory and time.

    python fuzz/midi.py --minutes 10      fuzz for ten minutes of CPU time
    python fuzz/midi.py --replay FILE     run one input, with its traceback

Every input must end in a result or a DescantError. Anything else is a fault: another exception,
a NumPy warning, or passing a cap. The run goes on, saves the smallest input for each place that
fails, and exits with 1 if there was any.
"""

import argparse
import contextlib
import gc
import os
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from types import FunctionType

import atheris

from descant.errors import DescantError

Target = Callable[[bytes], object]


class TooSlow(BaseException):
    """An input used up its time. No `except Exception` in the parser can swallow it."""


def fuzz(
    target: Target,
    seeds: Callable[[], Iterable[bytes | str]],
    *,
    words: Iterable[bytes | str] = (),
    max_bytes: int = 4096,
    seconds: float = 5,
    memory_mib: int = 1024,
    comparisons: bool = True,
) -> None:
    """Call `target` with mutations of what `seeds` makes, into which `words` are spliced.

    One input may take `seconds` of CPU time, and `memory_mib` beyond what the seeds left in use.
    Turn off the tracing of `comparisons` where arrays are compared: atheris leaks each result.
    """
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__)
    parser.add_argument("--minutes", type=float, default=10, help="of CPU time")
    parser.add_argument("--folder", type=Path, help="for faults and the corpus; reuse it to go on")
    parser.add_argument("--replay", type=Path, help="run this one input")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    warnings.simplefilter("error", RuntimeWarning)
    if options.replay:
        target(options.replay.read_bytes())
        return

    folder = options.folder or Path(tempfile.mkdtemp(prefix="fuzz-"))
    (folder / "corpus").mkdir(parents=True, exist_ok=True)
    run = _Run(target, folder, seconds)
    for number, seed in enumerate(map(_as_bytes, seeds())):
        (folder / "corpus" / f"seed-{number}").write_bytes(seed)
        with contextlib.suppress(Exception):  # only to load what is imported lazily
            target(seed)
    escaped = ("".join(f"\\x{byte:02x}" for byte in _as_bytes(word)) for word in words)
    (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped) or '"0"\n')

    _instrument(comparisons)
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + (memory_mib << 20),) * 2)
    signal.signal(signal.SIGPROF, _too_slow)
    run.stop_at = time.process_time() + 60 * options.minutes
    flags = {
        "max_len": max_bytes, "len_control": 0, "dict": folder / "words", "verbosity": 0,
        "artifact_prefix": f"{folder}/", "rss_limit_mb": 0, "report_slow_units": 10**6,
    }  # fmt: skip
    arguments = [f"-{name}={value}" for name, value in flags.items()]
    atheris.Setup([sys.argv[0], *arguments, str(folder / "corpus")], run.one)
    atheris.Fuzz()


def _as_bytes(seed: bytes | str) -> bytes:
    return seed.encode() if isinstance(seed, str) else seed


def _instrument(comparisons: bool) -> None:
    """Let Descant's own functions, and no others, tell the fuzzer which branches they take."""
    for function in [each for each in gc.get_objects() if type(each) is FunctionType]:
        if f"{os.sep}descant{os.sep}" in function.__code__.co_filename:
            function.__code__ = atheris.patch_code(function.__code__, comparisons, True)


def _too_slow(*_: object) -> None:
    raise TooSlow


class _Run:
    """Counts the inputs, and keeps the smallest for each fault."""

    def __init__(self, target: Target, folder: Path, seconds: float) -> None:
        self.target, self.folder, self.seconds = target, folder, seconds
        self.stop_at = 0.0
        self.inputs = self.refused = 0
        self.smallest: dict[str, int] = {}

    def one(self, data: bytes) -> None:
        self.inputs += 1
        try:
            signal.setitimer(signal.ITIMER_PROF, self.seconds)
            try:
                self.target(data)
            finally:
                signal.setitimer(signal.ITIMER_PROF, 0)
        except DescantError:
            self.refused += 1
        except (Exception, TooSlow) as error:
            self._keep(error, data)
        if time.process_time() > self.stop_at:
            counts = f"{self.inputs:,} inputs, {self.refused:,} refused"
            print(f"{counts}, {len(self.smallest)} faults. See {self.folder}", flush=True)
            os._exit(bool(self.smallest))  # libFuzzer takes any other way out for a crash

    def _keep(self, error: BaseException, data: bytes) -> None:
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename != __file__]
        ours = [frame for frame in frames if f"{os.sep}descant{os.sep}" in frame.filename]
        frame = (ours or frames)[-1]
        fault = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
        if fault not in self.smallest:
            print(f"{self.folder / fault}: {str(error)[:200]!r} from {data[:80]!r}", flush=True)
        if len(data) < self.smallest.get(fault, sys.maxsize):
            self.smallest[fault] = len(data)
            (self.folder / fault).write_bytes(data)
            (self.folder / f"{fault}.txt").write_text("".join(traceback.format_exception(error)))
