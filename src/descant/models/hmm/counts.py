"""The model's parameters, as counts, and their layout in a model file."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.models.chain.transitions import Transitions
from descant.models.hmm.elements import SHAPES, Elements
from descant.models.hmm.harmony import DEGREES
from descant.models.model_file import Content
from descant.score import Floats, Ints, Key

VERSION = 1
WIDEST_STEP = 24
_UNSEEN = 1e-6  # the count that a fallback state is given


@dataclass(frozen=True)
class Counts:
    """The states, commonest first, and how often they occur and follow each other.

    The last few states are fallbacks that were never seen. They let a model of any music follow any
    pattern and close on the tonic.
    """

    states: Elements
    occurrences: Ints
    bar_starts: Ints
    """How often each state is the first element of a bar."""
    transitions: Transitions
    shape_moves: Ints
    """(shapes, shapes): the transitions by type and length alone."""
    steps: Ints
    """How often the top note moves by each interval, from `WIDEST_STEP` down to as much up."""
    chord_changes: Ints
    """(major and minor, degrees, degrees)."""
    sharps: int
    """The key signature in which the states are."""
    minor_share: float
    tempo: float
    one_key: bool

    def __post_init__(self) -> None:
        size = (len(self.states),)
        tables = (self.occurrences, self.bar_starts, self.transitions.fan_out)
        tables += (self.shape_moves, self.steps, self.chord_changes)  # type: ignore[assignment]
        shapes = [size, size, size, (SHAPES, SHAPES), (2 * WIDEST_STEP + 1,), (2, DEGREES, DEGREES)]
        if [table.shape for table in tables] != shapes or min(t.min() for t in tables) < 0:
            raise ValueError("the counts do not fit the states")
        if not (abs(self.sharps) <= 7 and 0 <= self.minor_share <= 1 and 10 <= self.tempo <= 600):
            raise ValueError("the key or the tempo is impossible")
        if not (self.bar_starts.any() and np.bincount(self.states.types, minlength=3).all()):
            raise ValueError("states are missing")

    @property
    def home(self) -> Key:
        """The key of most of the training music, after it was moved to one signature."""
        return Key(self.sharps, self.minor_share > 0.5)

    @cached_property
    def start(self) -> Floats:
        """The probability that a piece starts in each state."""
        return np.asarray(self.bar_starts / self.bar_starts.sum())

    @cached_property
    def frequencies(self) -> Floats:
        """Each state's share of all elements. None is quite zero."""
        weights = np.maximum(self.occurrences, _UNSEEN)
        return np.asarray(weights / weights.sum())

    @classmethod
    def of(cls, content: Content) -> "Counts":
        """The counts in a model file."""
        content.check_version("version", VERSION)

        def arrays(*names: str) -> list[Any]:
            return [content.arrays[name].astype(np.int64) for name in names]

        occurrences, bar_starts, shape_moves, steps, chord_changes = arrays(*_TABLES)
        return cls(
            Elements(*arrays(*_STATES)),
            occurrences,
            bar_starts,
            Transitions(*arrays(*_MOVES)),
            shape_moves,
            steps,
            chord_changes,
            **{name: kind(content.settings[name]) for name, kind in _SETTINGS.items()},
        )

    def content(self, kind: str) -> Content:
        """The counts as a model file holds them."""
        owners = ((self.states, _STATES), (self.transitions, _MOVES), (self, _TABLES))
        arrays = {name: _narrow(getattr(owner, name)) for owner, names in owners for name in names}
        settings = {name: getattr(self, name) for name in _SETTINGS}
        return Content(kind, {"version": VERSION} | settings, arrays)


_STATES = ("sizes", "pitches", "lengths", "velocities")
_MOVES = ("fan_out", "targets", "counts")
_TABLES = ("occurrences", "bar_starts", "shape_moves", "steps", "chord_changes")
_SETTINGS = {"sharps": int, "minor_share": float, "tempo": float, "one_key": bool}


def _narrow(array: Ints) -> NDArray[Any]:
    return array.astype(np.min_scalar_type(int(array.max(initial=0))))
