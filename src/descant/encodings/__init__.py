"""A score as the arrays that published models learn from, and back. One file an encoding."""

import pkgutil
from typing import TYPE_CHECKING, Any, NamedTuple

from descant.encodings import options as declared
from descant.errors import DescantError
from descant.files import StrPath
from descant.options import build
from descant.text import listing

if TYPE_CHECKING:
    from descant.encodings.base import Encoding


class Entry(NamedTuple):
    """An encoding's class, which lives in the module of its name, its options and its form."""

    class_name: str
    options: type
    form: str


ENCODINGS = {
    "roll": Entry(
        "Roll", declared.RollOptions, "Tracks × pitch × time, binary or velocity, with onsets"
    ),
    "melody": Entry(
        "Melody",
        declared.MelodyOptions,
        "MelodyRNN and MusicVAE: a row a track; -2 no event, -1 note off, 0-127 note on",
    ),
    "deepbach": Entry(
        "DeepBach",
        declared.NoOptions,
        "Four rows of note names with __ for a hold, a fermata row and a beat row",
    ),
    "midinet": Entry(
        "MidiNet", declared.NoOptions, "Per bar, tracks × 129 × 16, one-hot, with a row for silence"
    ),
    "musegan": Entry("MuseGan", declared.NoOptions, "Per bar, 96 × 128 × tracks, binary"),
    "satb": Entry(
        "Satb",
        declared.SatbOptions,
        "S, A, T, B interleaved at each sixteenth, or by voice in windows of 64 steps",
    ),
    "performance": Entry(
        "Performance",
        declared.PerformanceOptions,
        "388 events: 128 on, 128 off, 100 shifts of 10 ms, 32 velocities",
    ),
    "musenet": Entry(
        "MuseNet",
        declared.MuseNetOptions,
        "Text such as bach piano start tempo90 piano:v72:G1 wait:12 piano:v0:G1, and ids",
    ),
    "remi": Entry(
        "Remi",
        declared.RemiOptions,
        "Bar, position, instrument, pitch, velocity, duration, tempo and meter",
    ),
    "riff": Entry(
        "Riff",
        declared.RiffOptions,
        "A row a sixteenth: six guitar pitches, a bass pitch, and mute and hold bits",
    ),
}


def declarations() -> dict[str, type]:
    """By name, the dataclass of each encoding's options."""
    return {name: entry.options for name, entry in ENCODINGS.items()}


def encoding(name: str, *, bpe: StrPath | None = None, **options: Any) -> "Encoding":
    """The encoding called `name`. `bpe` is a file of byte pairs that were learned over it.

    >>> from descant import Score, Track
    >>> encoding("melody").encode(Score([Track.of([(0, 240, 60, 80)])]))[0, :4].tolist()
    [60, -2, -1, -2]
    """
    key = str(name).strip().lower()
    if key not in ENCODINGS:
        raise DescantError(f'"{name}" is not an encoding. Give {listing(ENCODINGS, "or")}.')
    settings: Any = build(ENCODINGS[key].options, options, f"the {key} encoding")
    if bpe is not None:
        from descant.encodings.bpe import load

        return load(bpe, key, options)
    found: Encoding = pkgutil.resolve_name(f"{__name__}.{key}:{ENCODINGS[key].class_name}")(
        key, settings
    )
    return found


def restore(description: dict[str, Any]) -> "Encoding":
    """The encoding whose `describe()` gave `description`."""
    plain = encoding(description["name"], **description["options"])
    if "merges" not in description:
        return plain
    from descant.encodings.bpe import BytePairs

    return BytePairs(plain, description["merges"])
