"""The options of the critic's training."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Help, Jobs


@dataclass(frozen=True)
class TrainOptions:
    """The options of `train critic`."""

    toward: Annotated[
        str | None,
        Help("The styles at which `style` is 1. Default: classical, or else the last by name."),
    ] = None
    pieces: Annotated[int, Help("The most pieces of each style to learn from.", 2, 100_000)] = 150
    generated: Annotated[
        int,
        Help("Songs to generate in each style of `generate`, and learn as faultless.", 0, 10_000),
    ] = 0
    seed: Annotated[int, Help("Seed of the random choices.", low=0)] = 0
    jobs: Jobs = None
