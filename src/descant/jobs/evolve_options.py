"""The options of `evolve`."""

from dataclasses import dataclass
from typing import Annotated

from descant import limits
from descant.options import Bars, Energy, Help, KeyName, MeterName, Mood, Tempo


@dataclass(frozen=True)
class Options:
    """What is bred, and toward what. The options from mood to bars are the fresh songs'."""

    population: Annotated[int, Help("Songs in each generation.", 4, limits.EVOLVED_SONGS)] = 100
    generations: Annotated[int, Help("Rounds of breeding after the first songs.", 0, 100)] = 2
    count: Annotated[int, Help("How many of the best to write with audio.", 1, 100)] = 5
    fitness: Annotated[
        str,
        Help(
            "The critic's quality, or how near its style lies to either end.",
            choices=("quality", "style"),
        ),
    ] = "quality"
    style: Annotated[str | None, Help("Aim at a style of the model, or of the critic.")] = None
    like: Annotated[str | None, Help("Aim at the sound of this score or audio file.")] = None
    mood: Mood = None
    energy: Energy = None
    key: KeyName = None
    tempo: Tempo = None
    meter: MeterName = None
    bars: Bars = None
    audio: Annotated[
        str, Help("The format of the audio.", choices=("flac", "ogg", "mp3", "wav"))
    ] = "flac"
