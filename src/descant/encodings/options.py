"""The options that encodings share, and those of decoding."""

from dataclasses import dataclass
from typing import Annotated

from descant import limits
from descant.options import Help, Instruments, MeterName, Tempo

Resolution = Annotated[int, Help("Steps to a quarter note.", 1, 960)]
Merges = Annotated[
    int | None, Help("Learn this many byte pairs, and write them.", 1, limits.BYTE_PAIRS)
]
Bpe = Annotated[str | None, Help("A .json file of byte pairs, from encode --learn-bpe.")]


@dataclass(frozen=True)
class NoOptions:
    """For an encoding that its paper fixes."""


@dataclass(frozen=True)
class DecodeOptions:
    """What the user adds to an array, or changes in it."""

    dynamics: Annotated[bool, Help("Give natural velocities to a form that has none.")] = False
    tempo: Tempo = None
    meter: MeterName = None
    instruments: Instruments = None
