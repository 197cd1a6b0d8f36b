"""Moods and energy, as changes to a style."""

from dataclasses import dataclass, replace
from functools import cache

from descant.arranging.patterns import Pattern
from descant.arranging.style import Part, Style
from descant.arranging.style_text import (
    FOLDER,
    PART_SETTINGS,
    STYLE_SETTINGS,
    blocks_of,
    number,
    several,
)

_PACE_PER_ENERGY = 0.3  # from no energy to full, the tempo grows by this share
_DYNAMICS_PER_ENERGY = 16
_MOOD_PAD = "mood pad"


@dataclass(frozen=True)
class Mood:
    """What a mood changes. docs/styles.md explains each setting."""

    about: str
    modes: tuple[str, ...]
    pace: float
    energy: float
    dynamics: int
    reverb: int
    lead: tuple[int, ...]
    endings: tuple[str, ...]
    register: int = 0
    colours: tuple[str, ...] = ()
    pad: tuple[int, ...] = ()
    without: tuple[str, ...] = ()


@cache
def moods() -> dict[str, Mood]:
    """Every mood, by its name."""
    readers = {
        name: STYLE_SETTINGS.get(name) or PART_SETTINGS.get(name) for name in Mood.__annotations__
    }
    readers |= dict.fromkeys(("lead", "pad"), PART_SETTINGS["instruments"])
    readers |= {"pace": number(0.5, 2), "without": several(PART_SETTINGS["role"])}
    known = {name: read for name, read in readers.items() if read}
    _, *blocks = blocks_of((FOLDER / "moods.txt").read_text("utf-8"), "moods.txt")
    return {block.heading: Mood(**block.settings(known)) for block in blocks}


def pace(mood: str | None, energy: float | None) -> float:
    """The factor by which `mood` and `energy` change a tempo."""
    own = moods()[mood] if mood else None
    extra = 0.0 if energy is None else energy - (own.energy if own else 0.5)
    return (own.pace if own else 1.0) * (1 + _PACE_PER_ENERGY * extra)


def with_mood(style: Style, mood: str | None = None, energy: float | None = None) -> Style:
    """`style` changed by one of the `moods`, and by an `energy` from 0 to 1 in place of its own."""
    if mood:
        style = _in_mood(style, moods()[mood])
    if energy is not None:
        louder = round(_DYNAMICS_PER_ENERGY * (energy - style.energy))
        style = replace(style, energy=energy, dynamics=style.dynamics + louder)
    factor = pace(mood, energy)

    def paced(tempo: tuple[float, float]) -> tuple[float, float]:
        return tempo[0] * factor, tempo[1] * factor

    line_ups = (replace(each, tempo=each.tempo and paced(each.tempo)) for each in style.line_ups)
    dances = style.jigs_and_reels and paced(style.jigs_and_reels)
    return replace(style, tempo=paced(style.tempo), jigs_and_reels=dances, line_ups=tuple(line_ups))


def _in_mood(style: Style, mood: Mood) -> Style:
    parts = [
        replace(part, colours=(*part.colours, *mood.colours)) if part.voicing != "power" else part
        for part in style.parts
        if part.role not in mood.without
    ]
    line_ups = style.line_ups
    if not style.fixed_line_up:
        lead = Part("lead", "lead", mood.lead)
        parts = [replace(lead, name=p.name) if p.role == "lead" else p for p in parts]
        if mood.pad:
            patterns = (Pattern("pad", "x"),)
            pad = Part(_MOOD_PAD, "pad", mood.pad, patterns, "open", colours=mood.colours)
            parts = [*(part for part in parts if part.role != "pad"), pad]
            line_ups = tuple(replace(each, parts=(*each.parts, _MOOD_PAD)) for each in line_ups)
    changes = ("modes", "energy", "register", "dynamics", "reverb", "endings")
    return replace(
        style,
        parts=tuple(parts),
        line_ups=line_ups,
        **{name: getattr(mood, name) for name in changes},
    )
