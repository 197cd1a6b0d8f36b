import re

import pytest

import descant
from descant import Score, Track
from descant.formats import parse
from descant.formats.musicxml.writer import to_xml
from descant.score import cut, join, quantize, rescale
from descant.score.document import from_document, to_document

HYMN = (
    "C D E F | G A B c |\nw:one two_ three four five six-teen\nw:un deux trois_ cinq six sept huit"
)


def tune(body):
    return parse(f"X:1\nT:Hymn\nC:A & B\nM:4/4\nL:1/4\nK:C\n{body}\n".encode(), "a.abc")[0].score


def lines(score):
    track = score.tracks[0]
    rows = [*((tick, 1, text) for tick, text in track.lyrics), *track.verses]
    return [" ".join(t for _, n, t in rows if n == line) for line in sorted({r[1] for r in rows})]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (HYMN, ["one two three four five six- teen", "un deux trois cinq six sept huit"]),
        ("|: C4 :|\nw:a\nw:b", ["a b"]),
        ("|: C4 :|\nw:a\nw:b\nw:c\nw:d", ["a b", "c d"]),
        ("|: C4 |1 D4 :|2 E4 |]\nw:a b *\nw:c * d\nw:e f *\nw:g * h", ["a b c d", "e f g h"]),
        ("C4 | D4 | E4 |\nw:a_ b\nw:c d e", ["a b", "c d e"]),
    ],
)
def test_every_verse_is_read_and_written(body, expected):
    score = tune(body)

    assert lines(score) == expected
    assert lines(parse(to_xml(score).encode(), "a.musicxml")[0].score) == expected


def test_midi_has_the_sung_verse_and_the_composer(tmp_path):
    descant.write(tune(HYMN), tmp_path / "a.mid")
    score = descant.read(tmp_path / "a.mid")

    assert lines(score) == lines(tune(HYMN))[:1]
    assert '<creator type="composer">A &amp; B</creator>' in to_xml(score)
    assert parse(to_xml(score).encode(), "a.musicxml")[0].score.texts == score.texts


def test_verses_follow_a_join_a_new_resolution_and_a_document():
    score = tune(HYMN)

    assert from_document(to_document(score)) == score
    assert list(rescale(join([score, score]), 4).tracks[0].verses)[-1] == (60, 2, "huit")


def test_verses_follow_a_cut_and_quantizing():
    assert lines(cut(tune(HYMN), 1920, 2880)) == ["four five", "cinq six"]
    assert quantize(tune("C3/4 D13/4 |\nw:a b\nw:c d"), 1).tracks[0].verses.tick.tolist() == [
        0,
        480,
    ]


def test_a_held_word_has_an_extender_but_not_through_a_refrain():
    def extended(body):
        return re.findall(r'<text>(\w+)</text><extend type="start"/>', to_xml(tune(body)))

    assert extended(HYMN) == ["two", "trois"]
    assert extended("C D E F |\nw:a b c d\nw:e") == []


def test_the_page_has_the_composer_and_both_verses(tmp_path):
    pytest.importorskip("verovio")
    descant.write(tune(HYMN), tmp_path / "a.svg", view="staff")

    page = (tmp_path / "a.svg").read_text(encoding="utf-8")
    assert all(f">{words}<" in page for words in ("Hymn", "A &amp; B", "three", "trois"))


@pytest.mark.parametrize(
    ("name", "pitch", "sign", "shifted"),
    [("Soprano", 48, "F", False), ("Alto", 58, "G", False), ("Tenor", 57, "G", True),
     ("Tenor", 69, "G", False), ("Tenor", 45, "F", False), ("Bass", 67, "G", False)],
)  # fmt: skip
def test_a_singer_gets_a_clef_that_suits_the_line(name, pitch, sign, shifted):
    xml = to_xml(Score([Track.of([(0, 1920, pitch, 80)], name=name, program=52)]))

    assert f"<sign>{sign}</sign>" in xml
    assert ("clef-octave-change" in xml) == shifted


def test_an_excerpt_keeps_its_composer():
    assert list(descant.convert(tune(HYMN), span="2-2").texts) == [(0, "Composer: A & B")]
