"""The arranger's levels, against the sound."""

import pytest

import descant
from descant import Score, Track, audio
from descant.arranging.levels import block_powers, gated_level


@pytest.mark.parametrize(
    ("program", "ticks"), [(0, 120), (0, 1920), (27, 480), (33, 240), (48, 3840), (73, 480)]
)
def test_the_expected_loudness_is_near_the_real_one(program, ticks):
    starts = range(0, 7680, ticks)
    notes = [(t, t + ticks - 10, 52 + 5 * n % 17, 70 + n % 3 * 10) for n, t in enumerate(starts)]
    score = Score([Track.of(notes, program=program)])

    expected = gated_level(block_powers(score.tracks[0], score))

    assert expected == pytest.approx(audio.loudness(audio.play(score)), abs=2.5)


@pytest.mark.parametrize("lead", ["flute", "muted trumpet", "marimba"])
def test_a_soft_or_loud_tune_is_on_top_and_nothing_is_buried(lead):
    band = f"lead: {lead}, chords: distortion guitar, pad, bass, drums"
    notes = "C5 E5 G5:2 | A5 G5 E5:2 | F5 A5 E5 G5 | D5:4"
    song = descant.arrange(notes=notes, style="rock", form="chorus", instruments=band, seed=1)

    tune, *others = (audio.loudness(audio.play(song.replace(tracks=[t]))) for t in song.tracks)

    assert len(others) == 4
    assert tune - 15 < min(others) <= max(others) < tune + 1
