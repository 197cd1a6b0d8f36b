"""A real server in a process of its own, and one Chromium for all the tests that need a page."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager

import pytest

import descant
from descant.midi import encode_midi
from descant.score import Controls, Keys, Meters, Score, Tempos, Texts, Track, Values
from descant.score.document import from_document

TIMEOUT_MS = int(os.environ.get("DESCANT_BROWSER_TIMEOUT_MS", 60_000))
CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--mute-audio", "--disable-component-update"]


@pytest.fixture(scope="session")
def tune():
    """Two bars of quarter notes."""
    pitches = [64, 62, 60, 62, 64, 65, 62, 60]
    return Score([Track.of([(480 * n, 480 * n + 480, p, 90) for n, p in enumerate(pitches)])])


@pytest.fixture(scope="session")
def trio(tune):
    """Eight bars of a tune, a bass and drums."""
    beats, pitches = range(0, 8 * 1920, 480), tune.tracks[0].pitch.tolist() * 4
    lead = [(t, t + 470, pitch, 90) for t, pitch in zip(beats, pitches, strict=True)]
    return Score(
        [
            Track.of(lead, name="Tune"),
            Track.of([(t, t + 400, 36, 90) for t in beats], name="Bass", program=33),
            Track.of([(t, t + 100, 36 + t // 240 % 4, 90) for t in beats], is_drum=True),
        ]
    )


@pytest.fixture(scope="session")
def intricate():
    """A song with something in every table, off the grid, and with markup for names."""
    lead = Track.of(
        [(0, 90, 72, 64), (97, 190, 74, 81), (480, 860, 76, 99), (864, 1240, 72, 70)],
        name="<img src=x onerror=alert(1)>",
        program=73,
        controls=Controls.of((0, 7, 101), (200, 11, 90), (400, 64, 127), (900, 64, 0)),
        bends=Values.of((100, 512), (180, 0)),
        pressure=Values.of((500, 33)),
        key_pressure=Controls.of((510, 76, 20)),
        program_changes=Values.of((800, 71)),
        lyrics=Texts.of((0, "<b>Hel-"), (97, "lo"), (480, "café")),
    )
    bass = Track.of(
        [(96 * n, 96 * n + 80, 48 + n % 5, 90) for n in range(60)], name="Bass", program=33
    )
    return Score(
        [lead, bass],
        ticks_per_quarter=96,
        tempos=Tempos.of((0, 120), (4000, 60_000_000 / 612_345)),
        meters=Meters.of((0, 4, 4), (1536, 6, 8)),
        keys=Keys.of((0, -1, False)),
        markers=Texts.of((0, "<i>verse"), (1536, "chorus")),
        title="<script>alert(2)</script>",
        copyright="© nobody",
    )


class Server:
    """`descant studio`, run as a user would."""

    def __init__(self, folder):
        self.folder, self.port, self.log = folder, 0, folder.with_suffix(".log")
        self.start()

    def start(self, folder=None, **environment):
        """With a `BROWSER` in the `environment`, the studio opens that."""
        command = ["-m", "descant", "studio", folder or self.folder, "--port", self.port]
        command += [] if "BROWSER" in environment else ["--no-browser"]
        with open(self.log, "w") as file:
            self.process = subprocess.Popen(
                [sys.executable, *map(str, command)],
                stderr=file,
                env=os.environ
                | {"XDG_STATE_HOME": str(self.folder.parent / "state")}
                | environment,
                # A shell has a job in the background ignore Ctrl-C, and its children too.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        while "(Ctrl-C" not in (said := self.log.read_text()):
            assert self.process.poll() is None, said
            time.sleep(0.05)
        self.address = next(word for word in said.split() if word.startswith("http"))
        self.root, _, self.token = self.address.partition("?token=")
        self.port = int(self.root.rstrip("/").rpartition(":")[2])
        self.get("ping")

    def get(self, path):
        with urllib.request.urlopen(f"{self.root}api/{path}?token={self.token}") as answer:
            return json.load(answer)

    @contextmanager
    def stopped(self):
        self.kill()
        try:
            yield
        finally:
            self.kill()
            self.start()

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def shared_server(tmp_path_factory, intricate):
    pytest.importorskip("fastapi")
    pytest.importorskip("uvicorn")
    folder = tmp_path_factory.mktemp("studio") / "music"
    descant.write(intricate, folder / "intricate.mid")
    for seed in (1, 2):
        descant.generate(bars=16, seed=seed, output=folder / "band" / f"song {seed}.mid")
    running = Server(folder)
    yield running
    running.kill()


@pytest.fixture
def server(shared_server):
    """The shared server. What a test adds to its folder is removed, so that none sees another's."""
    before = set(shared_server.folder.iterdir())
    yield shared_server
    for path in set(shared_server.folder.iterdir()) - before:
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    playwright.expect.set_options(timeout=TIMEOUT_MS)
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()


