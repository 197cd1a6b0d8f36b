"""What a task can do: each action is one call of the library, run in a worker process."""

from collections.abc import Callable

from descant import models
from descant.errors import DescantError
from descant.studio.actions import exporting, teaching, writing
from descant.studio.actions.order import Order, Result
from descant.studio.folder import Folder

__all__ = ["LONG", "Order", "run", "warm_up"]

LONG = ("train", "evolve")
"""These give way to other work and can be resumed. Their process ends with them, to free memory."""

_ACTIONS: dict[str, Callable[[Folder, Order], Result]] = {
    "generate": writing.generate,
    "remake": writing.remake,
    "start": writing.start,
    "example": writing.example,
    "arrange": writing.arrange,
    "follow": writing.follow,
    "redo": writing.redo,
    "continue": writing.continue_,
    "accompany": writing.accompany,
    "harmonize": writing.harmonize,
    "remix": writing.remix,
    "words": writing.words,
    "export": exporting.export,
    "page": exporting.page,
    "sing": exporting.sing,
    "sounds": exporting.sounds,
    "train": teaching.train,
    "evolve": teaching.evolve,
}


def run(folder: Folder, order: Order) -> Result:
    """Carry out `order`."""
    if order.action not in _ACTIONS:
        raise DescantError(f"the studio cannot {order.action}. Reload the page.")
    return _ACTIONS[order.action](folder, order)


def warm_up(folder: Folder) -> None:
    """Do the imports and the loading that the first song would wait for."""
    run(folder, Order("generate", {"bars": 2, "seed": 0, "count": 1}, models.DEFAULT_KIND))
