"""More tracks for a song."""

from collections.abc import Sequence
from typing import Any, overload

from descant.files import StrPath
from descant.jobs.takes import takes, ticks_of
from descant.score import Score


@overload
def accompany(song: Score | StrPath, *, count: int, **options: Any) -> list[Score]: ...
@overload
def accompany(song: Score | StrPath, **options: Any) -> Score: ...
def accompany(
    song: Score | StrPath,
    *,
    add: str | Sequence[str] | None = None,
    span: str | int | None = None,
    **options: Any,
) -> Score | list[Score]:
    """Return `song` with a track after its own for each role or instrument in `add`.

    Without `add` it gets what it lacks of a band. The new tracks play throughout, or in `span`.
    `options` are those of `continue_`.
    """

    def arguments(score: Score) -> dict[str, Any]:
        ticks = None if span is None else ticks_of(score, span)
        return {"add": "band" if add is None else add, "span": ticks}

    return takes("accompany", song, arguments, **options)
