"""ABC that is written: what abc2midi plays of it, and what is read again."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from benchmarks.quality.readers import abc2midi, ours, same
from descant import Score, Track
from descant.formats import parse
from descant.formats.abc.writer import to_abc
from descant.formats.authors import as_texts
from descant.score import Keys, Meters, Swings, Tempos, Texts
from descant.score.swing import apply_swing

needs_abc2midi = pytest.mark.skipif(not shutil.which("abc2midi"), reason="needs abcmidi")
TUNE = """X:1
T:Air
C:Trad.
C:Words: Anon
R:Waltz
M:3/4
L:1/4
Q:1/4=96
K:Ddor
[P:Verse]A|:"Dm"!p!(DE).F|"G"!<(!G2-"C"G/!<)!^F/|1"Am"(3A/B/c/Hd2:|2[M:2/4]"Dm"[DF]2|]
w:Oh sing a song of _ pence to the king now
w:* hum a tune of _ cents
"""


def read(text):
    return parse(text.encode(), "a.abc")[0].score


def test_a_tune_is_read_again_whole():
    score = read(TUNE)
    assert read(to_abc(score)) == score


def test_a_tune_is_written_as_a_musician_would():
    text = to_abc(read(TUNE))

    assert "\nK:Ddor\n" in text
    assert '[P:Verse]A2 |: ("Dm"!p!D2 E2) .F2 |' in text
    assert '[1 (3"Am"ABc !fermata!d4 :| [2 [M:2/4]"Dm"[DF]4 |]' in text


def bands():
    lengths = st.sampled_from([120, 240, 360, 480, 960, 2400])
    note = st.tuples(st.integers(0, 24), lengths, st.integers(30, 90))

    def track(notes, program):
        rows = {
            pitch: (240 * step, 240 * step + length, pitch, 80) for step, length, pitch in notes
        }
        return Track.of(rows.values(), program=program, is_drum=not program)

    tracks = st.builds(
        track, st.lists(note, min_size=1, max_size=9), st.sampled_from([0, 1, 24, 33])
    )
    return st.builds(
        lambda tracks, sharps, meter: Score(
            tracks,
            keys=Keys.of((0, sharps, False), (1440, -sharps, False)),
            meters=Meters.of((0, *meter)),
            chords=Texts.of((0, "C"), (600, "G7")),
        ),
        st.lists(tracks, min_size=1, max_size=3),
        st.integers(-7, 7),
        st.sampled_from([(3, 4), (6, 8), (2, 2)]),
    )


@needs_abc2midi
@given(bands())
def test_abc2midi_and_our_reader_hear_the_notes_of_any_band(score):
    text = to_abc(score)

    assert same(ours(score), abc2midi(text)), text
    assert same(ours(score), ours(read(text))), text
    assert [(t.program, t.is_drum) for t in read(text).tracks] == [
        (t.program, t.is_drum) for t in score.tracks
    ]


@needs_abc2midi
@pytest.mark.parametrize(
    "body", ["|::C2|D2::|E2|]", "G|:C2|D:|:E|F2:|", "|:C2|1D2:|2E2|:F2:|", "|:C2|1D2:|2E2:|3F2|]"]
)
def test_abc2midi_plays_our_repeats_in_order(body):
    score = read(f"M:2/4\nL:1/4\nK:C\n{body}")
    assert same(ours(score), abc2midi(to_abc(score)), lengths=True)


def test_swing_is_written_straight_with_the_word_and_tempos_are_kept():
    eighths = Track.of((240 * n, 240 * n + 240, 60, 80) for n in range(8))
    tempos = Tempos.of((0, 100), (960, 140))
    score = apply_swing(Score([eighths], swing=Swings.of((0, 0.625, 8)), tempos=tempos))
    text = to_abc(score)

    assert '"^Swing"CCCC' in text.replace(" ", "").replace("[Q:1/4=140]", "")
    assert (ours(read(text)), read(text).swing) == (ours(score), score.swing)
    assert read(text).tempos == tempos


@pytest.mark.parametrize(
    "words",
    ["100% |:x:|", "a\\'e &amp; b", 'say "hi" [K:G]', "a_b*c~d-e", "|1", "春 é", "x\nK:G\n%%MIDI"],
)
def test_words_stay_text(words):
    track = Track.of([(0, 480, 65, 80), (480, 960, 65, 80)], name=words)
    score = Score(
        [track.replace(lyrics=Texts.of((0, words), (480, "end")))],
        title=words,
        copyright=words,
        markers=Texts.of((0, words)),
        texts=as_texts([("composer", words)]),
    )
    again, line = read(to_abc(score)), words.replace("\n", " ")

    assert ours(again) == ours(score)
    assert {again.title, again.copyright, again.markers.text[0], again.tracks[0].name} == {line}
    assert again.tracks[0].lyrics.text.tolist() == [line, "end"]
    assert again.texts.text.tolist() == [f"Composer: {line}"]


def test_chords_without_notes_are_written_and_read(tmp_path):
    chart = Score(chords=Texts.of((0, "C"), (1920, "G7")), end_tick=3840)
    descant.write(chart, tmp_path / "a.abc")
    assert descant.read(tmp_path / "a.abc").chords == chart.chords
