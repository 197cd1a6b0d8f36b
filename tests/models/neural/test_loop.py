import json
import os
import runpy
import socket
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from descant import DescantError, DescantWarning
from descant.models import model_file
from descant.models.neural.runtime import Session

pytest.importorskip("accelerate")
onnx = pytest.importorskip("onnx")

SCRIPT = str(Path(__file__).with_name("counting.py"))
train = runpy.run_path(SCRIPT)["train"]


def counts(graph):
    return Session(graph)(numbers=np.arange(5))[0].argmax(1).tolist() == [1, 2, 3, 4, 0]


def same_weights(one, other):
    return all(np.array_equal(one.arrays[name], other.arrays[name]) for name in one.arrays)


def test_it_learns_and_the_graph_runs_whole_and_in_eight_bits():
    from descant.models.neural.export import quantised

    graph = train(steps=40).graphs["count"]
    assert counts(graph) and counts(quantised(graph))


def test_a_seed_repeats_a_run():
    assert same_weights(train(steps=5), train(steps=5))
    assert not same_weights(train(steps=5), train(steps=5, seed=2))


def test_it_stops_early_and_keeps_the_best_weights():
    figures = train(steps=200, skip=2, patience=2).figures
    assert [row["step"] for row in figures["history"]] == [10, 20, 30]
    assert (figures["steps"], figures["validation_loss"]) == (10, figures["history"][0]["valid"])


def test_the_time_budget_ends_it(monkeypatch):
    clock = iter(np.arange(0, 1000, 0.5).tolist())
    monkeypatch.setattr(
        "descant.models.neural.loop.time", type("T", (), {"monotonic": clock.__next__})
    )
    assert 1 <= train(minutes=1, patience=99).figures["minutes"] < 1.03


def test_a_killed_run_resumes_to_the_same_weights(tmp_path):
    options = {"steps": 40, "checkpoints": str(tmp_path / "checkpoints")}
    command = [sys.executable, SCRIPT, tmp_path, json.dumps(options)]
    assert subprocess.run(command, env=os.environ | {"KILL_AT": "52"}).returncode == -9
    state = tmp_path / "checkpoints" / "state.checkpoint"
    assert {Path(name).suffix for name in zipfile.ZipFile(state).namelist()} == {".json", ".npy"}
    earlier = model_file.read(state).settings["history"]
    with pytest.raises(DescantError, match="other pieces or options"):
        train(**options, skip=2)
    resumed = train(**options)
    assert resumed.figures["history"][:10] == earlier
    assert same_weights(resumed, train(steps=40))


def test_kept_checkpoints_are_models_and_the_plot_is_drawn(tmp_path):
    train(steps=2, checkpoints=str(tmp_path), keep=True, plot=str(tmp_path / "loss.svg"))
    kept = [model_file.read(path) for path in sorted(tmp_path.glob("*.descant"))]
    assert [content.figures["steps"] for content in kept] == [1, 2]
    assert Session(kept[0].graphs["count"])(numbers=np.arange(3))[0].shape == (3, 5)
    assert "validation" in (tmp_path / "loss.svg").read_text()


def test_fine_tuning_never_ends_worse_than_it_began():
    parent = train(steps=10)
    with pytest.warns(DescantWarning, match="whose weights stay"):
        assert same_weights(parent, train(steps=10, skip=2, parent=parent))


def test_two_processes_under_torchrun_share_one_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = (
        f"-m torch.distributed.run --nproc-per-node 2 --master-addr 127.0.0.1 --master-port {port}"
    )
    options = json.dumps({"steps": 40, "checkpoints": str(tmp_path / "checkpoints")})
    subprocess.run([sys.executable, *launch.split(), SCRIPT, tmp_path, options], check=True)
    first, second = (model_file.read(tmp_path / f"{rank}.descant") for rank in (0, 1))
    assert same_weights(first, second) and counts(first.graphs["count"])
    assert not same_weights(first, train(steps=40))  # each drew batches of its own


@pytest.mark.parametrize(
    ("options", "message"), [({"keep": True}, "--checkpoints"), ({"plot": "loss.txt"}, "--plot")]
)
def test_bad_options_fail_before_training(options, message):
    with pytest.raises(DescantError, match=message):
        train(**options)


def test_a_graph_that_points_outside_its_file_is_refused(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = onnx.load_from_string(train(steps=1).graphs["count"])
    onnx.save(graph, "graph.onnx", save_as_external_data=True, location="data", size_threshold=0)
    with pytest.raises(DescantError, match="points outside"):
        Session(Path("graph.onnx").read_bytes())


def test_a_kept_checkpoint_does_not_replace_a_users_file(tmp_path):
    (mine := tmp_path / "step-0000002.descant").write_text("mine")

    with pytest.warns(match="so it stays"):
        train(steps=2, checkpoints=str(tmp_path), keep=True)

    assert mine.read_bytes() == b"mine"
    assert (tmp_path / "step-0000002-2.descant").exists()
