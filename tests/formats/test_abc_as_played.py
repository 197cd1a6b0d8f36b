"""ABC's voices, repeats, parts, overlays, tuplets and directives, beside abc2midi."""

import shutil

import pytest

from benchmarks.quality.readers import abc2midi, ours, same
from descant import DescantWarning
from descant.formats import parse
from descant.score import pitch_name

HEAD = "X:1\nT:Tune\nM:2/4\nL:1/4\n"


def tune(text):
    return parse((HEAD + text + "\n").encode(), "tune.abc")[0].score


def letters(score, track=0):
    return "".join(pitch_name(pitch)[:-1] for pitch in score.tracks[track].pitch.tolist())


@pytest.mark.skipif(not shutil.which("abc2midi"), reason="needs abcmidi")
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "text",
    [
        # Voices
        "K:C\nV:1\nC D E F G2|]\nV:2\nC,|D, E,|F, G,-|G,|]",
        "K:C\nV:1\nM:3/4\nCDE|FGA|\nV:2\nM:2/4\nC,D,|E,F,|G,A,|",
        "K:C\nV:1\n|:CD:|EF|\nV:2\nC,D,|G,A,|E,F,|",
        "K:C\nV:1\nCD|GA|EF|\nV:2\n|:C,D,:|E,F,|",
        "K:C\nV:1\n|:CD:|EF|\nV:2\nC,D,|:E,F,:|",
        "K:C\nV:1\n|:CD|EF:|G2|\nV:2\n|:C,D,E,F,:|G,2|",
        "K:C\nV:1\n|:CD|1EF:|2G2|]\nV:2\n|:C,D,|E,F,:|\nV:3\nc2|d2|e2|f2|",
        "K:C\nCD|\nV:2\nC,D,|E,F,|\nV:1\nEF|",
        # Parts
        "P:ABA\nK:C\nP:A\nV:1\nCD|\nV:2\nC,D,|\nP:B\nV:1\nEF|\nV:2\nE,F,|",
        "P:BA\nK:C\nP:A\nV:1\nCD|\nP:B\nV:1\nEF|\nV:2\nE,F,|",
        "P:A2B\nK:C\n[P:A]G|CD|E[P:B]A|FG|c",
        "P:(A.B)2.A\nK:C\nP:A\n|:CD:|\nP:B\n|:EF|1G2:|2A2|]",
        "P:AB\nK:C\nGG|\nP:A\nCD|\nP:B\nEF|",
        # Repeats
        "K:C\n|:CD|[1-3 EF:|[4 G2|]",
        "K:C\n|:CD|[1,3 EF:|[2 GA:|[4 c2|]",
        "K:C\n|:CD|EF[|]:||:GA:|",
        "K:C\n|:C[1D:|[2E|FG|",
        # Tuplets, overlays and accidentals
        "L:1/16\nK:C\n(12:8:12 CDEFGABcdefg|G8|",
        "L:1/8\nK:C\n(3:2:2 C2D (3z[CE]F|(5:4 CDEFG|",
        "K:C\nCD & EF & GA|c2|",
        "K:C\nc2|(&CD|EF&GA|Bc&e2|g2&)|C2|",
        "K:C\n^F/G/\\\nF|F2|",
        "K:C\nG^F\nF G|F2|",
        "K:C\nC>D/E/|F2|",
        # Settings
        "K:C\n%%MIDI transpose 2\nC\n%%MIDI rtranspose 3\nD|",
        "%%MIDI transpose -12\nK:C\nV:1\nCD|\nV:2\nEF|",
        "V:1 shift=CD\nK:C\nCD|",
        "V:1 instrument=_B\nK:C\nCD|",
        "V:1 instrument=_B/_B\nK:C\nCD|",
        "V:1 score=CD\nK:C\nCD|",
        "K:C sound=cG\nCD|",
        "K:C octave=-1\nC[I:octave=1]D|",
        "K:C\nV:1 clef=bass-8\nCD|",
        "%%MIDI ratio 2 1\nK:C\nC>D|E<F|",
        "%%MIDI nobarlines\nK:C\n^FF|\n%%MIDI barlines\n^FF|",
        "K:C\nV:1\nCD|\nV:2\n%%MIDI channel 10\n%%MIDI drummap ^g 42\n%%MIDI drummap F 36\n^gF|",
    ],
)
def test_abc2midi_plays_the_same_notes(text):
    played = abc2midi(f"{HEAD}%%MIDI chordattack 0\n{text}\n")
    assert played
    assert same(ours(tune(text)), played), (ours(tune(text)), played)


