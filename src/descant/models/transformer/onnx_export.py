"""Export of a trained network to the ONNX graphs that `decoder` runs."""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn

from descant.models.neural import export
from descant.models.transformer import features
from descant.models.transformer.network import Network, TokenNetwork


class _Method(nn.Module):
    """One method of a network as the forward pass."""

    def __init__(self, network: nn.Module, method: Callable[..., Any]) -> None:
        super().__init__()
        self.network, self.method = network, method

    def forward(self, *inputs: Tensor) -> Any:
        return self.method(*inputs)


def graphs(network: Network | TokenNetwork) -> dict[str, bytes]:
    """`advance`, in 8 bits, and for notes also the small `after_pitch`."""
    network = copy.deepcopy(network)
    network.labels.half()
    found, rows = {}, 3
    if isinstance(network, Network):
        inputs = {
            "labels": _ones(rows, len(features.SIZES)),
            "sets": _ones(rows, len(features.SETS)),
            "hints": _ones(rows, features.HINTS),
            "guessed": _ones(rows, features.PITCH_CANDIDATES),
        }
        outputs = ["logits", "rest", "rows"]
        heads = {
            "rest": torch.ones(rows, network.given_pitch.embedding_dim),
            "pitch": _ones(rows),
            "cues": _ones(rows, features.WAIT),
            "guesses": _ones(rows, len(features.CANDIDATES), 4),
            "gap": _ones(rows),
        }
        found["after_pitch"] = export.to_onnx(
            _Method(network, network.after_pitch),
            heads,
            ["velocities", "onsets", "lengths"],
            {name: {0: "gaps" if name == "gap" else "new"} for name in heads},
        )
    else:
        inputs, outputs = {"ids": _ones(rows)}, ["logits", "rows"]
    inputs["clocks"] = torch.ones(rows, 2, len(network.trunk.rates))
    varying = {name: {0: "new"} for name in inputs} | {"mask": {0: "new", 2: "new"}}
    inputs["mask"] = torch.ones(rows, 1, rows)
    for index in range(2 * len(network.trunk.blocks)):
        inputs[f"cache{index}"] = torch.ones(5, features.HEAD)
        varying[f"cache{index}"] = {0: "past"}
    graph = export.to_onnx(_Method(network, network.advance), inputs, outputs, varying)
    return found | {"advance": export.quantised(graph)}


def _ones(*shape: int) -> Tensor:
    return torch.ones(shape, dtype=torch.int64)
