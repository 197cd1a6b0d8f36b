"""The options of the training loop, which every neural kind extends."""

from dataclasses import dataclass
from typing import Annotated

from descant.options import Help, Seed

Minutes = Annotated[float, Help("Time budget; the learning rate follows it.", 0.001, 100_000)]
BatchSize = Annotated[int, Help("Examples in a step of each process.", 1, 65_536)]
LearningRate = Annotated[
    float | None,
    Help(
        "Highest learning rate. Default: the network's own, or a tenth of it with --from.", 1e-8, 1
    ),
]
WeightDecay = Annotated[float, Help("Pull of the weight matrices towards zero.", 0, 10)]


@dataclass(frozen=True)
class TrainOptions:
    """A kind subclasses this, and declares a field again to give it another default."""

    minutes: Minutes = 5.0
    steps: Annotated[int | None, Help("Budget in steps, in place of --minutes.", 1, 10**9)] = None
    batch_size: BatchSize = 16
    learning_rate: LearningRate = None
    weight_decay: WeightDecay = 0.1
    patience: Annotated[int, Help("Stop after so many validations without a gain.", 1)] = 6
    from_: Annotated[str | None, Help("A model of this kind to fine-tune.")] = None
    checkpoints: Annotated[
        str | None, Help("Folder for checkpoints; the same command resumes from it.")
    ] = None
    keep: Annotated[bool, Help("Keep each checkpoint as a model, in --checkpoints.")] = False
    plot: Annotated[str | None, Help("Draw the losses to this .png, .svg or .pdf file.")] = None
    seed: Seed = None
