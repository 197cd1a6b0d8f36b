"""What the fields of an ABC tune mean."""

import html
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from descant.formats.abc.terms import ALTERATIONS
from descant.formats.repeats import check_length
from descant.formats.sheet import checked_meter
from descant.score.key import MODES, fifths_of, plain_accidentals, signature

ROLES = {"words": "lyricist", "music": "composer", "arranged": "arranger", "setting": "arranger"}
"""What a C: field may start with, before a colon."""
_CREDIT = re.compile(
    rf"(?:^|(?<=[.,;] )|(?<=  ))((?:{'|'.join(ROLES)})(?: and setting)?):", re.IGNORECASE | re.ASCII
)
_FORM = re.compile(r"[A-Z(][A-Z()0-9.,;\s-]*")
_PROPERTY = re.compile(
    r"\b(?:clef|middle|m|transpose|t|octave|sound|shift|score|instrument|stafflines) *= *\S+"
)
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
    if "\\" not in text and "&" not in text:
        return text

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
    plain = _PROPERTY.sub("", plain_accidentals(text)).strip()
    if found := _KEY.match(plain):
        mode = _MODES.get((found["mode"] or "").lower(), "major")
        sharps = fifths_of(found["tonic"].capitalize()) - MODES[mode]
    elif plain.startswith(("HP", "Hp")):  # Highland pipes, whose F and C are sharp
        sharps, mode = 2, "major"
    elif plain.lower().startswith("none"):
        sharps, mode = 0, "major"
    else:
        return None
    return sharps, mode, signature(0 if "exp" in plain else sharps) | accidentals(plain)


def accidentals(text: str) -> dict[str, int]:
    """The alterations that a K: field gives to single letters."""
    signs = re.findall(r"(\^\^?|__?|=)([A-Ga-g])(?![a-z])", _PROPERTY.sub("", text))
    return {letter.upper(): ALTERATIONS[sign] for sign, letter in signs}


def authors(text: str) -> list[tuple[str, str]]:
    """The roles and names in a C: field. What has no role is the composer's name.

    >>> authors("Words: J. Newton. Music and Setting: Trad.")
    [('lyricist', 'J. Newton.'), ('composer', 'Trad.')]
    """
    first, *labelled = _CREDIT.split(unescaped(text))
    roles = ["composer", *(ROLES[label.lower().split()[0]] for label in labelled[::2])]
    names = [name.strip() for name in (first, *labelled[1::2])]
    return [(role, name) for role, name in zip(roles, names, strict=True) if name]


def tempo(text: str, unit: float) -> float:
    """Quarters a minute, or 0 for a tempo in words. A bare number counts unit lengths."""
    plain = re.sub(r'"[^"]*"', "", text).strip()
    beats, _, rate = plain.rpartition("=")
    if not (number := re.match(r"[ ca.]*([0-9]{1,4}(?:\.[0-9]+)?)(?![0-9/])", rate)):
        return 0
    lengths = [
        unit * multiple(beat[1:]) if beat[0] in "CL" else 4 * multiple(beat)
        for beat in re.findall("[CL]?[0-9/]+|[CL]\\b", beats)
    ]
    return float(number[1]) * (sum(lengths) or unit)


def form(text: str) -> list[str]:
    """The parts in the order that a header's P: field gives, such as A2(BC)3."""
    groups: list[list[list[str]]] = [[]]
    order = re.sub(r"(?i)^play:? |(?<=[A-Z)])[ x*]+(?=[0-9])", "", " ".join(text.split()))
    order = re.sub(r"\s+[(\[]?[A-Z]?[a-z]{2}.*", "", order)  # a remark, as in "AAB (twice)"
    order = order.upper() if re.fullmatch("[a-h0-9()]+", order) else order
    balanced = order.count("(") == order.count(")")
    for word in (
        re.findall("[A-Z()]|[0-9]{1,3}", order) if balanced and _FORM.fullmatch(order) else ()
    ):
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


def named_form(text: str, labels: Collection[str]) -> list[str]:
    """The parts of an order that is written in words, if it consists of `labels` alone.

    >>> named_form("Verse, chorus x2, Coda", ["Verse", "Chorus", "Coda"])
    ['Verse', 'Chorus', 'Chorus', 'Coda']
    """
    names = sorted(filter(None, labels), key=len, reverse=True)
    choice = "|".join(f"({re.escape(name)})" for name in names)
    item = re.compile(rf"(?i)(?:{choice})(?: ?\(?[x*]? ?([0-9]{{1,2}})x?\)?)?(?:[\s.,;/-]+|$)")
    if not names or item.sub("", text):
        return []
    parts: list[str] = []
    for *found, times in item.findall(text):
        parts += [next(name for name, hit in zip(names, found, strict=True) if hit)] * int(
            times or 1
        )
        check_length(len(parts))
    return parts if len(parts) > 1 and any(len(part) > 1 for part in parts) else []
