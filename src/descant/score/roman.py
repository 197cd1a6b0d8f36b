"""Chords as Roman numerals in a key, written as in pop and jazz: "ii7", "V7/V", "bVII", "I/3"."""

import re

from descant.errors import DescantError
from descant.score.chord import Chord, parse_quality
from descant.score.key import MAJOR_SCALE, SCALES, Key, plain_accidentals

_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII")
_NUMERAL = r"[#b]?(?:VII|VI|V|IV|III|II|I|vii|vi|v|iv|iii|ii|i)"
_ROMAN = re.compile(
    rf"(?P<numeral>{_NUMERAL})(?P<quality>.{{0,32}}?)"
    rf"(?:/(?P<target>{_NUMERAL}))?(?:/(?P<bass>[#b]?[1-7]))?"
)
_NASHVILLE = re.compile(r"(?P<sign>[#b]?)(?P<degree>[1-7])(?P<rest>.*)")
# Figures that can only mean an inversion: the quality, and which tone is in the bass.
_FIGURES = {"64": ("", 2), "65": ("7", 1), "43": ("7", 2), "42": ("7", 3)}
_SIGNS = {"m7b5": "ø7", "dim": "°", "aug": "+", "m": ""}  # longest first


def is_roman(text: str) -> bool:
    """Whether `text` starts with a Roman numeral, and so is no chord name."""
    return bool(re.match(_NUMERAL, plain_accidentals(text).strip()))


def is_nashville(text: str) -> bool:
    """Whether `text` is written like a Nashville number. "b7" may also be the chord B7."""
    return bool(_NASHVILLE.fullmatch(plain_accidentals(text)))


def nashville_as_roman(text: str) -> str:
    """The numeral for a Nashville number, which is major unless it is marked.

    >>> [nashville_as_roman(text) for text in ("6m", "57", "b7", "1/3", "2-")]
    ['VIm', 'V7', 'bVII', 'I/3', 'IIm']
    """
    found = _NASHVILLE.fullmatch(plain_accidentals(text))
    if not found:
        return text
    if re.match("-[0-9]", found["rest"]):
        raise DescantError(
            f'"{text}" may be one chord or two. Write m for minor, and a space between chords.'
        )
    rest = re.sub("^-", "m", found["rest"])
    return found["sign"] + _NUMERALS[int(found["degree"]) - 1] + rest


def parse_roman(text: str, key: Key) -> Chord:
    """The chord that a Roman numeral stands for in `key`. Lower case is minor.

    A numeral counts in the key's own scale. A flat or sharp counts from the major scale, so in
    minor "VII" and "bVII" are one chord; "vi" and "vii" there lie on the raised degrees. After a
    slash, a numeral is the target of a secondary chord, and a digit is the degree in the bass.

    >>> [str(parse_roman(text, Key())) for text in ("ii7", "V7/V", "bVII", "viiø7", "I/3")]
    ['Dm7', 'D7', 'Bb', 'Bm7b5', 'C/E']
    """
    found = _ROMAN.fullmatch(plain_accidentals(text).strip())
    typed, inversion = found["quality"] if found else "", 0
    if figure := _FIGURES.get(typed[-2:]):
        typed, inversion = typed[:-2] + figure[0], figure[1]
    quality = parse_quality(typed)
    if not found or quality is None:
        raise DescantError(f'"{text}" is not a chord. Write a numeral like I, vi, V7, bVII or V/V.')
    numeral, local = found["numeral"], key
    if found["target"]:
        local = Key.on(_root(found["target"], key), found["target"][-1].islower())
    if numeral[-1].islower() and not re.match("m(?!aj)|dim|aug|sus|5$|[79]sus", quality):
        quality = "m" + quality
    root = _root(numeral, local)
    if found["bass"]:
        bass = _degree(found["bass"][:-1], int(found["bass"][-1]) - 1, key)
    else:
        bass = Chord(root, quality).pitch_classes[inversion]
    return Chord(root, quality, None if bass == root else bass)


def roman_numeral(chord: Chord, key: Key) -> str:
    """The numeral that `parse_roman` reads as `chord` in `key`.

    >>> [roman_numeral(Chord(*chord), Key()) for chord in ((2, "m7"), (10, ""), (0, "", 4))]
    ['ii7', 'bVII', 'I/3']
    """
    minor, quality = chord.third == 3, chord.quality
    prefix = re.match("m7b5|dim|aug|m(?!aj)" if minor else "aug", quality)
    if prefix:
        quality = _SIGNS[prefix[0]] + quality[prefix.end() :]
    # Diminished chords and the tritone are written as raised degrees, and all else as lowered.
    raised = "diminished" in chord.family or (chord.root - key.tonic) % 12 == 6
    signs = ("", "#", "b") if raised else ("", "b", "#")
    lower = minor and prefix is not None
    numerals = (sign + (name.lower() if lower else name) for sign in signs for name in _NUMERALS)
    text = next(numeral for numeral in numerals if _root(numeral, key) == chord.root) + quality
    if chord.lowest == chord.root:
        return text
    basses = ((sign, degree) for sign in signs for degree in range(7))
    sign, degree = next(bass for bass in basses if _degree(*bass, key) == chord.lowest)
    return f"{text}/{sign}{degree + 1}"


def _root(numeral: str, key: Key) -> int:
    sign = numeral[0] if numeral[0] in "#b" else ""
    degree = _NUMERALS.index(numeral.removeprefix(sign).upper())
    if key.mode == "minor" and numeral in ("vi", "vii"):
        sign = "#"
    return _degree(sign, degree, key)


def _degree(sign: str, degree: int, key: Key) -> int:
    """The pitch class of a degree, from 0. A sign that the mode has already is not added again."""
    own, major = SCALES[key.mode][degree], MAJOR_SCALE[degree]
    step = {"": own, "b": max(own, major) - 1, "#": min(own, major) + 1}[sign]
    return (key.tonic + step) % 12
