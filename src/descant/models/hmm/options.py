"""The options of the hidden Markov model."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Bars, Help, KeyName, MeterName, Temperature, Tempo


@dataclass(frozen=True)
class Options:
    """How a piece is written."""

    pattern: Annotated[
        str | None, Help('Notes, chords and rests to follow, such as "N C R", or obs1 to obs4.')
    ] = None
    decode: Annotated[
        str,
        Help("Draw a path for the pattern, or take the likeliest.", choices=("sample", "viterbi")),
    ] = "sample"
    bars: Bars = None
    key: KeyName = None
    tempo: Tempo = None
    meter: MeterName = None
    temperature: Temperature = 1.0


@dataclass(frozen=True)
class TrainOptions:
    """How the model learns."""

    one_key: Annotated[
        bool, Help("Move all pieces to their commonest key signature, so that they share states.")
    ] = True
