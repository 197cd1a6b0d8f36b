"""What a task can do: each action is one call of the library, run in a worker process."""

import base64
import shutil
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import descant
from descant import files, formats, models
from descant.errors import DescantError
from descant.formats import sound
from descant.jobs import editing
from descant.jobs.train import has_learned
from descant.score import Score
from descant.score.document import from_document, to_document
from descant.studio import forms, library, projects, unfinished
from descant.studio.folder import Folder
from descant.studio.library import EXPORTS

LONG = ("train", "evolve")
"""These give way to other work and can be resumed. Their process ends with them, to free memory."""

Result = dict[str, Any]


@dataclass(frozen=True)
class Order:
    """What the page asks for. Tracks count from 1, and `inputs` are names in the folder."""

    action: str
    options: dict[str, Any]
    model: str = ""
    song: dict[str, Any] | None = None
    tracks: tuple[int, ...] = ()
    span: str | None = None
    inputs: tuple[str, ...] = ()
    name: str = ""
    suffix: str = ""
    lyrics: str = ""
    gains: tuple[float, ...] = ()
    recipe: dict[str, Any] | None = None
    job: str = ""
    """The task's id, which the server fills in."""

    @property
    def score(self) -> Score:
        """The open song."""
        return from_document(self.song)

    @property
    def track(self) -> str | None:
        """The chosen tracks, as `--track` takes them."""
        return ",".join(map(str, self.tracks)) or None


def run(folder: Folder, order: Order) -> Result:
    """Carry out `order`."""
    if order.action not in _ACTIONS:
        raise DescantError(f"the studio cannot {order.action}. Reload the page.")
    return _ACTIONS[order.action](folder, order)


def warm_up(folder: Folder) -> None:
    """Do the imports and the loading that the first song would wait for."""
    _generate(folder, Order("generate", {"bars": 2, "seed": 0, "count": 1}, models.DEFAULT_KIND))


def _model(folder: Folder, name: str) -> Any:
    if name in models.KINDS:
        return _loaded(name, 0)
    path = folder.existing(name)
    return _loaded(_relative(folder, path), path.stat().st_mtime_ns)


@lru_cache(maxsize=3)
def _loaded(model: str | Path, changed: int) -> Any:
    return descant.load(model)


def _options(folder: Folder, order: Order, kind: str = "") -> dict[str, Any]:
    return forms.accepted(folder, order.action, kind, order.options)


def _takes(folder: Folder, order: Order, job: Callable[..., list[Score]]) -> Result:
    model = _model(folder, order.model)
    return _songs(job(model=model, **{"count": 1} | _options(folder, order, model.kind)))


def _songs(scores: list[Score]) -> Result:
    return {"takes": [to_document(projects.editable(score)) for score in scores]}


def _generate(folder: Folder, order: Order) -> Result:
    return _takes(folder, order, descant.generate)


def _remake(folder: Folder, order: Order) -> Result:
    """The song of a dropped recipe, which gets no further than the forms do."""
    recipe = order.recipe or {}
    model = _model(folder, str(recipe.get("model")))
    options = forms.accepted(folder, "generate", model.kind, recipe.get("options", {}))
    return _songs(descant.generate(model, recipe=recipe | {"options": options}, count=1))


def _redo(folder: Folder, order: Order) -> Result:
    job = partial(descant.redo, order.score, track=order.tracks or None, span=order.span)
    return _takes(folder, order, job)


def _continue(folder: Folder, order: Order) -> Result:
    return _takes(folder, order, partial(descant.continue_, order.score))


def _accompany(folder: Folder, order: Order) -> Result:
    return _takes(folder, order, partial(descant.accompany, order.score, span=order.span))


def _harmonize(folder: Folder, order: Order) -> Result:
    job = partial(editing.harmonize_in_place, order.score, track=order.track, span=order.span)
    return _takes(folder, order, job)


def _inputs(folder: Folder, order: Order) -> list[Any]:
    """The songs in the projects that were chosen, and the paths of the other inputs."""
    store = projects.Projects(folder)
    return [
        from_document(store.open(name)["song"])
        if name.lower().endswith(projects.SUFFIX)
        else _relative(folder, folder.tree(name))
        for name in order.inputs
    ]


