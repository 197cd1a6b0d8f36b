"""What every encoding has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from descant.encodings.metadata import Metadata, TrackInfo
from descant.encodings.options import DecodeOptions, NoOptions
from descant.encodings.steps import Array, Groups, check_size
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.options import build
from descant.score import Meters, Score, Tempos, parse_instrument, parse_meter

if TYPE_CHECKING:
    from descant.encodings.loss import Loss


_UNKNOWN = Metadata()
_SEPARATORS = str.maketrans(dict.fromkeys('\ufeff,;["', " "))


class Encoded(np.ndarray[Any, np.dtype[Any]]):
    """A NumPy array with its source score. Slices, sums and pickles of it are plain arrays."""

    encoding: "Encoding"
    source: Score | None = None
    groups: Groups

    @cached_property
    def metadata(self) -> Metadata:
        """The tempo, meter and instruments of the piece, which `decode` puts back."""
        return self.encoding.metadata(self.source, self.groups) if self.source else _UNKNOWN

    @cached_property
    def loss(self) -> "Loss":
        """What the array does not keep of the piece, found by decoding it."""
        from descant.encodings.loss import measure

        return measure(self)

    @property
    def tokens(self) -> Array:
        """The array as readable tokens."""
        return self.encoding.tokens(self)

    @property
    def text(self) -> str:
        """The tokens, as a `.txt` file has them."""
        return self.encoding.to_text(self)

    def one_hot(self) -> Array:
        """The array as ones and zeros."""
        return self.encoding.one_hot(self)

    def save(self, path: StrPath) -> None:
        """Write `.npy`, `.txt`, or `.npz`, which also keeps the options and the metadata."""
        from descant.encodings.store import write

        write(self, path)

    def __array_finalize__(self, original: Any) -> None:
        if isinstance(original, Encoded) and original.shape == self.shape:  # a copy, or a cast
            self.__dict__.update({k: v for k, v in vars(original).items() if k != "loss"})

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)

    def __repr__(self) -> str:
        return repr(np.asarray(self))


class Decoded(NamedTuple):
    """A score, and how many ill-formed tokens were skipped on the way to it."""

    score: Score
    skipped: int = 0


class Encoding(ABC):
    """A representation of music as an array."""

    declaration: type = NoOptions
    """The dataclass of its options."""
    axes: tuple[str | int, ...]
    """The shape: a number where the encoding fixes a size, and otherwise what the axis counts."""
    holds: frozenset[str] = frozenset()
    """Which of velocity, tempo, meter, instruments and controllers the array has a place for."""
    in_seconds = False
    """Whether it counts time in seconds rather than beats."""

    def __init__(self, name: str, options: Any) -> None:
        self.name, self.options = name, options

    def __repr__(self) -> str:
        return f"<{self.name} encoding: {' × '.join(map(str, self.axes))}>"

    def describe(self) -> dict[str, Any]:
        """The encoding as plain values, from which `encodings.restore` makes it again."""
        return {"name": self.name, "options": asdict(self.options)}

    def encode(self, score: Score) -> Encoded:
        """`score` as an array, whose `loss` says what it does not keep."""
        check_is_score(score)
        array, groups = self.to_array(score)
        encoded = array.view(Encoded)
        encoded.encoding, encoded.source, encoded.groups = self, score, groups
        return encoded

    def decode(self, data: ArrayLike | str, **options: Any) -> Score:
        """The score in an array, nested lists, tokens or text. A warning counts what is skipped.

        The options are those of `DecodeOptions`.
        """
        score, skipped = self.read(data, **options)
        self.warn_of_skipped(skipped)
        return score

    def warn_of_skipped(self, count: int) -> None:
        """Warn that decoding skipped `count` tokens, unless that is none."""
        if count:
            warn(f"skipped {count:,} ill-formed {self.name} token{'s' * (count > 1)}.")

    def read(self, data: ArrayLike | str, **options: Any) -> Decoded:
        """Like `decode`, but it returns the count of skipped tokens and does not warn."""
        metadata = data.metadata if isinstance(data, Encoded) else _UNKNOWN
        array, unknown = self.as_array(data)
        if options:
            score, skipped = self._decode_with_options(array, metadata, options)
        else:
            score, skipped = self.to_score(array, metadata)
        return Decoded(score, int(unknown + skipped))

    def _decode_with_options(
        self, array: Array, metadata: Metadata, options: dict[str, Any]
    ) -> Decoded:
        asked = build(DecodeOptions, options, "decoding")
        if asked.dynamics and "velocity" in self.holds:
            raise DescantError(f"{self.name} has velocities of its own. Leave out --dynamics.")
        time: dict[str, Any] = {}
        if asked.tempo:
            time["tempos"] = Tempos.of((0, asked.tempo))
        if asked.meter:
            time["meters"] = Meters.of((0, *parse_meter(asked.meter)))
        score, skipped = self.to_score(array, replace(metadata, time=metadata.time.replace(**time)))
        score = score.replace(**time)
        if asked.instruments:
            score = _with_instruments(score, asked.instruments)
        if asked.dynamics:
            from descant.theory.dynamics import natural_dynamics

            score = natural_dynamics(score)
        return Decoded(score, skipped)

    def as_array(self, data: ArrayLike | str) -> tuple[Array, int]:
        """`data` as a checked array of this encoding, and how many of its tokens are unknown."""
        if isinstance(data, str):
            return self.from_text(data)
        try:
            array = as_numpy(data)
            if array.dtype.kind == "O":  # words, as `tokens` gives them, or a column of a table
                array = np.array(array.tolist())
        except ValueError as error:
            raise self.shape_error("rows of different lengths") from error
        if array.dtype.kind == "U" and array.ndim:
            return self.from_tokens(array)
        if array.dtype.kind not in "biuf" or (array.dtype.kind == "f" and np.isnan(array).any()):
            raise DescantError(f"{self.name} takes numbers or words, and this array holds others.")
        return self.checked(array), 0

    def fits(self, shape: Sequence[int]) -> bool:
        """Whether `shape` is one of this encoding."""
        for axis, size in zip(self.axes, shape, strict=False):
            if axis != size and not isinstance(axis, str):
                return False
        return len(shape) == len(self.axes)

    def shaped(self, array: Array) -> Array:
        """`array` if it has this encoding's shape, give or take a leading axis of one."""
        if self.fits(array.shape):
            return array
        if array.shape[:1] == (1,) and self.fits(array.shape[1:]):
            return array.reshape(array.shape[1:])
        if self.fits((1, *array.shape)):
            return array[None]
        raise self.shape_error(f"shape {array.shape}")

    def shape_error(self, found: str) -> DescantError:
        """The error for data that has `found` instead of this encoding's shape."""
        return DescantError(
            f"{self.name} takes an array of {' × '.join(map(str, self.axes))}, and this has "
            f"{found}. Give one piece at a time, with the options that encoded it."
        )

    def metadata(self, score: Score, groups: Groups) -> Metadata:
        """What `.npz` keeps of `score` beside the array."""
        return Metadata.of(score, groups)

    def dropped(self, encoded: Encoded) -> int:
        """How many of its piece's notes `encoded` lacks."""
        return encoded.loss.dropped

    @abstractmethod
    def to_array(self, score: Score) -> tuple[Array, Groups]:
        """The array, and for each track that it decodes to, the tracks that it comes from."""

    @abstractmethod
    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        """The score in a checked array."""

    @abstractmethod
    def checked(self, array: Array) -> Array:
        """A model's raw numbers as an array of this encoding, or an error that says why not."""

    @property
    @abstractmethod
    def vocabulary(self) -> Sequence[str]:
        """Every token of the encoding."""

    @abstractmethod
    def tokens(self, data: ArrayLike) -> Array:
        """An array of this encoding as readable tokens."""

    @abstractmethod
    def from_tokens(self, words: Array) -> tuple[Array, int]:
        """The array that `tokens` gave `words` for, and how many of them are unknown."""

    @abstractmethod
    def one_hot(self, data: ArrayLike) -> Array:
        """An array of this encoding as ones and zeros."""

    def to_text(self, data: ArrayLike) -> str:
        """The tokens, a row a line."""
        words = self.tokens(data)
        rows = words.reshape(-1, words.shape[-1]).tolist() if words.size else []
        return "".join(" ".join(row) + "\n" for row in rows)

    def from_text(self, text: str) -> tuple[Array, int]:
        """The array in `text`, and how many of its tokens are unknown.

        The text has tokens or numbers: a row a line, or a row in each pair of brackets.
        """
        plain = text.translate(_SEPARATORS)
        lines = plain.split("]") if "]" in plain else plain.splitlines()
        rows = [row for line in lines if (row := line.split())]
        if "'" in plain:
            rows = [[word.strip("'") for word in row] for row in rows]
        words = self.table(rows)
        if words.size:
            with suppress(ValueError):
                return self.as_array(words.astype(float))
        return self.from_tokens(words)

    def table(self, rows: list[list[str]]) -> Array:
        """The rows of a text as an array. They mean nothing to an encoding that is one stream."""
        if len(self.axes) == 1:
            return np.array([word for row in rows for word in row], object)
        if len(set(map(len, rows))) > 1:
            raise self.shape_error("lines of different lengths")
        return np.array(rows, object)


