"""A member of the band."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Double:
    """Playing along with another's line: `lag` steps behind it, or a third away."""

    leader: "Player"
    lag: int = 0
    in_thirds: bool = False


@dataclass(eq=False)
class Player:
    """One role of one instrument. A soloist has several, which share a `seat`."""

    role: str
    program: int
    seat: int
    height: float = 72
    """For a lead, the pitch around which it sings."""
    passages: dict[str, int] = field(default_factory=dict)
    """By section name, the passage whose manner it takes. It rests in the other sections."""
    spells: bool = False
    """Whether it is the one that plays all the notes of a user's chords."""
    doubles: dict[str, Double] = field(default_factory=dict)
    """By section name, whose line it plays along with."""
