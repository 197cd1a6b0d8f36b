"""Options declared once, as dataclass fields, for validation, help, recipes and forms.

A field is `name: Annotated[type, Help(...)] = default`, where the type is `int`, `float`, `str`
or `bool`, with or without `| None`. The aliases below mean the same in every command.
"""

import math
import numbers
import os
import re
import sys
from dataclasses import dataclass, fields
from typing import Annotated, Any, TypeVar, get_args, get_type_hints

from descant import limits, progress
from descant.errors import DescantError
from descant.text import listing

T = TypeVar("T")


@dataclass(frozen=True)
class Help:
    """What an option does, and the values that it takes."""

    text: str
    low: float | None = None
    high: float | None = None
    choices: tuple[str, ...] = ()
    clock: bool = False
    """Whether it is a time in seconds, which may also be given as text: "90s" or "1:30"."""


@dataclass(frozen=True)
class Option:
    """One field of an options dataclass."""

    name: str
    type: type
    default: Any
    help: Help

    def checked(self, value: Any) -> Any:
        """`value` as this option's type, or an error that says what it takes."""
        name, rule = flag(self.name), self.help
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        kind, wanted = _KINDS[self.type]
        if rule.clock and isinstance(value, str):
            value = _seconds(name, value)
        if not isinstance(value, kind) or (isinstance(value, bool) and self.type is not bool):
            raise DescantError(f"{name} is {value!r}. Give {wanted}.")
        if rule.choices:
            value = str(value).strip().lower()
            if value not in rule.choices:
                raise DescantError(f'{name} is "{value}". Give {listing(rule.choices, "or")}.')
        if self.type in (int, float):
            low = -math.inf if rule.low is None else rule.low
            high = math.inf if rule.high is None else rule.high
            if not low <= value <= high or abs(value) > sys.float_info.max:
                bounds = f"of {low:g} or more" if rule.high is None else f"from {low:g} to {high:g}"
                raise DescantError(f"{name} is {value}. Give {wanted} {bounds}.")
        return self.type(value)


_KINDS: dict[type, tuple[type, str]] = {
    int: (numbers.Integral, "a whole number"),
    float: (numbers.Real, "a number"),
    str: (str, "text"),
    bool: (bool, "True or False"),
}


def _seconds(name: str, text: str) -> float:
    """The seconds in a time as people write it.

    >>> _seconds("", "1:30"), _seconds("", "1:00:00"), _seconds("", " 7.5 s")
    (90.0, 3600.0, 7.5)
    """
    if not (time := re.fullmatch(r"(\d+(?::[0-5]\d){0,2}(?:\.\d*)?) ?s?", text.strip().lower())):
        raise DescantError(f'{name} is "{text}". Give seconds (90), or minutes and seconds (1:30).')
    return sum(float(part) * 60.0**place for place, part in enumerate(time[1].split(":")[::-1]))


def flag(name: str) -> str:
    """The command line's spelling of an option: `top_p` is `--top-p`, and `from_` is `--from`."""
    return "--" + name.rstrip("_").replace("_", "-")


def option(name: str, annotation: Any, default: Any = None) -> Option:
    """The option that `annotation` declares."""
    declared, rule = get_args(annotation)
    return Option(name, (get_args(declared) or (declared,))[0], default, rule)


def checked(name: str, annotation: Any, value: Any) -> Any:
    """`value`, checked against one declaration such as `Count`. None stays None."""
    return None if value is None else option(name, annotation).checked(value)


def options_of(declaration: Any) -> list[Option]:
    """The options that a dataclass declares."""
    hints = get_type_hints(declaration, include_extras=True)
    return [option(f.name, hints[f.name], f.default) for f in fields(declaration)]


