"""The options of `convert`."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Help, KeyName, Notes, PieceNumber, Seed, Span, Tempo, TrackName


@dataclass(frozen=True)
class ConvertOptions:
    """What is changed on the way."""

    notes: Notes = None
    meter: Annotated[str | None, Help("The meter of --notes, if its bars do not give it.")] = None
    transpose: Annotated[int | None, Help("Semitones up, or down if negative.", -127, 127)] = None
    key: KeyName = None
    tempo: Tempo = None
    track: TrackName = None
    span: Span = None
    instrument: Annotated[
        str | None, Help('An instrument for all pitched tracks, or one each: "flute, cello".')
    ] = None
    loop: Annotated[bool, Help("End with a whole bar, and wrap the sound's decay around.")] = False
    piece: PieceNumber = None
    seed: Seed = None
