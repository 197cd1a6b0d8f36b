import numpy as np
import pytest

import descant
from descant.score import Key, Score, Track, parse_chord, transpose
from descant.theory import (
    chroma,
    find_chords,
    find_key,
    find_roles,
    find_sections,
    guess_sections,
    has_grid,
)

BAR = 1920


def strummed(symbols):
    chords = [parse_chord(symbol) for symbol in symbols.split()]
    held = [
        (n * BAR, (n + 1) * BAR, 60 + p, 70) for n, c in enumerate(chords) for p in c.pitch_classes
    ]
    roots = [(n * BAR + b * 480, n * BAR + b * 480 + 400, 36 + c.root, 90)
             for n, c in enumerate(chords) for b in range(4)]  # fmt: skip
    return Score([Track.of(held, program=48), Track.of(roots, program=33)])


@pytest.mark.parametrize("semitones", range(-5, 7))
@pytest.mark.parametrize(("chords", "key"), [("C F G C", Key()), ("Am Dm E Am", Key(0, True))])
def test_the_key_follows_the_notes(chords, key, semitones):
    assert find_key(transpose(strummed(chords), semitones)) == key.transposed(semitones)


def test_chords_are_found_by_the_half_bar():
    found = find_chords(strummed("C Am Dm G7 C")).chords()
    assert [str(chord) for chord in found[::2]] == ["C", "Am", "Dm", "G7", "C"]


def test_chroma_splits_a_note_between_spans():
    weights = chroma(np.array([[100, 700, 62]]), np.array([0, 480, 960]))
    assert (weights[:, 2].tolist(), weights.sum()) == ([380, 220], 600)


def test_roles():
    tune = Track.of([(n * 480, n * 480 + 480, 72 + n % 5, 90) for n in range(16)], program=73)
    tracks = [*strummed("C F G C").tracks, tune, Track.of([(0, 1, 36, 90)], is_drum=True)]
    assert find_roles(Score(tracks)) == ["pad", "bass", "lead", "drums"]


def test_sections_that_return_get_one_letter():
    verse, chorus = "C Em Am C Dm G Dm G ", "F Bb Eb Ab Db F# B E "
    sections = find_sections(strummed(verse + chorus + verse + chorus))
    assert [(section.letter, section.bars) for section in sections] == [(0, 8), (1, 8)] * 2


def test_guessed_names_go_by_the_order_of_the_sections():
    verse, chorus, bridge, other = "C Am " * 4, "F# B " * 4, "Eb Ab " * 4, "D Gm " * 4

    def names(*sections):
        return [section.name for section in guess_sections(strummed("".join(sections)))]

    song = names(verse, chorus, verse, chorus, bridge, chorus)
    assert song == ["verse", "chorus", "verse", "chorus", "bridge", "chorus"]
    assert names(verse, chorus, bridge, other) == ["intro", "part A", "part B", "ending"]


def test_a_recording_has_no_grid_and_a_score_has(data):
    assert not has_grid(descant.read(next((data / "piano" / "giantmidi").glob("*D760*mov_1*"))))
    assert has_grid(descant.read(data / "band" / "freedoom" / "d_e1m1.mid"))


def test_a_track_called_lead_is_the_lead_however_slow():
    slow = Track.of([(n * BAR, (n + 1) * BAR, 60, 90) for n in range(4)], name="Lead")
    busy = Track.of([(n * 120, n * 120 + 120, 72 + n % 5, 90) for n in range(64)])
    assert find_roles(Score([slow, busy])) == ["lead", "counter"]