def check_is_score(given: object) -> None:
    """Refuse what is not a score, such as its path."""
    if not isinstance(given, Score):
        raise DescantError(f"cannot encode a {type(given).__name__}. Give descant.read(FILE).")


def as_numpy(data: Any) -> Array:
    """`data` as an array. It may be a PyTorch tensor, also with a gradient or on a GPU."""
    if hasattr(data, "detach"):
        tensor = data.detach().cpu()
        data = (tensor.float() if tensor.is_floating_point() else tensor).numpy()
    return np.asarray(data)


def as_one_hot(ids: Array, size: int) -> Array:
    """`ids` with a last axis of `size`."""
    check_size(ids.size * size)
    hot = np.zeros((*ids.shape, size), np.uint8)
    np.put_along_axis(hot, ids[..., None].astype(np.intp), 1, axis=-1)
    return hot


def _with_instruments(score: Score, instruments: str) -> Score:
    parts = [TrackInfo.of(parse_instrument(name)) for name in instruments.split(",")]
    if len(parts) not in (1, len(score.tracks)):
        raise DescantError(
            f"--instruments names {len(parts)}, and there are {len(score.tracks)} tracks. "
            "Give one for each, or one for all."
        )
    tracks = [
        track.replace(program=part.program, is_drum=part.is_drum)
        for track, part in zip(score.tracks, parts * len(score.tracks), strict=False)
    ]
    return score.replace(tracks=tracks)
