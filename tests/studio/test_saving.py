"""Projects in the browser: naming and removing them, other tabs, and a server that goes away."""

import json

import numpy as np
import pytest

import descant
from descant.score import Score, Track

expect = pytest.importorskip("playwright.sync_api").expect


def note_count(path):
    return sum(len(track["notes"]) for track in json.loads(path.read_bytes())["song"]["tracks"])


def edit_in_vain(tab):
    tab.keys("Home", ".", "Delete")
    expect(tab.page.locator("#trouble")).to_contain_text("Not saved")


def test_a_removed_project_comes_back_and_a_double_click_removes_one(tab, tune):
    paths = [tab.load(tune, name) for name in ("kept", "binned", "open")]
    tab.click("Songs")
    remove = tab.page.get_by_role("button", name="Remove binned", exact=True)
    remove.hover()
    for count in (1, 2):
        tab.page.mouse.down(click_count=count)
        tab.page.mouse.up(click_count=count)
        expect(remove).to_have_count(0)
    tab.page.locator(".notice").get_by_text("Undo").click()
    expect(remove).to_have_count(1)
    assert [path.exists() for path in paths] == [True] * 3

    tab.click("Remove open")
    expect(tab.page.locator("#tab-edit")).to_be_disabled()
    tab.page.locator("#bin").get_by_title("open", exact=True).click()
    expect(tab.page.locator("#projects").get_by_title("open", exact=True)).to_be_visible()
    assert note_count(paths[2]) == 8


def test_an_edit_outlives_its_tab_and_the_server(tabs, server, tune):
    one = tabs()
    path = one.load(tune)
    with server.stopped():
        edit_in_vain(one)
        with pytest.raises(Exception, match="ERR_CONNECTION_REFUSED"):
            one.page.reload()
    one.page.close()

    two = tabs()
    two.open(path.stem, "#projects")
    assert (len(two.notes()), two.saved(), note_count(path)) == (7, path, 7)


def test_an_edit_of_a_huge_song_outlives_a_reload(tab, server):
    start = np.arange(27_000) * 60
    tracks = [Track(start, start + 60, start * 0 + 50 + n, start * 0 + 80) for n in range(10)]
    descant.write(Score(tracks), huge := server.folder / "huge.mid")
    tab.reload()
    tab.open("huge")
    tab.page.route("**/api/save", lambda route: route.abort())
    edit_in_vain(tab)
    tab.page.goto("about:blank")
    tab.page.unroute("**/api/save")
    tab.page.go_back()
    tab.ready()

    path = tab.saved()
    assert note_count(path) == 269_999
    for each in (huge, path):
        each.unlink()


def test_an_edit_is_never_saved_in_another_folder(tabs, server, tune, tmp_path):
    tab = tabs()
    path = tab.load(tune)
    with server.stopped():
        edit_in_vain(tab)
        expect(tab.page.locator("#trouble")).to_contain_text(f'descant studio "{server.folder}"')
        server.start(tmp_path)
        expect(tab.page.locator("#trouble")).to_contain_text("now runs in another folder")
        tab.page.close()
        expect(tabs().page.locator(".notice")).to_contain_text("belong in another folder")
    tabs()

    assert (list(tmp_path.iterdir()), note_count(path)) == ([], 7)


@pytest.mark.parametrize("change", ["rename", "remove"])
def test_an_edit_of_a_project_that_another_tab_moved_is_told_of(tabs, tune, change):
    one = tabs()
    path = one.load(tune, f"to {change}")
    two = tabs()
    two.open(path.stem, "#projects")
    if change == "rename":
        one.enter("#song-name", "Moved")
        one.until("state.file.includes('Moved')")
    else:
        one.click("Songs")
        one.click("Remove to remove")
        one.page.wait_for_selector(".notice")
    two.keys(".", "Delete")

    expect(two.page.locator(".notice.warning")).to_contain_text("renamed or removed")
    assert (note_count(two.saved()), path.exists()) == (7, False)
    assert "409" in two.errors.pop()


def test_a_name_is_as_typed_and_the_list_follows(tab, tune):
    tab.load(tune, "Case")
    tab.click("Songs")
    tab.enter("#song-name", "Case?")
    row = tab.page.locator("#projects").get_by_title("Case?", exact=True)
    expect(row).to_be_visible()
    expect(tab.page.locator("#projects").get_by_title("Case", exact=True)).to_have_count(0)

    tab.page.fill("#song-name", "Never mind")
    tab.page.keyboard.press("Escape")
    tab.click("Close the song")
    expect(tab.page.locator("#tab-edit")).to_be_disabled()
    row.click()
    expect(tab.page.locator("#song-name")).to_have_value("Case?")
    assert tab.project().title == "Case?"


def test_the_messages_are_true_while_the_server_is_away_and_after(tab, server, tune):
    tab.load(tune)
    roll = tab.page.locator("#canvas").bounding_box()
    with server.stopped():
        edit_in_vain(tab)
        tab.keys("Control+s")
        expect(tab.page.locator(".notice")).to_contain_text("Not saved")
        tab.page.click("#write-go")
        expect(tab.page.locator("#write-job")).to_contain_text("does not answer")
        tab.click("Play")
        expect(tab.page.locator(".notice")).to_contain_text("The studio does not answer")
        assert tab.page.locator("#play use").evaluate("(icon) => icon.getBBox().width") > 0
        assert tab.page.locator("#canvas").bounding_box() == roll

    assert note_count(tab.saved()) == 7
    expect(tab.page.locator("#trouble:visible, .notice, .problem:visible")).to_have_count(0)


def test_back_and_forward_go_between_screens_and_songs(tab, tune, trio):
    tab.load(tune)
    tab.load(trio)
    tab.click("Teach")
    for step, screen, tracks in [
        (tab.page.go_back, "edit", 3),
        (tab.page.go_back, "edit", 1),
        (tab.page.go_back, "songs", 1),
        (tab.page.go_forward, "edit", 1),
    ]:
        step()
        tab.until(f"state.screen === '{screen}' && heard().tracks.length === {tracks}")
