"""Keys, meters and the names of pitches, as musicians spell them."""

import re
import unicodedata
from dataclasses import dataclass

from descant.errors import DescantError

_FIFTHS = "FCGDAEB"
_SIGNS = str.maketrans({"♯": "#", "♭": "b", "♮": "", "𝄪": "##", "𝄫": "bb", "\ufeff": ""})
NOTE_NAME = r"[A-Ga-g](?:#{1,2}|b{1,2})?"
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
MINOR_SCALE = (0, 2, 3, 5, 7, 8, 10)
MODES = {
    "lydian": -1, "major": 0, "ionian": 0, "mixolydian": 1, "dorian": 2, "minor": 3, "aeolian": 3,
    "phrygian": 4, "locrian": 5,
}  # fmt: skip
"""How many fifths the tonic of each mode lies above the major tonic of the same signature."""


def plain_accidentals(text: str) -> str:
    """`text` with ♯ and ♭ as # and b, and with wide or raised characters as plain ones."""
    return unicodedata.normalize("NFKC", text).translate(_SIGNS)


def alteration(name: str) -> int:
    """The semitones by which the accidentals of a note name raise it."""
    return name.count("#") - name[1:].count("b")


def fifths_of(name: str) -> int:
    """A note name's place on the line of fifths, where C is 0, G is 1 and Bb is -2."""
    return _FIFTHS.index(name[0].upper()) - 1 + 7 * alteration(name)


def name_of(fifths: int) -> str:
    """The note name at a place on the line of fifths."""
    sharps, letter = divmod(fifths + 1, 7)
    return _FIFTHS[letter] + "#" * sharps + "b" * -sharps


def signature(sharps: int) -> dict[str, int]:
    """The alteration that a key signature gives each letter."""
    return {name[0]: alteration(name) for name in map(name_of, range(sharps - 1, sharps + 6))}


@dataclass(frozen=True)
class Key:
    """A major or minor key, by its signature.

    >>> Key(-3, minor=True)
    Key('C minor')
    """

    sharps: int = 0
    minor: bool = False

    @classmethod
    def on(cls, tonic: int, minor: bool = False) -> "Key":
        """The key on pitch class `tonic`, with the usual signature."""
        flats = 6 if minor else 5
        return cls(int((tonic * 7 - 3 * minor + flats) % 12 - flats), bool(minor))

    @classmethod
    def signed(cls, sharps: int, minor: bool = False) -> "Key":
        """The key of that signature, spelled anew if it has over seven sharps or flats."""
        key = cls(sharps, minor)
        return key if abs(sharps) <= 7 else cls.on(key.tonic, minor)

    @property
    def tonic(self) -> int:
        """The pitch class of the tonic, where C is 0."""
        return (self.sharps + 3 * self.minor) * 7 % 12

    @property
    def scale(self) -> tuple[int, ...]:
        """The seven pitch classes of the signature, from the tonic up."""
        return tuple((self.tonic + s) % 12 for s in (MINOR_SCALE if self.minor else MAJOR_SCALE))

    def transposed(self, semitones: int) -> "Key":
        """The same mode, `semitones` higher."""
        return Key.on(self.tonic + semitones, self.minor) if semitones % 12 else self

    def spell(self, pitch: int) -> str:
        """The name, without octave, that `pitch` most likely has in this key."""
        lowest = self.sharps - (2 if self.minor else 3)
        return name_of((pitch * 7 - lowest) % 12 + lowest)

    def __str__(self) -> str:
        return f"{name_of(self.sharps + 3 * self.minor)} {'minor' if self.minor else 'major'}"

    def __repr__(self) -> str:
        return f"Key({str(self)!r})"


def parse_key(text: str) -> Key:
    """Read a key such as "A minor", "Bb", "f#m" or "E flat major". Without a mode it is major."""
    spaced = re.sub(r"[\s_-]+", " ", plain_accidentals(text)).strip()
    plain = re.sub(r" ?sharp", "#", re.sub(r" ?flat", "b", spaced.lower()))
    found = re.fullmatch(rf"({NOTE_NAME}) ?({'|'.join(MODES)}|maj|min|m|)\.?", plain)
    if not found:
        raise DescantError(f'"{text}" is not a major or minor key. Write "A minor", "Bb" or "f#m".')
    short = {"m": "major" if spaced.endswith("M") else "minor", "min": "minor"}
    tonic, above = fifths_of(found[1]), MODES.get(short.get(found[2], found[2]), 0)
    minor = above >= MODES["dorian"]
    key = Key.signed(tonic - 3 * minor, minor)
    if above not in (MODES["major"], MODES["minor"]):
        raise DescantError(
            f'"{text}" is a mode, and a key is major or minor. Write "{key}" for its tonic, or '
            f'"{Key.signed(tonic - above)}" for its notes.'
        )
    return key


def parse_meter(text: str) -> tuple[int, int]:
    """Read a meter such as "3/4" as its numerator and denominator."""
    plain = "".join(plain_accidentals(text).split()).upper()
    found = re.fullmatch(
        r"([0-9]{1,2})[/⁄](1|2|4|8|16)", {"C": "4/4", "C|": "2/2"}.get(plain, plain)
    )
    if not found or not 1 <= int(found[1]) <= 32:
        raise DescantError(
            f'"{text}" is not a meter. Write one like 3/4 or 6/8: 1 to 32 over 1, 2, 4, 8 or 16.'
        )
    return int(found[1]), int(found[2])


def pitch_name(pitch: int, key: Key | None = None) -> str:
    """The name and octave of a MIDI pitch, spelled for `key`.

    >>> pitch_name(60), pitch_name(70), pitch_name(60, Key(7))
    ('C4', 'Bb4', 'B#3')
    """
    name = (key or Key()).spell(pitch)
    return f"{name}{(pitch - alteration(name)) // 12 - 1}"


def parse_pitch(text: str) -> int:
    """The MIDI pitch of a name such as "C4" (60) or "B♭2"."""
    if found := re.fullmatch(rf"({NOTE_NAME})(-1|[0-9])", plain_accidentals(text).strip()):
        name = found[1]
        natural = fifths_of(name[0]) * 7 % 12 + 12 * (int(found[2]) + 1)
        if 0 <= (pitch := natural + alteration(name)) <= 127:
            return pitch
    raise DescantError(f'"{text}" is not a pitch. Write one from C-1 to G9, like C4 or F#3.')
