"""The word network's vocabulary of rows, with an escape that spells unknown rows by field."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np

from descant.encodings.steps import Array
from descant.models.chain.backoff import Chain, contexts
from descant.models.riff.fields import (
    FIELDS,
    MUTE,
    PARTS,
    ROOT,
    VALUES,
    RiffSequence,
    choice_mask,
    codes,
)
from descant.score import Floats, Ints

ESCAPE = 0
"""The word that says: the next row is spelled out. It also stands before the first row."""
MOST_WORDS = 30_000
"""Rarer rows than so many are spelled, which bounds the network's size."""


def _keys(fields: Array) -> Array:
    return np.ascontiguousarray(codes(fields)).view("S16")[:, 0]


def _spelling_contexts(field: Any, before: Any, root: Any, last: Any) -> list[Any]:
    """A field is spelled given which it is, the one before it, its last value and the root."""
    return contexts([field], [before], [root * (field > ROOT)], [last])


def _spelling_events(fields: Array) -> tuple[list[Any], Ints, Ints]:
    """The contexts, values and steps of all choices in `fields`."""
    padded = np.pad(fields.astype(np.int64), [(1, 0), (1, 0)])
    step, field = choice_mask(fields).nonzero()
    columns = padded[step + 1, field], padded[step + 1, ROOT + 1], padded[step, field + 1]
    return _spelling_contexts(field, *columns), padded[step + 1, field + 1], step


class Vocabulary:
    """The distinct rows of the training songs, numbered from 1, and how to spell any other."""

    def __init__(self, fields: Array, spelling: Chain) -> None:
        if fields.dtype != np.uint8 or fields.shape[1:] != (FIELDS,) or fields.max() >= VALUES:
            raise ValueError("the words are not rows")
        self.fields, self.spelling, self.keys = fields, spelling, _keys(fields)

    @classmethod
    def of(cls, sequences: Sequence[RiffSequence]) -> Self:
        """The words of `sequences`."""
        fields = np.concatenate([sequence.fields for sequence in sequences])
        _, first, counts = np.unique(_keys(fields), return_index=True, return_counts=True)
        words = fields[first[np.sort((-counts).argsort(kind="stable")[:MOST_WORDS])]]
        for part in PARTS:
            words[words[:, part.start] == MUTE, part] = 0
        keys, values, _ = _spelling_events(fields)
        return cls(words, Chain.count(keys, values, VALUES))

    @classmethod
    def restore(cls, arrays: Mapping[str, Array]) -> Self:
        """The words that gave these `arrays`."""
        return cls(arrays["words"], Chain(arrays["spelling"], arrays["spelling_weights"], VALUES))

    @property
    def arrays(self) -> dict[str, Array]:
        """What a model file keeps."""
        chain = self.spelling
        return {"words": self.fields, "spelling": chain.pairs, "spelling_weights": chain.weights}

    def __len__(self) -> int:
        return len(self.fields) + 1

    def ids(self, fields: Array) -> Ints:
        """The word of each row, or `ESCAPE`."""
        keys = _keys(fields)
        at = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
        return np.where(self.keys[at] == keys, at + 1, ESCAPE)

    def escape_cost(self, fields: Array) -> Floats:
        """For each row, the nats of its spelling if it is no word, and otherwise 0."""
        keys, values, step = _spelling_events(fields)
        nats = np.bincount(step, self.spelling.negative_log_likelihood(keys, values), len(fields))
        return np.where(self.ids(fields) == ESCAPE, nats, 0.0)

    def field_probabilities(self, last: Array, row: Array, field: int) -> Floats:
        """The distribution of one field of a spelled `row`, which follows the row `last`."""
        values = int(row[field - 1]) if field else 0, int(row[ROOT]), int(last[field])
        return self.spelling.probabilities(_spelling_contexts(field, *values))
