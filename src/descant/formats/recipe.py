"""The recipe of a generated score, as JSON."""

import json
from pathlib import Path
from typing import Any

from descant import files
from descant.errors import DescantError
from descant.formats.options import WriteOptions
from descant.score import Score

_FIELDS = {
    "model": (str, "a name"),
    "options": (dict, "an object"),
    "seed": (int, "a whole number"),
}


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Write the model, options and seed that made `score`."""
    if score.recipe is None:
        raise DescantError(
            f"cannot write {path}: a .json file is a recipe, and only music straight from "
            "`generate` has one. Write .mid to keep the notes."
        )
    files.write_bytes(path, json.dumps(score.recipe, indent=2).encode() + b"\n")
    return [path]


def read_recipe(path: files.StrPath) -> dict[str, Any]:
    """The recipe in the file at `path`."""
    way_out = "Give a .json file that `generate` wrote."
    try:
        recipe = json.loads(files.read_bytes(path))
    except (ValueError, RecursionError) as error:
        raise DescantError(f"{path} is not JSON ({error}). {way_out}") from error
    for name, (kind, what) in _FIELDS.items():
        if not isinstance(recipe, dict) or not isinstance(recipe.get(name), kind):
            raise DescantError(
                f'{path} is not a recipe: it has no "{name}" that is {what}. {way_out}'
            )
    return dict(recipe)
