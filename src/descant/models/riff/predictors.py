"""The pointer network and the word network on ONNX Runtime, behind one interface."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import cached_property

import numpy as np

from descant.encodings.steps import Array
from descant.models.model_file import Content
from descant.models.neural.runtime import Session, log_softmax
from descant.models.riff.copy_candidates import copy_features
from descant.models.riff.fields import FIELDS, HOLD, PARTS, VALUES, RiffSequence, choice_mask
from descant.models.riff.options import PRESETS
from descant.models.riff.vocabulary import ESCAPE, Vocabulary

FieldPredictor = Callable[[Array, int], Array]
"""From a row whose earlier fields are filled in, and a field, to that field's log weights."""
_BLOCK = 1024  # steps in one call, which bounds memory


class RowPredictor(ABC):
    """A network that reads a sequence step by step."""

    start: Array
    """The state before the first step."""

    @abstractmethod
    def advance(
        self, sequence: RiffSequence, first: int, state: Array
    ) -> tuple[FieldPredictor, Array]:
        """Read on from the `state` before step `first`, to predict the last row of `sequence`."""

    @abstractmethod
    def negative_log_likelihood(self, sequence: RiffSequence) -> Iterator[Array]:
        """The nats of each row, some rows at a time."""


class PointerPredictor(RowPredictor):
    """The default network."""

    def __init__(self, content: Content) -> None:
        self.graphs = content.graphs["body"], content.graphs["head"]
        self.start = np.zeros((2, 1, 1, int(content.settings["hidden"])), np.float32)

    @cached_property
    def sessions(self) -> tuple[Session, ...]:
        return tuple(map(Session, self.graphs))

    def _read(self, sequence: RiffSequence, first: int, state: Array) -> tuple[Array, Array, Array]:
        features = copy_features(sequence, first)
        candidates = features.candidates.astype(np.int64)
        read, state = self.sessions[0](
            echoes=candidates[None],
            fits=features.fits[None].astype(np.float32),
            places=features.places[None].astype(np.int64),
            state=state,
        )
        return read[0], candidates, state

    def advance(
        self, sequence: RiffSequence, first: int, state: Array
    ) -> tuple[FieldPredictor, Array]:
        read, candidates, state = self._read(sequence, first, state)

        def predict_field(row: Array, field: int) -> Array:
            rows, asked = row[None].astype(np.int64), np.array([field], np.int64)
            (logits,) = self.sessions[1](
                read=read[-1:], echoes=candidates[-1:], rows=rows, asked=asked
            )
            return log_softmax(logits[0])

        return predict_field, state

    def negative_log_likelihood(self, sequence: RiffSequence) -> Iterator[Array]:
        state = self.start
        for first in range(0, len(sequence), _BLOCK):
            end = first + _BLOCK
            so_far = RiffSequence(sequence.fields[:end], sequence.places[:end], sequence.condition)
            read, candidates, state = self._read(so_far, first, state)
            rows = sequence.fields[first:end].astype(np.int64)
            asked = np.flatnonzero(choice_mask(rows))
            (logits,) = self.sessions[1](read=read, echoes=candidates, rows=rows, asked=asked)
            logs = log_softmax(logits)[np.arange(len(asked)), rows.ravel()[asked]]
            yield np.bincount(asked // FIELDS, -logs)


class WordPredictor(RowPredictor):
    """A preset's network."""

    def __init__(self, content: Content) -> None:
        layers = PRESETS[content.settings["preset"]].layers
        self.graph, self.words = content.graphs["words"], Vocabulary.restore(content.arrays)
        self.start = np.zeros((len(layers), 2, 1, 1, layers[0]), np.float32)

    @cached_property
    def session(self) -> Session:
        return Session(self.graph)

    def _read(
        self, sequence: RiffSequence, first: int, end: int, state: Array
    ) -> tuple[Array, Array]:
        before = self.words.ids(sequence.fields[max(first - 1, 0) : end - 1])
        before = before if first else np.append(ESCAPE, before)
        logits, state = self.session(words=before[None], state=state)
        return log_softmax(logits[0]), state

    def advance(
        self, sequence: RiffSequence, first: int, state: Array
    ) -> tuple[FieldPredictor, Array]:
        logs, state = self._read(sequence, first, len(sequence), state)
        words, weights = self.words.fields, np.exp(logs[-1, 1:], dtype=np.float64)
        last = sequence.fields[-2] if len(sequence) > 1 else 0 * sequence.fields[0]
        for part in PARTS:  # only what sounds can be held
            same = (words[:, part] == last[part])[:, 1:].all(1)
            weights *= (words[:, part.start] != HOLD) | same

        def predict_field(row: Array, field: int) -> Array:
            # The words that start as `row` does share the choice; spelling is the last resort.
            fits = (words[:, :field] == row[:field])[:, choice_mask(row)[:field]].all(1)
            shares: Array = np.bincount(words[fits, field], weights[fits], VALUES)
            shares = shares + 1e-7 * self.words.field_probabilities(last, row, field)
            return np.asarray(np.log(shares / shares.sum()))

        return predict_field, state

    def negative_log_likelihood(self, sequence: RiffSequence) -> Iterator[Array]:
        ids, spelled, state = (
            self.words.ids(sequence.fields),
            self.words.escape_cost(sequence.fields),
            self.start,
        )
        for first in range(0, len(sequence), _BLOCK):
            end = min(first + _BLOCK, len(sequence))
            logs, state = self._read(sequence, first, end, state)
            yield spelled[first:end] - logs[np.arange(end - first), ids[first:end]]
