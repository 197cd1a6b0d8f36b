"""ChordPro as people write it, and as Descant does."""

import random
import warnings
from pathlib import Path

import pytest

import descant
from descant import DescantError, DescantWarning, Score, Track
from descant.formats import parse
from descant.formats.chordpro.writer import to_chordpro
from descant.score import Key, Texts

pytestmark = pytest.mark.filterwarnings("ignore:.*without barlines")
SONG = """# From the back of an envelope
{title: Río}
{key: Am}
{time: 3/4}
{tempo: 90}

{start_of_verse}
[Am]Down by the [F]river
{end_of_verse}

{soc}
[C]Sing it [G/B]out
{eoc}

{start_of_verse: Verse 2}
Words that have no chords
{end_of_verse}

{chorus}
"""


def read(text):
    return parse(text.encode(), "a.cho")[0].score


def bars(text):
    """The chords that start in each bar, each with its beat unless that is the first."""
    score = read(text)
    found = [""] * score.bars
    for tick, symbol in score.chords:
        bar, beat = score.bar_and_beat(tick)
        found[bar - 1] += f" {symbol}" + (f"@{beat:g}" if beat != 1 else "")
    return " |".join(found).strip()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_song_gives_chords_and_sections_and_no_notes(encoding):
    with pytest.warns(DescantWarning, match="without barlines, so each of those gets a bar"):
        (piece,) = parse(SONG.replace("\n", "\r\n").encode(encoding), "a.cho")
    score = piece.score

    assert (score.title, score.key_signature, score.tempo) == ("Río", Key(0, True), 90)
    assert (score.tracks, score.bars, list(score.meters)) == ((), 8, [(0, 3, 4)])
    assert score.chords.text.tolist() == ["Am", "F", "C", "G/B"] * 2
    assert list(score.markers) == [
        (0, "Verse"),
        (2880, "Chorus"),
        (5760, "Verse 2"),
        (8640, "Chorus"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| [C] | [F] [G] | [C] |", "C | F G@3 | C"),
        ("[C]One and | two and | [G]three", "C | | G"),
        ("[|][C]One [F]two [|] [G]three [|]", "C F@3 | G"),
        ("[| C | F G |]", "C | F G@3"),
        ("| [C] / / [G] | [F] . . . |", "C G@4 | F"),
        ("{sog: 4x4}\n| Am . . G | % | C . . . | . . . . |\n{eog}", "Am G@4 | Am G@4 | C |"),
        ("{sog}\nA || C . | G . | %% . | . . || end\n{eog}", "C | G | C | G"),
        ("{sog}\n|: C |1 G :|2 F |.\n{eog}", "C | G | C | F"),
        ("|: [C] | [G] :| x3", "C | G | C | G | C | G"),
        ("[C]La [G]la (x2)", "C | G | C | G"),
        ("C     G7\nA day in the life", "C | G7"),
        ("[N.C.]Hey [*softly][(Am)]you [Hm]there", "N.C. | Am | Bm"),
        ("{capo: 2}\n[G]La [D/F#]la", "A | E/G#"),
        ("[C]La\n{sot}\ne|--[A]--|\n{eot}\n# [D]\n[G]la", "C | G"),
    ],
)
def test_chords_fall_into_bars(text, expected):
    assert bars(text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Intro: [E]\n\nVerse 1:\n[C]La\n\nChorus:\n[G]Lo\n\nRepeat chorus",
        "[Intro]\nE\n[Verse 1]\n[C]La\n[Chorus]\n[G]Lo\n[Chorus]",
        "{c: Intro}\n[E]\n{c:Verse 1}\n[C]La\n{c: Chorus x2}\n{soc}\n[G]Lo\n{eoc}",
        '{sog: label="Intro"}\n| E |\n{eog}\n{sov: Verse 1}\n[C]La\n{eov}\n'
        "{soc}\n[G]Lo\n{eoc}\n{chorus}",
    ],
)
def test_sections_are_named_in_many_ways(text):
    assert bars(text) == "E | C | G | G"
    assert [name.lower() for name in read(text).markers.text] == [
        "intro",
        "verse 1",
        "chorus",
        "chorus",
    ]


def test_a_lyric_is_no_heading():
    assert not len(read("[C]La\nThe end\nBreak my heart:\n[G]la\nEnd\n[F]la").markers)


def test_a_book_gives_several_pieces_and_what_is_no_chord_is_named():
    with pytest.warns(DescantWarning, match=r"no chord and are left out, such as \[Cx7\]"):
        pieces = parse(b"{t:One}\n|[C]|[Cx7]|\n{ns}\n{t:Two}\n|[G]|", "a.cho")
    assert [piece.score.title for piece in pieces] == ["One", "Two"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "it is empty"),
        (b"{title: Words}\nonly", "no chords"),
        (b"\0\1\xff\xfe" * 9, "not .* text"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(DescantError, match=cause):
        parse(content, "a.cho")


def test_any_text_ends_in_a_score_or_in_our_error():
    rng, read_count = random.Random(0), 0
    words = [*"|:%./{}[]\n ", "[C]", "G", "x2", "%%", "|1", "{soc}", "{chorus}", "{time:7/8}\n"]
    for _ in range(400):
        try:
            with warnings.catch_warnings(action="ignore"):
                read_count += bool(read("".join(rng.choices(words, k=rng.randrange(30)))).bars)
        except DescantError:
            continue
    assert read_count > 100


def test_a_song_is_written_with_chords_over_its_words(tmp_path):
    tune = (
        "T:Air\nM:2/4\nL:1/4\nK:Am\n"
        + '[P:Intro]"Am"A2|"F"A"G"B|\n[P:Chorus]"C"cd|"E7"e2|\nw:Sing-ing out'
    )
    descant.write(parse(tune.encode(), "a.abc")[0].score, tmp_path / "a.cho")

    assert Path(tmp_path / "a.cho").read_text() == (
        "{title: Air}\n{key: Am}\n{time: 2/4}\n{tempo: 120}\n\n"
        "{start_of_verse: Intro}\n| [Am] | [F] [G] |\n{end_of_verse}\n\n"
        "{start_of_chorus: Chorus}\n[C]Singing [E7]out\n{end_of_chorus}\n"
    )


def test_a_chart_is_read_again_as_it_was():
    score = read(SONG)
    assert read(to_chordpro(score)) == score


@pytest.mark.parametrize(
    "words", ["[G]", "{new_song}", "# x", "a} {title: b", "a | b", "x\n{ns}\n[G]"]
)
def test_words_stay_text(words):
    track = Track.of(
        [(0, 960, 60, 80), (960, 1920, 60, 80)], lyrics=Texts.of((0, words), (960, "la"))
    )
    score = Score([track], title=words, chords=Texts.of((960, "C")), markers=Texts.of((0, words)))
    (piece,) = parse(to_chordpro(score).encode(), "a.cho")

    assert (piece.score.chords.text.tolist(), piece.score.bars) == (["C"], 1)
    assert len(piece.score.title) == len(words)


def test_a_sheet_can_be_arranged(tmp_path):
    (tmp_path / "a.cho").write_text(SONG, encoding="utf-8")
    song = descant.arrange(tmp_path / "a.cho", seed=1)

    assert song.note_count > 50
    assert {"Am", "F", "C", "G/B"} <= set(song.chords.text)
