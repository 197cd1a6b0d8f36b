"""Fuzzes the MIDI reader. What it accepts must be listed, written and read again unchanged."""

import numpy as np
from driver import fuzz

from descant.midi import decode_midi, encode_midi
from descant.midi.listing import list_messages
from descant.score import Controls, Keys, Meters, Score, Tempos, Texts, Track, Values


def target(data: bytes) -> None:
    score = decode_midi(data)
    list_messages(data)
    written = encode_midi(score)
    try:
        again = decode_midi(written)
    except Exception as error:
        raise AssertionError("the written file cannot be read") from error
    assert np.array_equal(_strikes(again), _strikes(score)), "writing changed the notes"


def _strikes(score: Score) -> np.ndarray:
    rows = score.all_notes()[:, [0, 2, 3]]
    return rows[np.lexsort(rows.T)]


def seeds() -> list[bytes]:
    lead = Track.of(
        [(0, 480, 60, 80), (240, 300, 60, 70), (480, 480, 64, 1), (480, 2000, 67, 127)],
        name="Lead",
        program=40,
        program_changes=Values.of((480, 41)),
        controls=Controls.of((0, 0, 120), (0, 64, 127), (400, 123, 0), (900, 64, 0)),
        bends=Values.of((10, -8192)),
        pressure=Values.of((10, 5)),
        key_pressure=Controls.of((20, 60, 9)),
        lyrics=Texts.of((0, "la-"), (480, "là")),
        fermatas=(480,),
    )
    drums = Track.of([(0, 10, 36, 90), (480, 490, 38, 90)], is_drum=True)
    song = Score(
        (lead, drums),
        tempos=Tempos.of((0, 90), (960, 140)),
        meters=Meters.of((0, 3, 4), (1920, 6, 8)),
        keys=Keys.of((0, -3, True)),
        markers=Texts.of((480, "verse")),
        chords=Texts.of((480, "Cm")),
        sysex=Texts.of((0, "7e7f0903f7"), (0, "43104c00007e00f7")),
        title="Seed",
        pickup=480,
        loop=True,
    )
    crowd = Score(tuple(Track.of([(0, 9, 60, 80)], program=program) for program in range(17)))
    # Running status, karaoke words, a drum part by GS and system exclusive in packets.
    events = (
        b"\0\xff\1\2@K\0\xff\1\2la\0\xf0\x0a\x41\x10\x42\x12\x40\x11\x15\x02\x18\xf7"
        b"\0\xf0\1\x43\0\xf7\1\xf7\0\x90\x3c\x40\x81\0\x3c\0\0\xff\x2f\0"
    )
    chunk = b"MTrk" + len(events).to_bytes(4) + events
    single = b"MThd\0\0\0\6\0\0\0\1\xe3\x28" + chunk  # in SMPTE time
    patterns = b"RIFF\0\0\0\0RMIDdata\0\0\0\0MThd\0\0\0\6\0\2\0\2\0\x60" + chunk * 2
    return [encode_midi(song), encode_midi(crowd), single, patterns]


if __name__ == "__main__":
    metas = [bytes([0, 0xFF, kind]) for kind in (1, 3, 5, 9, 0x21, 0x2F, 0x51, 0x58, 0x59, 0x7F)]
    fuzz(
        target,
        seeds,
        words=[b"MThd", b"MTrk", b"\xff\xff\xff\x7f", *metas],
        max_bytes=2048,
        comparisons=False,
    )
