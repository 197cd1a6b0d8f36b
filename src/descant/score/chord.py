"""Chord symbols: their tones, and how they are read and written."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, lru_cache

from descant.errors import DescantError
from descant.score.key import NOTE_NAME, Key, fifths_of, plain_accidentals

NO_CHORD = "N.C."
FAMILIES = (
    "major", "minor", "dominant", "half-diminished", "diminished", "augmented", "suspended",
    "power",
)  # fmt: skip
COMMON_QUALITIES = (
    "", "m", "dim", "7", "maj7", "m7", "m7b5", "dim7", "6", "m6", "sus4", "sus2", "7sus4", "aug",
    "5", "mmaj7", "7#5", "7b5", "add9", "madd9", "6add9", "m6add9", "9", "maj9", "m9", "9sus4",
    "7b9", "7#9", "7#11", "maj7#11", "11", "m11", "13", "maj13", "m13", "7b13",
)  # fmt: skip
"""The qualities by which a set of tones is named, commonest first. Many more can be typed."""

_ALIASES = (
    (r"[()\s,]", ""),
    (r"[Δ△∆^](?=[0-9])", "maj"),
    (r"[Δ△∆^]", "maj7"),
    (r"[øØ]7?", "m7b5"),
    (r"^[°ºo](?!mit)", "dim"),
    (r"^(minor|Minor|min|Min|MIN|mi|-)", "m"),
    (r"(major|Major|Maj|MAJ|ma(?=[0-9])|M)", "maj"),
    (r"\+(?=5|9|11)", "#"),
    (r"\+", "aug"),
    (r"-(?=[0-9])", "b"),
    (r"6/?9", "6add9"),
    (r"^dom", ""),
)
_QUALITY = re.compile(
    r"(?P<triad>m(?!aj)|dim|aug)?(?P<maj>maj)?(?P<top>13|11|9|7|6|5|4|2)?"
    r"(?P<changes>(?:sus[24]?|aug|alt|(?:add|no|omit|add[#b]|[#b])(?:13|11|[2-69]))*)"
)
_CHANGE = re.compile(r"(sus|aug|alt|add|no|omit)?([#b]?)([0-9]*)")
_SEMITONES = {2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 9: 2, 11: 5, 13: 9}


@dataclass(frozen=True)
class Chord:
    """A root and bass as pitch classes, and a quality such as "m7".

    `third`, `fifth`, `seventh`, `sixth`, `tensions` and the two `intervals` are in semitones
    above the root, within an octave.

    >>> chord = parse_chord("G13")
    >>> chord.family, chord.third, chord.seventh, chord.tensions, chord.defining_intervals
    ('dominant', 4, 10, (2, 9), (4, 10, 9))
    """

    root: int
    quality: str = ""
    bass: int | None = None

    @property
    def degrees(self) -> dict[int, int]:
        """The semitones of each degree: 1, 3, 5, 7, 9 and so on. A suspension stands as the 3."""
        return dict(_tones(self.quality))

    @cached_property
    def intervals(self) -> tuple[int, ...]:
        """Every tone: root, third, fifth, seventh, then the tensions."""
        return tuple(dict.fromkeys(semitones for _, semitones in _tones(self.quality)))

    @property
    def third(self) -> int | None:
        """3 or 4; 2 or 5 for the suspension that replaces it; None in a power chord."""
        return self.degrees.get(3)

    @property
    def fifth(self) -> int | None:
        """6, 7 or 8, unless it is omitted."""
        return self.degrees.get(5)

    @property
    def sixth(self) -> int | None:
        """The added sixth of a chord such as C6 or Cm6."""
        return self.degrees.get(6)

    @property
    def seventh(self) -> int | None:
        """9 (diminished), 10 or 11, if there is one."""
        return self.degrees.get(7)

    @property
    def tensions(self) -> tuple[int, ...]:
        """The ninths, elevenths and thirteenths, and added seconds and fourths."""
        core = (0, self.third, self.fifth, self.sixth, self.seventh)
        return tuple(interval for interval in self.intervals if interval not in core)

    @cached_property
    def family(self) -> str:
        """One of `FAMILIES`. C6 and Cmaj7 are major, C7#5 is dominant, and C11 is suspended."""
        third, fifth, seventh = self.third, self.fifth, self.seventh
        if third is None:
            return "power"
        if third == 3:
            return "minor" if fifth != 6 else "half-diminished" if seventh == 10 else "diminished"
        if third != 4 or (seventh == 10 and self.degrees.get(11) == 5):
            return "suspended"
        return "dominant" if seventh == 10 else "augmented" if fifth == 8 else "major"

    @property
    def defining_intervals(self) -> tuple[int, ...]:
        """What must sound over the root for the chord to be heard as itself, most needed first.

        That is the third, the seventh or sixth, an altered fifth, and the tensions that the symbol
        names. The ninth that a 13 only implies is left out, and so is the third of a dominant 11.
        """
        implied = 2 if self.degrees.keys() & {11, 13} and "9" not in self.quality else None
        third = None if self.third == 4 and self.family == "suspended" else self.third
        fifth = self.fifth if self.fifth != 7 or self.third is None else None
        named = (tension for tension in self.tensions if tension != implied)
        tones = (third, self.seventh, self.sixth, fifth, *named)
        return tuple(dict.fromkeys(tone for tone in tones if tone is not None))

    @cached_property
    def defining_tones(self) -> tuple[int, ...]:
        """The `defining_intervals` as pitch classes."""
        return tuple((self.root + interval) % 12 for interval in self.defining_intervals)

    @property
    def triad(self) -> "Chord":
        """The plain major, minor, diminished or augmented triad; major where there is no third."""
        family = self.family
        quality = (
            "dim" if "diminished" in family else {"minor": "m", "augmented": "aug"}.get(family)
        )
        return Chord(self.root, quality or "")

    @cached_property
    def pitch_classes(self) -> tuple[int, ...]:
        """The pitch classes that sound, root first, with the bass if it is none of them."""
        tones = [(self.root + interval) % 12 for interval in self.intervals]
        return tuple(dict.fromkeys([*tones, self.lowest]))

    @property
    def lowest(self) -> int:
        """The pitch class in the bass."""
        return self.root if self.bass is None else self.bass

    def transposed(self, semitones: int) -> "Chord":
        """The same chord, `semitones` higher."""
        bass = None if self.bass is None else (self.bass + semitones) % 12
        return Chord((self.root + semitones) % 12, self.quality, bass)

    def symbol(self, key: Key | None = None) -> str:
        """The symbol, spelled for `key`.

        >>> Chord(10).symbol(Key(2)), Chord(10, "dim7").symbol(Key(2))
        ('Bb', 'A#dim7')
        """
        # Major chords on these degrees are borrowed, as bII and bVI; in flat keys they would need
        # double flats.
        if key and key.sharps >= -1 and self.third == 4:
            is_borrowed = (self.root - Key(key.sharps).tonic) % 12 in (1, 8)
            key = Key(key.sharps - 2) if is_borrowed else key
        spell = (key or Key()).spell
        alters = self.quality.startswith(("#", "b"))  # C with a flat fifth is not Cb5
        quality = f"({self.quality})" if alters else self.quality
        return spell(self.root) + quality + ("" if self.bass is None else f"/{spell(self.bass)}")

    def __str__(self) -> str:
        return self.symbol()


