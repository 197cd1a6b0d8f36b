import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant.errors import DescantError
from descant.score import (
    DRUMS,
    Key,
    instrument_name,
    parse_chord,
    parse_instrument,
    parse_key,
    parse_meter,
    parse_pitch,
    parse_progression,
    pitch_name,
)


@pytest.mark.parametrize(
    ("text", "key"),
    [("A minor", "A minor"), ("Bb", "Bb major"), ("B♭", "Bb major"), ("f#m", "F# minor"),
     ("bb", "Bb major"), ("bm", "B minor"), (" E flat  MAJOR ", "Eb major"), ("CM", "C major"),
     ("c-sharp minor", "C# minor"), ("D# major", "Eb major"), ("A MINOR", "A minor")],
)  # fmt: skip
def test_keys(text, key):
    assert str(parse_key(text)) == key


@pytest.mark.parametrize(
    ("text", "tones"),
    [("Bb", "Bb D F"), ("B♭m", "Bb Db F"), ("f#m7", "F# A C# E"), ("Cmaj7", "C E G B"),
     ("CM7", "C E G B"), ("CΔ", "C E G B"), ("C-7", "C Eb G Bb"), ("Bø", "B D F A"),
     ("Bm7b5", "B D F A"), ("C°7", "C Eb Gb A"), ("C+", "C E G#"), ("Gsus", "G C D"),
     ("G7sus4", "G C D F"), ("Dsus2", "D E A"), ("E5", "E B"), ("C6/9", "C E G A D"),
     ("G7(b9)", "G B D F Ab"), ("Cadd9", "C E G D"), ("AmM7", "A C E G#"), ("C/Bb", "C E G Bb")],
)  # fmt: skip
def test_chords(text, tones):
    want = tuple(parse_pitch(f"{name}4") % 12 for name in tones.split())
    assert parse_chord(text).pitch_classes == want
    assert parse_chord(str(parse_chord(text))) == parse_chord(text)


@pytest.mark.parametrize("text", ["Am F C G", "Am, F, C, G", "Am-F-C-G", "| Am | F | C | G |"])
def test_each_chord_gets_a_bar(text):
    assert bars_of(text) == "Am | F | C | G"


@pytest.mark.parametrize(
    ("text", "program"),
    [
        ("electric bass", 33),
        ("FLUTE", 73),
        ("Alto Saxophone", 65),
        ("cellos", 42),
        ("drums", DRUMS),
    ],
)
def test_instruments(text, program):
    assert parse_instrument(text) == program


def test_every_general_midi_name_finds_its_program():
    assert [parse_instrument(instrument_name(n)) for n in range(128)] == list(range(128))


@given(st.integers(12, 115), st.integers(-7, 7), st.booleans())
def test_a_pitch_comes_back_from_its_name_in_any_key(pitch, sharps, minor):
    assert parse_pitch(pitch_name(pitch, Key(sharps, minor))) == pitch


@pytest.mark.parametrize(
    "parse", [parse_key, parse_chord, parse_meter, parse_pitch, parse_instrument, parse_progression]
)
@pytest.mark.parametrize("text", ["", "H dorian", "0/0", "Cxyz", "999"])
def test_nonsense_gets_our_error(parse, text):
    with pytest.raises(DescantError):
        parse(text)


def bars_of(text):
    return " | ".join(
        " ".join(map(str, bar.chords)) for bar in parse_progression(text).sections[""]
    )


@pytest.mark.parametrize(
    ("text", "bars"),
    [
        ("Am | F G\r\nC | G\r\n", "Am | F G | C | G"),
        ("\ufeffAm\nF\n\nC", "Am | F | C"),
        ("am-f-c-e7", "Am | F | C | E7"),
        ("C-add9 C-7 F＃m⁷", "Cmadd9 | Cm7 | F#m7"),
        ("G7(b9, #11) C", "G7b9#11 | C"),
        ("C |: Am | F :| G", "C | Am | F | Am | F | G"),
        ("C / / G | %", "C C C G | C C C G"),
        ("C / G /", "C | C | G | G"),
    ],
)
def test_ways_of_typing_chords(text, bars):
    assert bars_of(text) == bars


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Am / F / C", "between bars"),
        ("EB9", "not a chord"),
    ],
)
def test_chords_that_could_be_misread_are_refused(text, cause):
    with pytest.raises(DescantError, match=cause):
        parse_progression(text)


@pytest.mark.parametrize("text", ["E(#9)", "C(b5)", "Bb(b9)/D"])
def test_an_altered_triad_keeps_its_root_when_written(text):
    assert str(parse_chord(text)) == text


def test_a_mode_is_a_key():
    assert (parse_key("A aeolian"), parse_key("G Ionian")) == (Key(0, True), Key(1))
    assert parse_key("E dorian") == parse_key("Edor") == Key(2, mode="dorian")
    assert (parse_key("Bb lydian").sharps, parse_key("Bb lydian").tonic) == (-1, 10)


def test_the_names_of_the_programs_are_those_of_pretty_midi():
    from pretty_midi import program_to_instrument_name

    assert list(map(instrument_name, range(128))) == list(
        map(program_to_instrument_name, range(128))
    )
