"""The meaning of single MusicXML elements."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from xml.etree.ElementTree import Element

from descant.formats.musicxml.terms import CHORD_KINDS, FORTE, NOTE_TYPES
from descant.formats.sheet import SheetNote, checked_meter
from descant.score import chord_or_none
from descant.score.key import fifths_of, name_of
from descant.score.marks import PALM_MUTE

_SEMITONES = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}
_VERSE_LABEL = re.compile(r"^[0-9]{1,2}\.\s*(?=\D)")  # it is printed, and not sung
_VERSE_NUMBER = re.compile("[0-9]{1,4}$")
_ARTICULATIONS = {
    "staccato": ("staccato",), "staccatissimo": ("staccatissimo",), "spiccato": ("staccatissimo",),
    "tenuto": ("tenuto",), "detached-legato": ("tenuto", "staccato"), "accent": ("accent",),
    "strong-accent": ("marcato",),
}  # fmt: skip


def words(element: Element, path: str) -> str:
    """The text at `path` on one line, or "" if there is none."""
    text = element.text if path == "." else element.findtext(path)  # "." is slow to look up
    return " ".join(text.split()) if text else ""


def number(element: Element, path: str) -> float:
    """The number at `path`, or 0 if there is none that can be read."""
    try:
        value = float(element.findtext(path) or 0)
    except ValueError:
        return 0
    return value if math.isfinite(value) else 0


def velocity(percent: str) -> int:
    """The velocity of a `dynamics` attribute."""
    return min(max(round(float(percent) * FORTE / 100), 1), 127)


def pitch(element: Element, prefix: str = "") -> int:
    """The MIDI number of a `pitch`, or of a `staff-tuning`, whose children have a `prefix`."""
    text = element.findtext
    return _midi_number(
        text(prefix + "step", ""), text(prefix + "alter"), text(prefix + "octave", "")
    )


@lru_cache
def _midi_number(step: str, alter: str | None, octave: str) -> int:
    return _SEMITONES[step.strip().upper()] + round(float(alter or 0)) + 12 * (int(octave) + 1)


def with_notations(note: SheetNote, element: Element, strings: int) -> SheetNote:
    """`note` with the ties, slurs, articulations, fermata and string of its `element`."""
    ties = {tie.get("type") for tie in element.findall("tie")}
    marks = [PALM_MUTE for mute in element.iter("mute") if mute.text == "palm"]
    fermata, string = False, None
    for mark in (mark for notations in element.findall("notations") for mark in notations):
        fermata |= mark.tag == "fermata"
        if mark.tag == "tied":
            ties.add(mark.get("type"))
        elif mark.tag == "slur" and mark.get("type") in ("start", "stop"):
            marks.append(f"slur {mark.get('type')}")
        elif mark.tag == "articulations":
            marks += [name for each in mark for name in _ARTICULATIONS.get(each.tag, ())]
        elif mark.tag == "technical" and 1 <= number(mark, "string") <= strings:
            string = strings - round(number(mark, "string"))
    return note._replace(
        tied="start" in ties or "continue" in ties,
        held="stop" in ties or "continue" in ties,
        fermata=fermata,
        marks=tuple(marks),
        string=string,
    )


def meter(attributes: Element) -> tuple[int, int] | None:
    """The time signature. A sum such as 3+2 over 8, or 2/4 + 3/8, is added up."""
    time = attributes.find("time")  # each staff may have its own
    if time is None:
        return None
    beats = [re.findall("[0-9]+", each.text or "") for each in time.findall("beats")]
    units = [int(each.text or "") for each in time.findall("beat-type")]
    unit = math.lcm(*units)
    total = sum(sum(map(int, terms)) * unit // own for terms, own in zip(beats, units, strict=True))
    return checked_meter(total, unit) if total else None


def per_minute(metronome: Element) -> float:
    """The first number of a metronome mark such as "c. 100-108", or 0."""
    found = re.search(r"[0-9]{1,4}(\.[0-9]+)?", words(metronome, "per-minute"))
    return float(found[0]) if found else 0


def strokes(note: Element) -> int:
    """How often a note is struck: more than once under a tremolo."""
    tremolo = next(note.iter("tremolo"), None)
    if tremolo is None or tremolo.get("type", "single") != "single":
        return 1
    plain = NOTE_TYPES.get(words(note, "type"), 1)
    written = plain * (2 - 0.5 ** len(note.findall("dot")))
    return round(written / min(plain, 1) * 2 ** min(number(tremolo, "."), 8))


def syllables(note: Element) -> Iterator[tuple[int, str]]:
    """The verse and text of each lyric, with a hyphen where the word goes on."""
    for place, lyric in enumerate(note.findall("lyric"), 1):
        if text := " ".join(" ".join([each.text or "" for each in lyric.findall("text")]).split()):
            text = _VERSE_LABEL.sub("", text)
            kinds = [each.text for each in lyric.findall("syllabic")]
            goes_on = kinds[-1:] in (["begin"], ["middle"]) and not text.endswith("-")
            verse = _VERSE_NUMBER.search(lyric.get("number", ""))
            yield int(verse[0]) if verse else place, text + "-" * goes_on


def chord(harmony: Element, fifths: int) -> str:
    """A chord symbol moved by `fifths`, or "" for a Roman numeral."""

    def name(part: str) -> str:
        if (note := harmony.find(part)) is None:
            return ""
        step = words(note, f"{part}-step")
        alter = min(max(round(number(note, f"{part}-alter")), -2), 2)
        return step and name_of(fifths_of(step) + 7 * alter + fifths)

    kind = harmony.find("kind")
    root, bass = name("root"), name("bass")
    if kind is None or words(kind, ".") == "none":
        return "" if kind is None else kind.get("text") or "N.C."
    quality = CHORD_KINDS.get(words(kind, "."), "")
    for degree in harmony.findall("degree"):
        action = words(degree, "degree-type")
        sign = {1: "#", -1: "b"}.get(round(number(degree, "degree-alter")), "")
        quality += ("no" if action == "subtract" else sign or "add") + words(degree, "degree-value")
    quality = _spelled(quality, kind.get("text", ""), listed=words(kind, ".") in CHORD_KINDS)
    return root and root + quality + (bass and f"/{bass}")


@lru_cache
def _spelled(quality: str, text: str, *, listed: bool) -> str:
    """A chord's `quality` as usually written, or as its printed `text` has it if that agrees."""
    quality = re.sub("no3add([24])|add([24])no3", r"sus\1\2", quality)
    quality = re.sub("^(sus[24])add7", r"7\1", quality)
    quality = f"({quality})" if quality.startswith(("b", "#")) else quality  # C(b9) is not Cb9
    printed, meant = chord_or_none(f"C({text})"), chord_or_none("C" + quality)
    if printed and (not listed or not meant or set(printed.intervals) == set(meant.intervals)):
        return str(printed)[1:]
    return quality
