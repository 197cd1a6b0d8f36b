"""How every benchmark measures and prints."""

import csv
import json
import os
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
DESCANT = str(Path(sys.executable).with_name("descant"))
IMPORT_TORCH = [sys.executable, "-c", "import torch"]


def data_files(*folders, split=None):
    """The MIDI files under `folders` of the data, of one split or of all."""
    with open(DATA / "MANIFEST.csv", encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["file"].startswith(folders)]
    return [DATA / row["file"] for row in rows if split in (None, row["split"])]


def race(*jobs, rounds=3):
    """The best wall time of each job in seconds. They take turns, so that load hits all alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(rounds):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def usage(*command):
    """Run `command` to its end. Returns its CPU seconds and its peak memory in MB."""
    # Through a small parent, because a child starts with its parent's peak as its own.
    meter = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN);"
        "print(used.ru_utime + used.ru_stime, used.ru_maxrss)"
    )
    arguments = [sys.executable, "-S", "-c", meter, *map(os.fspath, command)]
    done = subprocess.run(arguments, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    seconds, peak = map(float, done.stdout.split())
    return seconds, peak / (2**20 if sys.platform == "darwin" else 2**10)


def process(*command):
    """A job that runs `command` to its end, and returns its peak memory in MB."""
    return lambda: usage(*command)[1]


@contextmanager
def studio_server(folder):
    """A running `descant studio`, and its address."""
    command = [DESCANT, "studio", folder, "--port", "0", "--no-browser"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server, next(word for word in server.stderr.readline().split() if "://" in word)
        finally:
            server.kill()


def call(address, path, body=None):
    """The studio's answer to one request of its page."""
    data = body and json.dumps(body).encode()
    root, _, token = address.partition("?token=")
    headers = {"content-type": "application/json", "authorization": f"Bearer {token}"}
    with urllib.request.urlopen(urllib.request.Request(f"{root}api/{path}", data, headers)) as r:
        return r.read() if path == "sound" else json.load(r)


def finish(address, status):
    """The result of the studio's task that has this status."""
    while status["state"] == "running":
        status = call(address, f"tasks/{status['id']}?wait=5")
    if status["state"] != "done":
        raise RuntimeError(status["error"])
    return status["result"]


def compare(job, ours, peer, theirs, target=None):
    """Print a row of the table: our seconds beside a peer's, and the ratio aimed for."""
    ratio = theirs / ours
    aim = f"{target:g}×{'' if ratio >= target else ', missed'}" if target else ""
    print(f"| {job} | {ours:.3g} s | {peer}: {theirs:.3g} s | {ratio:.3g}× | {aim} |", flush=True)


def figure(job, value, target=""):
    """Print a row that has no peer, such as peak memory."""
    print(f"| {job} | {value} | | | {target} |", flush=True)
