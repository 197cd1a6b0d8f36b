import random
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import DescantError, Score, Track
from descant.formats import parse
from descant.formats.musicxml import to_xml
from descant.formats.musicxml.terms import NOTE_TYPES
from descant.score import Controls, Key, Keys, Meters, Tempos, Texts, parse_chord, rescale

OPENING = (
    "<attributes><divisions>2</divisions><time><beats>2</beats><beat-type>4</beat-type></time>"
    "</attributes>"
)
FORWARD = '<barline location="left"><repeat direction="forward"/></barline>'
BACKWARD = '<barline><repeat direction="backward"/></barline>'


def note(name, eighths=4, more=""):
    pitch = f"<pitch><step>{name}</step><octave>4</octave></pitch>"
    return f"<note>{pitch}<duration>{eighths}</duration>{more}</note>"


def ending(number, bar):
    mark = '<barline><ending number="{}" type="{}"/></barline>'
    return mark.format(number, "start") + bar + mark.format(number, "stop")


def direction(mark, sound=""):
    return f"<direction><direction-type>{mark}</direction-type>{sound}</direction>"


def document(*bars):
    measures = "".join(f"<measure>{OPENING * (not n)}{bar}</measure>" for n, bar in enumerate(bars))
    return f'<score-partwise><part id="P1">{measures}</part></score-partwise>'


def read(xml):
    return parse(xml.encode(), "a.musicxml")[0].score


def letters(score):
    return "".join(Key().spell(pitch) for pitch in score.tracks[0].pitch.tolist())


def notes(score):
    return sorted(rescale(score, 480).all_notes().tolist())


C, D, E, F = map(note, "CDEF")


@pytest.mark.parametrize(
    ("bars", "played"),
    [
        ([C, FORWARD + D + BACKWARD, E], "CDDE"),
        ([C + BACKWARD.replace("/>", ' times="3"/>'), D], "CCCD"),
        ([C, ending(1, D + BACKWARD), ending(2, E), F + BACKWARD], "CDCEFF"),
        (
            [C + BACKWARD.replace("/>", ' after-jump="yes"/>'), D + '<sound dacapo="yes"/>'],
            "CCDCCD",
        ),
        ([C + BACKWARD, D + '<sound fine="yes"/>', E + '<sound dacapo="yes"/>'], "CCDECD"),
        ([C, ending(1, D + BACKWARD), ending(2, E), F + '<sound dacapo="yes"/>'], "CDCEFCEF"),
        (
            [
                C,
                '<sound segno="s" tocoda="c"/>' + D,
                E + '<sound dalsegno="s"/>',
                '<sound coda="c"/>' + F,
            ],
            "CDEDF",
        ),
        (
            [C + direction("<words>Fine</words>"), D + direction("<words>D.C. al Fine</words>")],
            "CDC",
        ),
    ],
)
def test_repeats_and_jumps_are_unfolded(bars, played):
    assert letters(read(document(*bars))) == played


def test_a_pickup_starts_at_zero_and_a_tie_makes_one_note():
    score = read(document(note("G", 2, '<tie type="start"/>'), note("G", 4, '<tie type="stop"/>')))

    assert (score.pickup, score.bars, notes(score)) == (480, 1, [[0, 1440, 67, 80, 0]])


def test_a_transposing_part_sounds_at_concert_pitch_with_its_key_and_chords():
    clarinet = (
        "<attributes><key><fifths>2</fifths></key>"
        "<transpose><chromatic>-2</chromatic></transpose></attributes>"
        "<harmony><root><root-step>D</root-step></root><kind>dominant</kind></harmony>"
    )
    score = read(document(clarinet + D))

    assert (letters(score), score.key_signature, list(score.chords)) == ("C", Key(0), [(0, "C7")])


