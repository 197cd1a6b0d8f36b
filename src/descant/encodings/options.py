"""The options of each encoding, and of decoding."""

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
    """For a form that its paper fixes."""


@dataclass(frozen=True)
class RollOptions:
    """The options of `roll`."""

    resolution: Resolution = 24
    lowest: Annotated[int, Help("The lowest pitch kept.", 0, 127)] = 0
    highest: Annotated[int, Help("The highest pitch kept.", 0, 127)] = 127
    binary: Annotated[bool, Help("Leave the velocities out.")] = False
    onsets: Annotated[bool, Help("Mark the first step of each note.")] = True


@dataclass(frozen=True)
class MelodyOptions:
    """The options of `melody`."""

    window: Annotated[int | None, Help("Cut into windows of this many bars.", 1, 1024)] = None
    chords: Annotated[str, Help("What a chord gives.", choices=("top", "rows"))] = "top"


@dataclass(frozen=True)
class SatbOptions:
    """The options of `satb`."""

    by_voice: Annotated[bool, Help("A row a voice, in windows of 64 steps.")] = False


@dataclass(frozen=True)
class PerformanceOptions:
    """The options of `performance`."""

    extended: Annotated[
        bool, Help("Add events for tempo, key, meter, instrument, controllers and pitch bend.")
    ] = False


@dataclass(frozen=True)
class MuseNetOptions:
    """The options of `musenet`."""

    resolution: Resolution = 24
    composer: Annotated[str, Help("The composer or style that the header names.")] = "unknown"


@dataclass(frozen=True)
class RemiOptions:
    """The options of `remi`."""

    resolution: Resolution = 24


@dataclass(frozen=True)
class RiffOptions:
    """The options of `riff`."""

    track: Annotated[str | None, Help("The guitar, by name or number.")] = None


@dataclass(frozen=True)
class DecodeOptions:
    """What the user adds to an array, or changes in it."""

    dynamics: Annotated[bool, Help("Give natural velocities to a form that has none.")] = False
    tempo: Tempo = None
    meter: MeterName = None
    instruments: Instruments = None
