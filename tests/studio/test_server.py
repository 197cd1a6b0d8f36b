"""The server's own promises: who may ask, which files it touches, and what it exports."""

import json
import os
import re
import signal
import socket
import sys
import urllib.request

import numpy as np
import pytest

import descant
from descant import audio, files, formats, limits, models
from descant.errors import DescantError
from descant.midi import encode_midi
from descant.options import options_of
from descant.score import Score, Track
from descant.score.document import from_document, to_document
from descant.studio import forms
from descant.studio.folder import Folder

JSON = {"content-type": "application/json"}
TUNE = to_document(Score([Track.of([(0, 480, 60, 80), (480, 960, 64, 80)], program=25)]))


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    root = tmp_path_factory.mktemp("server")
    (root / "music").mkdir()
    descant.write(from_document(TUNE), root / "private.mid")
    descant.write(from_document(TUNE), root / "music" / "own.mid")
    return root


@pytest.fixture(scope="module")
def client(place):
    for module in ("fastapi", "httpx"):
        pytest.importorskip(module)
    from fastapi.testclient import TestClient

    from descant.studio.app import create_app

    with TestClient(
        create_app(place / "music", "secret"),
        base_url="http://127.0.0.1:8440",
        headers={"authorization": "Bearer secret"},
    ) as running:
        yield running


def task(client, action, options=None, **order):
    order = json.dumps({"action": action, "options": options or {}, **order})
    status = client.post("/api/tasks", content=order, headers=JSON).json()
    while status["state"] == "running":
        status = client.get(f"/api/tasks/{status['id']}?wait=5").json()
    return status


def save(client, song=TUNE, **place):
    return client.post("/api/save", json={"song": song, "mixer": [], **place})


def test_without_the_extra_it_says_how_to_install_it(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastapi", None)
    with pytest.raises(DescantError, match="studio extra"):
        descant.studio(".", browser=False)
    assert re.search(r'python\S* -m pip install "fastapi>=.*" "uvicorn', cli("studio").err)


def test_ctrl_c_ends_the_server_and_its_workers(server):
    psutil = pytest.importorskip("psutil")
    with urllib.request.urlopen(server.address) as page:
        assert page.status == 200
    workers = psutil.Process(server.process.pid).children()
    assert [
        c.laddr.ip for c in psutil.Process(server.process.pid).net_connections() if not c.raddr
    ] == ["127.0.0.1"]

    server.process.send_signal(signal.SIGINT)
    status = server.process.wait(60)
    server.start()

    assert workers
    assert (status, [worker for worker in workers if worker.is_running()]) == (0, [])


def test_a_port_in_use_and_a_file_for_a_folder_get_one_line(cli, client, place):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli("studio", "--no-browser", "--port", taken.getsockname()[1])
    assert (result.status, "another --port" in result.err) == (1, True)
    assert "as a folder" in cli("studio", place / "private.mid", "--port", 0, "--no-browser").err


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:9000", "origin": "http://localhost:9000"}, 200),
        ({"host": "studio.example"}, 403),
        ({"host": "127.0.0.1.studio.example"}, 403),
        ({"origin": "http://studio.example"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"authorization": ""}, 401),
        ({"authorization": "Bearer secre"}, 401),
        ({"x-descant-folder": "another"}, 412),
        ({"sec-fetch-site": "cross-site"}, 403),
        ({"content-length": str(limits.UPLOAD_BYTES + 1)}, 413),
    ],
)
def test_only_its_own_page_may_ask(client, headers, status):
    assert client.post("/api/open", json={"name": "own.mid"}, headers=headers).status_code == status


def test_the_page_loads_nothing_from_elsewhere(client):
    page = client.get("/", headers={"sec-fetch-site": "cross-site"})
    assert "Make a song" in page.text
    assert "default-src 'self'" in page.headers["content-security-policy"]


def test_nothing_outside_the_folder_is_read_or_written(client, place):
    (place / "music" / "linked").mkdir()
    os.symlink(place / "private.mid", place / "music" / "linked" / "link.mid")
    before = sorted(place.iterdir())

    for name in ("../private.mid", str(place / "private.mid"), "linked/link.mid"):
        errors = [
            client.post("/api/open", json={"name": name}).json(),
            client.get("/api/file", params={"name": name}).json(),
            task(client, "generate", model=name),
            task(client, "generate", {"pairings": name}, model="band"),
            task(client, "evolve", {"like": name}),
            task(client, "train", model="hmm", inputs=[name]),
        ]
        assert ["outside the studio's folder" in each["error"] for each in errors] == [True] * 6
    assert "outside" in task(client, "train", model="hmm", inputs=["linked"])["error"]
    assert "outside" in save(client, project="../new.descant-project").json()["error"]
    assert "no option" in task(client, "generate", {"output": "../a.mid"}, model="band")["error"]
    assert "link.mid" not in client.get("/api/library").text

    named = {"name": "../../a.mid", "batch": "../.."}
    assert client.post("/api/upload", params=named, content=b"x").json()["name"][:8] == "dropped/"
    exported = task(client, "export", song=TUNE, name="../../a", suffix=".mid")
    assert exported["result"]["file"] == "exports/a.mid"
    assert sorted(place.iterdir()) == before


