"""The options of the transformer's generation and training."""

from dataclasses import dataclass
from typing import Annotated

from descant.models.neural import options as neural
from descant.options import Bars, Help, Instruments, MeterName, TakeOptions, Tempo


@dataclass(frozen=True)
class Options(TakeOptions):
    """A piece from nothing. What is left out is drawn."""

    bars: Bars = 32
    instruments: Instruments = None
    tempo: Tempo = None
    meter: MeterName = None


@dataclass(frozen=True)
class TrainOptions(neural.TrainOptions):
    """The training loop's options, and the network's own."""

    minutes: neural.Minutes = 30.0
    batch_size: neural.BatchSize = 4
    as_: Annotated[
        str | None, Help("Learn this token encoding, such as remi, in place of whole notes.")
    ] = None
    bpe: Annotated[str | None, Help("With --as: a .json of byte pairs over that encoding.")] = None
    width: Annotated[int | None, Help("Width of the network; 256 if left out.", 16, 2048)] = None
    layers: Annotated[int | None, Help("Layers of the network; 6 if left out.", 1, 48)] = None
    dropout: Annotated[float, Help("Share of activations dropped in training.", 0, 0.9)] = 0.15
    band_weight: Annotated[
        float, Help("How many times as often band songs are drawn as others.", 0.01, 1000)
    ] = 4.0
