"""The addresses that edit or check a song at once. Each is one call of the library."""

from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Body, Response

import descant
from descant import limits
from descant.errors import DescantError
from descant.jobs import editing
from descant.score import Score, rescale, transpose
from descant.score.document import from_document, to_document
from descant.studio import projects
from descant.studio.bodies import Song, Text, json_response
from descant.studio.wording import for_page

api = APIRouter(prefix="/api")
Semitones = Annotated[int, Body(ge=-127, le=127)]


def _song(score: Score) -> Response:
    return json_response(to_document(projects.editable(score)))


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


@api.post("/check")
def check(song: Song, track: Text = None) -> Response:
    try:
        faults = descant.check(from_document(song), track=track)
    except DescantError as error:  # the page checks after every edit, so this is no failure
        return json_response({"faults": [], "reason": for_page(str(error))})
    return json_response({"faults": list(map(asdict, faults))})
