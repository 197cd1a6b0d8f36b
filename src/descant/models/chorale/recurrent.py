"""The default network: an LSTM over sixteenths that then picks soprano, alto, tenor and bass.

With a few hundred pieces to learn from, what it need not learn matters most:

- It reads and writes intervals. Pitch classes are intervals from an `anchor`, which training draws
  at random, so every piece is met in twelve keys while its voices keep their true register.
- Chorales repeat themselves. For each earlier beat it tracks how well the music since then has
  matched, and attends to the beats that match, to copy what followed them.
- It is given histograms of the pitches so far (`pitch_usage`), and so need not remember the key.
- A convolution that looks only forwards reads the voices that are given. Where none is, its output
  is zero, and each note is predicted from earlier notes alone.

Attribute names are the names of the weights in model files.
Shapes: B pieces, T steps, N of the B * T, V voices to predict, L lags, D the width.
"""

from itertools import combinations

import torch
from torch import Tensor, nn
from torch.nn import functional

from descant.models.chorale.pitch_usage import Histograms, UsageFeatures, pitch_usage, running_means
from descant.models.chorale.symbols import (
    AHEAD,
    CYCLE,
    DECAYS,
    LAGS,
    NOTHING,
    REST,
    STEPS_A_BEAT,
    SYMBOLS,
    USAGE_DECAYS,
)

_LEAP = 16
_CLASSES, _MOVES = 13, 2 * _LEAP + 4
_HEADS, _LAG_WIDTH = 4, 24
# By place in the beat, the share of steps without a move that training predicts. On the weak
# sixteenths they are nearly certain, so a weighted sample teaches as much for less work.
_STILL_SHARES = (1.0, 0.08, 1.0, 0.25)


def _interval_tables() -> tuple[Tensor, Tensor]:
    """For two symbols: the class of their interval, and the move from the first to the second."""
    one, other = torch.meshgrid(torch.arange(SYMBOLS), torch.arange(SYMBOLS), indexing="ij")
    rests = (one == REST) + 2 * (other == REST)
    classes = torch.where(rests > 0, 12, (other - one) % 12)
    moves = torch.where(rests > 0, 2 * _LEAP + rests, (other - one).clamp(-_LEAP, _LEAP) + _LEAP)
    return classes, moves


class _SharedDropout(nn.Module):
    """Dropout of the same units all along one axis."""

    def __init__(self, share: float, axis: int) -> None:
        super().__init__()
        self.share, self.axis = share, axis

    def forward(self, x: Tensor) -> Tensor:
        if not self.training:
            return x
        return x * functional.dropout(torch.ones_like(x.narrow(self.axis, 0, 1)), self.share)


class ChordEmbedding(nn.Module):
    """Embeds four symbols by their pitch classes, their intervals, their moves and their height."""

    table: Tensor
    pairs: Tensor
    places: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        # Columns 0-3 are the voices, 4-7 the same a step before, and 8 is the anchor.
        classed = [*combinations(range(4), 2), *((8, voice) for voice in range(4))]
        pairs = torch.tensor([*classed, *((4 + voice, voice) for voice in range(4))])
        sizes = torch.tensor([_CLASSES] * len(classed) + [_MOVES] * 4)
        is_move = (sizes == _MOVES).long()
        self.register_buffer("table", torch.stack(_interval_tables()).flatten(), False)
        self.register_buffer("pairs", pairs.T.contiguous(), False)
        self.register_buffer(
            "places", torch.stack([is_move * SYMBOLS**2, sizes.cumsum(0) - sizes]), False
        )
        self.vectors = nn.Parameter(torch.randn(int(sizes.sum()), width) * 0.15)
        self.height = nn.Linear(4, width)

    def forward(self, row: Tensor, last: Tensor, anchor: Tensor) -> Tensor:
        known = torch.cat([row, last, anchor], -1)
        one, other = known[..., self.pairs[0]], known[..., self.pairs[1]]
        found = self.table[self.places[0] + one * SYMBOLS + other] + self.places[1]
        if self.training:  # a product has a much quicker gradient than a look-up
            hot = self.vectors.new_zeros(*found.shape[:-1], len(self.vectors))
            summed = hot.scatter_(-1, found, 1.0) @ self.vectors
        else:
            summed = functional.embedding(found, self.vectors).sum(-2)
        embedded: Tensor = summed + self.height((row - SYMBOLS / 2) / 12)
        return embedded


