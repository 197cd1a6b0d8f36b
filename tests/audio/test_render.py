import os
import shutil
import sys
import tempfile
from contextlib import contextmanager

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import DescantError, DescantWarning, Score, Track, audio
from descant.audio import RATE
from descant.audio.fonts import small_soundfont
from descant.audio.mixing import CEILING, TARGET_LUFS, master_stems
from descant.formats import sound
from descant.score import PAN, PEDAL, VOLUME, Controls, Tempos, cut

needs_fluidsynth = pytest.mark.skipif(not shutil.which("fluidsynth"), reason="needs FluidSynth")
SYNTHS = ["builtin", pytest.param("fluidsynth", marks=needs_fluidsynth)]


def note(velocity=90, start=0, length=480, pitch=69, **settings):
    return Track.of([(start, start + length, pitch, velocity)], **settings)


def level(samples, start=0.0, end=1e3):
    return float(np.sqrt((samples[int(start * RATE) : int(end * RATE)] ** 2).mean()))


def band(**settings):
    beats = range(0, 3840, 480)
    return Score(
        [
            Track.of([(t, t + 400, 60 + t // 480, 90) for t in beats], name="Lead", program=73),
            Track.of([(t, t + 480, 36, 100) for t in beats], name="Bass", program=33),
            Track.of([(t, t + 60, 49 if t % 960 else 36, 110) for t in beats], is_drum=True),
        ],
        **settings,
    )


@pytest.mark.parametrize("synth", SYNTHS)
def test_a_note_sounds_at_its_time_and_pitch_and_dies_away(synth):
    score = Score([note(start=960, program=73)], tempos=Tempos.of((0, 60), (480, 120)))
    samples = audio.render(score, synth=synth)

    assert samples.dtype == np.float32
    assert np.flatnonzero(np.abs(samples[:, 0]) > 0.001)[0] / RATE == pytest.approx(1.5, abs=0.015)
    spectrum = np.abs(np.fft.rfft(samples[:, 0], 4 * RATE))
    assert spectrum[: 4 * 600].argmax() / 4 == pytest.approx(440, abs=4)
    assert len(samples) > score.seconds * RATE
    assert np.abs(samples[-100:]).max() < 0.005


def test_trailing_silence_stays_and_an_empty_score_is_silent():
    assert len(audio.render(Score([note()], end_tick=9600))) == 10 * RATE
    assert not audio.render(Score(end_tick=960)).any()


def test_pedal_dynamics_and_pan_are_heard():
    plain = audio.play(Score([note()], end_tick=1920))
    pedal = Controls.of((0, PEDAL, 127), (1920, PEDAL, 0))
    left = audio.play(Score([note(controls=Controls.of((0, PAN, 0)))]))

    assert level(audio.play(Score([note(controls=pedal)])), 1.5, 2) > 5 * level(plain, 1.5, 2)
    assert level(audio.play(Score([note(30)])), 0, 0.5) < level(plain, 0, 0.5) / 3
    assert level(left[:, 0]) > 3 * level(left[:, 1])


@pytest.mark.parametrize("synth", SYNTHS)
@pytest.mark.parametrize("length", [0, 1])
def test_the_shortest_drum_notes_ring_like_long_ones(synth, length):
    short, long = (
        audio.play(Score([note(length=n, pitch=49, is_drum=True)]), synth=synth)
        for n in (length, 480)
    )

    assert level(short, 0, 1) == pytest.approx(level(long, 0, 1), rel=0.01)


def test_quiet_and_loud_pieces_come_out_equally_loud():
    for velocity in (25, 127):
        samples = audio.render(Score([note(velocity, length=1920, program=19)]))

        assert audio.loudness(samples) == pytest.approx(TARGET_LUFS, abs=0.2)


def test_forty_loud_tracks_sound_as_the_sum_of_each_alone():
    loudest = Controls.of((0, VOLUME, 127), (0, 93, 0))
    tracks = [note(127, pitch=60, program=61, controls=loudest) for _ in range(40)]
    one, all_ = audio.play(Score(tracks[:1])), audio.play(Score(tracks))

    assert np.abs(all_).max() > 2
    assert np.abs(all_[: RATE // 2] / 40 - one[: RATE // 2]).max() < 0.02 * np.abs(one).max()


def test_stretches_and_excerpts_agree_with_the_whole():
    score = band()
    whole, first, second = (
        audio.play(score),
        *(audio.play_stretch(score, start, start + 1920) for start in (0, 1920)),
    )
    laid = np.zeros((10 * RATE, 2))
    laid[: len(first)] += first
    laid[2 * RATE :][: len(second)] += second

    assert level(laid, 0, 5) == pytest.approx(level(whole, 0, 5), rel=0.03)
    assert np.allclose(audio.excerpt(score, 0, 1.25), whole[: RATE * 5 // 4], atol=1e-4)
    assert audio.excerpt(score, 100, 0.5).shape == (RATE // 2, 2)


def test_a_note_late_in_a_piece_is_not_broken():
    samples = audio.play(Score([note(start=960 * 119, length=960 * 2, program=19)]))

    assert level(samples, 120, 120.5) == pytest.approx(level(samples, 119.5, 120), rel=0.3)


@pytest.mark.parametrize("suffix", sound.ENCODINGS)
@pytest.mark.filterwarnings("ignore:.*loop with a gap")
def test_a_loop_is_exact_and_has_its_decay_at_the_start(tmp_path, suffix):
    score = Score([note(start=1440, pitch=49, is_drum=True)], tempos=Tempos.of((0, 97)), loop=True)

    for path in descant.write(score, tmp_path / f"loop{suffix}", stems=True):
        samples, rate = soundfile.read(path)

        assert (len(samples), rate) == (round(4 * 60 / 97 * RATE), RATE)
        assert level(samples, 0, 0.05) == pytest.approx(level(samples[-RATE // 20 :]), rel=0.5)


@pytest.mark.parametrize("loop", [False, True])
def test_stems_sum_to_the_mix(tmp_path, loop):
    paths = descant.write(band(loop=loop), tmp_path / "song.wav", stems=True)
    mix, *stems = (soundfile.read(path)[0] for path in paths)
    alone = audio.render(band(loop=loop))

    assert [path.stem for path in paths] == [
        "song",
        "song-01-lead",
        "song-02-bass",
        "song-03-drums",
    ]
    assert np.abs(sum(stems) - mix).max() < 4 / 2**15
    assert np.abs(alone[: 4 * RATE] - mix[: 4 * RATE]).max() < 0.01


@given(st.integers(0, 2**16), st.floats(0.001, 30), st.integers(1, RATE), st.booleans())
def test_no_stem_clips_even_where_parts_cancel(seed, size, frames, loop):
    rng = np.random.default_rng(seed)
    loud = (size * rng.standard_t(2, (frames, 2))).astype(np.float32)
    parts = [loud.copy(), -0.9 * loud[: frames * 3 // 4], loud[::2] / 50]
    mix, *stems = master_stems(parts, Score(end_tick=300, loop=loop))

    assert max(np.abs(each).max() for each in (mix, *stems)) <= CEILING * 1.001
    assert np.allclose(sum(stems), mix, atol=1e-5)


def test_a_real_song_does_not_clip_in_any_format(data, tmp_path):
    song = descant.read(data / "band/freedoom/d_e1m6.mid")
    part = cut(song, song.bar_start(9), song.bar_start(13))

    for suffix in sound.ENCODINGS:
        samples, _ = soundfile.read(*descant.write(part, tmp_path / f"song{suffix}"))

        assert 0.2 < np.abs(samples).max() < 1


@given(st.text(max_size=300))
def test_any_track_name_gives_a_stem_beside_the_mix(tmp_path, name):
    (path,) = sound.stem_paths(tmp_path / "song.wav", [Track.of(name=name).label])
    path.touch()

    assert path.parent == tmp_path
    assert not set(path.stem) & set('<>:"/\\|?*. ')


@contextmanager
def room_for(size):
    """No file can grow past `size` bytes, as on a disk that fills."""
    resource = pytest.importorskip("resource")
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


@pytest.mark.parametrize("suffix", sound.ENCODINGS)
def test_a_disk_that_fills_at_the_last_byte_leaves_the_earlier_file(tmp_path, suffix):
    samples, path = audio.excerpt(band(), 0, 1), tmp_path / f"song{suffix}"
    size = sound.write_sounds([samples], [path])[0].stat().st_size
    path.write_text("earlier")

    with pytest.raises(DescantError, match="File too large"), room_for(size - 1):
        sound.write_sounds([samples], [path])
    assert [each.read_text() for each in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("synth", SYNTHS)
def test_a_temporary_folder_that_cannot_be_written_is_named(tmp_path, monkeypatch, synth):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "gone"))

    assert audio.render(Score([note(length=960 * 26)])).any()
    with pytest.raises(DescantError, match="set TMPDIR"):
        descant.write(band(), tmp_path / "song.wav", stems=True, synth=synth)


@pytest.mark.parametrize("suffix", sound.ENCODINGS)
def test_sound_is_written_and_heard_under_any_name(tmp_path, suffix):
    latin = os.fsdecode(b"caf\xe9") if sys.platform == "linux" else "café"
    (path,) = descant.write(Score([note()]), tmp_path / latin / f"Größe 歌 100%{suffix.upper()}")

    assert descant.load("critic").judge_audio(path)["nearest_style"]


def test_a_failure_leaves_no_stem(tmp_path):
    (tmp_path / "song-02-bass.wav").mkdir()

    with pytest.raises(DescantError, match="is a folder"):
        descant.write(band(), tmp_path / "song.wav", stems=True)
    assert [path.name for path in tmp_path.iterdir()] == ["song-02-bass.wav"]


@pytest.mark.parametrize("synth", SYNTHS)
@pytest.mark.parametrize("damage", ["missing", "empty", "text", "cut", "no samples"])
def test_a_bad_soundfont_is_one_line(tmp_path, capfd, synth, damage):
    whole = small_soundfont().read_bytes()
    samples = slice(whole.index(b"smpl") + 8, whole.index(b"pdta") - 8)
    mute = whole[: samples.start] + bytes(samples.stop - samples.start) + whole[samples.stop :]
    contents = {"empty": b"", "text": b"hello" * 9, "cut": whole[:100_000], "no samples": mute}
    font = tmp_path / "mine.sf2"
    if damage in contents:
        font.write_bytes(contents[damage])

    with pytest.raises(DescantError, match=r"^[^\n]*mine\.sf2[^\n]*$"):
        descant.write(band(), tmp_path / "out" / "song.ogg", soundfont=font, synth=synth)
    assert not list(tmp_path.glob("out/*"))
    assert capfd.readouterr().err == ""


def test_a_soundfont_that_lacks_its_last_bytes_is_one_line(tmp_path):
    (tmp_path / "cut.sf2").write_bytes(small_soundfont().read_bytes()[:-100])

    with pytest.raises(DescantError, match=r"^[^\n]*cut\.sf2: it is cut short[^\n]*$"):
        audio.render(Score([note()]), soundfont=tmp_path / "cut.sf2")


def test_muted_notes_are_reported():
    with pytest.warns(DescantWarning, match="silent"):
        audio.render(Score([note(controls=Controls.of((0, VOLUME, 0)))]))


def test_hours_of_audio_and_of_silence_are_refused():
    with pytest.raises(DescantError, match="lasts 170 minutes"):
        audio.render(Score([note(start=960 * 600 * n) for n in range(18)]))
    with pytest.raises(DescantError, match="--span 0s-10s"):
        audio.render(Score([note(), note(start=960 * 3600)]))
    with pytest.raises(DescantError, match="never let go"):
        audio.render(Score([Track.of([(0, 960 * 100, 60, 80)] * 20_000)]))


@needs_fluidsynth
def test_the_two_synthesizers_agree():
    def spectrogram(synth):
        frames = audio.excerpt(band(), 0, 4, synth=synth).mean(axis=1).reshape(-1, 4800)
        spectra = np.abs(np.fft.rfft(frames * np.hanning(4800)))[:, :800]
        return np.log(spectra.reshape(len(frames), -1, 10).sum(axis=2) + 0.1).ravel()

    assert np.corrcoef(spectrogram("builtin"), spectrogram("fluidsynth"))[0, 1] > 0.9


def test_an_mp3_of_a_loop_warns_of_its_gap(tmp_path):
    with pytest.warns(DescantWarning, match="loop with a gap"):
        descant.write(Score([note()], loop=True), tmp_path / "loop.mp3")


def test_an_open_hi_hat_is_choked_across_two_stretches():
    def late(*closing):
        hats = Score([Track.of([(864, 960, 46, 120), *closing], is_drum=True)])
        return level(audio.excerpt(hats, 0, 2), 1.35, 1.5), audio.play_stretch(hats, 0, 960)

    (ringing, _), (choked, stretch) = late(), late((1008, 1056, 44, 1))

    assert choked < ringing / 3
    assert level(stretch, 1.35, 1.5) == pytest.approx(choked, rel=0.05)
