import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest

import descant
from descant import DescantError, Score, Track
from descant.score import Keys, Texts, parse_pitch
from descant.theory.top_line import top_line
from descant.theory.voice_leading import PAIRS
from descant.theory.voices import VOICES, four_voices

CLEAN = ["E5 G4 C4 C3", "F5 A4 C4 F3", "D5 G4 B3 G3", "C5 E4 C4 C3"]


def choir(chords, **settings):
    """A quarter for each chord, which is four pitches or their names, from the top down."""
    rows = [
        [-1 if name == "r" else parse_pitch(name) for name in chord.split()]
        if isinstance(chord, str)
        else chord
        for chord in chords
    ]
    tracks = [
        Track.of([(480 * i, 480 * i + 480, p, 80) for i, p in enumerate(line) if p >= 0], name=name)
        for name, line in zip(VOICES, zip(*rows, strict=True), strict=True)
    ]
    return Score(tracks, **settings)


def found(score):
    return [(f.kind, f.bar, f.beat, "".join(v[0] for v in f.voices)) for f in descant.check(score)]


@pytest.mark.parametrize(
    ("chords", "voices"),
    [
        (["D5 F4 B3 G2", "C5 C4 C4 E3"], ["a"]),  # the seventh of G7 leaps
        (["D5 F4 B3 G2", "C5 G4 C4 C3"], ["a"]),  # it rises, over a bass that does not resolve it
        (["B4 G4 D4 G2", "A4 F4 D4 D3", "G4 C4 G3 E3", "F#4 D4 A3 D3", "G4 D4 B3 G2"], ["a"]),
        (["A4 G4 B3 F3", "G4 E4 C4 C3"], ["b"]),  # the seventh of G9 leaps
        (["D5 F4 B3 G2", "C5 E4 C4 C3"], []),  # it falls by step
        (["D5 F4 B3 G2", "C5 F4 C4 C3"], []),  # it is suspended
        (["D5 F4 B3 G2", "F5 D4 B3 G2"], []),  # the soprano takes it over
        (["B4 F4 G3 D3", "C5 G4 G3 E3"], []),  # it rises in tenths with the bass
        (["E5 G4 C4 C3", "E5 G4 A3 C3", "D5 D4 B3 G2"], []),  # a passing A makes no Am7
    ],
)
def test_a_seventh_must_fall_by_step(chords, voices):
    assert [each[3] for each in found(choir(chords)) if each[0] == "unresolved seventh"] == voices


def test_a_seventh_that_a_symbol_names_is_no_passing_note():
    score = choir(["D5 G4 B3 D3", "D5 F#4 C4 D3", "B4 F#4 D4 D3", "D5 G4 B3 G2"])
    named = score.replace(chords=Texts.of((score.ticks_per_quarter, "D7")))

    listed = [[f[3] for f in found(s) if f[0] == "unresolved seventh"] for s in (score, named)]

    assert listed == [[], ["t"]]


@pytest.mark.parametrize("style", ["bach", "hymn"])
def test_the_sevenths_of_a_lead_sheet_resolve(style):
    setting = descant.harmonize(Path(__file__).with_name("amazing-grace.abc"), style=style, seed=1)

    assert "D7" in setting.chords.text
    assert "unresolved seventh" not in [each[0] for each in found(setting)]


def test_the_root_of_the_lowered_seventh_degrees_triad_is_no_seventh():
    score = choir([*CLEAN, "D5 F4 Bb3 Bb2", "C5 F4 A3 F2", *CLEAN])
    assert "unresolved seventh" not in [each[0] for each in found(score)]


@pytest.mark.parametrize("style", ["bach", "hymn"])
@pytest.mark.parametrize("chords", [None, "G | G7 | C | G | Em7 | Am7 | D7 | G"])
def test_the_added_voices_resolve_their_sevenths(chords, style):
    tune = "D4 | G4:2 B4:1/2 G4:1/2 | B4:2 A4 | G4:2 E4 | D4:2 D4 | G4:2 B4 | C5:2 A4 | D5:3 | G4:3"

    options = {"meter": "3/4", "chords": chords, "style": style}

    for setting in descant.harmonize(notes=tune, count=3, seed=1, **options):
        assert not [f for f in found(setting) if f[0] == "unresolved seventh" and f[3] != "s"]


def test_a_textbook_cadence_is_clean():
    assert found(choir(CLEAN)) == []


@pytest.mark.parametrize(
    ("chords", "fault"),
    [
        (["E5 G4 C4 C3", "D5 A4 F4 D3"], ("parallel fifths", 1, 2, "ab")),
        (["C5 G4 E4 C3", "D5 F4 A3 D3"], ("parallel octaves", 1, 2, "sb")),
        (["G4 D4 B3 G2", "C4 C4 E3 C3"], ("parallel octaves", 1, 2, "sb")),
        (["E4 C4 C4 A2", "F4 D4 D4 A2"], ("parallel unisons", 1, 2, "at")),
        (["E4 C4 G3 C3", "A4 D4 F3 D3"], ("hidden fifths", 1, 2, "sb")),
        (["G4 E4 C4 C3", "D5 F4 A3 D3"], ("hidden octaves", 1, 2, "sb")),
        (["G4 C4 E4 C3"], ("crossing", 1, 1, "at")),
        (["G5 E4 C4 C3"], ("spacing", 1, 1, "sa")),
        (["G4 E4 C4 C2"], ("range", 1, 1, "b")),
        (["B4 D4 B3 G3"], ("doubled leading note", 1, 1, "st")),
        (["B4 G4 D4 G3", "G4 G4 E4 C3"], ("unresolved leading note", 1, 2, "s")),
    ],
)
def test_each_fault_by_bar_beat_and_voices(chords, fault):
    assert fault in found(choir([*chords, "r r r r", *CLEAN, *CLEAN]))


