"""`prepare` killed, interrupted, out of room or locked out, and its result damaged."""

import json
import shutil
import signal
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import descant
from descant import DescantError, progress
from descant.corpus import Dataset, items, read_pieces, summary, writing

resource = pytest.importorskip("resource", reason="needs a POSIX system")

TWENTY = [f"{number:02}.mid" for number in range(20)]


@pytest.fixture(autouse=True)
def no_picture(monkeypatch):
    monkeypatch.setattr(summary, "picture", lambda _: b"")


def contents(folder, *, journal=True):
    paths = [path for path in folder.rglob("*") if journal or "journal" not in path.name]
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in paths}


@contextmanager
def at_step(stage, action):
    """Call `action` when `stage` has done its twelfth piece."""

    class Listener(progress.Listener):
        def step(self, task, done, total):
            if (task, done) == (stage, 12):
                action()

    with progress.listening(Listener()):
        yield


@contextmanager
def small_disk():
    """Yield a call after which no file can grow past 500 bytes."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    try:
        yield lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (500, usual[1]))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


@pytest.fixture
def earlier(heap, tmp_path):
    """A prepared folder, whose pieces another seed deals differently."""
    descant.prepare(heap(*TWENTY), out := tmp_path / "données prêtes", as_="remi", seed=1, jobs=1)
    return out


def assert_resumes(out):
    for folder in (out, out.with_name("unbroken")):
        descant.prepare(out.with_name("heap"), folder, as_="remi", augment=1, jobs=1)
    assert contents(out) == contents(out.with_name("unbroken"))


KILLED = """
import os, signal, sys, descant
from descant import progress
from descant.corpus import journal, summary
journal._SAVE_SECONDS, summary.picture = 0, lambda _: b""

class Killer(progress.Listener):
    def step(self, task, done, total):
        if task == sys.argv[1] and done == 12:
            os.kill(os.getpid(), signal.SIGKILL)

with progress.listening(Killer()):
    descant.prepare("heap", sys.argv[2], as_="remi", augment=1, jobs=1)
"""


@pytest.mark.parametrize(("stage", "left"), [("Reading", 8), ("Augmenting", 0), ("Writing", 0)])
def test_a_killed_run_resumes_to_the_same_result(heap, song, tmp_path, monkeypatch, stage, left):
    folder, out = heap(*TWENTY), tmp_path / "out"
    killed = subprocess.run([sys.executable, "-c", KILLED, stage, out], cwd=tmp_path)
    assert killed.returncode == -signal.SIGKILL
    with pytest.raises(DescantError, match="has not finished"):
        list(read_pieces(out))
    descant.write(song(99), folder / "00.mid")
    descant.prepare(folder, tmp_path / "whole", as_="remi", augment=1, jobs=1)
    process_filed, process_file = [], items.process_file
    monkeypatch.setattr(
        items, "process_file", lambda t, **k: process_filed.append(t) or process_file(t, **k)
    )

    descant.prepare(folder, out, as_="remi", augment=1, jobs=1)

    assert len(process_filed) == left + 1  # and the file that has changed
    assert contents(out) == contents(tmp_path / "whole")


def test_a_second_run_at_the_same_time_is_refused(song, tmp_path):
    class Rival(progress.Listener):
        refusals = 0

        def step(self, task, done, total):
            with pytest.raises(DescantError, match="another prepare"):
                descant.prepare(song(1), tmp_path)
            self.refusals += 1

    with progress.listening(rival := Rival()):
        descant.prepare(song(0), tmp_path)

    assert rival.refusals
    assert [score.tracks for score in descant.read_all(tmp_path)] == [song(0).tracks]


def test_a_kill_leaves_the_earlier_result_whole(earlier, tmp_path):
    before = contents(earlier)

    subprocess.run([sys.executable, "-c", KILLED, "Writing", earlier], cwd=tmp_path)

    assert before.items() < contents(earlier).items()
    assert len(list(read_pieces(earlier))) == 20
    assert_resumes(earlier)


@pytest.mark.parametrize("stage", ["Reading", "Augmenting", "Writing"])
@pytest.mark.parametrize("mishap", ["Ctrl-C", "full disk"])
def test_a_stopped_run_leaves_only_its_journal(earlier, tmp_path, stage, mishap):
    before = contents(earlier)

    with small_disk() as fill, pytest.raises((KeyboardInterrupt, DescantError)) as raised:
        action = fill if mishap == "full disk" else partial(signal.default_int_handler, 2, None)
        with at_step(stage, action):
            descant.prepare(tmp_path / "heap", earlier, as_="remi", augment=1, jobs=1)

    assert ("Make room" in str(raised.value)) == (mishap == "full disk")
    assert contents(earlier, journal=False) == before
    assert_resumes(earlier)


def test_ctrl_c_while_the_files_move_in_leaves_the_new_result(earlier, tmp_path, monkeypatch):
    def interrupted(*_):
        monkeypatch.setattr(writing, "_merge", merge)
        raise KeyboardInterrupt

    merge = writing._merge
    monkeypatch.setattr(writing, "_merge", interrupted)
    with pytest.raises(KeyboardInterrupt):
        descant.prepare(tmp_path / "heap", earlier, as_="remi", jobs=1)

    descant.prepare(tmp_path / "heap", tmp_path / "unbroken", as_="remi", jobs=1)
    assert contents(earlier, journal=False) == contents(tmp_path / "unbroken")


def test_a_full_disk_is_not_taken_for_a_bad_archive(heap, tmp_path):
    folder = heap("a.mid")
    shutil.make_archive(folder / "more", "zip", heap("b.mid", folder="other"))

    with small_disk() as fill, pytest.raises(DescantError, match=r"more\.zip.*Make room"):
        fill()
        list(read_pieces(folder))


def test_a_full_disk_is_not_taken_for_a_bad_link(site, song):
    descant.write(song(0), site.root / "a.mid")
    descant.write(song(1, notes=2), site.root / "small.mid")
    (site.root / "index.html").write_text('<a href="small.mid"><a href="a.mid">')

    with small_disk() as fill, pytest.raises(DescantError, match="Make room"):
        fill()
        list(read_pieces(site.url))


LOCKED_OUT = """
import os, sys, descant
prepare = descant.prepare
if os.getuid() == 0:  # whom nothing is read-only to
    os.setuid(65534)
