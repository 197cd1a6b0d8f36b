"""Actions that turn the open song into sound, pages and files."""

import base64
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import descant
from descant import files, formats
from descant.errors import DescantError
from descant.formats import sound
from descant.jobs import editing
from descant.score import Score
from descant.studio.actions.order import Order, Result, options_of
from descant.studio.folder import Folder
from descant.studio.library import EXPORTS


@contextmanager
def _exporting(folder: Folder, title: str, suffix: str) -> Iterator[tuple[Path, Result]]:
    """Yield a scratch path. What is written beside it becomes one new export, zipped if several."""
    files.check_outputs([planned := folder.fresh(EXPORTS, title, suffix)])
    with files.blamed(planned), tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, planned.name)
        result: Result = {}
        yield path, result
        written = sorted(path.parent.iterdir())
        target = folder.fresh(EXPORTS, title, suffix if len(written) == 1 else ".zip")
        with files.atomic(target) as part:
            if len(written) == 1:
                shutil.copyfile(written[0], part)
            else:
                with zipfile.ZipFile(part, "w") as archive:
                    for each in written:
                        archive.write(each, each.name)
        result["file"] = folder.name(target)


def _for_export(order: Order) -> Score:
    """The song with the tracks that are heard, and on a page under its name if it has no title."""
    score = order.score
    if order.suffix == ".json":
        return score
    if 0 in order.gains:
        score = editing.audible(score, order.gains)
    is_page = order.suffix not in (".mid", *sound.ENCODINGS)
    return score.replace(title=score.title or order.name) if is_page else score


def export(folder: Folder, order: Order) -> Result:
    """The song as a file in the folder."""
    from descant.jobs.mixer import write_mix

    options = options_of(folder, order)
    if order.suffix not in formats.WRITERS:
        raise DescantError(f"{order.suffix} is not a format. Choose one from the list.")
    with _exporting(folder, order.name, order.suffix) as (path, result):
        if order.suffix in sound.ENCODINGS and set(order.gains) - {1}:
            write_mix(order.score, order.gains, path, formats.check_outputs([path], **options))
        else:
            descant.write(_for_export(order), path, **options)
    return result


def page(folder: Folder, order: Order) -> Result:
    """The song's pages, to show or print."""
    from descant.formats.pages import engrave

    if order.suffix not in (".svg", ".pdf"):
        raise DescantError(f"a page cannot be shown as {order.suffix}. Reload the page.")
    pages = engrave(_for_export(order), suffix=order.suffix, **options_of(folder, order))
    return {"files": [base64.b64encode(page).decode() for page in pages]}


def sing(folder: Folder, order: Order) -> Result:
    """The song with a voice, as a file in the folder."""
    options = options_of(folder, order)
    if not any(
        len(t.lyrics) for n, t in enumerate(order.score.tracks, 1) if n in (order.tracks or [n])
    ):
        raise DescantError("that track has no words. Type some here, or under its notes.")
    with _exporting(folder, f"{order.name} (sung)", ".mp3") as (path, result):
        descant.sing(order.score, track=order.track, output=path, **options)
    return result


def sounds(folder: Folder, order: Order) -> Result:
    """Fetch the better soundfont."""
    return descant.sounds(get=True)
