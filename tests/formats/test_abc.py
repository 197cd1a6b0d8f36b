import json
import random
from pathlib import Path

import pytest

import descant
from descant import DescantError, DescantWarning
from descant.formats import parse
from descant.score import Key, pitch_name


def tune(body, header="M:4/4\nL:1/4\nK:C"):
    return parse(f"X:1\nT:Tune\n{header}\n{body}\n".encode(), "tune.abc")[0].score


def spelled(score, track=0):
    notes, quarter = score.tracks[track].notes.tolist(), score.ticks_per_quarter
    return " ".join(
        pitch_name(pitch) + f":{(end - start) / quarter:.3g}" * (end - start != quarter)
        for start, end, pitch, _ in notes
    )


def test_the_awkward_tunes_give_their_expected_notes(data):
    expected = json.loads((data / "awkward/expected.json").read_text(encoding="utf-8"))
    for path in sorted(data.glob("awkward/*.abc")):
        if expected[path.name].get("refuse"):
            with pytest.raises(DescantError, match="not an ABC tune"):
                descant.read(path)
            continue
        score = descant.read(path)
        start, end, pitch, *_ = score.all_notes().T
        heard = zip(pitch, score.to_seconds(start), score.to_seconds(end - start), strict=True)
        assert list(map(list, heard)) == expected[path.name]["notes"]


@pytest.mark.parametrize(
    ("body", "notes"),
    [
        ("^F F f =F|F", "F#4 F#4 F#5 F4 F4"),
        ("[^FA] F z2|", "F#4 A4 F#4"),
        ("z2 ^F2-|F F z2", "F#4:3 F4"),
        ("[CE]2-[CE] [C-E]|C", "C4:3 E4:3 C4:2 E4"),
        ("C>D E<F", "C4:1.5 D4:0.5 E4:0.5 F4:1.5"),
        ("(3CDE F/ G//", "C4:0.667 D4:0.667 E4:0.667 F4:0.5 G4:0.25"),
        ("C, c' HD !trill!E", "C3 C6 D4 E4"),
        ("F [K:G] F [L:1/8] F", "F4 F#4 F#4:0.5"),
        ("C{DE}F", "C4:0.75 D4:0.125 E4:0.125 F4"),
        ("|:C|1D:|2E|]", "C4 D4 C4 E4"),
        ("|:C|[1D:|[2E:|", "C4 D4 C4 E4"),
        ("|:C|1,2D:|3E||F", "C4 D4 C4 D4 C4 E4 F4"),
        ("C::D:|", "C4 C4 D4 D4"),
        ("C:|D:|", "C4 C4 D4 D4"),
        ("|:C:|D!fine!|E!D.C.!|", "C4 C4 D4 E4 C4 D4"),
        ('C|SD!dacoda!|E"^D.S. al Coda"|OF|', "C4 D4 E4 D4 F4"),
        ("C % D\nE\n\nA few words on the tune,\nand then some more.", "C4 E4"),
        ("C\n\nD E\n\nF|", "C4 D4 E4 F4"),
        ("C\n%%begintext\nA bad idea\n%%endtext\nD", "C4 D4"),
        ("B,|C||D|E:|", "B3 C4 D4 E4 D4 E4"),
        ("C||D:|", "C4 D4 C4 D4"),
        ("|:C|C||D:|", "C4 C4 D4 C4 C4 D4"),
        ("C|C||1D:|2E|]", "C4 C4 D4 C4 C4 E4"),
        ("C!fine!|D!D.C. al fine!|", "C4 D4 C4"),
        ("!+!CD!p!E", "C4 D4 E4"),
        ("(3:2:10 C3C3C3C3C3C3C3C3C3C3 D", "C4:2 " * 10 + "D4"),
        ("V:tenor clef=treble-8\nc", "C4"),
        ("[K:C t=2] C [K:bass] C", "D4 D4"),
    ],
)
def test_a_tune_is_read_as_it_sounds(body, notes):
    assert spelled(tune(body)) == notes


@pytest.mark.parametrize(
    ("key", "notes"),
    [
        ("Bloc", "F4 G4 B4"),
        ("C middle=d", "F4 G4 B4"),
        ("G Mixolydian", "F4 G4 B4"),
        ("gm^f", "F#4 G4 Bb4"),
        ("D exp _b", "F4 G4 Bb4"),
        ("HP", "F#4 G4 B4"),
        ("F♯ minor clef=alto", "F#4 G#4 B4"),
        ("bass", "F4 G4 B4"),
        ("", "F4 G4 B4"),
    ],
)
def test_keys(key, notes):
    assert spelled(tune("F G B", f"L:1/4\nK:{key}")) == notes


def test_fields_in_small_letters_and_with_spaces():
    assert tune("F4|", "m: c |\nl: 1 / 4\nq: 1/2 = 50\nk: d") == tune(
        "F4|", "M:2/2\nL:1/4\nQ:1/4=100\nK:D"
    )