@pytest.mark.parametrize(
    ("body", "played"),
    [
        ("|:C2|D2:|2E2|]", "CDCDE"),
        ("|:C2|1D2|2E2|]", "CDCE"),
        ("|:C2|1D2||F2:|2E2|]", "CDFCE"),
        ("|:C2|1D2:|3E2|]", "CDCDCE"),
        ("|:C2|[1.D2:|[2.E2|]", "CDCE"),
        ("|:C2|1D2:|[2|:E2|F2:|", "CDCEFEF"),
        ("|:C2|1D2:|2E2|:F2|1G2:|2A2|]", "CDCEFGFA"),
        ("C2|0D2|1E2:|2F2|]", "CDECDF"),
        ("|::C2:|D2:]", "CCCDD"),
        ('|:C2|1D2:|2"D.C."E2|3F2|]', "CDCECF"),
        ('C2!fine!|D2|"_Air D.C."|]', "CDC"),
        ("C2!fine!|D2|]!D.C.!", "CDC"),
        ('|:C2:|!fine!|D2"^D.C. con rep."|]', "CCDCC"),
        ("C2!fine!|D2!D.C.alfine!|E2|]", "CDCE"),
        ("C2!segno!|D2!fine!|E2!D.S.!|]", "CDED"),
        ('C2|!coda!D2"^D.C. al Coda"|!coda!E2|]', "CDCE"),
        ('C2"^To Coda"|D2!D.C.alcoda!|E2|]', "CDCE"),
        ('C2"^tacet on D.C."|"^D/C"D2|]', "CD"),
        ("C2|D2|\n&& E2|F2|G2|]", "CEDFG"),
        ("U:T=!segno!\nC2|TD2!D.S.!|]", "CDD"),
    ],
)
def test_every_spelling_plays_all_of_its_music(body, played):
    assert letters(tune(f"K:C\n{body}")) == played


@pytest.mark.parametrize("order", ["A A B", "A2 B", "aab", "A, A, B", "Ax2 B", "AAB (lively)"])
def test_an_order_is_read_as_people_type_it(order):
    assert letters(tune(f"P:{order}\nK:C\nP:Part A\nC2|\nP:softly\nD2|\nP:B\nE2|")) == "CDCDE"


def test_a_part_whose_label_returns_keeps_all_its_music():
    assert letters(tune("P:BA\nK:C\nP:A\nC2|\nP:A\nD2|\nP:B\nE2|")) == "ECD"


def test_an_order_that_does_not_match_the_parts_is_named():
    with pytest.warns(DescantWarning) as caught:
        assert letters(tune("P:AAC\nK:C\nP:A\nC2|\nP:B\nD2|")) == "CC"
    assert ["names C" in str(caught[0].message), "part B" in str(caught[1].message)] == [True] * 2


def test_signs_in_one_voice_count_for_all():
    score = tune("K:C\nV:1\nCD!fine!|:EF:|G2!D.C.!|\nV:2\nC,D,E,F,G,2|")
    assert letters(score, 0) == letters(score, 1) == "CDEFEFGCD"


def test_a_miscounted_bar_is_named():
    with pytest.warns(DescantWarning, match="bar 2 is not as long in voice B as in voice A"):
        tune("K:C\nV:A\nC2|C2|C2|C2|\nV:B\nE2|E|E2|E2|")


def test_chord_symbols_and_key_move_with_the_sound():
    score = tune('V:1 sound=c_B\nK:D\n"D/F#"D2|')
    assert (list(score.chords), score.key_signature.sharps) == ([(0, "C/E")], 0)


def test_a_program_goes_to_the_voice_on_its_channel():
    score = tune("K:C\n%%MIDI program 1 73\n%%MIDI program 2 42\nV:1\nC2|\nV:2\nC,2|")
    assert [track.program for track in score.tracks] == [73, 42]


def test_slurs_articulations_and_hairpins_are_kept():
    (track,) = tune("K:C\n!p!(CD)|.E!<(!LF|G!<)!!f!!tenuto!A|").tracks

    assert sorted(track.marks) == [
        (0, -1, 0, "p"), (0, 60, 480, "slur"), (960, 64, 960, "staccato"),
        (1440, -1, 2400, "crescendo"), (1440, 65, 1440, "accent"), (2400, -1, 2400, "f"),
        (2400, 69, 2400, "tenuto"),
    ]  # fmt: skip
    assert track.velocity[0] < track.velocity[4] < track.velocity[5]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("order", "played"),
    [
        ("Verse Chorus Verse Chorus", "CDCD"),
        ("verse, chorus x2, A", "CDDE"),
        ("A Chorus A Verse (2x)", "EDECC"),
    ],
)
def test_an_order_may_name_its_parts_in_words(order, played):
    parts = {"Verse": "C2|", "Chorus": "D2|", "A": "E2|"}
    body = "".join(f"P:{n}\n{music}\n" for n, music in parts.items() if music[0] in played)
    assert letters(tune(f"P:{order}\nK:C\n{body}")) == played


def test_an_order_in_words_that_cannot_be_followed_is_reported():
    with pytest.warns(DescantWarning, match="order is not followed"):
        assert letters(tune("P:Verse Chorus Vrese\nK:C\nP:Verse\nC2|\nP:Chorus\nD2|")) == "CD"


def test_credits_are_split_by_role():
    score = tune("C:Words: Ann, 1877.  Music: Bob.\nC:copyright: public domain\nK:C\nC2|")
    assert list(score.texts.text) == ["Lyricist: Ann, 1877.", "Composer: Bob."]
    assert score.copyright == "public domain"
