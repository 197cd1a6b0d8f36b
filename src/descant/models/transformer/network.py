"""The PyTorch network: input embeddings, output heads and loss.

Shapes: B examples, T events. Attribute names are the names of the weights in model files.
"""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from descant.models.transformer import features
from descant.models.transformer.features import (
    CANDIDATES,
    HINTS,
    PITCH_CANDIDATES,
    VELOCITIES,
    WAIT,
)
from descant.models.transformer.layers import NetworkSize, Trunk
from descant.models.transformer.quantized import LENGTHS

_LEAP = 24  # wider intervals share a score
_HIDDEN = 128
_VELOCITY_WEIGHT = 0.5  # most of the velocity loss is noise
# The rotary encoding's periods on each of the `CLOCKS`. The remaining dimensions do not rotate.
_PERIODS = (
    (1 / 2, 1, 1, 2, 2, 4, 4, 8, 16, 32, 64),
    (1 / 3, 1 / 2, 1, 2, 4, 11),
    (4, 9, 23, 70, 300, 2500),
    (2.3, 5.1, 13),
)


class CopyGates(nn.Module):
    """Learned weights of the copy candidates. They start at zero, where they have no effect."""

    spread: Tensor
    earlier: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        count = len(CANDIDATES)
        self.hints = nn.Linear(12 * HINTS, width, bias=False)
        self.pitch = nn.Linear(width, PITCH_CANDIDATES)
        self.given_pitch = nn.Linear(count, 3 * _HIDDEN, bias=False)
        self.given_gap = nn.Linear(count, _HIDDEN, bias=False)
        self.timing = nn.Linear(2 * _HIDDEN, 4 * count)
        self.length = nn.Linear(_HIDDEN, count)
        for weight in self.parameters():
            nn.init.zeros_(weight)
        apart = torch.arange(VELOCITIES)[:, None] - torch.arange(VELOCITIES)
        self.register_buffer("spread", 4 * torch.exp(-apart.abs() / 3), persistent=False)
        self.register_buffer("earlier", torch.ones(WAIT + 1, WAIT).tril(-1), persistent=False)

    def after_pitch(self, state: Tensor, candidates: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for the candidates' velocities and onsets, and for values close to them."""
        exact, near, onset, before = self.timing(state).split(len(CANDIDATES), -1)
        velocity, gap = candidates[..., 2], candidates[..., 3]
        return (
            votes(exact, velocity, VELOCITIES) + votes(near, velocity, VELOCITIES) @ self.spread,
            votes(onset, gap, WAIT + 1)[..., :WAIT] + votes(before, gap, WAIT + 1) @ self.earlier,
        )


def votes(weights: Tensor, candidates: Tensor, size: int) -> Tensor:
    """For each of `size` values, the sum of the `weights` of those `candidates` that name it."""
    named = candidates.unsqueeze(-1) == torch.arange(size, device=candidates.device)
    return (weights.unsqueeze(-2) @ named.to(weights.dtype)).squeeze(-2)


class Network(nn.Module):
    """One step a note: its pitch, and given that its velocity, gap and length."""

    offsets: Tensor
    unpacked: Tensor
    pitches: Tensor

    def __init__(self, shape: NetworkSize, dropout: float = 0) -> None:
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
        self.trust = CopyGates(shape.width)
        for name, values in {
            "offsets": sizes.cumsum() - sizes,
            "unpacked": (np.arange(4096)[:, None] >> np.arange(12) & 1).astype(np.uint8),
            "pitches": np.arange(128),
        }.items():
            self.register_buffer(name, torch.from_numpy(values), persistent=False)

    def pitch_logits(
        self, state: Tensor, labels: Tensor, sets: Tensor, candidate_pitches: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Pitch logits: a sum of terms by pitch, interval, pitch-class set and copy candidate.

        The second result is the part of the state that `after_pitch` needs.
        """
        direct, leap, gates, rest = self.out(state).split([*self.widths[:3], 3 * _HIDDEN], -1)
        classes = (gates.unsqueeze(-1) * sets).sum(-2)
        leaps = (self.pitches - labels[..., :1] % 128).clamp(-_LEAP, _LEAP) + _LEAP
        direct = direct + votes(self.trust.pitch(state), candidate_pitches, 128)
        by_class = torch.cat([classes] * 11, -1)[..., :128]  # (..., 12) repeated over the octaves
        return direct + leap.gather(-1, leaps) + by_class, rest

    def after_pitch(
        self, rest: Tensor, pitch: Tensor, cues: Tensor, candidates: Tensor, gap: Tensor
    ) -> list[Tensor]:
        """Logits of the velocity, of an onset on each coming step, and of the length by `gap`.

        An onset's odds hold if none came before it. They rise and fall with the step's cues,
        which is how a bass finds the kick.
        """
        copy_gates = self.trust
        matches = (candidates[..., 0] == pitch.unsqueeze(-1)).to(rest.dtype)
        rest = rest + self.given_pitch(pitch) + copy_gates.given_pitch(matches)
        timing, length = rest.split(self.widths[3:], -1)
        timing = timing.relu()
        velocity, direct, gates = self.timing(timing).split([VELOCITIES, WAIT, 12], -1)
        cued = functional.embedding(cues, self.unpacked).to(gates.dtype) * gates.unsqueeze(-2)
        loudness, onsets = copy_gates.after_pitch(timing, candidates)
        matches = (candidates[..., 3] == gap.unsqueeze(-1)).to(rest.dtype)
        length = (length + self.given_gap(gap) + copy_gates.given_gap(matches)).relu()
        lengths = self.length(length) + votes(
            copy_gates.length(length), candidates[..., 1], len(LENGTHS)
        )
        return [velocity + loudness, direct + cued.sum(-1) + onsets, lengths]

    def _embed_sets(self, sets: Tensor, hints: Tensor) -> tuple[Tensor, Tensor]:
        """`sets` as bits, and what they and `hints` add to the input."""
        sets, hints = (functional.embedding(each, self.unpacked).float() for each in (sets, hints))
        rows = sets.shape[:2] if sets.ndim > 3 else (-1,)
        embedded = self.sets(sets.view(*rows, self.sets.in_features))
        return sets, embedded + self.trust.hints(hints.view(*rows, 12 * HINTS))

    def negative_log_likelihood(self, *rows: Tensor) -> Tensor:
        """Nats (B, T, 4) for pitch, gap, length and velocity, from a batch of `EventRows`."""
        labels, sets, clocks, cues, hints, candidates, answers = (
            r if r.is_floating_point() else r.long() for r in rows
        )
        pitch, length, velocity, gap, hit = answers.unbind(-1)
        sets, embedded = self._embed_sets(sets, hints)
        # As a product, since the gradient of a lookup is slow where all rows share labels.
        hot = embedded.new_zeros(*labels.shape[:2], self.labels.num_embeddings)
        x = hot.scatter_(-1, labels + self.offsets, 1) @ self.labels.weight
        state = self.trunk(x + embedded, clocks)
        pitches, rest = self.pitch_logits(
            state, labels, sets, candidates[..., :PITCH_CANDIDATES, 0]
        )
        read_gap = torch.where(hit > 0, gap, WAIT)
        velocities, onsets, lengths = self.after_pitch(rest, pitch, cues, candidates, read_gap)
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
        nats = sum(
            (self.negative_log_likelihood(*each).sum((0, 1)) for each in _unpadded(rows)),
            torch.zeros(()),
        )
        return nats[:3].sum() + _VELOCITY_WEIGHT * nats[3], (rows[-1][..., 1] > 0).sum()

    def advance(
        self,
        labels: Tensor,
        sets: Tensor,
        hints: Tensor,
        candidate_pitches: Tensor,
        *timing: Tensor,
    ) -> list[Tensor]:
        """`pitch_logits` of new events, and their rows for the cache; see `Trunk.advance`."""
        sets, embedded = self._embed_sets(sets, hints)
        x = self.labels(labels + self.offsets).float().sum(-2)
        state, rows = self.trunk.advance(x + embedded, *timing)
        return [*self.pitch_logits(state, labels, sets, candidate_pitches), rows]


def _unpadded(rows: Sequence[Tensor]) -> Iterator[Sequence[Tensor]]:
    """On a CPU each example alone, without most of its padding; elsewhere the whole batch."""
    if not rows[-1].is_cpu:
        yield rows
        return
    for index, answers in enumerate(rows[-1]):
        length = int(answers.any(-1).nonzero().max()) // 32 * 32 + 32
        yield [column[index : index + 1, :length] for column in rows]


class TokenNetwork(nn.Module):
    """The same layers over any stream of tokens. The id after the last marks both of its ends."""

    def __init__(self, shape: NetworkSize, dropout: float, words: int) -> None:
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
