"""An ensemble of small classifiers with one hidden layer, trained and run in NumPy."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from descant.score import Floats, Ints

Array = NDArray[Any]

_MEMBERS, _HIDDEN, _BATCH = 4, 64, 128
_CLIP = 4  # standard deviations, at which an input is clipped


@dataclass(frozen=True)
class Ensemble:
    """The first axis of each weight is the member. Field names are array names in model files."""

    mean: Array
    spread: Array
    inner: Array
    inner_bias: Array
    outer: Array
    outer_bias: Array

    @classmethod
    def of(cls, arrays: Mapping[str, Array], name: str) -> Self:
        """The network whose `arrays(name)` these are."""
        return cls(*(arrays[f"{name}.{each.name}"] for each in fields(cls)))

    def arrays(self, name: str) -> dict[str, Array]:
        """The weights, for a model file."""
        return {f"{name}.{each.name}": getattr(self, each.name) for each in fields(self)}

    def scaled(self, rows: Floats) -> Array:
        """`rows` in standard deviations from the mean of what was learned."""
        return np.asarray(((rows - self.mean) / self.spread).clip(-_CLIP, _CLIP), np.float32)

    def __call__(self, rows: Floats) -> Floats:
        """The logit of each class for each of `rows`, as the mean of the members'."""
        hidden = np.maximum(self.scaled(rows) @ self.inner + self.inner_bias, 0)
        return np.asarray((hidden @ self.outer + self.outer_bias).mean(axis=0), np.float64)


def softmax(logits: Array) -> Array:
    """Probabilities along the last axis."""
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


def learn(
    rows: Floats,
    labels: Ints,
    weights: Floats,
    classes: int,
    rng: np.random.Generator,
    *,
    steps: int = 1500,
    noise: float = 0.4,
    decay: float = 0.3,
) -> Ensemble:
    """Fit `labels` by cross-entropy with AdamW. Rows are drawn by `weights`, and get `noise`."""

    def drawn(*shape: int) -> Array:
        return rng.standard_normal((_MEMBERS, *shape), np.float32)

    width = rows.shape[1]
    learned = [
        drawn(width, _HIDDEN) / width**0.5 / 2,
        drawn(1, _HIDDEN) / 100,
        drawn(_HIDDEN, classes) / _HIDDEN**0.5 / 2,
        drawn(1, classes) / 100,
    ]
    network = Ensemble(rows.mean(axis=0), rows.std(axis=0) + 1e-3, *learned)
    scaled, one_hot = network.scaled(rows), np.eye(classes, dtype=np.float32)[labels]
    jitter = noise * rng.standard_normal((4096, width), np.float32)
    moments = [np.zeros((2, *each.shape), np.float32) for each in learned]
    batches = rng.choice(len(rows), (steps, _MEMBERS, _BATCH), p=weights / weights.sum())
    for step, batch in enumerate(batches, 1):
        given = scaled[batch] + jitter[rng.integers(len(jitter), size=batch.shape)]
        hidden = np.maximum(given @ network.inner + network.inner_bias, 0)
        output_gradient = (
            softmax(hidden @ network.outer + network.outer_bias) - one_hot[batch]
        ) / _BATCH
        hidden_gradient = output_gradient @ network.outer.mT * (hidden > 0)
        gradients = [
            given.mT @ hidden_gradient,
            hidden_gradient.sum(1)[:, None],
            hidden.mT @ output_gradient,
            output_gradient.sum(1)[:, None],
        ]
        rate = 0.01 * min(step / 100, 1 - (step - 1) / steps)
        for values, gradient, (first, second) in zip(learned, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            values -= rate * (first / (np.sqrt(second) + 1e-7) + decay * values)
    return network
