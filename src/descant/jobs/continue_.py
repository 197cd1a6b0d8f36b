"""More bars for a song."""

from typing import Any, overload

from descant.files import StrPath
from descant.jobs.takes import takes
from descant.options import Bars, checked
from descant.score import Score

DEFAULT_BARS = 8


@overload
def continue_(song: Score | StrPath, *, count: int, **options: Any) -> list[Score]: ...
@overload
def continue_(song: Score | StrPath, **options: Any) -> Score: ...
def continue_(
    song: Score | StrPath, *, bars: int | None = None, **options: Any
) -> Score | list[Score]:
    """Return `song` with `bars` more bars (8), in its key, tempo, meter and instruments.

    `options` are `model`, `output`, `count` (for a list of takes), `resume`, `seed`, `piece`, the
    model's controls, such as `temperature`, and those of `write`.
    """
    length = checked("bars", Bars, bars) or DEFAULT_BARS
    return takes("continue_", song, lambda _: {"bars": length}, **options)
