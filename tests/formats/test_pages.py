"""The views of a page, parts, folded repeats, and marks on their way from notation to notation."""

import json
import os
import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import DescantError, Score, Track
from descant.errors import DescantWarning
from descant.formats import parse
from descant.formats.musicxml import to_xml
from descant.formats.notation import lay_out, lay_out_parts
from descant.formats.notation.song_lines import song_lines
from descant.formats.pages import engrave
from descant.score import Marks, Strings, Swings, Texts, join, transpose
from descant.score.typed import parse_notes

BAR = 1920
DROP_D = (38, 45, 50, 55, 59, 64)
EVERYDAY_CHORDS = {
    "A7b9": "A7♭9", "E7#9": "E7♯9", "Cadd9": "Cadd9", "G7sus4": "G7sus4", "Fmaj7#11": "Fmaj7♯11",
    "C6/9": "C6/9", "Bbm7b5": "B♭m7♭5", "G7#5": "G7♯5", "CmMaj7": "Cm(maj7)", "N.C.": "N.C.",
    "C(b5)": "C(♭5)", "Ebmaj9/Bb": "E♭maj9/B♭", "D7alt": "D7alt", "F#dim7": "F♯dim7", "A5": "A5",
}  # fmt: skip


def abc(body, meter="4/4"):
    return parse(f"X:1\nT:Tune\nM:{meter}\nL:1/4\nK:C\n{body}\n".encode(), "a.abc")[0].score


def again(score, view="staff"):
    return parse(to_xml(lay_out(score, view)).encode(), "a.musicxml")[0].score


def tree(score, view="staff"):
    return ElementTree.fromstring(to_xml(lay_out(score, view)))


def texts(root, path):
    return [element.text for element in root.iterfind(path)]


def roadmap(score, view="staff"):
    """Each printed bar's number, with |: and :| and the number of its ending."""
    return " ".join(
        "|:" * bar.signs.opens
        + "".join(f"[{n}]" for n in bar.signs.ending)
        + str(bar.number)
        + ":|" * bool(bar.signs.times)
        for bar in lay_out(score, view).bars
    )


def notes(score):
    return score.all_notes()[:, :3].tolist()


def song(*sections):
    """A tune of whole notes, from pairs of a section's name and its pitches."""
    pitches = [pitch for _, own in sections for pitch in own]
    starts = np.cumsum([0, *(len(own) for _, own in sections)]) * BAR
    tune = Track.of([(n * BAR, n * BAR + BAR, p, 80) for n, p in enumerate(pitches)], name="Melody")
    markers = Texts(starts[:-1], [name for name, _ in sections])
    return Score([tune], markers=markers, chords=Texts(starts[:-1], ["C"] * len(sections)))


@pytest.fixture(scope="module")
def amazing_grace(data):
    return descant.read(data / "hymns" / "amazing_grace_new_britain.abc")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("|: CDEF |1 G4 :|2 C4 |]", "|:1 [1]2:| [2]4"),
        ("|: C4 | D4 |1 E4 :|", "|:1 2 [1]3:|"),
        ("C4 |: D4 | E4 :| F4 |]", "1 |:2 3:| 6"),
        ("|: G | CDEF | G3 :: c | BAGF | C3 :|", "|:0 1 2:| |:4 5 6:|"),
        ("|: C4 | D4- |1 D4 :|2 D2 E2 |]", "|:1 [1]2 [1]3:| [2]5 6"),
    ],
)
def test_written_repeats_are_printed_again_and_play_the_same(body, expected):
    score = abc(body)
    assert roadmap(score) == expected
    assert notes(again(score)) == notes(score)


def test_an_edit_of_one_pass_is_not_folded_away():
    score = abc("|: C4 | D4 | E4 | F4 :| G4 |]")
    tune = score.tracks[0]
    late, early = (
        score.replace(tracks=[tune.replace(pitch=tune.pitch + (np.arange(9) == n))]) for n in (7, 4)
    )
    assert roadmap(late) == "|:1 2 3 [1]4:| [2]8 9"
    assert roadmap(early) == "1 2 3 4 5 6 7 8 9"
    assert notes(again(late)) == notes(late)
    assert roadmap(join([transpose(score, 2)] * 2)) == "|:1 2 3 4:| 9 |:10 11 12 13:| 18"


