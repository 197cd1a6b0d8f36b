"""Each encoding written out, since an encoder and its decoder can share a mistake."""

import numpy as np
import pytest

from descant import DescantError, DescantWarning, Score, Track, encoding
from descant.score import Controls, Keys, Meters, Tempos, Values

# Two eighths on C4 and a quarter on E4, over a half note on C2.
GUITAR = Track.of([(0, 240, 60, 72), (240, 480, 60, 72), (480, 960, 64, 96)], program=27)
BASS = Track.of([(0, 960, 36, 80)], program=33)
TUNE = Score([GUITAR, BASS], tempos=Tempos.of((0, 90)))
TRIPLETS = Score([Track.of([(160 * n, 160 * n + 160, 60 + n, 80) for n in range(3)])])


def lines(name, score=TUNE, **options):
    return encoding(name, **options).encode(score).text.splitlines()


def test_roll():
    roll = encoding("roll", resolution=4, lowest=60, highest=64).encode(TUNE)

    assert roll.shape == (2, 5, 8)
    assert roll[0, 0].tolist() == [200, 72, 200, 72, 0, 0, 0, 0]
    assert roll[0, 4].tolist() == [0, 0, 0, 0, 224, 96, 96, 96]
    assert roll.loss.dropped == 1
    assert lines("roll", resolution=2, binary=True)[0] == "C4:2 C4:2 E4:2 E4:1"


def test_melody():
    assert encoding("melody").encode(TUNE).tolist() == [
        [60, -2, 60, -2, 64, -2, -2, -2, -1, *[-2] * 7],
        [36, -2, -2, -2, -2, -2, -2, -2, -1, *[-2] * 7],
    ]
    assert encoding("melody", window=16).encode(TUNE).shape == (1, 2, 256)


def test_a_chord_gives_its_top_note_or_more_rows():
    chord = Score([Track.of([(0, 480, pitch, 80) for pitch in (60, 64, 67)])])

    assert encoding("melody").encode(chord)[:, 0].tolist() == [67]
    assert encoding("melody", chords="rows").encode(chord)[:, 0].tolist() == [67, 64, 60]


def test_deepbach():
    score = TUNE.replace(tracks=[GUITAR.replace(fermatas=(480,)), BASS])

    assert lines("deepbach", score) == [
        "C4 __ C4 __ E4 __ __ __",
        "rest __ __ __ __ __ __ __",
        "rest __ __ __ __ __ __ __",
        "C2 __ __ __ __ __ __ __",
        ". . . . fermata fermata fermata fermata",
        "1 2 3 4 1 2 3 4",
    ]
    deepbach = encoding("deepbach")
    assert deepbach.decode(deepbach.encode(score).text).tracks[0].fermatas == (480,)


def test_midinet():
    bars = encoding("midinet").encode(TUNE)

    assert bars.shape == (1, 2, 129, 16)
    assert (bars.sum(axis=2) == 1).all()
    assert bars[0, 0].argmax(axis=0).tolist() == [60] * 4 + [64] * 4 + [128] * 8
    assert (bars.loss.dropped, bars.loss.lengthened) == (1, 1)


def test_musegan():
    bars = encoding("musegan").encode(TUNE)

    assert bars.shape == (1, 96, 128, 2)
    assert bars[0, :, 60, 0].nonzero()[0].tolist() == [*range(11), *range(12, 24)]
    assert bars[0, :, 36, 1].nonzero()[0].tolist() == [*range(48)]
    assert bars.sum() == 23 + 24 + 48


def test_every_bar_of_a_waltz_starts_a_frame():
    waltz = Score([Track.of([(1440, 1920, 60, 80)])], meters=Meters.of((0, 3, 4)))
    midinet = encoding("midinet")
    bars = midinet.encode(waltz)

    assert bars[1, 0, 60].tolist() == [1] * 4 + [0] * 12
    assert "meter" in bars.loss.lost
    assert midinet.decode(np.array(bars), meter="3/4").tracks[0].start.tolist() == [1440]


def test_satb():
    stream, windows = encoding("satb").encode(TUNE), encoding("satb", by_voice=True).encode(TUNE)

    assert stream.tolist() == [60, 128, 128, 36] * 4 + [64, 128, 128, 36] * 4
    assert windows.shape == (1, 4, 64)
    assert windows[0, :, 3:5].tolist() == [[1, 5], [0, 0], [0, 0], [1, 1]]


def test_a_hymn_on_two_staves_keeps_its_four_voices():
    upper = Track.of([(0, 480, 72, 80), (0, 240, 67, 80), (240, 480, 65, 80)])
    lower = Track.of([(0, 480, 60, 80), (0, 480, 48, 80)])

    assert lines("satb", Score([upper, lower])) == ["C5 G4 C4 C3"] * 2 + ["C5 F4 C4 C3"] * 2


def test_performance():
    encoded = encoding("performance").encode(TUNE)

    assert len(encoding("performance").vocabulary) == 388
    assert encoded.tolist() == [375, 36, 373, 60, 288, 188, 60, 289, 188, 379, 64, 321, 164, 192]
    assert encoded.text.startswith("velocity:77 on:C2 velocity:69 on:C4 shift:330ms off:C4 on:C4")


