"""What the fields of an ABC tune mean."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from descant.formats.repeats import check_length
from descant.score.key import name_of

ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
_FORM = r"[A-Z(][A-Z()0-9. ]*"


@cache
def token(kind: str, text: str) -> Any:
    """A music21 token of the class `kind`."""
    from music21 import abcFormat

    made = getattr(abcFormat, kind)(text)
    made.preParse()
    return made


@cache
def multiple(length: str) -> float:
    """How many unit lengths a suffix such as "3/2" stands for."""
    if not 0 < (units := float(token("ABCNote", "").getQuarterLength(length, 1.0))) <= 1024:
        raise ValueError(f"a length of {length}")
    return units


@dataclass
class Settings:
    """What the header gives every voice, and each may then change."""

    meter: tuple[int, int] | None = None
    unit: float | None = None
    signature: dict[str, int] = field(default_factory=dict)
    shifts: dict[str, int] = field(default_factory=dict)
    """Semitones from written to sounding, by cause."""
    program: int = 0
    drums: bool = False
    propagation: str = "pitch"

    @property
    def quarters(self) -> float:
        """The unit length, which follows from the meter where no field gives it."""
        return self.unit or (0.25 if self.meter and self.meter[0] / self.meter[1] < 0.75 else 0.5)

    @property
    def bar_quarters(self) -> float | None:
        """The length of a bar, unless the meter is free."""
        return 4 * self.meter[0] / self.meter[1] if self.meter else None

    def read_shifts(self, text: str) -> None:
        """Heed the octave and transposition of a K: or V: field."""
        for cause, semitones in (("octave", 12), ("transpose", 1)):
            if found := re.search(rf"\b{cause}=([+-]?[0-9]+)", text):
                self.shifts = self.shifts | {cause: int(found[1]) * semitones}
        if found := re.search(r"\b(?:treble|bass|alto|tenor)[1-5]?([+-]8)?", text):
            self.shifts = self.shifts | {"clef": {"+8": 12, "-8": -12}.get(found[1], 0)}


def tempo(text: str, settings: Settings) -> float:
    """Quarters a minute, or 0 for a tempo in words. A bare number counts unit lengths."""
    plain = re.sub(r'"[^"]*"', "", text).strip()
    beats, _, rate = plain.rpartition("=")
    if not re.fullmatch(r"[0-9.]+", rate.strip()):
        return 0
    lengths = [
        settings.quarters * multiple(beat[1:]) if beat[0] in "CL" else 4 * multiple(beat)
        for beat in beats.split()
    ]
    return float(rate) * (sum(lengths) or settings.quarters)


def form(text: str) -> list[str]:
    """The parts in the order that a header's P: field gives, such as A2(BC)3."""
    groups: list[list[list[str]]] = [[]]
    for word in re.findall("[A-Z()]|[0-9]{1,3}", text) if re.fullmatch(_FORM, text) else ():
        if word == "(":
            groups.append([])
        elif word == ")":
            closed = [part for item in groups.pop() for part in item]
            groups[-1].append(closed)
        elif word.isdecimal():
            groups[-1][-1] *= int(word)
            check_length(sum(map(len, groups[-1])))
        else:
            groups[-1].append([word])
    return [part for item in groups[0] for part in item]


def signature(sharps: int, text: str) -> dict[str, int]:
    """The alteration of each letter, with the extra accidentals of a K: field."""
    names = map(name_of, range(sharps - 1, sharps + 6))
    extra = re.findall(r"(?<![a-z])(\^\^?|__?|=)([A-Ga-g])", text)
    return {name[0]: name.count("#") - name.count("b") for name in names} | {
        letter.upper(): ALTERATIONS[sign] for sign, letter in extra
    }
