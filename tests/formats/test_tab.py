import re

import numpy as np
import pytest

import descant
from descant import DescantError, DescantWarning, Score, Track
from descant.formats.tab import parse_tuning
from descant.score import Meters
from descant.theory.fretboard import STANDARD, shapes
from descant.theory.strings import guitars


def guitar(*chords, length=240, program=30):
    notes = [(n * length, (n + 1) * length, p, 80) for n, chord in enumerate(chords) for p in chord]
    return Track.of(notes, program=program, name="Axe")


@pytest.fixture
def tab(tmp_path):
    def written(score, **options):
        descant.write(score, tmp_path / "a.tab", **options)
        return (tmp_path / "a.tab").read_text(encoding="utf-8")

    return written


def chords_in(text, tuning):
    """What a player reads from a tablature of one guitar."""
    lines = [line[3:] for line in text.splitlines() if line[2:4] == "|-"]
    columns = {}
    for string, open_pitch in enumerate(reversed(tuning)):
        for fret in re.finditer("[0-9]+", "".join(lines[string::6])):
            columns.setdefault(fret.start(), []).append((open_pitch, int(fret[0])))
    return [columns[column] for column in sorted(columns)]


def test_a_riff_written_out(tab):
    bass = guitar([28], [28], [31], [33], program=33).replace(name="Bass")
    score = Score([guitar([40, 47], [40], [43, 50], [45, 52]), bass], meters=Meters.of((0, 2, 4)))

    assert tab(score) == (
        "Tempo 120\nAxe: E A D G B E\nBass: E A D G\n\n"
        "   1 (2/4)\n"
        "E |-------------------------|\n"
        "B |-------------------------|\n"
        "G |-------------------------|\n"
        "D |-------------------2-----|\n"
        "A |-2-----------5-----0-----|\n"
        "E |-0-----0-----3-----------|\n"
        "\n"
        "G |-------------------------|\n"
        "D |-------------------------|\n"
        "A |-------------------0-----|\n"
        "E |-0-----0-----3-----------|\n"
    )


def test_low_notes_choose_a_drop_tuning(tab):
    text = tab(Score([guitar([38, 45, 50], [41, 48, 53])]))

    assert "Axe: D A D G B E" in text
    assert [{fret for _, fret in c} for c in chords_in(text, parse_tuning("drop d"))] == [{0}, {3}]


def test_what_no_hand_can_play_is_said(tab):
    with pytest.warns(DescantWarning, match="moves 1 notes by octaves and leaves out 1"):
        text = tab(Score([guitar([38], [40, 41])]), tuning="standard")

    assert [[sum(note) for note in chord] for chord in chords_in(text, STANDARD)] == [[50], [40]]


@pytest.mark.filterwarnings("ignore::descant.DescantWarning")
def test_real_parts_read_back_and_fit_a_hand(tab, data):
    tuning, read = parse_tuning("drop a"), 0
    for score in map(descant.read, sorted((data / "band/cc0_midis").glob("*.mid"))):
        for track in (score.tracks[index] for index in guitars(score)[:1]):
            chords = chords_in(tab(score.replace(tracks=[track]), tuning="drop a"), tuning)
            pitches = [sum(note) for chord in chords for note in chord]
            read += len(pitches)

            assert len(pitches) >= 0.9 * len(track)
            assert {pitch % 12 for pitch in pitches} == set(track.pitch % 12)
            assert all(np.ptp([f for _, f in chord if f] or [0]) <= 4 for chord in chords)
    assert read > 1000


def test_triplets_and_quick_notes_keep_their_order(tab):
    for length in (160, 60, 41):
        text = tab(Score([guitar(*([pitch] for pitch in range(50, 70)), length=length)]))

        assert [sum(chord[0]) for chord in chords_in(text, STANDARD)] == [*range(50, 70)]


def test_a_hand_has_four_fingers():
    assert ((0, 1), (1, 3), (2, 3), (3, 2), (4, 1), (5, 1)) in shapes((41, 48, 53, 57, 60, 65))
    assert not shapes((41, 47, 53, 58, 62, 68))


@pytest.mark.parametrize("text", ["drop d", "Drop-D", "dropD tuning", "DADGBE", "D A D G B e"])
def test_a_tuning_as_people_type_it(text):
    assert parse_tuning(text) == (38, 45, 50, 55, 59, 64)


def test_other_tunings_and_mistakes(tab):
    assert parse_tuning("E♭ standard") == (39, 44, 49, 54, 58, 63)
    with pytest.raises(DescantError, match="six rising notes"):
        parse_tuning("open sesame")
    with pytest.raises(DescantError, match="needs pitched notes"):
        tab(Score())
