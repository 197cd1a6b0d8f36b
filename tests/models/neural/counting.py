"""A network that learns to count, and a script that trains it: counting.py FOLDER [OPTIONS]."""

import json
import os
import sys

import numpy as np
import torch

from descant import progress
from descant.models import model_file
from descant.models.neural import export, loop, weights
from descant.models.neural.options import TrainOptions


class Counter(torch.nn.Sequential):
    def __init__(self):
        super().__init__(torch.nn.Embedding(5, 32), torch.nn.Dropout(0.1), torch.nn.Linear(32, 5))

    def loss(self, numbers, answers):
        return torch.nn.functional.cross_entropy(self(numbers), answers, reduction="sum"), len(
            numbers
        )


def draw(rng):
    numbers = rng.integers(5, size=8)
    return numbers, (numbers + 1) % 5


def package(network):
    graph = export.to_onnx(network, {"numbers": torch.arange(2)}, ["logits"], {"numbers": {0: "n"}})
    return model_file.Content("counter", {}, weights.half_weights(network), {"count": graph})


def train(*, skip=1, parent=None, **options):
    """The validation batch counts in steps of `skip`, so with another than 1 it only gets worse."""
    validation = [(np.arange(5), (np.arange(5) + skip) % 5)]
    task = loop.Task(Counter, draw, validation, package, parent, lambda net: net[2].parameters())
    return loop.train(task, TrainOptions(**{"learning_rate": 0.02, "seed": 1} | options))


class Killer(progress.Listener):
    def step(self, task, done, total):
        if done > int(os.environ.get("KILL_AT", total)):
            os.kill(os.getpid(), 9)


if __name__ == "__main__":
    with progress.listening(Killer()):
        content = train(**json.loads(sys.argv[2]))
    model_file.write(content, f"{sys.argv[1]}/{os.environ.get('RANK', 0)}.descant")
