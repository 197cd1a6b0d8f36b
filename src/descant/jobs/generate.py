"""New music."""

from pathlib import Path
from typing import Any, overload

import descant
from descant import models
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.formats.recipe import read_recipe
from descant.jobs.outputs import Outputs, Paths
from descant.models.base import Model
from descant.options import options_of, resolve_seed
from descant.score import Score

_LENGTHS = {"bars", "seconds"}


@overload
def generate(
    model: StrPath | Model | None = None, *, count: int, **options: Any
) -> list[Score]: ...
@overload
def generate(
    model: StrPath | Model | None = None, *, layers: int, **options: Any
) -> list[Score]: ...
@overload
def generate(model: StrPath | Model | None = None, **options: Any) -> Score: ...
def generate(
    model: StrPath | Model | None = None,
    *,
    output: Paths = None,
    count: int | None = None,
    layers: int | None = None,
    resume: bool = False,
    seed: int | None = None,
    recipe: StrPath | dict[str, Any] | None = None,
    **options: Any,
) -> Score | list[Score]:
    """Write a piece with `model`, or a list of `count` pieces whose seeds count up from `seed`.

    `options` are the model's own and those of `write`. A `recipe` gives the model, options and
    seed of an earlier piece; what is given beside it wins. With `resume`, pieces whose files are
    there already are neither made nor returned. With `layers`, the list has each piece as that
    many loops, from the sparest to the fullest.
    """
    if recipe is not None:
        earlier = recipe if isinstance(recipe, dict) else read_recipe(recipe)
        if earlier.get("version", descant.__version__) != descant.__version__:
            warn(f"the recipe is from Descant {earlier['version']}, so the notes may differ.")
        if "seed" in earlier["options"]:
            raise DescantError('the recipe has a "seed" among its options. Move it to the top.')
        model = model or _beside(recipe, earlier["model"])
        seed = earlier["seed"] if seed is None else seed
        options = {name: value for name, value in options.items() if value is not None}
        overruled = _LENGTHS if options.keys() & _LENGTHS else ()
        kept = {name: value for name, value in earlier["options"].items() if name not in overruled}
        for name in ("pairings", "style"):
            if isinstance(kept.get(name), str) and Path(kept[name]).suffix:
                kept[name] = _beside(recipe, kept[name])
        if layers is not None:
            kept.pop("intensity", None)  # that of the one layer whose recipe it is
        options = kept | options

    generator = models.load_generator(model or models.DEFAULT_KIND)
    own = [each.name for each in options_of(generator.Options)]
    if layers is not None:
        from descant.jobs.layers import write_layers

        return write_layers(
            generator,
            output,
            options,
            layers=layers,
            count=count,
            resume=resume,
            seed=seed,
            inputs=[model, recipe],
        )
    outputs = Outputs(output, options, count=count, resume=resume, inputs=[model, recipe], own=own)
    return outputs.series(
        lambda seed: generator.generate(seed=seed, **options), resolve_seed(seed), "Writing"
    )


def _beside(recipe: StrPath | dict[str, Any], name: str) -> str:
    """A file that a recipe names: in the recipe's own folder, if it is not found from here."""
    if isinstance(recipe, dict) or name in models.KINDS or Path(name).exists():
        return name
    near = Path(recipe).parent / name
    return str(near) if near.exists() else name
