import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant.score import DRUMS, Score, Tempos, Texts, Track, parse_chord
from descant.theory.onsets import starts_chord
from descant.theory.playability import (
    can_add,
    check_playability,
    chord_faults,
    with_breaths,
    within_drummers_limbs,
)

PIANO, GUITAR, TIMPANI, STRINGS, FLUTE = 0, 25, 47, 48, 73


def kinds(*tracks, **settings):
    return [fault.kind for fault in check_playability(Score(tracks, **settings))]


def line(pitches, length, program):
    notes = ((n * length, (n + 1) * length, pitch, 80) for n, pitch in enumerate(pitches))
    return Track.of(notes, program=program)


@pytest.mark.parametrize(
    ("program", "pitches", "faults"),
    [
        (DRUMS, (36, 38, 44, 51), ()),
        (DRUMS, (36, 38, 39, 42, 54), ()),  # a clap and a tambourine are a second player's
        (DRUMS, (22, 38, 49), ("unplayable",)),
        (DRUMS, (42, 46), ("unplayable",)),
        (PIANO, (36, 43, 52, 64, 67, 72, 76), ()),
        (PIANO, (36, 60, 84), ("unplayable",)),
        (STRINGS, (36, 60, 84), ()),
        (GUITAR, (43, 47, 50, 55, 59, 67), ()),  # the open G chord
        (PIANO, (43, 47, 50), ("muddy",)),
        (GUITAR, (40, 44), ("unplayable", "muddy")),  # both lie on the sixth string
        (GUITAR, (40, 45, 50, 55, 59, 64, 69), ("unplayable",)),
        (FLUTE, (72, 76), ("unplayable",)),
        (PIANO, (65, 67, 69, 71), ("cluster",)),
        (PIANO, (53, 57, 59, 64), ()),  # a rootless G13
    ],
)
def test_chords(program, pitches, faults):
    assert chord_faults(program, pitches) == faults


@given(st.sampled_from([DRUMS, PIANO, GUITAR]), st.lists(st.integers(36, 72), max_size=4))
def test_the_mask_allows_just_what_the_check_passes(program, struck):
    mask = can_add(program, tuple(struck))
    for pitch in range(30, 90, 3):
        notes = [(0, 480, each, 80) for each in {*struck, pitch}]
        track = Track.of(notes, program=program % DRUMS, is_drum=program == DRUMS)
        assert mask[pitch] == (not kinds(track))


def test_a_cluster_is_right_where_the_chord_asks_for_it():
    chord = Track.of([(0, 480, pitch, 80) for pitch in (60, 62, 64, 67)])
    assert kinds(chord, chords=Texts.of((0, "C"))) == ["cluster"]
    assert kinds(chord, chords=Texts.of((0, "Cadd9"))) == []
    assert kinds(chord, chords=Texts.of((0, "G"), (240, "Cadd9"))) == []  # pushed
    assert not can_add(PIANO, (65, 67), parse_chord("G13"))[69]


def test_a_strum_is_one_chord_and_a_run_is_not():
    pitches = (40, 45, 50, 55, 59, 64, 69)
    strum = Track.of([(1920 + 20 * n, 2400, p, 80) for n, p in enumerate(pitches)], program=GUITAR)
    (fault,) = check_playability(Score([Track.of(), strum]))
    assert (fault.kind, fault.bar, fault.track, fault.pitches) == ("unplayable", 2, 1, pitches)
    assert check_playability(Score([Track.of(), strum]), tracks=[0]) == []
    assert starts_chord(line(range(60, 72), 30, PIANO), 480).all()


def test_a_guitar_is_judged_in_its_tuning():
    low_d = Track.of([(0, 480, 38, 80), (0, 480, 45, 80)], program=GUITAR)
    assert kinds(low_d) == ["unplayable"]
    assert kinds(low_d.replace(tuning=(38, 45, 50, 55, 59, 64))) == []


def test_timpani_play_roots_and_no_scales():
    assert kinds(line([48, 43, 45, 41] * 8, 480, TIMPANI)) == []
    assert kinds(line([41, 43, 45, 47, 48], 480, TIMPANI)) == ["retuning"]
    assert kinds(line([41, 43, 45, 47, 48], 1920, TIMPANI)) == []  # there is time to retune


@given(st.lists(st.sampled_from([60, 240, 480, 1920, 30000]), max_size=80), st.integers(30, 240))
def test_breaths_only_shorten_notes(lengths, tempo):
    ends = np.cumsum(lengths, dtype=np.int64)
    flute = Track(ends - lengths, ends, [72] * len(ends), [80] * len(ends), program=FLUTE)
    score = Score([flute], tempos=Tempos.of((0, tempo)))
    breathing = with_breaths(flute, score)
    assert kinds(breathing, tempos=score.tempos) == []
    assert (breathing.start == flute.start).all() and (breathing.end <= flute.end).all()
    assert (breathing == flute) == (not check_playability(score))


def test_only_winds_need_breath():
    assert kinds(line([72] * 40, 480, FLUTE)) == ["breath"]
    assert kinds(line([72] * 40, 480, STRINGS)) == kinds(line([72] * 30, 480, FLUTE)) == []


@given(st.lists(st.tuples(st.integers(0, 200), st.integers(35, 59)), max_size=30))
def test_a_thinned_drum_part_is_playable(hits):
    kit = Track.of([(tick, tick + 30, drum, 80) for tick, drum in hits], is_drum=True)
    thinned = within_drummers_limbs(kit, 480)
    assert kinds(thinned) == []
    assert (thinned == kit) == (not kinds(kit))


@pytest.mark.parametrize("folder", ["drums", "piano/mutopia", "piano/giantmidi"])
def test_what_people_play_nearly_always_passes(data, folder):
    paths = sorted((data / folder).rglob("*.mid"))
    scores = [descant.read(path) for path in paths[:: len(paths) // 12]]
    chords = sum(starts_chord(t, s.ticks_per_quarter).sum() for s in scores for t in s.tracks)
    assert sum(len(check_playability(score)) for score in scores) < 0.02 * chords
