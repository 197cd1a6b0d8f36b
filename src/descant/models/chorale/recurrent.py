"""The default network: an LSTM over sixteenths that then picks soprano, alto, tenor and bass.

With a few hundred pieces to learn from, what it need not learn matters most:

- It reads and writes intervals. Pitch classes are intervals from an `anchor`, which training draws
  at random, so every piece is met in twelve keys while its voices keep their true register.
- Chorales repeat themselves. For each earlier beat it tracks how well the music since then has
  matched, and attends to the beats that match, to copy what followed them.
- A convolution that looks only forwards reads the voices that are given. Where none is, its output
  is zero, and each note is predicted from earlier notes alone.

Attribute names are the names of the weights in model files.
Shapes: B pieces, T steps, N = B * T, V voices to predict, L lags, D the width.
"""

from itertools import combinations

import torch
from torch import Tensor, nn
from torch.nn import functional

from descant.models.chorale.symbols import (
    AHEAD,
    CYCLE,
    DECAYS,
    LAGS,
    NOTHING,
    REST,
    STEPS_A_BEAT,
    SYMBOLS,
)

_LEAP = 16
_CLASSES, _MOVES = 13, 2 * _LEAP + 4
_HEADS, _LAG_WIDTH = 4, 24


def _interval_tables() -> tuple[Tensor, Tensor]:
    """For two symbols: the class of their interval, and the move from the first to the second."""
    one, other = torch.meshgrid(torch.arange(SYMBOLS), torch.arange(SYMBOLS), indexing="ij")
    rests = (one == REST) + 2 * (other == REST)
    classes = torch.where(rests > 0, 12, (other - one) % 12)
    moves = torch.where(rests > 0, 2 * _LEAP + rests, (other - one).clamp(-_LEAP, _LEAP) + _LEAP)
    return classes, moves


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
        self.dropout = nn.Dropout(dropout)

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
        self.dropout = dropout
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
            weights[1] = functional.dropout(weights[1], self.dropout, self.training)
            memory = state[2 * index : 2 * index + 1], state[2 * index + 1 : 2 * index + 2]
            # cuDNN would cast to float16, in which the gradients vanish.
            with torch.autocast("cuda", enabled=False):
                y, *after = torch.lstm(
                    self._dropped(norm(x)),
                    memory,
                    weights,
                    True,
                    1,
                    0.0,
                    self.training,
                    False,
                    True,
                )
            x = x + self._dropped(y) * gains[index]
            states += after
        return x, torch.cat(states)

    def _dropped(self, x: Tensor) -> Tensor:
        """Dropout of the same units at every step."""
        if not self.training:
            return x
        return x * functional.dropout(torch.ones_like(x[:, :1]), self.dropout)


