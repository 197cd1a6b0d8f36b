"""Which examples a network learns from, and which tell it when to stop."""

from collections.abc import Iterable
from typing import TypeVar

from descant.errors import DescantError, warn

T = TypeVar("T")
_ONE_IN = 10


def split(examples: Iterable[tuple[T, str | None]]) -> tuple[list[T], list[T]]:
    """Sort pairs of an example and its piece's split into those to train and to validate on.

    Where none is marked "valid", one in ten is held out: the same ones on every run, so that a
    resumed or fine-tuned network is not validated on what it has learned.
    """
    train: list[T] = []
    valid: list[T] = []
    for example, name in examples:
        (valid if name == "valid" else train).append(example)
    if not train:
        raise DescantError("there is no piece to train on. Give more files.")
    if valid:
        return train, valid
    if len(train) == 1:
        warn("one piece is too few to hold any out, so the validation loss is measured on it too.")
        return train, train
    valid = train[1::_ONE_IN]
    del train[1::_ONE_IN]
    return train, valid