def test_sections_that_return_are_folded_with_their_verses():
    verse, chorus = [60, 62, 64, 65], [67, 69, 71, 72]
    score = song(("verse 1", verse), ("chorus", chorus), ("verse 2", verse), ("chorus", chorus))
    words = re.findall(
        r"\w+", "one two three four sing it out loud five six seven eight sing it out loud"
    )
    tune = score.tracks[0].replace(lyrics=Texts(score.tracks[0].start, words))
    score = score.replace(tracks=[tune])
    root = tree(score, "lead")

    assert roadmap(score, "lead") == "|:1 2 3 4 5 6 7 8:|"
    assert texts(root, ".//rehearsal") == ["Verse", "Chorus"]
    assert texts(root, ".//lyric[@number='2']/text") == ["2. five", "six", "seven", "eight"]
    assert again(score, "lead").tracks[0].lyrics == tune.lyrics


def test_a_view_folds_what_is_the_same_in_that_view():
    score = song(("A", [60, 62, 64, 65]), ("A", [72, 71, 69, 67]))
    assert roadmap(score, "chart") == "|:1 2 3 4:|"
    assert ":|" not in roadmap(score, "lead")


@given(st.lists(st.tuples(st.integers(0, 1), st.integers(0, 2), st.booleans()), max_size=9))
def test_any_form_plays_the_same_when_it_is_folded(form):
    sections = [(f"part {kind}", [60 + kind, 62, 64, 65, 67, 69 + last]) for kind, last, _ in form]
    score = song(("intro", [55]), *sections)
    tune = score.tracks[0]
    tied = np.isin(np.arange(len(tune)), [6 * n for n, (*_, tie) in enumerate(form) if tie])
    score = score.replace(tracks=[tune.replace(end=tune.end + 480 * tied)])
    assert notes(again(score)) == notes(score)


def test_marks_are_written_at_their_notes():
    marks = Marks.of(
        (0, -1, 0, "p"),
        (0, 60, 480, "slur"),
        (0, -1, 1440, "crescendo"),
        (960, 64, 960, "staccato"),
        (1440, 65, 1440, "accent"),
    )
    tune = parse_notes("C4 D4 E4 F4").tracks[0].replace(marks=marks)
    root = tree(Score([tune]))
    signs = [[each.tag for each in n.iterfind("notations//*")] for n in root.iter("note")]

    assert signs == [["slur"], ["slur"], ["articulations", "staccato"], ["articulations", "accent"]]
    assert [wedge.get("type") for wedge in root.iter("wedge")] == ["crescendo", "stop"]
    assert len(root.findall(".//dynamics/p")) == len(root.findall(".//dynamics")) == 1


@pytest.mark.parametrize("share", [0.58, 2 / 3])
@pytest.mark.parametrize("stated", [True, False])
def test_loose_swung_strums_are_printed_as_straight_eighths(share, stated):
    rng = np.random.default_rng(1)
    onsets = [480 * beat + late for beat in range(32) for late in (0, round(480 * share))]
    rows = []
    for onset, following in zip(onsets, [*onsets[1:], 480 * 32], strict=True):
        start = max(onset + rng.integers(-15, 16), 0)
        end = start + (following - onset) * rng.uniform(0.8, 1)
        rows += [(start + 10 * n, end, pitch, 80) for n, pitch in enumerate((48, 52, 55, 60))]
    swing = Swings.of((0, share, 8)) if stated else Swings.none()
    score = Score([Track.of(rows, program=25)], swing=swing)
    if not stated:  # it is found from single notes
        score = score.replace(tracks=[score.tracks[0].select(score.tracks[0].pitch == 48)])
    root = tree(score, "tab")

    assert set(texts(root, ".//type")) == {"eighth"}
    assert root.find(".//rest") is None and len(root.findall(".//measure")) == 8
    assert texts(root, ".//words")[0].strip() == "Swing"


def test_a_hymn_has_two_staves_and_its_verses_once(amazing_grace):
    root = tree(amazing_grace, "hymn")
    upper, lower = root.iterfind("part")
    stems = {(n.findtext("voice"), n.findtext("stem")) for n in root.iterfind(".//note[pitch]")}

    assert texts(root, ".//clef/sign") == ["G", "F"]
    assert stems == {("1", "up"), ("2", "down")}
    assert texts(upper, ".//text")[:3] == ["1. A", "2. 'Twas", "3. Through"]
    assert lower.find(".//lyric") is None


def test_a_four_part_pdf_with_words_is_a_hymn_on_one_page(amazing_grace, tmp_path):
    pytest.importorskip("verovio")
    (default,) = descant.write(amazing_grace, tmp_path / "a.pdf")
    (letter,) = descant.write(amazing_grace, tmp_path / "b.pdf", view="hymn", paper="letter")
    boxes = [
        re.findall(rb"/MediaBox ?\[0 0 (\d+)\S* (\d+)", p.read_bytes()) for p in (default, letter)
    ]
    assert boxes == [[(b"595", b"841")], [(b"612", b"792")]]


