"""Running histograms of the pitches sung so far, as features of the recurrent network.

They tell it the key, the accidentals in force and each voice's register, which an LSTM learns
poorly from a few hundred pieces. Shapes are named as in `recurrent`.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from descant.models.chorale.symbols import REST, SYMBOLS, USAGE_DECAYS

_SPANS = len(USAGE_DECAYS)
_PROFILES = 2 * _SPANS  # all voices over each span; soprano over the longer ones; bass, the longest


def running_means(values: Tensor, decays: tuple[float, ...], start: Tensor) -> Tensor:
    """Exponential means (B, decays, T, F) of `values` (B, T, F), from `start` (B, decays, F)."""
    steps = int(values.shape[1])
    decay = torch.tensor(decays).to(values.device, non_blocking=True).view(-1, 1, 1)
    time = torch.arange(steps, device=values.device)[:, None]
    age = time - time.T
    spread = (1 - decay) * decay ** age.clamp(min=0) * (age >= 0)  # (decays, T, T)
    new = spread * values[:, None] if steps == 1 else spread @ values[:, None]
    return new + decay ** (time + 1) * start[:, :, None]


def pitch_usage(last: Tensor, start: Tensor) -> Tensor:
    """How much each voice has sung each pitch, (B, spans, T, 4 * SYMBOLS), up to `last`."""
    sung = (last[..., None] == torch.arange(SYMBOLS, device=last.device)) & (last != REST)[
        ..., None
    ]
    return running_means(sung.float().flatten(2), USAGE_DECAYS, start)


class Histograms(NamedTuple):
    """What `UsageFeatures` reads. Shares are under a square root, so that rare pitches count."""

    profiles: Tensor
    """Pitch-class profiles as seen from each of the twelve classes: (N, 12, profiles * 12)."""
    pitches: Tensor
    """The pitches of each voice to predict: (V, N, spans, SYMBOLS)."""
    centres: Tensor
    """Its mean symbol: (V, N, spans)."""

    @classmethod
    def of(cls, usage: Tensor, voices: Tensor) -> "Histograms":
        """From `usage` (N, spans, 4 * SYMBOLS), for `voices` (V)."""
        shares = usage.float().view(-1, _SPANS, 4, SYMBOLS)
        shares = shares / (shares.sum(-1, keepdim=True) + 1e-6)
        classes = functional.pad(shares, (0, -SYMBOLS % 12)).view(-1, _SPANS, 4, 6, 12).sum(3)
        profiles = torch.cat([classes.mean(2), classes[:, 1:, 0], classes[:, -1:, 3]], 1)
        profiles = 3 * profiles.sqrt() - 0.7  # about zero mean and unit variance
        # A cycle of 12 that is written out in rows of 13 starts one class later in each row.
        cycles = torch.cat([profiles] * 13, -1).view(-1, _PROFILES, 12, 13)
        rotations = cycles[..., :12].transpose(1, 2).reshape(-1, 12, 12 * _PROFILES)
        own = shares.index_select(2, voices).permute(2, 0, 1, 3)
        centres = (own * torch.arange(SYMBOLS, device=usage.device)).sum(-1)
        return cls(rotations, 3 * own.sqrt(), centres)


class UsageFeatures(nn.Module):
    """Adds the histograms to a voice's input, and to its logits. It starts with no effect."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.read = nn.Parameter(torch.zeros(2 * 12 * _PROFILES + 2 * _SPANS, width))
        self.kernels = nn.Parameter(torch.zeros(width, 12 * _PROFILES + _SPANS))

    def embed(self, seen: Histograms, own: Tensor, soprano: Tensor) -> Tensor:
        """(V, N, D): where a voice's `own` last symbol and the `soprano`'s (V, N) lie in them."""
        origins = torch.cat([own, soprano]).T[..., None] % 12
        relative = seen.profiles.gather(1, origins.expand(-1, -1, 12 * _PROFILES)).transpose(0, 1)
        count = int(own.shape[0])
        share = seen.pitches.gather(3, own[..., None, None].expand(-1, -1, _SPANS, 1))[..., 0]
        height = ((own[..., None] - seen.centres) / 4).clamp(-3, 3)
        return torch.cat([relative[:count], relative[count:], share, height], -1) @ self.read

    def logits(self, seen: Histograms, x: Tensor) -> Tensor:
        """(V, N, SYMBOLS): the histograms as seen from each symbol, weighted as `x` chooses."""
        by_class, by_pitch = torch.split(x @ self.kernels / 2, [12 * _PROFILES, _SPANS], -1)
        classes = (by_class.transpose(0, 1) @ seen.profiles.transpose(1, 2)).transpose(0, 1)
        pitched = functional.pad(torch.cat([classes] * 6, -1)[..., 1:SYMBOLS], (1, 0))  # no rest
        return pitched + (by_pitch[:, :, None] @ seen.pitches)[:, :, 0]
