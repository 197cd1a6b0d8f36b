"""Transformer layers with multi-query attention and rotary position encoding on several axes.

Shapes: B examples, T events, P cached events, W the width. Attribute names are the names of the
weights in model files: `think` is the feed-forward layer and `mix` the output projection.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import torch
from torch import Tensor, nn
from torch.nn import functional

from descant.models.transformer.features import HEAD

_QUERY_BLOCK = 192  # queries whose scores fit into a processor's cache


@dataclass(frozen=True)
class NetworkSize:
    """The size of a network."""

    width: int = 256
    layers: int = 6

    @property
    def heads(self) -> int:
        """How many queries a layer has: six at the usual width."""
        return max(3 * self.width // (2 * HEAD), 1)


def attention(query: Tensor, key: Tensor, value: Tensor) -> Tensor:
    """Causal attention of queries (B, T, heads, HEAD), as (B, T, heads * HEAD)."""
    if not query.is_cpu:
        query, key, value = (each.transpose(1, 2) for each in (query, key, value))
        attended = functional.scaled_dot_product_attention(
            query, key, value, is_causal=True, enable_gqa=True
        )
        return attended.transpose(1, 2).flatten(2)
    # PyTorch's kernel for CPUs takes 2.5 times as long as these products, which share the key.
    key, value = key[:, :, 0] * HEAD**-0.5, value[:, :, 0]
    causal_mask = (
        query.new_full((_QUERY_BLOCK, _QUERY_BLOCK), -1e9)
        .triu(1)
        .repeat_interleave(query.shape[2], 0)
    )
    causal_mask = functional.pad(causal_mask, (query.shape[1], 0))
    blocks_out, stop = [], 0
    for block in torch.split(query, _QUERY_BLOCK, 1):
        first = query.shape[1] - stop
        stop += block.shape[1]
        block = block.flatten(1, 2)  # (B, queries * heads, HEAD)
        mask = causal_mask[: block.shape[1], first : first + stop]
        scores = torch.baddbmm(mask, block, key[:, :stop].mT)  # (B, queries * heads, stop)
        blocks_out.append(scores.softmax(-1) @ value[:, :stop])
    return torch.cat(blocks_out, 1).view(*query.shape[:2], -1)


class Block(nn.Module):
    """Attention and a feed-forward layer. All heads share one key and value: a small cache."""

    def __init__(self, shape: NetworkSize, dropout: float) -> None:
        super().__init__()
        self.heads = shape.heads
        self.before = nn.LayerNorm(shape.width)
        self.project = nn.Linear(shape.width, (shape.heads + 2) * HEAD, bias=False)
        self.mix = nn.Linear(shape.heads * HEAD, shape.width, bias=False)
        self.think = nn.Sequential(
            nn.LayerNorm(shape.width),
            nn.Linear(shape.width, 4 * shape.width, bias=False),
            nn.ReLU(),
            nn.Linear(4 * shape.width, shape.width, bias=False),
        )
        self.drop = nn.Dropout(dropout)
        # With zero output weights, a new block is the identity.
        for last in (self.mix, cast(nn.Linear, self.think[-1])):
            nn.init.zeros_(last.weight)

    def _projected(self, x: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
        """Queries (..., heads, HEAD), key and value (..., 1, HEAD), with rotary encoding."""
        rows = x.shape[:2] if x.ndim > 2 else (-1,)  # a traced shape would cost steps of its own
        raw = self.project(self.before(x)).view(*rows, self.heads + 2, HEAD)
        low, high = raw.split(HEAD // 2, -1)
        transpose_sets = raw * cos + torch.cat([high, low], -1) * sin
        return list(transpose_sets.split_with_sizes([self.heads, 1, 1], -2))

    def _residuals(self, x: Tensor, attended: Tensor) -> Tensor:
        x = x + self.drop(self.mix(attended))
        return x + self.drop(self.think(x))  # type: ignore[no-any-return]

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        """Read whole examples (B, T, W)."""
        return self._residuals(x, attention(*self._projected(x, cos, sin)))

    def advance(
        self, x: Tensor, rotations: Sequence[Tensor], *past: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Read events (T, W) after cached keys and values (P, HEAD), and return theirs too.

        `rotations` ends in the mask that hides later events. The cache is never copied.
        """
        cos, sin, mask = rotations
        query, key, value = self._projected(x, cos, sin)
        query, count = query.reshape(-1, HEAD), past[0].shape[0]
        scores = [query @ keys.T * HEAD**-0.5 for keys in (past[0], key.view(-1, HEAD))]
        weights = torch.cat([scores[0], scores[1] + mask], 1).softmax(1)
        attended = weights[:, :count] @ past[1] + weights[:, count:] @ value.view(-1, HEAD)
        return self._residuals(x, attended.view(-1, self.heads * HEAD)), torch.cat([key, value], 1)


class Trunk(nn.Module):
    """The stack of blocks. Positions enter only as differences along the `CLOCKS` axes."""

    rates: Tensor

    def __init__(
        self, shape: NetworkSize, dropout: float, periods: Sequence[Sequence[float]]
    ) -> None:
        super().__init__()
        self.heads = shape.heads
        self.blocks = nn.ModuleList(Block(shape, dropout) for _ in range(shape.layers))
        self.drop, self.last = nn.Dropout(dropout), nn.LayerNorm(shape.width)
        rates = torch.block_diag(*(2 * torch.pi / torch.tensor([row]) for row in periods))  # type: ignore[no-untyped-call]
        rates = functional.pad(rates, (0, HEAD // 2 - rates.shape[1]))
        self.register_buffer("rates", torch.cat([-rates, rates], 1), persistent=False)

    def rotations(self, clocks: Tensor) -> tuple[Tensor, Tensor]:
        """Cosines and sines (..., heads + 2, HEAD), from the clocks of queries and of keys."""
        angles = (clocks.unsqueeze(-1) * self.rates).sum(-2)
        angles = functional.pad(angles, (0, 0, 0, 1))[..., [0] * self.heads + [1, 2], :]
        return angles.cos(), angles.sin()

    def forward(self, x: Tensor, clocks: Tensor) -> Tensor:
        """The state after each event (B, T, W)."""
        cos, sin = (each.to(x.dtype) for each in self.rotations(clocks))
        x = self.drop(x.float())
        for block in self.blocks:
            x = block(x, cos, sin)
        return self.last(x)  # type: ignore[no-any-return]

    def advance(self, x: Tensor, clocks: Tensor, mask: Tensor, *cache: Tensor) -> list[Tensor]:
        """The state after each new event (T, W), and its rows for the cache (T, 2 layers, HEAD)."""
        mask = torch.cat([mask] * self.heads, 1).flatten(0, 1)
        rotations, rows = (*self.rotations(clocks), mask), []
        for index, block in enumerate(self.blocks):
            x, row = cast(Block, block).advance(x, rotations, *cache[2 * index : 2 * index + 2])
            rows.append(row)
        return [self.last(x), torch.cat(rows, 1)]
