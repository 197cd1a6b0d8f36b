"""What the jobs that write into a user's song share."""

from collections.abc import Callable
from typing import Any

from descant import models, progress
from descant.errors import DescantError
from descant.files import StrPath
from descant.jobs.outputs import Outputs, Paths, about, as_score
from descant.models.base import Model
from descant.options import resolve_seed
from descant.score import Score, Texts, find_span
from descant.theory import guess_sections

DEFAULT_MODEL = "transformer"


def takes(
    method: str,
    song: Score | StrPath,
    arguments: Callable[[Score], dict[str, Any]],
    stand_in: Callable[[Score], Any] = lambda _: None,
    /,
    *,
    model: StrPath | Model | None = None,
    output: Paths = None,
    count: int | None = None,
    resume: bool = False,
    seed: int | None = None,
    piece: int | str | None = None,
    **options: Any,
) -> Score | list[Score]:
    """Call a model's `method` on `song`, with seeds that count up, and write what comes back.

    `arguments` gives the method's own arguments, once the song is read. Unless a model is given,
    `stand_in` may return what takes its place for this song.
    """
    outputs = Outputs(output, options, count=count, resume=resume, inputs=[song, model])
    first = resolve_seed(seed)
    score = as_score(song, piece, first)
    writer = (None if model else stand_in(score)) or models.load(model or DEFAULT_MODEL)
    if not hasattr(writer, method):
        raise DescantError(
            f"a {writer.kind} model cannot {method.rstrip('_')} a song. "
            f"Give --model {DEFAULT_MODEL}."
        )
    given = arguments(score)

    def take(seed: int) -> Score:
        with about(song):
            result: Score = getattr(writer, method)(score, seed=seed, **given, **options)
        return result

    return outputs.series(take, first, "Takes")


def ticks_of(score: Score, span: str | int) -> tuple[int, int]:
    """`find_span`, where a song without markers has the sections that its repeats suggest."""
    name = str(span).strip().casefold()
    if len(score.markers) or not score.note_count or name[:1].isdecimal():
        return find_span(score, span)
    sections = guess_sections(score)
    marked = score.replace(markers=Texts.of(*((each.start, each.name) for each in sections)))
    start, end = find_span(marked, span)
    progress.note(
        f'the song has no markers, so "{name}" is a guess: bars {score.bar_at(start)}-'
        f"{score.bar_at(end - 1)}. Give --span bars to choose others."
    )
    return start, end
