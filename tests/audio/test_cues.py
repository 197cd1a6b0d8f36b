"""Audio for games and video: loop points, an exact length, and layers."""

import struct

import numpy as np
import pytest
import soundfile

import descant
from descant import Score, Track, audio
from descant.audio import RATE
from descant.audio.mixing import TARGET_LUFS
from descant.formats.options import WriteOptions
from descant.formats.sound import write_layers

PAD = Track.of([(0, 1920, 60, 70)], program=48, name="Pad")
LEAD = Track.of([(n * 480, n * 480 + 400, 72 + n, 120) for n in range(4)], program=56, name="Lead")


def test_a_wav_loop_has_a_sampler_chunk(tmp_path):
    (path,) = descant.write(Score([PAD], loop=True), tmp_path / "loop.WAV")
    data = path.read_bytes()
    *_, loops, _, _, kind, start, end, _, repeats = struct.unpack("<4s16I", data[-68:])

    assert data[-68:-64] == b"smpl"
    assert (loops, kind, start, end, repeats) == (1, 0, 0, 2 * RATE - 1, 0)
    assert struct.unpack_from("<I", data, 4) == (len(data) - 8,)
    with soundfile.SoundFile(path) as file:
        assert f"End : {2 * RATE - 1}" in file.extra_info
        assert file.frames == 2 * RATE


@pytest.mark.parametrize("suffix", [".ogg", ".flac"])
def test_ogg_and_flac_loops_and_their_stems_have_loop_comments(tmp_path, suffix):
    for path in descant.write(Score([PAD], loop=True), tmp_path / f"loop{suffix}", stems=True):
        for comment in (b"LOOPSTART=0", b"LOOPLENGTH=96000"):
            assert struct.pack("<I", len(comment)) + comment in path.read_bytes()
        with soundfile.SoundFile(path) as file:  # it would refuse a page with a wrong checksum
            assert (len(file.read()), file.title, file.artist) == (2 * RATE, "", "")


@pytest.mark.parametrize("suffix", [".wav", ".ogg"])
def test_other_files_have_no_loop_points(tmp_path, suffix):
    (path,) = descant.write(Score([PAD]), tmp_path / f"song{suffix}")

    assert b"smpl" not in path.read_bytes()
    assert b"LOOPSTART" not in path.read_bytes()


def test_a_score_of_exact_length_fades_out_inside_it_also_after_midi(tmp_path):
    cue = descant.read(*descant.write(Score([PAD, LEAD], exact_length=True), tmp_path / "cue.mid"))

    for path in descant.write(cue, tmp_path / "cue.wav", stems=True):
        sound, _ = soundfile.read(path)
        assert len(sound) == 2 * RATE
        assert np.abs(sound[-100:]).max() < 1e-3 < np.abs(sound[RATE:]).max() / 10


@pytest.mark.parametrize("stems", [False, True])
def test_layers_have_one_length_and_one_gain(tmp_path, stems):
    layers = [Score([PAD], loop=True), Score([PAD, LEAD], loop=True)]
    paths = [[tmp_path / f"{name}.wav", tmp_path / f"{name}.flac"] for name in ("calm", "full")]

    written = write_layers(layers, paths, WriteOptions(stems=stems))

    calm, full = (soundfile.read(path, dtype="float32")[0] for path, _ in paths)
    raw = [audio.loudness(audio.play(layer)) for layer in layers]
    assert len(written) == (10 if stems else 4)
    assert len(calm) == len(full) == 2 * RATE
    assert audio.loudness(full) == pytest.approx(TARGET_LUFS, abs=0.2)
    assert audio.loudness(full) - audio.loudness(calm) == pytest.approx(raw[1] - raw[0], abs=1.5)
    if stems:
        assert np.array_equal(
            soundfile.read(tmp_path / "full-01-pad.wav", dtype="float32")[0], calm
        )
