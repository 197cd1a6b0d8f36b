"""Which soundfont plays, and `descant sounds`."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

import descant
from descant import DescantError, Score, Track, progress
from descant.audio import fonts
from descant.jobs import sounds

FONT = (Path(__file__).with_name("fixtures") / "empty-loop.sf2").read_bytes()
SONG = Score([Track.of([(n * 240, n * 240 + 200, 60 + n, 90) for n in range(8)])])


@pytest.fixture(autouse=True)
def machine(tmp_path, monkeypatch):
    """A machine with no soundfont but the small one. Returns its /usr/share."""
    monkeypatch.delenv(fonts.SOUNDFONT_VARIABLE)
    monkeypatch.setattr(fonts, "_UNIX_PREFIXES", [tmp_path / "usr"])
    monkeypatch.setattr("platformdirs.user_data_path", lambda name, **_: tmp_path / "data" / name)
    fonts._remark_once.cache_clear()
    return tmp_path / "usr" / "share"


def install(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(FONT)
    return path


@pytest.fixture
def server(monkeypatch):
    """A loopback server in the place of the real one. Set its `reply`: status, length and body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, length, body = self.server.reply
            self.server.asked += 1
            self.send_response(status)
            if length is not None:
                self.send_header("Content-Length", str(length))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.reply, server.asked = (200, len(FONT), FONT), 0
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(sounds, "ADDRESS", f"http://127.0.0.1:{server.server_port}/font.sf3")
        monkeypatch.setattr(sounds, "SHA256", hashlib.sha256(FONT).hexdigest())
        monkeypatch.setattr(sounds, "BYTES", len(FONT))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_the_best_font_on_the_machine_is_used(machine, monkeypatch):
    assert descant.sounds() == {"soundfont": str(fonts.small_soundfont()), "source": "built in"}
    for better in ("soundfonts/FluidR3_GM.sf2", "sounds/sf3/MuseScore_General.sf3"):
        path = install(machine / better)
        assert descant.sounds() == {"soundfont": str(path), "source": "installed"}
    path = install(fonts.fetched_soundfont())
    assert descant.sounds() == {"soundfont": str(path), "source": "fetched"}
    monkeypatch.setenv(fonts.SOUNDFONT_VARIABLE, str(install(machine / "mine.sf2")))
    assert fonts.default_soundfont() == machine / "mine.sf2"
    monkeypatch.setenv(fonts.SOUNDFONT_VARIABLE, "gone.sf2")
    with pytest.raises(DescantError, match=r"DESCANT_SOUNDFONT is gone\.sf2"):
        descant.sounds()


def test_one_remark_names_the_better_font_and_nothing_is_fetched(cli, server):
    result = cli("generate", "--bars", 2, "--count", 2, "-o", "song.wav")

    assert result.err.count("descant sounds --get") == 1
    assert server.asked == 0


def test_get_fetches_once_and_the_font_then_plays(cli, server):
    before = descant.audio.play(SONG)
    for _ in range(2):
        report = json.loads(cli("sounds", "--get", "--json").out)

    assert report["source"] == "fetched"
    assert Path(report["soundfont"]).read_bytes() == FONT
    assert server.asked == 1
    assert descant.audio.play(SONG).max() != before.max()


def test_get_shows_progress_and_mends_a_damaged_copy(server):
    install(fonts.fetched_soundfont()).write_bytes(FONT[:50])
    steps = []

    class Listener(progress.Listener):
        def step(self, task, done, total):
            steps.append((done, total))

    with progress.listening(Listener()):
        descant.sounds(get=True)

    assert steps[-1] == (len(FONT), len(FONT))
    assert fonts.fetched_soundfont().read_bytes() == FONT


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((200, len(FONT), FONT[:-9]), "cannot fetch"),
        ((200, None, FONT[:-9]), "cut short"),
        ((200, len(FONT), FONT[:-1] + b"!"), "not the file"),
        ((200, None, FONT * 2), "not the file"),
        ((404, 0, b""), "answered 404"),
    ],
    ids=["broken off", "cut", "altered", "too long", "missing"],
)
def test_a_bad_download_is_refused_and_leaves_nothing(server, tmp_path, reply, cause):
    server.reply = reply

    with pytest.raises(DescantError, match=cause):
        descant.sounds(get=True)
    assert not list(tmp_path.iterdir())


def test_the_critic_and_a_remix_do_not_depend_on_the_fonts(machine):
    songs = [descant.generate(seed=seed, bars=8) for seed in (1, 2)]

    def results():
        return descant.load("critic").judge(songs[0]), descant.remix(songs, seed=1).tracks

    before = results()
    install(machine / "sounds/sf3/MuseScore_General.sf3")

    assert results() == before