def matches(
    last: Tensor, lagged: Tensor, lagged_last: Tensor, misses: Tensor
) -> tuple[Tensor, ...]:
    """How well each lag has matched, (B, T, L, 16), and the new `misses` (B, decays, L * 4).

    `misses` are running means of mismatch. Their logarithm falls as a match grows longer.
    """
    pieces, steps = last.shape[0], int(last.shape[1])
    missed = (lagged_last != last[:, :, None]).float().view(pieces, 1, steps, LAGS * 4)
    decay = torch.tensor(DECAYS).to(last.device, non_blocking=True).view(-1, 1, 1)
    time = torch.arange(steps, device=last.device)[:, None]
    age = time - time.T
    spread = (1 - decay) * decay ** age.clamp(min=0) * (age >= 0)  # (decays, T, T)
    new = spread * missed if steps == 1 else spread @ missed  # (B, decays, T, L * 4)
    means = new + decay ** (time + 1) * misses[:, :, None]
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
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(dropout / 2)
        self.out = nn.Parameter(torch.randn(4, width, int(sizes.sum())) * 0.01)
        self.trust = nn.Linear(width, _HEADS)
        self.ranges = nn.Parameter(torch.zeros(4 * SYMBOLS))

    def forward(
        self,
        voices: Tensor,
        row: Tensor,
        last: Tensor,
        anchor: Tensor,
        context: Tensor,
        lagged: Tensor,
        matched: Tensor,
    ) -> Tensor:
        """Log probabilities (V, N, SYMBOLS) for `voices` (V).

        `row` (V, N, 4) holds the latest symbol of each voice: this step's for those above.
        """
        count = int(voices.shape[0])
        last, anchor = last.expand(count, -1, -1), anchor.expand(count, -1, -1)
        x = self.blocks[0](context + self.chord(row, last, anchor) + self.voices[voices])

        same = (lagged == row[:, :, None]).to(matched.dtype)
        lag_features = torch.cat([matched.expand(count, -1, -1, -1), same], -1).flatten(1, 2)
        lags = (lag_features @ self.lag_weights[voices]).view(count, -1, LAGS, _LAG_WIDTH)
        query = self.query(x * 0.25)[:, :, None]
        lags = torch.relu(lags + self.lag_biases.to(lags.dtype) + query)
        attention_weights = (
            (3 * self.attention(lags)).transpose(2, 3).softmax(-1)
        )  # (V, N, heads, L)
        x = self.dropout(
            self.norm(self.blocks[1](x + self.found((attention_weights @ lags).flatten(2))))
        )

        known = torch.cat([row, anchor], -1)
        known = known.gather(2, self.references[voices][:, None].expand(-1, row.shape[1], -1))
        columns = self.columns[known + self.offsets].flatten(2)
        parts = (x @ self.out[voices]).float().gather(2, columns)
        logits = parts.view(count, -1, len(self.offsets), SYMBOLS).sum(2)
        logits = logits + 4 * self.ranges.view(4, 1, SYMBOLS)[voices]
        votes = ((self.trust(x) + 1)[..., None] * attention_weights).sum(2).float()
        copied = lagged.index_select(2, voices).permute(2, 0, 1)
        logits = functional.pad(logits, (0, 1)).scatter_add(2, copied, 2 * votes)
        return logits[..., :NOTHING].log_softmax(-1)


class _Block(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.norm, self.dropout = nn.LayerNorm(width), nn.Dropout(dropout)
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

    def forward(self, rows: Tensor, given: Tensor) -> Tensor:
        """Log probabilities (B, T, 4, SYMBOLS) of `rows` (B, T, 4), with those `given` known."""
        pieces, steps, _ = rows.shape
        here = rows.device
        anchor = torch.randint(1, 13 if self.training else 2, (pieces, 1, 1), device=here)
        anchor = anchor.expand(-1, steps, -1)
        last, step = _delayed(rows, 1, REST), torch.arange(steps, device=here)
        state = torch.zeros(self.shape[0], pieces, self.shape[1], device=here)
        ahead = self.ahead(rows, given, anchor)
        context, _ = self.past(last, _delayed(rows, 2, REST), anchor, step % CYCLE, ahead, state)

        padded = functional.pad(rows, (0, 0, 1, 0), value=NOTHING)
        sources = step[:, None] - STEPS_A_BEAT * torch.arange(1, LAGS + 1, device=here)
        lagged, lagged_last = (padded[:, (sources + n).clamp(min=0)] for n in (1, 0))
        misses = torch.ones(pieces, len(DECAYS), LAGS * 4, device=here)
        matched, _ = matches(last, lagged, lagged_last, misses)

        voices = torch.arange(4, device=here)
        latest = torch.where((voices < voices[:, None])[:, None, None], rows, last)
        flat = (each.flatten(0, 1) for each in (last, anchor, context, lagged, matched))
        logs: Tensor = self.choice(voices, latest.flatten(1, 2), *flat)
        return logs.view(4, pieces, steps, SYMBOLS).permute(1, 2, 0, 3)

    def loss(self, rows: Tensor, given: Tensor, counted: Tensor) -> tuple[Tensor, Tensor]:
        """The nats of the `counted` symbols, and how many they are."""
        passes = 2 if self.training and self.consistency else 1
        logs = self(rows.repeat(passes, 1, 1), given.repeat(passes, 1, 1)).chunk(passes)
        nats = -sum(each.gather(3, rows[..., None])[..., 0] for each in logs) / passes
        if passes == 2:  # the symmetric divergence of two passes, as in R-Drop (Liang et al. 2021)
            apart = ((logs[0].exp() - logs[1].exp()) * (logs[0] - logs[1])).sum(-1) / 2
            nats = nats + self.consistency * apart
        return (nats * counted).sum(), counted.sum()


def _delayed(rows: Tensor, steps: int, fill: int) -> Tensor:
    return functional.pad(rows, (0, 0, steps, 0), value=fill)[:, :-steps]