try:
    prepare("heap", sys.argv[1])
except descant.DescantError as error:
    print(error)
"""


@pytest.mark.parametrize(
    ("locked", "output", "cause"),
    [
        ("out", "out", "out: it is read-only"),
        ("out/scores/test", "out", "test: it is read-only"),
        (".", "new", "new: Permission denied"),
    ],
)
def test_a_read_only_output_is_refused_and_stays_whole(earlier, locked, output, cause):
    with tempfile.TemporaryDirectory() as name:  # which, unlike tmp_path, others can reach
        shutil.copytree(earlier.with_name("heap"), Path(name, "heap"))
        shutil.copytree(earlier, Path(name, "out"))
        for path in (Path(name), *Path(name).rglob("*")):
            path.chmod(0o555 if path == Path(name, locked) else 0o777)
        before = contents(Path(name))

        command = [sys.executable, "-c", LOCKED_OUT, output]
        done = subprocess.run(command, cwd=name, capture_output=True, text=True)

        assert cause in done.stdout
        assert contents(Path(name)) == before


def edited(**changes):
    def edit(path):
        card = json.loads(path.read_text())
        (card if changes.keys() <= card.keys() else card["pieces"][0]).update(changes)
        path.write_text(json.dumps(card))

    return edit


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:900]),
        lambda path: path.write_text("[" * 100_000),
        edited(pieces=None),
        edited(split="held"),
        edited(style=["rock"]),
        edited(score="../heap/00.mid"),
        edited(shard="../other.npy"),
        edited(offset=-1),
        edited(shape="long"),
    ],
)
def test_a_damaged_index_is_an_error_and_no_folder_without_splits(earlier, damage):
    damage(earlier / "dataset.json")

    for use in (Dataset, lambda folder: list(read_pieces(folder))):
        with pytest.raises(DescantError, match=r"dataset.json is (damaged|missing).* Delete the"):
            use(earlier)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("dataset.json", edited(encoding={"name": "remi"})),
        ("dataset.json", edited(shape=[2, 2])),
        ("dataset.json", edited(offset=10**9)),
        ("shards/train-0001.npy", Path.unlink),
        ("shards/train-0001.npy", lambda path: path.write_bytes(path.read_bytes()[:-2])),
        ("shards/train-0001.npy", lambda path: path.write_bytes(path.read_bytes()[:30])),
        ("shards/train-0001.npy", lambda path: np.save(path, np.zeros(10**5, np.int16))),
    ],
)
def test_a_data_set_with_damaged_shards_does_not_open(earlier, name, damage):
    damage(earlier / name)

    with pytest.raises(DescantError, match=f"{Path(name).name} is .*damaged"):
        Dataset(earlier)
