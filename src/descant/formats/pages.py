"""Engraved pages of a score in one of the views, and the files of its parts."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from descant import files, plots
from descant.formats.authors import authors_of
from descant.formats.musicxml.writer import to_xml
from descant.formats.notation import Layout, lay_out, lay_out_parts, views
from descant.formats.notation.song_lines import song_lines
from descant.formats.options import WriteOptions
from descant.formats.tab import parse_tuning
from descant.plots.song_sheet import song_sheet
from descant.score import Score


def engrave(
    score: Score,
    view: str = "staff",
    suffix: str = ".svg",
    paper: str = "a4",
    tuning: str | None = None,
) -> list[bytes]:
    """The content of a .pdf of `score` in `view`, or of one tall .png or .svg.

    Only a piece too long for one picture gives more than one.
    """
    if view != "words":
        return engrave_layout(lay_out(score, view, _tuning(tuning)), suffix, paper)
    remarks = [] if len(score.chords) else [views.FOUND_CHORDS]
    stanzas = song_lines(views.with_chords(score) if remarks else score)
    names = [name for _, name in authors_of(score)]
    about = list(filter(None, [*names, score.copyright, score.style, *remarks]))
    return song_sheet(score.title, about, stanzas, suffix, paper)


def engrave_layout(layout: Layout, suffix: str, paper: str) -> list[bytes]:
    """`engrave` for music that is laid out already."""
    return plots.staff(to_xml(layout), suffix, paper=paper, view=layout.view)


def _tuning(name: str | None) -> tuple[int, ...] | None:
    return parse_tuning(name) if name else None


def write_layouts(
    score: Score,
    path: Path,
    view: str,
    options: WriteOptions,
    content: Callable[[Layout], list[bytes]],
) -> list[Path]:
    """Write the `content` of `score` in `view`, and with `parts` that of each player beside it."""
    tuning = _tuning(options.tuning)
    if view == "words":
        contents = {path: engrave(score, view, path.suffix.lower(), options.paper or "a4")}
    else:
        contents = {path: content(lay_out(score, view, tuning))}
    if options.parts:
        from descant.formats.sound import stem_paths

        parts = lay_out_parts(score, view, tuning)
        paths = stem_paths(path, [layout.parts[0].label for layout in parts])
        contents |= zip(paths, map(content, parts), strict=True)
    written = []
    with ExitStack() as stack:
        for first, pictures in contents.items():
            for number, data in enumerate(pictures, 1):
                written.append(
                    first.with_stem(f"{first.stem}-part{number}") if number > 1 else first
                )
                stack.enter_context(files.atomic(written[-1])).write_bytes(data)
    return written
