"""The instruments that a MusicXML part list describes."""

import re
from contextlib import suppress
from xml.etree.ElementTree import Element

from descant.errors import DescantError
from descant.formats.musicxml.symbols import number, words
from descant.score import PAN, VOLUME, Controls, Track, parse_instrument

_SINGERS = ("soprano", "mezzo soprano", "alto", "tenor", "baritone", "bass")
_DRUM_NAME = re.compile("drum|perc|kit|batter|schlagz", re.IGNORECASE)


def track_of(entry: Element) -> Track:
    """The instrument that an entry of the part list describes."""
    name = words(entry, "part-name")
    program = int(number(entry, "midi-instrument/midi-program")) - 1
    for guess in (name, words(entry, "score-instrument/instrument-name")):
        if program < 0 and (guess := re.sub(r"\b([0-9]+|[IV]+|in \w+)\b|\W", " ", guess).strip()):
            with suppress(DescantError):
                program = parse_instrument("choir" if guess.lower() in _SINGERS else guess)
    mix = [
        (0, control, min(max(round(zero + scale * number(entry, path)), 0), 127))
        for control, path, zero, scale in (
            (VOLUME, "midi-instrument/volume", 0, 1.27),
            (PAN, "midi-instrument/pan", 64, 64 / 90),
        )
        if words(entry, path)
    ]
    return Track.of(name=name, program=program * (0 <= program < 128), controls=Controls.of(*mix))


def drums_of(entry: Element) -> dict[str | None, int]:
    """By the id of an instrument, the General MIDI drum that it is."""
    return {
        sound.get("id"): int(number(sound, "midi-unpitched")) - 1
        for sound in entry.iterfind("midi-instrument[midi-unpitched]")
    }


def on_drum_channel(entry: Element) -> bool:
    """Whether the entry has channel 10. Some exporters give it to whichever part comes tenth."""
    return number(entry, "midi-instrument/midi-channel") == 10


def named_as_drums(entry: Element) -> bool:
    """Whether the entry is called a drum kit, or has neither a name nor a program."""
    names = words(entry, "part-name") + words(entry, "score-instrument/instrument-name")
    return bool(_DRUM_NAME.search(names)) or not (names or track_of(entry).program)
