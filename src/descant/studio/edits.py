"""The addresses that edit or check a song at once. Each is one call of the library."""

from dataclasses import asdict
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Body, Response

import descant
from descant import limits
from descant.errors import DescantError
from descant.jobs import chord_editing, editing, restructuring
from descant.jobs.authorship import Authorship
from descant.score import Score, parse_key, parse_meter, rescale, transpose
from descant.score.document import from_document, to_document
from descant.studio import projects
from descant.studio.bodies import Song, Text, Whole, json_response
from descant.studio.wording import for_page

api = APIRouter(prefix="/api")
Words = Annotated[str, Body()]
Choice = Annotated[bool, Body()]
Semitones = Annotated[int, Body(ge=-127, le=127)]


def _song(score: Score, authorship: Authorship | None = None) -> Response:
    song = to_document(projects.editable(score))
    return json_response(authorship.added_to(song, in_full=True) if authorship else song)


def _with_track(song: Song, track: int) -> Score:
    if track >= len((score := from_document(song)).tracks):
        raise DescantError(f"there is no track {track + 1}.")
    return score


@api.post("/transpose")
def transposed(song: Song, semitones: Semitones) -> Response:
    return _song(transpose(from_document(song), semitones))


@api.post("/align")
def aligned(
    song: Song, semitones: Semitones, quarter: Annotated[int, Body(ge=1, le=limits.TICKS)]
) -> Response:
    """A take in the key and resolution that its song has been given since it was written."""
    score = rescale(from_document(song), quarter)
    return _song(transpose(score, semitones) if semitones else score)


@api.post("/tempo")
def tempo(song: Song, tempo: Annotated[float, Body()]) -> Response:
    return _song(editing.with_tempo(from_document(song), tempo))


@api.post("/quantize")
def quantized(
    song: Song,
    notes: Annotated[list[list[int]], Body()],
    steps: Annotated[int, Body(ge=1, le=48)],
) -> Response:
    """`notes` has, for each track, the indexes of those to move."""
    score = _with_track(song, len(notes) - 1)
    for track, indexes in enumerate(notes):
        score = editing.quantize_notes(score, track, indexes, steps) if indexes else score
    return _song(score)


@api.post("/reorder")
def reordered(song: Song, passages: Annotated[list[restructuring.Passage], Body()]) -> Response:
    result = restructuring.reordered(from_document(song), passages)
    return _song(result.score, Authorship.of(song).moved(result.follow, result.unsettled))


@api.post("/meter")
def meter(song: Song, meter: Words, keep_bars: Choice) -> Response:
    score, wanted = from_document(song), parse_meter(meter)
    changed = restructuring.with_meter(score, wanted, keep_bars=keep_bars)
    if not keep_bars:
        return _song(changed)
    move, bars = restructuring.meter_change(score, wanted), changed.barlines[:-1].tolist()
    return _song(changed, Authorship.of(song).moved(lambda ticks: move(np.array(ticks)), bars))


@api.post("/key")
def key(song: Song, key: Words, move: Choice) -> Response:
    return _song(restructuring.in_key(from_document(song), parse_key(key), move=move))


@api.post("/key/found")
def found_key(song: Annotated[dict[str, Any], Body(embed=True)]) -> Response:
    tonic, mode = str(restructuring.song_key(from_document(song))).split()
    return json_response({"tonic": tonic, "mode": mode})


@api.post("/chords/typed")
def typed_chords(song: Song, text: Words, tick: Whole) -> Response:
    chords, end = chord_editing.typed_chords(from_document(song), text, tick)
    pitches = chord_editing.chord_pitches(chords.text[0])
    return json_response({"chords": list(chords), "end": end, "pitches": pitches})


@api.post("/chords/offers")
def offered_chords(song: Song, tick: Whole) -> Response:
    key = restructuring.song_key(score := from_document(song))
    likely = list(map(asdict, chord_editing.likely_chords(score, tick)))
    in_key = list(map(asdict, chord_editing.key_chords(key)))
    return json_response({"key": str(key), "in_key": in_key, "likely": likely})


@api.post("/check")
def check(song: Song, track: Text = None) -> Response:
    try:
        faults = descant.check(from_document(song), track=track)
    except DescantError as error:  # the page checks after every edit, so this is no failure
        return json_response({"faults": [], "reason": for_page(str(error))})
    return json_response({"faults": list(map(asdict, faults))})
