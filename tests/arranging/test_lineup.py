import pytest

from descant.arranging.lineup import assign_roles, parse_lineup
from descant.errors import DescantError
from descant.score import DRUMS, instrument_name


def players(text, present=()):
    return [(each.role, each.program) for each in assign_roles(parse_lineup(text), present)]


@pytest.mark.parametrize(
    "text",
    ["2 violins, cello", "Two Violins and a cello", "violin x2; cello", "2x violin & cello",
     "violin + violin + 42", ["violin", "violin", 42], "lead:violin, counter: violin, bass:cello"],
)  # fmt: skip
def test_ways_of_typing_a_trio(text):
    assert players(text) == [("lead", 40), ("counter", 40), ("bass", 42)]


def test_every_general_midi_name_is_one_player():
    lineup = parse_lineup(", ".join(map(instrument_name, range(128))))
    assert [each.program for each in lineup] == list(range(128))


def test_a_role_leaves_the_instrument_open():
    assert players("melody, counter-line, drums") == [
        ("lead", None), ("counter", None), ("drums", DRUMS),
    ]  # fmt: skip


def test_given_roles_are_taken_before_the_others_choose():
    assert players("cello, oboe, bass, lead guitar") == [
        ("counter", 42), ("counter", 68), ("bass", None), ("lead", 29),
    ]  # fmt: skip


def test_band_is_what_is_lacking():
    assert players("band", ["lead", "drums"]) == [("chords", None), ("bass", None)]
    assert players("band, piano") == [("bass", None), ("drums", DRUMS), ("chords", 0)]


@pytest.mark.parametrize(
    ("text", "cause"),
    [(" , ", "--add is empty"), ("solo:flute", "no role"), ("bass:drums", "only drums"),
     ("flutte", 'Did you mean "flute"'), ("flute cello", "commas"), ("lead:", "not an instrument")],
)  # fmt: skip
def test_mistakes_name_their_cause(text, cause):
    with pytest.raises(DescantError, match=cause):
        parse_lineup(text, "--add")
