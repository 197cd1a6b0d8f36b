import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import descant
from descant import Score, Track


def _song(seed, notes=64, **fields):
    rng = np.random.default_rng(seed)
    start = np.arange(notes) * 240
    tracks = [
        Track(start, start + 240, rng.integers(66, 84, notes), np.full(notes, 90), program=73),
        Track(start, start + 240, rng.integers(30, 48, notes), np.full(notes, 70), program=33),
    ]
    return Score(tracks, **fields)


@pytest.fixture(scope="session")
def song():
    """`song(seed)` is a flute and a bass that share no run with those of another seed."""
    return _song


@pytest.fixture
def heap(tmp_path):
    """`heap("a.mid", "rock/b.mid")` is a folder with a different song in each of those files."""

    def make(*names, folder="heap"):
        for seed, name in enumerate(names):
            descant.write(_song(seed), tmp_path / folder / name)
        return tmp_path / folder

    return make


class _Handler(SimpleHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        self.server.cookies.append(self.headers["Cookie"])
        if self.path in self.server.answers:
            status, headers, body = self.server.answers[self.path]
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)
        else:
            super().do_GET()

    def log_message(self, *_):
        pass


@pytest.fixture
def site(tmp_path, monkeypatch):
    """A web server on loopback for the folder `root`, which notes what it was `asked`."""
    monkeypatch.setenv("DESCANT_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "*")
    root = tmp_path / "site"
    root.mkdir()
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=root)) as server:
        server.root, server.asked, server.answers = root, [], {}
        server.cookies = []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()
