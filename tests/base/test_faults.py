"""Long jobs that are killed, stopped, out of room or given a place that cannot be written."""

import ctypes
import os
import signal
import subprocess
import sys

import pytest

import descant
from descant import files

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's signals and limits")

# The command, which meets a fault as it reports the step `done` of a task.
FAULTY = """
import os, resource, signal, sys
from descant import cli
fault, name, at = (sys.argv.pop(1) for _ in range(3))
def step(self, task, done, total):
    if task.startswith(name) and done >= int(at):
        if fault.startswith("SIG"):
            os.kill(os.getpid(), getattr(signal, fault))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN if fault == "full" else signal.SIG_DFL)
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.dont_write_bytecode = True
cli.Terminal.step = step
cli.main()
"""
STATUS = {"SIGINT": 130, "SIGTERM": 143, "SIGKILL": -9, "full": 1, "killed writing": -25}
SERIES = {
    "generate": ("Writing", "generate --bars 2 -o é/a.mid -o é/a.wav"),
    "remix": ("Remixing", "remix songs -o é/a.mid"),
    "continue": ("Takes", "continue songs/1.mid --bars 1 --model riff -o é/a.mid"),
}
EVOLVE = "evolve --population 4 --generations 0 --count 1 --bars 2 --jobs 1 --seed 1 -o é"


@pytest.fixture
def songs(tmp_path):
    for seed in (1, 2):
        descant.generate(bars=4, seed=seed, output=tmp_path / "songs" / f"{seed}.mid")


@pytest.fixture
def faulty(tmp_path, tmp_path_factory):
    def run(fault, task, done, command):
        scratch = tmp_path_factory.mktemp("scratch")
        result = subprocess.run(
            [sys.executable, "-c", FAULTY, fault, task, str(done), *command.split()],
            cwd=tmp_path,
            env=os.environ | {"TMPDIR": str(scratch)},
            capture_output=True,
            text=True,
        )
        assert (result.returncode, "Traceback" in result.stderr) == (STATUS[fault], False), result
        assert not list(scratch.glob("descant-*"))
        return result.stderr

    return run


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


@pytest.mark.parametrize(
    ("job", "fault"),
    [*(("generate", fault) for fault in STATUS), ("remix", "SIGKILL"), ("continue", "full")],
)
def test_a_series_keeps_its_whole_files_and_resumes(cli, songs, faulty, tmp_path, job, fault):
    task, command = SERIES[job]
    command += " --count 2 --seed 5"
    assert cli(*command.replace("é", "whole").split()).status == 0
    whole = contents(tmp_path / "whole")

    said = faulty(fault, task, 1, command)

    assert contents(tmp_path / "é") == {n: data for n, data in whole.items() if "-01" in n}
    assert STATUS[fault] < 0 or ("1 of 2 are written" in said and "--seed 5 --resume" in said)
    resumed = cli(*command.split(), "--resume")
    assert {word for word in resumed.out.split() if "é" in word} == {
        f"é/{name}" for name in whole if "-02" in name
    }
    assert contents(tmp_path / "é") == whole


@pytest.mark.parametrize("fault", ["SIGINT", "full", "killed writing"])
@pytest.mark.parametrize("suffix", [".ogg", ".wav"])
def test_a_stopped_conversion_leaves_the_earlier_file(songs, faulty, tmp_path, fault, suffix):
    (tmp_path / f"a{suffix}").write_bytes(b"earlier")
    said = faulty(fault, "Rendering", 1, f"convert songs/1.mid -o a{suffix}")
    assert contents(tmp_path) == {f"a{suffix}": b"earlier"}
    assert fault != "full" or f"error: cannot write a{suffix}" in said


@pytest.mark.parametrize(
    ("fault", "task", "done"),
    [("SIGINT", "Generation", 2), ("full", "Generation", 2), ("killed writing", "Writing", 0)],
)
def test_an_evolution_resumes(cli, faulty, tmp_path, fault, task, done):
    faulty(fault, task, done, EVOLVE)
    records = ".evolve.sqlite", ".descant-checksums"
    assert not [name for name in contents(tmp_path / "é") if not name.startswith(records)]

    resumed = cli(*EVOLVE.split())

    assert (resumed.status, f"going on from {done or 4} songs" in resumed.err) == (0, True)
    assert len(contents(tmp_path / "é" / "songs")) == 4


