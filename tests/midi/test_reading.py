import json
import struct
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import descant
from descant import limits
from descant.errors import DescantError, DescantWarning
from descant.midi import decode_midi, encode_midi
from tests.midi.oracle import strikes

END = "00 ff2f00"
C4 = "00 903c50  8360 803c00"  # a quarter note


def midi(*tracks, division=480, form=1):
    """A file of `tracks`, each written out in hexadecimal."""
    chunks = [bytes.fromhex(track) for track in tracks]
    header = struct.pack(">4sIHHH", b"MThd", 6, form, len(chunks), division)
    return header + b"".join(b"MTrk" + len(chunk).to_bytes(4) + chunk for chunk in chunks)


def notes(data):
    return decode_midi(data).all_notes()[:, :3].tolist()


def test_every_awkward_file_gives_its_expected_result(data):
    expected = json.loads((data / "awkward" / "expected.json").read_text(encoding="utf-8"))
    for name, want in expected.items():
        if want.get("refuse"):
            with pytest.raises(DescantError, match="cannot read"):
                descant.read(data / "awkward" / name)
            continue
        with warnings.catch_warnings():
            warnings.simplefilter("ignore" if want.get("may_refuse") else "error", DescantWarning)
            score = descant.read(data / "awkward" / name)
        rows = score.all_notes()
        onsets, ends = score.to_seconds(rows[:, 0]), score.to_seconds(rows[:, 1])
        assert rows[:, 2].tolist() == [note[0] for note in want["notes"]], name
        for (_, onset, length), start, end in zip(want["notes"], onsets, ends, strict=True):
            assert start == pytest.approx(onset, abs=1e-6), name
            assert length is None or end - start == pytest.approx(length, abs=1e-6), name
        tracks = [score.tracks[index] for index in rows[:, 4]]
        if "programs" in want:
            played = [t.programs[t.start == s][0] for t, s in zip(tracks, rows[:, 0], strict=True)]
            assert played == want["programs"], name
        if "drums" in want:
            assert [track.is_drum for track in tracks] == want["drums"], name
        if "pedals" in want:
            pedals = score.to_seconds(tracks[0].pedals)
            assert [[down, up - down] for down, up in pedals] == want["pedals"], name


@pytest.mark.parametrize("share", range(4))
def test_every_real_file_keeps_its_notes_through_read_and_write(data, share):
    paths = [path for path in sorted(data.rglob("*.mid")) if "awkward" not in path.parts]
    judged = 0
    for index, path in enumerate(paths[share::4]):
        score = descant.read(path)
        written = encode_midi(score)
        assert decode_midi(written) == score, path
        if index % 12 and "conformance" not in path.parts:
            continue  # mido is slow; benchmarks/quality/midi.py has it judge every file
        if (original := strikes(path.read_bytes())) is not None:
            assert strikes(written) == original, path
            judged += 1
    assert judged > 50


def test_a_strike_written_before_the_last_release_is_still_legato():
    assert notes(midi("00 903c50  8360 903c50  00 803c00  8360 803c00" + END)) == [
        [0, 480, 60],
        [480, 960, 60],
    ]


def test_one_lost_release_does_not_shift_the_later_notes():
    track = "00 903c50  60 903c50  60 803c00  60 903c50  60 803c00" + END
    assert notes(midi(track)) == [[0, 96, 60], [96, 192, 60], [288, 384, 60]]


def test_running_status_of_one_data_byte():
    score = decode_midi(midi("00 d010  10 20  10 30  00 c005  00 06" + C4 + END))
    assert list(score.tracks[0].pressure) == [(0, 16), (16, 32), (32, 48)]
    assert score.tracks[0].program == 6


def test_two_tracks_that_double_a_pitch_on_one_channel_keep_their_lengths():
    data = midi("00 903c50  8740 803c00" + END, "60 903c50  60 803c00" + END)
    assert notes(data) == [[0, 960, 60], [96, 192, 60]]


def test_tracks_that_name_different_devices_do_not_share_a_channel():
    tracks = ("00 ff090141 00 c028" + C4 + END, "00 ff090142 00 c049" + C4 + END)
    assert [track.program for track in decode_midi(midi(*tracks)).tracks] == [0x28, 0x49]


def test_a_gs_message_makes_a_second_drum_part():
    score = decode_midi(midi("00 f00a 41104212 401115 02 18f7" + C4 + END))
    assert score.tracks[0].is_drum
    assert decode_midi(encode_midi(score)).tracks[0].is_drum


def test_bank_127_is_no_drum_kit_outside_xg():
    assert not decode_midi(midi("00 b0007f 00 c000" + C4 + END)).tracks[0].is_drum


def test_trailing_silence_stays_and_a_stray_event_goes():
    assert decode_midi(midi(C4 + "8f00 ff2f00")).end_tick == 480 + 1920
    stray = decode_midi(midi(C4 + "ffffff7f b00764" + END))
    assert (stray.seconds, len(stray.tracks[0].controls)) == (0.5, 0)


def test_a_short_opening_bar_is_a_pickup():
    score = decode_midi(midi("00 ff5804 01021808" + C4 + "00 ff5804 03021808" + C4 + END))
    assert (score.pickup, list(score.meters), score.bar_at(480)) == (480, [(0, 3, 4)], 1)


@pytest.mark.parametrize("name", [b"\x83s\x83A\x83m", b"Fl\xf6te", "Flöte".encode()])
def test_the_bytes_of_names_and_lyrics_survive(name):
    text = f"{len(name):02x}{name.hex()}"
    written = encode_midi(decode_midi(midi(f"00 ff03{text} 00 ff05{text}" + C4 + END)))
    assert written.count(name) == 2


def test_karaoke_words_go_to_the_track_that_sings_them():
    words = "00 ff0102 404b  8360 ff0102 6c61" + END
    score = decode_midi(midi(words, C4 + END, "8360 914050  60 814000" + END))
    assert [list(track.lyrics) for track in score.tracks] == [[], [(480, "la")]]


def test_a_cut_file_says_so():
    whole = midi(C4 * 4 + END)
    with pytest.warns(DescantWarning, match="song.mid is damaged.*cut off inside track 1"):
        assert decode_midi(whole[:-14], "song.mid").note_count == 3
    with pytest.raises(DescantError, match="no notes are left"):
        decode_midi(whole[:24])


@pytest.mark.parametrize(
    ("limit", "cause"), [("NOTES", "3 notes"), ("MIDI_MESSAGES", "3 messages")]
)
def test_too_much_is_refused(monkeypatch, limit, cause):
    monkeypatch.setattr(limits, limit, 3)
    with pytest.raises(DescantError, match=cause):
        decode_midi(midi(C4 * 4 + END))


@given(st.lists(st.tuples(st.integers(0, 90), st.integers(0, 255)), max_size=6), st.integers(0, 30))
def test_damaged_bytes_end_in_a_score_or_our_error(changes, lost):
    data = bytearray(
        midi("00 ff510307a120 00 ff580403021808" + END, "00 c005 00 b0407f" + C4 * 3 + END)
    )
    for place, value in changes:
        data[place % len(data)] = value
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DescantWarning)
        try:
            score = decode_midi(bytes(data[: len(data) - lost]))
        except DescantError:
            return
    assert np.isfinite(score.seconds)
