"""What can be asked of `arrange`."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import (
    Chords,
    Energy,
    Form,
    Help,
    Instruments,
    KeyName,
    MeterName,
    Mood,
    Notes,
    Swing,
    Tempo,
)


@dataclass(frozen=True)
class ArrangeOptions:
    """The tune, and how the band plays it. What is left out follows from the tune and the style."""

    notes: Notes = None
    chords: Chords = None
    style: Annotated[
        str | None, Help("A style, such as jazz, or a .style file; `inspect band` lists them.")
    ] = None
    like: Annotated[str | None, Help("A song whose band to imitate, in place of a style.")] = None
    mood: Mood = None
    energy: Energy = None
    form: Form = None
    instruments: Instruments = None
    key: KeyName = None
    tempo: Tempo = None
    meter: MeterName = None
    swing: Swing = None
    track: Annotated[str | None, Help("The melody's track, by name or number.")] = None
