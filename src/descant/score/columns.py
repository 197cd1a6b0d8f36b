"""Immutable tables of timed events, one NumPy column a field."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from descant.errors import DescantError

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]


def frozen(values: ArrayLike, dtype: Any = np.int64) -> NDArray[Any]:
    """`values` as a one-dimensional column that nobody can change."""
    if isinstance(values, np.ndarray) and values.dtype == dtype and not values.flags.writeable:
        return values
    column = np.array(values, dtype, ndmin=1)
    column.flags.writeable = False
    return column


class Events:
    """Rows in order of `tick`; rows at one tick keep the order in which they were given.

    Build a table from its columns, `Tempos([0, 960], [120, 90])`, or from rows with `of`.
    """

    DTYPES: ClassVar[dict[str, Any]]
    tick: Ints

    def __init__(self, *columns: ArrayLike) -> None:
        given = columns or [()] * len(self.DTYPES)
        arrays = [frozen(c, t) for c, t in zip(given, self.DTYPES.values(), strict=True)]
        tick = arrays[0]
        if any(len(array) != len(tick) for array in arrays):
            raise DescantError(f"the columns of {type(self).__name__} differ in length.")
        if len(tick) > 1 and (tick[1:] < tick[:-1]).any():
            order = tick.argsort(kind="stable")
            arrays = [frozen(array[order], array.dtype) for array in arrays]
        self.__dict__.update(zip(self.DTYPES, arrays, strict=True))

    def __setattr__(self, name: str, value: object) -> None:
        raise AttributeError(f"{type(self).__name__} cannot be changed; make a new one")

    @classmethod
    def of(cls, *rows: tuple[Any, ...]) -> Self:
        """A table of `rows`, each a tick and its values."""
        return cls(*zip(*rows, strict=True)) if rows else cls.none()

    @classmethod
    @cache
    def none(cls) -> Self:
        """The table without rows."""
        return cls()

    @classmethod
    def chained(cls, tables: Sequence[Self]) -> Self:
        """The rows of all `tables`."""
        return cls(*map(np.concatenate, zip(*(table.columns for table in tables), strict=True)))

    @property
    def columns(self) -> list[NDArray[Any]]:
        """The columns, `tick` first."""
        return [self.__dict__[name] for name in self.DTYPES]

    def __len__(self) -> int:
        return len(self.tick)

    def __iter__(self) -> Iterator[tuple[Any, ...]]:
        return zip(*(column.tolist() for column in self.columns), strict=True)

    def __getitem__(self, rows: slice | NDArray[Any]) -> Self:
        return type(self)(*(column[rows] for column in self.columns))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, type(self)):
            return NotImplemented
        return all(map(np.array_equal, self.columns, other.columns))

    def __hash__(self) -> int:
        return hash(self.tick.tobytes())

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self[:6])) + (", ..." if len(self) > 6 else "")
        return f"{type(self).__name__}.of({shown})"

    def retimed(self, move: Callable[[Ints], Ints]) -> Self:
        """The same rows, each at `move(tick)`."""
        return type(self)(move(self.tick), *self.columns[1:]) if len(self) else self

    def between(self, start: int, end: int) -> Self:
        """The rows from tick `start` up to, but without, tick `end`."""
        if not len(self.tick):
            return self
        rows = slice(*self.tick.searchsorted([start, end]).tolist())
        part = object.__new__(type(self))  # a slice is frozen and in order already
        part.__dict__.update({name: self.__dict__[name][rows] for name in self.DTYPES})
        return part

    def row_at(self, ticks: ArrayLike) -> Any:
        """The index of the row in force at each of `ticks`, or -1 before the first."""
        return self.tick.searchsorted(np.asarray(ticks), side="right") - 1

    def changes(self) -> Self:
        """Only the rows that matter: the last at each tick, unless it repeats the one before."""
        if len(self) < 2:
            return self
        apart = self.tick[1:] != self.tick[:-1]
        last = self if apart.all() else self[np.append(apart, True)]
        differs = np.any([column[1:] != column[:-1] for column in last.columns[1:]], axis=0)
        return last if differs.all() else last[np.append(True, differs)]


class Tempos(Events):
    """Tempo changes, in quarter notes a minute."""

    DTYPES: ClassVar = {"tick": np.int64, "bpm": np.float64}
    bpm: Floats


class Meters(Events):
    """Time signatures. Each starts a new bar."""

    DTYPES: ClassVar = {"tick": np.int64, "numerator": np.int64, "denominator": np.int64}
    numerator: Ints
    denominator: Ints


class Keys(Events):
    """Key signatures: sharps (flats below zero) and mode."""

    DTYPES: ClassVar = {"tick": np.int64, "sharps": np.int64, "minor": np.bool_}
    sharps: Ints
    minor: Bools


class Controls(Events):
    """Controller changes, by their MIDI numbers: 7 is volume, 10 pan and 64 the pedal."""

    DTYPES: ClassVar = {"tick": np.int64, "number": np.int64, "value": np.int64}
    number: Ints
    value: Ints


class Values(Events):
    """A number that changes over time, such as pitch bend or the instrument."""

    DTYPES: ClassVar = {"tick": np.int64, "value": np.int64}
    value: Ints


class Texts(Events):
    """Timed text, such as lyrics, markers or chord symbols."""

    DTYPES: ClassVar = {"tick": np.int64, "text": object}
    text: NDArray[Any]
