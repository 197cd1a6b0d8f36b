"""Guitar Pro files, made and checked with PyGuitarPro, and opened by MuseScore."""

import io
import os
import random
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import DescantError, DescantWarning, Score, Track
from descant.formats import parse
from descant.score import Tempos, Texts

gp = pytest.importorskip("guitarpro")
VERSIONS = {".gp3": (3, 0, 0), ".gp4": (4, 0, 6), ".gp5": (5, 1, 0)}
DROP_D = (38, 45, 50, 55, 59, 64)


def song_of(bars, drums=False, **settings):
    """A song in 2/4. A bar is a list of beats, each a value and then strings with their frets."""
    meter = gp.TimeSignature(2)
    headers = [gp.MeasureHeader(number=n + 1, timeSignature=meter) for n in range(len(bars))]
    song = gp.Song(measureHeaders=headers, **settings)
    (track,) = song.tracks
    track.strings[5].value, track.channel.instrument = 38, 30
    if drums:
        track.isPercussionTrack, track.channel = True, gp.MidiChannel(9, 9, 0)
    for measure, beats in zip(track.measures, bars, strict=True):
        voice = measure.voices[0]
        for value, *notes in beats:
            status = gp.BeatStatus.normal if notes else gp.BeatStatus.rest
            beat = gp.Beat(voice, duration=gp.Duration(value), status=status)
            for string, fret in notes:
                kind = gp.NoteType[fret if isinstance(fret, str) else "normal"]
                number = 0 if isinstance(fret, str) else fret
                beat.notes.append(gp.Note(beat, value=number, string=string, type=kind))
            voice.beats.append(beat)
    return song


def saved(song, suffix=".gp5", encoding="cp1252"):
    content = io.BytesIO()
    gp.write(song, content, version=VERSIONS[suffix], encoding=encoding)
    return content.getvalue()


def read(song, suffix=".gp5", **options):
    return parse(saved(song, suffix, **options), "a" + suffix)[0].score


def note_at(song, bar, beat=0):
    return song.tracks[0].measures[bar].voices[0].beats[beat].notes[0]


def notes(score):
    quarter = score.ticks_per_quarter
    return sorted((s / quarter, e / quarter, p) for s, e, p, *_ in score.all_notes().tolist())


@pytest.mark.parametrize("suffix", VERSIONS)
def test_tuning_strings_repeats_and_ties_are_read(suffix):
    bars = [[(4, (6, 0), (5, 0)), (4, (6, "tie"))], [(2, (6, 7))], [(2, (5, 3))]]
    song = song_of(bars, title="Riff", tempo=90)
    first, second, third = song.measureHeaders
    first.isRepeatOpen, second.repeatClose = True, 1
    second.repeatAlternative, third.repeatAlternative = 1, 2
    score = read(song, suffix)
    (track,) = score.tracks

    assert notes(score) == [(0, 1, 45), (0, 2, 38), (2, 4, 45), (4, 5, 45), (4, 6, 38), (6, 8, 48)]
    assert (score.title, score.tempo, track.program, track.tuning) == ("Riff", 90, 30, DROP_D)
    assert list(track.strings)[:3] == [(0, 38, 0), (0, 45, 1), (960, 45, 0)]


@pytest.mark.parametrize("suffix", VERSIONS)
def test_drums_are_read(suffix):
    (track,) = read(song_of([[(4, (6, 36), (1, 42)), (4, (5, 38))]], drums=True), suffix).tracks
    assert (track.is_drum, track.pitch.tolist(), track.tuning) == (True, [36, 42, 38], ())


def test_a_capo_harmonics_mutes_and_dead_notes():
    song = song_of([[(8, (1, 0)), (8, (1, 7)), (8, (2, "dead")), (8, (3, 0))]])
    song.tracks[0].offset = 2
    note_at(song, 0, 1).effect.harmonic = gp.NaturalHarmonic()
    note_at(song, 0, 3).effect.palmMute = True
    (track,) = read(song).tracks

    assert track.pitch.tolist() == [66, 85, 57]
    assert list(track.marks) == [(720, 57, 720, "palm mute")]


