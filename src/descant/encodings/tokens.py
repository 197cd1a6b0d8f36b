"""Token encodings, in which every number is the id of a token."""

import re
from abc import abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from descant.encodings.base import Encoding, as_numpy, as_one_hot, check_is_score
from descant.encodings.steps import Array, check_tokens
from descant.errors import DescantError
from descant.score import Ints, Score, parse_pitch, pitch_name

PITCHES = tuple(pitch_name(pitch) for pitch in range(128))
PAD, BOS, EOS = SPECIAL_TOKENS = ("<pad>", "<bos>", "<eos>")


class Lane(NamedTuple):
    """The tokens of a row or column, of which the first has the number `lowest`."""

    words: Sequence[str]
    lowest: int = 0
    blank: int = 0
    """The index of the token that replaces an unknown one."""


class TokenEncoding(Encoding):
    """An array of ids. Its rows or columns may each have tokens of their own."""

    dtype: type = np.int64
    """What `to_score` works on."""
    lane_axis = -1
    """Where there are several lanes, the axis (from the end) that runs across them."""

    @property
    @abstractmethod
    def lanes(self) -> Sequence[Lane]:
        """The tokens for the whole array, or for each place along `lane_axis`."""

    @cached_property
    def vocabulary(self) -> Sequence[str]:
        """Every token. Where the array is one stream, a token's index here is its id."""
        return tuple(dict.fromkeys(word for lane in self.lanes for word in lane.words))

    @cached_property
    def _index(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.vocabulary)}

    @cached_property
    def _lowered(self) -> dict[str, int]:
        return {word.lower(): index for word, index in self._index.items()}

    @cached_property
    def _ids(self) -> list[Ints]:
        """For each lane, the index in the vocabulary of each of its tokens."""
        return [np.array([self._index[word] for word in lane.words]) for lane in self.lanes]

    def _split(self, array: Array) -> Any:
        """Views of the lanes of `array`."""
        return np.moveaxis(array, self.lane_axis, 0) if len(self.lanes) > 1 else [array]

    def checked(self, array: Array) -> Array:
        over_vocabulary = array.ndim > len(self.axes) and array.shape[-1] == len(self.vocabulary)
        if over_vocabulary and _holds_scores(array):
            return self._argmax_by_lane(self.shaped(array[..., 0]).shape, array)
        array = self.shaped(array)
        for lane, values in zip(self.lanes, self._split(array), strict=True):
            low, high = lane.lowest, lane.lowest + len(lane.words) - 1
            inside = not values.size or (  # for a short array, this is quicker than min and max
                low <= values.item(values.argmin()) and values.item(values.argmax()) <= high
            )
            if not inside or (array.dtype.kind == "f" and (values % 1).any()):
                first = values[(values < low) | (values > high) | (values != values.round())][0]
                raise DescantError(
                    f"{self.name} takes whole numbers from {low} to {high} where this array has "
                    f"{first:.12g}. Decode with the encoding and options that made it."
                )
        return array.astype(self.dtype, copy=False)

    def _argmax_by_lane(self, shape: tuple[int, ...], weights: Array) -> Array:
        weights, array = weights.reshape(*shape, weights.shape[-1]), np.zeros(shape, np.int64)
        rows = np.moveaxis(weights, self.lane_axis - 1, 0) if len(self.lanes) > 1 else [weights]
        for lane, ids, row, out in zip(
            self.lanes, self._ids, rows, self._split(array), strict=True
        ):
            out[...] = row[..., ids].argmax(-1) + lane.lowest
        return array

    def word_ids(self, array: Array) -> Ints:
        """For each number of a checked array, its token's index in the vocabulary."""
        result = np.empty(array.shape, np.int64)
        lanes = zip(self.lanes, self._ids, self._split(array), self._split(result), strict=True)
        for lane, ids, values, out in lanes:
            out[...] = ids[values - lane.lowest]
        return result

    def from_word_ids(self, ids: Ints) -> tuple[Array, int]:
        """The array of `word_ids`, and how many of them are -1 or in a lane not their own."""
        ids = self.shaped(ids)
        array, unknown = np.empty(ids.shape, np.int64), 0
        lanes = zip(self.lanes, self._ids, self._split(ids), self._split(array), strict=True)
        for lane, own, given, out in lanes:
            values = np.full(len(self.vocabulary) + 1, -1)
            values[own] = np.arange(len(own))
            found = values[given]
            unknown += int((found < 0).sum())
            out[...] = np.where(found < 0, lane.blank, found) + lane.lowest
        return array, unknown

    def tokens(self, data: ArrayLike) -> Array:
        return np.array(self.vocabulary, object)[self.word_ids(self.as_array(data)[0])]

    def from_tokens(self, words: Array) -> tuple[Array, int]:
        given = words.ravel().tolist()
        places = {word: self.token_id(word) for word in set(given)}
        if places and max(places.values()) < 0:
            raise DescantError(
                f'none of the words, such as "{given[0][:40]}", is one of {self.name}. '
                "Decode with the encoding and options that made them."
            )
        ids = np.array([places[word] for word in given], np.int64)
        return self.from_word_ids(ids.reshape(words.shape))

    def token_id(self, word: str) -> int:
        """The id of `word`, in any case and spelling of pitch, or -1."""
        if word in self._index:
            return self._index[word]
        if pitch := re.search(r"[a-g][#b♯♭]{1,2}-?[0-9]$", word, re.IGNORECASE):
            with suppress(DescantError):
                word = word[: pitch.start()] + PITCHES[parse_pitch(pitch[0].capitalize())]
        return self._lowered.get(word.lower(), -1)

    def one_hot(self, data: ArrayLike) -> Array:
        """The array with a last axis that runs over the vocabulary."""
        return as_one_hot(self.word_ids(self.as_array(data)[0]), len(self.vocabulary))

    @property
    def stream_size(self) -> int:
        """How many ids a stream draws on. The special tokens come after them."""
        return len(self.vocabulary)

    @cached_property
    def stream_vocabulary(self) -> Sequence[str]:
        """The token of each id of a stream, with the special tokens: a language model's."""
        row_end = ("|",) * (self.stream_size - len(self.vocabulary))
        return (*self.vocabulary, *row_end, *SPECIAL_TOKENS)

    @property
    def pad_id(self) -> int:
        """The id of the padding token."""
        return self.stream_size + SPECIAL_TOKENS.index(PAD)

    @property
    def bos_id(self) -> int:
        """The id of the token that starts a sequence."""
        return self.stream_size + SPECIAL_TOKENS.index(BOS)

    @property
    def eos_id(self) -> int:
        """The id of the token that ends a sequence."""
        return self.stream_size + SPECIAL_TOKENS.index(EOS)

    def stream(self, score: Score, *, special_tokens: bool = False) -> Ints:
        """`score` as one sequence of ids, with `special_tokens` between `bos_id` and `eos_id`."""
        check_is_score(score)
        ids = self.to_stream(self.to_array(score)[0])
        return self.with_special_tokens(ids) if special_tokens else ids

    def with_special_tokens(self, ids: Ints) -> Ints:
        """A stream between `bos_id` and `eos_id`."""
        return np.concatenate([[self.bos_id], ids, [self.eos_id]])

    def decode_stream(self, ids: ArrayLike, **options: Any) -> Score:
        """The score in a language model's ids, less the special tokens. Options as in `decode`."""
        given = np.atleast_1d(as_numpy(ids).squeeze())
        if given.ndim > 1 or not np.isin(given, np.arange(len(self.stream_vocabulary))).all():
            raise DescantError(
                f"a {self.name} stream is one sequence of whole numbers from 0 to {self.eos_id}. "
                "Decode one at a time, with the encoding and options that made it."
            )
        array, misplaced = self.from_stream(given[given < self.stream_size].astype(np.int64))
        score, skipped = self.read(array, **options)
        self.warn_of_skipped(misplaced + skipped)
        return score

    def to_stream(self, array: Array) -> Ints:
        """A checked array as one sequence: step after step, each with all its lanes."""
        return np.moveaxis(self.word_ids(array), self.lane_axis, -1).ravel()

    def from_stream(self, ids: Ints) -> tuple[Array, int]:
        """The array of a stream, and how many of its ids are out of place or left over."""
        sizes = [size if isinstance(size, int) else -1 for size in self.axes]
        sizes.append(sizes.pop(self.lane_axis))
        spare = len(ids) % abs(int(np.prod(sizes)))
        steps = np.asarray(ids, np.int64)[: len(ids) - spare].reshape(sizes)
        array, misplaced = self.from_word_ids(np.moveaxis(steps, -1, self.lane_axis))
        return array, misplaced + spare


