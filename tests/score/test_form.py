import pytest

from descant.errors import DescantError
from descant.score import parse_form, section_kind, section_kinds


@pytest.mark.parametrize(
    ("name", "kind"),
    [("INTRO", "intro"), ("Verse2", "verse"), ("Pre-Chorus 1", "pre-chorus"),
     ("prechorus", "pre-chorus"), ("Last chorus", "chorus"), ("Refrain:", "chorus"),
     ("Middle 8", "bridge"), ("Sax solo", "solo"), ("Interlude", "interlude"), ("Coda", "ending"),
     ("Universe", None), ("loopStart", None), ("A", None), ("", None)],
)  # fmt: skip
def test_the_kind_of_a_marker(name, kind):
    assert section_kind(name) == kind


@pytest.mark.parametrize(
    ("names", "kinds"),
    [
        ("A A B A", "verse verse bridge verse"),
        ("A B A B C B", "verse chorus verse chorus bridge chorus"),
        ("Intro A1 B1 A2 B2 Outro", "intro verse chorus verse chorus ending"),
        ("Verse Chorus C Chorus", "verse chorus bridge chorus"),
    ],
)
def test_letters_go_by_their_places(names, kinds):
    assert section_kinds(names.split()) == kinds.split()


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("aaba", "A A B A"),
        ("A A' B A''", "A A B A"),
        ("intro AB x2 ending", "intro A B A B ending"),
        ("Verse 1 > Pre-Chorus > Chorus ×2 > Solo", "verse pre-chorus chorus chorus solo"),
        ("\ufeffintro-versex3-outro", "intro verse verse verse outro"),
        ("verse 2x, chorus (x2)", "verse verse chorus chorus"),
    ],
)
def test_typed_forms(text, names):
    assert [section.name for section in parse_form(text)] == names.split()


@pytest.mark.parametrize("text", ["", "verse chorsu", "AXB", "x2", "verse x0", "AB x999"])
def test_a_bad_form_is_refused(text):
    with pytest.raises(DescantError, match="form"):
        parse_form(text)
