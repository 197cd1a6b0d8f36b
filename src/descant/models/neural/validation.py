"""The split of a network's examples into a training and a validation set."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, NamedTuple, TypeVar

from descant.errors import DescantError, warn
from descant.measures.copy_guard import CopyGuard, guarded_runs
from descant.models.model_file import Content, blamed
from descant.score import Piece

if TYPE_CHECKING:
    from descant.corpus.duplicates import Sketch

T = TypeVar("T")
_VALID_SHARE = 0.1
_LEARNED_SHARE = 0.5  # of a piece's runs; the same as makes two pieces duplicates
_GUARD_ARRAY = re.compile(r"(copy_)?guards?/[0-9]+")  # as the three neural kinds store them


class _Record(NamedTuple):
    """What the split needs to know of a piece."""

    split: str | None
    work: str | None
    sketch: "Sketch"
    learned: bool


def split(
    examples: Iterable[tuple[T, Piece]], parent: Content | None = None
) -> tuple[list[T], list[T]]:
    """Divide examples, each paired with its piece, into those to train and to validate on.

    A given valid split is kept. Otherwise about a tenth is held out, by a hash of the notes, with
    duplicates and the pieces of a work together. What the `parent` model has learned is not.
    """
    from descant.corpus.duplicates import sketch

    guards = _guards_of(parent) if parent else []
    values, records = [], []
    for value, piece in examples:
        values.append(value)
        records.append(
            _Record(piece.split, piece.work, sketch(piece.score), _is_learned(piece, guards))
        )
    held_out = _held_out(records) if records else set()
    if len(held_out) == len(values):
        raise DescantError("there is no piece to train on. Give more files.")
    train = [value for index, value in enumerate(values) if index not in held_out]
    if not held_out:
        what = "one piece is" if len(train) == 1 else "the pieces are of one work or song, which is"
        warn(f"{what} too few to hold any out, so the validation loss is measured on it too.")
        return train, train
    return train, [values[index] for index in sorted(held_out)]


def _held_out(records: Sequence[_Record]) -> set[int]:
    """The indexes of the validation pieces."""
    from descant.corpus.duplicates import find_matches
    from descant.corpus.splitting import related_groups, uniform_hash

    matches = list(find_matches([record.sketch for record in records]))
    groups = related_groups([record.work for record in records], matches)
    if given := {index for index, record in enumerate(records) if record.split == "valid"}:
        relatives = (index for group in groups if given.intersection(group) for index in group)
        return given | {index for index in relatives if not records[index].split}
    if len(groups) == 1:
        return set()

    def draw(group: list[int]) -> float:
        """A number that depends on this group alone, so that other files do not move it."""
        members = [records[index] for index in group]
        works = [record.work.encode(errors="replace") for record in members if record.work]
        longest = max((record.sketch.size, record.sketch.shape) for record in members)
        return uniform_hash(min(works, default=longest[1]))

    candidates = sorted((group for group in groups if len(group) <= len(records) / 2), key=draw)
    unseen = [group for group in candidates if not any(records[index].learned for index in group)]
    if not unseen:
        warn(
            "--from has learned all the pieces that could be held out, so the validation loss is "
            "too low to trust. Add a new piece to validate on."
        )
    candidates = unseen or candidates
    chosen = [group for group in candidates if draw(group) < _VALID_SHARE] or candidates[:1]
    return {index for group in chosen[: len(groups) - 1] for index in group}


def _guards_of(parent: Content) -> list[CopyGuard]:
    """The copy guards of a model, which cover all that it and its ancestors were trained on."""
    with blamed(f"the {parent.kind} model to start from"):
        return [CopyGuard(parent.arrays[n]) for n in parent.arrays if _GUARD_ARRAY.fullmatch(n)]


def _is_learned(piece: Piece, guards: Sequence[CopyGuard]) -> bool:
    if not guards or not len(runs := guarded_runs(piece.score)):
        return False
    return any(guard.contains(runs).mean() >= _LEARNED_SHARE for guard in guards)
