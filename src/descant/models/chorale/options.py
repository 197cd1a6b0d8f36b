"""The options of `generate chorale`, `harmonize` and `train chorale`."""

from dataclasses import dataclass
from typing import Annotated

from descant.models.chorale.styles import DEFAULT_STYLE, STYLES
from descant.models.neural import options as neural
from descant.options import Bars, Chords, Help, KeyName, MeterName, Temperature, Tempo


@dataclass(frozen=True)
class Options:
    """The options of `generate chorale`."""

    bars: Bars = 12
    key: KeyName = None
    meter: MeterName = "4/4"
    tempo: Tempo = 76.0
    temperature: Temperature = 1.0


@dataclass(frozen=True)
class HarmonizeOptions:
    """The options of `harmonize`. Key, meter and tempo say what the melody is in."""

    notes: Annotated[
        str | None, Help('A typed melody, such as "G4 | C5:1.5 B4:1/2 r A4~ | A4:4".')
    ] = None
    style: Annotated[
        str,
        Help("Bach's moving parts, or a congregation's plain chords.", choices=tuple(STYLES)),
    ] = DEFAULT_STYLE
    voice: Annotated[
        str | None, Help("Who sings the melody.", choices=("soprano", "alto", "tenor", "bass"))
    ] = None
    chords: Chords = None
    key: KeyName = None
    meter: MeterName = None
    tempo: Tempo = None
    temperature: Temperature = 1.0
    practice: Annotated[bool, Help("Also write audio for each voice, with it in front.")] = False


@dataclass(frozen=True)
class TrainOptions(neural.TrainOptions):
    """The options of `train chorale`. With `from_`, the network's shape is that model's."""

    batch_size: neural.BatchSize = 4
    weight_decay: neural.WeightDecay = 1.0
    architecture: Annotated[
        str | None,
        Help("The network; recurrent if left out.", choices=("recurrent", "feedforward")),
    ] = None
    width: Annotated[int | None, Help("Units in a layer; 128 if left out.", 8, 2048)] = None
    layers: Annotated[int | None, Help("Layers; 2 if left out.", 1, 16)] = None
    dropout: Annotated[float, Help("Share of units left out in training.", 0, 0.9)] = 0.2
    consistency: Annotated[
        float, Help("Weight of agreement between two passes, in different keys.", 0, 100)
    ] = 0.0
    calibrate: Annotated[
        bool, Help("After training, fit the network's temperature to the validation pieces.")
    ] = False
