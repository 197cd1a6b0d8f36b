"""Pictures of a score: a piano roll, engraved pages or the waveform."""

from contextlib import ExitStack
from pathlib import Path

from descant import audio, files, plots
from descant.errors import require
from descant.formats.options import WriteOptions
from descant.score import Score


def _view(path: Path, options: WriteOptions) -> str:
    return options.view or ("staff" if path.suffix.lower() == ".pdf" else "roll")


def check(path: Path, options: WriteOptions) -> None:
    """Refuse pages that cannot be engraved for want of the extra."""
    if _view(path, options) == "staff":
        for module in ("verovio",) if path.suffix.lower() == ".svg" else ("verovio", "typst"):
            require(module, "notation", "engraving (--view staff, the default for .pdf)")


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Draw `options.view`: by default engraved pages in a PDF, and otherwise a roll."""
    view = _view(path, options)
    if view == "roll":
        return [plots.save_figure(plots.roll(score), path)]
    if view == "wave":
        sound = audio.render(score, soundfont=options.soundfont, synth=options.synth)
        return [plots.save_figure(plots.wave(sound, audio.RATE, title=score.title), path)]
    from descant.formats.musicxml import to_xml

    parts = plots.staff(to_xml(score), path.suffix.lower())
    paths = [path, *(path.with_stem(f"{path.stem}-part{n + 1}") for n in range(1, len(parts)))]
    with ExitStack() as stack:
        for target, content in zip(paths, parts, strict=True):
            stack.enter_context(files.atomic(target)).write_bytes(content)
    return paths
