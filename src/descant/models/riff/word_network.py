"""The presets' network: an LSTM language model whose words are whole rows."""

import math
from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

_DROPOUT = 0.2
_SAMPLE = 64
IGNORED = -1


def _recurrence(gates: Tensor, weights: Tensor) -> tuple[Tensor, tuple[Tensor, Tensor]]:
    """An LSTM from rest, on its gates' inputs. On a CPU it is far quicker than `nn.LSTM`, which
    can take them only by way of an identity matrix.
    """
    if torch.is_autocast_enabled("cpu"):
        gates, weights = gates.bfloat16(), weights.bfloat16()
    output = cell = gates.new_zeros(len(gates), weights.shape[1])
    outputs = []
    for step in gates.unbind(1):
        input_gate, forget_gate, cell_input, output_gate = torch.addmm(
            step, output, weights.T
        ).chunk(4, 1)
        cell = torch.addcmul(forget_gate.sigmoid() * cell, input_gate.sigmoid(), cell_input.tanh())
        output = output_gate.sigmoid() * cell.tanh()
        outputs.append(output)
    return torch.stack(outputs, 1), (output[None], cell[None])


class WordNetwork(nn.Module):
    """It has the weights of an LSTM on one-hot words, with one bias a gate, but no one-hot input.

    >>> sum(weight.numel() for weight in WordNetwork(2344, (128, 128)).parameters())
    1700136
    """

    def __init__(self, words: int, layers: Sequence[int]) -> None:
        super().__init__()
        gates = 4 * layers[0]
        # A one-hot word times the input weights is a row of them, so they are looked up, and the
        # first layer takes its gates' inputs as they come.
        self.inputs = nn.Embedding(words, gates)
        nn.init.normal_(self.inputs.weight, std=0.5)
        self.bias = nn.Parameter(torch.zeros(gates))
        first = nn.LSTM(gates, layers[0], bias=False, batch_first=True)
        del first.weight_ih_l0
        first.register_buffer("weight_ih_l0", torch.eye(gates), persistent=False)
        # PyTorch has two biases a gate, so the later layers get theirs from an input that is 1.
        rest = [nn.LSTM(a + 1, b, bias=False, batch_first=True) for a, b in pairwise(layers)]
        self.layers = nn.ModuleList([first, *rest])
        self.dropout = nn.Dropout(_DROPOUT)
        self.out = nn.Linear(layers[-1], words)

    def read(self, gates: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The last layer's outputs for the first one's gate inputs, and the state after them."""
        # gates (batch, steps, 4 * units); state (layers, 2, 1, batch, units)
        read, states = gates + self.bias, []
        for index, layer in enumerate(self.layers):
            if index:
                read = functional.pad(read, (0, 1), value=1.0)
            if self.training and read.is_cpu and state is None and not index:
                read, after = _recurrence(read, self.get_parameter("layers.0.weight_hh_l0"))
            else:
                with torch.autocast("cuda", enabled=False):  # cuDNN would take it down to float16
                    read, after = layer(
                        read, None if state is None else tuple(state[index].unbind())
                    )
            read = self.dropout(read)
            states.append(torch.stack(after))
        return read, torch.stack(states)

    def forward(self, words: Tensor, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The logits of the word after each of `words` (batch, steps), and the state."""
        read, after = self.read(self.inputs(words), state)
        return self.out(read), after

    def loss(self, words: Tensor, following: Tensor, spelling: Tensor) -> tuple[Tensor, Tensor]:
        """The nats of the word after every word of the windows, with those of `spelling` it."""
        read, targets = self.read(self.inputs(words))[0].flatten(0, 1), following.flatten()
        count = (targets != IGNORED).sum()
        if self.training:
            logits, targets = self._sampled(read, targets)
        else:
            logits = self.out(read)
        with torch.autocast(read.device.type, enabled=False):  # a copy in 32 bits doubles the cost
            logs = functional.log_softmax(logits, 1).gather(1, targets.clamp(min=0)[:, None])
        return spelling.sum() - (logs[:, 0].float() * (targets != IGNORED)).sum(), count

    def _sampled(self, read: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of the batch's own words, and of a sample that stands in for all the others.

        Most words are in no given batch, and the whole softmax would be most of a step's work.
        """
        own = torch.zeros(len(self.out.bias), dtype=torch.bool, device=read.device)
        own[targets.clamp(min=0)] = True
        mine, others = own.nonzero()[:, 0], (~own).nonzero()[:, 0]
        size = min(_SAMPLE + -len(mine) % _SAMPLE, len(others))  # few shapes, which are cached
        words = torch.cat([mine, others[torch.randperm(len(others), device=read.device)[:size]]])
        bias = self.out.bias[words] + ~own[words] * math.log(max(len(others), 1) / max(size, 1))
        logits = functional.linear(read, self.out.weight.index_select(0, words), bias)
        return logits, torch.where(targets == IGNORED, IGNORED, own.cumsum(0)[targets] - 1)