class LookAhead(nn.Module):
    """What the given voices do in the 64 steps from each step on, and whether the piece ends."""

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.chord, self.flags = ChordEmbedding(AHEAD), nn.Linear(4, AHEAD)
        self.layers = nn.ModuleList(nn.Linear(2 * AHEAD, 2 * AHEAD) for _ in range(6))
        self.dropout = _SharedDropout(dropout, axis=1)

    def forward(self, rows: Tensor, given: Tensor, anchor: Tensor) -> Tensor:
        """(B, T, AHEAD) of `rows` (B, T, 4), of which only those `given` are read."""
        rows = rows * given
        inside = given.sum(-1, keepdim=True).clamp(max=1)
        x = self.chord(rows, _delayed(rows, 1, REST), anchor) + self.flags(given.float())
        for depth, layer in enumerate(self.layers):
            now = functional.layer_norm(x, (AHEAD,)) * inside
            later = functional.pad(now, (0, 0, 0, 2**depth))[:, 2**depth :]
            x = x + self.dropout(functional.glu(layer(torch.cat([now, later], -1))))
        return functional.layer_norm(x, (AHEAD,)) * inside


class PastEncoder(nn.Module):
    """Reads the steps so far."""

    def __init__(self, width: int, layers: int, dropout: float) -> None:
        super().__init__()
        self.dropout = _SharedDropout(dropout, axis=1)
        self.chord, self.ahead = ChordEmbedding(width), nn.Linear(AHEAD, width, bias=False)
        self.places = nn.Parameter(torch.randn(4 + 12 + 16, width) * 0.15)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(layers))
        self.lstms = nn.ModuleList(nn.LSTM(width, width, batch_first=True) for _ in range(layers))
        self.gains = nn.Parameter(torch.full((layers * width,), 2.0))

    def forward(
        self,
        last: Tensor,
        before: Tensor,
        anchor: Tensor,
        step: Tensor,
        ahead: Tensor,
        state: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The context (B, T, D) of each step, and the new `state` (2 * layers, B, D)."""
        count = torch.arange(CYCLE, device=last.device)
        places = self.places[count % 4] + self.places[4 + count % 12] + self.places[16 + count % 16]
        x = self.chord(last, before, anchor) + places[step] + self.ahead(ahead)
        states = []
        gains = self.gains.view(len(self.lstms), -1)
        for index, (norm, lstm) in enumerate(zip(self.norms, self.lstms, strict=True)):
            weights: list[Tensor] = list(lstm.parameters())
            weights[1] = functional.dropout(weights[1], self.dropout.share, self.training)
            memory = state[2 * index : 2 * index + 1], state[2 * index + 1 : 2 * index + 2]
            # cuDNN would cast to float16, in which the gradients vanish.
            with torch.autocast("cuda", enabled=False):
                y, *after = torch.lstm(
                    self.dropout(norm(x)),
                    memory,
                    weights,
                    True,
                    1,
                    0.0,
                    self.training,
                    False,
                    True,
                )
            x = x + self.dropout(y) * gains[index]
            states += after
        return x, torch.cat(states)


def matches(
    last: Tensor, lagged: Tensor, lagged_last: Tensor, misses: Tensor
) -> tuple[Tensor, ...]:
    """How well each lag has matched, (B, T, L, 16), and the new `misses` (B, decays, L * 4).

    `misses` are running means of mismatch. Their logarithm falls as a match grows longer.
    """
    pieces, steps = last.shape[0], int(last.shape[1])
    missed = (lagged_last != last[:, :, None]).float().view(pieces, steps, LAGS * 4)
    means = running_means(missed, DECAYS, misses)
    logs = (torch.log(means + 0.002) / 3 + 0.5).view(pieces, len(DECAYS), steps, LAGS, 4)
    return torch.cat([*logs.unbind(1), (lagged != lagged_last).float()], -1), means[:, :, -1]


class VoiceHead(nn.Module):
    """Picks one voice's symbol, knowing the context and the voices above it."""

    columns: Tensor
    references: Tensor
    offsets: Tensor

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        classes, moves = _interval_tables()
        tables = [classes] * 5 + [moves] * 2
        sizes = torch.tensor([_CLASSES] * 5 + [_MOVES] * 2)
        columns = torch.stack(tables) + (sizes.cumsum(0) - sizes).view(-1, 1, 1)
        # A symbol's logit sums those of its intervals: from each voice and from the anchor, as
        # classes, and exactly from its own last note and from the voice above.
        references = [[0, 1, 2, 3, 4, voice, (voice - 1) % 4] for voice in range(4)]
        self.register_buffer("columns", columns.flatten(0, 1), False)
        self.register_buffer("references", torch.tensor(references), False)
        self.register_buffer("offsets", torch.arange(len(tables)) * SYMBOLS, False)
        self.chord = ChordEmbedding(width)
        self.voices = nn.Parameter(torch.randn(4, 1, width) * 0.5)
        self.blocks = nn.ModuleList(_Block(width, dropout) for _ in range(2))
        self.query = nn.Linear(width, _LAG_WIDTH)
        self.lag_weights = nn.Parameter(torch.randn(4, 20, _LAG_WIDTH) * 0.25)
        self.lag_biases = nn.Parameter(torch.zeros(LAGS, _LAG_WIDTH))
        self.attention = nn.Linear(_LAG_WIDTH, _HEADS, bias=False)
        self.found = nn.Linear(_HEADS * _LAG_WIDTH, width)
        self.norm, self.dropout = nn.LayerNorm(width), _SharedDropout(dropout / 2, axis=0)
        self.out = nn.Parameter(torch.randn(4, width, int(sizes.sum())) * 0.01)
        self.trust = nn.Linear(width, _HEADS)
        self.ranges = nn.Parameter(torch.zeros(4 * SYMBOLS))
        self.usage = UsageFeatures(width)

    def forward(
        self,
        voices: Tensor,
        row: Tensor,
        last: Tensor,
        anchor: Tensor,
        context: Tensor,
        lagged: Tensor,
        matched: Tensor,
        usage: Tensor,
    ) -> Tensor:
        """Log probabilities (V, N, SYMBOLS) for `voices` (V).

        `row` (V, N, 4) holds the latest symbol of each voice: this step's for those above.
        """
        count = int(voices.shape[0])
        seen, own = Histograms.of(usage, voices), last.index_select(1, voices).T
        last, anchor = last.expand(count, -1, -1), anchor.expand(count, -1, -1)
        x = context + self.chord(row, last, anchor) + self.voices[voices]
        x = self.blocks[0](x + self.usage.embed(seen, own, row[..., 0]))

        same = (lagged == row[:, :, None]).to(matched.dtype)
        lag_features = torch.cat([matched.expand(count, -1, -1, -1), same], -1).flatten(1, 2)
        lags = (lag_features @ self.lag_weights[voices]).view(count, -1, LAGS, _LAG_WIDTH)
        query = self.query(x * 0.25)[:, :, None]
        lags = torch.relu(lags + self.lag_biases.to(lags.dtype) + query)
        attention = (3 * self.attention(lags)).transpose(2, 3).softmax(-1)  # (V, N, heads, L)
        x = self.dropout(self.norm(self.blocks[1](x + self.found((attention @ lags).flatten(2)))))

        known = torch.cat([row, anchor], -1)
        known = known.gather(2, self.references[voices][:, None].expand(-1, row.shape[1], -1))
        columns = self.columns[known + self.offsets].flatten(2)
        parts = (x @ self.out[voices]).float().gather(2, columns)
        logits = parts.view(count, -1, len(self.offsets), SYMBOLS).sum(2)
        logits = logits + 4 * self.ranges.view(4, 1, SYMBOLS)[voices] + self.usage.logits(seen, x)
        votes = ((self.trust(x) + 1)[..., None] * attention).sum(2).float()
        copied = lagged.index_select(2, voices).permute(2, 0, 1)
        logits = functional.pad(logits, (0, 1)).scatter_add(2, copied, 2 * votes)
        return logits[..., :NOTHING].log_softmax(-1)

    @torch.no_grad()
    def scale_logits(self, factor: float) -> None:
        """Multiply every logit by `factor`, through the weights in which they are linear."""
        for weight in (self.out, self.ranges, self.usage.kernels, self.trust.weight):
            weight.mul_(factor)
        self.trust.bias.copy_((self.trust.bias + 1) * factor - 1)


class _Block(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(width), _SharedDropout(dropout, axis=0)
        self.up, self.down = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = x + self.down(self.dropout(torch.relu(self.up(self.norm(x)))))
        return y


class Recurrent(nn.Module):
    """The whole network, over whole pieces."""

    def __init__(
        self, width: int, layers: int, dropout: float = 0.0, consistency: float = 0.0
    ) -> None:
        super().__init__()
        self.shape, self.consistency = (2 * layers, width), consistency
        self.ahead, self.past = LookAhead(dropout / 2), PastEncoder(width, layers, dropout)
        self.choice = VoiceHead(width, dropout)

    def hidden(self) -> list[nn.Parameter]:
        """The parameters of the inner layers, as opposed to embeddings and outputs."""
        inner = self.ahead.layers, self.past.lstms, self.choice.blocks, self.choice.found
        return [weight for module in inner for weight in module.parameters()]

    def forward(self, rows: Tensor, given: Tensor, chosen: Tensor, passes: int) -> list[Tensor]:
        """Log probabilities (N, 4, SYMBOLS) of the `chosen` steps (B, T) of `rows` (B, T, 4).

        The `given` symbols are known in advance. Each pass has its own anchors and dropout.
        """
        pieces, steps, _ = rows.shape
        here = rows.device
        last, step = _delayed(rows, 1, REST), torch.arange(steps, device=here)
        padded = functional.pad(rows, (0, 0, 1, 0), value=NOTHING)
        sources = step[:, None] - STEPS_A_BEAT * torch.arange(1, LAGS + 1, device=here)
        lagged, lagged_last = (padded[:, (sources + n).clamp(min=0)] for n in (1, 0))
        misses = torch.ones(pieces, len(DECAYS), LAGS * 4, device=here)
        matched, _ = matches(last, lagged, lagged_last, misses)
        unused = torch.zeros(pieces, len(USAGE_DECAYS), 4 * SYMBOLS, device=here)
        usage = pitch_usage(last, unused).transpose(1, 2)
        features = lagged[chosen], matched[chosen], usage[chosen]
        voices = torch.arange(4, device=here)
        latest = torch.where((voices < voices[:, None])[:, None], rows[chosen], last[chosen])

        anchors, contexts = self._contexts(rows.repeat(passes, 1, 1), given.repeat(passes, 1, 1))
        logs = (
            self.choice(voices, latest, last[chosen], anchor[chosen], context[chosen], *features)
            for anchor, context in zip(anchors.chunk(passes), contexts.chunk(passes), strict=True)
        )
        return [each.transpose(0, 1) for each in logs]

    def _contexts(self, rows: Tensor, given: Tensor) -> tuple[Tensor, Tensor]:
        """The anchor (B, T, 1) of each step, which is random in training, and its context."""
        pieces, steps, _ = rows.shape
        here = rows.device
        anchor = torch.randint(1, 13 if self.training else 2, (pieces, 1, 1), device=here)
        anchor = anchor.expand(-1, steps, -1)
        last, before = _delayed(rows, 1, REST), _delayed(rows, 2, REST)
        step = torch.arange(steps, device=here) % CYCLE
        state = torch.zeros(self.shape[0], pieces, self.shape[1], device=here)
        context, _ = self.past(last, before, anchor, step, self.ahead(rows, given, anchor), state)
        return anchor, context

    def loss(self, rows: Tensor, given: Tensor, counted: Tensor) -> tuple[Tensor, Tensor]:
        """The nats of the `counted` symbols, and how many they are. Training estimates the nats."""
        shares = torch.ones(rows.shape[:2], device=rows.device)
        if self.training:
            still = (rows == _delayed(rows, 1, REST)).all(-1)
            place = torch.arange(rows.shape[1], device=rows.device) % STEPS_A_BEAT
            shares = torch.where(still, shares.new_tensor(_STILL_SHARES)[place], shares)
        chosen = (torch.rand_like(shares) < shares) & counted.bool().any(-1)
        passes = 2 if self.training and self.consistency else 1
        logs = self(rows, given, chosen, passes)
        nats = -sum(each.gather(2, rows[chosen][..., None])[..., 0] for each in logs) / passes
        if passes == 2:  # the symmetric divergence of two passes, as in R-Drop (Liang et al. 2021)
            apart = ((logs[0].exp() - logs[1].exp()) * (logs[0] - logs[1])).sum(-1) / 2
            nats = nats + self.consistency * apart
        return (nats * counted[chosen] / shares[chosen][:, None]).sum(), counted.sum()


def _delayed(rows: Tensor, steps: int, fill: int) -> Tensor:
    return functional.pad(rows, (0, 0, steps, 0), value=fill)[:, :-steps]
