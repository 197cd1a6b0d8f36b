"""What a file, a collection or a model holds."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from descant import corpus, files, formats, models, progress
from descant.corpus.reading import content
from descant.errors import DescantError
from descant.files import StrPath
from descant.jobs import summaries
from descant.jobs.inspect_options import InspectOptions
from descant.jobs.outputs import Paths, about, as_score
from descant.jobs.summaries import Report
from descant.midi import encode_midi
from descant.models.base import Model
from descant.options import build, flag
from descant.score import Piece

_DEFAULT_TOP = 10
_STYLE_SUFFIX = ".style"


def inspect(inputs: corpus.Inputs | Model, *, output: Paths = None, **options: Any) -> Report:
    """Summarise a piece, a collection or a model, as plain values and lists of dicts.

    `options` are the fields of `InspectOptions`. For a model, `output` names pictures of its
    tables. One that ends in .style gets a band model's `style`, or that of a song, as text to
    edit. With `events`, the report lists the MIDI messages of one piece instead.
    """
    if options.get("piece") is not None:
        options["piece"] = str(options["piece"])
    settings = build(InspectOptions, options, "inspect")
    top = settings.top or _DEFAULT_TOP
    given, pictures = corpus.as_list(inputs), corpus.as_list(output)
    if saved := [path for path in pictures if os.fspath(path).lower().endswith(_STYLE_SUFFIX)]:
        files.check_outputs(saved, given)
        text = _style_text(given, settings)
        for path in saved:
            files.write_bytes(path, text.encode())
            progress.wrote(path)
        pictures = [path for path in pictures if path not in saved]
    else:
        _refuse(settings, ("style",), "an -o that ends in .style")
    if len(given) == 1 and _is_model(given[0]):
        _refuse(settings, ("events", "piece"), "a file of music")
        files.check_outputs(pictures, given)
        report: Report = models.load(given[0]).describe(top)
        _draw(report, pictures)
        return report
    if pictures:
        raise DescantError("-o draws a model's tables. For a picture of music, use convert.")

    with corpus.gathered(given) as sources:
        source = sources[0]
        is_folder = not source.piece and os.path.isdir(given[0])
        if len(sources) > 1 or (is_folder and not (settings.events or settings.piece)):
            _refuse(settings, ("events", "piece"), "one file")
            return summaries.of_collection(sources, top, settings.jobs)
        if settings.events and not settings.piece and _is_midi(source):
            return _events(source.shown, content(source))
        if source.path and (settings.piece or settings.events):
            pieces = [Piece(as_score(source.path, settings.piece, settings.seed))]
        else:
            pieces = corpus.pieces_of(source)
    if len(pieces) > 1:
        return summaries.of_pieces(pieces, top)
    _refuse(settings, ("top",), "a model or a collection")
    score = pieces[0].score
    if settings.events:
        return _events(source.shown, encode_midi(score))
    return {"file": source.shown} | summaries.of_score(score)


def _style_text(given: list[Any], settings: InspectOptions) -> str:
    """The style that `settings` name of a band model, or the one that a song's band plays in."""
    from descant.arranging.learning import learn_song

    if len(given) != 1 or (os.path.isdir(str(given[0])) and not _is_model(given[0])):
        raise DescantError("a style is saved from one song or model. For many, `train band` first.")
    if not _is_model(given[0]):
        _refuse(settings, ("style",), "a band model")
        score = as_score(given[0], settings.piece, settings.seed)
        with about(given[0]):
            return learn_song(score, "song").text
    model = models.load(given[0])
    if not hasattr(model, "style") or settings.style is None:
        raise DescantError("to save a style, give a band model and --style, or a song.")
    return str(model.style(settings.style).text)


def _is_model(item: object) -> bool:
    if not isinstance(item, str | os.PathLike):
        return isinstance(item, Model)
    name = os.fspath(item).lower()
    # A folder called band is inspected as band/ or ./band.
    return name.endswith(".descant") or (isinstance(item, str) and name in models.KINDS)


def _is_midi(source: corpus.Source) -> bool:
    reader = formats.READERS.get(Path(source.name).suffix.lower(), "midi:read")
    return not source.piece and reader == "midi:read"


def _refuse(settings: InspectOptions, names: Sequence[str], needed: str) -> None:
    for name in names:
        if getattr(settings, name):
            raise DescantError(f"{flag(name)} needs {needed}. Leave it out, or give that.")


def _events(name: str, data: bytes) -> Report:
    from descant.midi.listing import list_messages

    try:
        return {"file": name, "events": list_messages(data)}
    except DescantError as error:
        raise DescantError(f"cannot read {name}: {error}") from error


def _draw(report: Report, pictures: list[StrPath]) -> None:
    """Draw each table that has names and numbers: its first column of each."""
    if not pictures:
        return
    from descant.plots import bar_chart, save_figure

    panels = {}
    for title, rows in report.items():
        if isinstance(rows, list) and rows and isinstance(rows[0], dict):
            names = [name for name, value in rows[0].items() if isinstance(value, str)]
            numbers = [name for name, value in rows[0].items() if type(value) in (int, float)]
            if names and numbers:
                heading = f"{title}: {numbers[0]}".replace("_", " ").capitalize()
                panels[heading] = {row[names[0]]: row[numbers[0]] for row in rows}
    if not panels:
        raise DescantError(f"a {report['kind']} model has no table to draw. Leave out -o.")
    figure = bar_chart(panels)
    for path in pictures:
        progress.wrote(save_figure(figure, path))