def test_jumps_triplet_feel_and_tempo_changes_are_played():
    song = song_of([[(2, (1, 0))], [(8, (1, 1)), (8, (1, 2)), (4,)], [(2, (1, 3))], [(2, (1, 4))]])
    headers = song.measureHeaders
    headers[0].fromDirection = gp.DirectionSign("Da Coda")
    headers[2].fromDirection = gp.DirectionSign("Da Capo al Coda")
    headers[3].direction = gp.DirectionSign("Coda")
    headers[1].tripletFeel = gp.TripletFeel.eighth
    note_at(song, 3).beat.effect.mixTableChange = gp.MixTableChange(tempo=gp.MixTableItem(60))
    score = read(song)

    assert score.tracks[0].pitch.tolist() == [64, 65, 66, 67, 64, 68]
    assert (score.tracks[0].start[2], list(score.tempos)) == (1280, [(0, 120), (3840, 60)])


def test_text_is_read_in_the_encoding_that_it_was_saved_in():
    song = song_of([[(2, (1, 0))]], title="Группа крови")
    assert read(song, encoding="cp1251").title == "Группа крови"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda data: b"", "it is empty"),
        (lambda data: b"<html>Not found</html>", "not a Guitar Pro file"),
        (lambda data: b"BCFZ" + data, "Guitar Pro 6 or later"),
        (lambda data: data.replace(b"v5.10", b"v2.21"), "version is not 3, 4 or 5"),
        (lambda data: data[:200], "cut short"),
        (lambda data: data[:-9], "cut short at track 1, measure 1"),
    ],
)
def test_a_damaged_file_gets_one_line_with_the_cause(change, cause):
    with pytest.raises(DescantError, match=cause) as caught:
        parse(change(saved(song_of([[(2, (1, 0))]]))), "a.gp5")
    assert "\n" not in str(caught.value)


def test_any_wrong_byte_ends_in_a_score_or_in_our_error():
    rng, data = random.Random(0), saved(song_of([[(4, (6, 0)), (4, (6, "tie"))]] * 2), ".gp4")
    outcomes = set()
    for place in rng.choices(range(len(data) - 200, len(data)), k=200):
        changed = data[:place] + bytes([rng.choice([0, 1, 7, 127, 128, 255])]) + data[place + 1 :]
        try:
            outcomes.add(type(parse(changed, "a.gp4")[0].score))
        except DescantError:
            outcomes.add(DescantError)
    assert outcomes == {Score, DescantError}


def band():
    tune = parse(
        b'T:Caf\\\'e\nM:2/4\nL:1/8\nQ:1/4=96\nK:G\n[P:Verse]D2|:"G"G2 (3ABc|1"D7"d3-d/.A/:|2G4|]\n'
        b"w:Oh sing a lit-tle song _ now end\n",
        "a.abc",
    )[0].score
    starts = (480, 1440, 2400, 3360)
    chords = [(t, t + 480, p, 95) for t in starts for p in (38, 45, 50)]
    keys = [(0, 4320, 24, 79), *((480, 1440, p, 63) for p in range(60, 78, 2))]
    drums = [(t, t + 120, p, 111) for t in starts for p in (36, 42)]
    others = [Track.of(chords, program=30), Track.of(keys), Track.of(drums, is_drum=True)]
    return tune.replace(tracks=[*tune.tracks, *others], tempos=Tempos.of((0, 96), (3360, 60)))


