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
from descant.errors import DescantError
from descant.jobs.evolution import crossover
from descant.jobs.evolution.records import Song
from descant.midi import decode_midi, encode_midi
from descant.models.base import Generator, Model
from descant.models.critic.corruptions import in_parts
from descant.models.critic.model import Critic, Verdict
from descant.options import options_of
from descant.score import Score
from descant.theory import find_key, has_grid
from descant.theory.pulse import follow_pulse
from descant.theory.texture import is_line

_DONOR_BARS = 32  # enough for a verse and a chorus to take a rewritten part from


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


@dataclass(frozen=True)
class SongSpec:
    """A song to be made."""

    number: int
    generation: int
    origin: str
    parents: tuple[Song, ...] = ()
    given: tuple[str, bytes] | None = None
    """The name and the MIDI of a user's song."""
    turn: int = 0
    """Which of the tracks that the parents can trade is taken, modulo their number."""
    guarded: bool = True
    """Whether a moved track must keep from copying training music. A user's own may."""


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
    else:
        if not (made := spec.parents and _offspring(spec, generator, config.controls, rng)):
            origin, parents, seed = "fresh", [], int(rng.integers(10**9))
            made = f"fresh, from seed {seed}", generator.generate(seed=seed, **config.controls)
        detail, midi = made[0], encode_midi(made[1])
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


def _offspring(
    spec: SongSpec, generator: Generator, controls: dict[str, Any], rng: np.random.Generator
) -> tuple[str, Score] | None:
    """A child and how it came about, or None if its parents have nothing to trade."""
    host, *others = (with_beat_grid(parent.score) for parent in spec.parents)
    ours, theirs = spec.parents[0].number, spec.parents[-1].number
    guard = getattr(generator, "guard", None) if spec.guarded else None
    if spec.origin == "join":
        child = crossover.joined(host, others[0])
        tracks = [
            crossover.without_copies(track, guard, child.ticks_per_quarter) if guard else track
            for track in child.tracks
        ]
        return f"{ours} joined to {theirs}", child.replace(tracks=tracks)

    host = _in_parts(host)
    style = spec.parents[0].nearest_style
    donor = _in_parts(
        others[0] if others else _generate_donor(host, style, generator, controls, rng)
    )
    if not (pairs := crossover.matching_tracks(host, donor)):
        return None
    host_index, index = pairs[spec.turn % len(pairs)]
    track = crossover.swapped_track(host, host_index, donor, index, own_instrument=bool(others))
    if guard:
        track = crossover.without_copies(track, guard, host.ticks_per_quarter)
    child = host.replace(tracks=[*host.tracks[:host_index], track, *host.tracks[host_index + 1 :]])
    if others:
        return f"{ours} with the {donor.tracks[index].label} of {theirs}", child
    return f"{ours} with its {host.tracks[host_index].label} rewritten", child


def _in_parts(score: Score) -> Score:
    """The parts that `score` can trade. A single line stays whole: halves would have holes."""
    playing = [track for track in score.tracks if len(track)]
    return score.replace(tracks=playing) if any(map(is_line, playing)) else in_parts(score)


def with_beat_grid(score: Score) -> Score:
    """`score` with bars that mean something, which a free performance lacks."""
    return score if has_grid(score) else follow_pulse(score)


def _generate_donor(
    host: Score,
    style: str | None,
    generator: Generator,
    controls: dict[str, Any],
    rng: np.random.Generator,
) -> Score:
    """A new song with as much in common with `host` as the model can be asked for."""
    _, beats, unit = list(host.meters)[host.meters.row_at(host.end_tick // 2)]
    matching: dict[str, Any] = {"bars": min(max(host.bars, 1), _DONOR_BARS)}
    matching |= {"key": str(find_key(host)), "tempo": host.tempo, "meter": f"{beats}/{unit}"}
    matching |= {"style": style} if style in getattr(generator, "styles", ()) else {}
    known = {each.name for each in options_of(generator.Options)}
    seed = int(rng.integers(10**9))
    try:
        return generator.generate(
            seed=seed, **{n: matching[n] for n in matching.keys() & known} | controls
        )
    except DescantError:  # a user's song can have a tempo or meter that the model does not write
        return generator.generate(seed=seed, **controls)
