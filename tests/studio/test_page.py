"""The studio in Chromium, used as a musician would use it."""

import io
import json
import re
import zipfile

import numpy as np
import pytest
import soundfile

import descant
from descant.midi import encode_midi
from descant.score import Score, Track

expect = pytest.importorskip("playwright.sync_api").expect

SOUNDING, SILENT = "level() > 0.01", "level() < 0.0005"
TUNE = [(480 * n, 480 * n + 480, p, 90) for n, p in enumerate([64, 62, 60, 62, 64, 65, 62, 60])]


def loudest(source):
    return np.abs(soundfile.read(source)[0]).max()


def test_one_click_makes_and_plays_a_song(tab):
    expect(tab.page.locator("#song-files")).to_contain_text("intricate.mid")
    expect(tab.page.locator("#models")).to_contain_text("Band")

    tab.click("Make a song")
    tab.until(SOUNDING)
    tab.until("player.tick > 0")
    tab.click("Pause")
    tab.until(SILENT)

    recipe = json.loads(tab.export(".json").read_bytes())
    assert tab.project().tracks == descant.generate(recipe=recipe).tracks


def test_listening(tab):
    tab.open("intricate")
    playhead = tab.page.locator("#playhead")
    left = playhead.bounding_box()["x"]
    tab.page.mouse.click(*tab.point(1536, y=30))
    expect(tab.page.locator("#position")).to_have_text("5.1")
    assert playhead.bounding_box()["x"] > left

    tab.drag(tab.point(1200, y=30), tab.point(1400, y=30))
    tab.keys("l", "Space")
    tab.until("player.tick > 1400")
    tab.until("player.tick < 1400")
    assert 1152 <= tab.ask("player.tick") < 1536
    tab.until(SOUNDING)

    bass = tab.page.locator("#track-list li").nth(1)
    for silence, restore in [
        (lambda: tab.click("Mute Bass"), lambda: tab.click("Mute Bass")),
        (lambda: tab.keys("s"), lambda: tab.keys("s")),  # the lead rests in this bar
        (lambda: bass.locator("input").fill("0"), lambda: tab.keys("Control+z")),
    ]:
        silence()
        tab.until(SILENT)
        restore()
        tab.until(SOUNDING)


def test_an_edit_renders_only_its_own_stretch_again(tab):
    tab.open("intricate")
    tab.drag(tab.point(10, y=30), tab.point(300, y=30))
    asked = []
    tab.page.on("request", lambda r: r.url.endswith("/sound") and asked.append(r.post_data_json))
    tab.keys("l", "Space")
    tab.until(SOUNDING)
    assert [len(each["song"]["tracks"]) for each in asked] == [2]

    with tab.page.expect_response("**/sound"):
        tab.page.mouse.click(*tab.point(130, 74), button="right")

    (track,) = asked[-1]["song"]["tracks"]
    assert len(asked) == 2
    assert (track["program"], track["notes"][1]) == (73, [480, 860, 76, 99])


