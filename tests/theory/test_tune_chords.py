import numpy as np
import pytest

import descant
from descant.errors import DescantError
from descant.score import Key, Meters, Score, Track, parse_chord, parse_key, transpose
from descant.score.typed import parse_notes
from descant.theory.tune_chords import VOCABULARIES, chords_under, tune_key

MARY = parse_notes(
    "E4 D4 C4 D4 | E4 E4 E4:2 | D4 D4 D4:2 | E4 G4 G4:2 | "
    "E4 D4 C4 D4 | E4 E4 E4 E4 | D4 D4 E4 D4 | C4:4"
)


def chords(tune, *more):
    return [parse_chord(text) for text in chords_under(tune, *more).text]


def wandering(seed, key, meter):
    rng = np.random.default_rng(seed)
    degrees = np.append(rng.integers(-2, 3, 40).cumsum() % 7, 0)
    ends = 240 * rng.integers(1, 5, len(degrees)).cumsum()
    pitches = 60 + np.array(key.scale)[degrees]
    track = Track(np.append(0, ends[:-1]), ends, pitches, np.full(len(ends), 80))
    return Score([track], meters=Meters.of((0, *meter)))


@pytest.mark.parametrize("semitones", [0, 3, -5])
def test_a_nursery_tune_gets_its_songbook_chords_in_any_key(semitones):
    found = chords(transpose(MARY, semitones), None, "triads")
    assert [str(chord.transposed(-semitones)) for chord in found] == ["C", "G", "C", "G", "C"]


@pytest.mark.parametrize("vocabulary", VOCABULARIES)
@pytest.mark.parametrize("meter", [(4, 4), (3, 4), (6, 8), (7, 8), (5, 4), (2, 2)])
@pytest.mark.parametrize("name", ["Eb", "F# minor", "D dorian", "G mixolydian"])
def test_any_tune_that_ends_on_the_tonic_gets_a_cadence(name, meter, vocabulary):
    key = parse_key(name)
    for seed in range(4):
        degrees = [
            (c.root - key.tonic) % 12 for c in chords(wandering(seed, key, meter), key, vocabulary)
        ]
        assert degrees[-1] == 0
        assert [degree for degree in degrees if degree][-1] in (7, 5, 10, 1)


def test_a_vocabulary_decides_the_kind_of_chord():
    assert {len(chord.intervals) for chord in chords(MARY, None, "sevenths")} == {4}
    assert {chord.quality for chord in chords(MARY, None, "blues")} == {"7"}
    assert chords(MARY, None, "sevenths")[-1].quality == "6"  # maj7 would rub against the tune's C
    with pytest.raises(DescantError, match="triads"):
        chords_under(MARY, vocabulary="polka")


def test_a_tune_that_stops_on_the_second_degree_gets_a_half_cadence():
    assert chords(parse_notes("C4 E4 G4 E4 | F4 E4 D4:2"), Key())[-1].root == 7


def test_one_note_and_no_notes():
    assert chords_under(parse_notes("A4"), parse_key("A minor")).text.tolist() == ["Am"]
    assert not len(chords_under(Score()))


def test_the_key_of_a_tune_is_not_its_relative_minor(data):
    assert str(tune_key(descant.read(data / "leadsheets" / "the_band_played_on.mxl"))) == "G major"
    assert (
        str(tune_key(parse_notes("A4 C5 E5 C5 | B4 G#4 E4:2 | A4 C5 B4 G#4 | A4:4"))) == "A minor"
    )


@pytest.mark.parametrize("name", ["D dorian", "E phrygian", "F lydian", "G mixolydian"])
def test_a_modal_tune_gets_the_chords_of_its_mode(name):
    key = parse_key(name)
    found = [chord for seed in range(4) for chord in chords(wandering(seed, key, (4, 4)), key)]
    assert np.mean([set(chord.pitch_classes) <= set(key.scale) for chord in found]) > 0.9
