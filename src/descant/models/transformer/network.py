"""The network. Shapes: B examples, T events, P earlier events, W the width."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from descant.models.transformer import features
from descant.models.transformer.features import HEAD, VELOCITIES, WAIT
from descant.models.transformer.sheet import LENGTHS

_LEAP = 24  # wider intervals share a score
_HIDDEN = 128
_VELOCITY_WEIGHT = 0.3  # most of its surprise is noise
# For each clock, the periods at which queries and keys turn. The pairs left over stand still.
_PERIODS = (
    (1 / 2, 1, 1, 2, 2, 4, 4, 8, 16, 32, 64),
    (1 / 3, 1 / 2, 1, 2, 4, 11),
    (4, 9, 23, 70, 300, 2500),
    (2.3, 5.1, 13),
)


@dataclass(frozen=True)
class Shape:
    """The size of a network."""

    width: int = 256
    layers: int = 6

    @property
    def heads(self) -> int:
        """How many queries a layer has: six at the usual width."""
        return max(3 * self.width // (2 * HEAD), 1)


class Block(nn.Module):
    """Attention and a perceptron. All heads share one key and value, so the cache is small."""

    def __init__(self, shape: Shape, dropout: float) -> None:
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

    def _projected(self, x: Tensor, cos: Tensor, sin: Tensor) -> list[Tensor]:
        """Queries (..., heads, HEAD), key and value (..., 1, HEAD), turned by their clocks."""
        rows = x.shape[:2] if x.ndim > 2 else (-1,)  # a traced shape would cost steps of its own
        raw = self.project(self.before(x)).view(*rows, self.heads + 2, HEAD)
        low, high = raw.split(HEAD // 2, -1)
        turned = raw * cos + torch.cat([high, low], -1) * sin
        return list(turned.split_with_sizes([self.heads, 1, 1], -2))

    def _rest(self, x: Tensor, heard: Tensor) -> Tensor:
        x = x + self.drop(self.mix(heard))
        return x + self.drop(self.think(x))  # type: ignore[no-any-return]

    def forward(self, x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
        """Read whole examples (B, T, W)."""
        query, key, value = (each.transpose(1, 2) for each in self._projected(x, cos, sin))
        heard = functional.scaled_dot_product_attention(
            query, key, value, is_causal=True, enable_gqa=True
        )
        return self._rest(x, heard.transpose(1, 2).flatten(2))

    def advance(self, x: Tensor, turns: Sequence[Tensor], *past: Tensor) -> tuple[Tensor, Tensor]:
        """Read events (T, W) after cached keys and values (P, HEAD), and return theirs too.

        `turns` ends in the mask that hides later events. The cache is never copied.
        """
        cos, sin, mask = turns
        query, key, value = self._projected(x, cos, sin)
        query, count = query.reshape(-1, HEAD), past[0].shape[0]
        scores = [query @ keys.T * HEAD**-0.5 for keys in (past[0], key.view(-1, HEAD))]
        weights = torch.cat([scores[0], scores[1] + mask], 1).softmax(1)
        heard = weights[:, :count] @ past[1] + weights[:, count:] @ value.view(-1, HEAD)
        return self._rest(x, heard.view(-1, self.heads * HEAD)), torch.cat([key, value], 1)


class Trunk(nn.Module):
    """The layers, which know positions only as differences on some clocks."""

    rates: Tensor

    def __init__(self, shape: Shape, dropout: float, periods: Sequence[Sequence[float]]) -> None:
        super().__init__()
        self.heads = shape.heads
        self.blocks = nn.ModuleList(Block(shape, dropout) for _ in range(shape.layers))
        self.drop, self.last = nn.Dropout(dropout), nn.LayerNorm(shape.width)
        rates = torch.block_diag(*(2 * torch.pi / torch.tensor([row]) for row in periods))  # type: ignore[no-untyped-call]
        rates = functional.pad(rates, (0, HEAD // 2 - rates.shape[1]))
        self.register_buffer("rates", torch.cat([-rates, rates], 1), persistent=False)

    def turns(self, clocks: Tensor) -> tuple[Tensor, Tensor]:
        """Cosines and sines (..., heads + 2, HEAD), from the clocks of queries and of keys."""
        angles = (clocks.unsqueeze(-1) * self.rates).sum(-2)
        angles = functional.pad(angles, (0, 0, 0, 1))[..., [0] * self.heads + [1, 2], :]
        return angles.cos(), angles.sin()

    def forward(self, x: Tensor, clocks: Tensor) -> Tensor:
        """The state after each event (B, T, W)."""
        cos, sin = (each.to(x.dtype) for each in self.turns(clocks))
        x = self.drop(x.float())
        for block in self.blocks:
            x = block(x, cos, sin)
        return self.last(x)  # type: ignore[no-any-return]

    def advance(self, x: Tensor, clocks: Tensor, mask: Tensor, *cache: Tensor) -> list[Tensor]:
        """The state after each new event (T, W), and its rows for the cache (T, 2 layers, HEAD)."""
        mask = torch.cat([mask] * self.heads, 1).flatten(0, 1)
        turns, rows = (*self.turns(clocks), mask), []
        for index, block in enumerate(self.blocks):
            x, row = cast(Block, block).advance(x, turns, *cache[2 * index : 2 * index + 2])
            rows.append(row)
        return [self.last(x), torch.cat(rows, 1)]


class Network(nn.Module):
    """One step a note: its pitch, and given that its velocity, gap and length."""

    offsets: Tensor
    unpacked: Tensor
    pitches: Tensor

    def __init__(self, shape: Shape, dropout: float = 0) -> None:
        super().__init__()
        sets, sizes = len(features.SETS), features.SIZES
        self.labels = nn.Embedding(int(sizes.sum()), shape.width)
        nn.init.normal_(self.labels.weight, std=0.05)
        self.sets = nn.Linear(12 * sets, shape.width, bias=False)
        self.trunk = Trunk(shape, dropout, _PERIODS)
        self.widths = [128, 2 * _LEAP + 1, sets, 2 * _HIDDEN, _HIDDEN]
        self.out = nn.Linear(shape.width, sum(self.widths))
        self.given_pitch = nn.Embedding(128, 3 * _HIDDEN)
        self.given_gap = nn.Embedding(WAIT + 1, _HIDDEN)
        for table in (self.given_pitch, self.given_gap):
            nn.init.normal_(table.weight, std=0.3)
        self.timing = nn.Linear(2 * _HIDDEN, VELOCITIES + WAIT + len(features.CUES))
        self.length = nn.Linear(_HIDDEN, len(LENGTHS))
        for name, values in {
            "offsets": sizes.cumsum() - sizes,
            "unpacked": (np.arange(4096)[:, None] >> np.arange(12) & 1).astype(np.uint8),
            "pitches": np.arange(128),
        }.items():
            self.register_buffer(name, torch.from_numpy(values), persistent=False)

    def pitch_logits(self, state: Tensor, labels: Tensor, sets: Tensor) -> tuple[Tensor, Tensor]:
        """Scores for each pitch by itself, by its interval and by the sets that hold it.

        The second result is what `after_pitch` needs of the state.
        """
        plain, leap, gates, rest = self.out(state).split([*self.widths[:3], 3 * _HIDDEN], -1)
        classes = (gates.unsqueeze(-1) * sets).sum(-2)
        leaps = (self.pitches - labels[..., :1] % 128).clamp(-_LEAP, _LEAP) + _LEAP
        return plain + leap.gather(-1, leaps) + torch.cat([classes] * 11, -1)[..., :128], rest

    def after_pitch(self, rest: Tensor, pitch: Tensor, cues: Tensor, gap: Tensor) -> list[Tensor]:
        """Logits of the velocity, of an onset on each coming step, and of the length by `gap`.

        An onset's odds hold if none came before it. They rise and fall with the step's cues,
        which is how a bass finds the kick.
        """
        timing, length = (rest + self.given_pitch(pitch)).split(self.widths[3:], -1)
        velocity, plain, gates = self.timing(timing.relu()).split([VELOCITIES, WAIT, 12], -1)
        cued = functional.embedding(cues, self.unpacked).to(gates.dtype) * gates.unsqueeze(-2)
        return [velocity, plain + cued.sum(-1), self.length((length + self.given_gap(gap)).relu())]

    def surprise(self, *rows: Tensor) -> Tensor:
        """Nats (B, T, 4) for pitch, gap, length and velocity, from a batch of `Rows`."""
        labels, sets, clocks, cues, answers = (
            r if r.is_floating_point() else r.long() for r in rows
        )
        pitch, length, velocity, gap, hit = answers.unbind(-1)
        sets = functional.embedding(sets, self.unpacked).float()
        # As a product, since the gradient of a lookup is slow where all rows share labels.
        hot = sets.new_zeros(*labels.shape[:2], self.labels.num_embeddings)
        x = hot.scatter_(-1, labels + self.offsets, 1) @ self.labels.weight
        state = self.trunk(x + self.sets(sets.flatten(-2)), clocks)
        pitches, rest = self.pitch_logits(state, labels, sets)
        read_gap = torch.where(hit > 0, gap, WAIT)
        velocities, onsets, lengths = self.after_pitch(rest, pitch, cues, read_gap)
        step = torch.arange(WAIT, device=gap.device)
        onsets = functional.binary_cross_entropy_with_logits(
            onsets.float(), (step == gap[..., None]).float(), reduction="none"
        )
        chosen = [
            -logits.float().log_softmax(-1).gather(-1, answer[..., None])[..., 0] * (length > 0)
            for logits, answer in ((pitches, pitch), (lengths, length), (velocities, velocity))
        ]
        timing = (onsets * (step < (gap + hit)[..., None])).sum(-1)
        return torch.stack([chosen[0], timing, *chosen[1:]], -1)

    def loss(self, *rows: Tensor) -> tuple[Tensor, Tensor]:
        """The loss of a batch, summed, and the number of its notes."""
        nats = self.surprise(*rows).sum((0, 1))
        return nats[:3].sum() + _VELOCITY_WEIGHT * nats[3], (rows[-1][..., 1] > 0).sum()

    def advance(self, labels: Tensor, sets: Tensor, *timing: Tensor) -> list[Tensor]:
        """`pitch_logits` of new events, and their rows for the cache; see `Trunk.advance`."""
        sets = functional.embedding(sets, self.unpacked).float()
        x = self.labels(labels + self.offsets).float().sum(-2)
        x = x + self.sets(sets.view(-1, self.sets.in_features))
        state, rows = self.trunk.advance(x, *timing)
        return [*self.pitch_logits(state, labels, sets), rows]


class TokenNetwork(nn.Module):
    """The same layers over any stream of tokens. The id after the last marks both of its ends."""

    def __init__(self, shape: Shape, dropout: float, words: int) -> None:
        super().__init__()
        self.labels = nn.Embedding(words + 1, shape.width)
        nn.init.normal_(self.labels.weight, std=0.2)
        self.trunk = Trunk(shape, dropout, [np.geomspace(4, 8000, 26).tolist()])
        self.out = nn.Linear(shape.width, words + 1)

    def loss(self, ids: Tensor, answers: Tensor, notes: Tensor) -> tuple[Tensor, Tensor]:
        """Nats for `answers` (B, T), of which -1 is padding, and the notes that they spell."""
        clocks = torch.arange(ids.shape[1], device=ids.device).float().view(1, -1, 1, 1)
        logits = self.out(self.trunk(self.labels(ids), clocks.expand(-1, -1, 2, -1))).float()
        nats = functional.cross_entropy(logits.mT, answers, ignore_index=-1, reduction="sum")
        return nats, notes.sum()

    def advance(self, ids: Tensor, *timing: Tensor) -> list[Tensor]:
        """The logits after each of `ids`, and their rows for the cache."""
        state, rows = self.trunk.advance(self.labels(ids).float(), *timing)
        return [self.out(state), rows]
