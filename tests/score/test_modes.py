import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant.score import Chord, Key, Keys, Score, Texts, Track, change_mode, parse_chord, parse_key
from descant.score.chord import COMMON_QUALITIES
from descant.score.key import MODES
from descant.score.modes import chord_in_mode
from descant.score.typed import parse_notes

modes = st.sampled_from(list(MODES))
keys = st.builds(lambda sharps, mode: Key(sharps, mode=mode), st.integers(-7, 7), modes)


def pitches(score):
    return score.tracks[0].pitch.tolist()


def chart(symbols):
    """A bar for each chord, with its symbol and its tones."""
    names = symbols.split()
    notes = [
        (1920 * bar, 1920 * bar + 1920, 60 + tone, 80)
        for bar, name in enumerate(names)
        for tone in parse_chord(name).pitch_classes
    ]
    return Score([Track.of(notes)], chords=Texts(range(0, 1920 * len(names), 1920), names))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("tonic", ["C", "F#", "Eb"])
def test_modes_agree_with_music21(tonic, mode):
    theirs = pytest.importorskip("music21.key").Key(tonic.replace("b", "-"), mode)
    ours = parse_key(f"{tonic} {mode}")
    assert ours.tonic == theirs.tonic.pitchClass
    assert (ours.sharps - theirs.sharps) % 12 == 0


@given(keys, st.integers(-12, 12))
def test_a_key_keeps_its_mode(key, semitones):
    assert parse_key(str(key)) == key == Score().with_key(Key(1, mode="lydian")).with_key(key).key
    moved = key.transposed(semitones)
    assert moved.scale == tuple((note + semitones) % 12 for note in key.scale)
    assert key.minor == ((key.scale[2] - key.tonic) % 12 == 3)


@given(keys, modes)
def test_each_degree_moves_to_the_same_degree_and_back(key, mode):
    scale = [60 + key.tonic + (note - key.tonic) % 12 for note in key.scale]
    score = Score([Track.of((n * 480, n * 480 + 480, pitch, 80) for n, pitch in enumerate(scale))])
    changed = change_mode(score, key, mode)
    assert changed.key == key.parallel(mode)
    assert tuple(pitch % 12 for pitch in pitches(changed)) == changed.key.scale
    assert pitches(change_mode(changed, changed.key, key.mode)) == scale


@given(keys, modes, st.integers(0, 11), st.sampled_from(COMMON_QUALITIES))
def test_a_diatonic_chord_stays_diatonic(key, mode, root, quality):
    for chord in (Chord(root, quality), *(Chord(note, quality) for note in key.scale)):
        changed = chord_in_mode(chord, key, mode)
        if set(chord.pitch_classes) <= set(key.scale):
            assert set(changed.pitch_classes) <= set(key.parallel(mode).scale)
        else:
            assert changed.quality == quality


@pytest.mark.parametrize(
    ("before", "key", "mode", "after"),
    [
        ("Cmaj7 Am Dm7 G7 C/E", "C", "minor", "Cm7 Ab Dm7b5 Gm7 Cm/Eb"),
        ("C E7 A7 D7 Fm", "C", "minor", "Cm Eb7 Ab7 D7 Fm"),
        ("Am Dm E7 F G", "Am", "major", "A D E7 F#m G#dim"),
        ("Am D G", "A dorian", "phrygian", "Am Dm Gm"),
    ],
)
def test_notes_and_symbols_change_together(before, key, mode, after):
    changed = change_mode(chart(before), parse_key(key), mode)
    assert " ".join(changed.chords.text) == after
    heard = [sorted(set(changed.tracks[0].pitch[changed.tracks[0].start == tick] % 12))
             for tick in changed.chords.tick]  # fmt: skip
    assert heard == [sorted(parse_chord(name).pitch_classes) for name in after.split()]


def test_the_raised_degrees_of_minor_are_at_home_in_major():
    melodic = parse_notes("E4 F#4 G#4 A4 G4 F4 E4 C4")
    assert pitches(change_mode(melodic, Key(0, True), "major")) == [64, 66, 68, 69, 68, 66, 64, 61]


def test_a_key_change_changes_mode_too():
    tune = parse_notes("C4 E4 A4 B4 | D4 F#4 B4 C#5").replace(
        keys=Keys.of((0, 0, False), (1920, 2, False))
    )
    minor = change_mode(tune, Key(), "minor")
    assert pitches(minor) == [60, 63, 68, 70, 62, 65, 70, 72]
    assert list(minor.keys) == [(0, -3, True), (1920, -1, True)]


TUNE = "C4 D4 E4 F4 | G4 A4 B4 C5 | G4 E4 D4 G4 | C4:4"


@pytest.mark.parametrize("suffix", [".mid", ".musicxml"])
@pytest.mark.parametrize(
    ("key", "scale"),
    [("C minor", "C4 D4 Eb4 F4 G4 Ab4 Bb4 C5"), ("Dm", "D4 E4 F4 G4 A4 Bb4 C5 D5"),
     ("D dorian", "D4 E4 F4 G4 A4 B4 C5 D5"), ("Bb lydian", "Bb3 C4 D4 E4 F4 G4 A4 Bb4")],
)  # fmt: skip
def test_convert_changes_the_mode_that_is_spelled_out(tmp_path, key, scale, suffix):
    path = tmp_path / f"tune{suffix}"
    descant.convert(notes=TUNE, key=key, output=path)
    written = descant.read(path)
    assert (pitches(written)[:8], written.key) == (pitches(parse_notes(scale)), parse_key(key))
    back = descant.convert(path, key="C major")
    assert (pitches(back), back.key) == (pitches(parse_notes(TUNE)), Key())


def test_a_bare_tonic_does_not_change_the_mode():
    with pytest.raises(
        descant.DescantError, match=r'"D minor" for that tonic.*"D major" to change'
    ):
        descant.convert(descant.convert(notes=TUNE, key="Cm"), key="D")