def test_what_the_textbook_allows():
    repeated, inner_falls = ["G4 E4 C4 C3"] * 2, ["D5 B4 G4 G3", "C5 G4 E4 C3"]
    assert found(choir([*repeated, "r r r r", *inner_falls, "r r r r", *CLEAN])) == []


def test_a_pickup_is_bar_zero_and_a_fault_tells_its_notes():
    score = choir(["C5 G4 C4 C3", "D5 F4 A3 D3", "r r r r", *CLEAN], pickup=960)
    fault = next(f for f in descant.check(score) if f.kind == "parallel octaves")
    assert (fault.bar, fault.beat, fault.tick) == (0, 4, 480)
    assert (fault.tracks, fault.pitches) == ((0, 3), (74, 50))


def test_the_leading_note_follows_the_key_signature():
    in_d = [[p + 2 for p in map(parse_pitch, c.split())] for c in ["B4 D4 B3 G3", *CLEAN]]
    score = choir([*CLEAN * 4, "r r r r", *in_d], keys=Keys.of((0, 0, False), (7680, 2, False)))
    assert ("doubled leading note", 5, 2, "st") in found(score)


def test_agrees_with_music21():
    leading = pytest.importorskip("music21.voiceLeading")
    rng = np.random.default_rng(0)
    chords = (np.array([70, 64, 58, 51]) + rng.choice([-5, -2, 0, 2, 5, 7], (250, 4))).tolist()
    ours = {(f.kind, f.tick // 480, f.voices) for f in descant.check(choir(chords))}
    theirs = set()
    for at, (one, other) in enumerate(pairwise(chords), 1):
        for upper, lower in PAIRS:
            names = VOICES[upper], VOICES[lower]
            if other[upper] < other[lower] and one[upper] >= one[lower]:
                theirs.add(("crossing", at, names))
            # music21 goes by spelling.
            notes = spelled(one[upper], one[lower]), spelled(other[upper], other[lower])
            quartet = leading.VoiceLeadingQuartet(
                notes[0][0], notes[1][0], notes[0][1], notes[1][1]
            )
            leaps = (upper, lower) == (0, 3) and abs(other[0] - one[0]) > 2
            verdicts = {
                "parallel fifths": quartet.parallelFifth(),
                "parallel octaves": quartet.parallelUnisonOrOctave(),
                "hidden fifths": leaps and quartet.hiddenFifth(),
                "hidden octaves": leaps and quartet.hiddenOctave(),
            }
            theirs |= {(kind, at, names) for kind, holds in verdicts.items() if holds}
    kinds = {kind for kind, _, _ in theirs}
    ours = {(kind.replace("unisons", "octaves"), at, names) for kind, at, names in ours if at}
    assert len(kinds) == 5
    assert {fault for fault in ours if fault[0] in kinds} == theirs


def spelled(one, other):
    """Two pitches as music21's notes, spelled so that seven semitones are a fifth."""
    from music21 import interval, note

    low = note.Note(note.Note(min(one, other)).nameWithOctave)
    names = ["P1", "m2", "M2", "m3", "M3", "P4", "A4", "P5", "m6", "M6", "m7", "M7"]
    octaves, semitones = divmod(abs(one - other), 12)
    high = interval.Interval(names[semitones]).transposeNote(low)
    high.octave += octaves
    return (high, low) if one >= other else (low, high)


def test_playing_by_hand_and_closed_score_give_the_same_faults():
    chords = [*CLEAN, "C5 G4 E4 C3", "D5 A4 F4 D3", "B4 G4 D4 G2", "C5 G4 E4 C3"]
    score, rng = choir(chords), np.random.default_rng(1)
    played = [
        t.replace(start=t.start + rng.integers(30, size=8), end=t.end - rng.integers(90, size=8))
        for t in score.tracks
    ]
    staves = [Track.of(np.vstack([t.notes for t in score.tracks[i : i + 2]])) for i in (0, 2)]
    piano = Track.of(np.unique(np.vstack([t.notes for t in score.tracks]), axis=0))
    unnamed = [track.replace(name="") for track in reversed(score.tracks)]
    assert ("parallel fifths", 2, 2, "ab") in found(score)
    detached = [track.replace(end=track.end - 240) for track in score.tracks]
    for tracks in (played, detached, staves, [piano], unnamed):
        assert found(Score(tracks)) == found(score)


def test_the_top_line_drops_double_stops_and_keeps_legato():
    notes = [(0, 500, 72, 80), (10, 480, 64, 80), (480, 990, 71, 80), (960, 1440, 74, 80)]
    assert Track.of(notes).notes[top_line(Track.of(notes), 480)].tolist() == [
        list(notes[i]) for i in (0, 2, 3)
    ]


@pytest.mark.parametrize("count", [0, 1, 2, 3])
def test_fewer_voices_are_refused(count):
    with pytest.raises(DescantError, match="not in four parts"):
        four_voices(Score(choir(CLEAN).tracks[:count]))


def test_the_command(cli):
    score = choir(["C5 G4 E4 C3", "D5 F4 A3 D3"])
    organ = score.tracks[0].replace(name="Organ")
    descant.write(score.replace(tracks=[organ, *score.tracks]), "choir.mid")
    assert "soprano, bass  parallel octaves" in cli("check", "choir.mid").out
    fault = json.loads(cli("check", "choir.mid", "--json").out)["faults"][0]
    assert (fault["bar"], fault["beat"], fault["tracks"]) == (1, 2, [1, 4])
    refused = cli("check", "choir.mid", "--track", "1,2,3")
    assert refused.status == 1 and "choir.mid" in refused.err
