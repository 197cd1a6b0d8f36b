"""A piece of music, and its three clocks: ticks, seconds and bars."""

from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from descant import limits
from descant.errors import DescantError
from descant.score.columns import Events, Floats, Ints, Keys, Meters, Tempos, Texts, frozen
from descant.score.key import MODES, Key
from descant.score.marks import Repeats, Swings
from descant.score.meter import Meter
from descant.score.track import Track
from descant.text import printable

SCORE_EVENTS = (
    "tempos",
    "meters",
    "keys",
    "markers",
    "chords",
    "texts",
    "sysex",
    "repeats",
    "swing",
)
# A MIDI key signature is major or minor, so a text says which church mode it stands for.
_MODE_TEXTS = {f"Mode: {mode}": mode for mode in MODES if Key(mode=mode).is_modal}


def mode_texts(mode: str) -> Texts:
    """The text by which a score says that its key signature stands for `mode`, if it needs one.

    >>> mode_texts("dorian"), mode_texts("major")
    (Texts.of((0, 'Mode: dorian')), Texts.of())
    """
    return Texts.of(*((0, text) for text, named in _MODE_TEXTS.items() if named == mode))


@dataclass(frozen=True, repr=False)
class Score:
    """Tracks on one time line, counted in whole ticks.

    A score always has a tempo and a meter at tick 0: 120 and 4/4, unless others are given.

    Examples
    --------
    >>> score = Score([Track.of([(0, 2400, 60, 80)])], tempos=Tempos.of((0, 60)))
    >>> score.seconds, score.bars
    (5.0, 2)
    """

    tracks: tuple[Track, ...] = ()
    _: KW_ONLY
    ticks_per_quarter: int = 480
    tempos: Tempos = Tempos.none()
    meters: Meters = Meters.none()
    keys: Keys = Keys.none()
    markers: Texts = Texts.none()
    """Each starts a section, and names it."""
    chords: Texts = Texts.none()
    """Chord symbols, spelled as `parse_chord` reads them. They are labels, and do not sound."""
    texts: Texts = Texts.none()
    sysex: Texts = Texts.none()
    """System-exclusive messages in hexadecimal, without the leading F0."""
    repeats: Repeats = Repeats.none()
    """Where the source had repeat signs. The notes are written out, and bars count as played."""
    swing: Swings = Swings.none()
    """The swing that the notes have already. Notation prints them straight, with the word."""
    style: str = ""
    """The name of the style, such as "Bossa nova", for the head of a lead sheet."""
    title: str = ""
    copyright: str = ""
    pickup: int = 0
    """The length of the short bar 0 in ticks, or 0 where the piece starts with bar 1."""
    end_tick: int = 0
    """Where the piece ends, trailing silence included. Never before the last note ends."""
    loop: bool = False
    """Whether audio should last exactly to `end_tick`, with the decay wrapped to the start."""
    exact_length: bool = False
    """Whether audio should last exactly to `end_tick`, with the decay faded out before it."""
    calibrated: bool = False
    """Whether Descant set the volumes, so that audio should keep their balance in any soundfont."""
    tempo_is_assumed: bool = field(default=False, compare=False)
    """Whether the source gave no tempo, so that the 120 only stands in for one."""
    recipe: dict[str, Any] | None = field(default=None, compare=False)
    """For generated music: the model, options and seed that make it again."""

    def __post_init__(self) -> None:
        if not 1 <= self.ticks_per_quarter <= limits.TICKS:
            raise DescantError(f"a score cannot have {self.ticks_per_quarter} ticks a quarter.")
        if self.pickup < 0 or max(self.pickup, self.end_tick) > limits.TICKS:
            raise DescantError(f"a score's pickup and end must be 0 to {limits.TICKS:,} ticks.")
        tempos, meters = self.tempos, self.meters
        is_assumed = not len(tempos) or (self.tempo_is_assumed and (tempos.bpm == 120).all())
        if not len(tempos) or tempos.tick[0] > 0:
            tempos = Tempos.chained([Tempos.of((0, 120)), tempos])
        if not len(meters) or meters.tick[0] > 0:
            meters = Meters.chained([Meters.of((0, 4, 4)), meters])
        if not tempos.bpm.min() > 0 or min(meters.numerator.min(), meters.denominator.min()) < 1:
            raise DescantError("a score's tempos and meters must be above zero.")
        if len(self.swing) and not (
            0 < self.swing.share.min() <= self.swing.share.max() < 1 and self.swing.unit.min() > 0
        ):
            raise DescantError("a swing's share must lie between 0 and 1, and its unit be 8 or 16.")
        longest = (4 * (meters.numerator / meters.denominator)).max()
        if max(longest, self.pickup / self.ticks_per_quarter) > limits.BAR_QUARTERS:
            raise DescantError(
                f"a bar or pickup is longer than the limit of {limits.BAR_QUARTERS:,} quarters."
            )
        self.__dict__.update(
            tempos=tempos.changes(),
            tempo_is_assumed=bool(is_assumed),
            meters=_without_restated(meters, self.ticks_per_quarter, self.pickup),
            keys=self.keys.changes(),
        )
        self._hold_tracks()

    def _hold_tracks(self) -> None:
        ends = [int(track.end[track.end.argmax()]) for track in self.tracks if len(track.end)]
        self.__dict__.update(tracks=tuple(self.tracks), end_tick=max([int(self.end_tick), *ends]))

    def __repr__(self) -> str:
        title = f" {printable(self.title)!r}" if self.title else ""
        size = f"{len(self.tracks)} tracks, {self.note_count} notes, {self.seconds:.1f} s"
        return f"<Score{title}: {size}>"

    def _repr_html_(self) -> str:
        from descant.jobs.notebook import as_html

        return as_html(self)

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. It loses the recipe, which makes other music."""
        changes.setdefault("recipe", None)
        if not changes.keys() <= {"tracks", "end_tick", "recipe"}:
            return replace(self, **changes)
        copy = object.__new__(type(self))  # the time line is checked already
        copy.__dict__.update(self.__dict__, **changes)
        copy.__dict__.pop("barlines", None)
        copy._hold_tracks()
        return copy

    @property
    def events(self) -> dict[str, Events]:
        """Every table that belongs to the whole score, by its field's name."""
        return {name: getattr(self, name) for name in SCORE_EVENTS}

    @property
    def note_count(self) -> int:
        """How many notes all tracks have."""
        return sum(map(len, self.tracks))

    def all_notes(self, *, drums: bool = True) -> Ints:
        """Rows of start, end, pitch, velocity and track index (from 0), in order of start."""
        tracks = [(n, track) for n, track in enumerate(self.tracks) if drums or not track.is_drum]
        rows, first = np.empty((sum(len(track) for _, track in tracks), 5), np.int64), 0
        for index, track in tracks:
            own = rows[first : first + len(track)].T
            own[0], own[1], own[2], own[3] = track.start, track.end, track.pitch, track.velocity
            own[4] = index
            first += len(track)
        return rows.take(rows[:, 0].argsort(kind="stable"), axis=0)

    @property
    def key_signature(self) -> Key | None:
        """The first key signature. `descant.theory.find_key` goes by the notes instead."""
        return next((Key(sharps, minor) for _, sharps, minor in self.keys), None)

    @property
    def mode(self) -> str:
        """The church mode that a text of the score names, or ""."""
        return next((_MODE_TEXTS[text] for text in self.texts.text if text in _MODE_TEXTS), "")

    @property
    def key(self) -> Key | None:
        """The key as written: the first key signature, in the church mode that the score names."""
        return next((Key(sharps, minor, self.mode) for _, sharps, minor in self.keys), None)

    def with_key(self, key: Key) -> Self:
        """A copy that is marked as in `key` throughout, mode included. No note moves."""
        others = Texts.of(*(row for row in self.texts if row[1] not in _MODE_TEXTS))
        return self.replace(
            keys=Keys.of((0, key.sharps, key.mode == "minor")),
            texts=Texts.chained([others, mode_texts(key.mode)]),
        )

    def meter_at(self, tick: int = 0) -> Meter:
        """The meter in force at `tick`."""
        row = self.meters.row_at(tick)
        return Meter(int(self.meters.numerator[row]), int(self.meters.denominator[row]))

    @cached_property
    def _clock(self) -> tuple[Floats, Floats]:
        """The second at which each tempo starts, and its seconds a tick."""
        rate = 60 / (self.tempos.bpm * self.ticks_per_quarter)
        return np.append(0, np.cumsum(np.diff(self.tempos.tick) * rate[:-1])), rate

    def to_seconds(self, ticks: ArrayLike) -> Any:
        """The time of a tick, or of an array of them."""
        starts, rate = self._clock
        row = np.maximum(self.tempos.row_at(ticks), 0) if len(starts) > 1 else 0
        return starts[row] + (np.asarray(ticks) - self.tempos.tick[row]) * rate[row]

    def to_ticks(self, seconds: ArrayLike) -> Any:
        """The nearest tick to a time, or to an array of them."""
        starts, rate = self._clock
        times = np.asarray(seconds)
        row = np.maximum(starts.searchsorted(times, side="right") - 1, 0) if len(starts) > 1 else 0
        return self.tempos.tick[row] + np.rint((times - starts[row]) / rate[row]).astype(np.int64)

    @property
    def seconds(self) -> float:
        """How long the piece lasts."""
        return float(self.to_seconds(self.end_tick))

    @property
    def tempo(self) -> float:
        """The tempo that holds for the most beats."""
        spans = np.diff(np.minimum(self.tempos.tick, self.end_tick), append=self.end_tick)
        values, which = np.unique(self.tempos.bpm, return_inverse=True)
        return float(values[np.bincount(which, spans + (self.tempos.tick == 0)).argmax()])

    @property
    def first_bar(self) -> int:
        """The number of the first bar: 0 for a pickup, otherwise 1."""
        return 0 if self.pickup else 1

    @cached_property
    def barlines(self) -> Ints:
        """The tick at which each bar starts, a pickup included, and then where the last ends."""
        return self.barlines_to(self.end_tick)

    def barlines_to(self, end_tick: int) -> Ints:
        """The barlines of the piece if it lasted to `end_tick`, with the last meter going on."""
        end_tick = max(end_tick, self.pickup, 1)
        meters = self.meters.between(0, end_tick)
        starts = np.maximum(meters.tick, self.pickup)
        lengths = np.maximum(4 * self.ticks_per_quarter * meters.numerator / meters.denominator, 1)
        counts = np.ceil(np.diff(starts, append=end_tick) / lengths).astype(np.int64)
        if counts.sum() > limits.BARS:
            raise DescantError(
                f"the piece has {counts.sum():,} bars, and the limit is {limits.BARS:,}. "
                "Look for a stray note long after the music, or cut it with --span 0s-600s."
            )
        counts[-1] += 1
        row = np.repeat(np.arange(len(counts)), counts)
        within = np.arange(len(row)) - (counts.cumsum() - counts)[row]
        lines = starts[row] + np.rint(within * lengths[row]).astype(np.int64)
        return frozen(np.append(0, lines) if self.pickup else lines)

    @property
    def bars(self) -> int:
        """The number of the last bar, which is the count of bars without the pickup."""
        return len(self.barlines) - 2 + self.first_bar

    def bar_at(self, ticks: ArrayLike) -> Any:
        """The number of the bar that holds a tick, or each of an array of them."""
        ticks = np.asarray(ticks)
        latest = int(ticks.max(initial=0))
        lines = self.barlines if latest < self.end_tick else self.barlines_to(latest + 1)
        return lines.searchsorted(ticks, side="right") - 1 + self.first_bar

    def bar_start(self, bar: int) -> int:
        """The tick at which `bar` starts. The bar after the last gives the closing barline."""
        if not self.first_bar <= bar <= self.bars + 1:
            raise DescantError(f"there is no bar {bar}: they are {self.first_bar}-{self.bars}.")
        return int(self.barlines[bar - self.first_bar])

    def bar_and_beat(self, ticks: ArrayLike) -> tuple[Any, Any]:
        """Bar number and beat, from 1, in the meter's own unit. A pickup holds the last beats."""
        ticks = np.asarray(ticks)
        bar = self.bar_at(ticks)
        lines = self.barlines_to(max(int(ticks.max(initial=0)) + 1, self.end_tick))
        row = self.meters.row_at(ticks)
        unit = 4 * self.ticks_per_quarter / self.meters.denominator[row]
        beat = 1 + (ticks - lines[bar - self.first_bar]) / unit
        return bar, beat + (bar == 0) * (self.meters.numerator[row] - self.pickup / unit)


def _without_restated(meters: Meters, ticks_per_quarter: int, pickup: int) -> Meters:
    """Drop overruled meters, and repeats that fall on a barline. Other repeats restart the bar."""
    if len(meters) == 1:
        return meters
    meters = meters[np.append(np.diff(meters.tick) > 0, True)]
    same = (np.diff(meters.numerator) == 0) & (np.diff(meters.denominator) == 0)
    gap = np.diff(np.maximum(meters.tick, pickup)) * meters.denominator[:-1]
    on_barline = gap % (4 * ticks_per_quarter * meters.numerator[:-1]) == 0
    return meters[np.append(True, ~(same & on_barline))]
