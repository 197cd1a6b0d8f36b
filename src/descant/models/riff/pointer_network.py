"""The default network: an LSTM that predicts each row field by field, with a pointer for copying.

Attribute names are the names of the weights in model files.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from descant.models.riff.copy_candidates import BEST_GUITAR, CANDIDATES, FITS, PLACES
from descant.models.riff.fields import BASS, FIELDS, GUITAR, ROOT, STRIKE, VALUES

_EMBEDDING, _HEAD = 48, 128
_LEAP = 24  # semitones; wider ones share a weight


class _Fields(nn.Module):
    """A vector for each value of each field. Pitches an octave apart share half of theirs."""

    def __init__(self) -> None:
        super().__init__()
        self.values = nn.Parameter(0.2 * torch.randn(FIELDS, VALUES, _EMBEDDING))
        self.classes = nn.Parameter(0.2 * torch.randn(FIELDS, 12, _EMBEDDING))

    def forward(self, values: Tensor, field: Tensor | None = None) -> Tensor:
        field = torch.arange(FIELDS, device=values.device) if field is None else field
        table = self.values + self.classes.repeat(1, VALUES // 12 + 1, 1)[:, :VALUES]
        return functional.embedding(values + field * VALUES, table.flatten(0, 1))


class Body(nn.Module):
    """The LSTM: from the copy features of some steps to a context vector for each."""

    def __init__(self, hidden: int, dropout: float) -> None:
        super().__init__()
        self.fields = _Fields()
        self.places = nn.Embedding(4 * PLACES, _EMBEDDING)
        nn.init.normal_(self.places.weight, std=0.4)
        inputs = 3 * _EMBEDDING + CANDIDATES * (FITS + 4)
        self.lstm = nn.LSTM(inputs, hidden, batch_first=True)
        self.out = nn.Linear(hidden + inputs, _HEAD)
        self.dropout = nn.Dropout(dropout)

    def forward(
        self, candidates: Tensor, fits: Tensor, places: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        # candidates (batch, steps, CANDIDATES, FIELDS); state (2, 1, batch, hidden)
        rows = self.fields(candidates[:, :, [0, BEST_GUITAR]]).sum(3).flatten(2)
        place = self.places(places + torch.arange(4, device=places.device) * PLACES).sum(2)
        actions = candidates[..., [GUITAR, BASS]]
        flags = torch.cat([(actions > 0).float(), (actions == STRIKE).float(), fits / 32], 3)
        inputs = torch.cat([self.dropout(rows), place, flags.flatten(2)], 2).float()
        with torch.autocast("cuda", enabled=False):  # cuDNN would take it down to float16
            read, after = self.lstm(inputs, None if state is None else (state[0], state[1]))
        return self.out(torch.cat([self.dropout(read), inputs], 2)), torch.stack(after)


class Head(nn.Module):
    """The logits of some fields of rows, each from the fields before it alone."""

    classes: Tensor
    closed: Tensor
    earlier: Tensor
    own: Tensor

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.fields = _Fields()
        self.which = nn.Embedding(FIELDS, _HEAD)
        self.so_far = nn.Linear(2 * _EMBEDDING + 3 * CANDIDATES, _HEAD)
        self.mix = nn.Sequential(nn.GELU(), nn.Dropout(dropout), nn.Linear(_HEAD, _HEAD), nn.GELU())
        self.out = nn.Linear(_HEAD, VALUES + CANDIDATES + 2 * _LEAP + 1 + 12)
        closed = torch.zeros(FIELDS, VALUES)
        closed[[GUITAR, BASS], STRIKE + 1 :] = -1e4
        earlier = torch.ones(FIELDS, FIELDS).tril(-1)
        own = earlier.clone()
        own[BASS:, :BASS] = 0
        classes = (torch.arange(12)[:, None] + torch.arange(VALUES)) % 12
        tables = {"classes": classes, "closed": closed, "earlier": earlier, "own": own}
        for name, buffer in tables.items():
            self.register_buffer(name, buffer, persistent=False)

    def forward(self, read: Tensor, candidates: Tensor, rows: Tensor, asked: Tensor) -> Tensor:
        # read (rows, _HEAD); candidates (rows, CANDIDATES, FIELDS); rows (rows, FIELDS);
        # asked (choices), each a row's index times FIELDS plus a field
        step, field = asked // FIELDS, asked % FIELDS
        proposed = candidates.transpose(1, 2).flatten(0, 1)[asked]  # (choices, CANDIDATES)
        differs = (candidates != rows[:, None]).transpose(1, 2).float()
        last = proposed[:, :1]
        so_far = [
            (self.earlier @ self.fields(rows)).flatten(0, 1).index_select(0, asked),
            self.fields(last[:, 0], field),
            ((self.earlier @ differs).flatten(0, 1)[asked] == 0).float(),
            ((self.own @ differs).flatten(0, 1)[asked] == 0).float(),
            (proposed == last).float(),
        ]
        given = read.index_select(0, step) + self.which(field) + self.so_far(torch.cat(so_far, 1))
        outputs = self.out(self.mix(given)).float()
        plain, gates, leaps, degrees = outputs.split([VALUES, CANDIDATES, 2 * _LEAP + 1, 12], 1)
        # An interval is also scored by the pitch class it reaches, and the bass against the root.
        reached = rows[:, ROOT:BASS].cumsum(1)
        nothing = reached[:, :1] * 0
        base = torch.cat([nothing, nothing, reached[:, :-1], nothing, 132 - reached[:, :1]], 1)
        degree = degrees.gather(1, self.classes[base.flatten()[asked] % 12])
        value = torch.arange(VALUES, device=rows.device)
        leap = leaps.gather(1, (value - last).clamp(-_LEAP, _LEAP) + _LEAP)
        logits: Tensor = plain + leap + degree + self.closed[field]
        return logits.scatter_add(1, proposed, 2 * gates)


class PointerNetwork(nn.Module):
    """`Body` and `Head` together, for training."""

    def __init__(self, hidden: int, dropout: float) -> None:
        super().__init__()
        self.body, self.head = Body(hidden, dropout), Head(dropout / 2)

    def loss(
        self, candidates: Tensor, fits: Tensor, places: Tensor, fields: Tensor, choice_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The nats of the `choice_mask` fields, and the count of rows that have any."""
        candidates, rows = candidates.long(), fields.long().flatten(0, 1)
        read = self.body(candidates, fits.float(), places.long())[0]
        asked = choice_mask.flatten().nonzero()[:, 0]
        logits = self.head(read.flatten(0, 1), candidates.flatten(0, 1), rows, asked)
        nats = functional.cross_entropy(logits, rows.flatten()[asked], reduction="sum")
        return nats, choice_mask[..., GUITAR].sum()