@lru_cache(maxsize=1024)
def _tones(quality: str) -> tuple[tuple[int, int], ...]:
    """Each degree of `quality` and its semitones. A degree comes twice in a chord like 7b9#9."""
    parts = _QUALITY.fullmatch(quality)
    if not parts:
        raise DescantError(f'"{quality}" is not a kind of chord, such as m7 or sus4.')
    triad, top = parts["triad"], int(parts["top"] or 0)
    tones = {1: 0, 3: 3 if triad in ("m", "dim") else 4, 5: {"dim": 6, "aug": 8}.get(triad, 7)}
    if top >= 7:
        tones[7] = 11 if parts["maj"] else 9 if triad == "dim" else 10
    tones |= {
        degree: _SEMITONES[degree] for degree in sorted({min(top, 9), top} & {2, 6, 9, 11, 13})
    }
    altered: set[int] = set()
    doubled: list[tuple[int, int]] = []
    changes = parts["changes"] + {5: "no3", 4: "sus4"}.get(top, "")
    for word, sign, number in filter(any, _CHANGE.findall(changes)):
        degree = int(number or 4)
        if word == "sus":
            tones[3] = _SEMITONES[degree]
        elif word == "aug":
            tones[5] = 8
        elif word == "alt":
            tones |= {5: 8, 7: tones.get(7, 10), 9: 3}
        elif word in ("no", "omit"):
            tones.pop(degree, None)
        else:
            if degree in altered and degree in tones:
                doubled.append((degree, tones[degree]))
            tones[degree] = _SEMITONES[degree] + {"#": 1, "b": -1, "": 0}[sign]
            altered.add(degree)
    return (*tones.items(), *doubled)


def parse_quality(text: str) -> str | None:
    """The usual spelling of what follows a chord's root, such as "m7" for "-7"; None if unknown."""
    for pattern, usual in _ALIASES:
        text = re.sub(pattern, usual, text)
    quality = "" if text == "maj" else text.lower()
    return quality if _QUALITY.fullmatch(quality) else None


def quality_of(intervals: Iterable[int]) -> str | None:
    """The one of `COMMON_QUALITIES` that has just these `intervals` above its root, if any.

    >>> quality_of([0, 3, 6, 10])
    'm7b5'
    """
    wanted = {interval % 12 for interval in intervals}
    return next(
        (name for name in COMMON_QUALITIES if set(Chord(0, name).intervals) == wanted), None
    )


def parse_chord(text: str) -> Chord:
    """Read a symbol such as "Bb", "f#m7", "C/E" or "G7(b9)".

    >>> parse_chord("f♯m7").pitch_classes
    (6, 9, 1, 4)
    """
    plain = plain_accidentals(text).strip()
    if found := re.fullmatch(rf"({NOTE_NAME})(?!B)(.{{0,32}}?)(?:/({NOTE_NAME}))?", plain):
        quality = parse_quality(found[2])
        if quality is not None:
            bass = fifths_of(found[3]) * 7 % 12 if found[3] else None
            return Chord(fifths_of(found[1]) * 7 % 12, quality, bass)
    raise DescantError(f'"{text}" is not a chord. Write one like Am, Bb, F#m7, Gsus4 or C/E.')


@lru_cache(maxsize=1024)
def chord_or_none(text: str) -> Chord | None:
    """The chord of a score's own symbol, or None for "N.C." and for text that is no chord."""
    try:
        return parse_chord(text)
    except DescantError:
        return None