def test_a_repeat_returns_to_its_tempo_and_sings_the_next_verse():
    verses = "".join(f'<lyric number="{n}"><text>{n}. la{n}</text></lyric>' for n in (1, 2))
    slower = "<metronome><beat-unit>half</beat-unit><per-minute>c. 30</per-minute></metronome>"
    score = read(document(note("C", 4, verses), direction(slower) + D + BACKWARD))

    assert score.tempos.bpm.tolist() == [120, 60, 120, 60]
    assert score.tracks[0].lyrics.text.tolist() == ["la1", "la2"]


def test_a_dynamic_lasts_and_a_sforzando_does_not():
    soft = direction("<dynamics><p/></dynamics>")
    sudden = direction("<dynamics><sf/></dynamics>", '<sound dynamics="120"/>')

    assert read(document(soft + C, sudden + D, E)).tracks[0].velocity.tolist() == [49, 108, 49]


def test_a_meter_given_for_each_staff_counts_once():
    each = '<time number="{}"><beats>2</beats><beat-type>4</beat-type></time>'
    xml = re.sub("<time>.*</time>", each.format(1) + each.format(2), document(C, D))

    assert read(xml) == read(document(C, D))


def test_the_pedal_may_be_given_as_sound_alone():
    score = read(document('<sound damper-pedal="yes"/>' + C, '<sound damper-pedal="10"/>' + D))

    assert list(score.tracks[0].controls) == [(0, 64, 127), (960, 64, 13)]


def test_a_seventh_added_to_a_suspended_chord_is_read():
    seventh = (
        "<harmony><root><root-step>G</root-step></root><kind>suspended-fourth</kind><degree>"
        "<degree-value>7</degree-value><degree-type>add</degree-type></degree></harmony>"
    )

    assert list(read(document(seventh + C)).chords) == [(0, "G7sus4")]


def test_a_cue_is_silent_and_a_tremolo_is_struck():
    shaken = "<type>half</type><notations><ornaments><tremolo>1</tremolo></ornaments></notations>"

    assert letters(read(document(note("C", 4, "<cue/>"), note("D", 4, shaken)))) == "DDDD"


