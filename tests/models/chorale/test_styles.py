import numpy as np
import pytest

import descant
from descant import DescantError
from descant.score.pitch_sets import pitch_set, pitch_sets
from descant.theory.voices import moments

ODE = "F#4 F#4 G4 A4 | A4 G4 F#4 E4 | D4 D4 E4 F#4 | E4:1.5 D4:1/2 D4:2"
OLD_HUNDREDTH = "G4:2 G4 F#4 | E4 D4 G4:2 | A4:2 B4:2 | B4:2 B4 B4 | A4 G4 C5:2 | B4:2 A4:2 | G4:4"
SILENT_NIGHT = "G4:1.5 A4:1/2 G4 | E4:3 | G4:1.5 A4:1/2 G4 | E4:3 | D5:2 D5 | B4:3 | C5:3"
GRACE = """X:1
M:3/4
L:1/4
Q:1/4=84
K:G
D | "G"G2 B/G/ | "G7"B2 A | "C"G2 E | "G"D2 D | "Em"G2 B/G/ | "D7"B2 A | "G"G3- | G2 |]
"""


def chords_of(choir):
    return moments(list(choir.tracks), choir.ticks_per_quarter)[1][:-1]


def test_a_hymn_is_plainer_than_a_chorale():
    def notes_off_the_beat(style):
        choirs = descant.harmonize(notes=OLD_HUNDREDTH, style=style, count=3, seed=1)
        return sum(np.count_nonzero(t.start % 480) for choir in choirs for t in choir.tracks)

    assert 3 * notes_off_the_beat("hymn") < notes_off_the_beat("bach")


@pytest.mark.parametrize("notes", [ODE, OLD_HUNDREDTH, SILENT_NIGHT])
def test_a_hymn_is_mostly_triads_in_root_position_that_a_congregation_can_reach(notes):
    choir = descant.harmonize(notes=notes, style="hymn", seed=1)
    chords = chords_of(choir)
    triads = [pitch_set((0, 4, 7)), pitch_set((0, 3, 7))]

    assert descant.check(choir) == []
    assert np.isin(pitch_sets(chords, chords[:, 3]), triads).mean() >= 0.5
    assert (chords[:, 1:].max(0) <= [71, 64, 60]).all()  # B4, E4 and C4


@pytest.mark.parametrize("notes", [ODE, SILENT_NIGHT])
def test_all_voices_of_a_hymn_sing_a_dotted_rhythm(notes):
    soprano, *others = descant.harmonize(notes=notes, style="hymn", seed=1).tracks
    short_notes = soprano.start[soprano.duration == 240]

    assert len(short_notes) and all(np.isin(short_notes, voice.start).all() for voice in others)


def test_a_brisk_hymn_keeps_a_chord_for_each_beat():
    choir = descant.harmonize(notes=ODE, style="hymn", tempo=160, seed=1)

    assert all(np.isin(choir.tracks[0].start, voice.start).mean() > 0.9 for voice in choir.tracks)


@pytest.mark.parametrize("style", ["bach", "hymn"])
def test_the_seventh_of_a_chord_symbol_is_sung_and_falls(style, tmp_path):
    (tmp_path / "grace.abc").write_text(GRACE)
    for choir in descant.harmonize(tmp_path / "grace.abc", style=style, count=3, seed=1):
        added = choir.tracks[1:]
        resolutions = [np.diff(voice.pitch)[voice.pitch[:-1] % 12 == 5] for voice in added]

        assert ((chords_of(choir) % 12 == 5).sum(1) <= 1).all()
        assert -1 in np.concatenate(resolutions)  # the F of G7 goes to E
        assert "unresolved seventh" not in [fault.kind for fault in descant.check(choir)]


def test_the_style_picks_its_network_unless_a_model_is_given():
    own = descant.harmonize(notes=ODE, style="hymn", model="chorale", seed=1)

    assert own != descant.harmonize(notes=ODE, style="hymn", seed=1)
    assert own != descant.harmonize(notes=ODE, seed=1)


def test_an_unknown_style_names_those_that_there_are():
    with pytest.raises(DescantError, match=r"bach.*hymn"):
        descant.harmonize(notes=ODE, style="jazz")
