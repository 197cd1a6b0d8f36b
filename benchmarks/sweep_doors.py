"""The ways to a feature: library, command, studio and peer.

Each is a context that gives a function of an input and its size, which does the job once and
returns its CPU seconds and the peak memory in MB. Library, studio and peer keep one fresh process
for a feature's three sizes, so their peak includes the smaller ones.
"""

import keyword
import multiprocessing
import os
import resource
import shlex
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from itertools import cycle, pairwise
from pathlib import Path

import psutil
from harness import DESCANT, call, finish, studio_server, usage

import descant


def _words(feature, source, size, folder):
    words = [{"IN": source, "N": str(size)}.get(w, w) for w in shlex.split(feature.command)]
    return [f"{folder}/{w}" if flag == "-o" else w for flag, w in pairwise(["", *words])]


def _as_call(words):
    """The verb, arguments and options of the library's call for a command."""
    arguments, options = [], {}
    for before, word in pairwise(words):
        if before == "-o":
            options["output"] = [options["output"], word] if "output" in options else word
        elif word.startswith("--"):
            options[_python_name(word[2:])] = True
        elif before.startswith("--") and word != "-o":
            options[_python_name(before[2:])] = int(word) if word.isdecimal() else word
        elif word != "-o":
            arguments.append(word)
    return _python_name(words[0]), arguments, options


def _python_name(word):
    return word.replace("-", "_") + "_" * keyword.iskeyword(word)


def _call_library(words):
    verb, arguments, options = _as_call(words)
    getattr(descant, verb)(*arguments, **options)


def _peak(pid):
    """Linux's count for this program alone: `getrusage` begins at the peak of its parent."""
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 2**10


def _timed(job, *arguments):
    def spent():
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the peers' progress bars, and all warnings
    start = spent()
    job(*arguments)
    seconds = spent() - start
    return seconds, max(
        _peak("self"), resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**10
    )


def _fresh_process():
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))


@contextmanager
def library(feature):
    def once(source, size, folder):
        return pool.submit(_timed, _call_library, _words(feature, source, size, folder)).result()

    with _fresh_process() as pool:
        yield once


@contextmanager
def command(feature):
    yield lambda *case: usage(DESCANT, *_words(feature, *case))


@contextmanager
def peer(feature):
    def once(source, size, folder):
        output = _as_call(_words(feature, source, size, folder))[2].get("output", "")
        return pool.submit(_timed, feature.peer[1], source, Path(output)).result()

    with _fresh_process() as pool:
        yield once


@contextmanager
def studio(feature):
    def spent():
        family = [parent, *parent.children(recursive=True)]
        times = [each.cpu_times() for each in family]
        return sum(sum(each[:4]) for each in times), max(_peak(each.pid) for each in family)

    def once(source, size, folder):
        song = source and call(address, "open", {"name": source})["song"]
        path, body = _request(feature, source, song, _words(feature, source, size, folder))
        start = spent()[0]
        answer = call(address, path, body)
        if path == "tasks":
            finish(address, answer)
        seconds, peak = spent()
        return seconds - start, peak

    with studio_server(".") as (server, address):
        parent = psutil.Process(server.pid)
        yield once


def _request(feature, source, song, words):
    """The address and body with which the page asks for `feature`."""
    bar = 4 * song["ticks_per_quarter"] if song else 0
    plain = {
        "open": {"name": source},
        "save": {"song": song, "mixer": []},
        "sound": {"song": song, "start": 4 * bar, "end": 5 * bar},
        "check": {"song": song},
    }
    if feature.studio in plain:
        return feature.studio, plain[feature.studio]
    verb, arguments, options = _as_call(words)
    order = {"action": verb.rstrip("_"), "song": song, "suffix": Path(options.pop("output")).suffix}
    if feature.studio == "export":
        order["action"] = "export"
    elif feature.studio == "sing":
        tune, words = song["tracks"][0], cycle(options.pop("lyrics").split())
        tune["lyrics"] = [[note[0], word] for note, word in zip(tune["notes"], words, strict=False)]
    else:
        usual = {"generate": arguments[0], "harmonize": "chorale"}.get(verb, "transformer")
        order |= {"model": options.pop("model", usual), "span": options.pop("span", None)}
        if "track" in options:
            order["tracks"] = [options.pop("track")]
    return "tasks", order | {"options": options}
