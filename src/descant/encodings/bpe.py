"""Byte-pair encoding: frequent runs of another encoding's tokens become tokens of their own."""

import json
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from descant import encodings, files, limits, progress
from descant.encodings import store
from descant.encodings.base import Decoded, Encoding
from descant.encodings.metadata import Metadata
from descant.encodings.options import Merges
from descant.encodings.steps import Array, Groups, check_tokens, spread
from descant.encodings.tokens import EventEncoding, TokenEncoding
from descant.errors import DescantError, require
from descant.files import StrPath
from descant.options import checked, flag
from descant.score import Ints, Score
from descant.text import listing

_FIRST_CODE_POINT = (
    0x10000  # an id is a character to the tokenizers library; from here none is special
)
_CHUNK_LENGTH = 512  # the library is slow to learn from long words


def _as_characters(ids: Ints) -> str:
    return (ids + _FIRST_CODE_POINT).astype("<u4").tobytes().decode("utf-32-le")


def _require_token_encoding(encoding: Encoding) -> TokenEncoding:
    if not isinstance(encoding, TokenEncoding) or isinstance(encoding, BytePairs):
        names = [n for n in encodings.ENCODINGS if issubclass(encodings.class_of(n), TokenEncoding)]
        raise DescantError(
            f"byte pairs are learned over plain tokens, which {encoding.name} has not. "
            f"Give {listing(names, 'or')}."
        )
    return encoding


class BytePairs(EventEncoding):
    """The stream of `plain`, shortened by `merges`: pairs of ids, of which each makes the next id.

    A pair that spells the same run as an earlier one makes no new id.
    """

    def __init__(self, plain: Encoding, merges: Iterable[Sequence[int]]) -> None:
        self.plain = _require_token_encoding(plain)
        self.merges = [(int(left), int(right)) for left, right in merges]
        if len(self.merges) > limits.BYTE_PAIRS:
            raise DescantError(f"it has more than {limits.BYTE_PAIRS:,} byte pairs. Learn fewer.")
        self.runs = list(_as_characters(np.arange(self.plain.stream_size)))
        known = set(self.runs)
        for left, right in self.merges:
            run = self.runs[left] + self.runs[right]
            if min(left, right) < 0 or len(run) > limits.BYTE_PAIR_TOKENS:
                raise ValueError(f"{left} and {right} are no pair")
            if run not in known:
                known.add(run)
                self.runs.append(run)
        self.holds, self.in_seconds = plain.holds, plain.in_seconds
        super().__init__(plain.name, plain.options)

    def words(self) -> Sequence[Sequence[str]]:
        plain = self.plain.stream_vocabulary
        return [["+".join(plain[ord(c) - _FIRST_CODE_POINT] for c in run) for run in self.runs]]

    def describe(self) -> dict[str, Any]:
        return self.plain.describe() | {"merges": self.merges}

    def save(self, path: StrPath) -> None:
        """Write a `.json` file, for `encoding(name, bpe=path)`."""
        files.write_bytes(path, store.as_json({"encoding": self.describe()}).encode())
        progress.wrote(path)

    def metadata(self, score: Score, groups: Groups) -> Metadata:
        return self.plain.metadata(score, groups)

    @cached_property
    def _model(self) -> Any:
        tokenizers = require("tokenizers", "train", "Byte-pair encoding")
        pairs = [(self.runs[left], self.runs[right]) for left, right in self.merges]
        vocabulary = {run: index for index, run in enumerate(self.runs)}
        return tokenizers.Tokenizer(tokenizers.models.BPE(vocabulary, pairs))

    @cached_property
    def _expansions(self) -> tuple[Ints, Ints, Ints]:
        """All runs as one array of plain ids, and where each starts and how long it is."""
        letters = np.frombuffer("".join(self.runs).encode("utf-32-le"), "<u4").astype(np.int64)
        sizes = np.array([len(run) for run in self.runs])
        return letters - _FIRST_CODE_POINT, sizes.cumsum() - sizes, sizes

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        array, groups = self.plain.to_array(score)
        ids = self._model.encode(_as_characters(self.plain.to_stream(array))).ids
        return np.array(ids, np.int32), groups

    def expand(self, ids: Ints) -> Ints:
        """The plain stream that `ids` stand for."""
        letters, starts, sizes = self._expansions
        check_tokens(int(sizes[ids].sum()))
        return letters[spread(starts[ids], sizes[ids])]

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        plain, misplaced = self.plain.from_stream(self.expand(array))
        score, skipped = self.plain.to_score(plain, metadata)
        return Decoded(score, misplaced + skipped)


def learn(encoding: Encoding, scores: Iterable[Score], merges: int) -> BytePairs:
    """Learn up to `merges` byte pairs over `encoding` from `scores`."""
    plain, merges = _require_token_encoding(encoding), checked("learn_bpe", Merges, merges)
    tokenizers = require("tokenizers", "train", "Byte-pair encoding")
    texts = [_as_characters(plain.stream(score)) for score in scores]
    runs = list(_as_characters(np.arange(plain.stream_size)))
    trainer = tokenizers.trainers.BpeTrainer(
        vocab_size=len(runs) + merges,
        min_frequency=2,
        initial_alphabet=runs,
        max_token_length=limits.BYTE_PAIR_TOKENS,
        show_progress=False,
    )
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE())
    stretches = (
        text[at : at + _CHUNK_LENGTH] for text in texts for at in range(0, len(text), _CHUNK_LENGTH)
    )
    tokenizer.train_from_iterator(stretches, trainer)
    ids, pairs = {run: index for index, run in enumerate(runs)}, []
    for left, right in json.loads(tokenizer.to_str())["model"]["merges"]:
        pairs.append((ids[left], ids[right]))
        ids.setdefault(left + right, len(ids))
    return BytePairs(plain, pairs)


def load(path: StrPath, name: str | None = None, options: dict[str, Any] | None = None) -> Encoding:
    """The byte pairs in a file. A `name` and `options`, if given, must be those they are over."""
    data = files.read_bytes(path)
    with store.blamed(path, "a file of byte pairs"):
        loaded = encodings.restore(store.from_json(data)["encoding"])
        if not isinstance(loaded, BytePairs):
            raise ValueError("it has no merges")
    check_agrees(loaded, path, name, options or {})
    return loaded


def check_agrees(
    stored: Encoding, path: StrPath, name: str | None, options: dict[str, Any]
) -> None:
    """Refuse a `name` or `options` that contradict the encoding that the file at `path` has."""
    if name is not None and name.strip().lower() != stored.name:
        raise DescantError(f"{path} is for {stored.name}, not {name}. Give --as {stored.name}.")
    for option, value in options.items():
        if value is not None and value != getattr(stored.options, option, None):
            raise DescantError(f"{path} was not made with {flag(option)} {value}. Leave it out.")