def test_timewise_and_utf16_documents_read_alike():
    timewise = (
        f'<score-timewise><measure><part id="P1">{OPENING}{C}</part></measure></score-timewise>'
    )

    assert parse(timewise.encode("utf-16"), "a.xml")[0].score == read(document(C))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (document(C)[:-30], "not whole XML"),
        ("<html/>", "another kind"),
        ("PK\x03\x04", "zip is damaged"),
        (document(C, note("H")), "bar 2 of part 1"),
        (document(C + BACKWARD.replace("/>", ' times="999999999"/>')), "more than 100,000 bars"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(content, cause):
    with pytest.raises(DescantError, match=cause):
        read(content)


def test_odd_values_end_in_a_score_or_in_our_error():
    rng, xml = random.Random(0), to_xml(hymn())
    places = list(re.finditer(r'(?<=>)[^<>\n]+(?=<)|(?<==")[^"]+', xml))
    odd = ["", "0", "-1", "1e99", "nan", "inf", "x", "1e-9", "3.5", "99999999999999999999"]
    outcomes = set()
    for place in rng.choices(places, k=600):
        try:
            outcomes.add(type(read(xml[: place.start()] + rng.choice(odd) + xml[place.end() :])))
        except DescantError:
            outcomes.add(DescantError)
    assert outcomes == {Score, DescantError}


def test_real_scores_hold_the_notes_of_their_converted_copies(data):
    for name in ("Bach_BWV_232_20", "Debussy_6*", "Schumann_1_Widmung*", "Faure_1_Mandoline*"):
        score = descant.read(next(data.glob(f"musicxml/{name}.mxl")))
        copy = descant.read(next(data.glob(f"classical/*/{name}.mid")))
        padding = copy.barlines[1] - score.pickup if score.pickup else 0
        onsets = {(start + padding, pitch) for start, _, pitch, *_ in notes(score)}

        assert {(start, pitch) for start, _, pitch, *_ in notes(copy)} <= onsets
        assert score.note_count < 1.02 * copy.note_count  # grace notes


def heard_by_music21(source):
    pytest.importorskip("music21")
    from music21 import converter

    parts = converter.parse(source, forceSource=True).expandRepeats().toSoundingPitch().parts
    return {
        (round(element.offset * 480), each.pitch.midi)
        for part in parts
        for element in part.flatten().getElementsByClass(["Note", "Chord"])
        for each in getattr(element, "notes", [element])
        if element.quarterLength and not (each.tie and each.tie.type != "start")
    }


def test_music21_hears_the_same_notes_in_a_real_score_and_in_ours(data, tmp_path):
    path = next(data.glob("musicxml/Mozart*"))
    score = descant.read(path)
    descant.write(score, tmp_path / "ours.mxl")
    onsets = {(start, pitch) for start, _, pitch, *_ in notes(score)}
    da_capo = rescale(score, 480).bar_start(2 * 104 + 1)  # which music21 does not take in this file

    assert heard_by_music21(path) == {onset for onset in onsets if onset[0] < da_capo}
    assert heard_by_music21(tmp_path / "ours.mxl") == onsets
    assert score.bars == 2 * 104 + 72


def hymn():
    melody = [(0, 480, 66, 70), (480, 640, 67, 80), (640, 800, 69, 80), (800, 960, 68, 80)]
    melody.append((960, 2400, 69, 90))
    words = Texts.of((0, "A-"), (480, "men"), (960, "<&>"))
    pedal = Controls.of((0, 7, 90), (0, 10, 30), (480, 64, 127), (1920, 64, 0))
    return Score(
        [
            Track.of(melody, name="Soprano", program=52, lyrics=words, fermatas=(960,)),
            Track.of([(480, 1920, 57, 60)], name="Tenor", program=52),
            Track.of([(480, 1920, 38, 60), (480, 960, 74, 60)], name="Piano", controls=pedal),
            Track.of([(480, 960, 36, 99), (480, 960, 42, 50)], name="Kit", is_drum=True),
        ],
        tempos=Tempos.of((0, 72), (1200, 60)),
        meters=Meters.of((0, 3, 4)),
        keys=Keys.of((0, 2, False)),
        chords=Texts.of((480, "D"), (1200, "F#m7/C#")),
        markers=Texts.of((480, "Verse")),
        title="Hymn & tune",
        pickup=480,
        end_tick=3360,
    )


def test_all_that_is_written_is_read_again():
    score = read(to_xml(hymn()))
    unmarked = [track.replace(marks=track.marks.none()) for track in score.tracks]

    assert score.replace(tracks=unmarked) == hymn()
    assert score.tracks[0].marks.text.tolist() == ["mp", "mf"]  # printed for its velocities


def test_the_page_is_as_a_musician_would_write_it():
    root = ElementTree.fromstring(to_xml(hymn()))

    def texts(path):
        return [element.text for element in root.iterfind(path)]

    assert texts(".//clef/sign") == ["G", "G", "G", "F", "percussion"]
    assert texts("part[@id='P2']//clef-octave-change") == ["-1"]
    assert texts("part[@id='P1']//type")[:6] == ["quarter", *["eighth"] * 3, "half", "quarter"]
    assert texts(".//accidental") == ["sharp"]
    assert texts(".//syllabic") == ["begin", "end", "single"]
    assert root.find("part/measure").attrib == {"number": "0", "implicit": "yes"}
    assert root.find(".//creator") is None


def test_verovio_engraves_every_note():
    verovio = pytest.importorskip("verovio")
    toolkit, xml = verovio.toolkit(), to_xml(hymn())

    assert toolkit.loadData(xml)
    assert toolkit.renderToSVG(1).count('class="note"') == xml.count("<note dynamics")


@pytest.mark.parametrize(
    "symbol", ["Bb", "F#m7b5", "G7sus4", "Cadd9", "E7b9", "A6/9", "Db/F", "C(b5)"]
)
def test_a_chord_symbol_keeps_its_notes_even_without_its_text(symbol):
    xml = to_xml(hymn().replace(chords=Texts.of((0, symbol))))
    (again,) = read(re.sub(r'<kind text="[^"]*"', "<kind", xml)).chords.text

    assert set(parse_chord(again).pitch_classes) == set(parse_chord(symbol).pitch_classes)


def test_a_score_without_a_signature_is_spelled_for_the_key_of_its_notes():
    scale = [63, 65, 67, 68, 70, 72, 74, 75, 70, 63]
    xml = to_xml(Score([Track.of((n * 480, n * 480 + 430, p, 80) for n, p in enumerate(scale))]))

    assert "<fifths>-3</fifths>" in xml
    assert "<accidental>" not in xml
    assert set(read(xml).tracks[0].duration.tolist()) == {480}  # a short gate is no rest


def assert_bars_add_up(xml):
    for measure in ElementTree.fromstring(xml).iter("measure"):
        voices = {}
        for each in measure.iterfind("note"):
            length = int(each.findtext("duration"))
            if kind := each.findtext("type"):
                ratio = [int(n.text) for n in each.iterfind("time-modification/*")] or [1, 1]
                dot = 1.5 if each.find("dot") is not None else 1
                assert NOTE_TYPES[kind] * 480 * dot * ratio[1] / ratio[0] == length
            if each.find("chord") is None:
                voices[each.findtext("voice")] = voices.get(each.findtext("voice"), 0) + length
        assert len(set(voices.values())) == 1
        assert len(measure.findall(".//tuplet[@type='start']")) == len(
            measure.findall(".//tuplet[@type='stop']")
        )


METERS = st.sampled_from([(4, 4), (3, 4), (6, 8), (2, 2), (5, 8), (12, 8), (7, 16), (3, 2)])
ODD_METERS = METERS | st.sampled_from([(4, 3), (5, 6), (3, 32), (1, 256)])


@given(
    st.lists(st.tuples(st.integers(0, 60), st.integers(1, 30)), min_size=1, max_size=4),
    METERS,
    st.integers(0, 3),
)
def test_notes_on_sixteenths_come_back_exactly(spans, meter, pickup):
    rows = [
        (120 * start, 120 * (start + size), 60 + n, 80) for n, (start, size) in enumerate(spans)
    ]
    score = Score([Track.of(rows)], meters=Meters.of((0, *meter)), pickup=120 * pickup)
    xml = to_xml(score)

    assert_bars_add_up(xml)
    assert notes(read(xml)) == notes(score)


@given(st.integers(0, 10**6), st.sampled_from([1, 30, 40, 96]), ODD_METERS, st.booleans())
def test_any_notes_give_bars_that_add_up_and_lose_no_pitch(seed, step, meter, drums):
    rng = np.random.default_rng(seed)
    start = rng.integers(0, 6000 // step, 40) * step
    end = start + rng.integers(0, 900 // step, 40) * step
    track = Track(start, end, rng.permutation(60)[:40] + 30, np.full(40, 80), is_drum=drums)
    meters = Meters.of((0, *meter), (int(rng.integers(1, 6000)), 4, 4))
    xml = to_xml(Score([track], meters=meters, pickup=int(rng.integers(0, 2) * step * 3)))

    assert_bars_add_up(xml)
    assert sorted(read(xml).tracks[0].pitch) == sorted(track.pitch)


def test_a_free_performance_gets_plain_note_values_and_keeps_its_time(data):
    score = descant.read(next(data.glob("piano/giantmidi/*D760*_3.mid")))
    xml = to_xml(score)
    again = read(xml)

    assert "<tuplet" not in xml
    assert "32nd" not in xml
    assert again.note_count > 0.99 * score.note_count
    assert again.seconds == pytest.approx(score.replace(end_tick=0).seconds, rel=0.02)


def test_a_low_alto_keeps_the_treble_clef_and_a_half_beat_pickup_takes_triplets():
    rows = [(0, 80, 57, 80), (80, 160, 59, 80), (160, 240, 60, 80), (240, 720, 57, 80)]
    score = Score([Track.of(rows, name="Alto")], pickup=240)
    xml = to_xml(score)

    assert_bars_add_up(xml)
    assert notes(read(xml)) == notes(score)
    assert "<sign>G</sign>" in xml
