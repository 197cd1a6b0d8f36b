"""Keys, modes and the names of pitches, as musicians spell them."""

import re
import unicodedata
from dataclasses import dataclass

from descant.errors import DescantError
from descant.text import listing

_FIFTHS = "FCGDAEB"
_SIGNS = str.maketrans({"♯": "#", "♭": "b", "♮": "", "𝄪": "##", "𝄫": "bb", "\ufeff": ""})
NOTE_NAME = r"[A-Ga-g](?:#{1,2}|b{1,2})?"
MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)
PENTATONIC_SCALES = {False: (0, 2, 4, 7, 9), True: (0, 3, 5, 7, 10)}
"""By whether the key is minor."""
MODES = {
    "lydian": -1, "major": 0, "ionian": 0, "mixolydian": 1, "dorian": 2, "minor": 3, "aeolian": 3,
    "phrygian": 4, "locrian": 5,
}  # fmt: skip
"""How many fifths the tonic of each mode lies above the major tonic of the same signature."""
SCALES = {
    mode: tuple(sorted((step - 7 * fifths) % 12 for step in MAJOR_SCALE))
    for mode, fifths in MODES.items()
}
"""The semitones above the tonic of each mode's degrees."""
_SYNONYMS = {"ionian": "major", "aeolian": "minor"}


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
    """A key signature and a mode, which is major or minor unless `mode` names a church mode.

    >>> Key(-3, minor=True), Key(0, mode="dorian"), Key.on(7, mode="mixolydian").sharps
    (Key('C minor'), Key('D dorian'), 0)
    """

    sharps: int = 0
    """The signature, with flats below zero. That of D dorian is 0."""
    minor: bool = False
    """Whether the third is minor, as it is in dorian, phrygian and locrian too."""
    mode: str = ""
    """One of `MODES`, with ionian and aeolian as "major" and "minor". If given, it sets `minor`."""

    def __post_init__(self) -> None:
        mode = _SYNONYMS.get(self.mode, self.mode) or ("minor" if self.minor else "major")
        if mode not in MODES:
            raise DescantError(f'"{mode}" is not a mode. Give {listing(MODES, "or")}.')
        self.__dict__.update(mode=mode, minor=MODES[mode] >= MODES["dorian"])

    @classmethod
    def on(cls, tonic: int, minor: bool = False, mode: str = "") -> "Key":
        """The key on pitch class `tonic`, with the usual signature."""
        kind = cls(0, minor, mode)
        flats = 6 if kind.minor else 5
        return cls(int((tonic * 7 - MODES[kind.mode] + flats) % 12 - flats), mode=kind.mode)

    @classmethod
    def signed(cls, sharps: int, minor: bool = False, mode: str = "") -> "Key":
        """The key of that signature, spelled anew if it has over seven sharps or flats."""
        key = cls(sharps, minor, mode)
        return key if abs(sharps) <= 7 else cls.on(key.tonic, mode=key.mode)

    @property
    def is_modal(self) -> bool:
        """Whether it is in a mode other than major and minor."""
        return self.mode not in ("major", "minor")

    @property
    def tonic(self) -> int:
        """The pitch class of the tonic, where C is 0."""
        return (self.sharps + MODES[self.mode]) * 7 % 12

    @property
    def scale(self) -> tuple[int, ...]:
        """The seven pitch classes of the signature, from the tonic up."""
        tonic = self.tonic
        return tuple((tonic + step) % 12 for step in SCALES[self.mode])

    @property
    def major_or_minor(self) -> "Key":
        """The major or minor key with the same tonic and third: D minor for D dorian."""
        return self.parallel("minor" if self.minor else "major")

    def parallel(self, mode: str) -> "Key":
        """The key of `mode` on the same tonic."""
        return Key.signed(self.sharps + MODES[self.mode] - MODES[Key(mode=mode).mode], mode=mode)

    def transposed(self, semitones: int) -> "Key":
        """The same mode, `semitones` higher."""
        return Key.on(self.tonic + semitones, mode=self.mode) if semitones % 12 else self

    def spell(self, pitch: int) -> str:
        """The name, without octave, that `pitch` most likely has in this key."""
        lowest = self.sharps - (2 if self.minor else 3)
        return name_of((pitch * 7 - lowest) % 12 + lowest)

    def __str__(self) -> str:
        return f"{name_of(self.sharps + MODES[self.mode])} {self.mode}"

    def __repr__(self) -> str:
        return f"Key({str(self)!r})"


def parse_key(text: str) -> Key:
    """Read a key such as "A minor", "Bb", "f#m" or "D dorian". Without a mode it is major."""
    tonic, mode = _tonic_and_mode(text)
    mode = mode or "major"
    return Key.signed(tonic - MODES[mode], mode=mode)


def names_mode(text: str) -> bool:
    """Whether a typed key gives its mode, as "C major" and "Cm" do and "C" does not."""
    return bool(_tonic_and_mode(text)[1])


def _tonic_and_mode(text: str) -> tuple[int, str]:
    """The tonic's place on the line of fifths, and the mode, which is "" if none is given."""
    spaced = re.sub(r"[\s_-]+", " ", plain_accidentals(text)).strip()
    plain = re.sub(r" ?sharp", "#", re.sub(r" ?flat", "b", spaced.lower()))
    words = {word: mode for mode in MODES for word in (mode, mode[:3])}
    words |= {"m": "major" if spaced.endswith("M") else "minor", "": ""}
    found = re.fullmatch(rf"({NOTE_NAME}) ?({'|'.join(words)})(?: mode)?\.?", plain)
    if not found:
        raise DescantError(
            f'"{text}" is not a major or minor key, or a mode. Write "A minor", "Bb", "f#m" or '
            '"D dorian".'
        )
    return fifths_of(found[1]), words[found[2]]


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
