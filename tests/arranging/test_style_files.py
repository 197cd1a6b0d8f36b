"""Styles as text: saved, edited, mistaken and learned."""

import numpy as np
import pytest

import descant
from descant import DescantError
from descant.arranging.catalog import load_style, style_names, style_outline
from descant.arranging.learning import learn_song
from descant.arranging.moods import moods
from descant.options import MOODS
from descant.score import Score, Track
from tests.arranging.promises import parts

MINE = "tempo: 100\n\n[bass]\ninstruments: tuba\ngroove: 1 . 5, .\n\n[drums]\ngroove: kick 9.9.\n"


def arranged(style, **options):
    return descant.arrange(chords="C F G C", style=style, seed=1, **options)


@pytest.mark.parametrize("name", style_names())
def test_a_saved_style_plays_as_the_shipped_one(name, cli):
    assert cli("inspect", "band", "--style", name, "-o", f"{name}.style").status == 0
    assert arranged(f"{name}.style") == arranged(name)
    assert style_outline(name).tempo == load_style(name).tempo


@pytest.mark.parametrize(
    "saved",
    [
        MINE.encode(),
        MINE.replace("\n", "\r\n").encode("utf-8-sig"),
        MINE.upper().encode("utf-16"),
        ("# my café\n" + MINE.replace(": ", " :\t").replace("[bass]", "[ Bass ] # low")).encode(
            "cp1252"
        ),
    ],
)
def test_a_style_as_people_save_it(saved, tmp_path):
    (tmp_path / "mine.style").write_bytes(saved)
    song = arranged(tmp_path / "mine.style", form="verse")
    (bass,) = parts(song, "Bass")
    assert (song.tempo, bass.program, bass.pitch[:4].tolist()) == (100, 58, [36, 31, 41, 36])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tempo: 100", "temp: 100", 'line 1: "temp" is not a setting here. Did you mean "tempo"'),
        ("tempo: 100", "tempo: fast", 'line 1: "fast" is not a number'),
        ("tempo: 100", "tempo 100", "line 1: .* is neither a heading"),
        ("tuba", "toober", "line 4: .* is not an instrument"),
        ("1 . 5, .", "1 . q .", 'line 5: "q" is not a step for bass'),
        ("1 . 5, .", "1 . 5 . 1", "line 5: a bar of 4/4 cannot be divided into 5 steps"),
        ("groove: 1", "groove 7: 1", "line 5: levels rise from 1 to 4"),
        ("kick 9.9.", "kik 9.9.", 'line 8: "kik" is not a drum'),
        ("kick 9.9.", "kick x.x.", 'line 8: "x" is not a drum stroke'),
        ("[drums]", "[bass]", r"line 7: \[bass\] comes twice"),
        ("[drums]", "[kit]", r'line 7: \[kit\] needs a line "role:"'),
        ("[drums]", "[line-up a]\nparts: horn\n[drums]", r"line 8: there is no part \[horn\]"),
        ("groove: kick", "include: drums/polka\ngroove: kick", 'line 8: there is no "drums/polka"'),
    ],
)
def test_a_mistake_names_its_line(old, new, message, tmp_path):
    (tmp_path / "mine.style").write_text(MINE.replace(old, new))
    with pytest.raises(DescantError, match=f"mine.style, {message}"):
        arranged(tmp_path / "mine.style")


def test_an_unknown_style_lists_the_near_ones():
    with pytest.raises(DescantError, match=r'no style "regae". Did you mean reggae\?'):
        arranged("regae")
    assert arranged("Bossa Nova") == arranged("bossa") and arranged("Lo-Fi") == arranged("lofi")


def test_the_moods_are_those_of_the_option():
    assert tuple(moods()) == MOODS


@pytest.mark.parametrize("name", ["rock", "reggae", "bossa", "country"])
def test_a_learned_style_has_the_rhythms_of_its_song(name):
    source = descant.arrange(chords="D G A Bm", style=name, swing=50, form="verse x4", seed=1)
    song = descant.arrange(chords="Fm Db Eb Ab", like=source, form="verse x4", seed=1)

    def places(score, label):
        steps = (parts(score, label)[0].start + 30) // 120 % 16
        counts = np.bincount(steps, minlength=16)
        return counts / np.linalg.norm(counts)

    assert all(places(song, label) @ places(source, label) > 0.9 for label in ("Bass", "Drums"))
    assert abs(song.tempo / source.tempo - 1) < 0.07
    assert set(song.all_notes(drums=False)[:, 2] % 12) <= set(song.key.scale)


def test_a_songs_style_can_be_saved(cli):
    descant.arrange(chords="D G A Bm", style="funk", seed=1, output="mine.mid")
    assert cli("inspect", "mine.mid", "-o", "mine.style").status == 0
    assert arranged("mine.style") == arranged(None, like="mine.mid")


def test_like_leaves_the_tune_out():
    tune = "C5 E5 D5 G5 | F5 A4 B4 E5 | D5 F5 C5 A5 | G5 B4 D5 C5 | E5 A4 G5 F5"
    style = learn_song(descant.arrange(notes=tune, style="waltz", seed=1), "like")
    assert [part.patterns for part in style.parts if part.role in ("lead", "counter")] == [()]


def test_like_needs_a_beat_and_a_band():
    tune = Track.of((n * 480, n * 480 + 400, 60 + n * 5 % 12, 80) for n in range(32))
    with pytest.raises(DescantError, match="no accompaniment"):
        arranged(None, like=Score([tune]))
    starts = np.random.default_rng(1).integers(150, 700, 400).cumsum()
    rubato = Track.of((start, start + 200, 60, 80) for start in starts)
    with pytest.raises(DescantError, match="no steady beat"):
        arranged(None, like=Score([rubato, rubato.replace(pitch=rubato.pitch - 24)]))
