import multiprocessing
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count, islice

import pytest

from descant import DescantError, DescantWarning
from descant.corpus.executor import mapped
from descant.errors import warn
from descant.score import parse_key


def test_a_script_without_a_main_guard_runs_once(tmp_path):
    (tmp_path / "script.py").write_text(
        "import os\n"
        "from descant.corpus.executor import mapped\n"
        "found = list(mapped(lambda n: (n, os.getpid()), range(9), jobs=2, batch=2))\n"
        "print([n for n, pid in found if pid != os.getpid()])\n"
    )

    done = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, text=True)

    assert (done.stdout, done.stderr) == (f"{list(range(9))}\n", "")


def test_threads_can_each_have_a_pool_and_items_are_drawn_as_needed():
    def first_five(start):
        return list(islice(mapped(abs, count(start), jobs=2), 5))

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(first_five, [0, -4])) == [[0, 1, 2, 3, 4], [4, 3, 2, 1, 0]]


@pytest.mark.parametrize("jobs", [1, 2])
def test_warnings_and_errors_reach_the_caller(jobs):
    with pytest.warns(DescantWarning, match="careful"):
        list(mapped(warn, ["careful"], jobs=jobs))
    with pytest.raises(DescantError, match='"H" is not a major or minor key'):
        list(mapped(parse_key, ["C", "H"], jobs=jobs))


@pytest.mark.filterwarnings("error")
def test_ctrl_c_does_not_wait_for_the_items_under_way():
    def items():
        yield from [0, *[10**6] * 7]  # more than the pool hands out at once
        time.sleep(0.2)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        list(mapped(time.sleep, items(), jobs=2))

    assert not multiprocessing.active_children()


def test_ctrl_c_while_the_workers_start_prints_nothing(tmp_path):
    # Each worker sends Ctrl-C to the whole group from its start-up, before any of Descant runs.
    (tmp_path / "sitecustomize.py").write_text(
        "import os, signal, sys\n"
        "if '--process-name' in sys.orig_argv: os.killpg(0, signal.SIGINT)\n"
    )
    script = (
        "import signal, time\n"
        "from descant.corpus.executor import mapped\n"
        "def once(*_): signal.signal(2, lambda *_: None); raise KeyboardInterrupt\n"
        "signal.signal(2, once)\n"
        "try: list(mapped(time.sleep, [60, 60], jobs=2))\n"
        "except KeyboardInterrupt: print('stopped')\n"
    )
    path = os.pathsep.join([str(tmp_path), *sys.path])

    result = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"PYTHONPATH": path},
        start_new_session=True,
        capture_output=True,
        text=True,
        timeout=50,
    )

    assert (result.stdout, result.stderr) == ("stopped\n", "")