def test_all_that_is_written_is_read_again(tmp_path):
    score = band()
    descant.write(score, tmp_path / "a.gp5")
    again = descant.read(tmp_path / "a.gp5")

    assert {note[::2] for note in notes(again)} == {note[::2] for note in notes(score)}
    assert [notes(Score([t])) for t in again.tracks[:3]] == [
        notes(Score([t])) for t in score.tracks[:3]
    ]
    for name in ("title", "pickup", "meters", "tempos", "chords", "markers"):
        assert getattr(again, name) == getattr(score, name)
    assert again.tracks[0].lyrics == score.tracks[0].lyrics
    assert again.tracks[0].marks == score.tracks[0].marks
    assert (again.tracks[1].tuning, again.tracks[3].is_drum) == (DROP_D, True)


def test_a_file_keeps_its_strings_and_repeat_signs(tmp_path):
    song = song_of([[(4, (6, 12)), (4, (4, 0))], [(2, (5, 5))]])
    song.measureHeaders[0].isRepeatOpen, song.measureHeaders[1].repeatClose = True, 3
    descant.write(read(song), tmp_path / "a.gp5")
    again = gp.parse(str(tmp_path / "a.gp5"))

    assert [header.repeatClose for header in again.measureHeaders] == [-1, 3]
    assert [(n.string, n.value) for n in (note_at(again, 0), note_at(again, 1))] == [
        (6, 12),
        (5, 5),
    ]


@given(
    st.lists(
        st.tuples(st.integers(0, 15), st.sampled_from([1, 2, 4, 9]), st.integers(21, 108)),
        min_size=1,
        max_size=12,
        unique_by=lambda note: note[2],
    )
)
def test_pyguitarpro_reads_the_pitches_of_any_keyboard_part(tmp_path_factory, rows):
    track = Track.of((240 * step, 240 * (step + length), pitch, 80) for step, length, pitch in rows)
    path = tmp_path_factory.mktemp("gp") / "a.gp5"
    descant.write(Score([track]), path)
    struck = [
        ((beat.start - 960) / 2, note.realValue)
        for measure in gp.parse(str(path)).tracks[0].measures
        for voice in measure.voices
        for beat in voice.beats
        for note in beat.notes
        if note.type == gp.NoteType.normal
    ]
    assert sorted(struck) == list(zip(track.start.tolist(), track.pitch.tolist(), strict=True))


def test_letters_that_the_format_lacks_are_named(tmp_path):
    track = Track.of([(0, 480, 60, 80)], lyrics=Texts.of((0, "[x] y-z")))
    with pytest.warns(DescantWarning, match="Western letters only"):
        descant.write(Score([track], title="Dvořák 春"), tmp_path / "a.gp5")
    again = descant.read(tmp_path / "a.gp5")

    assert (again.title, again.tracks[0].lyrics.text.tolist()) == ("Dvorák ?", ["(x) y z"])


@pytest.mark.skipif(not shutil.which("mscore3"), reason="needs MuseScore")
def test_musescore_plays_our_file(tmp_path):
    descant.write(band(), tmp_path / "a.gp5")
    command = ["mscore3", "-o", tmp_path / "a.mid", tmp_path / "a.gp5"]
    offscreen = os.environ | {"QT_QPA_PLATFORM": "offscreen", "HOME": str(tmp_path)}
    subprocess.run(command, check=True, capture_output=True, env=offscreen)

    def onsets(score):
        return [(round(start, 2), pitch) for start, _, pitch in notes(score)]

    assert sorted(onsets(descant.read(tmp_path / "a.mid"))) == sorted(onsets(band()))


def test_tremolo_picking_is_struck_unless_its_speed_is_unknown():
    song = song_of([[(2, (1, 0))]])
    picking = note_at(song, 0).effect.tremoloPicking = gp.TremoloPickingEffect(gp.Duration(8))
    eighths = saved(song)
    picking.duration.value = 16
    unknown = bytes(a if a == b else 9 for a, b in zip(eighths, saved(song), strict=True))

    assert [parse(data, "a.gp5")[0].score.note_count for data in (eighths, unknown)] == [4, 1]
