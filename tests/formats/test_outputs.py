import sys

import pytest

import descant
from descant import DescantError, Score, Track
from descant.formats import check_outputs


@pytest.mark.parametrize(
    ("path", "options", "cause"),
    [
        ("a.pdf", {}, "notation extra"),
        ("a.svg", {"view": "staff"}, "notation extra"),
        ("a.tab", {"tuning": "open x"}, "--tuning"),
        ("a.ogg", {"soundfont": "missing.sf2"}, "missing.sf2"),
    ],
)
def test_what_writing_lacks_is_found_beforehand(monkeypatch, path, options, cause):
    monkeypatch.setitem(sys.modules, "verovio", None)
    with pytest.raises(DescantError, match=cause):
        check_outputs(["a.mid", "a.png", path], **options)


@pytest.mark.parametrize("suffix", [".MID", ".musicxml", ".MXL"])
def test_a_path_may_have_spaces_accents_and_capitals(tmp_path, suffix):
    score = Score([Track.of([(0, 1920, 60, 80)], name="Flûte")], title="Été")
    (path,) = descant.write(score, tmp_path / "ma chanson" / f"Été 歌{suffix}")
    again = descant.read(path)
    assert (again.title, again.tracks) == (score.title, score.tracks)
