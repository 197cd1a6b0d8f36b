"""A network's weights as named half-precision arrays, for fine-tuning."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from descant import models
from descant.errors import DescantError
from descant.measures.copy_guard import CopyGuards
from descant.measures.fingerprint import Hashes
from descant.models.model_file import Content, blamed

_PREFIX = "weights/"


def half_weights(network: torch.nn.Module, within: str = "") -> dict[str, NDArray[Any]]:
    """Arrays for `Content.arrays`. A weight that two layers share is stored once."""
    return {
        _PREFIX + name: weight.detach().cpu().half().numpy()
        for name, weight in network.named_parameters(within)
    }


def load_weights(network: torch.nn.Module, content: Content) -> None:
    """Fill `network` with the weights that `half_weights` gave to `content`."""
    with blamed(f"the {content.kind} model to start from"), torch.no_grad():
        for name, weight in network.named_parameters():
            stored = content.arrays[_PREFIX + name].astype(np.float32)
            weight.copy_(torch.from_numpy(stored).view(weight.shape))


def guard_arrays(
    runs: Sequence[Hashes], parent: Content | None, prefix: str
) -> dict[str, NDArray[Any]]:
    """The arrays of the copy guards for each piece's `runs`, and for what `parent` learned."""
    return CopyGuards.load(parent.arrays if parent else {}, prefix).plus(runs).arrays(prefix)


def parent(source: str | None, kind: str) -> Content | None:
    """The content of the model that `--from` names, which must be of `kind`."""
    if source is None:
        return None
    content: Content = models.load(source).content
    if content.kind != kind:
        raise DescantError(f"{source} is a {content.kind} model. Give --from a {kind} model.")
    return content
