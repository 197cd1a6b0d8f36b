"""Generating one song and scoring its fitness, perhaps in another process or on a cluster."""

import hashlib
import math
import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import lru_cache, partial
from itertools import count, islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from descant import files, limits, models
from descant.corpus.executor import mapped
from descant.jobs.evolution.offspring import Breeder
from descant.jobs.evolution.records import Song, SongSpec
from descant.midi import decode_midi, encode_midi
from descant.models.base import Model
from descant.models.critic.model import Critic, Verdict


@dataclass(frozen=True)
class SerializedModel:
    """A model that can be opened anywhere: a kind, or else the bytes of its file."""

    name: str
    digest: str
    data: bytes = field(repr=False, compare=False)

    @classmethod
    def of(cls, model: Model) -> Self:
        """`model`, whether it is pretrained, from a file or only in memory."""
        with tempfile.TemporaryDirectory() as folder:
            pretrained = model.source in models.KINDS
            path = Path(models.PRETRAINED if pretrained else folder, f"{model.kind}.descant")
            if not pretrained:
                models.model_file.write(model.content, path)
            data = files.read_bytes(path, limits.MODEL_BYTES)
        return cls(model.kind, hashlib.sha256(data).hexdigest(), b"" if pretrained else data)


@lru_cache(maxsize=2)
def _loaded(model: SerializedModel) -> Any:
    if not model.data:
        return models.load(model.name)
    with tempfile.TemporaryDirectory() as folder:
        files.write_bytes(path := Path(folder, "model.descant"), model.data)
        return models.load(path)


@dataclass(frozen=True)
class RunConfig:
    """What all songs of an evolution share."""

    seed: int
    generator: SerializedModel
    controls: dict[str, Any]
    """The options that fresh songs are written with."""
    critic: SerializedModel
    fitness: str
    styles: list[str]
    """The styles aimed at, if any."""
    like: list[float] | None
    """The critic's embedding of the target sound."""


@contextmanager
def workers(
    config: RunConfig, jobs: int | None, scheduler: str | None
) -> Iterator[Callable[[list[SongSpec]], Iterator[Song]]]:
    """Yield a function from specs to songs, whose workers stay warm from one call to the next.

    They draw on one endless queue, which yields None while a generation waits for its last songs.
    """
    queue: deque[SongSpec] = deque()
    specs = (queue.popleft() if queue else None for _ in count())
    made: Any = mapped(partial(_make_if_any, config), specs, jobs=jobs, scheduler=scheduler)

    def run(more: list[SongSpec]) -> Iterator[Song]:
        queue.extend(more)
        return islice(filter(None, made), len(more))

    with closing(made):
        yield run


def _make_if_any(config: RunConfig, spec: SongSpec | None) -> Song | None:
    return make(config, spec) if spec else None


def make(config: RunConfig, spec: SongSpec) -> Song:
    """Make the song of `spec` and judge it, as it will be read from its file."""
    rng = np.random.default_rng([config.seed, spec.number])
    generator, critic = _loaded(config.generator), _loaded(config.critic)
    origin, parents = spec.origin, [parent.number for parent in spec.parents]
    if spec.given:
        detail, midi = spec.given
    elif spec.parents and (child := Breeder(spec, generator, config.controls, rng).child()):
        origin, detail, midi = child.origin, child.detail, encode_midi(child.score)
        parents = parents[:1] if origin == "rewrite" else parents
    else:
        origin, parents, seed = "fresh", [], int(rng.integers(10**9))
        score = generator.generate(seed=seed, **config.controls)
        detail = f"fresh, from seed {seed}" + f" in {score.style.lower()}" * bool(score.style)
        midi = encode_midi(score)
    score = decode_midi(midi, detail)
    verdict = critic.verdict(score)
    return Song(
        spec.number, spec.generation, origin, parents, detail,
        fitness=_fitness(config, critic, verdict),
        quality=verdict.quality,
        style=verdict.style,
        nearest_style=verdict.nearest_style,
        seconds=score.seconds,
        place=verdict.place,
        midi=midi,
        written_style=score.style,
    )  # fmt: skip


def _fitness(config: RunConfig, critic: Critic, verdict: Verdict) -> float:
    """The geometric mean of the chosen measure and the nearness to each target."""
    if math.isnan(verdict.style) and not verdict.quality:
        return 0.0
    parts = [verdict.quality if config.fitness == "quality" else abs(2 * verdict.style - 1)]
    if config.styles:
        parts.append(float(np.isin(critic.styles, config.styles) @ np.array(verdict.chances)))
    if config.like:
        parts.append(math.exp(-(math.dist(verdict.place, config.like) ** 2)))
    return min(float(math.prod(parts) ** (1 / len(parts))), 1.0)
