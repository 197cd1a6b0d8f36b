import io

import mido
import pytest
from hypothesis import given
from hypothesis import strategies as st

from descant.errors import DescantError
from descant.midi import decode_midi, encode_midi, encode_ports
from descant.score import Controls, Keys, Meters, Score, Tempos, Texts, Track, Values


def played(score):
    """Start, end and pitch as a synthesizer plays them: any event of a key ends its note."""
    file = mido.MidiFile(file=io.BytesIO(encode_midi(score)))
    tick, down, notes = 0, {}, []
    for message in mido.merge_tracks(file.tracks):
        tick += message.time
        if message.type in ("note_on", "note_off"):
            key = (message.channel, message.note)
            if key in down:
                notes.append([down.pop(key), tick, message.note])
            if message.type == "note_on":
                down[key] = tick
    assert not down
    return sorted(notes)


note_rows = st.lists(
    st.tuples(st.integers(0, 40), st.integers(0, 12), st.integers(60, 62)), max_size=4
)


@given(st.lists(note_rows, min_size=1, max_size=3))
def test_a_player_hears_every_note_whole(parts):
    score = Score([Track.of([(s, s + n, p, 80) for s, n, p in rows]) for rows in parts])
    want = sorted(score.all_notes()[:, :3].tolist())
    assert played(score) == want
    assert sorted(decode_midi(encode_midi(score)).all_notes()[:, :3].tolist()) == want


def test_a_note_inside_another_of_its_pitch_comes_back_in_one_track():
    score = Score([Track.of([(0, 960, 60, 80), (240, 480, 60, 90)], name="Piano")])
    assert decode_midi(encode_midi(score)) == score


def test_everything_that_a_musician_would_miss_survives():
    voice = Track.of(
        [(0, 480, 60, 80), (480, 1920, 64, 90)],
        name="Voice",
        program=52,
        program_changes=Values.of((480, 53)),
        controls=Controls.of((0, 7, 90), (480, 64, 127), (1920, 64, 0)),
        bends=Values.of((100, -8192), (200, 8191), (300, 0)),
        pressure=Values.of((50, 20)),
        key_pressure=Controls.of((60, 60, 30)),
        lyrics=Texts.of((0, "A-"), (480, "men")),
        fermatas=(480,),
    )
    score = Score(
        [voice, Track.of([(0, 1, 36, 100)], is_drum=True, program=8)],
        tempos=Tempos.of((0, 100), (960, 75)),
        meters=Meters.of((0, 3, 4), (1920, 6, 8)),
        keys=Keys.of((0, -3, True), (1920, 2, False)),
        markers=Texts.of((480, "verse")),
        chords=Texts.of((480, "Cm")),
        texts=Texts.of((0, "slowly")),
        sysex=Texts.of((0, "7e7f0901f7")),
        title="Hymn",
        copyright="Public domain",
        pickup=480,
        end_tick=4800,
        loop=True,
    )
    assert decode_midi(encode_midi(score)) == score


def test_many_tracks_share_channels_where_nothing_is_lost():
    score = Score([Track.of([(0, 480, 40 + n, 80)], program=n % 10) for n in range(30)])
    assert len(encode_ports(score)) == 1
    assert decode_midi(encode_midi(score)) == score


def test_more_than_fifteen_instruments_go_to_another_port():
    score = Score([Track.of([(0, 480, 60, 80)], program=n) for n in range(18)])
    assert decode_midi(encode_midi(score)) == score
    assert [len(decode_midi(port).tracks) for port in encode_ports(score)] == [15, 3]


def test_a_gap_longer_than_any_delta_time():
    score = Score([Track.of([(0, 1, 60, 80), (2**30, 2**30 + 1, 62, 80)])])
    assert decode_midi(encode_midi(score)) == score


def test_an_event_absurdly_far_away_is_refused_quickly():
    with pytest.raises(DescantError, match="far past any music"):
        encode_midi(Score(markers=Texts.of((2**58, "stray"))))


def test_the_copyright_comes_first_and_the_metronome_clicks_on_the_beat():
    meters = Meters.of((0, 6, 8), (1440, 2, 2), (3360, 3, 4))
    data = encode_midi(Score(meters=meters, title="Jig", copyright="CC0"))
    conductor = mido.MidiFile(file=io.BytesIO(data)).tracks[0]
    assert conductor[0].type == "copyright"
    assert [m.clocks_per_click for m in conductor if m.type == "time_signature"] == [36, 48, 24]