class EventEncoding(TokenEncoding):
    """One stream of events, whose ids come in blocks: a block for each kind of event."""

    axes = ("tokens",)

    def __init__(self, name: str, options: Any) -> None:
        super().__init__(name, options)
        self.blocks = self.words()
        sizes = [len(block) for block in self.blocks]
        self.first: list[int] = np.cumsum([0, *sizes]).tolist()
        """The first id of each kind."""
        self.kinds = np.arange(len(sizes), dtype=np.uint8).repeat(sizes)
        """The kind of each id."""
        self.values = np.arange(len(self.kinds)) - np.repeat(self.first[:-1], sizes)
        """Each id's place among those of its kind."""

    @abstractmethod
    def words(self) -> Sequence[Sequence[str]]:
        """For each kind of event, its tokens."""

    @cached_property
    def lanes(self) -> Sequence[Lane]:
        return [Lane([word for block in self.blocks for word in block])]

    def checked(self, array: Array) -> Array:
        """As for any tokens, but special tokens are left out, and logits may cover them."""
        if (
            array.shape[1:]
            and array.shape[-1] == len(self.stream_vocabulary)
            and _holds_scores(array)
        ):
            array = array.argmax(-1)
        if self.fits(array.shape) or (array.shape[:-1] == (1,) and not _holds_scores(array)):
            special = (array >= self.pad_id) & (array <= self.eos_id)
            array = array[~special] if special.any() else array
        return super().checked(array)

    def from_tokens(self, words: Array) -> tuple[Array, int]:
        words = self.shaped(words)
        return super().from_tokens(words[~np.isin(words, SPECIAL_TOKENS)])

    def from_word_ids(self, ids: Ints) -> tuple[Array, int]:
        ids = self.shaped(ids)
        return ids[ids >= 0], int((ids < 0).sum())

    def shaped(self, array: Array) -> Array:
        array = super().shaped(array)
        check_tokens(len(array))
        return array

    def to_stream(self, array: Array) -> Ints:
        return np.asarray(array, np.int64)


def _holds_scores(array: Array) -> bool:
    """Whether `array` can be one-hot rows, probabilities or logits, rather than ids."""
    return not (array.dtype.kind in "iu" and array.max(initial=0) > 1)