class Tab:
    """A page of the studio, and what a user does with it."""

    def __init__(self, context, server):
        self.page, self.server, self.errors = context.new_page(), server, []
        self.page.on("console", self._log)
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("dialog", self._answer)
        self.page.goto(server.address)
        self.ready()

    def _log(self, message):
        server_is_away = "net::ERR_" in message.text or "status of 412" in message.text
        if message.type == "error" and not server_is_away:
            self.errors.append(message.text)

    def _answer(self, dialog):
        if dialog.type != "beforeunload":
            self.errors.append(f"a script ran: {dialog.message}")
        dialog.accept()

    def ready(self):
        self.page.wait_for_selector("body[aria-busy=false]")

    def reload(self):
        self.page.reload()
        self.ready()

    def ask(self, expression):
        """The value of `expression`, which may use the page's store, view, player and level."""
        modules = ["core/store", "roll/coordinates", "sound/playback", "sound/output"]
        return self.page.evaluate(
            f"""async () => {{
              const all = await Promise.all({json.dumps(modules)}.map((m) => import(`/${{m}}.js`)));
              const {{ state, heard, view, player, level }} = Object.assign({{}}, ...all);
              return {expression};
            }}"""
        )

    def until(self, expression):
        deadline = time.monotonic() + TIMEOUT_MS / 1000
        while not self.ask(expression):
            assert time.monotonic() < deadline, f"never true: {expression}; {self.errors}"
            self.page.wait_for_timeout(15)

    def click(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()

    def keys(self, *keys):
        self.page.focus("#roll")
        for key in keys:
            self.page.keyboard.press(key)

    def enter(self, selector, value):
        self.page.fill(selector, str(value))
        self.page.keyboard.press("Tab")

    def open(self, title, shelf="#song-files"):
        self.click("Songs")
        self.page.locator(shelf).get_by_title(title, exact=True).click()
        self.page.wait_for_selector("#canvas")

    def load(self, score, name="song"):
        """Drop `score` on the page, and return its project's file."""
        opened = self.ask("state.opened")
        self.drop({f"{name}.mid": encode_midi(score)})
        self.until(f"state.opened > {opened}")
        return self.saved()

    def pick(self, track, *modifiers):
        self.page.locator("#track-list .choose").nth(track).click(modifiers=list(modifiers))

    def bars(self, first, last):
        self.enter("#first-bar", first)
        self.enter("#last-bar", last)

    def action(self, name, **options):
        """Choose an action of the Write panel, and fill in its form."""
        self.page.locator("#actions").get_by_text(name, exact=True).click()
        for option, value in options.items():
            field = self.page.locator(f"#write-options [name={option}]")
            if not field.is_visible():
                self.page.click("#write-options summary")
            is_list = field.evaluate("(field) => field.tagName") == "SELECT"
            (field.select_option if is_list else field.fill)(str(value))

    def write(self, name, count=1, **options):
        """Have takes written, and wait until the first is heard."""
        self.action(name, count=count, **options)
        self.page.click("#write-go")
        self.written()

    def written(self):
        self.page.wait_for_selector("#write-go[aria-busy=false]")
        assert not self.page.locator("#write-job .problem").all_inner_texts()
        self.until("Boolean(state.preview)")

    def hold(self, path):
        """Hold back the next request to this address. Returns the call that lets it go on."""
        held = []
        self.page.route(f"**/api/{path}", lambda route: held.append(route), times=1)

        def release():
            while not held:
                self.page.wait_for_timeout(10)
            held[0].continue_()

        return release

    def settle(self):
        """Wait for the edits that the server makes."""
        self.ask("(await import('/roll/commands.js')).whenEdited()")

    def point(self, tick, pitch=None, y=None):
        """Where on the screen a tick is: in a pitch's row, or `y` pixels into the roll."""
        box = self.page.locator("#canvas").bounding_box()
        down = y if pitch is None else f"view.y({pitch}) + view.rowHeight / 2"
        x, y = self.ask(f"[view.x({tick}), {down}]")
        return box["x"] + x, box["y"] + y

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()

    def drop(self, files, place="body"):
        """Drop files, given as names and contents, on the page."""
        self.page.evaluate(
            """([files, place]) => {
              const dataTransfer = new DataTransfer();
              for (const [name, bytes] of files) {
                dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
              }
              const event = new DragEvent("drop", { dataTransfer, bubbles: true });
              document.querySelector(place).dispatchEvent(event);
            }""",
            [[[name, list(data)] for name, data in files.items()], place],
        )

    def notes(self, track=0):
        return self.ask(f"heard().tracks[{track}].notes")

    def saved(self):
        """The project's file, once all is in it."""
        self.until("document.getElementById('saved').textContent === 'Saved'")
        return self.server.folder / self.ask("state.file")

    def project(self):
        """The song as it is saved."""
        self.settle()
        return from_document(json.loads(self.saved().read_bytes())["song"])

    def export(self, suffix, *ticked):
        """Export through the dialog, and return the file that the browser downloaded."""
        self.page.click("#export")
        self.page.select_option("#export-format", suffix)
        for name in ticked:
            self.page.check(f"#export-dialog [name={name}]")
        with self.page.expect_download() as download:
            self.page.click("#export-go")
        path = self.server.folder.parent / download.value.suggested_filename
        download.value.save_as(path)
        return path


@pytest.fixture
def tabs(browser, server):
    """Opens tabs. Their consoles must show no error that a test has not taken out of `errors`."""
    context, opened = browser.new_context(viewport={"width": 1280, "height": 760}), []
    context.set_default_timeout(TIMEOUT_MS)

    def new():
        opened.append(Tab(context, server))
        return opened[-1]

    yield new
    errors = [error for tab in opened for error in tab.errors]
    context.close()
    assert errors == [], server.log.read_text()


@pytest.fixture
def tab(tabs):
    return tabs()
