"""What the fields of an ABC tune mean."""

import html
import re
import unicodedata
from dataclasses import dataclass, field
from functools import lru_cache

from descant.formats.repeats import check_length
from descant.formats.sheet import checked_meter
from descant.score.key import MODES, fifths_of, plain_accidentals, signature

ALTERATIONS = {"^^": 2, "^": 1, "=": 0, "_": -1, "__": -2}
_FORM = r"[A-Z(][A-Z()0-9. ]*"
_MODES = {name[:3]: name for name in MODES} | {"m": "minor"}
_KEY = re.compile(
    rf"(?!bass|bari|alto|clef|exp)(?P<tonic>[A-G][#b]?) *(?P<mode>{'|'.join(_MODES)})?",
    re.IGNORECASE,
)
_ACCENTS = {
    "`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "u": "\u0306", '"': "\u0308",
    "H": "\u030b", "v": "\u030c", "c": "\u0327",
}  # fmt: skip
_LETTERS = {
    "ss": "ß", "ae": "æ", "AE": "Æ", "oe": "œ", "OE": "Œ", "aa": "å", "AA": "Å", "/o": "ø",
    "/O": "Ø",
}  # fmt: skip
_ESCAPE = re.compile(r"\\(u[0-9A-Fa-f]{4}|[\\%&]|.[A-Za-z])")


def unescaped(text: str) -> str:
    r"""`text` with ABC's spellings of accented letters as those letters.

    >>> unescaped(r"S\'i Bheag, F\"ur, &aring;r \u00e9")
    'Sí Bheag, Für, år é'
    """

    def letter(found: re.Match[str]) -> str:
        code = found[1]
        if len(code) == 5:
            return html.unescape(f"&#x{code[1:]};")
        if code[0] in _ACCENTS:
            return unicodedata.normalize("NFC", code[1] + _ACCENTS[code[0]])
        return code if len(code) == 1 else _LETTERS.get(code, found[0])

    return _ESCAPE.sub(letter, re.sub(r"(?<!\\)&\w+;", lambda found: html.unescape(found[0]), text))


@lru_cache
def multiple(length: str) -> float:
    """How many unit lengths a suffix such as "3/2" or "//" stands for."""
    if found := re.fullmatch("([0-9]{0,4})(/{0,9})([0-9]{0,4})", length):
        divisor = int(found[3] or 2 ** len(found[2]))
        if divisor and 0 < (units := int(found[1] or 1) / divisor) <= 1024:
            return units
    raise ValueError(f"a length of {length}")


def meter(text: str) -> tuple[int, int] | None:
    """The meter of an M: field, or None if it is free. A sum such as (2+3)/8 is added up."""
    plain = re.sub(r"[\s()]", "", text).upper()
    if plain in ("", "NONE"):
        return None
    found = re.match(r"([0-9]+(?:\+[0-9]+)*)/([0-9]+)", {"C": "4/4", "C|": "2/2"}.get(plain, plain))
    if not found:
        raise ValueError(f"a meter of {text}")
    return checked_meter(sum(map(int, found[1].split("+"))), int(found[2]))


def key(text: str) -> tuple[int, str, dict[str, int]] | None:
    """The sharps and mode of a K: field and the alteration of each letter, if it names a key.

    >>> key("Ador ^g clef=bass")[:2], key("Ador ^g")[2]["G"], key("bass")
    ((1, 'dorian'), 1, None)
    """
    plain = re.sub(r"\b(?:clef|middle|m|transpose|t|octave) *= *\S+", "", plain_accidentals(text))
    if found := _KEY.match(plain):
        mode = _MODES.get((found["mode"] or "").lower(), "major")
        sharps = fifths_of(found["tonic"].capitalize()) - MODES[mode]
    elif plain.startswith(("HP", "Hp")):  # Highland pipes, whose F and C are sharp
        sharps, mode = 2, "major"
    elif plain.lower().startswith("none"):
        sharps, mode = 0, "major"
    else:
        return None
    extra = re.findall(r"(\^\^?|__?|=)([A-Ga-g])(?![a-z])", plain)
    changes = {letter.upper(): ALTERATIONS[sign] for sign, letter in extra}
    return sharps, mode, signature(0 if "exp" in plain else sharps) | changes


@dataclass
class Settings:
    """What the header gives every voice, and each may then change."""

    meter: tuple[int, int] | None = None
    unit: float | None = None
    signature: dict[str, int] = field(default_factory=lambda: signature(0))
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
        text = re.sub(r'"[^"]*"', "", text)
        for cause, name, semitones in (("octave", "octave", 12), ("transpose", "t|transpose", 1)):
            if found := re.search(rf"\b(?:{name})=([+-]?[0-9]+)", text):
                self.shifts = self.shifts | {cause: int(found[1]) * semitones}
        if found := re.search(r"(?<!name=)\b(?:treble|bass|alto|tenor)[1-5]?([+-]8)?", text):
            self.shifts = self.shifts | {"clef": {"+8": 12, "-8": -12}.get(found[1], 0)}


def tempo(text: str, settings: Settings) -> float:
    """Quarters a minute, or 0 for a tempo in words. A bare number counts unit lengths."""
    plain = re.sub(r'"[^"]*"', "", text).strip()
    beats, _, rate = plain.rpartition("=")
    if not (number := re.match(r"[ ca.]*([0-9]{1,4}(?:\.[0-9]+)?)(?![0-9/])", rate)):
        return 0
    lengths = [
        settings.quarters * multiple(beat[1:]) if beat[0] in "CL" else 4 * multiple(beat)
        for beat in re.findall("[CL]?[0-9/]+|[CL]\\b", beats)
    ]
    return float(number[1]) * (sum(lengths) or settings.quarters)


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