@pytest.mark.parametrize(
    "body",
    [
        "CD|\nw: \\'E-t&eacute;\nEF|\nw: sans toi",
        "CD|\nEF|\nw: 1.~É-té sans toi",
        "CD|\\\nEF|\nw: É-t\\u00e9\n+: sans toi",
    ],
)
def test_words_may_follow_each_line_or_all(body):
    lyrics = tune(body).tracks[0].lyrics
    assert list(lyrics) == [(0, "É-"), (480, "té"), (960, "sans"), (1440, "toi")]


def test_words_without_notes_are_named_and_an_introduction_has_none():
    with pytest.warns(DescantWarning, match='line 8 has more syllables than notes, so "lieves"'):
        score = tune("CDEF|\nGA|\nw: she be-lieves")
    assert list(score.tracks[0].lyrics) == [(1920, "she"), (2400, "be-")]


def test_rests_take_time_even_if_they_are_invisible_or_last_bars():
    assert tune("x2 C2|Z2|D4 & z2 E2|").tracks[0].start.tolist() == [960, 5760, 6720]


def test_the_header_sets_key_meter_tempo_unit_and_form():
    score = tune("P:A\nF3F3|\nP:B\nB6|", "M:6/8\nQ:3/8=80\nP:A2BA\nK:Dm")

    assert spelled(score) == " ".join(["F4:1.5"] * 4 + ["Bb4:3"] + ["F4:1.5"] * 2)
    assert (score.tempo, score.key_signature) == (120, Key(-1, True))
    assert list(score.meters) == [(0, 6, 8)]


def test_a_repeat_in_mid_bar_keeps_the_bars_whole():
    score = tune("|:G|CDEF|GAB:|")

    assert (score.pickup, score.bars, len(score.meters)) == (480, 4, 1)


def test_labels_words_and_dynamics_are_kept():
    score = tune('"Am"!p!A "^soft"B "G7"!f!Hc2|\nw: hel-lo you')
    (track,) = score.tracks

    assert list(score.chords) == [(0, "Am"), (960, "G7")]
    assert track.lyrics.text.tolist() == ["hel-", "lo", "you"]
    assert (track.velocity.tolist(), track.fermatas) == ([49, 49, 96], (960,))


def test_voices_become_tracks_at_sounding_pitch():
    header = 'L:1/4\nV:1 name="Clarinet" transpose=-2\n%%MIDI program 71\nV:2 clef=bass\nK:C'
    score = tune("[V:1] D4|\n[V:2] C,4|\n[V:1] E4|\n[V:2] G,4|", header)

    assert [spelled(score, n) for n in (0, 1)] == ["C4:4 D4:4", "C3:4 G3:4"]
    assert [(t.name, t.program) for t in score.tracks] == [("Clarinet", 71), ("", 0)]


def test_each_tune_is_a_piece_and_a_damaged_one_is_named():
    lines = "X:1 T:One K:C C  X:2 M:x K:C D X:3 T:Three K:C E"
    text = lines.replace(" ", "\r\n").encode("utf-8-sig")
    with pytest.warns(DescantWarning, match="tune 2 is left out, because line 7"):
        pieces = parse(text, "book.abc")

    assert [piece.score.title for piece in pieces] == ["One", "Three"]


def test_real_tunes_have_the_notes_that_music21_finds():
    pytest.importorskip("music21")
    from music21 import common, converter

    for name in ("AllTheRageReel", "AfterTheHareReel", "AcrobatsHornpipe"):
        path = Path(common.getCorpusFilePath(), "ryansMammoth", f"{name}.abc")
        part = converter.parse("%abc-2.1\n" + path.read_text(), format="abc").parts[0]
        notes = part.expandRepeats().stripTies().flatten().getElementsByClass("Note")

        assert descant.read(path).tracks[0].pitch.tolist() == [n.pitch.midi for n in notes]


@pytest.mark.filterwarnings("ignore::descant.DescantWarning")
def test_any_text_ends_in_a_score_or_in_our_error():
    rng = random.Random(0)
    words = [*"CDz^_=,'/0129|:[](){}<>-&\"!Z \n", "\nK:", "\nM:", "\nL:", "\nQ:", "\nV:", "\nw:"]
    read = 0
    for _ in range(400):
        try:
            read += bool(tune("".join(rng.choices(words, k=rng.randrange(40)))).note_count)
        except DescantError:
            continue
    assert read > 30


@pytest.mark.filterwarnings("error")
def test_a_tune_is_picked_by_its_place_in_the_book_and_no_other_is_read(tmp_path):
    book = tmp_path / "book.ABC"
    book.write_text("X:1\nK:C\nC|\n\nX:2\nK:C\n\nX:3\nK:C\nE|\n\nX:4\nK:C\nF|\n")

    assert [descant.read(book, piece=n).tracks[0].pitch[0] for n in (1, "3", 4)] == [60, 64, 65]
    with pytest.raises(DescantError, match=r"book\.ABC: it has no notes"):
        descant.read(book, piece=2)
