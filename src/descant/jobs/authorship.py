"""Beside a song's music, an editor keeps who wrote which bars, and which are out of date."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

from descant import limits
from descant.errors import DescantError
from descant.score.document import Document

SOURCES = ("band", "choir", "hand")


@dataclass(frozen=True)
class Authorship:
    """The fields `edited` and `source` of a song's tracks, and `stale` of the song."""

    edited: tuple[tuple[int, ...], ...]
    """For each track, a tick in each bar that was edited by hand."""
    sources: tuple[str | None, ...]
    """For each track that was added in the editor, one of `SOURCES`."""
    stale: tuple[int, ...]
    """A tick in each bar whose chords or place the band has yet to follow."""

    @classmethod
    def of(cls, song: Document) -> Self:
        """Read the document of a song, which `from_document` has taken."""
        sources = tuple(track.get("source") for track in song["tracks"])
        if not all(source in (None, *SOURCES) for source in sources):
            raise DescantError("the song is damaged (a track's source).")
        edited = tuple(_ticks(track, "edited") for track in song["tracks"])
        return cls(edited, sources, _ticks(song, "stale"))

    def moved(
        self, follow: Callable[[Sequence[int]], Iterable[int]], stale: Iterable[int] = ()
    ) -> Self:
        """With the ticks that `follow` gives for the present ones, and more that are `stale`."""
        edited = tuple(tuple(map(int, follow(ticks))) for ticks in self.edited)
        return replace(
            self, edited=edited, stale=tuple(sorted({*map(int, follow(self.stale)), *stale}))
        )

    def added_to(self, song: Document, *, in_full: bool = False) -> Document:
        """`song` with these fields: all of them, or only those that have anything to say."""

        def told(**fields: object) -> Document:
            return {name: value for name, value in fields.items() if value or in_full}

        tracks = [
            track | told(edited=list(edited), source=source)
            for track, edited, source in zip(song["tracks"], self.edited, self.sources, strict=True)
        ]
        return song | {"tracks": tracks} | told(stale=list(self.stale))


def _ticks(owner: Document, name: str) -> tuple[int, ...]:
    ticks = owner.get(name, [])
    if isinstance(ticks, list) and all(type(t) is int and 0 <= t <= limits.TICKS for t in ticks):
        return tuple(ticks)
    raise DescantError(f"the song is damaged ({name} must be a list of ticks).")