def build(declaration: type[T], given: dict[str, Any], owner: str) -> T:
    """Check `given` against `declaration` and fill it in. A value of None means "not given"."""
    known = {each.name: each for each in options_of(declaration)}
    given = {name: value for name, value in given.items() if value is not None}
    if unknown := [flag(name) for name in given if name not in known]:
        offered = f"It takes {listing(map(flag, known))}." if known else "It takes no options."
        raise DescantError(f"{owner} cannot honour {listing(unknown)}. {offered}")
    return declaration(**{name: known[name].checked(value) for name, value in given.items()})


def resolve_seed(seed: int | None) -> int:
    """`seed`, checked, or a fresh one, which is told to the user."""
    if seed is None:
        seed = int.from_bytes(os.urandom(4)) % 1_000_000
        progress.note(f"seed {seed}")
    return int(checked("seed", Seed, seed))


Seed = Annotated[int | None, Help("Seed of the random choices; drawn if left out.", low=0)]
Count = Annotated[int, Help("How many to make; song.mid becomes song-01.mid.", 1, limits.COUNT)]
Layers = Annotated[int | None, Help("Write a loop at so many intensities, to crossfade.", 2, 4)]
Resume = Annotated[bool, Help("Of --count, make only those whose files are missing.")]
Jobs = Annotated[int | None, Help("Processes to use; every core if left out.", 1, 1024)]
Bars = Annotated[int | None, Help("Length in bars.", 1, limits.GENERATED_BARS)]
Seconds = Annotated[float | None, Help("Length, such as 90 or 1:30.", 1, 3600, clock=True)]
Temperature = Annotated[float, Help("Below 1 is safer, above 1 is bolder.", 0.05, 4)]
KeyName = Annotated[str | None, Help('Key, such as "A minor", "Bb", "f#m" or "D dorian".')]
Tempo = Annotated[float | None, Help("Quarter notes a minute.", 10, 600)]
MeterName = Annotated[str | None, Help("Meter, such as 3/4 or 6/8.")]
Style = Annotated[str | None, Help("A style, such as jazz; `inspect MODEL` lists them.")]
MOODS = ("calm", "happy", "sad", "tense", "epic", "mysterious")
Mood = Annotated[str | None, Help("Sets mode, tempo, register and line-up.", choices=MOODS)]
Energy = Annotated[float | None, Help("From 0, slow and sparse, to 1, fast and full.", 0, 1)]
Form = Annotated[str | None, Help('Sections, as letters (AABA) or names ("intro verse chorus").')]
Swing = Annotated[
    float | None,
    Help("The first eighth's percent of a beat: 50 is straight, 67 a shuffle.", 50, 75),
]
Chords = Annotated[str | None, Help('Chords, such as "Am | F G | C" or "I vi IV V".')]
Notes = Annotated[str | None, Help('A typed melody, such as "G4 | C5:1.5 B4:1/2 r A4~ | A4:4".')]
Instruments = Annotated[str | None, Help('Instruments, such as "flute, electric bass, drums".')]
Span = Annotated[str | None, Help("Bars (5-8), seconds (12s-20s) or a section's name (bridge).")]
TrackName = Annotated[str | None, Help("Tracks by name or number, counted from 1.")]
PieceNumber = Annotated[str | None, Help("Which piece of a file of several: a number, or random.")]
Additions = Annotated[
    str | None,
    Help(
        'Roles or instruments, such as "bass, drums" or "lead:flute". Default: what a band lacks.'
    ),
]


@dataclass(frozen=True)
class TakeOptions:
    """What steers the new notes of `continue`, `accompany` and `redo`."""

    key: KeyName = None
    chords: Chords = None
    style: Style = None
    range: Annotated[str | None, Help('Lowest and highest pitch, such as "E1-G3".')] = None
    density: Annotated[
        float | None, Help("Notes or chords a bar in each part, give or take a quarter.", 1, 64)
    ] = None
    polyphony: Annotated[int | None, Help("The most notes at once in each part.", 1, 16)] = None
    temperature: Temperature = 1.0
    top_p: Annotated[
        float, Help("Draw from the likeliest choices that add up to this.", 0.01, 1)
    ] = 0.9
