"""The base classes of all models: `Model`, `Generator` and their `Likelihood`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import wraps
from traceback import walk_tb
from types import FunctionType
from typing import Any, ClassVar, Self

import numpy as np

import descant
from descant import progress
from descant.errors import DescantError
from descant.files import StrPath
from descant.models import model_file
from descant.models.model_file import Content
from descant.options import build, resolve_seed
from descant.score import Piece, Score


@dataclass(frozen=True)
class Likelihood:
    """A piece's negative log-likelihood: `nats` in total, over `count` of the model's `unit`."""

    nats: float
    count: int
    unit: str

    @property
    def loss(self) -> float:
        """Nats per unit, or NaN if the piece has nothing that the model reads."""
        return self.nats / self.count if self.count else float("nan")


def _is_caller_error(error: Exception) -> bool:
    """Whether `error` comes from wrong arguments to a call, or from a listener that cancels it."""
    frames = [frame for frame, _ in walk_tb(error.__traceback__)]
    return len(frames) == 1 or any(frame.f_globals is vars(progress) for frame in frames)


def _reporting_damage(method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap `method` so that an unexpected error from an altered model file is reported as such."""

    @wraps(method)
    def guarded(model: "Model", *arguments: Any, **options: Any) -> Any:
        try:
            return method(model, *arguments, **options)
        except (DescantError, Warning):
            raise
        except Exception as error:
            if model.file is None or _is_caller_error(error):
                raise
            if model.content.checksum == model.content.digest():
                raise  # the content is as training left it, so this is a bug
            raise model_file.damaged(model.file, error) from error

    return guarded


class Model(ABC):
    """A model is built from its `Content`, so a trained and a loaded one cannot differ.

    A subclass validates its content in `__init__`, where any ordinary exception means a damaged
    file. Validation cannot find all damage, so an exception from a public method is reported the
    same way, unless the model is pretrained, freshly trained or matches its checksum.
    """

    kind: ClassVar[str]
    TrainOptions: ClassVar[type]

    def __init__(self, content: Content) -> None:
        self.content = content
        self.source: str | None = None
        """The kind or file that `load` finds this model under, once there is one."""
        self.file: str | None = None
        """The user's file that it was loaded from, if any."""

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()):
            if isinstance(method, FunctionType) and not name.startswith("_"):
                setattr(cls, name, _reporting_damage(method))

    @classmethod
    @abstractmethod
    def fit(cls, pieces: Iterable[Piece], options: Any) -> Self:
        """Learn from `pieces`, of which none is of the test split, with a `TrainOptions`.

        Those of the valid split are for stopping and for figures only. The iterable reads files
        as it goes and runs once, so keep only what is needed of each piece.
        """

    def save(self, path: StrPath) -> None:
        """Write the model as a `.descant` file."""
        model_file.write(self.content, path)
        self.source = self.source or str(path)

    def describe(self, top: int = 10) -> dict[str, Any]:
        """What `inspect` shows: plain values, and tables as lists of dicts with `top` rows."""
        return {
            "kind": self.kind,
            "training": self.content.training,
            "figures": self.content.figures,
        }

    def __repr__(self) -> str:
        return f"<{self.kind} model of {self.content.training.get('pieces', 0)} pieces>"


class Generator(Model):
    """A model that writes music."""

    Options: ClassVar[type]

    def generate(self, *, seed: int | None = None, **options: Any) -> Score:
        """Write a piece. The options are the fields of this kind's `Options`."""
        settings: Any = build(self.Options, options, f"the {self.kind} model")
        seed = resolve_seed(seed)
        given = {name: getattr(settings, name) for name in options if options[name] is not None}
        recipe = {"model": self.source or f"unsaved {self.kind}", "options": given, "seed": seed}
        score = self.compose(settings, np.random.default_rng(seed))
        return score.replace(recipe=recipe | {"version": descant.__version__})

    @abstractmethod
    def compose(self, options: Any, rng: np.random.Generator) -> Score:
        """Write a piece from validated options, with `rng` as the only source of randomness."""

    @abstractmethod
    def likelihood(self, score: Score) -> Likelihood:
        """The negative log-likelihood of `score` under the model."""
