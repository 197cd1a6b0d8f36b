"""A file of a collection, before it is read."""

from dataclasses import dataclass, field
from pathlib import PurePath

from descant.score import Piece


@dataclass(slots=True)
class Source:
    """One file of a collection, or a piece that was given as an object."""

    name: str
    """Its path within the collection, which tells nothing of the machine."""
    shown: str
    """Its path as the user would look for it, for messages."""
    path: str = ""
    """Where it lies on this machine, for as long as `gathered` lasts."""
    labels: dict[str, str] = field(default_factory=dict)
    """Any of split, style, work, credit and licence."""
    fault: str | None = None
    """Why it cannot be read, where that is known already."""
    piece: Piece | None = None

    @property
    def name_with_extension(self) -> str:
        """`shown`, ending in the file's extension even where its URL does not."""
        from_script = is_url(self.shown) and not self.shown.endswith(PurePath(self.name).suffix)
        return f"{self.shown}/{self.name}" if from_script else self.shown


def is_url(text: str) -> bool:
    """Whether an input is a web address."""
    return text.lower().startswith(("http://", "https://"))
