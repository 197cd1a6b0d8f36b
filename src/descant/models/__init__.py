"""The model kinds, and how a model is found by name or path."""

import importlib
import os
import pkgutil
from pathlib import Path
from typing import Any

from descant.errors import DescantError
from descant.files import StrPath
from descant.models import model_file
from descant.models.base import Generator, Model
from descant.text import listing

# Each kind is a folder with `model.py`, which holds the class named here, and `options.py`, which
# holds `TrainOptions` and, for a generator, `Options`. The latter imports nothing heavy.
KINDS = {
    "band": "BandModel",
    "hmm": "HiddenMarkovModel",
    "chorale": "ChoraleModel",
    "riff": "RiffModel",
    "transformer": "TransformerModel",
    "critic": "Critic",
}
DEFAULT_KIND = "band"
PRETRAINED = Path(__file__).parent / "pretrained"


def model_class(kind: str) -> type[Model]:
    """The class of the models of `kind`."""
    name = kind.strip().lower()
    if name not in KINDS:
        raise DescantError(f'"{kind}" is not a kind of model. Give {listing(KINDS, "or")}.')
    found: type[Model] = pkgutil.resolve_name(f"{__name__}.{name}.model:{KINDS[name]}")
    return found


def declarations(name: str) -> dict[str, Any]:
    """By kind, the dataclass called `name` ("Options" or "TrainOptions"), where it has one."""
    modules = {kind: importlib.import_module(f"{__name__}.{kind}.options") for kind in KINDS}
    return {
        kind: getattr(module, name) for kind, module in modules.items() if hasattr(module, name)
    }


def load(model: StrPath | Model = DEFAULT_KIND) -> Any:
    """Open a `.descant` file, or the pretrained model that a kind names. No code in it is run."""
    if isinstance(model, Model):
        return model
    name = os.fspath(model)
    if isinstance(model, str) and name.lower() in KINDS:
        name = name.lower()
        path = PRETRAINED / f"{name}.descant"
    elif not (path := Path(name)).exists():
        hint = ' Put a key in quotes: --key "A minor".' * (name.lower() in ("major", "minor"))
        raise DescantError(
            f"there is no model {name}. Give a .descant file, or {listing(KINDS, 'or')}.{hint}"
        )
    content = model_file.read(path)
    if content.kind not in KINDS:
        raise DescantError(f'{name} is a "{content.kind}" model, which is unknown. Update Descant.')
    kind = model_class(content.kind)
    with model_file.blamed(name):
        loaded = kind(content)
    loaded.source, loaded.file = name, None if path.parent == PRETRAINED else name
    return loaded


def load_generator(model: StrPath | Model) -> Generator:
    """Like `load`, for a model that has to write music."""
    loaded = load(model)
    if not isinstance(loaded, Generator):
        raise DescantError(
            f"a {loaded.kind} model does not write music. Give another, such as band."
        )
    return loaded
