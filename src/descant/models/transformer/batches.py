"""Training batches of random examples, built in worker processes when there is a GPU."""

import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader, Dataset

from descant.encodings.tokens import TokenEncoding
from descant.errors import DescantError
from descant.models.transformer.examples import is_band, random_example
from descant.models.transformer.feature_builder import EventRows
from descant.models.transformer.features import CONTEXT
from descant.models.transformer.quantized import QuantizedScore
from descant.models.transformer.token_streams import marked
from descant.score import Floats, Score, transpose


def batch_of(examples: Sequence[EventRows]) -> list[torch.Tensor]:
    """Stack `examples`, truncated to the context and padded with rows that have no target."""
    length = min(-(-max(len(each.labels) for each in examples) // 64) * 64, CONTEXT)
    batch = []
    for columns in zip(*examples, strict=True):
        kind = np.float32 if columns[0].dtype.kind == "f" else np.int16
        table = np.zeros((len(columns), length, *columns[0].shape[1:]), kind)
        for row, column in zip(table, columns, strict=True):
            row[: len(column)] = column[:length]
        batch.append(torch.from_numpy(table))
    return batch


def sampling_weights(corpus: Sequence[QuantizedScore], band_weight: float) -> Floats:
    """Each piece's probability: by the square root of its notes, so long works do not dominate."""
    weights = np.array([s.note_count**0.5 * (band_weight if is_band(s) else 1) for s in corpus])
    return np.asarray(weights / weights.sum())


class Batches(Dataset[list[torch.Tensor]]):
    """A batch of random examples for each seed."""

    def __init__(self, corpus: Sequence[QuantizedScore], band_weight: float, size: int) -> None:
        self.corpus, self.sampling_weights, self.size = (
            corpus,
            sampling_weights(corpus, band_weight),
            size,
        )

    def __getitem__(self, seed: int) -> list[torch.Tensor]:
        rng = np.random.default_rng(seed)
        chosen = rng.choice(len(self.corpus), self.size, p=self.sampling_weights)
        return batch_of([random_example(self.corpus[index], rng) for index in chosen])


class TokenBatches(Dataset[list[torch.Tensor]]):
    """For each seed, transposed token windows of the pieces that `plain` would sample."""

    def __init__(self, plain: Batches, scores: Sequence[Score], encoding: TokenEncoding) -> None:
        self.plain, self.scores, self.encoding = plain, scores, encoding

    def __getitem__(self, seed: int) -> list[torch.Tensor]:
        rng, size = np.random.default_rng(seed), self.plain.size
        ids, answers = np.zeros((size, CONTEXT), np.int64), np.full((size, CONTEXT), -1)
        notes = np.zeros(size, np.float32)
        for row, index in enumerate(
            rng.choice(len(self.scores), size, p=self.plain.sampling_weights)
        ):
            score = self.scores[index]
            try:
                stream = marked(self.encoding, transpose(score, int(rng.integers(-5, 7))))
            except DescantError:  # the new key leaves the range of MIDI or of the encoding
                stream = marked(self.encoding, score)
            first = max(int(rng.integers(-CONTEXT // 4, max(len(stream) - CONTEXT // 2, 1))), 0)
            taken = stream[first : first + CONTEXT + 1]
            ids[row, : len(taken) - 1], answers[row, : len(taken) - 1] = taken[:-1], taken[1:]
            notes[row] = score.note_count * (len(taken) - 1) / (len(stream) - 1)
        return [torch.from_numpy(each) for each in (ids, answers, notes)]


class BatchLoader:
    """The training loop's source of batches. With `ahead`, worker processes prefetch them.

    The batches depend on the random generator alone, however many processes there are.
    """

    def __init__(self, batches: Dataset[list[torch.Tensor]], *, ahead: bool) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 0
        workers = min(cores - 1, 12) if ahead and cores else 0
        self.loader = DataLoader(
            batches,
            batch_size=None,
            sampler=self,
            num_workers=workers,
            persistent_workers=workers > 0,
            multiprocessing_context="fork" if workers else None,
            pin_memory=ahead,
        )
        self.rng: np.random.Generator | None = None
        self.stream: Iterator[Any] = iter(())

    def __iter__(self) -> Iterator[int]:
        while self.rng:
            yield int(self.rng.integers(2**62))

    def __call__(self, rng: np.random.Generator) -> Any:
        if rng is not self.rng:
            self.rng = rng
            self.stream = iter(self.loader)
        return next(self.stream)
