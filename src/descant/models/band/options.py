"""What can be asked of the band model."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import (
    Bars,
    Chords,
    Energy,
    Help,
    Instruments,
    KeyName,
    MeterName,
    Mood,
    Seconds,
    Style,
    Temperature,
    Tempo,
)

LAYOUT = 2
"""Of the model file. That of Descant 0.2.0 has no number."""


@dataclass(frozen=True)
class Options:
    """The controls of a song. Each is kept exactly, and what is left out is drawn."""

    style: Style = None
    mood: Mood = None
    energy: Energy = None
    key: KeyName = None
    tempo: Tempo = None
    meter: MeterName = None
    bars: Bars = None
    seconds: Seconds = None
    form: Annotated[
        str | None, Help('Sections, as letters (AABA) or names ("intro verse chorus").')
    ] = None
    chords: Chords = None
    instruments: Instruments = None
    temperature: Temperature = 1.0
    loop: Annotated[bool, Help("Write a seamless loop, without intro or ending.")] = False
    intensity: Annotated[
        int | None, Help("How fully the band plays throughout, in place of building.", 1, 4)
    ] = None
    avoid: Annotated[
        str | None, Help('Intervals and note patterns to rule out, such as "tritone, C E G".')
    ] = None
    pairings: Annotated[
        str | None, Help("A CSV file of good and bad pairs of instruments, in place of ours.")
    ] = None
    free: Annotated[bool, Help("The baseline: independent chains, without form or harmony.")] = (
        False
    )


@dataclass(frozen=True)
class TrainOptions:
    """Counting needs no settings."""
