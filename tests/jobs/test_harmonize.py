import re
import subprocess
import sys
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import descant
from descant import DescantError, DescantWarning, Score, Track
from descant.score import Meters, Tempos, Texts, parse_chord
from descant.score.typed import parse_notes

pytestmark = pytest.mark.filterwarnings("ignore:kept as written")

ODE = "F#4 F#4 G4 A4 | A4 G4 F#4 E4 | D4 D4 E4 F#4 | E4:1.5 D4:1/2 D4:2"
VOICES = ["soprano", "alto", "tenor", "bass"]


@pytest.fixture(scope="module")
def harmonize():
    model = descant.load("chorale")
    return lambda melody=None, **options: descant.harmonize(
        melody, **{"model": model, "seed": 1} | options
    )


def chord_at(score, tick):
    """Each voice's pitch, or None. Written apart from the rules that the search uses."""
    sounding = (t.pitch[(t.start <= tick) & (tick < t.end)] for t in score.tracks)
    return [int(pitches[-1]) if len(pitches) else None for pitches in sounding]


def assert_keeps_the_rules(choir):
    chords = [chord_at(choir, tick) for tick in np.unique(choir.all_notes()[:, :2])]
    for one, other in pairwise(chords):
        sung = [pitch for pitch in one if pitch is not None]
        assert sung == sorted(sung, reverse=True)
        for a, b in combinations(range(4), 2):
            if None not in (one[a], one[b], other[a], other[b]) and one[a] != other[a]:
                apart = (one[a] - one[b]) % 12
                same = apart == (other[a] - other[b]) % 12 and one[b] != other[b]
                assert not (same and apart in (0, 7))


def test_a_hymn_is_set_without_faults_and_closes_on_a_perfect_cadence(harmonize):
    choir = harmonize(notes=ODE)
    assert [track.name for track in choir.tracks] == ["Soprano", "Alto", "Tenor", "Bass"]
    assert np.array_equal(choir.tracks[0].notes, parse_notes(ODE).tracks[0].notes)
    assert descant.check(choir) == [] and str(choir.key_signature) == "D major"
    before, last = chord_at(choir, 14 * 480 - 1), chord_at(choir, 14 * 480)
    assert (before[3] % 12, last[3] % 12) == (9, 2)
    assert 1 in [pitch % 12 for pitch in before] and {pitch % 12 for pitch in last} <= {2, 6, 9}


@pytest.mark.parametrize(
    ("notes", "key", "last"),
    [
        ("G4 C5:3", "C major", {0, 4, 7}),
        ("C4 D4 E4 C4 D4:2", "C major", {7, 11, 2}),  # it stops short, on the dominant
        ("A4 C5 B4 G#4 A4:2", "A minor", {9, 0, 1, 4}),
    ],
)
def test_the_key_and_close_of_a_few_notes(harmonize, notes, key, last):
    choir = harmonize(notes=notes)
    assert str(choir.key_signature) == key
    assert {int(track.pitch[-1]) % 12 for track in choir.tracks} <= last


