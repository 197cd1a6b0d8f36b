"""The long actions, which can be resumed."""

from functools import partial
from pathlib import Path

import descant
from descant import files
from descant.errors import DescantError
from descant.jobs.train import has_learned
from descant.studio import library, unfinished
from descant.studio.actions.order import Order, Result, inputs_of, options_of
from descant.studio.folder import Folder


def _workplace(folder: Folder, order: Order) -> Path:
    """Where a long job keeps what it resumes from."""
    return folder.tree(folder.name(unfinished.place(folder, order.job))) / "work"


def train(folder: Folder, order: Order) -> Result:
    """A new model in the folder."""
    options, inputs = options_of(folder, order, order.model), inputs_of(folder, order)
    if not inputs:
        raise DescantError("there is nothing to learn from. Drop some songs, or choose a folder.")
    fresh = partial(folder.fresh, library.MODELS, order.name or f"My {order.model}", ".descant")
    files.check_outputs([fresh()])
    made = _workplace(folder, order) / "model.descant"  # with its checkpoints beside it
    model = descant.train(order.model, inputs, output=made, **options)
    files.move(made, path := fresh())
    counts = {name: model.content.training.get(name) for name in ("pieces", "notes")}
    return {"model": folder.name(path), "kind": model.kind, "learned": has_learned(model)} | counts


def evolve(folder: Folder, order: Order) -> Result:
    """A new evolution in the folder."""
    options, inputs = options_of(folder, order), inputs_of(folder, order)
    fresh = partial(folder.fresh, library.EVOLVED, order.name or "Evolution")
    files.check_outputs([fresh()])
    descant.evolve(inputs, output=(made := _workplace(folder, order)), **options)
    files.move(made, place := fresh())
    return {"map": folder.name(place / library.REPORT)}
