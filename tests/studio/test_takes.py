"""Takes never cost the user a song, an edit or another take, and never double a part."""

import json
import random
from collections import defaultdict

import pytest

from descant.score import Score, Track

expect = pytest.importorskip("playwright.sync_api").expect

BASS, DRUMS, BAR = 1, 2, 1920


def raised(notes, semitones=1):
    return [[start, end, pitch + semitones, velocity] for start, end, pitch, velocity in notes]


@pytest.mark.parametrize("action", ["New song", "Remix"])
def test_a_whole_song_take_becomes_a_new_project(tab, trio, action):
    mine = tab.load(trio, "mine")
    before = mine.read_bytes()
    if action == "Remix":
        tab.action("Remix")
        tab.page.locator("#remix-songs").get_by_title("band/song 2.mid").click()
    tab.write(action, **({"bars": 4} if action == "New song" else {}))
    tracks = tab.ask("heard().tracks.length")
    tab.page.mouse.click(*tab.point(30, y="view.y(127) + view.top + 1"))
    tab.until("!state.preview")
    assert tab.saved() != mine
    tab.reload()

    assert (mine.read_bytes(), len(tab.project().tracks)) == (before, tracks)


def test_a_take_follows_a_transposition_made_since(tab, trio):
    tab.load(trio)
    tab.pick(BASS)
    tab.write("Redo")
    take = tab.notes(BASS)
    tab.click("Original")
    tab.click("Transpose up")
    tab.settle()
    tab.click("Take 1")
    tab.click("Keep")

    tune, bass, drums = tab.project().tracks
    assert bass.notes.tolist() == raised(take)
    assert (tune.notes.tolist(), drums) == (raised(trio.tracks[0].notes), trio.tracks[DRUMS])


def test_a_band_follows_a_transposition_made_while_it_is_written(tab, tune):
    tab.load(tune)
    tab.write("Accompany", add="bass", seed=1)
    take = tab.notes(BASS)
    tab.click("Discard")
    release = tab.hold("tasks")
    tab.page.click("#write-go")
    tab.click("Transpose up")
    tab.settle()
    release()
    tab.written()

    assert tab.notes(BASS) == raised(take)


@pytest.mark.parametrize("action", ["Redo", "Accompany"])
def test_keeping_an_earlier_take_while_more_are_written_doubles_nothing(tab, trio, tune, action):
    tab.load(trio if action == "Redo" else tune)
    tab.pick(BASS if action == "Redo" else 0)
    tab.write(action, seed=2, **({"add": "bass"} if action == "Accompany" else {}))
    alone = tab.ask("heard().tracks.map((track) => track.notes)")
    tab.click("Discard")
    tab.write(action, seed=1)
    release = tab.hold("tasks")
    tab.action(action, seed=2)
    tab.page.click("#write-go")
    tab.click("Keep")
    release()
    tab.written()
    tab.click("Keep")

    assert [track.notes.tolist() for track in tab.project().tracks] == alone


def test_undo_leaves_a_take_and_keeps_the_edit_before_it(tab, trio):
    tab.load(trio)
    tab.enter("#tempo", 90)
    tab.settle()
    tab.bars(1, 1)
    tab.write("Redo")
    tab.click("Mute Bass")
    tab.click("Undo")
    assert tab.ask("[Boolean(state.preview), state.mixer[1].mute]") == [True, False]
    tab.click("Undo")

    assert (tab.notes(), round(tab.project().tempo)) == (trio.tracks[0].notes.tolist(), 90)
    tab.click("Take 1")
    assert tab.ask("heard().tempos") == [[0, 90]]


def test_a_take_that_is_heard_is_kept_or_asked_about(tab, trio):
    path = tab.load(trio)
    tab.bars(1, 2)
    tab.pick(BASS)
    tab.write("Redo", seed=1)
    tab.write("Redo", seed=2)
    tab.click("Take 1")  # another try adds to the list
    bass = tab.notes(BASS)
    tab.pick(DRUMS)
    tab.write("Redo")
    drums = tab.notes(DRUMS)
    assert tab.project().tracks[BASS].notes.tolist() == bass

    tab.click("Songs")
    other = tab.page.locator("#song-files").get_by_title("intricate", exact=True)
    other.click()
    tab.click("Cancel")
    assert tab.notes(DRUMS) == drums
    other.click()
    tab.click("Keep the take")
    tab.until("state.name === 'intricate'")
    tab.open(path.stem, "#projects")
    assert (tab.notes(BASS), tab.notes(DRUMS)) == (bass, drums)


def test_a_slow_song_waits_for_whoever_edits_another(tab, tune):
    tab.load(tune)
    tab.click("Songs")
    release = tab.hold("tasks")
    tab.click("Make a song")
    tab.click("Edit")
    tab.keys(".", "Delete")
    release()
    expect(tab.page.locator(".notice")).to_contain_text("is ready")

    tab.keys("Control+z")
    assert tab.project().tracks == tune.tracks
    tab.click("Open it")
    tab.until("heard().tracks.length > 1")


