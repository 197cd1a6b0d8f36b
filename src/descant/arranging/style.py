"""A style as data: its feel, its parts with their patterns, and its line-ups."""

from dataclasses import dataclass

from descant.arranging.patterns import Pattern
from descant.arranging.songwriting import Songwriting
from descant.score import Meter

VOICINGS = ("close", "open", "rootless", "power", "shapes")
COLOURS = ("6", "7", "b7", "9", "13")
SCALES = ("chord", "pentatonic", "blues")
INTROS = ("band", "solo", "build")
ENDINGS = ("hold", "slow", "stop")
STRAIGHT = 50.0


@dataclass(frozen=True)
class Swing:
    """Of a pair of eighths (`unit` 8) or sixteenths (16), the first takes `percent`."""

    percent: float = STRAIGHT
    unit: int = 8


@dataclass(frozen=True)
class Part:
    """What one player of a style does. docs/styles.md explains each setting."""

    name: str
    role: str
    instruments: tuple[int, ...] = ()
    patterns: tuple[Pattern, ...] = ()
    voicing: str | None = None
    """One of `VOICINGS`. If None, a guitar plays shapes and others close position."""
    voices: int = 4
    polyphony: int | None = None
    colours: tuple[str, ...] = ()
    """The `COLOURS` to add to a chord, where the key and the melody allow."""
    scale: str = "chord"
    range: tuple[int, int] | None = None
    roots: int | None = None
    """The lowest pitch that the root of a pattern's degrees may have."""
    changes: str = "strike"
    """Whether to "strike" a new chord as it comes, or "wait" for the pattern's next stroke."""
    vary: float = 0.25
    """The probability of leaving a section's main pattern for another."""
    fastest: float = 9.0
    """The most strokes a second; quicker ones are left out. Nine is brisk for one hand."""
    with_kick: bool = False
    pedal: bool = False
    ring: bool = False
    lag: int = 0
    """Ticks behind the beat."""
    timing: tuple[tuple[int, int], ...] = ()
    """For drums: a drum's number, and its ticks behind the beat."""
    volume: float = 0.0
    """Decibels above the usual level of the role."""


@dataclass(frozen=True)
class LineUp:
    """Parts that play together. One that was learned from a song has that song's feel."""

    name: str
    parts: tuple[str, ...] = ()
    meters: tuple[Meter, ...] = ()
    tempo: tuple[float, float] | None = None
    swing: Swing | None = None


@dataclass(frozen=True)
class Style:
    """All that the arranger knows of a genre. docs/styles.md explains each setting."""

    name: str
    about: str = ""
    meters: tuple[Meter, ...] = (Meter(4, 4),)
    """Those that suit it, the usual one first."""
    tempo: tuple[float, float] = (90, 130)
    jigs_and_reels: tuple[float, float] | None = None
    """Their tempo, in dotted quarters or halves a minute."""
    swing: Swing = Swing()
    chords: str = "triads"
    """The vocabulary in which a bare melody is harmonized."""
    modes: tuple[str, ...] = ()
    """The modes that a new song may have, the usual one first; any, if there are none."""
    chromatic: bool = False
    """Whether approach notes and passing notes may leave the key."""
    turnaround: str | None = None
    """A Roman numeral for the last half bar before a tune starts again."""
    intros: tuple[str, ...] = INTROS
    endings: tuple[str, ...] = ENDINGS
    energy: float = 0.5
    register: int = 0
    """Semitones by which the melody's register is raised."""
    dynamics: int = 0
    """What is added to every velocity."""
    reverb: int = 40
    looseness: float = 3.0
    """The standard deviation of the players' timing, in ticks."""
    fixed_line_up: bool = False
    """Whether a mood must leave the instruments alone."""
    parts: tuple[Part, ...] = ()
    line_ups: tuple[LineUp, ...] = ()
    """If there are none, all parts play together."""
    song: Songwriting = Songwriting()
    """How `generate` writes a new song in it."""
    text: str = ""
    """The style as a file, with what it includes written out."""
