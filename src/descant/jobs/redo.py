"""Other notes for a part of a song."""

from collections.abc import Sequence
from typing import Any, overload

from descant.errors import DescantError
from descant.files import StrPath
from descant.jobs.takes import takes, ticks_of
from descant.score import Score, find_tracks
from descant.theory import find_roles

Tracks = str | int | Sequence[str | int]


@overload
def redo(song: Score | StrPath, *, count: int, **options: Any) -> list[Score]: ...
@overload
def redo(song: Score | StrPath, **options: Any) -> Score: ...
def redo(
    song: Score | StrPath,
    *,
    track: Tracks | None = None,
    span: str | int | None = None,
    **options: Any,
) -> Score | list[Score]:
    """Return `song` with the notes of `track` that start in `span` rewritten, and nothing else.

    Without `track` it is every track that plays there, and without `span` the whole song. A track
    is a name, a number from 1, an instrument or a role. `options` are those of `continue_`.
    """
    if track is None and span is None:
        raise DescantError("nothing of the song would be kept. Give --track, --span or both.")

    def arguments(score: Score) -> dict[str, Any]:
        return {
            "tracks": None if track is None else _tracks(score, track),
            "span": (0, score.end_tick) if span is None else ticks_of(score, span),
        }

    return takes("redo", song, arguments, **options)


def _tracks(score: Score, wanted: Tracks) -> list[int]:
    """The tracks of that name, or else those that play that role."""
    try:
        return find_tracks(score, wanted or str(wanted))
    except DescantError:
        names = wanted.split(",") if isinstance(wanted, str) else wanted
        if not isinstance(names, int) and len(names) > 1:
            return list(dict.fromkeys(index for name in names for index in _tracks(score, name)))
        role = str(names if isinstance(names, int) else "".join(map(str, names))).strip().lower()
        role = "lead" if role == "melody" else role
        if found := [
            n for n, each in enumerate(find_roles(score)) if each == role and len(score.tracks[n])
        ]:
            return found
        raise
