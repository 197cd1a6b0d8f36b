"""Text and tables in the encodings and layouts that people save them in."""

import pickle

import mido
import pytest

import descant
from descant import DescantError
from descant.formats import parse
from descant.formats.musicxml import to_xml
from descant.tables import read_table

TUNE = "X:1\nT:{}\nM:2/4\nL:1/4\nK:C\n" + "C D|e f|\n" * 30
XML = (
    '<?xml version="1.0" encoding="{}"?><score-partwise><movement-title>{}</movement-title>'
    "<part><measure><note><pitch><step>C</step><octave>4</octave></pitch><duration>4</duration>"
    "</note></measure></part></score-partwise>"
)
TITLES = [
    ("Sí Märch", "cp1252"), ("Flûte à bec", "cp1252"), ("O’Neill’s", "cp1252"), ("春の歌", "cp932"),
    ("Песня о друге", "cp1251"), ("月亮代表我的心", "gbk"), ("아리랑", "cp949"), ("Bär", "utf-8"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("title", "encoding"), [*TITLES, ("Été", "utf-16"), ("Été", "utf-16-be"), ("Été", "utf-8-sig")]
)
def test_abc_that_declares_no_encoding(title, encoding):
    assert parse(TUNE.format(title).encode(encoding), "a.abc")[0].score.title == title


@pytest.mark.parametrize("field", ["I:abc-charset", "%%abc-charset"])
def test_abc_that_declares_its_encoding(field):
    data = f"{field} iso-8859-2\n\n{TUNE.format('Dvořák')}".encode("iso-8859-2")
    assert parse(data, "a.abc")[0].score.title == "Dvořák"


@pytest.mark.parametrize(
    ("declared", "saved"),
    [
        ("Shift_JIS", "shift_jis"), ("GB2312", "gb2312"), ("EUC-JP", "euc_jp"), ("UTF-16", "utf-8"),
        ("UTF-16", "utf-16"), ("UTF-8", "utf-16"), ("ISO-8859-1", "utf-8-sig"),
    ],
)  # fmt: skip
def test_musicxml_in_any_encoding(declared, saved):
    assert parse(XML.format(declared, "春の歌").encode(saved), "a.xml")[0].score.title == "春の歌"


@pytest.mark.parametrize("declared", ["UTF-8", "x-unknown"])
def test_a_declaration_that_does_not_fit_is_named(declared):
    with pytest.raises(DescantError, match=f"not {declared} text. Save it as UTF-8"):
        parse(XML.format(declared, "Été").encode("cp1252"), "a.xml")


def midi_file(path, name, syllables, encoding):
    track = mido.MidiTrack([mido.MetaMessage("track_name", name=name)])
    for syllable in syllables:
        track.append(mido.MetaMessage("lyrics", text=syllable))
        track += [mido.Message("note_on", note=60), mido.Message("note_off", note=60, time=480)]
    mido.MidiFile(tracks=[track], charset=encoding).save(path)
    return path


@pytest.mark.parametrize(("words", "encoding"), TITLES)
def test_midi_text_is_printed_as_typed_and_written_back_as_it_was(tmp_path, words, encoding):
    score = descant.read(midi_file(tmp_path / "a.mid", words, words.split(), encoding))
    descant.write(pickle.loads(pickle.dumps(score)), tmp_path / "b.mid")

    assert score.tracks[0].lyrics.text.tolist() == words.split()
    assert words in to_xml(score)
    assert words.encode(encoding) in (tmp_path / "b.mid").read_bytes()


def test_a_midi_file_is_not_refused_for_bytes_that_are_no_text(tmp_path):
    path = midi_file(tmp_path / "a.mid", "\x81\x00\x8d\xff", ["\xfe\xff\xd8"], "latin-1")
    assert descant.read(path).note_count == 1


@pytest.mark.parametrize(
    "text",
    [
        "a,b\nx,1",
        "sep=;\na;b\nx;1",
        "sep=:\r\na:b\r\nx:1\r\n",
        "Songs, old and new;;\n;;\na; b\n\nx ;1",
        'a\tb\n"x"\t1\n\t\n',
    ],
)
def test_a_table_may_have_a_title_and_any_delimiter(text):
    rows = read_table(text, lambda cells: cells[:2] == ["a", "b"])
    assert [row.cells for row in rows] == [["a", "b"], ["x", "1"]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("head", ["", "sep=,\n", "Café pairings, 2024,\n\nfirst,second,weight\n"])
def test_pairings_are_read_however_they_were_saved(tmp_path, head, encoding):
    from descant.models.band.pairings import _read

    (tmp_path / "p.csv").write_text(f"{head}drums,guitars,0\nflute,harp,2.5\n", encoding)
    weights = _read(tmp_path / "p.csv")
    assert (weights[128, 24], weights[46, 73], weights[0, 0]) == (0, 2.5, 1)
