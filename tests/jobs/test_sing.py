import os
import shutil
import subprocess
import sys

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

import descant
from descant import DescantError, DescantWarning, Score, Track, audio
from descant.audio import RATE, singing
from descant.score import Texts
from descant.score.marks import Repeats
from descant.score.track import Verses


@pytest.fixture(scope="module")
def speaker():
    pytest.importorskip("parselmouth")
    pytest.importorskip("espeakng_loader")
    return singing.Speaker("en-us")


def melody(*pitches, length=480, **settings):
    notes = [(480 + n * length, 480 + (n + 1) * length, p, 90) for n, p in enumerate(pitches)]
    return Track.of(notes, **settings)


def song():
    bass = Track.of([(0, 2400, 36, 90)], name="Bass", program=33)
    return Score([bass, melody(60, 64, 67, 72, name="Tune", program=73)])


def heard_pitch(samples, start, end):
    """By autocorrelation: the first period that matches nearly as well as the best."""
    part = samples[int(start * RATE) : int(end * RATE), 0]
    match = np.fft.irfft(np.abs(np.fft.rfft(part, 2 * len(part))) ** 2)[30:800]
    first = np.flatnonzero(match > 0.9 * match.max())[0]
    period = 30 + first + match[first : first + 15].argmax()
    return 69 + 12 * np.log2(RATE / period / 440)


def notes_of(syllables):
    return [list(syllable.notes) for syllable in syllables]


@pytest.mark.parametrize(
    "text",
    [
        "A-maz-ing _ grace",
        "a - maz - ing_ grace!",
        "A -- maz -- ing _\r\n“Grace”",
        "A‑maz–ing _\u00a0grace",
        "A-maz-\ning _ grace",
        "[Verse 1]\nA-maz-ing _ grace",
        "**Verse 1:**\r\n1) A-maz-ing _\r\n\r\n(CHORUS)\r\ngrace",
        "A-maz-\ring _\rgrace",
        "[ti:Hymn]\n[00:01.50]A-maz-ing _\n[00:04.00]grace",
        "A-[G]maz-ing _ [D/F#]grace",
        "1. A-maz-ing _ grace",
        "1: A-maz-ing _ grace",
    ],
)
def test_lyrics_as_people_type_them(text):
    words = [(word.parts, word.numbers) for word in singing.typed_words(text)]

    assert words == [(["a", "maz", "ing"], [0, 0, 1]), (["grace"], [0])]


@pytest.mark.parametrize(
    "rows",
    [["1. Twin-", "kle", "star,"], ["/Twin", "kle", " star"], ["Twin", "kle ", "star\r"]],
    ids=["notation", "karaoke", "trailing spaces"],
)
def test_lyrics_as_files_hold_them(rows):
    words = singing.written_words(Texts(range(3), rows))

    assert [(w.text, w.numbers) for w in words] == [("twinkle", [0, 1]), ("star", [2])]


@given(st.text())
def test_only_letters_reach_the_speech_engine(text):
    for word in singing.typed_words(text[:20]):
        assert not set(word.text) & set("<>[]&\x00\x01/\\ ")


@pytest.mark.parametrize(
    ("text", "notes"),
    [
        ("amazing grace", [[0], [1], [2], [3], [4], [5]]),
        ("la _ _", [[0, 1, 2], [3, 4, 5]]),
        ("glo - - - ri-a", [[0, 1, 2], [3], [4], [5]]),
        ("bless-ed fi-re", [[0], [1], [2, 3], [4], [5]]),
        ("glo-rious day_", [[0], [1], [2, 3], [4], [5]]),
    ],
)
def test_one_syllable_a_note_and_too_few_repeat(speaker, text, notes):
    assert notes_of(singing.set_typed(singing.typed_words(text), 6, speaker)) == notes


def test_words_left_over_are_reported(speaker):
    with pytest.warns(DescantWarning, match='2 words left over: "five six"'):
        descant.sing(song(), lyrics="one two three four five six", solo=True)


def test_a_scores_own_lyrics_keep_their_notes(speaker):
    tune = melody(60, 62, 64, 65, 67, 69, 71)
    words = singing.written_words(Texts.of((960, "Sing-"), (1920, "ing"), (2400, "today")))

    assert notes_of(singing.set_written(words, tune, 480, speaker)) == [[1, 2], [3], [4], [5, 6]]


