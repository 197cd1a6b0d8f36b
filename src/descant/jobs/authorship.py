"""Who wrote which bars of a track: the user by hand, or a model."""

from collections.abc import Sequence
from dataclasses import dataclass

from descant import limits
from descant.errors import DescantError
from descant.score.document import Document

SOURCES = ("band", "choir")


@dataclass(frozen=True)
class Authorship:
    """What an editor knows of a track beyond its music."""

    edited: tuple[int, ...] = ()
    """A tick in each bar that was edited by hand."""
    source: str | None = None
    """One of `SOURCES`, for a track that was added as part of an accompaniment."""


def read_authorship(song: Document) -> list[Authorship]:
    """The authorship of each track of a song's document, from its `edited` and `source` fields."""
    found = []
    for track in song["tracks"]:
        edited, source = track.get("edited", []), track.get("source")
        are_ticks = isinstance(edited, list) and all(
            type(tick) is int and 0 <= tick <= limits.TICKS for tick in edited
        )
        if not are_ticks or source not in (None, *SOURCES):
            raise DescantError("the song is damaged (a track's edited bars or source).")
        found.append(Authorship(tuple(edited), source))
    return found


def with_authorship(song: Document, authorship: Sequence[Authorship]) -> Document:
    """`song` with the fields that `read_authorship` reads, where they have anything to say."""
    tracks = [
        track
        | ({"edited": list(each.edited)} if each.edited else {})
        | ({"source": each.source} if each.source else {})
        for track, each in zip(song["tracks"], authorship, strict=True)
    ]
    return song | {"tracks": tracks}
