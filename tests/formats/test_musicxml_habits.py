"""What exporters do with bars, tuplets, attributes, staves, drums and repeat signs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant.formats import parse
from descant.formats.repeats import Signs, play_order


def attributes(content):
    return f"<attributes>{content}</attributes>"


def time(beats, unit=4):
    return f"<time><beats>{beats}</beats><beat-type>{unit}</beat-type></time>"


def note(name, duration=2, more=""):
    pitch = f"<pitch><step>{name[0]}</step><octave>{name[1:] or 4}</octave></pitch>"
    return f"<note>{pitch}<duration>{duration}</duration>{more}</note>"


def rest(duration, kind='measure="yes"', more=""):
    return f"<note><rest {kind}/><duration>{duration}</duration>{more}</note>"


def back(duration):
    return f"<backup><duration>{duration}</duration></backup>"


def barline(content, side="right"):
    return f'<barline location="{side}">{content}</barline>'


def words(text, more=""):
    return f"<direction><direction-type><words>{text}</words></direction-type>{more}</direction>"


def sign(name):
    return f"<direction><direction-type><{name}/></direction-type></direction>"


def ending(number, kind="start"):
    return f'<ending number="{number}" type="{kind}"/>'


def start(number):
    return barline(ending(number), "left")


def read(*parts, opening=None, entry=""):
    """The score of `parts`, each a list of measures, or a table of them by number."""
    opening = attributes(f"<divisions>1</divisions>{time(2)}") if opening is None else opening
    xml = f'<score-partwise><part-list><score-part id="P0">{entry}</score-part></part-list>'
    for index, part in enumerate(parts):
        bars = part.items() if isinstance(part, dict) else enumerate(part, 1)
        measures = (f'<measure number="{n}">{opening * (n == 1)}{bar}</measure>' for n, bar in bars)
        xml += f'<part id="P{index}">{"".join(measures)}</part>'
    return parse(f"{xml}</score-partwise>".encode(), "a.musicxml")[0].score


def onsets(score, track=0):
    rows = score.tracks[track].notes.tolist()
    return [(round(start / score.ticks_per_quarter, 3), pitch) for start, _, pitch, _ in rows]


def letters(score, track=0):
    return "".join("C.D.EF.G.A.B"[pitch % 12] for _, pitch in onsets(score, track))


C, D, E, F = map(note, "CDEF")
OPEN, CLOSE = '<repeat direction="forward"/>', '<repeat direction="backward"/>'
OPENING = barline(OPEN, "left")
STAFF_1, STAFF_2 = "<staff>1</staff>", "<staff>2</staff>"


@pytest.mark.parametrize(
    "silent",
    [rest(4), rest(1), rest(4, "", "<type>whole</type>"), "", rest(4) + back(2) + rest(4)],
)
def test_a_bar_rest_fills_its_bar_whatever_its_duration(silent):
    assert onsets(read([C, silent, E])) == [(0, 60), (4, 64)]
    assert onsets(read([C, D, E], [C, silent, E]), 1) == [(0, 60), (4, 64)]


def test_a_bar_rest_neither_lengthens_a_pickup_nor_moves_the_next_staff():
    assert read([note("G", 1), C], [rest(2), C]).pickup == 480
    assert onsets(read([C, rest(4) + back(2) + D, E])) == [(0, 60), (2, 62), (4, 64)]


@pytest.mark.parametrize("durations", [(85, 85, 85), (86, 86, 86), (85, 85, 86)])
@pytest.mark.parametrize("exact_backup", [False, True])
def test_rounded_tuplets_take_their_true_length(durations, exact_backup):
    triplet = (
        "<type>eighth</type><time-modification><actual-notes>3</actual-notes>"
        "<normal-notes>2</normal-notes></time-modification>"
    )
    upper = "".join(note("G", duration, triplet) for duration in durations) + note("A", 256)
    bar = upper + back(512 if exact_backup else sum(durations) + 256) + note("C", 512)
    score = read([bar, note("D", 512)], opening=attributes(f"<divisions>256</divisions>{time(2)}"))

    assert onsets(score) == [(0, 60), (0, 67), (0.333, 67), (0.667, 67), (1, 69), (2, 62)]
    assert (score.bars, len(score.meters)) == (2, 1)


def test_parts_in_different_meters_line_up_by_time():
    threes = [attributes(f"<divisions>1</divisions>{time(3)}") + note("C", 3), note("D", 3)]
    twos = [attributes(f"<divisions>1</divisions>{time(2)}") + C, D, E]
    score = read(threes, twos, opening="")

    assert (onsets(score, 0), onsets(score, 1)) == ([(0, 60), (3, 62)], [(0, 60), (2, 62), (4, 64)])


def test_parts_line_up_across_missing_rests_bars_and_repeats():
    assert onsets(read([C, D], [note("C", 1), E]), 1) == [(0, 60), (2, 64)]
    assert onsets(read([C, D, E, F], {1: C, 2: rest(2), 4: F}), 1) == [(0, 60), (6, 65)]
    assert letters(read([C + barline(CLOSE), D], [E, F]), 1) == "EEF"
    assert letters(read([C + barline(CLOSE), D], [E, F, C]), 1) == "EFC"


def test_attributes_may_come_late():
    late = attributes(f"<divisions>2</divisions>{time(3)}")
    score = read(
        [note("C", 6) + late, note("D", 6) + attributes(time(2)), note("E", 4)], opening=""
    )

    assert onsets(score) == [(0, 60), (3, 62), (6, 64)]
    assert list(score.meters) == [(0, 3, 4), (2880, 2, 4)]


def test_a_transposition_goes_by_time_and_by_staff():
    down = "<transpose{}><chromatic>-2</chromatic></transpose>"
    key = attributes("<key><fifths>2</fifths></key>")
    score = read([key + D + attributes(down.format("")), D])
    assert (letters(score), score.key_signature.sharps) == ("CC", 0)

    lower_only = attributes("<staves>2</staves>" + down.format(' number="2"'))
    bar = note("D5", 2, STAFF_1) + back(2) + note("D", 2, STAFF_2)
    assert onsets(read([lower_only + bar])) == [(0, 60), (0, 74)]


def test_a_key_of_the_second_staff_does_not_overrule_the_first():
    keys = [attributes(f'<key number="{n}"><fifths>{n}</fifths></key>') for n in (1, 2)]
    assert read(["".join(keys) + C]).key_signature.sharps == 1


def test_tablature_adds_its_strings_and_its_own_notes_but_doubles_none():
    strings = "".join(
        f'<staff-tuning line="{line}"><tuning-step>{step}</tuning-step>'
        "<tuning-octave>2</tuning-octave></staff-tuning>"
        for line, step in ((1, "D"), (2, "A"))
    )
    tab = attributes("<staves>2</staves>") + attributes(
        f'<clef number="2"><sign>TAB</sign></clef><staff-details>{strings}</staff-details>'
    )
    fret = STAFF_2 + "<notations><technical><string>{}</string></technical></notations>"
    bar = note("E3", 1, STAFF_1) + back(1) + note("E3", 1, fret.format(1))
    (track,) = read([tab + bar + note("F2", 1, fret.format(2))]).tracks

    assert (track.pitch.tolist(), track.tuning) == ([52, 41], (38, 45))
    assert list(track.strings) == [(0, 52, 1), (480, 41, 0)]


@pytest.mark.parametrize(
    ("name", "channel", "clef", "notes", "drums"),
    [
        ("Drum Set", 10, "G", ("C2", "D2"), [36, 38]),
        ("Ringo", 10, "percussion", ("C2", "D2"), [36, 38]),
        ("Ringo", 1, "percussion", ("F4", "C5"), [36, 38]),
        ("Viola", 10, "C", ("C4", "D4"), None),
    ],
)
def test_drums_may_be_written_as_pitches(name, channel, clef, notes, drums):
    entry = (
        f"<part-name>{name}</part-name>"
        f'<midi-instrument id="I"><midi-channel>{channel}</midi-channel></midi-instrument>'
    )
    bar = attributes(f"<clef><sign>{clef}</sign></clef>") + "".join(note(n, 1) for n in notes)
    (track,) = read([bar], entry=entry).tracks

    assert (track.is_drum, track.pitch.tolist()) == (bool(drums), drums or [60, 62])


def test_signs_that_repeat_bars_are_played_unless_their_notes_are_there():
    def percent(kind, bars=""):
        sign = f'<measure-repeat type="{kind}">{bars}</measure-repeat>'
        return attributes(f"<measure-style>{sign}</measure-style>")

    two_bars = [C, D, percent("start", 2) + rest(2), rest(2), "", "", percent("stop") + rest(2), E]
    assert letters(read(two_bars)) == "CDCDCDE"
    assert letters(read([C, percent("start", 1) + C])) == "CC"


def test_swing_lasts_until_it_is_called_off():
    swing = "<sound><swing>{}</swing></sound>"
    eighths = note("C", 1) * 4
    bars = [swing.format("<first>3</first><second>2</second>") + eighths]
    bars.append(swing.format("<straight/>") + eighths)
    score = read(bars, opening=attributes(f"<divisions>2</divisions>{time(2)}"))

    assert [start for start, _ in onsets(score)] == [0, 0.6, 1, 1.6, 2, 2.5, 3, 3.5]


@pytest.mark.parametrize(
    ("bars", "played"),
    [
        ([C, barline(CLOSE, "left") + D], "CCD"),
        ([C + barline(OPEN), D + barline(CLOSE)], "CDD"),
        ([note("C", 1) + barline(CLOSE, "middle") + note("D", 1), E], "CCDE"),
        ([OPENING + C, OPENING + D + barline(CLOSE), E + barline(CLOSE)], "CDDECDDE"),
        (
            [C, start(1) + D + barline(ending(1, "discontinue")), E + barline(CLOSE), start(2) + F],
            "CDECF",
        ),
        ([C, start("1.-2.") + D + barline(CLOSE), start(3) + E], "CDCDCE"),
        ([C, start(1) + D + barline(CLOSE.replace("/", ' times="3"/')), E], "CDCDCE"),
        ([C, D + barline(CLOSE), start(2) + E], "CDCDE"),
        ([C + words("Fine"), D + words("Da capo il Minuetto", '<sound tempo="90"/>'), E], "CDCE"),
        ([C + sign("segno"), D + words("FINE."), E + words("D. S. al Fine")], "CDED"),
        ([C + words("To Coda ⊕"), D + words("D.C. al Coda"), words("Coda") + E], "CDCE"),
        ([C + sign("coda"), D + words("D.C. al Coda") + sign("coda"), E], "CDCE"),
        ([C + barline("<segno/>"), D + words("Dal Segno")], "CDD"),
        ([C + words("no repeat on D.C."), D], "CD"),
    ],
)
def test_every_spelling_plays_all_of_its_music(bars, played):
    assert letters(read(bars)) == played


def test_marks_are_kept():
    marks = "<notations>{}</notations>".format
    wedge = '<direction><direction-type><wedge type="{}"/></direction-type></direction>'.format
    first = note("C", 1, marks('<slur type="start"/><dynamics><p/></dynamics>'))
    second = note("D", 1, marks('<slur type="stop"/><articulations><staccato/></articulations>'))
    (track,) = read([wedge("crescendo") + first + second + wedge("stop")]).tracks

    assert sorted(track.marks.text) == ["crescendo", "p", "slur", "staccato"]


SIGNS = st.builds(
    Signs,
    opens=st.booleans(),
    times=st.sampled_from([None, None, 2, 3]),
    ending=st.sampled_from([frozenset(passes) for passes in ((), (), (1,), (2,), (3,), (1, 2))]),
    da_capo=st.sampled_from([False] * 5 + [True]),
    fine=st.sampled_from([False] * 5 + [True]),
)


@given(st.lists(st.lists(SIGNS, max_size=7), min_size=20, max_size=20))
def test_no_signs_keep_a_bar_from_being_played(pieces):
    for bars in pieces:
        assert set(play_order(bars)) == set(range(len(bars))), bars