def test_a_chart_has_slashes_four_bars_a_line_and_boxed_sections():
    root = tree(song(("verse", [60] * 8), ("bridge", [62] * 6)), "chart")
    lines = [m.get("number") for m in root.iter("measure") if m.find("print") is not None]

    assert texts(root, ".//notehead") == ["slash"] * 4 * 14
    assert lines == ["5", "9", "13"]
    assert len(root.findall(".//harmony")) == 4  # each line names its chord
    assert [each.get("enclosure") for each in root.iter("rehearsal")] == ["square"] * 2


@pytest.mark.parametrize("view", ["lead", "chart"])
def test_a_song_without_chords_gets_found_ones_and_says_so(view):
    with pytest.warns(DescantWarning, match="found from its notes"):
        root = tree(parse_notes("C5 C5 G5 G5 | A5 A5 G5:2 | F5 F5 E5 E5 | D5 D5 C5:2"), view)
    assert set(texts(root, ".//root-step")) >= {"C", "F", "G"}
    assert "found" in root.findtext(".//miscellaneous-field")


def test_tablature_keeps_tuning_strings_and_palm_mutes():
    rows = [(0, 240, 38, 90), (240, 480, 38, 90), (480, BAR, 55, 90)]
    mutes = Marks.of((0, 38, 0, "palm mute"), (240, 38, 240, "palm mute"))
    guitar = Track.of(
        rows, program=30, tuning=DROP_D, strings=Strings.of((480, 55, 1)), marks=mutes
    )
    root = tree(Score([guitar]), "tab")

    assert texts(root, ".//clef/sign") == ["G", "TAB"]
    assert "".join(texts(root, ".//tuning-step")) == "DADGBE"
    assert texts(root, ".//string")[:3] == ["6", "6", "5"]
    assert texts(root, ".//fret")[:3] == ["0", "0", "10"]
    assert texts(root, ".//words") == ["P.M."]
    assert texts(tree(Score([guitar])), ".//fret")[0] == "10"


def test_parts_are_at_written_pitch_with_long_rests(tmp_path):
    horn = Track.of([(0, BAR, 60, 80), (5 * BAR, 6 * BAR, 64, 80)], name="Alto Sax", program=65)
    score = song(("A", [60, 64, 67, 60, 65, 60]))
    score = score.replace(tracks=[*score.tracks, horn])
    paths = descant.write(score, tmp_path / "a.musicxml", parts=True)
    root = ElementTree.parse(paths[2])

    assert [p.stem for p in paths] == ["a", "a-01-melody", "a-02-alto-sax"]
    assert texts(root, ".//pitch/step") == ["A", "C"]
    assert texts(root, ".//fifths") == ["3"] and texts(root, ".//root-step")[0] == "A"
    assert texts(root, ".//multiple-rest") == ["4"]
    assert descant.read(paths[2]).tracks[0].pitch.tolist() == [60, 64]
    assert lay_out_parts(score)[1].remarks == ("Alto Sax in E♭",)


def test_a_typed_tune_is_a_melody_and_ends_with_its_last_note():
    tune = parse_notes("C4 D4 E4 F4")
    xml = to_xml(tune.replace(end_tick=3 * BAR))
    assert "Piano" not in xml and '<part-name print-object="no">Melody<' in xml
    assert xml.count("<measure ") == 1


def test_a_song_sheet_breaks_lines_where_the_poem_does(amazing_grace):
    chords = Texts.of((480, "G"), (480 + 2 * 1440, "C"))
    stanzas = song_lines(amazing_grace.replace(chords=chords))

    assert [stanza.name for stanza in stanzas] == [f"Verse {n}" for n in range(1, 6)]
    assert stanzas[0].lines[0] == [("", "A"), ("G", "mazing grace! How "), ("C", "sweet the sound")]
    assert stanzas[0].lines[3] == [("", "Was blind, but now I see.")]


@pytest.mark.parametrize("view", ["lead", "words"])
def test_a_title_and_words_stay_text(view, tmp_path):
    pytest.importorskip("typst")
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    score = song(("#verse", [60, 62]))
    tune = score.tracks[0].replace(lyrics=Texts.of((0, "*a*"), (BAR, "<b>")))
    (path,) = descant.write(
        score.replace(tracks=[tune], title="#x & $y$"), tmp_path / "a.pdf", view=view
    )
    shown = subprocess.check_output(["pdftotext", path, "-"], text=True)
    assert all(text in shown for text in ("#x & $y$", "#verse", "*a*", "<b>"))