def test_extended_performance():
    track = Track.of(
        [(0, 480, 60, 81)],
        program=40,
        controls=Controls.of((0, 7, 90)),
        bends=Values.of((240, 128)),
    )
    score = Score([track], meters=Meters.of((0, 3, 4)), keys=Keys.of((0, -3, True)))
    (text,) = lines("performance", score, extended=True)

    assert text == (
        "tempo:120 meter:3/4 key:C_minor instrument:40 control:7 value:90 velocity:81 on:C4 "
        "shift:250ms bend:128 shift:250ms off:C4"
    )
    assert encoding("performance", extended=True).decode(text) == score


def test_musenet():
    assert lines("musenet", composer="bach") == [
        "bach guitar_bass start tempo90 guitar:v72:C4 bass:v80:C2 wait:12 guitar:v0:C4 "
        "guitar:v72:C4 wait:12 guitar:v0:C4 guitar:v96:E4 wait:24 guitar:v0:E4 bass:v0:C2 end"
    ]


@pytest.mark.parametrize("composer", ["bach", "satie"])
def test_musenet_reads_typed_text(composer):
    text = f"{composer} piano_strings start tempo90 piano:v73:Gb1 wait:12 piano:v0:F#1"
    score, skipped = encoding("musenet").read(text)

    assert (score.tempo, score.tracks[0].notes.tolist(), skipped) == (90, [[0, 240, 30, 72]], 0)


def test_remi():
    assert lines("remi") == [
        "Instrument_27 Instrument_33 Bar Meter_4/4 Position_0 Tempo_90 "
        "Instrument_27 Pitch_C4 Velocity_72 Duration_12 "
        "Instrument_33 Pitch_C2 Velocity_80 Duration_48 "
        "Position_12 Instrument_27 Pitch_C4 Velocity_72 Duration_12 "
        "Position_24 Instrument_27 Pitch_E4 Velocity_96 Duration_24"
    ]


def test_remi_alone_holds_a_pickup_meters_tempos_drums_and_twin_tracks():
    drums = Track.of([(480, 640, 36, 100)], is_drum=True)
    score = Score(
        [GUITAR, drums, GUITAR.with_notes([2000], [12_000], [50], [4])],
        pickup=480,
        meters=Meters.of((0, 3, 4), (1920, 7, 8)),
        tempos=Tempos.of((0, 90), (700, 140)),
    )
    decoded = encoding("remi").decode(encoding("remi").encode(score).tolist())

    assert decoded == score.replace(end_tick=score.barlines[-1])


def test_riff():
    power = Track.of([(0, 240, 40, 80), (0, 240, 47, 80), (360, 480, 43, 80)], program=30)
    lead = Track.of([(0, 480, 76, 80)], program=29, name="Solo")
    score = Score([lead, power, Track.of([(120, 480, 28, 80)], program=34)])

    assert encoding("riff").encode(score).tolist() == [
        [40, 47, -1, -1, -1, -1, -1, 0, 0, 1, 0],
        [40, 47, -1, -1, -1, -1, 28, 0, 1, 0, 0],
        [-1, -1, -1, -1, -1, -1, 28, 1, 0, 0, 1],
        [43, -1, -1, -1, -1, -1, 28, 0, 0, 0, 1],
    ]
    assert encoding("riff", track="solo").encode(score)[:, 0].tolist() == [76] * 4
    with pytest.raises(DescantError, match="1 Solo, 2 Distortion Guitar"):
        encoding("riff", track="banjo").encode(score)


@pytest.mark.parametrize(
    ("name", "moved"),
    [("roll", 0), ("musegan", 0), ("musenet", 0), ("remi", 0), ("melody", 2), ("riff", 2)],
)
def test_triplets_are_kept_or_reported(name, moved):
    loss = encoding(name).encode(TRIPLETS).loss

    assert (loss.moved, loss.furthest_move) == (moved, pytest.approx(moved / 24, abs=1e-5))


def test_the_loss_names_what_went():
    assert str(encoding("remi").encode(TUNE).loss) == "4 notes, all kept"
    assert str(encoding("satb").encode(TUNE).loss) == (
        "4 notes, 1 dropped and 1 lengthened; velocity, tempo and instruments lost"
    )
    assert encoding("performance").encode(TUNE).loss.approximated == ("velocity",)


@pytest.mark.parametrize(
    ("name", "raw", "skipped"),
    [
        ("performance", "off:D4 on:C4 shift:10ms nonsense off:C4 on:E4", 3),
        ("musenet", "bach piano start piano:v0:D4 piano:v72:C4 wait:1 start", 2),
        ("remi", "Bar Position_96 Pitch_D4 Pitch_C4 Velocity_80 Duration_1 Velocity_4", 3),
        ("melody", [-1, 60, -1, -1], 2),
        ("satb", [60, 128, 128, 128, 60, 55], 2),
        ("deepbach", [[60], [129], [128], [128], [0], [1]], 1),
        ("riff", [[60, -1, -1, -1, -1, -1, 36, 0, 1, 1, 0]], 2),
    ],
)
def test_ill_formed_tokens_are_skipped_and_counted(name, raw, skipped):
    with pytest.warns(DescantWarning, match=f"skipped {skipped} ill-formed"):
        score = encoding(name).decode(raw)

    assert score.all_notes()[:, 2].tolist() == [60]


def test_named_voices_keep_their_seats_where_they_cross():
    pitches = {"Bass": 48, "Tenor": 64, "Soprano": 72, "Alto": 62}
    choir = Score([Track.of([(0, 120, pitch, 80)], name=name) for name, pitch in pitches.items()])

    assert encoding("satb").encode(choir).tolist() == [72, 62, 64, 48]