def test_each_vowel_is_on_its_beat_at_its_pitch_and_held(speaker):
    pitches = (45, 57, 64, 71, 79)
    score = Score([melody(*pitches, length=960)])
    voice = descant.sing(score, lyrics="see saw so sue say", solo=True, octave=0)

    assert not voice[: RATE // 4].any()
    for index, pitch in enumerate(pitches):
        beat = 0.5 + index
        for start in (beat + 0.02, beat + 0.6):
            assert heard_pitch(voice, start, start + 0.1) == pytest.approx(pitch, abs=0.4)
        hiss = voice[int((beat - 0.07) * RATE) : int((beat - 0.02) * RATE), 0]
        assert np.diff(np.sign(hiss)).astype(bool).mean() > 0.1


def test_a_long_note_has_a_light_vibrato_and_octave_moves_it(speaker):
    voice = descant.sing(Score([melody(60, length=9600)]), lyrics="ah", solo=True, octave=-1)
    heard = [heard_pitch(voice, start, start + 0.06) for start in np.arange(2, 10, 0.13)]

    assert np.mean(heard) == pytest.approx(48, abs=0.1)
    assert 0.15 < np.ptp(heard) < 0.7


@pytest.mark.filterwarnings("ignore::descant.DescantWarning")
@settings(max_examples=15)
@given(
    st.lists(st.tuples(st.integers(0, 1500), st.integers(0, 600), st.integers(0, 127)), min_size=1),
    st.sampled_from(["strengths", "a", "hmm shh", "1984 été", "unbelievably", "日本"]),
)
def test_any_notes_can_be_sung(speaker, notes, lyrics):
    score = Score([Track.of((start, start + length, pitch, 80) for start, length, pitch in notes)])
    voice = descant.sing(score, lyrics=lyrics, solo=True)

    assert np.abs(voice).max() < 1
    assert score.seconds - 0.001 <= len(voice) / RATE < score.seconds + 0.5


def test_the_command_writes_stems_in_which_the_voice_replaces_the_tune(speaker, cli, tmp_path):
    descant.write(song(), tmp_path / "song.mid")
    (tmp_path / "words").write_text("\ufeffla\r\n", encoding="utf-8")
    result = cli("sing", "song.mid", "--lyrics", "words", "-o", "out.wav", "--stems", "--octave", 0)
    mix, voice, bass = (soundfile.read(tmp_path / name)[0] for name in result.out.split())

    assert result.out.split() == ["out.wav", "out-01-voice.wav", "out-02-bass.wav"]
    assert np.abs(voice + bass - mix).max() < 1e-3
    assert heard_pitch(voice, 1.1, 1.3) == pytest.approx(64, abs=0.4)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "has no lyrics"),
        (["--lyrics", "?!"], "no words"),
        (["--lyrics", "{\\rtf1\\ansi la}"], "rich text"),
        (["--lyrics", "missing.txt"], "there is no file missing.txt"),
        (["--lyrics", "song.mid"], "not UTF-8"),
        (["--lyrics", "la" * 100], "limit"),
        (["--lyrics", "la", "--track", "cello"], "no track"),
        (["--verse", "2"], "has one verse"),
        (["--lyrics", "la", "--verse", "1"], "Leave out --lyrics"),
        (["--lyrics", "la", "--voice", "../x"], "no voice"),
        (["--lyrics", "la", "--voice", "zz"], "no voice"),
        (["--lyrics", "la", "-o", "out.mid"], "End it in .wav"),
    ],
)
def test_bad_input_is_one_line(speaker, cli, tmp_path, arguments, cause):
    descant.write(song(), tmp_path / "song.mid")
    result = cli("sing", "song.mid", "-o", "out.wav", *arguments)

    assert (result.status, result.err.count("\n")) == (1, 1)
    assert cause in result.err
    assert [path.name for path in tmp_path.iterdir()] == ["song.mid"]


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "parselmouth", None)

    with pytest.raises(DescantError, match="vocals extra"):
        descant.sing(song(), lyrics="la")


def test_the_command_says_which_track_it_sings(speaker, cli):
    descant.write(song(), "song.mid")

    assert "singing track 2 Tune" in cli("sing", "song.mid", "--lyrics", "la", "-o", "a.wav").err


def test_a_voice_goes_by_any_of_its_languages_and_a_wrong_one_lists_near_ones(speaker):
    assert len(singing.Speaker("en-GB+f3").syllables("banana")) == 3
    with pytest.raises(DescantError, match="such as en, en-gb, en-us"):
        singing.Speaker("en-uk")


@pytest.mark.parametrize(
    "path", ["lyrics/verse1", "a\\b", "./my verse", "~/my verse", "Words.docx"]
)
def test_a_mistyped_path_is_not_sung(speaker, path):
    with pytest.raises(DescantError, match="there is no file"):
        descant.sing(song(), lyrics=path)


def test_a_slash_between_lines_is_no_path(speaker):
    assert descant.sing(song(), lyrics="la la / la la", solo=True).any()


@pytest.mark.parametrize("length", [150, 160, 240])
def test_espeak_sings_from_a_long_path(speaker, tmp_path, length):
    import espeakng_loader

    data = tmp_path / ("é" * 10)
    while (room := length - len(os.fsencode(data))) > 0:
        data /= "x" * max(min(room - 1, 100), 1)
    shutil.copytree(espeakng_loader.get_data_path(), data, copy_function=os.symlink)
    program = (
        "import sys, espeakng_loader; espeakng_loader.get_data_path = lambda: sys.argv[1];"
        "from descant.audio.singing import Speaker;"
        "print(len(Speaker('de+f3').syllables('Banane')))"
    )

    done = subprocess.run([sys.executable, "-c", program, data], capture_output=True, text=True)

    assert (done.stdout.strip(), done.stderr) == ("3", "")


