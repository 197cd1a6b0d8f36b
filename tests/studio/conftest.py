"""A real server in a process of its own, and one Chromium for all the tests that need a page."""

import json
import shutil
import signal
import subprocess
import sys
import time

import pytest

import descant
from descant.score import Controls, Keys, Meters, Score, Tempos, Texts, Track, Values

CHROMIUM_FLAGS = ["--disable-gpu", "--disable-quic", "--mute-audio", "--disable-component-update"]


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
        lyrics=Texts.of((0, "<b>Hel-"), (97, "lo"), (480, "caf\udce9")),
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
        self.folder, self.port = folder, 0
        self.start()

    def start(self):
        command = ["-m", "descant", "studio", self.folder, "--port", self.port, "--no-browser"]
        log = self.folder.with_suffix(".log")
        with open(log, "w") as file:
            self.process = subprocess.Popen(
                [sys.executable, *map(str, command)],
                stderr=file,
                # A shell has a job in the background ignore Ctrl-C, and its children too.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        while "(Ctrl-C" not in (said := log.read_text()):
            assert self.process.poll() is None, said
            time.sleep(0.05)
        self.address = next(word for word in said.split() if word.startswith("http"))
        self.port = int(self.address.rstrip("/").rpartition(":")[2])

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def server(tmp_path_factory, intricate):
    pytest.importorskip("fastapi")
    pytest.importorskip("uvicorn")
    folder = tmp_path_factory.mktemp("studio") / "music"
    descant.write(intricate, folder / "intricate.mid")
    for seed in (1, 2):
        descant.generate(bars=16, seed=seed, output=folder / "band" / f"song {seed}.mid")
    running = Server(folder)
    yield running
    running.kill()


@pytest.fixture(scope="session")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium on the PATH")
    playwright.expect.set_options(timeout=60_000)
    with playwright.sync_playwright() as driver:
        chromium = driver.chromium.launch(executable_path=program, args=CHROMIUM_FLAGS)
        yield chromium
        chromium.close()


class Tab:
    """A page of the studio, and what a user does with it."""

    def __init__(self, context, server):
        self.page, self.server, self.errors = context.new_page(), server, []
        self.page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("dialog", self._answer)
        self.page.goto(server.address)
        self.ready()

    def _answer(self, dialog):
        if dialog.type != "beforeunload":
            self.errors.append(f"a script ran: {dialog.message}")
        dialog.accept()

    def ready(self):
        self.page.wait_for_selector("body[aria-busy=false]")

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
        deadline = time.monotonic() + 30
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

    def drop(self, files):
        """Drop files, given as names and contents, on the page."""
        self.page.evaluate(
            """(files) => {
              const dataTransfer = new DataTransfer();
              for (const [name, bytes] of files) {
                dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
              }
              document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
            }""",
            [[name, list(data)] for name, data in files.items()],
        )

    def notes(self, track=0):
        return self.ask(f"heard().tracks[{track}].notes")

    def saved(self):
        """The project's file, once all is in it."""
        self.until("document.getElementById('saved').textContent === 'Saved'")
        return self.server.folder / self.ask("state.file")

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
    context.set_default_timeout(60_000)

    def new():
        opened.append(Tab(context, server))
        return opened[-1]

    yield new
    errors = [error for tab in opened for error in tab.errors]
    context.close()
    assert errors == []


@pytest.fixture
def tab(tabs):
    return tabs()
