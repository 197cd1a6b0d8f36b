"""Chords, sections, words, a song's settings and its pages, in the browser."""

import pytest

import descant
from descant.score import Key, Meter, Texts

expect = pytest.importorskip("playwright.sync_api").expect

BAR, SECTIONS, CHORDS, WORDS = 1920, 10, 55, "view.wordsTop + 12"


def chords(tab):
    return [(tick / BAR, symbol) for tick, symbol in tab.project().chords]


def sections(tab):
    return [(tick // BAR + 1, name) for tick, name in tab.project().markers]


def test_chords_are_typed_bar_by_bar_or_many_at_once(tab):
    tab.click("Start empty")
    tab.page.mouse.click(*tab.point(300, y=CHORDS))
    tab.page.keyboard.type("c")
    tab.page.keyboard.press("Tab")
    tab.until(f"state.editing.tick === {BAR}")
    tab.until("level() > 0.01")
    tab.page.keyboard.type("vi | F G7")
    tab.page.keyboard.press("Tab")
    tab.until(f"state.editing.tick === {3 * BAR}")
    tab.page.keyboard.type("H9x")
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator("#chord-problem")).to_contain_text("H9x")
    assert "400" in tab.errors.pop()
    tab.page.keyboard.press("Escape")

    assert chords(tab) == [(0, "C"), (1, "Am"), (2, "F"), (2.5, "G7")]
    assert tab.project().bars == 3


def test_chords_are_chosen_split_dragged_resized_and_removed(tab, trio):
    symbols = Texts.of((0, "G"), (BAR, "D"), (2 * BAR, "Em"), (3 * BAR, "C"))
    tab.load(trio.with_key(Key.on(7)).replace(chords=symbols))
    tab.page.mouse.click(*tab.point(BAR + 600, y=CHORDS))
    expect(tab.page.locator("#chord")).to_have_value("D")
    expect(tab.page.locator("#key-chords button").first).to_have_text("GI")
    expect(tab.page.locator("#likely-chords")).to_contain_text("CIV")
    tab.click("Split")
    tab.page.locator("#key-chords").get_by_label("Bm", exact=True).click()
    tab.until("heard().chords.length === 5")
    tab.page.keyboard.press("Escape")
    assert chords(tab)[1:3] == [(1, "D"), (1.5, "Bm")]

    tab.drag(tab.point(BAR, y=CHORDS), tab.point(BAR - 480, y=CHORDS))
    tab.drag(tab.point(2.5 * BAR, y=CHORDS), tab.point(4.5 * BAR, y=CHORDS))
    assert chords(tab) == [(0, "G"), (0.75, "D"), (1.5, "Bm"), (3, "C"), (4, "Em"), (5, "C")]

    tab.page.mouse.click(*tab.point(4.5 * BAR, y=CHORDS))
    tab.click("Remove")
    assert [symbol for _, symbol in chords(tab)] == ["G", "D", "Bm", "C", "C"]
    tab.keys(*["Control+z"] * 4)
    assert tab.project().chords == symbols


def test_sections_are_named_copied_moved_added_and_removed(tab, trio):
    words = Texts.of((0, "one"), (4 * BAR, "five"))
    sung = [trio.tracks[0].replace(lyrics=words), *trio.tracks[1:]]
    tab.load(trio.replace(tracks=sung, chords=Texts.of((0, "C"), (4 * BAR, "F"))))
    for first, last, name in [(1, 4, "Verse"), (5, 8, "Chorus")]:
        tab.bars(first, last)
        tab.click("Section")
        tab.page.keyboard.type(name)
        tab.page.keyboard.press("Enter")
    assert sections(tab) == [(1, "Verse"), (5, "Chorus")]

    tab.page.mouse.click(*tab.point(500, y=SECTIONS))
    tab.click("Copy")
    tab.until("state.bars[0] === 5")
    tab.click("Move later")
    assert sections(tab) == [(1, "Verse"), (5, "Chorus"), (9, "Verse")]
    tab.page.keyboard.press("Escape")
    tab.ask("void (document.getElementById('roll').scrollLeft = 0)")
    tab.until("view.left === 0")
    tab.drag(tab.point(5 * BAR, y=SECTIONS), tab.point(BAR, y=SECTIONS))
    song = tab.project()
    assert list(song.tracks[0].lyrics) == [(0, "five"), (4 * BAR, "one"), (8 * BAR, "one")]
    assert (chords(tab), song.note_count) == ([(0, "F"), (4, "C"), (8, "C")], 3 * 48)

    tab.page.mouse.click(*tab.point(500, y=SECTIONS))
    tab.click("Add after")
    expect(tab.page.locator("#section-name")).to_have_value("New section")
    tab.enter("#section-name", "Bridge")
    tab.enter("#section-bars", 2)
    assert sections(tab) == [(1, "Chorus"), (5, "Bridge"), (7, "Verse"), (11, "Verse")]
    tab.click("Remove the section")
    assert tab.project().tracks == song.tracks


def test_words_are_typed_under_the_notes_and_saved(tab, tune):
    tab.load(tune)
    tab.page.mouse.click(*tab.point(100, y=WORDS))
    tab.page.keyboard.type("Ma-ry hid")
    for key in ["Backspace"] * 4:
        tab.page.keyboard.press(key)
    tab.page.keyboard.type(" had _a ")
    tab.page.keyboard.insert_text("lit-tle lamb whose fleece")
    expect(tab.page.locator(".notice")).to_contain_text("no notes left for “whose fleece”")
    tab.page.keyboard.press("Enter")
    tab.saved()
    tab.reload()

    lyrics = tab.project().tracks[0].lyrics
    assert lyrics.text.tolist() == ["Ma-", "ry", "had", "a", "lit-", "tle", "lamb"]
    assert (lyrics.tick // 480).tolist() == [0, 1, 2, 4, 5, 6, 7]
    tab.action("Sing")
    expect(tab.page.locator("#lyrics")).to_have_value("Ma-ry had _ a lit-tle lamb")


def test_words_go_under_the_melody_though_the_band_starts_the_song(tab):
    tab.page.locator("#styles").get_by_text("Pop", exact=True).click()
    tab.click("Make a song")
    tab.until("state.hasSong")
    names = tab.ask("heard().tracks.map(({ name }) => name)")
    assert names[tab.ask("state.active")] == "Melody"

    tab.ask("player.pause()")
    tab.pick(tab.ask("heard().tracks.findIndex((t) => t.source === 'band' && !t.is_drum)"))
    tab.page.mouse.click(*tab.point(tab.ask("view.tick(200)"), y=WORDS))
    tab.page.keyboard.type("riv-er ")
    tab.page.keyboard.press("Enter")
    sung = {t.name: t.lyrics.text.tolist() for t in tab.project().tracks if len(t.lyrics)}
    assert sung == {"Melody": ["riv-", "er"]}


def test_a_song_opens_on_the_track_with_its_words(tab, trio):
    tune, bass, _ = trio.tracks
    late = tune.select(tune.start >= 5 * BAR).replace(lyrics=Texts.of((5 * BAR, "now")))
    tab.load(trio.replace(tracks=[bass, late]))
    assert tab.ask("state.active") == 1


def test_a_new_section_goes_before_the_ending_and_takes_the_next_chords(tab, trio):
    tab.load(trio.replace(markers=Texts.of((0, "verse"), (7 * BAR, "ending"))))
    tab.click("Section")
    expect(tab.page.locator("#section-name")).to_have_value("New section")
    assert sections(tab) == [(1, "verse"), (8, "New section"), (16, "ending")]
    tab.page.keyboard.press("Enter")
    tab.keys("c")
    expect(tab.page.locator("#chord-place")).to_have_text("Bar 8")


def test_a_narrow_chord_never_reads_as_another(tab, trio):
    symbols = ["F#m", "Bsus4", "C#m7b5/G"]
    tab.load(trio.replace(chords=Texts.of(*zip((0, 480, 960), symbols, strict=True), (1440, "E"))))
    drawn = tab.ask(
        """await (async () => {
          const [{ drawRuler }, { timelineOf }] = await Promise.all(
            ["/roll/labels.js", "/core/timing.js"].map((module) => import(module)));
          const [pen, texts] = [document.createElement("canvas").getContext("2d"), []];
          pen.fillText = (text) => pen.font.includes("600") && texts.push(text);
          for (view.quarterWidth = 4; view.quarterWidth < 80; view.quarterWidth++)
            drawRuler(pen, heard(), timelineOf(heard()));
          return texts;
        })()"""
    )
    assert {text for text in drawn if not text.endswith("…")} == {*symbols, "E"}


def test_words_that_have_no_room_are_shown_to_be_there(tab, tune):
    words = Texts.of(*((480 * n, "straightforward") for n in range(8)))
    tab.load(tune.replace(tracks=[tune.tracks[0].replace(lyrics=words)]))
    drawn = tab.ask(
        """await import("/roll/labels.js").then(({ drawWords }) => {
          const [pen, texts] = [document.createElement("canvas").getContext("2d"), []];
          pen.fillText = (text) => texts.push(text);
          view.quarterWidth = 4;
          drawWords(pen, heard().tracks[0]);
          return texts;
        })"""
    )
    assert drawn == ["Words", "straightforward", "…"]


def test_the_chords_on_offer_are_never_those_of_an_earlier_key(tab, trio):
    tab.load(trio.with_key(Key.on(0)).replace(chords=Texts.of((0, "C"))))
    tab.keys("c")
    expect(tab.page.locator("#chord-key")).to_have_text("In C major")
    place = tab.page.locator("#chord-split").bounding_box()
    tab.page.keyboard.press("Escape")
    tab.click("Transpose up")
    tab.settle()

    release = tab.hold("chords/offers")
    tab.keys("c")
    assert tab.page.locator("#chord-editor .chips button").count() == 0
    assert tab.page.locator("#chord-split").bounding_box() == place
    release()
    expect(tab.page.locator("#chord-key")).to_have_text("In Db major")


def test_title_key_meter_and_length(tab, tune):
    tab.load(tune.replace(chords=Texts.of((0, "C"), (BAR, "G"))))
    tab.click("Key, meter…")
    expect(tab.page.locator("#song-tonic")).to_have_value("C")
    tab.page.select_option("#song-tonic", "D")
    tab.page.select_option("#song-mode", "minor")
    for name, value in {"title": "Waltz", "meter": "3/4", "bars": "4"}.items():
        tab.page.fill(f"#song-{name}", value)
    tab.click("Apply")

    song = tab.project()
    assert (song.title, song.key, song.meter_at(), song.bars) == (
        "Waltz",
        Key.on(2, True),
        Meter(3, 4),
        4,
    )
    assert song.tracks[0].notes[:5, [0, 2]].tolist() == [
        [0, 65],
        [480, 64],
        [960, 62],
        [1200, 64],
        [1440, 65],
    ]
    assert [tick for tick, _ in song.chords] == [0, 1440, 2880]


def test_pages_follow_the_song_and_print(tab, tune):
    pytest.importorskip("verovio")
    tab.load(descant.harmonize(tune, seed=1).replace(chords=Texts.of((0, "C"))))
    tab.click("Pages")
    image, seen = tab.page.locator("#page img"), []
    for view in ("lead", "chart", "hymn", "tab", "words", "lead"):
        tab.page.select_option("#page-view", view)
        expect(tab.page.locator("#page[aria-busy=false] img")).to_be_visible()
        tab.until("document.querySelector('#page img').naturalWidth > 0")
        seen.append(image.screenshot())
    assert len(set(seen)) == 5

    before = image.get_attribute("src")
    tab.keys(".", "ArrowUp")
    expect(image).not_to_have_attribute("src", before)
    with tab.page.expect_popup() as opened:
        tab.click("Print")
    opened.value.wait_for_url("blob:**", wait_until="commit")
    assert opened.value.evaluate("document.contentType") == "application/pdf"


def test_a_take_is_refused_once_its_bars_have_moved(tab, trio):
    tab.load(trio.replace(markers=Texts.of((0, "A"), (4 * BAR, "B"))))
    tab.bars(1, 1)
    tab.write("Redo")
    tab.click("Original")
    tab.drag(tab.point(5 * BAR, y=SECTIONS), tab.point(BAR, y=SECTIONS))
    tab.settle()
    tab.click("Take 1")
    expect(tab.page.locator(".notice.error")).to_contain_text("form, meter or key has changed")
    assert not tab.ask("state.preview")