@pytest.mark.parametrize("view", ["staff", "lead", "chart"])
def test_everyday_chords_are_printed_as_named_and_apart(view, tmp_path):
    pytest.importorskip("verovio")
    if not shutil.which("pdftotext"):
        pytest.skip("needs pdftotext")
    symbols = list(EVERYDAY_CHORDS)
    chords = Texts(480 * np.arange(len(symbols)), symbols)
    score = song(("", [60] * 4)).replace(chords=chords, markers=Texts.none())
    svg = ElementTree.fromstring(engrave(score, view)[0])
    harms = [g for g in svg.iterfind(".//{*}g") if g.get("class") == "harm"]
    assert ["".join("".join(g.itertext()).split()) for g in harms] == list(EVERYDAY_CHORDS.values())

    (path,) = descant.write(score, tmp_path / "a.pdf", view=view)
    shown = subprocess.check_output(["pdftotext", "-bbox", path, "-"], text=True)
    boxes = np.array(
        re.findall(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)"', shown), float
    )
    low, high = boxes[:, :2] + 0.5, boxes[:, 2:] - 0.5
    overlaps = ((low[:, None] < high) & (high[:, None] > low)).all(axis=2)
    assert len(boxes) >= len(symbols) and overlaps.sum() == len(boxes)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.musicxml", {"view": "words"}, "needs an output that ends in .png"),
        ("a.musicxml", {"view": "hymn"}, "not in four parts"),
        ("a.png", {"view": "roll", "parts": True}, "--parts is for pages"),
        ("a.mid", {"paper": "letter"}, "--paper needs an output"),
    ],
)
def test_a_page_that_cannot_be_is_refused(name, options, message, tmp_path):
    with pytest.raises(DescantError, match=message):
        descant.write(parse_notes("C4 D4 E4 F4"), tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def every_view(amazing_grace, folder):
    tune = abc('|: "C"G | (CD).E!p!F |1 "G"G3 :|2 "C"C3 |]')
    tune = tune.replace(swing=Swings.of((0, 0.6, 8)), style="Jazz")
    paths = descant.write(amazing_grace, folder / "hymn.musicxml", view="hymn", paper="letter")
    for view in ("staff", "lead", "tab", "chart"):
        paths += descant.write(tune, folder / f"{view}.musicxml", view=view, parts=view == "staff")
    return tune, paths


def test_every_view_is_valid_against_the_schema(amazing_grace, data, tmp_path):
    etree = pytest.importorskip("lxml.etree")
    folder = data / "musicxml_schema"
    xsd = re.sub(
        rb'schemaLocation="http[^"]*/', b'schemaLocation="', (folder / "musicxml.xsd").read_bytes()
    )
    schema = etree.XMLSchema(etree.fromstring(xsd, base_url=str(folder / "musicxml.xsd")))
    for path in every_view(amazing_grace, tmp_path)[1]:
        schema.assertValid(etree.parse(path))


def test_musescore_opens_every_view_and_takes_the_repeats(amazing_grace, tmp_path):
    if not shutil.which("musescore3"):
        pytest.skip("needs MuseScore 3")
    tune, paths = every_view(amazing_grace, tmp_path)
    job = tmp_path / "job.json"
    job.write_text(json.dumps([{"in": str(path), "out": f"{path}.mid"} for path in paths]))
    headless = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    subprocess.run(["musescore3", "-j", job], env=headless, capture_output=True, check=True)
    hymn, *tunes, chart = (descant.read(f"{path}.mid") for path in paths)

    assert hymn.note_count > 100 and chart.all_notes()[:, 3].max() == 1
    for played in tunes:
        strikes = np.unique(played.all_notes()[:, [0, 2]], axis=0)
        assert strikes.tolist() == tune.all_notes()[:, [0, 2]].tolist()


@pytest.mark.parametrize("view", ["lead", "chart"])
def test_a_song_of_chords_alone_is_slashes(view):
    score = Score(chords=Texts.of((0, "Am"), (BAR, "E7")), end_tick=3 * BAR)
    assert texts(tree(score, view), ".//notehead") == ["slash"] * 12


def test_repeats_slurs_and_staccatos_go_from_abc_to_musicxml_and_back():
    score = abc('|: "C"(CD) .E !p!F |1 !<(!"G"G2 A2!<)! :|2 "C"!f!C4 |]')
    back = again(score)

    assert set(score.tracks[0].marks.text) == {"slur", "staccato", "p", "crescendo", "f"}
    assert back.tracks[0].marks == score.tracks[0].marks
    assert (back.repeats, back.tracks[0].notes.tolist()) == (
        score.repeats,
        score.tracks[0].notes.tolist(),
    )


def test_found_chords_start_on_the_first_downbeat_and_keep_the_repeats():
    with pytest.warns(DescantWarning):
        layout = lay_out(
            abc("|: G | cBAG | F2 A2 | G2 B2 | c3 :: e | fedc | B2 G2 | c3 :|"), "lead"
        )
    assert sum(bar.signs.opens for bar in layout.bars) == 2
    assert layout.score.chords.tick[0] == 480


def test_a_refrain_within_a_repeat_is_printed_once():
    refrain = "e f g h i j k l"
    score = abc(f"|: CDEF | GABc | cBAG :|\nw: a b c d {refrain}\nw: w x y z {refrain}")
    assert texts(tree(score), ".//lyric[@number='2']/text") == ["2. w", "x", "y", "z"]
    assert again(score).tracks[0].lyrics == score.tracks[0].lyrics


def test_a_generated_riff_is_printed_with_its_palm_mutes_and_tuning():
    riff = descant.generate("riff", bars=4, seed=1, tuning="drop c")
    root = tree(riff, "tab")
    assert "P.M." in texts(root, ".//words")
    assert "".join(texts(root, "part[1]//tuning-step")) == "CGCFAD"
    assert lay_out(transpose(riff, -1), "tab").parts[0].track.tuning[0] == 35


def test_a_chord_within_a_bar_of_rest_leaves_the_bar_whole():
    tune = Track.of([(0, BAR, 60, 80), (2 * BAR, 3 * BAR, 62, 80)])
    score = Score([tune], chords=Texts.of((0, "C"), (BAR + 960, "G")))
    assert notes(again(score)) == notes(score)


UNNAMED_CHOIR = """V:1
e e f g | g4 |]
w:Glo-ry to God high
w:Peace on the earth now
V:2
c2 c c | c4 |]
V:3
G z/ G/ A G | G4 |]
V:4
C, C, z C, | C,4 |]"""


def test_each_part_of_a_hymn_has_its_voice_and_the_words():
    score = abc(UNNAMED_CHOIR)
    voices = ["Soprano", "Alto", "Tenor", "Bass"]
    parts = [layout.parts[0] for layout in lay_out_parts(score)]

    assert [part.label for part in parts] == [p.label for p in lay_out(score).parts] == voices
    assert list(parts[1].track.lyrics.text) == ["Glory", "to", "God", "high"]
    assert list(parts[1].track.verses.text) == ["Peace on", "the", "earth", "now"]
    assert parts[2].track.lyrics.tick.tolist() == parts[2].track.start.tolist()
    assert list(parts[3].track.lyrics.text) == ["Glo-", "ry", "God", "high"]


def test_a_refrain_stands_apart_from_the_verses():
    score = abc(
        '"C"C D E F | "G"G4 | "F"A A A A | "C"G G G G |]\n'
        "w:One two three,- four five Sing it out loud, sing it out now\nw:Un deux trois et cinq"
    )
    assert song_lines(score) == [
        ("Verse 1", [[("C", "One two three, four "), ("G", "five")]]),
        ("Refrain", [[("F", "Sing it out loud, "), ("C", "sing it out now")]]),
        ("Verse 2", [[("C", "Un deux trois et "), ("G", "cinq")]]),
    ]


@pytest.mark.parametrize("name", ["a.pdf", "a.png", "a.musicxml"])
@pytest.mark.parametrize("view", [None, "lead"])
def test_a_tuning_needs_tablature(tmp_path, name, view):
    with pytest.raises(DescantError, match="--tuning is for tablature"):
        descant.convert(abc("CDEF|"), output=tmp_path / name, view=view, tuning="drop d")


def test_a_riff_takes_a_tuning_in_any_view(tmp_path):
    descant.generate("riff", bars=2, seed=1, tuning="drop c", output=tmp_path / "a.musicxml")
    assert descant.read(tmp_path / "a.musicxml").tracks[0].tuning[0] == 36


def test_a_long_pdf_is_set_page_by_page(tmp_path, monkeypatch):
    def text():
        (pdf,) = engrave(abc("CDEF|GABc|" * 150).replace(copyright="© Ann"), "staff", ".pdf")
        command = ["pdftotext", "-", "-"]
        return subprocess.run(command, input=pdf, capture_output=True, check=True).stdout.decode()

    whole = text()
    monkeypatch.setattr("descant.plots.engraving._PAGES_AT_ONCE", 1)
    assert text() == whole and whole.count("\f") > 1 and "© Ann" in whole
