"""`generate --layers`: one loop at several intensities, between which a game can crossfade."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from descant import formats, progress
from descant.errors import DescantError
from descant.jobs.outputs import Outputs, Paths, as_paths
from descant.models.base import Generator
from descant.options import Layers, checked, options_of, resolve_seed
from descant.score import Score

_LEVELS = (1, 4)  # the lowest and the highest `intensity`


def write_layers(
    generator: Generator,
    output: Paths,
    options: dict[str, Any],
    *,
    layers: int,
    count: int | None,
    resume: bool,
    seed: int | None,
    inputs: Iterable[Any],
) -> list[Score]:
    """Make and write the layers of each loop: `level.ogg` as `level-layer1.ogg` and so on."""
    layers = checked("layers", Layers, layers)
    own = [each.name for each in options_of(generator.Options)]
    if "intensity" not in own:
        raise DescantError(f"the {generator.kind} model cannot honour --layers. Use band.")
    if options.get("intensity") is not None:
        raise DescantError("--layers gives each layer its --intensity. Leave one out.")
    given = as_paths(output)
    named = [_layer(path, number) for number in range(1, layers + 1) for path in given]
    outputs = Outputs(named, options, count=count, resume=resume, inputs=inputs, own=own)
    levels = np.linspace(*_LEVELS, layers).round().astype(int).tolist()
    seed, made = resolve_seed(seed), []
    for index, paths in progress.tracked(enumerate(outputs.paths), "Writing", len(outputs.paths)):
        # Layers share their gain, so a loop that lacks one file is written whole.
        if not (resume and all(path.is_file() for path in paths)):
            loops = [
                generator.generate(
                    seed=seed + index, **options | {"loop": True, "intensity": level}
                )
                for level in levels
            ]
            by_layer = [paths[n * len(given) : (n + 1) * len(given)] for n in range(layers)]
            _write(loops, by_layer, outputs.options)
            made += loops
    return made


def _layer(path: Path, number: int) -> Path:
    return path.with_stem(f"{path.stem}-layer{number}")


def _write(loops: list[Score], paths: list[list[Path]], options: dict[str, Any]) -> None:
    """Write each loop to its `paths`, with all the sound at one gain."""
    sounds = [[path for path in own if _heeds(path, "stems")] for own in paths]
    for loop, own, sound in zip(loops, paths, sounds, strict=True):
        others = [path for path in own if path not in sound]
        heeded = {name: v for name, v in options.items() if any(_heeds(p, name) for p in others)}
        formats.write_each(loop, others, **heeded)
    if sounds[0]:
        from descant.formats import sound as sound_format

        settings = formats.check_outputs(paths[0], **options)
        for file in sound_format.write_layers(loops, sounds, settings):
            progress.wrote(file)


def _heeds(path: Path, option: str) -> bool:
    return option in formats.WRITERS[path.suffix.lower()][1]
