import sys

import pytest

import descant
from descant import DescantError, Score, Track, audio
from descant.formats import check_outputs, write_each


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


def test_a_score_is_played_once_for_all_its_sound_files(tmp_path, monkeypatch):
    render, played = audio.render, []
    monkeypatch.setattr(audio, "render", lambda *a, **k: played.append(1) or render(*a, **k))
    score = Score([Track.of([(0, 480, 60, 80)])])
    wav, mid, flac = (tmp_path / name for name in ("a.wav", "a.mid", "a.flac"))
    assert write_each(score, [wav, mid, flac, wav]) == [wav, flac, mid]
    assert len(played) == 1
    for path in (wav, flac):
        assert path.read_bytes() == descant.write(score, path.with_stem("alone"))[0].read_bytes()