@pytest.mark.parametrize(("written", "said"), [(79, "2 octaves lower"), (44, "an octave higher")])
def test_the_octave_suits_the_voice_and_is_told(speaker, cli, written, said):
    descant.write(Score([melody(written, length=960)]), "song.mid")

    told = cli("sing", "song.mid", "--lyrics", "ah", "-o", "a.wav").err

    assert said in told
    assert abs(heard_pitch(soundfile.read("a.wav")[0], 0.6, 0.7) - 55) < 1.5
    assert (
        "octave" not in cli("sing", "song.mid", "--lyrics", "ah", "--octave", 0, "-o", "a.wav").err
    )


def test_the_voice_is_6_db_above_the_band_that_plays_under_it(speaker, tmp_path):
    organ = Track.of([(0, 2880, 48, 50), (5760, 12_000, 48, 127)], program=19)
    score = Score([melody(60, 62, 64, 65, 67), organ])

    descant.sing(score, lyrics="la", track=1, stems=True, output=tmp_path / "a.wav")

    voice, band = (soundfile.read(path)[0][: 3 * RATE] for path in sorted(tmp_path.glob("a-*")))
    assert audio.loudness(voice) - audio.loudness(band) == pytest.approx(6, abs=1)


def words_of(score):
    return " ".join(score.tracks[0].lyrics.text)


def hymn():
    ticks = range(480, 4320, 480)
    second = Verses(ticks[:4], [2] * 4, ["five", "six", "sev-", "en"])
    lyrics = Texts(ticks, ["one", "two", "three", "four", "and", "the", "re-", "frain"])
    soprano = melody(*range(67, 75), lyrics=lyrics, verses=second)
    lower = [melody(62, 64, 65, 67, length=960), melody(*[58] * 16, length=240), melody(*[48] * 8)]
    return Score([soprano, *lower])


def test_every_verse_is_sung_with_the_refrain_and_verse_picks_one(speaker):
    first, second = "one two three four and the re- frain", "five six sev- en and the re- frain"

    assert words_of(singing.every_verse(hymn())) == f"{first} {second}"
    assert words_of(singing.one_verse(hymn(), 2, "it")) == second
    assert len(descant.sing(hymn(), solo=True)) / RATE == pytest.approx(9, abs=0.4)
    assert len(descant.sing(hymn(), solo=True, verse=2)) / RATE == pytest.approx(4.5, abs=0.4)
    with pytest.raises(DescantError, match="has 2 verses"):
        descant.sing(hymn(), verse=3)


@pytest.mark.parametrize(
    "form",
    [
        {"repeats": Repeats.of((480, 2400, 1), (2400, 4320, 2))},
        {"markers": Texts.of((0, "Verse"), (2400, "Verse 2"))},
    ],
    ids=["repeats", "sections"],
)
def test_verses_that_are_written_out_are_sung_once_and_can_be_picked(form):
    ticks = range(480, 4320, 480)
    lyrics, third = Texts(ticks, list("abcdefgh")), Verses(ticks[:4], [2] * 4, list("ijkl"))
    score = Score([melody(*[60] * 8, lyrics=lyrics, verses=third)], **form)

    assert words_of(singing.every_verse(score)) == " ".join("abcdefghijkl")
    assert [words_of(singing.one_verse(score, n, "it")) for n in (1, 2, 3)] == [
        "a b c d",
        "e f g h",
        "i j k l",
    ]


@pytest.mark.parametrize("lyrics", [None, "la"])
def test_all_four_parts_sing_in_one_octave(speaker, tmp_path, lyrics):
    verse = None if lyrics else 1

    descant.sing(
        hymn(), lyrics=lyrics, track="all", verse=verse, stems=True, output=tmp_path / "a.wav"
    )

    stems = sorted(tmp_path.glob("a-*"))
    assert [path.stem for path in stems] == [f"a-0{n}-voice-{n}" for n in (1, 2, 3, 4)]
    heard = [heard_pitch(soundfile.read(path)[0], 0.55, 0.63) for path in stems]
    assert heard == pytest.approx([67, 62, 58, 48], abs=0.4)  # lower, the bass could not sing


def test_a_part_divides_a_long_note_among_syllables_and_slurs_short_ones(speaker):
    soprano, alto, tenor, _ = hymn().tracks
    syllables = singing.set_typed(singing.typed_words("la"), 8, speaker)

    (long, notes), (short, _) = (singing.follow(syllables, soprano, each) for each in (alto, tenor))

    assert notes_of(long) == [[n] for n in range(8)]
    assert notes.pitch.tolist() == [62, 62, 64, 64, 65, 65, 67, 67]
    assert notes_of(short) == [[n, n + 1] for n in range(0, 16, 2)]


def test_a_choir_on_two_staves_has_four_parts_and_its_piano_none():
    def staff(*pitches, **settings):
        return Track.of([(t, t + 480, p, 80) for t in (0, 480) for p in pitches], **settings)

    score = Score([staff(67, 72), staff(48, 60), staff(48, 60, 64, 67, name="Piano")])

    parts = singing.find_parts(score, "all", "it")

    assert sorted(part.melody(score).pitch[0] for part in parts) == [48, 60, 67, 72]
