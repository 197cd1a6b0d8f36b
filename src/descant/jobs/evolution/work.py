"""The making and judging of one song, which may happen in another process or on another machine."""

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
from descant.jobs.evolution import breeding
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
class Portable:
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
def _opened(model: Portable) -> Any:
    if not model.data:
        return models.load(model.name)
    with tempfile.TemporaryDirectory() as folder:
        files.write_bytes(path := Path(folder, "model.descant"), model.data)
        return models.load(path)


@dataclass(frozen=True)
class Setting:
    """What all songs of an evolution share."""

    seed: int
    writer: Portable
    controls: dict[str, Any]
    """The options that fresh songs are written with."""
    critic: Portable
    fitness: str
    styles: list[str]
    """The styles aimed at, if any."""
    like: list[float] | None
    """The place of the sound aimed at."""


@dataclass(frozen=True)
class Plan:
    """A song to be made."""

    number: int
    generation: int
    origin: str
    parents: tuple[Song, ...] = ()
    given: tuple[str, bytes] | None = None
    """The name and the MIDI of a user's song."""
    turn: int = 0
    """Which of the tracks that the parents can trade is taken, counted round."""
    guarded: bool = True
    """Whether a moved track must keep from copying training music. A user's own may."""


@contextmanager
def workers(
    setting: Setting, jobs: int | None, scheduler: str | None
) -> Iterator[Callable[[list[Plan]], Iterator[Song]]]:
    """Yield a function from plans to songs, whose workers stay warm from one call to the next.

    They draw on one endless queue, which is blank while a generation waits for its last songs.
    """
    queue: deque[Plan] = deque()
    plans = (queue.popleft() if queue else None for _ in count())
    made: Any = mapped(partial(_made, setting), plans, jobs=jobs, scheduler=scheduler)

    def run(more: list[Plan]) -> Iterator[Song]:
        queue.extend(more)
        return islice(filter(None, made), len(more))

    with closing(made):
        yield run


def _made(setting: Setting, plan: Plan | None) -> Song | None:
    return make(setting, plan) if plan else None


def make(setting: Setting, plan: Plan) -> Song:
    """Make the song of `plan` and judge it, as it will be read from its file."""
    rng = np.random.default_rng([setting.seed, plan.number])
    writer, critic = _opened(setting.writer), _opened(setting.critic)
    origin, parents = plan.origin, [parent.number for parent in plan.parents]
    if plan.given:
        detail, midi = plan.given
    else:
        if not (made := plan.parents and _bred(plan, writer, setting.controls, rng)):
            origin, parents, seed = "fresh", [], int(rng.integers(10**9))
            made = f"fresh, from seed {seed}", writer.generate(seed=seed, **setting.controls)
        detail, midi = made[0], encode_midi(made[1])
    score = decode_midi(midi, detail)
    verdict = critic.verdict(score)
    return Song(
        plan.number, plan.generation, origin, parents, detail,
        fitness=_fitness(setting, critic, verdict),
        quality=verdict.quality,
        style=verdict.style,
        nearest_style=verdict.nearest_style,
        seconds=score.seconds,
        place=verdict.place,
        midi=midi,
    )  # fmt: skip


def _fitness(setting: Setting, critic: Critic, verdict: Verdict) -> float:
    """The geometric mean of the chosen measure and the nearness to each target."""
    if math.isnan(verdict.style) and not verdict.quality:
        return 0.0
    parts = [verdict.quality if setting.fitness == "quality" else abs(2 * verdict.style - 1)]
    if setting.styles:
        parts.append(float(np.isin(critic.styles, setting.styles) @ np.array(verdict.chances)))
    if setting.like:
        parts.append(math.exp(-(math.dist(verdict.place, setting.like) ** 2)))
    return min(float(math.prod(parts) ** (1 / len(parts))), 1.0)


def _bred(
    plan: Plan, writer: Generator, controls: dict[str, Any], rng: np.random.Generator
) -> tuple[str, Score] | None:
    """A child and how it came about, or None if its parents have nothing to trade."""
    host, *others = (on_the_beat(parent.score) for parent in plan.parents)
    ours, theirs = plan.parents[0].number, plan.parents[-1].number
    guard = getattr(writer, "guard", None) if plan.guarded else None
    if plan.origin == "join":
        child = breeding.joined(host, others[0])
        tracks = [
            breeding.without_copies(track, guard, child.ticks_per_quarter) if guard else track
            for track in child.tracks
        ]
        return f"{ours} joined to {theirs}", child.replace(tracks=tracks)

    host = _in_parts(host)
    style = plan.parents[0].nearest_style
    donor = _in_parts(others[0] if others else _written_for(host, style, writer, controls, rng))
    if not (pairs := breeding.counterparts(host, donor)):
        return None
    seat, index = pairs[plan.turn % len(pairs)]
    track = breeding.grafted(host, seat, donor, index, own_instrument=bool(others))
    if guard:
        track = breeding.without_copies(track, guard, host.ticks_per_quarter)
    child = host.replace(tracks=[*host.tracks[:seat], track, *host.tracks[seat + 1 :]])
    if others:
        return f"{ours} with the {donor.tracks[index].label} of {theirs}", child
    return f"{ours} with its {host.tracks[seat].label} rewritten", child


def _in_parts(score: Score) -> Score:
    """The parts that `score` can trade. A single line stays whole: halves would have holes."""
    playing = [track for track in score.tracks if len(track)]
    return score.replace(tracks=playing) if any(map(is_line, playing)) else in_parts(score)


def on_the_beat(score: Score) -> Score:
    """`score` with bars that mean something, which a free performance lacks."""
    return score if has_grid(score) else follow_pulse(score)


def _written_for(
    host: Score,
    style: str | None,
    writer: Generator,
    controls: dict[str, Any],
    rng: np.random.Generator,
) -> Score:
    """A new song with as much in common with `host` as the model can be asked for."""
    _, beats, unit = list(host.meters)[host.meters.row_at(host.end_tick // 2)]
    wishes: dict[str, Any] = {"bars": min(max(host.bars, 1), _DONOR_BARS)}
    wishes |= {"key": str(find_key(host)), "tempo": host.tempo, "meter": f"{beats}/{unit}"}
    wishes |= {"style": style} if style in getattr(writer, "styles", ()) else {}
    known = {each.name for each in options_of(writer.Options)}
    seed = int(rng.integers(10**9))
    try:
        return writer.generate(
            seed=seed, **{n: wishes[n] for n in wishes.keys() & known} | controls
        )
    except DescantError:  # a user's song can have a tempo or meter that the model does not write
        return writer.generate(seed=seed, **controls)
