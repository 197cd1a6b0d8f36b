import pytest

from descant import DescantError
from descant.score.typed import parse_notes


def notes(score):
    return score.tracks[0].notes[:, :3].tolist()


def test_lengths_rests_ties_and_the_pickup():
    score = parse_notes("G4 | C5:1.5 B4:1/2 r A4~ | A4:4")
    assert notes(score) == [[0, 480, 67], [480, 1200, 72], [1200, 1440, 71], [1920, 4320, 69]]
    assert (score.pickup, score.bars, list(score.meters)) == (480, 2, [(0, 4, 4)])


@pytest.mark.parametrize(
    "text",
    [
        "c4 eb4:0.5 f#4:.5 g4:2~ | g4:4",
        "| C4, E♭4:1/2, F♯4:1/2, G4:2~|G4:4 ||",
        "C4\tEb4: 0,5 F#4 : 1 / 2\r\nG4~:2 |\n G4:4\n",
        "C4\u00a0Eb4:.5 F#4:.5 G4:2 ~ | G4:4",
        "C4 Eb4:.5 F#4:.5 G4:2~G4:4",
    ],
)
def test_ways_of_typing_one_tune(text):
    assert parse_notes(text) == parse_notes("C4 Eb4:1/2 F#4:1/2 G4:2~ | G4:4")


def test_triplets_as_fractions_or_decimals():
    assert parse_notes("C4:.33 D4:0.333 E4:0.67") == parse_notes("C4:1/3 D4:1/3 E4:2/3")


@pytest.mark.parametrize(
    ("text", "meter", "found", "pickup"),
    [
        ("D4 | G4:2 B4 | G4:2", None, (3, 4), 480),
        ("D4:.5 | G4:1.5 B4:1.5 | G4", "6/8", (6, 8), 240),
        ("C4 D4 E4 F4 G4", None, (4, 4), 0),
        ("C4 D4 E4 F4 G4", "3/4", (3, 4), 0),
    ],
)
def test_the_meter(text, meter, found, pickup):
    score = parse_notes(text, meter)
    assert (next(iter(score.meters))[1:], score.pickup) == (found, pickup)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no notes"),
        ("r r", "no notes"),
        ("C D E", '"C" is not a pitch'),
        ("C4:0", "too short"),
        ("C4:1/0", '"C4:1/0"'),
        ("C4:-1", '"C4:-1"'),
        ("C4~ D4", "ties"),
        ("C4~ r C4", "ties"),
        ("C4~", "ends with the tie"),
        ("C4:4 | C4:4 | C4:3 | C4:4 | C4:4", "bar 3 of --notes has 3 quarters"),
    ],
)
def test_mistakes_are_named(text, cause):
    with pytest.raises(DescantError, match=cause):
        parse_notes(text)