def test_editing_with_the_mouse(tab):
    tab.click("Start empty")
    tab.ask(f"void setInterval(() => (window.sounded ||= {SOUNDING}), 5)")
    tab.page.mouse.click(*tab.point(30, 60))
    tab.until("window.sounded")
    tab.drag(tab.point(990, 64), tab.point(1900, 64))
    tab.page.mouse.click(*tab.point(2430, 67))
    assert tab.notes() == [[0, 480, 60, 90], [960, 1920, 64, 90], [2400, 3360, 67, 90]]

    tab.drag(tab.point(1200, 64), tab.point(1450, 65))
    tab.drag(tab.point(455, 60), tab.point(700, 60))
    tab.page.mouse.click(*tab.point(2600, 67), button="right")
    tab.page.mouse.click(*tab.point(1205, y="view.laneTop + 2"))
    assert tab.notes() == [[0, 720, 60, 90], [1200, 2160, 65, 127]]

    tab.click("Select")
    tab.drag(tab.point(2600, 70), tab.point(100, 58))
    tab.keys("Control+c")
    tab.page.mouse.click(*tab.point(3840, y=30))
    tab.keys("Control+v")
    tab.enter("#velocity", 50)
    tab.click("Transpose up")
    width = tab.ask("view.quarterWidth")
    tab.click("Zoom out")
    assert tab.ask("view.quarterWidth") < width

    tab.page.select_option("#instrument", label="Flute")
    tab.click("Add a track")
    tab.page.select_option("#instrument", label="Drums")
    tab.keys("Home", "n")
    tab.click("Add a track")
    tab.click("Remove the track")
    tab.enter("#tempo", 90)
    tab.until("heard().tempos[0][1] === 90")

    flute, drums = (score := descant.read(tab.export(".mid"))).tracks
    assert flute.notes.tolist() == [
        [0, 720, 60, 90], [1200, 2160, 65, 127], [3840, 4560, 61, 50], [5040, 6000, 66, 50],
    ]  # fmt: skip
    assert (flute.program, drums.is_drum, len(drums), round(score.tempo)) == (73, True, 1, 90)

    tab.keys(*["Control+z"] * 30)
    assert tab.notes() == []
    tab.keys(*["Control+Shift+z"] * 30)
    assert tab.notes() == flute.notes.tolist()


def test_editing_with_the_keyboard(tab):
    tab.click("Start empty")
    tab.keys("n", "n", "Shift+ArrowUp", "Shift+ArrowRight", "n", "Delete", ".", "Alt+ArrowDown")
    assert tab.notes() == [[0, 480, 60, 82], [480, 1080, 72, 90]]

    tab.page.select_option("#snap", label="Off")
    tab.keys("ArrowRight", "Control+a")
    assert tab.notes()[0] == [15, 495, 60, 82]
    tab.page.select_option("#snap", label="1/4")
    tab.keys("q")
    tab.until("heard().tracks[0].notes[0][0] === 0")
    tab.keys("Escape")
    tab.click("Transpose down")
    tab.until("heard().tracks[0].notes[0][2] === 59")
    assert tab.notes() == [[0, 480, 59, 82], [480, 960, 71, 90]]


def test_what_was_not_touched_survives_and_names_stay_text(tab, server):
    path = server.folder / "intricate.mid"
    before, original = path.read_bytes(), descant.read(path)
    tab.open("intricate")
    expect(tab.page.locator("#track-list")).to_contain_text("<img src=x onerror=alert(1)>")
    assert tab.page.locator("#edit img").count() == 0
    assert tab.ask("heard().tracks.length") == 2

    tab.page.locator("#track-list .choose").nth(1).click()
    tab.keys(".", "Delete")
    tab.saved()
    tab.reload()

    lead, bass = original.tracks
    expected = original.replace(tracks=[lead, bass.select(slice(1, None))])
    assert tab.export(".mid").read_bytes() == encode_midi(expected)
    assert tab.project() == expected
    assert path.read_bytes() == before

    tab.keys("Home", ".", "ArrowRight")
    assert tab.project().tracks[0].lyrics.tick.tolist() == [24, 97, 480]

    timeline = "(await import('/core/timing.js')).timelineOf(heard())"
    lines = tab.ask(f"{timeline}.lines.map((line) => line[0])")
    assert lines[: len(original.barlines)] == original.barlines.tolist()
    assert tab.ask(f"{timeline}.seconds(5000)") == pytest.approx(original.to_seconds(5000))


def test_dropped_files_open_and_a_bad_one_leaves_the_song_alone(tab):
    tab.drop({"tunes.abc": b"X:1\nL:1/4\nK:C\nCDEF|\n\nX:2\nL:1/4\nK:C\nGABc|\n"})
    tab.page.select_option("#piece", "2")
    tab.click("Open")
    expect(tab.page.locator("#song-name")).to_have_value("tunes")
    assert [note[2] for note in tab.notes()] == [67, 69, 71, 72]

    tab.drop({"<b>broken.mid": b"not music"})
    expect(tab.page.locator(".notice.error")).to_contain_text("Cannot read <b>broken.mid")
    assert len(tab.notes()) == 4
    assert "400" in tab.errors.pop()

    tab.enter("#song-name", "Scale")
    tab.until("state.file === 'projects/Scale.descant-project'")
    assert tab.project().note_count == 4


