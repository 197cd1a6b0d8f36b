"""Pictures of a score: a piano roll, engraved pages or the waveform."""

from pathlib import Path

from descant import audio, plots
from descant.errors import DescantError, require
from descant.formats.options import PAGE_VIEWS, WriteOptions
from descant.options import flag
from descant.plots.typesetting import PURPOSE
from descant.score import Score


def _view(path: Path, options: WriteOptions) -> str:
    engraved = path.suffix.lower() == ".pdf" or options.parts or options.paper
    return options.view or ("staff" if engraved else "roll")


def check(path: Path, options: WriteOptions) -> None:
    """Refuse pages that cannot be engraved for want of the extra, and options for pages alone."""
    view = _view(path, options)
    if view in PAGE_VIEWS:
        drawn_by_verovio = path.suffix.lower() == ".svg" and view != "words"
        for module in ("verovio",) if drawn_by_verovio else ("verovio", "typst"):
            require(module, "notation", PURPOSE)
    elif unheeded := [name for name in ("parts", "paper") if getattr(options, name)]:
        raise DescantError(f"{flag(unheeded[0])} is for pages. Leave it out, or give --view staff.")


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Draw `options.view`: by default engraved pages in a PDF, and otherwise a roll."""
    check(path, options)
    view = _view(path, options)
    if view == "roll":
        return [plots.save_figure(plots.roll(score), path)]
    if view == "wave":
        sound = audio.render(score, soundfont=options.soundfont, synth=options.synth)
        return [plots.save_figure(plots.wave(sound, audio.RATE, title=score.title), path)]
    from descant.formats import pages
    from descant.formats.notation.views import is_hymn

    view = "hymn" if options.view is None and is_hymn(score) else view
    suffix, paper = path.suffix.lower(), options.paper or "a4"
    return pages.write_layouts(
        score, path, view, options, lambda layout: pages.engrave_layout(layout, suffix, paper)
    )
