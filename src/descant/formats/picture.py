"""Pictures of a score: a piano roll, engraved pages or the waveform."""

from contextlib import ExitStack
from pathlib import Path

from descant import audio, files, plots
from descant.formats.options import WriteOptions
from descant.score import Score


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Draw `options.view`: by default engraved pages in a PDF, and otherwise a roll."""
    suffix = path.suffix.lower()
    view = options.view or ("staff" if suffix == ".pdf" else "roll")
    if view == "roll":
        return [plots.save_figure(plots.roll(score), path)]
    if view == "wave":
        sound = audio.render(score, soundfont=options.soundfont, synth=options.synth)
        return [plots.save_figure(plots.wave(sound, audio.RATE, title=score.title), path)]
    from descant.formats.musicxml import to_xml

    parts = plots.staff(to_xml(score), suffix)
    paths = [path, *(path.with_stem(f"{path.stem}-part{n + 1}") for n in range(1, len(parts)))]
    with ExitStack() as stack:
        for target, content in zip(paths, parts, strict=True):
            stack.enter_context(files.atomic(target)).write_bytes(content)
    return paths