def test_redo_keeps_the_chosen_take_and_edits_made_meanwhile(tab, trio):
    bass, drums, start, end = 1, 2, 4 * 1920, 6 * 1920
    tab.load(trio)
    tab.page.locator("#track-list .choose").nth(bass).click()
    song = tab.ask("heard()")
    tab.drag(tab.point(start + 50, y=30), tab.point(end - 50, y=30))

    tab.action("Redo")
    release = tab.hold("tasks")
    tab.page.click("#write-go")
    tab.page.locator("#track-list .choose").nth(drums).click()
    tab.keys("Home", ".", "Delete")
    release()
    tab.click("Take 2")
    tab.until(SOUNDING)
    second = tab.notes(bass)
    tab.click("Original")
    assert tab.notes(bass) == song["tracks"][bass]["notes"] != second
    tab.click("Take 2")
    tab.click("Keep")

    kept = tab.project()
    assert kept.tracks[bass].notes.tolist() == second
    assert kept.tracks[drums].notes.tolist() == song["tracks"][drums]["notes"][1:]
    outside = [
        [note for note in notes if not start <= note[0] < end]
        for notes in (second, song["tracks"][bass]["notes"])
    ]
    assert outside[0] == outside[1]
    tab.keys("Control+z")
    assert tab.notes(bass) == song["tracks"][bass]["notes"]


def test_continue_and_accompany(tab):
    tab.drop({"tune.mid": encode_midi(Score([Track.of(TUNE)]))})
    tab.page.locator("#actions").get_by_text("Continue").click()
    tab.enter("#write-options [name=bars]", 2)
    tab.write("Continue", 1)
    tab.click("Keep")
    tab.page.locator("#actions").get_by_text("Accompany").click()
    tab.enter("#write-options [name=add]", "bass")
    tab.write("Accompany", 1)
    tab.click("Keep")

    tune, bass = (score := tab.project()).tracks
    assert (score.bars, tune.notes[:8].tolist()) == (4, list(map(list, TUNE)))
    assert len(tune) > 8 and len(bass)


def test_harmonize_and_see_faults(tab):
    tab.drop({"tune.mid": encode_midi(Score([Track.of(TUNE)]))})
    tab.write("Harmonize")
    tab.click("Keep")
    assert [track.name for track in tab.project().tracks] == ["", "Alto", "Tenor", "Bass"]
    tab.page.check("#check")
    expect(tab.page.locator("#faults p")).to_contain_text("fault")
    assert tab.page.locator("#faults button").count() == len(descant.check(tab.project()))

    red = """(() => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.some((r, i) => i % 4 === 0 && r === 0xcf && data[i + 1] === 0x23);
    })()"""
    tab.keys("Space", "Home", ".", "Shift+ArrowDown")
    expect(tab.page.locator("#faults")).to_contain_text("Crossing")
    tab.until(red)
    tab.page.uncheck("#check")
    tab.until(f"!{red}")


