"""What the page asks of a worker, and the models, options and files that it names."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import descant
from descant import models
from descant.jobs.authorship import Authorship
from descant.score import Score
from descant.score.document import from_document
from descant.studio import forms, projects
from descant.studio.folder import Folder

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
    def authorship(self) -> Authorship:
        """Who wrote which bars of the open song."""
        return Authorship.of(self.song or {})

    @property
    def track(self) -> str | None:
        """The chosen tracks, as `--track` takes them."""
        return ",".join(map(str, self.tracks)) or None


def model_of(folder: Folder, name: str) -> Any:
    """A stock model or one of the folder, loaded once for as long as it is unchanged."""
    if name in models.KINDS:
        return _loaded(name, 0)
    path = folder.existing(name)
    return _loaded(_relative(folder, path), path.stat().st_mtime_ns)


@lru_cache(maxsize=3)
def _loaded(model: str | Path, changed: int) -> Any:
    return descant.load(model)


def options_of(folder: Folder, order: Order, kind: str = "") -> dict[str, Any]:
    """What the order's form was filled in with, checked."""
    return forms.accepted(folder, order.action, kind, order.options)


def inputs_of(folder: Folder, order: Order) -> list[Any]:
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
