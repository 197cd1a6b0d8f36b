"""Files that go into the page and come out of it."""

import io
import json
import subprocess
import zipfile

import pytest

import descant
from descant.midi import encode_midi

expect = pytest.importorskip("playwright.sync_api").expect


@pytest.mark.parametrize("suffix", [".mid", ".musicxml"])
def test_an_export_is_as_heard_unless_told_otherwise(tab, trio, suffix):
    tab.load(trio)
    tab.click("Mute Bass")
    assert "Bass" not in [track.name for track in descant.read(tab.export(suffix)).tracks]
    tab.page.click("#export")
    tab.page.get_by_label("Leave out the tracks that are not heard").uncheck()
    tab.page.keyboard.press("Escape")
    assert len(descant.read(tab.export(suffix)).tracks) == 3


def test_a_page_has_the_songs_name_for_its_title(tab, tune):
    pytest.importorskip("verovio")
    tab.load(tune.replace(title="Before"))
    tab.enter("#song-name", "Afterwards")
    text = subprocess.check_output(["pdftotext", tab.export(".pdf"), "-"], text=True)
    assert ("Afterwards" in text, "Before" in text) == (True, False)

    name = tab.load(tune, "Nameless").stem
    assert descant.read(tab.export(".musicxml")).title == name


def test_two_exports_at_once_both_arrive_and_are_listed(tab, tune):
    name = tab.load(tune, "twice").stem
    release, arrived = tab.hold("tasks"), []
    tab.page.on("download", lambda download: arrived.append(download.suggested_filename))
    tab.page.click("#export")
    for suffix in (".mid", ".musicxml"):
        tab.page.select_option("#export-format", suffix)
        tab.page.click("#export-go")
    release()
    expect(tab.page.locator("#export-dialog")).to_be_hidden()

    tab.click("Songs")
    tab.page.locator("#exports").get_by_title(f"{name}.mid").click()
    while len(arrived) < 3:
        tab.page.wait_for_timeout(20)
    assert sorted(arrived) == [f"{name}.mid", f"{name}.mid", f"{name}.musicxml"]


def test_a_pdf_without_its_extra_says_so_before_the_click(tab):
    def without_notation(route):
        route.fulfill(json=route.fetch().json() | {"missing": {"notation": "pip install verovio"}})

    tab.page.route("**/api/catalog", without_notation)
    tab.reload()
    tab.click("Start empty")
    tab.page.click("#export")
    tab.page.select_option("#export-format", ".pdf")
    expect(tab.page.locator("#export-needs")).to_contain_text("install verovio")
    expect(tab.page.locator("#export-go")).to_be_disabled()


def test_drops_add_up_and_an_archive_is_listed_after_a_reload(tab):
    songs = [encode_midi(descant.generate("hmm", bars=4, seed=seed)) for seed in range(7)]
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as packed:
        packed.writestr("packed.mid", songs.pop())
    source = tab.page.locator("#train-source")
    tab.click("Teach")
    tab.drop({f"{n}.mid": song for n, song in enumerate(songs[:5])})
    expect(source.locator("option:checked")).to_contain_text("(5)")
    tab.drop({"5.mid": songs[5]})
    expect(source.locator("option:checked")).to_contain_text("(6)")
    tab.page.select_option("#train-kind", "hmm")
    tab.click("Train")
    expect(tab.page.locator("#train-job")).to_contain_text("learned from 6 pieces")

    trained = source.input_value()
    tab.drop({"more.zip": archive.getvalue()})
    expect(source).not_to_have_value(trained)
    batch = source.input_value()
    tab.reload()
    expect(source.locator(f'option[value="{batch}"]')).to_have_count(1)


def test_a_dropped_recipe_is_made_again(tab):
    song = descant.generate(bars=4, seed=5)
    tab.drop({"again.json": json.dumps(song.recipe).encode()})
    tab.until("state.hasSong")
    assert tab.project().tracks == song.tracks


def test_a_good_file_opens_beside_a_bad_one_and_a_book_offers_its_titles(tab):
    book = b"X:1\nT:First air\nL:1/4\nK:C\nCDEF|\n\nX:2\nT:Second air\nL:1/4\nK:C\nGABc|\n"
    tab.drop({"bad.mid": b"not music", "book.abc": book})
    tab.page.select_option("#piece", label="2. Second air")
    tab.click("Open")

    expect(tab.page.locator("#song-name")).to_have_value("Second air")
    expect(tab.page.locator(".notice.warning")).to_contain_text("bad.mid")
    assert "400" in tab.errors.pop()


def test_messages_name_no_scratch_path_command_or_missing_control(tab, tune):
    tab.click("Start empty")
    tab.page.click("#export")
    tab.page.select_option("#export-format", ".tab")
    tab.page.click("#export-go")
    texts = [tab.page.inner_text("#export-job .problem")]
    tab.page.keyboard.press("Escape")
    tab.load(tune)
    tab.action("Sing")
    tab.page.click("#write-go")
    texts.append(tab.page.inner_text("#write-job .problem"))
    tab.page.check("#check")
    texts.append(tab.page.inner_text("#faults p"))

    assert [text for text in texts if any(sign in text for sign in ("/", "--", "`"))] == []