@st.composite
def tunes(draw):
    """Any meter, tempo and register, with rests, leaps, triplets, a pickup and loose timing."""
    lengths = st.sampled_from([40, 60, 120, 160, 240, 240, 333, 360, 480, 480, 720, 960, 2400])
    moves = st.one_of(st.integers(-2, 2), st.integers(-19, 19))
    rests = st.sampled_from([0, 0, 0, 0, 0, 17, 240, 2000])
    tick, pitch, notes = draw(rests), draw(st.integers(36, 96)), []
    for length, move, rest in draw(
        st.lists(st.tuples(lengths, moves, rests), min_size=1, max_size=14)
    ):
        pitch = min(max(pitch + move, 30), 100)
        notes.append((tick, tick + length, pitch, 80))
        tick += length + rest
    meter = draw(st.sampled_from([(4, 4), (3, 4), (6, 8), (2, 2), (5, 4), (7, 8), (1, 4), (9, 16)]))
    return Score(
        [Track.of(notes, fermatas=(notes[len(notes) // 2][0],) * draw(st.booleans()))],
        meters=Meters.of((0, *meter)),
        tempos=Tempos.of((0, draw(st.sampled_from([30, 72, 120, 260])))),
        pickup=draw(st.sampled_from([0, 240])),
    )


@settings(max_examples=80)
@given(tune=tunes(), voice=st.sampled_from([0, 0, 1, 2, 3]), hymn=st.booleans())
def test_any_tune_in_any_voice_stays_and_the_rules_hold(harmonize, tune, voice, hymn):
    options = {"style": "hymn", "model": None} if hymn else {}
    choir = harmonize(tune, voice=VOICES[voice], **options)
    assert np.array_equal(choir.tracks[voice].notes, tune.tracks[0].notes)
    assert (choir.pickup, choir.meters, choir.end_tick) == (tune.pickup, tune.meters, tune.end_tick)
    assert_keeps_the_rules(choir)
    assert not [f for f in descant.check(choir) if f.kind.startswith(("parallel", "crossing"))]
    assert all(None not in chord_at(choir, tick) for tick in tune.tracks[0].start)
    last = chord_at(choir, tune.tracks[0].start[-1])
    assert {(pitch - last[3]) % 12 for pitch in last} - {0, 7} in ({3}, {4})


def test_real_sopranos_and_folk_tunes(harmonize, data):
    folk = sorted((data / "copyleft" / "folk_nottingham").glob("*.mid"))[::40]
    chorales = [descant.read(data / "chorales/Jsb16thSeparated.json", piece=n) for n in (240, 300)]
    for score in [*map(descant.read, folk), *chorales]:
        choir = harmonize(score, track=1)
        assert np.array_equal(choir.tracks[0].notes, score.tracks[0].notes)
        assert_keeps_the_rules(choir)
        broken = [f for f in descant.check(choir) if f.kind in ("spacing", "range")]
        assert [fault for fault in broken if fault.voices != ("soprano",)] == []


def test_a_reel_does_not_get_a_chord_for_each_note(harmonize):
    bar = "D5:.5 A4:.5 F#4:.5 A4:.5 D5:.5 E5:.5 F#5:.5 E5:.5 | "
    choir = harmonize(notes=bar * 4 + "D5:4", tempo=180)
    assert all((track.start % 480 == 0).all() for track in choir.tracks[1:])


def test_the_choir_rests_with_the_tune(harmonize):
    choir = harmonize(notes="r:2 E4 F4 | G4:2 r:2 | r:4 | r:1/2 E4:1/2 D4 C4:2")
    assert all(chord_at(choir, 480 * quarters) == [None] * 4 for quarters in (0, 6, 9, 12))


def test_seeds_repeat_and_count_gives_different_settings(harmonize):
    choirs = harmonize(notes="E4 D4 C4:2", count=5)
    assert all(one != other for one, other in combinations(choirs, 2))
    assert choirs[0] == harmonize(notes="E4 D4 C4:2")


def test_chords_fix_the_harmony_from_bar_one(harmonize):
    choir = harmonize(notes="A4 | " + ODE, chords="D | A7/C# | Bm G | A D")
    wanted = ["D"] * 4 + ["A7"] * 4 + ["Bm", "Bm", "G", "G", "A", "A", "D", "D"]
    for beat, symbol in enumerate(wanted, 1):
        added = {pitch % 12 for pitch in chord_at(choir, 480 * beat)[1:]}
        assert added <= set(parse_chord(symbol).pitch_classes)
    assert chord_at(choir, 5 * 480)[3] % 12 == 1
    assert_keeps_the_rules(choir)


def test_chords_by_section_and_a_lead_sheets_own(harmonize):
    tune = parse_notes("C5:4 | C5:4 | C5:4 | C5:4")
    marked = tune.replace(markers=Texts.of((0, "Verse"), (3840, "Chorus")))
    typed = harmonize(marked, chords="verse: C; chorus: F Am")
    own = harmonize(tune.replace(chords=Texts.of((0, "C"), (3840, "F"), (5760, "Am"))))
    for choir in (typed, own):
        assert [chord_at(choir, tick)[3] % 12 for tick in (0, 3840, 5760)] == [0, 5, 9]
    with pytest.raises(DescantError, match='names the section "bridge"'):
        harmonize(marked, chords="bridge: C")


def parts(**voices):
    return Score([parse_notes(text).tracks[0].replace(name=name) for name, text in voices.items()])


def test_written_voices_stay_and_their_faults_are_reported(harmonize):
    score = parts(Bass="C3 D3 G2 C3", Soprano="C5 D5 B4 C5")
    with pytest.warns(DescantWarning, match="parallel octaves in the soprano and bass, in bar 1"):
        choir = harmonize(score)
    assert np.array_equal(choir.tracks[0].notes, score.tracks[1].notes)
    assert np.array_equal(choir.tracks[3].notes, score.tracks[0].notes)
    parallels = {f.voices for f in descant.check(choir) if f.kind.startswith("parallel")}
    assert parallels == {("soprano", "bass")}


@pytest.mark.parametrize("kept", ["1,2", "1,3", "1,4", "1,2,4", "2,3", "2,3,4"])
def test_voices_of_a_finished_choir_can_be_written_again(harmonize, kept):
    whole = harmonize(notes=ODE)
    again = harmonize(whole, track=kept, seed=2)
    assert all(again.tracks[int(n) - 1] == whole.tracks[int(n) - 1] for n in kept.split(","))
    assert_keeps_the_rules(again)


def test_without_a_solution_the_error_names_the_bar(harmonize):
    with pytest.raises(DescantError, match="rules in bar 2"):
        harmonize(parts(Soprano="E4:4 | C4:4 | E4:4", Tenor="G3:4 | G4:4 | G3:4"))
    with pytest.raises(DescantError, match=r"rules in bar 2.*Change the chord"):
        harmonize(notes="G4:4 | E4:.5 F4:3.5", chords="C | C/E Dm/F F F F F F F")


def test_a_double_stop_gives_its_top_note(harmonize):
    track = Track.of([(0, 480, 64, 80), (0, 480, 72, 80), (480, 960, 71, 80), (960, 1920, 72, 80)])
    with pytest.warns(DescantWarning, match="only the top"):
        assert harmonize(Score([track])).tracks[0].pitch.tolist() == [72, 71, 72]


def test_lyrics_fermatas_and_spelling_reach_musicxml(harmonize, tmp_path):
    tune = parse_notes("G4 A4 Bb4:2 | A4 F#4 G4:2")
    sung = tune.tracks[0].replace(lyrics=Texts.of((0, "Ky-"), (480, "ri-")), fermatas=(960,))
    harmonize(tune.replace(tracks=[sung]), output=tmp_path / "choir.musicxml")
    choir = descant.read(tmp_path / "choir.musicxml")
    assert choir.tracks[0].lyrics == sung.lyrics and choir.key_signature.sharps == -2
    assert [track.fermatas for track in choir.tracks] == [(960,)] * 4


DRUMS = Track.of([(0, 120, 36, 90)], is_drum=True, name="Kit")


@pytest.mark.parametrize(
    ("melody", "options", "message"),
    [
        (Score(), {}, "no notes.*--notes"),
        (Score([DRUMS]), {}, "only drums"),
        (Score([DRUMS, *parts(Flute=ODE).tracks]), {"track": 1}, "is drums.*--track 2 Flute"),
        (parts(Flute=ODE, Oboe=ODE), {}, "--track 1 Flute or 2 Oboe"),
        (None, {}, "a file or --notes"),
        (parts(Flute=ODE), {"notes": ODE}, "a file or --notes"),
        (None, {"notes": ODE, "voice": "treble"}, "--voice"),
        (None, {"notes": ODE, "bars": 4}, "cannot honour --bars"),
        (None, {"notes": ODE, "practice": True}, "--practice needs"),
        (None, {"notes": "C4:9999 " * 50}, "limit"),
    ],
)
def test_messages_say_what_to_pass(harmonize, melody, options, message):
    with pytest.raises(DescantError, match=message):
        harmonize(melody, **options)


def test_the_command_writes_practice_files_with_each_voice_in_front(cli):
    import soundfile

    done = cli("harmonize", "--notes", "E4 D4 C4", "-o", "c.mid", "-o", "c.wav", "--practice")
    assert done.status == 0 and "seed" in done.err
    assert done.out.split() == ["c.mid", "c.wav", *(f"c-practice-{v}.wav" for v in VOICES)]
    left, right = soundfile.read("c-practice-tenor.wav")[0].std(0)
    assert right > left
    before = Path("c.mid").read_bytes()
    assert cli("harmonize", "c.mid", "-o", "c.mid").status == 1
    assert Path("c.mid").read_bytes() == before


def test_harmonizing_needs_no_pytorch():
    code = (
        "import sys, descant; descant.harmonize(notes='E4 D4 C4'); sys.exit('torch' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def abc(key, body):
    return descant.formats.parse(f"X:1\nM:4/4\nL:1/8\nK:{key}\n{body}\n".encode(), "a.abc")[0].score


REEL = "D2|EBBA B2 EB|B2 AB dBAG|FDAD BDAD|FDAD dAFD|EBBA B2 EB|B2 AB defg|afec dBAF|DEFD E2|"


@pytest.mark.parametrize(
    ("key", "body", "triad", "sharps"),
    [
        ("Edor", REEL, {4, 7, 11}, 2),
        ("D", REEL, {4, 7, 11}, 2),
        ("Gmix", "c2 e2 c2 G2|c2 e2 f2 e2|c2 B2 A2 F2|G8|", {7, 11, 2}, 0),
        ("Ephr", "E2 G2 A2 B2|c2 B2 A2 G2|A2 G2 F2 F2|E8|", {4, 7, 11}, 0),
        ("C", "C2 E2 G2 c2|A2 F2 G2 C2|E2 C2 F2 D2|E8|", {0, 4, 7}, 0),
    ],
)
def test_a_modal_tune_closes_on_its_final(harmonize, tmp_path, key, body, triad, sharps):
    choir = harmonize(abc(key, body), output=[tmp_path / "a.mid", tmp_path / "a.musicxml"])

    assert {int(track.pitch[-1]) % 12 for track in choir.tracks} == triad
    assert choir.key_signature.sharps == sharps
    for path in tmp_path.iterdir():
        assert not [fault for fault in descant.check(path) if "leading" in fault.kind]


def test_every_voice_has_every_verse(harmonize):
    tune = abc("G", "G2 G2 BA G2|A2 A2 G4|\nw:one two three_ four five six all\nw:a b c d e f g h")

    for track in harmonize(tune).tracks:
        assert (track.lyrics, track.verses) == (tune.tracks[0].lyrics, tune.tracks[0].verses)
        assert np.isin(track.verses.tick, track.start).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"notes": "D4 G4 B4 D5 | A4:2 G4:2", "voice": "tenor"}, "convert --transpose -12"),
        ({"notes": "G2 A2 B2 C3 | D3:2 G2:2"}, "give --voice bass"),
        ({"notes": "G4 B4 D5 B4 | A4:2 G4:2", "chords": "Db | Ab"}, "clash .* bars 1 and 2"),
    ],
)
def test_a_tune_that_does_not_suit_gets_a_warning_with_a_way_out(harmonize, options, message):
    with pytest.warns(DescantWarning) as caught:
        harmonize(**options)

    assert any(re.search(message, str(each.message)) for each in caught)


@pytest.mark.filterwarnings("error:--chords clash")
def test_passing_notes_are_no_clash(harmonize):
    assert harmonize(notes="C5 B4 G4 F4 | C5:2 B4:2 | C5:4", chords="C | G | C").bars == 3


def test_typed_bars_give_the_meter_that_most_of_them_fit():
    with pytest.raises(DescantError, match="bar 2 of --notes has 2 quarters, and 3/4"):
        parse_notes("G4 A4 B4 | C5 D5 | G4:3")
    assert list(parse_notes("G4 | C5:4 | G4").meters) == [(0, 4, 4)]
