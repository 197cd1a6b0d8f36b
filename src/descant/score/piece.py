"""A score as a member of a collection."""

from dataclasses import dataclass

from descant.score.score import Score


@dataclass(frozen=True)
class Piece:
    """A score, and what its collection says of it."""

    score: Score
    name: str = ""
    """Its path within the collection, with "#2" added for the second piece of a file."""
    split: str | None = None
    """"train", "valid" or "test", where a list of splits or the file itself gives one."""
    style: str | None = None
    """The list's `style` column, or else the subfolder that the piece lies in."""
    work: str | None = None
    """What groups it with other movements or versions, which a split must not divide."""
    credit: str | None = None
    """Whom to credit, and under which licence."""
