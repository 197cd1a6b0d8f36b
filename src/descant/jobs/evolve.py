"""Many songs, judged by the critic, of which the best are bred."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

import descant
from descant import corpus, files, formats, limits, models, progress
from descant.audio.playing import frame_count
from descant.corpus.reading import read_sources
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.formats.sound import ENCODINGS
from descant.jobs.evolution import selection
from descant.jobs.evolution.journal import SongJournal
from descant.jobs.evolution.offspring import style_named
from descant.jobs.evolution.records import Evolution, Song, SongSpec
from descant.jobs.evolution.workers import RunConfig, SerializedModel, workers
from descant.jobs.evolve_options import Options
from descant.jobs.outputs import as_score
from descant.midi import decode_midi, encode_midi
from descant.models.base import Generator, Model
from descant.models.critic.model import Critic, Verdict
from descant.options import build, resolve_seed
from descant.ownership import OwnFiles
from descant.plots.evolution import fitness_by_generation, song_map
from descant.plots.figure import figure_bytes
from descant.score import Score
from descant.text import listing, printable
from descant.theory.texture import is_lone_line

_CONTROLS = ("mood", "energy", "key", "tempo", "meter", "bars")
_BEST = re.compile(r"best-\d+\.(mid|flac|ogg|mp3|wav)")
_REPORTS = ("evolution.json", "fitness.png", "map.png")


def evolve(
    songs: corpus.Inputs | None = None,
    *,
    output: StrPath | None = None,
    model: StrPath | Model | None = None,
    critic: StrPath | Model | None = None,
    like: Score | StrPath | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **options: Any,
) -> Evolution:
    """Judge a population of songs, keep the best, breed them, add fresh ones, and repeat.

    Fresh songs come from `model`. Given `songs`, every child descends from one of them, and fresh
    songs are their partners. `options` are the fields of `evolve_options.Options`. The same call
    with the same `output` folder goes on where the last one stopped.
    """
    settings = build(Options, options, "evolve")
    folder = None if output is None else Path(output)
    generator, judge = (
        models.load_generator(model or models.DEFAULT_KIND),
        _critic(critic, settings),
    )
    styles = _aimed_styles(settings.style, generator, judge)
    target = None if like is None else _target(judge, like)
    controls = {name: value for name in _CONTROLS if (value := getattr(settings, name)) is not None}
    if style := style_named(generator, settings.style):
        controls["style"] = style
    else:
        wanted: list[Any] = styles or [target.nearest_style if target else None]
        controls |= _style_for(generator, wanted, judge)
    build(generator.Options, controls, f"the {generator.kind} model")
    if folder:
        own = OwnFiles(folder)
        files.check_outputs(folder / n for n in (*_REPORTS, *own.checksums) if own.may_replace(n))
    given = _given(songs, folder)
    if settings.style is None and like is None:
        controls |= _shared_style(generator, given)

    with SongJournal.open(folder) as journal:
        if folder and not len(journal):
            _refuse_taken_names(folder)
        if len(journal):
            seed = journal.settings["seed"] if seed is None else seed
        config = RunConfig(
            seed=resolve_seed(seed),
            generator=SerializedModel.of(generator),
            controls=controls,
            critic=SerializedModel.of(judge),
            fitness=settings.fitness,
            styles=styles,
            like=target.place if target else None,
        )
        journal.begin(_resume_key(config, settings, given))
        if len(journal):
            progress.note(f"going on from {len(journal)} songs, with seed {config.seed}")
        with workers(config, jobs, scheduler) as run:
            history, generations = _generations(run, journal, given, settings, config.seed)
        candidates = selection.eligible_parents(history, history)
        bred = [song for song in candidates if song.origin != "given"] or candidates
        best = selection.fittest(bred, history, settings.count, siblings=1, per_style=1)
        result = Evolution(config.seed, best, history, generations, judge.landmarks)
        if folder:
            _write(result, folder, settings.audio)
    if result.given and (fittest := result.given[0]).fitness >= best[0].fitness:
        progress.note(
            f"no child is fitter than {fittest.detail}, at {fittest.fitness:.3f}. "
            "Try a larger --population or more --generations."
        )
    return result


def _generations(
    run: Callable[[list[SongSpec]], Iterator[Song]],
    journal: SongJournal,
    given: list[tuple[str, bytes]],
    settings: Options,
    seed: int,
) -> tuple[list[Song], list[dict[str, Any]]]:
    """Every song that is made, and a summary of each generation."""
    history: list[Song] = []
    summaries, kept = [], list[Song]()
    specs = [SongSpec(number, 0, "given", given=each) for number, each in enumerate(given, 1)]
    size = max(settings.population, len(given) + max(settings.population // 5, 1))
    specs += [SongSpec(number + 1, 0, "fresh") for number in range(len(given), size)]
    for generation in range(settings.generations + 1):
        undone = [spec for spec in specs if journal.get(spec.number) is None]
        for song in progress.tracked(run(undone), f"Generation {generation}", len(undone)):
            journal.add(song)
        history += filter(None, (journal.get(spec.number) for spec in specs))
        members = kept + history[-len(specs) :]
        summaries.append(_summary(generation, members, len(kept)))
        if generation < settings.generations:
            rng = np.random.default_rng([seed, 0, generation])
            kept, specs = selection.next_generation(
                members, history, settings.population, rng, may_join=settings.bars is None
            )
    return history, summaries


def _critic(critic: StrPath | Model | None, settings: Options) -> Critic:
    judge = models.load(critic or "critic")
    if not isinstance(judge, Critic):
        raise DescantError(f"a {judge.kind} model cannot judge. Give --critic a critic.")
    if settings.fitness == "style" and not judge.styles:
        raise DescantError("this critic learned no styles. Leave out --fitness style.")
    return judge


def _is_audio(item: object) -> bool:
    return isinstance(item, str | os.PathLike) and Path(item).suffix.lower() in ENCODINGS


def _target(judge: Critic, like: Score | StrPath) -> Verdict:
    verdict = judge.verdict(like if _is_audio(like) else as_score(like))
    if not any(verdict.place):
        name = "the song" if isinstance(like, Score) else like
        raise DescantError(f"{name} is silent. Give --like a song that can be heard.")
    return verdict


def _aimed_styles(name: str | None, generator: Generator, judge: Critic) -> list[str]:
    """The critic's styles that `name` stands for: none, if only the model has that style."""
    if name is None:
        return []
    groups = {known.casefold(): styles for known, styles in judge.style_groups().items()}
    if styles := groups.get(name.strip().casefold()):
        return styles
    if style_named(generator, name):
        return []
    known = sorted({*judge.style_groups(), *getattr(generator, "styles", ())})
    advice = f"Give {listing(known, 'or')}." if known else "Leave out --style."
    raise DescantError(
        f'neither the critic nor the model has a style "{printable(name)}". {advice}'
    )


