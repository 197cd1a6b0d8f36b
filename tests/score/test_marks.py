"""Marks of notation survive edits and files, and are heard once."""

import io
import json

import mido
import numpy as np
import pytest

from descant import audio
from descant.formats.sheet import Measure, Sheet, SheetBar, SheetNote, SheetPart, perform
from descant.midi import decode_midi, encode_midi
from descant.score import (
    EXPRESSION,
    Marks,
    Repeats,
    Score,
    Strings,
    Swings,
    Track,
    cut,
    join,
    quantize,
    retime,
    transpose,
)
from descant.score.document import from_document, to_document
from descant.score.swing import apply_swing, straighten

MARKS = Marks.of(
    (0, -1, 0, "p"),
    (0, 60, 480, "slur"),
    (960, 64, 960, "staccato"),
    (960, -1, 2400, "crescendo"),
)


def marked():
    track = Track.of(
        [(480 * n, 480 * n + 480, pitch, 80) for n, pitch in enumerate([60, 62, 64, 65] * 2)],
        marks=MARKS,
        tuning=(40, 45, 50, 55, 59, 64),
        strings=Strings.of((0, 60, 3), (960, 64, 4)),
    )
    repeats = Repeats.of((0, 1920, 1), (1920, 3840, 2))
    return Score([track], repeats=repeats, swing=Swings.of((0, 0.6, 8)), style="Jazz")


def played(notes, marks=()):
    measure = Measure(notes=notes, marks=list(marks))
    return perform(Sheet([SheetBar(length=8)], [SheetPart(Track.of(), [measure])])).tracks[0]


def test_they_come_back_from_json_and_from_midi():
    score = marked()
    assert from_document(json.loads(json.dumps(to_document(score)))) == score
    assert decode_midi(encode_midi(score)) == score


def test_a_staccato_is_short_in_midi_however_often_it_is_saved():
    data = encode_midi(decode_midi(encode_midi(marked())))
    messages = mido.MidiFile(file=io.BytesIO(data)).tracks[1]
    ticks = np.cumsum([message.time for message in messages])
    releases = ticks[[message.type == "note_off" for message in messages]]
    assert releases[:4].tolist() == [480, 960, 1200, 1920]


def test_a_staccato_is_short_in_audio():
    plain = Track.of([(0, 1920, 60, 80)], program=19)
    short = plain.replace(marks=Marks.of((0, 60, 0, "staccato")))
    late = slice(int(1.7 * audio.RATE), int(1.9 * audio.RATE))
    long, brief = (np.abs(audio.render(Score([track]))[late]).mean() for track in (plain, short))
    assert brief < long / 2


def test_they_follow_their_notes_through_edits():
    score = marked()
    up = transpose(score, 2).tracks[0]
    assert list(up.marks.named("staccato")) == [(960, 66, 960, "staccato")]
    assert list(up.strings) == [(0, 62, 3), (960, 66, 4)]
    assert quantize(retime(score, lambda tick: tick + 7)).tracks[0].marks == MARKS
    assert list(cut(score, 1920, 3840).tracks[0].marks) == [
        (0, -1, 0, "p"),
        (0, -1, 480, "crescendo"),
    ]
    twice = join([score, score, score.replace(swing=Swings.none())])
    assert list(twice.tracks[0].marks.named("slur"))[1] == (3840, 60, 4320, "slur")
    assert list(twice.repeats)[2:4] == [(3840, 5760, 1), (5760, 7680, 2)]
    assert list(twice.swing)[-1] == (7680, 0.5, 8)


def test_a_hairpin_leads_to_the_next_dynamic():
    notes = [SheetNote(n, 1, 60) for n in range(6)]
    track = played(notes, [(0, "p"), (0, "crescendo"), (4, "hairpin stop"), (4, "f")])
    assert track.velocity.tolist() == [49, 61, 72, 84, 96, 96]
    assert list(track.marks.named("crescendo")) == [(0, -1, 1920, "crescendo")]


def test_a_hairpin_swells_a_held_note():
    track = played(
        [SheetNote(0, 4, 60), SheetNote(4, 4, 60)], [(0, "p"), (0, "crescendo"), (4, "f")]
    )
    swell = track.controls.value[track.controls.number == EXPRESSION]
    assert track.velocity.tolist() == [96, 96]
    assert swell[0] == 65 and (np.diff(swell) >= 0).all() and swell[-1] == 127


def test_an_accent_is_for_its_chord_and_a_written_velocity_is_final():
    notes = [
        SheetNote(0, 1, 60, marks=("accent",)),
        SheetNote(0, 1, 64),
        SheetNote(1, 1, 60, 70, marks=("accent",)),
    ]
    assert played(notes).velocity.tolist() == [96, 96, 70]


def test_slurs_may_meet_on_a_note():
    names = [("slur start",), ("slur start", "slur stop"), (), ("slur stop",)]
    track = played([SheetNote(n, 1, 60, marks=marks) for n, marks in enumerate(names)])
    assert list(track.marks) == [(0, 60, 480, "slur"), (480, 60, 1440, "slur")]


def test_the_passes_of_a_repeat_are_recorded():
    bars = [
        SheetBar(),
        SheetBar(opens=True),
        SheetBar(times=2, ending=frozenset([1])),
        SheetBar(ending=frozenset([2])),
    ]
    score = perform(Sheet([*bars, SheetBar(opens=True, times=3)]))
    passes = [(start // 1920, end // 1920, turn) for start, end, turn in score.repeats]
    assert passes == [(1, 2, 1), (3, 4, 2), (5, 6, 1), (6, 7, 2), (7, 8, 3)]


@pytest.mark.parametrize("share", [0.58, 2 / 3, 0.75])
def test_swing_is_undone_and_leaves_triplets_alone(share):
    starts = [0, 240, 480, 640, 800, 1200, 1440, 1560, 1680, 1800]
    track = Track(starts, [*starts[1:], 1920], [60] * 10, [80] * 10)
    straight = Score([track], swing=Swings.of((0, share, 8)))
    swung = apply_swing(straight)
    assert swung.tracks[0].start.tolist()[1:5] == [round(480 * share), 480, 640, 800]
    assert straighten(swung).tracks[0].start.tolist() == starts


@pytest.mark.parametrize("share", [0.58, 2 / 3, 0.75])
@pytest.mark.parametrize(
    "starts",
    [
        [0, 320, 640, 960, 1200, 1440],  # quarter-note triplets
        [0, 240, 800, 1120, 1440, 1680],  # whose first note is a rest
        [0, 240, 640, 800, 960, 1200],  # eighths, and then eighth triplets after a rest
    ],
)
def test_swing_leaves_triplets_over_two_beats_alone(share, starts):
    track = Track(starts, [*starts[1:], 1920], [60] * 6, [80] * 6)
    swung = apply_swing(Score([track], swing=Swings.of((0, share, 8))))
    assert straighten(swung).tracks[0].start.tolist() == starts
