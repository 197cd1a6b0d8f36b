"""The library calls behind the studio's edits, and the form in which songs travel."""

import json
from dataclasses import fields

import numpy as np

import descant
from descant import audio
from descant.jobs.editing import harmonize_in_place, quantize_notes, with_tempo
from descant.jobs.mixer import stretch_stems
from descant.midi import encode_midi
from descant.score import Score, Track
from descant.score.document import from_document, to_document
from descant.score.track import NOTE_COLUMNS, Verses


def through_json(score):
    return from_document(json.loads(json.dumps(to_document(score))))


def test_a_document_loses_nothing(intricate):
    held = intricate.tracks[0].replace(fermatas=(480,), channel=5)
    score = intricate.replace(tracks=[held], pickup=96, loop=True, recipe={"seed": 1})
    back = through_json(score)
    assert (back, back.recipe, back.tracks[0].channel) == (score, {"seed": 1}, 5)


def test_a_document_has_every_field_of_a_score_and_a_track(intricate):
    document = to_document(intricate)
    assert set(document) == {field.name for field in fields(Score)}
    assert {*document["tracks"][0], *NOTE_COLUMNS} == {"notes", *(f.name for f in fields(Track))}


def test_real_files_come_back_from_a_document_as_the_same_midi(data):
    paths = sorted(data.rglob("*.mid"))[::150]
    assert paths
    for score in map(descant.read, paths):
        assert encode_midi(through_json(score)) == encode_midi(score)


def test_quantizing_some_notes_moves_their_lyrics_and_nothing_else(intricate):
    sung = intricate.tracks[0].replace(verses=Verses.of((97, 2, "two"), (481, 2, "three")))
    lead, bass = quantize_notes(
        intricate.replace(tracks=[sung, intricate.tracks[1]]), 0, [1], 2
    ).tracks
    assert lead.verses.tick.tolist() == [96, 481]
    expected = intricate.tracks[0].notes
    expected[1, :2] = 96, 192
    assert np.array_equal(lead.notes, expected)
    assert lead.lyrics.tick.tolist() == [0, 96, 480]
    assert (lead.controls, bass) == (intricate.tracks[0].controls, intricate.tracks[1])


def test_a_new_tempo_keeps_the_shape_of_the_tempo_map(intricate):
    slower = with_tempo(intricate, 60)
    assert np.allclose(slower.tempos.bpm, intricate.tempos.bpm / 2)
    assert slower.tracks == intricate.tracks


def test_harmonizing_two_spans_fills_one_choir_and_keeps_the_song():
    pitches = [64, 62, 60, 62, 64, 65, 62, 60] * 2
    tune = Track.of([(480 * n, 480 * n + 480, p, 90) for n, p in enumerate(pitches)], name="Tune")
    song = Score([Track.of([(0, 10, 36, 90)], is_drum=True), tune])

    (half,) = harmonize_in_place(song, count=1, track="2", span="3-4", seed=1)
    (whole,) = harmonize_in_place(half, count=1, track="2", span="1-2", seed=1)

    assert half.tracks[:2] == whole.tracks[:2] == song.tracks
    assert [int(track.start[0]) for track in half.tracks[2:]] == [3840] * 3
    assert [int(track.start[0]) for track in whole.tracks[2:]] == [0] * 3


def test_a_stuck_note_costs_a_minute_at_most():
    (stem,) = stretch_stems(Score([Track.of([(0, 10**7, 60, 80)], program=19)]), 0, 960)
    assert 60 < len(stem) / audio.RATE < 65
