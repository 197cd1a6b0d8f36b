"""The two kinds of network on ONNX Runtime, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from descant.encodings.steps import Array
from descant.models.model_file import Content
from descant.models.neural.runtime import Session, log_softmax
from descant.models.riff.echoes import cues_of
from descant.models.riff.options import PRESETS
from descant.models.riff.takes import FIELDS, HOLD, PARTS, VALUES, Take, chosen
from descant.models.riff.words import ESCAPE, Words

Speller = Callable[[Array, int], Array]
"""From a row whose earlier fields are filled in, and a field, to that field's log weights."""
_STRETCH = 1024  # steps in one call, which bounds memory


class Reader(ABC):
    """A network that reads a take step by step."""

    start: Array
    """The state before the first step."""

    @abstractmethod
    def advance(self, take: Take, first: int, state: Array) -> tuple[Speller, Array]:
        """Read on from the `state` before step `first`, to spell the last row of `take`."""

    @abstractmethod
    def surprise(self, take: Take) -> Iterator[Array]:
        """The nats of each row, some rows at a time."""


class EchoReader(Reader):
    """The default network."""

    def __init__(self, content: Content) -> None:
        self.graphs = content.graphs["body"], content.graphs["head"]
        self.start = np.zeros((2, 1, 1, int(content.settings["hidden"])), np.float32)

    @cached_property
    def sessions(self) -> tuple[Session, ...]:
        return tuple(map(Session, self.graphs))

    def _read(self, take: Take, first: int, state: Array) -> tuple[Array, Array, Array]:
        cues = cues_of(take, first)
        echoes = cues.echoes.astype(np.int64)
        read, state = self.sessions[0](
            echoes=echoes[None],
            fits=cues.fits[None].astype(np.float32),
            places=cues.places[None].astype(np.int64),
            state=state,
        )
        return read[0], echoes, state

    def advance(self, take: Take, first: int, state: Array) -> tuple[Speller, Array]:
        read, echoes, state = self._read(take, first, state)

        def speller(row: Array, field: int) -> Array:
            rows, asked = row[None].astype(np.int64), np.array([field], np.int64)
            (logits,) = self.sessions[1](read=read[-1:], echoes=echoes[-1:], rows=rows, asked=asked)
            return log_softmax(logits[0])

        return speller, state

    def surprise(self, take: Take) -> Iterator[Array]:
        state = self.start
        for first in range(0, len(take), _STRETCH):
            end = first + _STRETCH
            so_far = Take(take.fields[:end], take.places[:end], take.mood)
            read, echoes, state = self._read(so_far, first, state)
            rows = take.fields[first:end].astype(np.int64)
            asked = np.flatnonzero(chosen(rows))
            (logits,) = self.sessions[1](read=read, echoes=echoes, rows=rows, asked=asked)
            logs = log_softmax(logits)[np.arange(len(asked)), rows.ravel()[asked]]
            yield np.bincount(asked // FIELDS, -logs)


class WordReader(Reader):
    """A preset's network."""

    def __init__(self, content: Content) -> None:
        layers = PRESETS[content.settings["preset"]].layers
        self.graph, self.words = content.graphs["words"], Words.restore(content.arrays)
        self.start = np.zeros((len(layers), 2, 1, 1, layers[0]), np.float32)

    @cached_property
    def session(self) -> Session:
        return Session(self.graph)

    def _read(self, take: Take, first: int, end: int, state: Array) -> tuple[Array, Array]:
        before = self.words.ids(take.fields[max(first - 1, 0) : end - 1])
        before = before if first else np.append(ESCAPE, before)
        logits, state = self.session(words=before[None], state=state)
        return log_softmax(logits[0]), state

    def advance(self, take: Take, first: int, state: Array) -> tuple[Speller, Array]:
        logs, state = self._read(take, first, len(take), state)
        words, weights = self.words.fields, np.exp(logs[-1, 1:], dtype=np.float64)
        last = take.fields[-2] if len(take) > 1 else 0 * take.fields[0]
        for part in PARTS:  # only what sounds can be held
            same = (words[:, part] == last[part])[:, 1:].all(1)
            weights *= (words[:, part.start] != HOLD) | same

        def speller(row: Array, field: int) -> Array:
            # The words that start as `row` does share the choice; spelling is the last resort.
            fits = (words[:, :field] == row[:field])[:, chosen(row)[:field]].all(1)
            shares: Array = np.bincount(words[fits, field], weights[fits], VALUES)
            shares = shares + 1e-7 * self.words.next_letter(last, row, field)
            return np.asarray(np.log(shares / shares.sum()))

        return speller, state

    def surprise(self, take: Take) -> Iterator[Array]:
        ids, spelled, state = (
            self.words.ids(take.fields),
            self.words.spelled(take.fields),
            self.start,
        )
        for first in range(0, len(take), _STRETCH):
            end = min(first + _STRETCH, len(take))
            logs, state = self._read(take, first, end, state)
            yield spelled[first:end] - logs[np.arange(end - first), ids[first:end]]