BY_HAND = 90  # the pencil's velocity. Every take has a lower one of its own.


class StandIn:
    """Answers the page's orders when told to, with parts on the keynote that show their take."""

    def __init__(self, page):
        self.waiting, self.takes, self.known = None, 1, {}
        page.route("**/api/tasks", lambda route: setattr(self, "waiting", route))

    def answer(self):
        order, route, self.waiting = self.waiting.request.post_data_json, self.waiting, None
        result = {"takes": [self.take(order) for _ in range(2)]}
        route.fulfill(json={"state": "done", "warning": [], "result": result})

    def take(self, order):
        self.takes += 1
        song = json.loads(json.dumps(order["song"]))
        first, last = map(int, order["span"].split("-"))
        start, end, key = (first - 1) * BAR, last * BAR, song["tracks"][0]["notes"][0][2]
        pitch, offset = key - 12 * (1 + self.takes % 2), 10 * self.takes
        fresh = [[t + offset, t + 900, pitch, self.takes] for t in range(start, end, 960)]
        name = "Bass" if order["action"] == "redo" else "Pad"
        if not (track := next((t for t in song["tracks"] if t["name"] == name), None)):
            song["tracks"].append(track := song["tracks"][0] | {"name": name, "notes": []})
        self.known[self.takes] = {note[0] for note in track["notes"] if start <= note[0] < end}
        track["notes"] = sorted([n for n in track["notes"] if not start <= n[0] < end] + fresh)
        return song


def check_parts(tracks):
    """There is one of each part, every bar of it is from one take, and all is in one key."""
    assert len({track["name"] for track in tracks}) == len(tracks)
    written = [(t["name"], n) for t in tracks for n in t["notes"] if n[3] != BY_HAND]
    assert len({note[2] % 12 for _, note in written}) == 1
    takes = defaultdict(list)
    for name, note in written:
        takes[name, note[0] // BAR].append(note[3])
    assert all(len(each) == 2 and len(set(each)) == 1 for each in takes.values()), takes


@pytest.mark.parametrize("seed", [1, 2])
def test_random_work_never_doubles_a_part_or_loses_a_kept_edit(tab, seed):
    rng, page, halves = random.Random(seed), tab.page, range(0, 4 * BAR, 960)
    parts = [("Tune", 72), ("Bass", 48)]
    tab.load(Score([Track.of([(t, t + 900, p, 1) for t in halves], name=n) for n, p in parts]))
    tab.pick(BASS)
    tab.action("Redo")
    writer, free_ticks = StandIn(page), rng.sample(range(120, 4 * BAR, 240), 32)

    def press(selector):
        page.evaluate("(selector) => document.querySelector(selector)?.click()", selector)

    def ask():
        if writer.waiting:
            writer.answer()
            page.wait_for_selector("#write-go[aria-busy=false]")
            tab.until("Boolean(state.preview)")
            return
        if rng.random() < 0.3 or not tab.ask("state.bars"):
            tab.action(rng.choice(["Redo", "Accompany"]))
            tab.bars(*sorted(rng.choices(range(1, 5), k=2)))
        press("#write-go")
        while not writer.waiting:
            page.wait_for_timeout(5)

    def draw():
        tab.ask(f"(player.pause(), player.seek({free_ticks.pop()}))")
        tab.keys("n", "Escape")

    def transpose():
        tab.ask("(await import('/core/store.js')).update({ selection: new Set() })")
        press(rng.choice(["#higher", "#lower"]))

    def choose():
        if page.is_visible("#takes"):
            choice = f"#take-list button:nth-child({rng.randint(1, 3)})"
            press(choice)
            page.wait_for_selector(f"{choice}[aria-pressed=true]")

    def keep():
        press("#keep")

    def undo():
        press("#undo")

    def drawn(tracks):
        return {note[0] for track in tracks for note in track["notes"] if note[3] == BY_HAND}

    history = [tab.ask("state.song.tracks")]
    for step in rng.choices([ask, draw, transpose, choose, keep, undo], [5, 3, 2, 3, 2, 2], k=70):
        tried = tab.ask("heard().tracks")
        step()
        tab.settle()
        kept, heard = tab.ask("[state.song.tracks, heard().tracks]")
        check_parts(kept)
        check_parts(heard)
        if step is undo:
            assert kept in history
        else:
            # A drawn note may go only with a take that was asked for in its place.
            takes = {note[3] for track in kept for note in track["notes"]}
            replaced = {tick for take in takes & writer.known.keys() for tick in writer.known[take]}
            assert drawn(history[-1]) - replaced <= drawn(kept)
        history += [tried, kept]

    assert writer.takes > 10
    assert [t.notes.tolist() for t in tab.project().tracks] == [t["notes"] for t in history[-1]]
