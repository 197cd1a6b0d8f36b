import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import Score, Track
from descant.measures.pitch_rhythm import pitch_measures, rhythm_measures
from descant.score import Meters, rescale
from descant.theory import find_key

note = st.tuples(st.integers(0, 200), st.integers(0, 60), st.integers(58, 72))
tracks = st.builds(
    lambda notes, drum: Track.of([(s, s + d, p, 80) for s, d, p in notes], is_drum=drum),
    st.lists(note, min_size=1, max_size=20),
    st.booleans(),
)


@pytest.fixture(scope="module")
def check():
    muspy = pytest.importorskip("muspy")

    def compare(score, bar):
        music, key = muspy.Music(resolution=score.ticks_per_quarter), find_key(score)
        for track in score.tracks:
            notes = [muspy.Note(s, p, e - s, v) for s, e, p, v in track.notes.tolist()]
            music.tracks.append(muspy.Track(is_drum=track.is_drum, notes=notes))
        calls = {
            "pitch_in_scale_rate": ("pitch_in_scale_rate", key.tonic, str(key).split()[1]),
            "empty_measure_rate": ("empty_measure_rate", bar),
            "groove_consistency": ("groove_consistency", bar),
            "drum_in_duple_rate": ("drum_in_pattern_rate", "duple"),
            "drum_in_triple_rate": ("drum_in_pattern_rate", "triple"),
        }
        for name, value in (pitch_measures(score) | rhythm_measures(score)).items():
            function, *arguments = calls.get(name, [name])
            expected = getattr(muspy, function)(music, *arguments)
            expected = max(expected, 0) if name == "pitch_range" else expected  # -127 for drums
            assert value == pytest.approx(expected, nan_ok=True), name

    return compare


@given(st.lists(tracks, min_size=1, max_size=3), st.sampled_from([4, 6, 7, 12]), st.integers(2, 5))
def test_any_notes_measure_as_in_muspy(check, parts, quarter, beats):
    check(Score(parts, ticks_per_quarter=quarter, meters=Meters.of((0, beats, 4))), beats * quarter)


@pytest.mark.parametrize("folder", ["band", "piano", "drums", "classical/lieder"])
def test_real_pieces_measure_as_in_muspy(check, data, folder):
    for score in descant.read_all(sorted((data / folder).rglob("*.mid"))[:3]):
        check(rescale(score, 24).replace(meters=Meters.none(), pickup=0), 96)


def test_bars_follow_changes_of_meter():
    notes = Track.of([(0, 100, 60, 80), (1440 + 1920, 1440 + 2000, 60, 80)])

    found = rhythm_measures(Score([notes], meters=Meters.of((0, 3, 4), (1440, 4, 4))))

    assert found["empty_measure_rate"] == pytest.approx(1 / 3)
    assert found["groove_consistency"] == 1 - 2 / (2 * 1920)


def test_a_score_without_notes():
    found = pitch_measures(Score()) | rhythm_measures(Score())

    assert {name for name, value in found.items() if not math.isnan(value)} == {
        "n_pitches_used",
        "n_pitch_classes_used",
        "pitch_range",
    }