def _shared_style(generator: Generator, given: list[tuple[str, bytes]]) -> dict[str, str]:
    """The model's style that all of the user's songs name, so that their partners have it too."""
    styles = {style_named(generator, decode_midi(midi, name).style) for name, midi in given}
    return {"style": style} if len(styles) == 1 and (style := styles.pop()) else {}


def _style_for(generator: Generator, wanted: list[Any], judge: Critic) -> dict[str, str]:
    """The model's style that is aimed at, if there is just one, so that fresh songs start near."""
    known = getattr(generator, "styles", ())
    if set(wanted) <= set(judge.toward) and not set(wanted) & set(known):
        wanted = judge.toward
    shared = [style for style in wanted if style in known]
    return {"style": shared[0]} if len(shared) == 1 else {}


def _given(songs: corpus.Inputs | None, folder: Path | None) -> list[tuple[str, bytes]]:
    """The name and the MIDI of each of the user's songs."""
    if not (inputs := corpus.as_list(songs)):
        return []
    for path in filter(_is_audio, inputs):
        raise DescantError(f"cannot breed {path}: it is audio. Give a score, or use --like.")
    given: list[tuple[str, bytes]] = []
    with corpus.gathered(inputs, without=folder) as sources:
        for piece in read_sources(sources):
            if max(len(sources), len(given)) > limits.EVOLVED_SONGS:
                raise DescantError(
                    f"evolve starts from {limits.EVOLVED_SONGS:,} songs at most. Give fewer."
                )
            try:
                if not piece.score.note_count:
                    raise DescantError("it has no notes.")
                if is_lone_line(piece.score):
                    raise DescantError(
                        "it is a lone line, with no parts to trade. Accompany it first."
                    )
                _ = frame_count(piece.score), piece.score.bars  # each fails past its limit
                given.append((printable(piece.name), encode_midi(piece.score)))
            except DescantError as error:
                warn(f"skipped {piece.name}: {error}")
    if not given:
        raise DescantError("none of the songs can be bred. Give others, or none to start afresh.")
    return given


def _refuse_taken_names(folder: Path) -> None:
    for path in sorted(folder.iterdir()):
        if path.name in ("songs", *_REPORTS) or _BEST.fullmatch(path.name):
            raise DescantError(f"evolve would write over {path}. Give -o another folder.")


def _resume_key(
    config: RunConfig, settings: Options, given: list[tuple[str, bytes]]
) -> dict[str, Any]:
    """All that decides which songs are made. More generations only add to them."""
    free = ("generations", "count", "audio")
    return {name: value for name, value in asdict(settings).items() if name not in free} | {
        "seed": config.seed,
        "like": config.like,
        "model": config.generator.digest,
        "critic": config.critic.digest,
        "songs": hashlib.sha256(b"".join(midi for _, midi in given)).hexdigest(),
        "Descant's version": descant.__version__,
    }


def _summary(generation: int, members: list[Song], kept: int) -> dict[str, Any]:
    fitness = [song.fitness for song in members]
    figures = {"best": max(fitness), "median": float(np.median(fitness)), "kept": kept}
    return {"generation": generation, **figures, "members": [song.number for song in members]}


def _write(result: Evolution, folder: Path, audio: str) -> None:
    """Write the result in place of an earlier one. Files that the user added or changed stay."""
    own = OwnFiles(folder)

    def write(name: str, data: bytes) -> str:
        name = own.write_bytes(name, data)
        progress.wrote(folder / name)
        return name

    for song in result.songs:
        song.file = own.write_bytes(f"songs/{song.number:04}.mid", song.midi)
    for rank, song in enumerate(progress.tracked(result.best, "Writing", len(result.best)), 1):
        song.file = write(f"best-{rank:02}.mid", song.midi)
        with own.writing(f"best-{rank:02}.{audio}") as path:
            formats.write(song.score, path)
        song.audio = path.name
    report = result.report()
    write("fitness.png", figure_bytes(fitness_by_generation(report), ".png"))
    write("map.png", figure_bytes(song_map(report), ".png"))
    write("evolution.json", json.dumps(report, indent=1).encode())
    own.remove_outdated()
    own.forget_earlier_runs()
