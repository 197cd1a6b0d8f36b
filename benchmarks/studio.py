"""The studio, in headless Chromium against a real `descant studio`.

Sound counts as heard when the meter at the end of the page's audio graph first reads above
-60 dB; it is read every 2 ms. Each time is the median of five.

- First sound: from the click on "Make a song" in a fresh page to sound, by turns with
  `python -c "import torch"`. The server has been up for as long as a page takes to load.
- An edit: a band song of three minutes plays with a new, empty track in solo, so that all is
  silent. A note is put at the playhead, and the time runs until it is heard. The rival is
  `audio.render` of the same song in this process, with no transfer or decoding counted.
- A chord: the same song stands still. The time runs from Enter on a newly typed chord, through
  "Have the band follow", which is pressed as soon as it shows, until the rewritten bar sounds.
  Each round has another bar, by turns with `import torch`.
- Scrolling: frames a second while the roll scrolls 40 pixels a frame at its opening zoom, at
  1440 x 860, for 50,000 notes in 16 tracks over 10 minutes, and for the same bars with no notes.
- Memory: the resident memory of the server and its workers together, after 200 whole band songs
  were each made, saved and played for a stretch through the page's own requests.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path
from statistics import median

import numpy as np
import psutil
from harness import IMPORT_TORCH, call, compare, figure, finish, race, studio_server
from playwright.sync_api import sync_playwright

import descant
from descant import audio
from descant.score import Score, Track

ROUNDS, GENERATIONS = 5, 200
FLAGS = ["--disable-gpu", "--disable-quic", "--mute-audio", "--disable-component-update"]

LISTEN = """async () => {
  const { level } = await import("/sound/output.js");
  const pause = () => new Promise((resume) => setTimeout(resume, 2));
  window.until = async (sounding) => {
    while ((level() > 0.001) !== sounding) await pause();
    return performance.now();
  };
  addEventListener("click", (event) => {
    window.waited = until(true).then((heard) => (heard - event.timeStamp) / 1000);
  }, { once: true, capture: true });
}"""

EDIT = """async () => {
  const { activeTrack, commit, heard, travel } = await import("/core/store.js");
  const { addTo } = await import("/core/notes.js");
  const { player } = await import("/sound/playback.js");
  const began = await until(false);
  const tick = Math.round(player.tick);
  commit(addTo(heard(), activeTrack(), [[tick, tick + 960, 60, 110]]));
  const seconds = ((await until(true)) - began) / 1000;
  travel("undo");
  return seconds;
}"""

CHORD = """async (bar) => {
  const { heard, state, update } = await import("/core/store.js");
  const { timelineOf } = await import("/core/timing.js");
  const { wake } = await import("/sound/output.js");
  const { player } = await import("/sound/playback.js");
  const [field, follow] = ["chord", "follow"].map((id) => document.getElementById(id));
  const when = async (condition) => {
    while (!condition()) await new Promise((resume) => setTimeout(resume, 2));
  };
  update({ editing: { lane: "chord", tick: timelineOf(heard()).barStart(bar) } });
  await until(false);
  await new Promise((resume) => setTimeout(resume, 300));
  const began = performance.now();
  field.value = "bIImaj7";
  field.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  await when(() => follow.checkVisibility() && !state.editing);
  follow.click();
  await when(() => player.began !== null && wake().context.currentTime >= player.began);
  const seconds = ((await until(true)) - began) / 1000;
  player.pause();
  return seconds;
}"""

SCROLL = """async () => {
  const [roll, began] = [document.getElementById("roll"), performance.now()];
  roll.scrollLeft = 0;
  for (let frame = 0; frame < 120; frame++) {
    roll.scrollLeft += 40;
    await new Promise(requestAnimationFrame);
  }
  return 120_000 / (performance.now() - began);
}"""


def visit(page, address, song=None):
    page.goto("about:blank")
    page.goto(address + (f"#screen=edit&song={song}" if song else ""))
    page.wait_for_selector("body[aria-busy=false]")
    page.evaluate(LISTEN)


def first_sound(page, address):
    ours, theirs = [], []
    for _ in range(ROUNDS):
        visit(page, address)
        page.click("#make")
        ours.append(page.evaluate("waited"))
        page.click("#play")
        theirs += race(lambda: subprocess.run(IMPORT_TORCH, check=True), rounds=1)
    compare("studio: click to first sound", median(ours), "import torch", median(theirs), 1)


def edit_heard(page, address, folder):
    song = descant.generate(seconds=180, seed=1, output=folder / "song.mid")
    visit(page, address, "song.mid")
    page.click("#add-track")
    page.locator(".solo").last.click()
    page.click("#play")
    ours = []
    for _ in range(ROUNDS):
        page.wait_for_timeout(700)
        ours.append(page.evaluate(EDIT))
    page.click("#play")
    full = median(race(lambda: audio.render(song), rounds=1)[0] for _ in range(ROUNDS))
    compare("studio: an edit is heard", median(ours), "a full render", full, 5)


def chord_heard(page, address):
    visit(page, address, "song.mid")
    page.click("#rewind")  # a browser plays sound only after a click
    ours, theirs = [], []
    for number in range(ROUNDS):
        ours.append(page.evaluate(CHORD, 6 + 5 * number))
        theirs += race(lambda: subprocess.run(IMPORT_TORCH, check=True), rounds=1)
    job = "studio: a changed chord is heard, with the band following"
    compare(job, median(ours), "import torch", median(theirs), 2)


def scrolling(page, address, folder):
    rng, end, each = np.random.default_rng(0), 1200 * 480, 50_000 // 16
    starts = rng.integers(0, end // 120 - 4, (16, each)) * 120
    tracks = [
        Track(s, s + rng.integers(1, 5, each) * 120, rng.integers(40, 85, each), np.full(each, 80))
        for s in starts
    ]
    descant.write(Score(tracks, end_tick=end), folder / "dense.mid")
    song = {"tracks": [{"notes": []}], "end_tick": end}
    empty = call(address, "save", {"song": song, "mixer": [], "name": "empty"})["project"]
    rates = {empty: [], "dense.mid": []}
    for name in [*rates] * 2:
        visit(page, address, name)
        rates[name].append(page.evaluate(SCROLL))
    blank, dense = map(max, rates.values())
    figure(
        "studio: scrolling 50,000 notes",
        f"{dense:.0f} frames a second, {dense / blank:.0%} of an empty song's {blank:.0f}",
        "50%" + ", missed" * (dense < blank / 2),
    )


def memory(server, address):
    for _ in range(GENERATIONS):
        task = call(address, "tasks", {"action": "generate", "model": "band", "options": {}})
        song = finish(address, task)["takes"][0]
        call(address, "save", {"song": song, "mixer": [], "name": "song"})
        call(address, "sound", {"song": song, "start": 0, "end": 1920})
    parent = psutil.Process(server.pid)
    held = sum(each.memory_info().rss for each in [parent, *parent.children(recursive=True)])
    figure(
        f"studio: server and workers after {GENERATIONS} songs",
        f"{held / 1e6:.0f} MB",
        "under 1 GB" + ", missed" * (held >= 1e9),
    )


def main():
    with tempfile.TemporaryDirectory() as name, studio_server(name) as (server, address):
        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
            page = browser.new_page(viewport={"width": 1440, "height": 860})
            page.on("dialog", lambda dialog: dialog.accept())
            first_sound(page, address)
            edit_heard(page, address, Path(name))
            chord_heard(page, address)
            scrolling(page, address, Path(name))
            browser.close()
        memory(server, address)


if __name__ == "__main__":
    main()
