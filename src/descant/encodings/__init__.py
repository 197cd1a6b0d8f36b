"""A score as the arrays that published models learn from, and back. One file an encoding."""

import pkgutil
from typing import TYPE_CHECKING, Any, NamedTuple

from descant.errors import DescantError
from descant.files import StrPath
from descant.options import build
from descant.text import listing

if TYPE_CHECKING:
    from descant.encodings.base import Encoding


class Entry(NamedTuple):
    """An encoding's class, which lives in the module of its name, and its form in a line."""

    class_name: str
    form: str


ENCODINGS = {
    "roll": Entry("Roll", "Tracks × pitch × time, binary or velocity, with onsets"),
    "melody": Entry(
        "Melody", "MelodyRNN and MusicVAE: a row a track; -2 no event, -1 note off, 0-127 note on"
    ),
    "deepbach": Entry(
        "DeepBach", "Four rows of note names with __ for a hold, a fermata row and a beat row"
    ),
    "midinet": Entry("MidiNet", "Per bar, tracks × 129 × 16, one-hot, with a row for silence"),
    "musegan": Entry("MuseGan", "Per bar, 96 × 128 × tracks, binary"),
    "satb": Entry(
        "Satb", "S, A, T, B interleaved at each sixteenth, or by voice in windows of 64 steps"
    ),
    "performance": Entry(
        "Performance", "388 events: 128 on, 128 off, 100 shifts of 10 ms, 32 velocities"
    ),
    "musenet": Entry(
        "MuseNet", "Text such as bach piano start tempo90 piano:v72:G1 wait:12 piano:v0:G1, and ids"
    ),
    "remi": Entry("Remi", "Bar, position, instrument, pitch, velocity, duration, tempo and meter"),
    "riff": Entry(
        "Riff", "A row a sixteenth: six guitar pitches, a bass pitch, and mute and hold bits"
    ),
}


def class_of(name: str) -> "type[Encoding]":
    """The class of the encoding called `name`."""
    found: type[Encoding] = pkgutil.resolve_name(f"{__name__}.{name}:{ENCODINGS[name].class_name}")
    return found


def declarations() -> dict[str, type]:
    """By name, the dataclass of each encoding's options."""
    return {name: class_of(name).declaration for name in ENCODINGS}


def encoding(name: str, *, bpe: StrPath | None = None, **options: Any) -> "Encoding":
    """The encoding called `name`. `bpe` is a file of byte pairs that were learned over it.

    >>> from descant import Score, Track
    >>> encoding("melody").encode(Score([Track.of([(0, 240, 60, 80)])]))[0, :4].tolist()
    [60, -2, -1, -2]
    """
    plain = _plain(name, options)
    if bpe is None:
        return plain
    from descant.encodings.bpe import load

    return load(bpe, plain.name, options)


def restore(description: dict[str, Any]) -> "Encoding":
    """The encoding whose `describe()` gave `description`."""
    plain = _plain(description["name"], description["options"])
    if "merges" not in description:
        return plain
    from descant.encodings.bpe import BytePairs

    return BytePairs(plain, description["merges"])


def _plain(name: str, options: dict[str, Any]) -> "Encoding":
    key = str(name).strip().lower()
    if key not in ENCODINGS:
        raise DescantError(f'"{name}" is not an encoding. Give {listing(ENCODINGS, "or")}.')
    form = class_of(key)
    return form(key, build(form.declaration, options, f"the {key} encoding"))
