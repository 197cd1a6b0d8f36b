"""The baseline: fully connected layers from 64 steps of soprano to the other voices."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from descant.models.chorale.symbols import REST, SYMBOLS, WINDOW

_NEVER = -30.0  # the logit of a pitch outside a voice's range


class Feedforward(nn.Module):
    """Each voice is one-hot: index 0 for silence, and then its range, a pair of symbols."""

    def __init__(
        self, ranges: Sequence[Sequence[int]], width: int, layers: int, dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.ranges = ranges
        self.sizes = [high - low + 2 for low, high in ranges]
        inputs = [WINDOW * self.sizes[0]] + [width] * (layers - 1)
        hidden = [m for n in inputs for m in (nn.Linear(n, width), nn.ReLU(), nn.Dropout(dropout))]
        self.layers = nn.Sequential(*hidden, nn.Linear(width, WINDOW * sum(self.sizes[1:])))

    def forward(self, soprano: Tensor) -> Tensor:
        """Log probabilities (B, WINDOW, 3, SYMBOLS) of alto, tenor and bass."""
        low, high = self.ranges[0]
        index = torch.where(soprano == REST, 0, soprano.clamp(low, high) - low + 1)
        hot = functional.one_hot(index, self.sizes[0]).flatten(1).float()
        logits = self.layers(hot).float().view(-1, WINDOW, sum(self.sizes[1:]))
        voices = []
        for part, (low, high) in zip(logits.split(self.sizes[1:], 2), self.ranges[1:], strict=True):
            pitches = functional.pad(part[..., 1:], (low - 1, SYMBOLS - 1 - high), value=_NEVER)
            voices.append(torch.cat([part[..., :1], pitches], 2))
        return torch.stack(voices, 2).log_softmax(-1)

    def loss(self, rows: Tensor, counted: Tensor) -> tuple[Tensor, Tensor]:
        """The nats of the `counted` symbols below the soprano, and how many they are."""
        nats = -self(rows[..., 0]).gather(3, rows[..., 1:, None])[..., 0]
        return (nats * counted[..., 1:]).sum(), counted[..., 1:].sum()
