"""How a score is written."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Help

PAGE_VIEWS = ("staff", "hymn", "lead", "chart", "tab", "words")
PICTURE_VIEWS = ("words", "roll", "wave")
"""Those that MusicXML cannot hold."""


@dataclass(frozen=True)
class WriteOptions:
    """The options of `write`, and of every command that has `-o`."""

    view: Annotated[
        str | None, Help("What a page or picture shows.", choices=(*PAGE_VIEWS, "roll", "wave"))
    ] = None
    parts: Annotated[bool, Help("Also write a page for each player, at written pitch.")] = False
    paper: Annotated[
        str | None, Help("The size of pages; A4 if left out.", choices=("a4", "letter"))
    ] = None
    soundfont: Annotated[str | None, Help("A soundfont of your own, for audio.")] = None
    synth: Annotated[str, Help("The synthesizer.", choices=("builtin", "fluidsynth"))] = "builtin"
    stems: Annotated[bool, Help("Also write audio for each track; they sum to the mix.")] = False
    tuning: Annotated[str | None, Help('Tuning for tablature, such as "drop d".')] = None