def _relative(folder: Folder, path: Path) -> Path:
    """`path` as messages should show it, unless the library would then take a ~ for the home."""
    return path if (name := folder.name(path)).startswith("~") else Path(name)


def _workplace(folder: Folder, order: Order) -> Path:
    """Where a long job keeps what it resumes from."""
    return folder.tree(folder.name(unfinished.place(folder, order.job))) / "work"


def _remix(folder: Folder, order: Order) -> Result:
    songs = [order.score, *_inputs(folder, order)]
    return _songs(descant.remix(songs, **{"count": 1} | _options(folder, order)))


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


def _export(folder: Folder, order: Order) -> Result:
    from descant.jobs.mixer import write_mix

    options = _options(folder, order)
    if order.suffix not in formats.WRITERS:
        raise DescantError(f"{order.suffix} is not a format. Choose one from the list.")
    with _exporting(folder, order.name, order.suffix) as (path, result):
        if order.suffix in sound.ENCODINGS and set(order.gains) - {1}:
            write_mix(order.score, order.gains, path, formats.check_outputs([path], **options))
        else:
            descant.write(_for_export(order), path, **options)
    return result


def _page(folder: Folder, order: Order) -> Result:
    from descant.formats.pages import engrave

    if order.suffix not in (".svg", ".pdf"):
        raise DescantError(f"a page cannot be shown as {order.suffix}. Reload the page.")
    pages = engrave(_for_export(order), suffix=order.suffix, **_options(folder, order))
    return {"files": [base64.b64encode(page).decode() for page in pages]}


def _words(folder: Folder, order: Order) -> Result:
    """The lyrics of a song's only track, with the typed ones in place of its own."""
    from descant.jobs.words import set_words

    score = order.score
    lyrics, left_over = set_words(score.tracks[0], order.lyrics, score.ticks_per_quarter)
    return {"lyrics": list(lyrics), "left_over": left_over}


def _sing(folder: Folder, order: Order) -> Result:
    options = _options(folder, order)
    if not any(
        len(t.lyrics) for n, t in enumerate(order.score.tracks, 1) if n in (order.tracks or [n])
    ):
        raise DescantError("that track has no words. Type some here, or under its notes.")
    with _exporting(folder, f"{order.name} (sung)", ".mp3") as (path, result):
        descant.sing(order.score, track=order.track, output=path, **options)
    return result


def _train(folder: Folder, order: Order) -> Result:
    options, inputs = _options(folder, order, order.model), _inputs(folder, order)
    if not inputs:
        raise DescantError("there is nothing to learn from. Drop some songs, or choose a folder.")
    fresh = partial(folder.fresh, library.MODELS, order.name or f"My {order.model}", ".descant")
    files.check_outputs([fresh()])
    made = _workplace(folder, order) / "model.descant"  # with its checkpoints beside it
    model = descant.train(order.model, inputs, output=made, **options)
    files.move(made, path := fresh())
    counts = {name: model.content.training.get(name) for name in ("pieces", "notes")}
    return {"model": folder.name(path), "kind": model.kind, "learned": has_learned(model)} | counts


def _evolve(folder: Folder, order: Order) -> Result:
    options, inputs = _options(folder, order), _inputs(folder, order)
    fresh = partial(folder.fresh, library.EVOLVED, order.name or "Evolution")
    files.check_outputs([fresh()])
    descant.evolve(inputs, output=(made := _workplace(folder, order)), **options)
    files.move(made, place := fresh())
    return {"map": folder.name(place / library.REPORT)}


_ACTIONS: dict[str, Callable[[Folder, Order], Result]] = {
    "generate": _generate,
    "remake": _remake,
    "redo": _redo,
    "continue": _continue,
    "accompany": _accompany,
    "harmonize": _harmonize,
    "remix": _remix,
    "page": _page,
    "words": _words,
    "sing": _sing,
    "export": _export,
    "train": _train,
    "evolve": _evolve,
}