def test_every_option_that_names_a_file_is_held_to_the_folder():
    offered = [
        f for kinds in forms.catalog()["forms"].values() for fs in kinds.values() for f in fs
    ]
    about_files = re.compile(r"\b(files?|folder|path|address|\.[a-z]{3,7})\b", re.IGNORECASE)
    texts = [f for f in offered if f["type"] == "str" and not f["choices"] and not f["file"]]
    assert texts
    assert {f["name"] for f in texts if about_files.search(f["text"])} == {"style"}


@pytest.mark.parametrize(("action", "kind"), [("start", ""), ("generate", "band")])
def test_a_style_file_is_held_to_the_folder(place, action, kind):
    folder = Folder(place / "music")
    for path in (place / "private.style", place / "music" / "own.style"):
        path.touch()

    own = forms.accepted(folder, action, kind, {"style": "own.style"})

    assert own == {"style": str(folder.root / "own.style")}
    with pytest.raises(DescantError, match="outside the studio's folder"):
        forms.accepted(folder, action, kind, {"style": "../private.style"})


def test_each_models_form_has_its_options():
    for kind, declared in models.declarations("Options").items():
        names = [field["name"] for field in forms.catalog()["forms"]["generate"][kind]]
        assert names == [*(each.name for each in options_of(declared)), "count", "seed"]


def test_a_save_needs_the_latest_revision_and_never_lands_on_a_song(client, place):
    first = save(client, name="Race").json()
    longer = TUNE | {"end_tick": 5000}
    second = save(client, longer, **first).json()

    assert save(client, TUNE | {"end_tick": 9000}, **first).status_code == 409
    assert save(client, longer, **first).json() == second
    assert save(client, name="Race").json()["project"] == "projects/Race 2.descant-project"
    assert "never writes over" in save(client, project="own.mid").json()["error"]

    binned = client.post("/api/discard", json={"project": first["project"]}).json()["project"]
    assert json.loads((place / "music" / binned).read_bytes())["song"]["end_tick"] == 5000
    assert first["project"] not in client.get("/api/library").text
    assert save(client, longer, **second).status_code == 409


def test_a_project_of_format_1_opens(client):
    text = """{"format": "descant-project", "format_version": 1,
      "mixer": [{"mute": true, "solo": false, "volume": 0.5}],
      "song": {"ticks_per_quarter": 96, "tempos": [[0, 90]], "meters": [[0, 3, 4]], "tracks": [
        {"name": "Tune", "program": 73, "notes": [[0, 96, 60, 80]], "lyrics": [[0, "La"]]}]}}"""
    opened = client.post("/api/read?name=a.descant-project", content=text).json()
    score = from_document(opened["song"])
    assert (score.tempo, score.tracks[0].notes.tolist()) == (90, [[0, 96, 60, 80]])
    assert opened["mixer"] == [{"mute": True, "solo": False, "volume": 0.5}]

    for old, new, cause in [
        ('version": 1', 'version": 2', "Update Descant"),
        ("60, 80", "60.5, 80", "whole numbers"),
        ("60, 80", "200, 80", "pitch must be"),
        ('"La"', "7", "lyrics"),
        ("0.5", '"loud"', "mixer"),
        ("]}}", "", "no project file"),
        ("[0, 90]", "[0, 1e-300]", "tempos has a value outside"),
        ("[0, 90]", "[0, Infinity]", "tempos has a value outside"),
        ("[0, 3, 4]", f"[0, {2**62}, 4]", "meters has a value outside"),
        ("0, 96, 60", f"0, {2**62}, 60", "far past"),
        ('"La"', r'"\ud800"', "surrogates"),
        ('"tracks"', '"keys": [[0, 200, false]], "tracks"', "keys has a value outside"),
        ('"tracks"', '"sysex": [[0, "zz"]], "tracks"', "hexadecimal"),
        ('"tracks"', '"recipe": {"seed": NaN}, "tracks"', "not JSON compliant"),
    ]:
        answer = client.post("/api/read?name=a.descant-project", content=text.replace(old, new))
        assert cause in answer.json()["error"]


