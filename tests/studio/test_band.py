"""Starting a song, arranging it, and a band that follows its chords and sections."""

import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest

import descant
from descant.arranging.catalog import style_names
from descant.audio.fonts import small_soundfont
from descant.midi import encode_midi
from descant.score import Texts, parse_chord

expect = pytest.importorskip("playwright.sync_api").expect

BAR, SECTIONS, CHORDS, SOUNDING = 1920, 10, 55, "level() > 0.01"
TUNE = "C5 D5 E5 G5 | E5:2 C5:2 | F5 A5 F5 C5 | D5:4 | E5 G5 E5 C5 | A4:4 | F5:2 D5:2 | C5:4"


@pytest.fixture(scope="module")
def song():
    chords = "C Am F G C Am F C"
    return descant.arrange(notes=TUNE, chords=chords, style="pop", form="verse chorus", seed=1)


def in_bars(track, first, last):
    inside = (track.start >= (first - 1) * BAR) & (track.start < last * BAR - 480)
    return track.notes[inside].tolist()


def named(score, name):
    return next(track for track in score.tracks if track.name == name)


def test_a_style_card_plays_an_example_and_starts_a_song_in_a_mood(tab):
    tab.click("Hear Jazz")
    tab.until(SOUNDING)
    tab.click("Hear Jazz")
    tab.until("level() < 0.0005")
    tab.click("Waltz")
    tab.click("Sad")
    tab.click("Make a song")
    tab.until("state.hasSong && player.playing")

    made = tab.project()
    assert (made.style, made.meter_at(made.pickup).numerator, made.key.minor) == ("Waltz", 3, True)


def test_the_forms_offer_every_style(tab):
    tab.click("Start empty")
    for action in ("Arrange", "Accompany", "New song"):
        tab.action(action)
        offered = tab.page.locator("#write-options [name=style] option").all_text_contents()
        assert set(map(str.lower, offered)) >= set(style_names())


@pytest.mark.parametrize("melody", [True, False])
def test_a_song_starts_from_chords(tab, melody):
    tab.click("From chords")
    tab.page.keyboard.type("Dm Bb F C")
    tab.page.get_by_label("Write a melody too").set_checked(melody)
    tab.click("Rock")
    tab.click("Make a song")
    tab.until("state.hasSong")

    made = tab.project()
    assert "Dm Bb F C" in " ".join(made.chords.changes().text)
    assert any(track.name == "Melody" for track in made.tracks) == melody


def test_a_song_starts_from_a_typed_tune_or_a_file(tab, tune, tmp_path):
    tab.click("From a tune")
    tab.page.keyboard.type(TUNE)
    tab.click("Make a song")
    tab.until("state.hasSong")
    assert (named(tab.project(), "Melody").pitch[:4] % 12).tolist() == [0, 2, 4, 7]

    descant.write(tune, tmp_path / "mine.mid")
    tab.click("Songs")
    tab.click("Folk")
    with tab.page.expect_file_chooser() as chooser:
        tab.click("Choose a file")
    chooser.value.set_files(tmp_path / "mine.mid")
    tab.until("Boolean(state.preview)")
    tab.click("Keep")
    made = tab.project()
    assert (made.tracks[0], made.style, len(made.chords) > 0) == (tune.tracks[0], "Folk", True)
    assert len(made.tracks) > 1


