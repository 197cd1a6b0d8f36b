"""The options of the riff model's generation and training, and the preset networks."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from descant.models.neural import options as neural
from descant.options import Bars, Help, Instruments, KeyName, MeterName, Temperature, Tempo


class Preset(NamedTuple):
    """A classic network over words: the windows that it learns from, and its LSTM layers."""

    window: int
    stride: int
    layers: tuple[int, ...]


# The training loop's options where the two kinds of network differ.
DEFAULT_LOOP = {"batch_size": 32, "weight_decay": 1.5}
PRESET_LOOP = {"batch_size": 128, "weight_decay": 0.1}
DEFAULT_RATE, PRESET_RATE = 0.004, 0.015
PRESETS = {
    1: Preset(64, 3, (128, 128)),
    2: Preset(32, 3, (128, 128)),
    3: Preset(32, 1, (128, 128)),
    4: Preset(64, 1, (128, 128)),
    5: Preset(32, 1, (64, 64)),
    6: Preset(32, 1, (128,)),
}


@dataclass(frozen=True)
class ContinueOptions:
    """The controls of riffs that follow the user's bars."""

    key: KeyName = None
    temperature: Temperature = 1.0
    drums: Annotated[bool, Help("Add drums that lock with the riff.")] = False
    free: Annotated[bool, Help("The baseline: the network alone, without form or scale.")] = False


@dataclass(frozen=True)
class Options(ContinueOptions):
    """The controls of a riff. Each is kept exactly, and what is left out is drawn."""

    bars: Bars = None
    tempo: Tempo = None
    meter: MeterName = None
    instruments: Instruments = None
    tuning: Annotated[str | None, Help('The tuning to write for, such as "drop d".')] = None


@dataclass(frozen=True)
class TrainOptions(neural.TrainOptions):
    """The training loop's options, and the network."""

    preset: Annotated[
        int | None, Help("A classic network over words, in place of the default.", 1, len(PRESETS))
    ] = None
    batch_size: Annotated[
        int | None, Help("Windows in a step: 32, or 128 for a preset.", 1, 65_536)
    ] = None  # type: ignore[assignment]
    weight_decay: Annotated[
        float | None, Help("Pull of the weights towards zero: 1.5, or 0.1 for a preset.", 0, 10)
    ] = None  # type: ignore[assignment]
