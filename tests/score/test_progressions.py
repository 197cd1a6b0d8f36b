import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant.errors import DescantError
from descant.score import (
    Chord,
    Key,
    Meters,
    Score,
    Texts,
    parse_chord,
    parse_key,
    parse_meter,
    parse_progression,
    parse_roman,
    roman_numeral,
)
from descant.score.chord import COMMON_QUALITIES, quality_of
from descant.score.key import MODES


@pytest.mark.parametrize(
    ("symbol", "family", "defining"),
    [("C", "major", (4,)), ("C6", "major", (4, 9)), ("Cmaj9", "major", (4, 11, 2)),
     ("Cm7", "minor", (3, 10)), ("CmM7", "minor", (3, 11)), ("Cm11", "minor", (3, 10, 5)),
     ("C7", "dominant", (4, 10)), ("C13", "dominant", (4, 10, 9)), ("C7#9", "dominant", (4, 10, 3)),
     ("C7b9#9", "dominant", (4, 10, 3, 1)), ("C7alt", "dominant", (4, 10, 8, 3)),
     ("Cø", "half-diminished", (3, 10, 6)), ("C°7", "diminished", (3, 9, 6)),
     ("C+", "augmented", (4, 8)), ("Csus2", "suspended", (2,)), ("C11", "suspended", (10, 5)),
     ("C5", "power", (7,))],
)  # fmt: skip
def test_families_and_defining_tones(symbol, family, defining):
    chord = parse_chord(symbol)
    assert (chord.family, chord.defining_intervals) == (family, defining)
    assert chord.transposed(2).defining_tones == tuple((tone + 2) % 12 for tone in defining)


def test_each_common_quality_is_named_by_its_tones():
    assert (
        tuple(quality_of(Chord(0, name).intervals) for name in COMMON_QUALITIES) == COMMON_QUALITIES
    )


@pytest.mark.parametrize(
    ("key", "numerals", "chords"),
    [
        ("G", "I-V-vi-IV", "G D Em C"),
        ("F", "ii7 V7 Imaj7 viiø7 ♭VII iv", "Gm7 C7 Fmaj7 Em7b5 Eb Bbm"),
        (
            "C",
            "V7/V V/vi vii°7/V I/3 IV/5 I64 V65 I6 Vsus4",
            "D7 E F#dim7 C/E F/G C/G G7/B C6 Gsus4",
        ),
        ("Am", "i VI bVI III VII bVII v V7 vii°7 iiø bII", "Am F F C G G Em E7 G#dim7 Bm7b5 Bb"),
        ("D dorian", "i IV VII", "Dm G C"),
        ("C", "I Am IV", "C Am F"),
    ],
)
def test_roman_numerals(key, numerals, chords):
    assert parse_progression(numerals, parse_key(key)).chords == parse_progression(chords).chords


@pytest.mark.parametrize("key", ["E", "Bb", "f#", "c"])
@pytest.mark.parametrize("figure", ["I", "iv", "V7", "V43", "V42", "bII", "viio7", "V7/V", "I64"])
def test_numerals_agree_with_music21(figure, key):
    roman = pytest.importorskip("music21.roman")
    theirs = roman.RomanNumeral(figure, key[0] + key[1:].replace("b", "-"))
    ours = parse_roman(figure, parse_key(key + "m" * key[0].islower()))
    assert (set(ours.pitch_classes), ours.lowest) == (
        set(theirs.pitchClasses),
        theirs.bass().pitchClass,
    )


@given(st.integers(-7, 7), st.sampled_from(list(MODES)), st.integers(0, 11))
def test_every_chord_comes_back_from_its_numeral(sharps, mode, above):
    key = Key(sharps, mode=mode)
    for root in range(12):
        for quality in COMMON_QUALITIES:
            chord = Chord(root, quality, (root + above) % 12 if above else None)
            assert parse_roman(roman_numeral(chord, key), key) == chord


@pytest.mark.parametrize(
    ("chords", "key"),
    [("F G Em Am", "A minor"), ("Am F C G", "A minor"), ("C G Am F", "C major"),
     ("Dm7 G7 Cmaj7", "C major"), ("Dm7 G7 Cmaj7 A7", "C major"), ("Bm7b5 E7 Am", "A minor"),
     ("A7 D7 A7 A7 D7 D7 A7 A7 E7 D7 A7 E7", "A major"), ("Am G F E", "A minor"),
     ("D C G D", "D major"), ("E5 G5 A5 E5", "E minor"), ("Bb", "Bb major"),
     ("I vi IV V", "C major"), ("vi IV I V", "C major"), ("iv V i", "A minor")],
)  # fmt: skip
def test_the_key_of_typed_chords(chords, key):
    assert str(parse_progression(chords).key) == key


@pytest.mark.parametrize(
    ("text", "meter", "expected"),
    [
        ("C F G", "4/4", "0 C, 4 F, 8 G"),
        ("C F G | N.C.", "4/4", "0 C, 2 F, 3 G, 4 N.C., 8 C, 10 F, 11 G"),
        ("C G | C . G", "3/4", "0 C, 2 G, 3 C, 5 G, 6 C, 8 G"),
        ("C G@4.5 | F@3 | nc / G7 /", "4/4", "0 C, 3.5 G, 4 G, 6 F, 8 N.C., 10 G7"),
        ("C G @ 3 Am F@1 G@2", "4/4", "0 C, 2 G, 4 Am, 8 F, 9 G"),
        ("I V | I IV@6 | I", "6/8", "0 C, 1.5 G, 3 C, 5.5 F, 6 C"),
    ],
)
def test_chords_fall_on_their_beats(text, meter, expected):
    meter = parse_meter(meter)
    score = Score(meters=Meters.of((0, *meter)), end_tick=3 * meter.bar_length(480))
    symbols = parse_progression(text).symbols(score)
    assert ", ".join(f"{tick / 480:g} {name}" for tick, name in symbols) == expected


def test_a_section_starts_its_own_list():
    score = Score(markers=Texts.of((0, "Verse"), (3 * 1920, "Chorus")), end_tick=6 * 1920)
    assert list(parse_progression("C F; chorus: G Am").symbols(score).text) == [
        "C", "F", "C", "G", "Am", "G",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "cause"),
    [("N.C. | N.C.", "at least one chord"), ("C G@5 |", "4/4 has 4"), ("C G@x", "write a beat"),
     ("C G@3 F@2 |", "a later beat"), ("C G@3 F |", "a later beat"), ("IIII", "numeral"),
     ("V/X", "numeral"), ("Vi", "numeral"), ("intro: C", "the song has none")],
)  # fmt: skip
def test_mistakes_name_their_cause(text, cause):
    with pytest.raises(DescantError, match=cause):
        parse_progression(text).symbols(Score(end_tick=1920))


@pytest.mark.parametrize(
    ("text", "key", "wanted"),
    [
        ("1 4 57 6m", "A", "A D E7 F#m"),
        ("1 5/7 | 2m7 b7@4 | N.C. | 6- / |", "C", "C G/B Dm7 Bb Am Am"),
        ("1-5-6m-4", "G", "G D Em C"),
        ("1m b6 b7", None, "Am F G"),
        ("b7 e", None, "B7 E"),
    ],
)
def test_nashville_numbers(text, key, wanted):
    assert " ".join(map(str, parse_progression(text, key and parse_key(key)).chords)) == wanted


@pytest.mark.parametrize("text", ["1 C F G", "2-7 5 1", "1 8"])
def test_numbers_that_may_mean_something_else_are_refused(text):
    with pytest.raises(DescantError):
        parse_progression(text)
