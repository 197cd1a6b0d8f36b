"""More tracks for a song."""

import os
from collections.abc import Sequence
from typing import Any, overload

from descant.arranging.lineup import assign_roles, parse_lineup
from descant.files import StrPath
from descant.jobs.band_parts import Accompanist
from descant.jobs.takes import takes, ticks_of
from descant.score import Score
from descant.theory.grid import has_grid
from descant.theory.texture import is_lone_line

_TRANSFORMER_STYLES = ("ambient", "classical", "game", "piano", "rock")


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

    Without `add` it gets what it lacks of a band. The new tracks cover the song, or `span`.
    `options` are those of `continue_`. A tune or a lead sheet gets the arranger's band, and so does
    any song in a style that the transformer lacks.
    """

    def arguments(score: Score) -> dict[str, Any]:
        ticks = None if span is None else ticks_of(score, span)
        return {"add": "band" if add is None else add, "span": ticks}

    def band(score: Score) -> Accompanist | None:
        return Accompanist() if _is_for_the_band(score, add, options) else None

    if isinstance(style := options.get("style"), os.PathLike):
        options["style"] = os.fspath(style)
    return takes("accompany", song, arguments, band, **options)


def _is_for_the_band(
    score: Score, add: str | Sequence[str] | None, options: dict[str, Any]
) -> bool:
    style = str(options.get("style") or "").strip().lower()
    if style and style not in _TRANSFORMER_STYLES:
        return True
    is_sheet = is_lone_line(score) or not score.note_count
    lineup = assign_roles(
        parse_lineup("band" if add is None else add, "--add"), ["lead"] * bool(score.note_count)
    )
    # Only the transformer writes tunes, follows rubato, and has a distribution to cut with top-p.
    needs_network = (
        any(entry.role == "lead" and (add is not None) for entry in lineup)
        or not has_grid(score)
        or options.get("top_p") is not None
    )
    return is_sheet and not needs_network and style != "piano"
