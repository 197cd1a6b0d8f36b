"""Editing notes in the browser."""

import pytest

import descant
from descant.score import Score, Texts, Track
from descant.score.marks import Marks

expect = pytest.importorskip("playwright.sync_api").expect


def velocities(tab):
    return [note[3] for note in tab.notes()]


def test_a_typed_velocity_always_applies(tab):
    tab.load(Score([Track.of([(0, 480, 60, 70), (960, 1440, 62, 100)])]))
    tab.keys("Control+a")
    expect(tab.page.locator("#velocity")).to_have_value("70")
    tab.page.press("#velocity", "Enter")
    assert velocities(tab) == [70, 70]

    tab.keys("Escape", ".")
    tab.page.fill("#velocity", "40")
    tab.page.mouse.click(*tab.point(1100, 62))
    assert velocities(tab) == [40, 70]


def test_a_syllable_goes_with_its_note(tab, tune):
    words = Texts.of((0, "one"), (480, "two"), (960, "three"))
    tab.load(tune.replace(tracks=[tune.tracks[0].replace(lyrics=words)]))
    tab.keys(".", *["ArrowRight"] * 5)
    assert list(tab.project().tracks[0].lyrics) == [(480, "two"), (600, "one"), (960, "three")]
    tab.keys(*["ArrowLeft"] * 5)
    assert tab.project().tracks[0].lyrics == words
    tab.keys(".", "Delete")
    assert list(tab.project().tracks[0].lyrics) == [(0, "one"), (960, "three")]


def test_a_mark_goes_with_its_note(tab, tune):
    marks = Marks.of((0, 64, 0, "accent"), (0, 64, 960, "slur"), (480, 62, 480, "tenuto"))
    tab.load(tune.replace(tracks=[tune.tracks[0].replace(marks=marks)]))
    tab.keys(".", "ArrowRight", "ArrowUp", ".", "Delete")
    assert list(tab.project().tracks[0].marks) == [(120, 65, 120, "accent"), (120, 65, 960, "slur")]


@pytest.mark.parametrize(("control", "choice"), [("#instrument", "73"), ("#snap", "2")])
def test_shortcuts_act_after_a_choice_from_a_list(tab, tune, control, choice):
    tab.load(tune)
    tab.keys(".")
    for key in ("ArrowDown", "s", "m"):
        tab.page.focus(control)
        tab.page.select_option(control, choice)
        tab.page.keyboard.press(key)
        expect(tab.page.locator(control)).to_have_value(choice)
    assert (tab.notes()[0][2], tab.ask("state.mixer[0].solo && state.mixer[0].mute")) == (63, True)


def test_a_song_gets_shorter_with_its_last_notes_after_a_reload(tab, tune):
    tab.load(tune)
    tab.reload()
    tab.bars(2, 2)
    tab.keys("Control+a", "Delete")
    assert tab.project().end_tick == 1920


def test_a_new_note_takes_the_place_of_a_deleted_one_and_hides_none(tab):
    tab.click("Start empty")
    tab.keys("n", "n", "n", "Delete", "n")
    row = [[tick, tick + 480, 60, 90] for tick in (0, 480, 960)]
    assert tab.notes() == row
    tab.keys("Control+a", "Control+c", "Control+v", "Escape", "n")
    assert tab.notes() == row


def test_triplets_stay_on_a_grid_of_no_whole_ticks(tab):
    tab.load(Score([Track.of([(0, 341, 60, 80)])], ticks_per_quarter=1024))
    tab.page.select_option("#snap", label="1/8 T")
    tab.keys(".", *["ArrowRight"] * 9, *["Shift+ArrowRight"] * 2, "n")
    assert [note[:2] for note in tab.notes()] == [[3072, 4096], [4096, 5120]]


def test_an_instrument_takes_the_place_of_a_drum_bank(tab, data):
    tab.drop({"xg.mid": (data / "awkward" / "xg_drum_bank.mid").read_bytes()})
    tab.page.select_option("#instrument", label="Violin")
    assert [track.instrument for track in descant.read(tab.export(".mid")).tracks] == ["Violin"]


def test_holding_a_drag_past_an_edge_scrolls(tab, trio):
    tab.load(trio)
    box, top = tab.page.locator("#canvas").bounding_box(), tab.ask("view.top")
    tab.page.mouse.move(*tab.point(100, 64))
    tab.page.mouse.down()
    tab.page.mouse.move(box["x"] + box["width"] + 30, box["y"] - 10)
    tab.until(f"view.left > 200 && view.top < {top} - 50")
    tab.page.mouse.up()
    assert tab.notes()[-1][0] > 8 * 1920


def test_notes_of_several_tracks_are_selected_and_edited_together(tab, trio):
    tab.load(trio)
    tab.pick(1, "Control")
    tab.click("Select")
    tab.drag(tab.point(1900, 70), tab.point(1450, 35))
    expect(tab.page.locator("#status")).to_have_text("2 notes selected")
    tab.keys("ArrowUp", "Control+c", "Home", "Control+v")
    tune, bass, drums = tab.project().tracks
    assert (tune.pitch[:2].tolist(), bass.pitch[:2].tolist()) == ([63, 64], [36, 37])
    assert drums == trio.tracks[2]

    tab.click("All")
    tab.bars(1, 7)
    tab.keys("Control+a", "Delete")
    assert [len(track) for track in tab.project().tracks] == [4, 4, 4]
