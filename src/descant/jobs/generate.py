"""New music."""

from typing import Any, overload

import descant
from descant import models, progress
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.formats.recipe import read_recipe
from descant.jobs.outputs import Outputs, Paths
from descant.models.base import Model
from descant.options import Count, checked, resolve_seed
from descant.score import Score


@overload
def generate(
    model: StrPath | Model | None = None, *, count: int, **options: Any
) -> list[Score]: ...
@overload
def generate(model: StrPath | Model | None = None, **options: Any) -> Score: ...
def generate(
    model: StrPath | Model | None = None,
    *,
    output: Paths = None,
    count: int | None = None,
    seed: int | None = None,
    recipe: StrPath | dict[str, Any] | None = None,
    **options: Any,
) -> Score | list[Score]:
    """Write a piece with `model`, or a list of `count` pieces whose seeds count up from `seed`.

    `options` are the model's own and those of `write`. A `recipe` gives the model, options and
    seed of an earlier piece; what is given beside it wins.
    """
    total = checked("count", Count, count) or 1
    outputs = Outputs(output, options, count=total, inputs=[model, recipe])
    if recipe is not None:
        earlier = recipe if isinstance(recipe, dict) else read_recipe(recipe)
        if earlier.get("version", descant.__version__) != descant.__version__:
            warn(f"the recipe is from Descant {earlier['version']}, so the notes may differ.")
        if "seed" in earlier["options"]:
            raise DescantError('the recipe has a "seed" among its options. Move it to the top.')
        model = model or earlier["model"]
        seed = earlier["seed"] if seed is None else seed
        options = earlier["options"] | {k: v for k, v in options.items() if v is not None}

    generator = models.load_generator(model or models.DEFAULT_KIND)
    first = resolve_seed(seed)
    scores = []
    for index in progress.tracked(range(total), "Writing", total):
        scores.append(generator.generate(seed=first + index, **options))
        outputs.write(scores[-1], index)
    return scores[0] if count is None else scores