def test_singing(tab, server):
    pytest.importorskip("parselmouth")
    tab.drop({"lamb.mid": encode_midi(Score([Track.of(TUNE)]))})
    tab.click("Sing")
    tab.page.fill("#lyrics", "Mary had a lit-tle lamb now")
    tab.click("Sing it")
    tab.page.wait_for_selector("#write-job audio")
    tab.until("document.querySelector('audio').currentTime > 0")
    assert loudest(server.folder / "exports" / "lamb (sung).mp3") > 0.05
    lyrics = tab.project().tracks[0].lyrics
    assert ((lyrics.tick // 480).tolist(), lyrics.text[0]) == ([0, 2, 3, 4, 5, 6, 7], "Mary")

    tab.open("intricate")
    expect(tab.page.locator("#write-job audio")).to_have_count(0)
    expect(tab.page.locator("#lyrics")).not_to_have_value(re.compile("Mary"))


def test_a_missing_extra_says_how_to_install_it(tab):
    def without_vocals(route):
        route.fulfill(
            json=route.fetch().json() | {"missing": {"vocals": 'pip install ".[vocals]"'}}
        )

    tab.page.route("**/api/catalog", without_vocals)
    tab.reload()
    tab.click("Start empty")
    tab.click("Sing")
    expect(tab.page.locator("#write-needs")).to_contain_text('install ".[vocals]"')
    expect(tab.page.locator("#write-go")).to_be_disabled()


def test_audio_and_stems_follow_the_mixer(tab):
    tab.open("intricate")
    with zipfile.ZipFile(tab.export(".wav", "stems")) as archive:
        assert [loudest(io.BytesIO(archive.read(n))) > 0.02 for n in archive.namelist()] == [
            True
        ] * 3

    tab.click("Mute Bass")
    tab.page.click("#export")
    tab.page.uncheck("#export-dialog [name=stems]")
    tab.page.keyboard.press("Escape")
    sound, rate = soundfile.read(tab.export(".flac"))
    assert np.abs(sound[: 4 * rate]).max() > 0.05 > 1000 * np.abs(sound[15 * rate :]).max()


def test_training_on_dropped_files(tab, server):
    tab.click("Teach")
    tab.drop({f"{n}.mid": encode_midi(descant.generate("hmm", bars=8, seed=n)) for n in (1, 2)})
    expect(tab.page.locator("#train-source option:checked")).to_contain_text("dropped/")
    tab.page.select_option("#train-kind", "hmm")
    tab.page.fill("#train-name", "Mine")
    tab.click("Train")
    expect(tab.page.locator("#train-job")).to_contain_text("learned from 2 pieces")

    tab.click("Write with it")
    tab.click("Make a song")
    tab.until(SOUNDING)
    assert tab.project().recipe["model"].endswith("Mine.descant")


def test_evolving_never_blocks_and_its_map_plays(tab):
    tab.open("intricate")
    tab.click("Teach")
    tab.enter("#evolve-options [name=population]", 5000)
    tab.page.click("#evolve-options summary")
    tab.enter("#evolve-options [name=jobs]", 1)
    tab.click("Evolve")
    expect(tab.page.locator("#evolve-job")).to_contain_text("Generation 0")
    tab.click("Edit")
    tab.keys("n", "Space")
    tab.until(SOUNDING)
    tab.saved()

    tab.reload()
    tab.click("Teach")
    tab.click("Cancel")
    expect(tab.page.locator("#evolve-job")).to_have_text("Cancelled.")

    tab.page.click("#evolve-options summary")
    for name, value in {
        "population": 4,
        "generations": 1,
        "count": 1,
        "bars": 4,
        "jobs": 1,
    }.items():
        tab.enter(f"#evolve-options [name={name}]", value)
    tab.click("Evolve")
    tab.page.wait_for_selector("#map button")
    assert tab.ask(SILENT)
    tab.page.click("#map button.best")
    tab.until(SOUNDING)
    expect(tab.page.locator("#map-song")).to_contain_text("fitness")


def test_training_resumes_after_the_server_ends(tab, server):
    pytest.importorskip("torch")
    tab.click("Teach")
    tab.page.select_option("#train-source", "band")
    tab.page.select_option("#train-kind", "riff")
    tab.page.fill("#train-name", "Resumed")
    tab.page.click("#train-options summary")
    for name, value in {"steps": 20, "batch_size": 2}.items():
        tab.enter(f"#train-options [name={name}]", value)
    tab.click("Train")
    while not list(server.folder.glob(".unfinished/*/work/*/state.checkpoint")):
        expect(tab.page.locator("#train-job progress")).to_be_visible()
        tab.page.wait_for_timeout(20)
    server.process.terminate()
    assert server.process.wait(60) == 143
    server.start()
    tab.reload()

    expect(tab.page.locator("#train-unfinished")).to_contain_text("Unfinished: Riff")
    tab.click("Resume")
    expect(tab.page.locator("#train-job")).to_contain_text("“Resumed” learned from")
    assert any("resuming from step" in note for note in server.get("tasks")[0]["note"])
    expect(tab.page.locator("#train-unfinished")).to_be_empty()
    assert not (server.folder / ".unfinished").exists()


def test_two_tabs_keep_each_others_work(tabs):
    one = tabs()
    one.click("Start empty")
    path = one.saved()
    two = tabs()
    two.open(path.stem, "#projects")

    one.keys("n")
    one.saved()
    two.keys("ArrowRight", "n")

    expect(two.page.locator(".notice.warning")).to_contain_text("changed in another tab")
    assert two.saved() != path
    assert [tab.project().tracks[0].start.tolist() for tab in (one, two)] == [[0], [1920]]
    assert "409" in two.errors.pop()


def test_work_survives_a_killed_server_and_a_reload(tab, server):
    tab.click("Start empty")
    tab.keys("n")
    path = tab.saved()
    server.kill()
    try:
        tab.keys("Control+d")
        expect(tab.page.locator("#trouble")).to_contain_text("Not saved")
        tab.page.route("**/api/save", lambda route: route.abort())  # so the reload comes first
    finally:
        server.start()
    tab.reload()
    tab.page.unroute("**/api/save")

    assert (tab.project().note_count, tab.saved()) == (2, path)


def test_errors_do_not_pile_up_or_outstay_a_success(tab):
    errors = tab.page.locator(".notice.error")
    for recover in (
        lambda: tab.drop({"tune.mid": encode_midi(Score([Track.of(TUNE)]))}),
        lambda: tab.keys("Home", ".", "Delete"),
        lambda: tab.click("Songs"),
    ):
        for name in ("one.mid", "two.mid"):
            tab.drop({name: b"hello"})
            expect(errors.last).to_contain_text(name)
            assert "400" in tab.errors.pop()
        assert errors.count() == 1
        recover()
        expect(errors).to_have_count(0)


def test_takes_stop_with_their_bars_and_say_that_they_are_not_saved(tab):
    notes = [(480 * n, 480 * n + 470, TUNE[n % 8][2], 90) for n in range(4 * 64)]
    tab.drop({"long.mid": encode_midi(Score([Track.of(notes)]))})
    tab.enter("#first-bar", 2)
    tab.enter("#last-bar", 2)
    tab.write("Redo", count=1)
    tab.until("player.playing && player.tick > 1920")
    tab.until("!player.playing")

    assert tab.ask("player.tick") == 1920
    expect(tab.page.locator("#unkept")).to_be_visible()
    tab.click("Keep")
    expect(tab.page.locator("#unkept")).to_be_hidden()


def test_harmonizing_a_finished_choir_replaces_its_voices_and_faults_stay_listed(tab, tune):
    pad = Track.of([(0, 3840, 48, 60), (0, 3840, 55, 60)], name="Pad", program=89)
    tab.load(tune.replace(tracks=[*tune.tracks, pad]))
    for seed in (1, 2):
        tab.write("Harmonize", seed=seed)
        tab.click("Keep")
    assert [t.name for t in tab.project().tracks] == ["", "Pad", "Alto", "Tenor", "Bass"]

    tab.keys("Home", ".", "Shift+ArrowDown")
    tab.page.check("#check")
    for voice in (2, 3, 4):
        tab.pick(voice, "Control")
    expect(tab.page.locator("#faults")).to_contain_text("Crossing")
    with tab.page.expect_response("**/check") as checked:
        tab.pick(2)
    assert checked.value.json()["faults"]
    expect(tab.page.locator("#faults")).to_contain_text("Crossing")


def test_a_continuation_is_heard_with_a_loop_on(tab, tune):
    tab.load(tune)
    tab.bars(1, 1)
    tab.click("Loop")
    tab.write("Continue", bars=2)
    tab.until("player.playing && player.tick > 3840")
