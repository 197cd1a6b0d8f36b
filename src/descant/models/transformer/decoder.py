"""Incremental decoding with the exported network and a key-value cache."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.models.neural.runtime import Session
from descant.models.transformer.features import CONTEXT, HEAD

_BLOCK = 64  # events read in one call: larger blocks waste work on masked attention scores
_MASK = np.triu(np.full((_BLOCK, _BLOCK), -1e9, np.float32), 1)[:, None]


class Decoder:
    """Feeds events to the network in order. Beyond its context length, the oldest are dropped."""

    def __init__(self, session: Session, layers: int) -> None:
        self.session = session
        self.cache = np.empty((2 * layers, 2 * CONTEXT, HEAD), np.float32)
        self.tables = {f"cache{index}": table for index, table in enumerate(self.cache)}
        self.length = 0

    def fork(self) -> "Decoder":
        """An independent decoder that has read the same events."""
        other = Decoder(self.session, len(self.cache) // 2)
        other.cache[:, : self.length], other.length = self.cache[:, : self.length], self.length
        return other

    def step(self, **inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        """The network's outputs for a few events."""
        count = len(inputs["clocks"])
        if self.length + count > 2 * CONTEXT:
            self.cache[:, :CONTEXT] = self.cache[:, self.length - CONTEXT : self.length]
            self.length = CONTEXT
        seen = slice(max(self.length + count - CONTEXT, 0), self.length)
        past = {name: table[seen] for name, table in self.tables.items()}
        *outputs, rows = self.session(mask=_MASK[:count, :, :count], **inputs, **past)
        self.cache[:, self.length : self.length + count] = rows.swapaxes(0, 1)
        self.length += count
        return outputs

    def read(self, **inputs: NDArray[Any]) -> list[NDArray[np.float32]]:
        """The network's outputs for any number of events."""
        blocks = [
            self.step(**{name: rows[at : at + _BLOCK] for name, rows in inputs.items()})
            for at in range(0, len(inputs["clocks"]), _BLOCK)
        ]
        return [np.concatenate(each) for each in zip(*blocks, strict=True)]