def test_training_that_fills_the_disk_leaves_the_earlier_model(songs, faulty, tmp_path):
    (tmp_path / "a.descant").write_bytes(b"earlier")
    said = faulty("full", "Reading", 1, "train hmm songs -o a.descant")
    assert "error: cannot write a.descant: File too large. Make room" in said
    assert contents(tmp_path) == {"a.descant": b"earlier"}


@pytest.mark.parametrize("fault", ["SIGINT", "full"])
def test_a_network_resumes_from_its_last_whole_checkpoint(cli, songs, faulty, tmp_path, fault):
    pytest.importorskip("torch")
    command = "train riff songs --preset 5 --steps 4 --batch-size 2 -o a.descant"
    faulty(fault, "Training", 60, command)
    assert not contents(tmp_path)
    assert list(contents(tmp_path / "a.descant.checkpoints")) == ["state.checkpoint"]

    assert "resuming from step 2" in cli(*command.split()).err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.descant", "songs"]


def test_an_unwritable_output_is_refused_before_the_work(songs, tmp_path):
    (tmp_path / "shut").mkdir(0o555)
    (tmp_path / "b-02.mid").touch(0o444)
    commands = [
        "generate -o a.mid -o shut/a.mid",
        "generate --count 2 -o b.mid",
        f"generate -o new/{'a' * 300}.mid",
        "generate -o songs/1.mid/a.mid",
        "remix songs -o shut/new/a.mid",
        "redo songs/1.mid --span 1 -o shut/a.mid",
        "harmonize songs/1.mid -o shut/a.mid",
        "convert songs/1.mid -o a.mid -o shut/a.ogg",
        "encode songs --as remi --learn-bpe 5 -o shut/a.json",
        "evaluate songs -o shut/a.png",
        "evolve -o shut",
        "train hmm songs -o shut/a.descant",
        "train riff songs -o a.descant --plot shut/a.png",
        "train riff songs -o a.descant --checkpoints shut",
    ]
    code = "import sys, descant.cli as c; c.Terminal.step = None\n"  # so that any work fails
    code += "for command in sys.argv[1:]: c.run(command.split())"
    before = sorted(tmp_path.rglob("*"))

    result = subprocess.run(
        [sys.executable, "-c", code, *commands],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        # Root has to heed permissions too: PR_CAPBSET_DROP of CAP_DAC_OVERRIDE.
        preexec_fn=lambda: ctypes.CDLL(None).prctl(24, 1, 0, 0, 0),
    )

    assert [line[:20] for line in result.stderr.splitlines()] == ["error: cannot write "] * 14
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.parametrize("nameless", [True, False], ids=["Linux", "elsewhere"])
def test_a_file_is_replaced_whole_and_keeps_its_permissions(tmp_path, monkeypatch, nameless):
    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE")
    (path := tmp_path / "a").touch(0o600)
    files.write_bytes(path, b"earlier")
    for target in (path, tmp_path / "new" / "a"):
        with pytest.raises(descant.DescantError, match="No space"), files.atomic(target) as part:
            part.write_text("half")
            raise OSError(28, "No space left on device")
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "earlier")
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_pipe_is_never_replaced(cli, tmp_path):
    os.mkfifo(tmp_path / "a.mid")
    assert "no ordinary file" in cli("generate", "-o", "a.mid").err


def test_a_job_under_nohup_outlives_its_terminal(tmp_path):
    command = ["SIGHUP", "Writing", "1", "generate", "--bars", "1", "-o", "a.mid"]
    subprocess.run(
        [sys.executable, "-c", FAULTY, *command],
        cwd=tmp_path,
        capture_output=True,
        check=True,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN),
    )
    assert descant.read(tmp_path / "a.mid").bars == 1
