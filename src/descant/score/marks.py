"""What notation says beside the notes: articulations, slurs, dynamics, strings, repeats and swing.

The tables are labels, with two rules for sound. Loudness and swing are in the notes already, so
nothing applies them again. A note keeps its written length, and `articulate` shortens it on the
way out to MIDI or audio.
"""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from descant.score.columns import Events, Floats, Ints

DYNAMICS = {
    "pppp": 10, "ppp": 16, "pp": 33, "p": 49, "mp": 64, "mf": 80, "f": 96, "ff": 112, "fff": 126,
    "ffff": 127,
}  # fmt: skip
"""The velocity of each dynamic."""
SUDDEN_DYNAMICS = ("sf", "sfz", "fz", "rfz", "sffz", "fp", "sfp")
"""They hold for one note."""
HAIRPINS = ("crescendo", "diminuendo")
SLUR, PALM_MUTE = "slur", "palm mute"
ARTICULATIONS = ("staccato", "staccatissimo", "tenuto", "accent", "marcato", PALM_MUTE)
ALL_NOTES = -1
"""The pitch of a mark that belongs to no one note: a dynamic or a hairpin."""
STRAIGHT = 0.5


class Spans(Events):
    """Rows that last from `tick` to a column `end`, which edits move too."""

    end: Ints

    def retimed(self, move: Callable[[Ints], Ints]) -> Self:
        """The same rows, with both ends moved."""
        if not len(self):
            return self
        named = zip(self.DTYPES, self.columns, strict=True)
        return type(self)(*(move(c) if name in ("tick", "end") else c for name, c in named))


class Marks(Spans):
    """Articulations, slurs, dynamics and hairpins, by the names above.

    `tick` and `pitch` name the note that carries the mark. A slur's `end` is the start of its last
    note, a hairpin's is where it stops, and that of any other mark is its `tick`.
    """

    DTYPES: ClassVar = {"tick": np.int64, "pitch": np.int64, "end": np.int64, "text": object}
    pitch: Ints
    text: NDArray[Any]

    def named(self, *names: str) -> Self:
        """The rows of those kinds."""
        return self[np.array([text in names for text in self.text], bool)] if len(self) else self


class Strings(Events):
    """The string that plays the note at `tick` and `pitch`, counted from 0, the lowest."""

    DTYPES: ClassVar = {"tick": np.int64, "pitch": np.int64, "string": np.int64}
    pitch: Ints
    string: Ints


class Repeats(Spans):
    """The passes through passages that the source wrote with repeat signs, as they are played.

    `turn` counts a passage's passes from 1. What they share lasts to `end`, and from there to the
    next pass is an ending. Notation folds them again as long as their music is still the same.
    """

    DTYPES: ClassVar = {"tick": np.int64, "end": np.int64, "turn": np.int64}
    turn: Ints


class Swings(Events):
    """How the notes are swung from `tick` on, so that notation can print them straight.

    Of a pair of eighths (`unit` 8) or sixteenths (16), the first takes `share`: 0.5 is straight,
    and 2/3 a triplet feel.
    """

    DTYPES: ClassVar = {"tick": np.int64, "share": np.float64, "unit": np.int64}
    share: Floats
    unit: Ints
