import numpy as np
import pytest

import descant
from descant.score import Chord, Key, Score, Track, parse_chord
from descant.theory import QUALITIES, TRIADS, find_chords

BAR = 1920


def backing(chords, bass_line=(0, 0, 0, 0), broken=False):
    """A bar for each chord: quarters in the bass, under block chords or broken ones."""
    upper, lower = [], []
    for bar, chord in enumerate(chords):
        tones = [60 + (chord.root + interval) % 12 for interval in chord.intervals]
        for eighth, tick in enumerate(range(bar * BAR, (bar + 1) * BAR, 240)):
            struck = [tones[eighth % len(tones)]] if broken else tones * (eighth % 4 == 0)
            upper += [(tick, tick + (240 if broken else 900), pitch, 70) for pitch in struck]
            if eighth % 2 == 0:
                lower.append((tick, tick + 400, 36 + chord.lowest + bass_line[eighth // 2], 90))
    return Score([Track.of(upper), Track.of(lower, program=33)])


def heard(score, **options):
    return " ".join(find_chords(score, **options).symbols().text)


@pytest.mark.parametrize("quality", QUALITIES)
def test_every_quality_is_heard_on_every_root(quality):
    chords = [Chord(root * 5 % 12, quality) for root in range(12)]
    assert find_chords(backing(chords)).changes().chords() == chords


@pytest.mark.parametrize("broken", [False, True])
@pytest.mark.parametrize("bass_line", [(0, 0, 0, 0), (0, 0, 7, 7), (0, 2, 7, 0)])
def test_a_moving_bass_changes_no_chord(bass_line, broken):
    chart = "Cmaj7 Am7 Dm7 G7 F C"
    assert heard(backing(map(parse_chord, chart.split()), bass_line, broken)) == chart


def test_slash_basses():
    chart = "C G/B Am C/G F C/E Dm7 G7/B C"
    assert heard(backing(map(parse_chord, chart.split()))) == chart


def test_the_key_gives_power_chords_their_third():
    score = backing(map(parse_chord, ["E5", "G5", "A5"]))
    assert heard(score, key=Key(1, minor=True)) == "Em G Am"


def test_the_triads_keep_their_indexes_and_hear_no_more():
    assert QUALITIES[:4] == TRIADS == ("", "m", "dim", "7")
    assert heard(backing(map(parse_chord, ["Dm7", "G7", "C6"])), vocabulary=TRIADS) == "Dm G7 C"


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tracks", [[], [Track.of([(0, 1, 36, 90)], is_drum=True)]])
def test_silence_is_the_tonic(tracks):
    assert heard(Score(tracks, end_tick=2 * BAR), key=Key(0, minor=True)) == "Am"
    assert not len(find_chords(Score(tracks), np.array([0])))


def test_the_opening_of_bachs_prelude_in_c(data):
    prelude = descant.read(data / "piano" / "mutopia" / "BachJS_BWV846_wtk1_prelude1.mid")
    assert heard(prelude).startswith("C Dm7 G7 C Am D7 G Cmaj7")
