"""The options of `convert`."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Help, KeyName, PieceNumber, Seed, Span, Tempo, TrackName


@dataclass(frozen=True)
class ConvertOptions:
    """What is changed on the way."""

    transpose: Annotated[int | None, Help("Semitones up, or down if negative.", -127, 127)] = None
    key: KeyName = None
    tempo: Tempo = None
    track: TrackName = None
    span: Span = None
    instrument: Annotated[
        str | None, Help('An instrument for all pitched tracks, or one each: "flute, cello".')
    ] = None
    piece: PieceNumber = None
    seed: Seed = None
