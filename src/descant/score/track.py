"""One instrument's part."""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, fields
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from descant.errors import DescantError
from descant.score.columns import Controls, Events, Ints, Texts, Values, frozen
from descant.score.controllers import PEDAL, RESET
from descant.score.instruments import instrument_name
from descant.score.marks import Marks, Strings
from descant.text import printable

NOTE_COLUMNS = ("start", "end", "pitch", "velocity")
TRACK_EVENTS = (
    "program_changes", "controls", "bends", "pressure", "key_pressure", "lyrics", "verses",
    "marks", "strings",
)  # fmt: skip


class Verses(Events):
    """Syllables that are printed under the sung ones, each with its line, counted from 2."""

    DTYPES: ClassVar = {"tick": np.int64, "line": np.int64, "text": object}
    line: Ints
    text: NDArray[Any]


@dataclass(frozen=True, eq=False, repr=False)
class Track:
    """Notes as four columns, in order of start and then pitch, and all that shapes their sound.

    Examples
    --------
    >>> Track.of([(480, 960, 64, 80), (0, 480, 60, 80)], program=73).pitch.tolist()
    [60, 64]
    """

    start: Ints
    end: Ints
    pitch: Ints
    velocity: Ints
    _: KW_ONLY
    name: str = ""
    program: int = 0
    """The General MIDI instrument at the start, counted from 0; for drums, the kit."""
    is_drum: bool = False
    channel: int | None = None
    """The MIDI channel that the track was read from, which writing keeps where it can."""
    program_changes: Values = Values.none()
    controls: Controls = Controls.none()
    bends: Values = Values.none()
    """Pitch bend, from -8192 to 8191."""
    pressure: Values = Values.none()
    key_pressure: Controls = Controls.none()
    """Pressure on single keys, with the pitch as `number`."""
    lyrics: Texts = Texts.none()
    """A syllable a row. One that ends in a hyphen goes on in the next."""
    verses: Verses = Verses.none()
    """The further verses of a hymn or song. Notation prints them, and `sing` repeats for each."""
    fermatas: tuple[int, ...] = ()
    """The start ticks of the notes that carry a fermata."""
    marks: Marks = Marks.none()
    """Articulations, slurs, dynamics and hairpins. See `descant.score.marks` for how they sound."""
    tuning: tuple[int, ...] = ()
    """For a fretted instrument, the pitches of the open strings, from the lowest."""
    strings: Strings = Strings.none()
    """Which string of `tuning` plays a note. The fret follows from the pitch."""

    def __post_init__(self) -> None:
        columns = [frozen(getattr(self, name)) for name in NOTE_COLUMNS]
        start, end, pitch, velocity = columns
        if not len(start) == len(end) == len(pitch) == len(velocity):
            raise DescantError("a track's start, end, pitch and velocity differ in length.")
        if not 0 <= self.program <= 127:
            raise DescantError(f"a track has program {self.program}. Give one from 0 to 127.")
        if len(start):
            if ((pitch | velocity) >> 7).any() or not velocity.all():
                raise DescantError("a note's pitch must be 0 to 127, and its velocity 1 to 127.")
            if (start | (end - start)).min() < 0:
                raise DescantError("a note must start at tick 0 or later, and end no earlier.")
            rank = start * 128 + pitch
            if (rank[1:] < rank[:-1]).any():
                order = rank.argsort(kind="stable")
                columns = [frozen(column[order]) for column in columns]
        self.__dict__.update(zip(NOTE_COLUMNS, columns, strict=True))

    @classmethod
    def of(cls, notes: Iterable[tuple[int, int, int, int]] = (), **settings: Any) -> Self:
        """A track of `notes`, each a start tick, an end tick, a pitch and a velocity."""
        return cls(*np.array(list(notes), np.int64).reshape(-1, 4).T, **settings)

    def __len__(self) -> int:
        return len(self.start)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Track):
            return NotImplemented
        rest = [f.name for f in fields(self) if f.name not in (*NOTE_COLUMNS, "channel")]
        return np.array_equal(self.notes, other.notes) and all(
            getattr(self, name) == getattr(other, name) for name in rest
        )

    def __hash__(self) -> int:
        return hash(self.notes.tobytes())

    def __repr__(self) -> str:
        return f"<Track {self.label}: {len(self)} notes>"

    @property
    def notes(self) -> Ints:
        """The notes as rows of start, end, pitch and velocity."""
        return np.stack([self.start, self.end, self.pitch, self.velocity], axis=1)

    @property
    def duration(self) -> Ints:
        """Each note's length in ticks."""
        return self.end - self.start

    @property
    def programs(self) -> Ints:
        """The instrument that plays each note."""
        choices = np.append(self.program, self.program_changes.value)
        return np.asarray(choices[self.program_changes.row_at(self.start) + 1])

    @property
    def instrument(self) -> str:
        """The name of the instrument at the start."""
        return "Drums" if self.is_drum else instrument_name(self.program)

    @property
    def label(self) -> str:
        """What to call the track before a user: its name, or else its instrument."""
        return printable(self.name).strip() or self.instrument

    @property
    def events(self) -> dict[str, Events]:
        """Every table of the track but the notes, by its field's name."""
        return {name: getattr(self, name) for name in TRACK_EVENTS}

    @property
    def pedals(self) -> Ints:
        """Rows of the ticks at which the sustain pedal goes down and comes up."""
        tick, number, value = self.controls.columns
        rows = (number == PEDAL) | (number == RESET)
        edges: Ints = tick[rows][np.diff(((number == PEDAL) & (value >= 64))[rows], prepend=False)]
        if len(edges) % 2:
            edges = np.append(edges, self.end.max(initial=edges[-1]))
        return edges.reshape(-1, 2)

    def select(self, notes: slice | NDArray[Any]) -> Self:
        """The track with only the `notes` that a mask, slice or index array picks."""
        return self.with_notes(*(getattr(self, name)[notes] for name in NOTE_COLUMNS))

    def with_notes(
        self, start: ArrayLike, end: ArrayLike, pitch: ArrayLike, velocity: ArrayLike
    ) -> Self:
        """The same instrument, name and controls, playing other notes."""
        columns = map(frozen, (start, end, pitch, velocity))
        return self.replace(**dict(zip(NOTE_COLUMNS, columns, strict=True)))

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        if unknown := changes.keys() - self.__dict__.keys():
            raise TypeError(f"a track has no field {min(unknown)}")
        copy = object.__new__(type(self))  # `dataclasses.replace` takes longer than the checks
        copy.__dict__.update(self.__dict__, **changes)
        copy.__post_init__()
        return copy

    def next_strike(self) -> Ints:
        """For each note, the tick at which its pitch is struck again, or a tick past any end."""
        order = self.pitch.argsort(kind="stable")
        again = self.pitch[order[1:]] == self.pitch[order[:-1]]
        strikes = np.full(len(self), np.iinfo(np.int64).max)
        strikes[order[:-1][again]] = self.start[order[1:][again]]
        return strikes
