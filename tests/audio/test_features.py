import numpy as np
import pytest

import descant
from descant import audio
from descant.audio.features import BANDS, DEPTH, FRAME, HOP, features, regularity, resampled
from descant.audio.sketch import SKETCH_RATE, sketch
from descant.score import VOLUME, Controls, Score, Track


@pytest.fixture(scope="module")
def sound():
    return sketch(descant.generate(seed=3, bars=8), [2], 5)[0]


def test_features_agree_with_librosa(sound):
    librosa = pytest.importorskip("librosa")
    ours, of = features(sound), librosa.feature
    magnitude = np.abs(librosa.stft(sound, n_fft=FRAME, hop_length=HOP, center=False))
    given = {"S": magnitude, "sr": SKETCH_RATE}
    mel = of.melspectrogram(S=magnitude**2, sr=SKETCH_RATE, n_mels=BANDS)
    mel = librosa.power_to_db(mel, top_db=DEPTH)

    assert ours.mel == pytest.approx(mel.T, abs=0.01)
    assert ours.mfcc == pytest.approx(of.mfcc(S=mel, n_mfcc=13).T, abs=0.02)
    assert ours.centroid == pytest.approx(of.spectral_centroid(**given)[0], rel=1e-3)
    assert ours.bandwidth == pytest.approx(of.spectral_bandwidth(**given)[0], rel=1e-3)
    assert ours.rolloff == pytest.approx(of.spectral_rolloff(**given)[0], abs=16)
    assert ours.flatness == pytest.approx(of.spectral_flatness(S=magnitude)[0], rel=1e-2)
    rms = of.rms(y=sound, frame_length=FRAME, hop_length=HOP, center=False)
    assert ours.rms == pytest.approx(rms[0], rel=1e-3)
    assert ours.onsets == pytest.approx(librosa.onset.onset_strength(S=mel, center=False), abs=0.01)
    chroma = of.chroma_stft(S=magnitude**2, sr=SKETCH_RATE, tuning=0)
    assert np.corrcoef(ours.chroma.ravel(), chroma.T.ravel())[0, 1] > 0.97
    sums = librosa.autocorrelate(ours.onsets - ours.onsets.mean())
    means = sums / np.arange(len(sums), 0, -1)
    assert regularity(ours.onsets[:, None]) == pytest.approx(means / means[0], abs=1e-3)


def test_a_tone_has_its_frequency_and_pitch_class_at_any_rate():
    tone = np.sin(2 * np.pi * 880 * np.arange(44_100) / 44_100).astype(np.float32)

    heard = features(resampled(tone, 44_100))

    assert heard.centroid == pytest.approx(880, rel=0.01)
    assert heard.rms == pytest.approx(0.5**0.5, rel=0.01)
    assert set(heard.chroma.argmax(axis=1)) == {9}


def test_a_steady_beat_is_most_regular_at_its_own_period():
    beats = Track.of([(n * 480, n * 480 + 60, 37, 100) for n in range(16)], is_drum=True)

    onsets = features(sketch(Score([beats]), [0], 8)[0]).onsets

    assert 4 + regularity(onsets[:, None])[4:24].argmax() == round(0.5 * SKETCH_RATE / HOP)


@pytest.mark.parametrize("program", [0, 19, 25, 30, 33, 40, 48, 56, 73, 81, None])
def test_a_sketch_sounds_like_the_synthesizer(program):
    notes = [(n * 480, n * 480 + 400, p, 60 + 15 * n) for n, p in enumerate((38, 49, 57, 64))]
    score = Score([Track.of(notes, program=program or 0, is_drum=program is None)])

    quick = features(sketch(score, [0], 2)[0])
    full = features(resampled(audio.excerpt(score, 0, 2).mean(axis=1), audio.RATE))

    assert np.corrcoef(quick.mel.ravel(), full.mel.ravel())[0, 1] > 0.85


def test_a_passage_is_a_slice_of_the_whole_and_follows_the_volume():
    track = Track.of([(0, 1920, 60, 100), (960, 1440, 67, 100)], program=19)
    (whole,) = sketch(Score([track]), [0], 2)

    (part,) = sketch(Score([track.replace(controls=Controls.of((0, VOLUME, 50)))]), [0.5], 1)

    assert np.allclose(4 * part, whole[SKETCH_RATE // 2 :][:SKETCH_RATE], atol=1e-6)


def test_every_instrument_and_kit_plays_its_extremes():
    notes = [(0, 1, 0, 1), (0, 200, 60, 127), (0, 0, 127, 127)]
    tracks = [Track.of(notes, program=n) for n in range(128)]
    for track in tracks + [Track.of(notes, program=n, is_drum=True) for n in (0, 25, 99)]:
        (sound,) = sketch(Score([track]), [0], 0.3)
        assert 0 < np.abs(sound).max() < 4, track
