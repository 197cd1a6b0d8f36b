"""The options of `inspect`."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Help, Jobs, PieceNumber, Seed


@dataclass(frozen=True)
class InspectOptions:
    """What a report holds."""

    events: Annotated[bool, Help("List every MIDI message with its tick, time and bar.")] = False
    top: Annotated[
        int | None, Help("Rows in a model's or a collection's rankings; 10 if left out.", low=1)
    ] = None
    style: Annotated[str | None, Help("Which style of a band model to save as -o NAME.style.")] = (
        None
    )
    piece: PieceNumber = None
    seed: Seed = None
    jobs: Jobs = None