def test_stretches_add_up_to_the_exports_sound(client, intricate):
    whole = audio.play(intricate)
    heard = np.zeros((len(whole) + 10 * audio.RATE, 2), np.float32)
    for start in range(0, intricate.end_tick, 1000):
        order = {"song": to_document(intricate), "start": start, "end": start + 1000}
        data = client.post("/api/sound", content=json.dumps(order), headers=JSON).content
        at = round(float(intricate.to_seconds(start)) * audio.RATE)
        while data:
            frames = int.from_bytes(data[:4], "little")
            heard[at : at + frames] += np.frombuffer(data, "<f4", 2 * frames, 4).reshape(2, -1).T
            data = data[4 + 8 * frames :]

    def envelope(sound):
        return np.sqrt((sound[: len(whole) // 4800 * 4800] ** 2).reshape(-1, 9600).mean(axis=1))

    assert np.abs(envelope(heard) - envelope(whole)).max() < 0.1 * envelope(whole).max()


@pytest.mark.parametrize("suffix", sorted(set(formats.WRITERS) - {".json"}))
def test_every_format_is_exported_and_none_twice_under_one_name(client, suffix):
    if suffix == ".pdf":
        pytest.importorskip("verovio")
    results = [task(client, "export", song=TUNE, name="tune", suffix=suffix) for _ in range(2)]
    names = [each["result"]["file"] for each in results]
    assert names == [f"exports/tune{suffix}", f"exports/tune 2{suffix}"]
    content = client.get("/api/file", params={"name": names[0]}).content
    assert len(content) > 40
    assert suffix != ".mid" or content == encode_midi(from_document(TUNE))


def test_a_worker_that_dies_fails_its_task_alone(client):
    order = {"action": "generate", "model": "band", "options": {"bars": 2000, "count": 8}}
    started = client.post("/api/tasks", json=order).json()
    client.app.state.studio.tasks.get(started["id"]).worker.process.kill()

    assert "stopped" in client.get(f"/api/tasks/{started['id']}?wait=5").json()["error"]
    assert len(task(client, "generate", {"bars": 2}, model="band")["result"]["takes"]) == 1


def test_names_with_spaces_and_any_letters(client, place):
    for name in ("Мои песни/été à 東京 #1 100%.mid", "~/a.mid", "caf\udce9/caf\udce9.mid"):
        descant.write(from_document(TUNE), place / "music" / name)
        assert {"name": name} in client.get("/api/library").json()["songs"]
        opened = client.post("/api/open", content=json.dumps({"name": name}), headers=JSON).json()
        title = opened["name"]
        assert save(client, name=title).json()["project"] == f"projects/{title}.descant-project"
        exported = task(client, "export", song=TUNE, name=f"{title} é", suffix=".mid")["result"]
        assert client.get("/api/file", params={"name": exported["file"]}).content[:4] == b"MThd"
        trained = task(client, "train", model="hmm", inputs=[name.split("/")[0]], name=title)
        assert trained["result"]["pieces"] == 1


def test_a_place_that_cannot_be_written_is_refused_and_nothing_stays(client, place):
    (place / "music" / "evolved").touch()
    status = task(client, "evolve", {"population": 5000})
    (place / "music" / "evolved").unlink()
    assert ("no folder" in status["error"], "step" in status) == (True, False)
    assert not (place / "music" / ".unfinished").exists()


def test_a_killed_or_cancelled_job_leaves_no_scratch_and_only_the_first_resumes(client, place):
    def under_way(answer):
        while not client.get(f"/api/tasks/{answer['id']}?wait=0.05").json().get("share"):
            assert client.get(f"/api/tasks/{answer['id']}").json()["state"] == "running"
        assert client.get("/api/library").json()["unfinished"] == []
        return client.app.state.studio.tasks.get(answer["id"])

    order = {"action": "evolve", "options": {"population": 5000, "bars": 2, "jobs": 1}}
    killed = under_way(client.post("/api/tasks", json=order).json())
    assert os.path.isdir(killed.worker.scratch)
    killed.worker.process.kill()
    assert killed.status(60)["state"] == "failed"
    assert not os.path.exists(killed.worker.scratch)
    assert [row["id"] for row in client.get("/api/library").json()["unfinished"]] == [killed.id]

    resumed = under_way(client.post(f"/api/tasks/{killed.id}/resume").json())
    assert "going on from" in resumed.status()["note"][0]
    client.post(f"/api/tasks/{resumed.id}/cancel")
    assert resumed.status(60)["state"] == "cancelled"
    assert not (place / "music" / ".unfinished").exists()
    assert "no longer" in client.post("/api/tasks/projects/discard").json()["error"]


@pytest.mark.parametrize("name", ["projects/brief.descant-project", "exports/brief.wav"])
def test_a_file_that_goes_while_the_folder_is_listed_is_left_out(client, place, monkeypatch, name):
    files.write_bytes(brief := place / "music" / name, b"{}")
    walk = Folder.walk

    def walk_then_remove(folder, first):
        paths = list(walk(folder, first))
        brief.unlink()
        return paths

    assert name in client.get("/api/library").text
    monkeypatch.setattr(Folder, "walk", walk_then_remove)
    listed = client.get("/api/library")
    assert (listed.status_code, name in listed.text) == (200, False)
