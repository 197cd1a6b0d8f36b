"""The built-in synthesizer, against what MIDI says and against FluidSynth."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import DescantError, Score, Track, audio
from descant.audio import RATE
from descant.audio.fonts import small_soundfont
from descant.audio.sketch import sketch
from descant.audio.synth import SoundFont, waves
from descant.audio.synth.cache import PrefixCache
from descant.audio.synth.low_pass import low_pass
from descant.score import EXPRESSION, PAN, Controls, Values
from descant.score.controllers import CHORUS, MODULATION, RESET, REVERB

FIXTURES = Path(__file__).with_name("fixtures")
MUSESCORE = Path("/usr/share/sounds/sf3/MuseScore_General_Lite.sf3")
needs_fluidsynth = pytest.mark.skipif(not shutil.which("fluidsynth"), reason="needs FluidSynth")
needs_musescore = pytest.mark.skipif(not MUSESCORE.exists(), reason="needs MuseScore General")
FONTS = [small_soundfont(), pytest.param(MUSESCORE, marks=needs_musescore)]
OCARINA = 79
DRY = (0, REVERB, 0)


def held(*controls, pitch=69, length=1920, program=OCARINA, **settings):
    notes = [(0, length, pitch, 100)]
    return Score([Track.of(notes, program=program, controls=Controls.of(*controls), **settings)])


def part(sound, start, end):
    return sound[int(start * RATE) : int(end * RATE)]


def decibels(sound):
    return 10 * np.log10(np.square(sound).mean() + 1e-20)


def pitch_of(sound):
    spectrum = np.abs(np.fft.rfft(sound.mean(axis=1) * np.hanning(len(sound)), 4 * RATE))
    return 69 + 12 * np.log2(spectrum.argmax() / 4 / 440)


def parameter(numbers, high, low, value):
    return [(0, numbers[0], high), (0, numbers[1], low), (0, 6, value)]


RPN, NRPN = (101, 100), (99, 98)


@pytest.mark.parametrize(
    ("controls", "semitones"),
    [
        ([], 2),
        (parameter(RPN, 0, 0, 12), 12),
        ([*parameter(RPN, 0, 0, 3), (0, 38, 50)], 3.5),
        ([*parameter(RPN, 0, 0, 2), *parameter(NRPN, 1, 8, 20)], 2),
        ([*parameter(NRPN, 0, 0, 20), *parameter(RPN, 0, 0, 5)], 5),
        (parameter(RPN, 127, 127, 20), 2),
        ([(0, 6, 20)], 2),
        (parameter(RPN, 0, 2, 61), 2 - 3),
        (parameter(RPN, 0, 1, 96), 2.5),
        ([(10, RESET, 0)], 0),
    ],
)
def test_a_full_bend_follows_the_registered_parameters_alone(controls, semitones):
    plain = pitch_of(part(audio.play(held()), 0.3, 1.8))

    bent = audio.play(held(*controls, bends=Values.of((0, 8191))))

    assert pitch_of(part(bent, 0.3, 1.8)) - plain == pytest.approx(semitones, abs=0.08)


def test_nrpn_data_after_the_bend_range_leaves_the_range():
    sound = audio.render(descant.read(FIXTURES / "nrpn-after-bend-range.mid"))

    assert pitch_of(sound) == pytest.approx(71, abs=0.1)


def test_a_soundfont_with_an_empty_loop_plays_its_sample_once(capfd):
    sound = audio.play(held(pitch=60, program=0), soundfont=FIXTURES / "empty-loop.sf2")

    assert 0.01 < np.abs(sound).max() < 1
    assert capfd.readouterr().err == ""


@given(st.lists(st.tuples(st.integers(0, 10**4), st.integers(0, 255)), min_size=1, max_size=8))
def test_any_damage_to_a_font_gives_sound_or_one_error(tmp_path_factory, changes):
    font = bytearray((FIXTURES / "empty-loop.sf2").read_bytes())
    tables = font.index(b"pdta")
    for place, byte in changes:
        font[tables + place % (len(font) - tables)] = byte
    path = tmp_path_factory.mktemp("font") / "damaged.sf2"
    path.write_bytes(font)

    try:
        assert np.isfinite(audio.play(held(length=200, program=0), soundfont=path)).all()
    except DescantError as error:
        assert "damaged.sf2" in str(error)


def test_bend_swell_and_pan_act_inside_a_note():
    controls = DRY, (0, PAN, 0), (960, PAN, 127), (960, EXPRESSION, 64)
    plain, moved = audio.play(held(DRY)), audio.play(held(*controls, bends=Values.of((960, -8192))))
    before, after = part(moved, 0.3, 0.95), part(moved, 1.05, 1.9)

    assert pitch_of(after) - pitch_of(before) == pytest.approx(-2, abs=0.08)
    assert decibels(after) - decibels(part(plain, 1.05, 1.9)) == pytest.approx(-11.9, abs=0.5)
    assert decibels(before[:, 0]) > decibels(before[:, 1]) + 30
    assert decibels(after[:, 1]) > decibels(after[:, 0]) + 30


def test_the_wheel_adds_vibrato():
    def spread(wheel):
        sound = audio.play(held(DRY, (0, MODULATION, wheel)))
        return np.std([pitch_of(part(sound, t, t + 0.03)) for t in np.arange(0.5, 1.5, 0.05)])

    assert spread(127) > spread(0) + 0.1


def test_reverb_follows_its_send_and_spares_the_kick():
    def added(send, **settings):
        wet, dry = (audio.excerpt(held((0, REVERB, n), **settings), 0, 3) for n in (send, 0))
        return decibels(wet - dry) - decibels(dry)

    assert -20 < added(40, pitch=38, is_drum=True, program=0) < -10
    assert added(120) - added(30) == pytest.approx(12, abs=0.1)
    assert added(127, pitch=36, is_drum=True, program=0) < -100


def test_chorus_widens_a_centred_note():
    plain, wide = (audio.play(held(DRY, (0, CHORUS, send))) for send in (0, 127))

    assert decibels(np.diff(wide, axis=1)) > decibels(np.diff(plain, axis=1)) + 6


def test_six_hundred_notes_at_once_all_sound():
    notes = [(0, 240, pitch, 80) for pitch in range(40, 100)]
    one = audio.play(Score([Track.of(notes, program=19)]))

    ten = audio.play(Score([Track.of(notes * 10, program=19)]))

    assert np.allclose(ten[: len(one)], 10 * one, atol=1e-3)


@pytest.mark.parametrize("program", [19, 50, 89])
def test_a_long_note_does_not_depend_on_where_its_pages_end(monkeypatch, program):
    score = held(DRY, program=program, length=960 * 7)
    paged = audio.play(score)
    for module in ("waves", "segments"):
        monkeypatch.setattr(f"descant.audio.synth.{module}.PAGE", 16 * waves.PAGE)
    for name in ("_WAVES", "_SOURCES"):
        monkeypatch.setattr(waves, name, PrefixCache(2**24))

    assert np.allclose(audio.play(score), paged, atol=1e-4)


@pytest.mark.parametrize("pass_bytes", [1, 2**22, 2**30])
def test_mixing_in_long_passes_changes_only_rounding(monkeypatch, pass_bytes):
    score = descant.generate(style="pop", bars=4, seed=1)
    by_chunk = audio.play(score)
    monkeypatch.setattr("descant.audio.synth.segments.WAVE_BYTES", 0)
    monkeypatch.setattr("descant.audio.synth.segments._LONG_PASS", pass_bytes)

    assert np.allclose(audio.play(score), by_chunk, atol=1e-6)


def test_what_was_played_before_changes_no_bit(monkeypatch):
    def fresh(*lengths):
        for name in ("_WAVES", "_SOURCES"):
            monkeypatch.setattr(waves, name, PrefixCache(2**26))
        for length in lengths:
            tracks = [held(program=n, length=length).tracks[0] for n in range(0, 128, 5)]
            (sound,) = sketch(Score(tracks), [0], 4)
        return sound

    assert np.array_equal(fresh(300), fresh(3000, 300))


@pytest.mark.parametrize("hop", [128, 1024, 4096])
@pytest.mark.parametrize("last_cutoff", [0.02, 0.1])
def test_the_filter_gives_the_same_bits_however_long_the_sound_is(hop, last_cutoff):
    noise = np.random.default_rng(0).standard_normal((24, hop)).astype(np.float32)
    cutoffs = np.interp(np.arange(24), [5, 23], [0.02, last_cutoff])

    whole = low_pass(noise, cutoffs, quality=2, ring=300)

    for count in range(1, 24):
        start = low_pass(noise[:count], cutoffs[:count], quality=2, ring=300)
        assert np.array_equal(start, whole[: count * hop])


def test_the_filter_is_the_recursion_that_it_stands_for():
    noise = np.random.default_rng(0).standard_normal(2**15).astype(np.float32)
    hertz = np.fft.rfftfreq(len(noise))

    sound = low_pass(noise.reshape(-1, 256), np.full(128, 0.02), quality=4, ring=500)

    gain = np.abs(np.fft.rfft(sound * np.hanning(2**15)) / np.fft.rfft(noise * np.hanning(2**15)))
    analogue = 1 / np.hypot(1 - (hertz / 0.02) ** 2, hertz / 0.02 / 4)
    assert np.median(np.abs(np.log(gain / analogue))[hertz < 0.1]) < 0.03


@needs_musescore
def test_only_the_samples_that_are_played_are_decoded(monkeypatch):
    read, decoded = SoundFont.read, set()
    monkeypatch.setattr(SoundFont, "read", lambda f, n, *a: decoded.add(n) or read(f, n, *a))

    assert audio.play(held(program=105), soundfont=MUSESCORE).any()
    assert 1 <= len(decoded) <= 2


@needs_fluidsynth
@pytest.mark.parametrize("font", FONTS, ids=["small", "musescore"])
def test_instruments_have_fluidsynths_pitch_and_level(font):
    programs = (0, 4, 24, 33, 40, 56, 71, 73)
    tracks = [
        Track.of([(1920 * n, 1920 * n + 900, 64, 50 + 10 * n)], program=program)
        for n, program in enumerate(programs)
    ]
    ours, theirs = (
        audio.excerpt(Score(tracks), 0, 16, soundfont=font, synth=synth).reshape(8, -1, 2)
        for synth in ("builtin", "fluidsynth")
    )

    for program, one, other in zip(programs, ours, theirs, strict=True):
        assert decibels(one) == pytest.approx(decibels(other), abs=3), program
        apart = (pitch_of(one[:RATE]) - pitch_of(other[:RATE]) + 6) % 12 - 6
        assert abs(apart) < 0.1, program


@needs_musescore
@pytest.mark.parametrize("program", [0, 30, 48, 81])
def test_only_a_calibrated_score_is_as_loud_in_another_font(tmp_path, program):
    notes = [(n * 480, n * 480 + 440, 57 + n, 90) for n in range(8)]
    written = Score([Track.of(notes, program=program)])
    ours = descant.read(*descant.write(written.replace(calibrated=True), tmp_path / "ours.mid"))
    small = audio.loudness(audio.play(written))

    assert audio.loudness(audio.play(ours, soundfont=MUSESCORE)) == pytest.approx(small, abs=1.2)
    assert abs(audio.loudness(audio.play(written, soundfont=MUSESCORE)) - small) > 0.1
    assert np.array_equal(audio.play(ours), audio.play(written))
