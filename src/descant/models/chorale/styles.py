"""The styles of `harmonize`: for each, its pretrained network and what it asks of the search."""

from dataclasses import dataclass

Ranges = tuple[tuple[int, int], ...]


@dataclass(frozen=True)
class Style:
    """Costs are in nats. They were set on the validation split of each style's own music."""

    model_file: str
    """The name of its network's file among the pretrained models."""
    shortest_pulse: float
    """Seconds. Where the beat is quicker, chords change on a longer unit."""
    comfortable_ranges: Ranges
    """For each voice, the MIDI pitches that it sings at no cost."""
    strain_cost: float
    """For each semitone outside them."""
    passing_cost: float
    """For a step between pulses. Negative where the likeliest setting has too few of them."""
    suspension_bonus: float
    """For a prepared dissonance on a pulse, of which the likeliest setting has too few."""
    static_cost: float
    """For a chord that stays. A network cannot tell it from a held one, and so favours it."""
    homorhythmic: bool
    """Whether the added voices keep the tune's rhythm: they hold its long notes, and sing again
    with the short note after a dotted one."""


STYLES = {
    "bach": Style(
        model_file="chorale.descant",
        shortest_pulse=0.42,
        comfortable_ranges=((66, 77), (57, 71), (52, 65), (43, 57)),
        strain_cost=0.05,
        passing_cost=-0.6,
        suspension_bonus=2.0,
        static_cost=0.9,
        homorhythmic=False,
    ),
    "hymn": Style(
        model_file="hymn.descant",
        shortest_pulse=0.33,
        comfortable_ranges=((62, 74), (58, 68), (53, 62), (43, 56)),
        strain_cost=0.2,
        passing_cost=-0.5,
        suspension_bonus=0.0,
        static_cost=0.5,
        homorhythmic=True,
    ),
}
DEFAULT_STYLE = "bach"