def test_the_band_follows_a_chord_in_its_bar_but_for_hand_edits_and_is_heard(tab, song):
    tab.load(song)
    tab.pick([track.name for track in song.tracks].index("Chords"))
    tab.page.mouse.click(*tab.point(2.5 * BAR, y=30))
    tab.keys(".", "Alt+ArrowDown", "Escape")
    before = tab.project()
    tab.page.mouse.click(*tab.point(1.5 * BAR, y=CHORDS))
    tab.page.keyboard.type("Eb Eb")
    tab.page.keyboard.press("Enter")
    tab.until("!state.editing")
    tab.saved()
    tab.reload()  # which bars are out of date, and which were edited, is in the project
    asked = []
    tab.page.on("request", lambda r: r.url.endswith("/sound") and asked.append(r.post_data_json))
    tab.click("Have the band follow")
    tab.until(SOUNDING)
    expect(tab.page.locator(".notice")).to_contain_text("by hand")
    expect(tab.page.locator("#follow")).to_be_hidden()

    after, tones = tab.project(), parse_chord("Eb").pitch_classes
    bass = named(after, "Bass")
    assert [in_bars(bass, bar, bar)[0][2] % 12 for bar in (2, 3)] == [3, 3]
    assert np.isin(np.array(in_bars(named(after, "Chords"), 2, 2))[:, 2] % 12, tones).mean() > 0.7
    assert in_bars(named(after, "Chords"), 3, 3) == in_bars(named(before, "Chords"), 3, 3)
    for old, new in zip(before.tracks, after.tracks, strict=True):
        assert old == new or (old.name != "Melody" and not old.is_drum)
        assert (in_bars(old, 5, 99), old.program) == (in_bars(new, 5, 99), new.program)
    heard = [note for each in asked for track in each["song"]["tracks"] for note in track["notes"]]
    assert in_bars(bass, 2, 2)[0] in heard


def test_the_band_plays_a_new_section(tab, song):
    tab.load(song)
    tab.page.mouse.click(*tab.point(500, y=SECTIONS))
    tab.click("Add after")
    expect(tab.page.locator("#section-name")).to_have_value("New section")
    tab.page.keyboard.press("Enter")
    tab.page.mouse.click(*tab.point(8.5 * BAR, y=CHORDS))
    tab.page.keyboard.type("Dm G")
    tab.page.keyboard.press("Enter")
    tab.until("!state.editing")
    tab.keys("b")
    expect(tab.page.locator("#follow")).to_be_hidden()

    after = tab.project()
    assert [in_bars(named(after, "Bass"), bar, bar)[0][2] % 12 for bar in (9, 10)] == [2, 7]
    assert in_bars(named(after, "Drums"), 12, 12) and not in_bars(named(after, "Melody"), 9, 16)
    assert len(after.tracks) == len(song.tracks)


def test_the_band_comes_in_where_it_first_followed_without_chords(tab, song):
    tab.load(song)
    tab.click("Section")
    tab.until("state.editing")
    tab.page.keyboard.press("Escape")
    tab.click("Have the band follow")
    expect(tab.page.locator(".notice")).to_contain_text("only the drums play")
    before, first = tab.project(), tab.ask("heard().markers.find(([, name]) => /New/.test(name))")
    bar = first[0] // BAR + 1
    assert not in_bars(named(before, "Bass"), bar, bar + 7)

    tab.ask(f"player.pause() ?? player.seek({first[0]})")
    tab.keys("c")
    tab.page.keyboard.type("Dm | G")
    tab.page.keyboard.press("Enter")
    tab.click("Have the band follow")
    expect(tab.page.locator("#follow")).to_be_hidden()

    after = tab.project()
    assert [in_bars(named(after, "Bass"), n, n)[0][2] % 12 for n in (bar, bar + 1)] == [2, 7]
    drums = [in_bars(named(each, "Drums"), bar, bar + 6) for each in (before, after)]
    assert drums[0] == drums[1] != []


def test_bars_are_typed_with_a_click_from_field_to_field(tab, trio):
    tab.load(trio)
    for field, bar in (("#first-bar", "3"), ("#last-bar", "5")):
        tab.page.click(field)
        tab.page.keyboard.type(bar)
    tab.page.keyboard.press("Tab")
    assert tab.ask("state.bars") == [3, 5]


def test_typed_chords_get_a_band_in_one_action(tab):
    tab.click("Start empty")
    tab.keys("c")
    tab.page.keyboard.type("G Em C D")
    tab.page.keyboard.press("Enter")
    tab.click("Add a band")
    tab.written()
    tab.click("Keep")

    assert named(tab.project(), "Bass").pitch[0] % 12 == 7
    expect(tab.page.locator("#follow")).to_be_hidden()


