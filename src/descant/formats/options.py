"""How a score is written."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Help


@dataclass(frozen=True)
class WriteOptions:
    """The options of `write`, and of every command that has `-o`."""

    view: Annotated[
        str | None, Help("What a picture shows.", choices=("roll", "staff", "wave"))
    ] = None
    soundfont: Annotated[str | None, Help("A soundfont of your own, for audio.")] = None
    synth: Annotated[str, Help("The synthesizer.", choices=("builtin", "fluidsynth"))] = "builtin"
    stems: Annotated[bool, Help("Also write audio for each track; they sum to the mix.")] = False
    tuning: Annotated[str | None, Help('Tuning for tablature, such as "drop d".')] = None