def test_arranging_a_section_and_then_the_whole_song(tab, song):
    tab.load(song)
    tab.click("Zoom out")
    tab.page.mouse.click(*tab.point(8.5 * BAR, y=SECTIONS))
    tab.page.keyboard.press("Escape")
    tab.write("Arrange", count=2, style="funk", mood="happy", energy=0.9)
    tab.click("Take 2")
    tab.click("Keep")
    after = tab.project()
    assert after.tracks[0] == song.tracks[0]

    def band(score, first, last):
        parts = ((t.instrument, in_bars(t, first, last)) for t in score.tracks[1:])
        return [part for part in parts if part[1]]

    assert band(after, 1, 7) == band(song, 1, 7)
    assert band(after, 9, 16) and not any(part in band(song, 9, 16) for part in band(after, 9, 16))

    tab.click("All bars")
    tab.page.check("#write-options [name=fit_tempo]")
    tab.write("Arrange", style="ballad", mood="", energy="")
    tab.click("Keep")
    after = tab.project()
    assert (after.style, after.tempo < 90, after.chords) == ("Ballad", True, song.chords)
    assert [track.name for track in after.tracks].count("Bass") == 1
    assert all(len(track) for track in after.tracks)


def test_a_song_dropped_on_arrange_lends_its_band(tab, tune):
    model = descant.arrange(chords="Am F C G", instruments="banjo, tuba", style="pop", seed=1)
    tab.load(tune.replace(chords=Texts.of((0, "C"), (BAR, "G"))))
    tab.drop({"model.mid": encode_midi(model)}, "#write-like")
    tab.until("Boolean(state.preview)")
    tab.click("Keep")
    assert {track.instrument for track in tab.project().tracks[1:]} >= {"Banjo", "Tuba"}


@pytest.mark.parametrize("add", ["", "bass"])
def test_accompanying_the_next_bars_goes_on_in_the_same_tracks(tab, trio, add):
    tab.load(trio.replace(tracks=trio.tracks[:1]))
    bands = []
    for first, last in [(1, 4), (5, 8)]:
        tab.action("Accompany")
        tab.bars(first, last)
        tab.write("Accompany", add=add)
        tab.click("Keep")
        bands.append(tab.project().tracks[1:])

    assert [(t.name, t.program) for t in bands[0]] == [(t.name, t.program) for t in bands[1]]
    for half, whole in zip(*bands, strict=True):
        assert in_bars(half, 1, 4) == in_bars(whole, 1, 4) and in_bars(whole, 5, 8)


FONT_FROM_LOOPBACK = """
from descant.audio import fonts
from descant.jobs import sounds
fonts._system_folders = list
sounds.ADDRESS, sounds.SHA256, sounds.BYTES = {!r}, {!r}, {}
"""


def test_the_better_soundfont_comes_with_one_click(tabs, server, tmp_path):
    font = small_soundfont()
    handler = partial(SimpleHTTPRequestHandler, directory=font.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host, server.stopped():
        threading.Thread(target=host.serve_forever, daemon=True).start()
        origin, data = f"http://127.0.0.1:{host.server_port}", font.read_bytes()
        facts = f"{origin}/{font.name}", hashlib.sha256(data).hexdigest(), len(data)
        (tmp_path / "sitecustomize.py").write_text(FONT_FROM_LOOPBACK.format(*facts))
        places = dict.fromkeys(("PYTHONPATH", "XDG_DATA_HOME"), str(tmp_path))
        # With this proxy, not even the real address would be reached if the stand-in were missed.
        server.start(DESCANT_SOUNDFONT="", https_proxy=origin, HTTPS_PROXY=origin, **places)
        tab = tabs()
        tab.click("Get better sounds")
        expect(tab.page.locator("#sounds")).to_be_hidden()
        tab.open("intricate")
        tab.keys("Space")
        tab.until(SOUNDING)
        assert server.get("library")["sounds"]["soundfont"].startswith(str(tmp_path))
        tab.page.close()
        host.shutdown()
