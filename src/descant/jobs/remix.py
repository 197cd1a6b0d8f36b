"""One piece from the best passages of several."""

import os
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np

from descant import corpus, files, limits
from descant.corpus.reading import read_sources
from descant.errors import DescantError, warn
from descant.formats import sound
from descant.jobs.outputs import Outputs, Paths
from descant.jobs.remix_form import Plan, arrange
from descant.measures.passages import Passage, passage_fits, salient_passages
from descant.options import KeyName, Tempo, checked, flag, resolve_seed
from descant.score import Bools, Floats, Ints, Key, Score, parse_key
from descant.theory import has_grid, semitones_to
from descant.theory.pulse import follow_pulse

Rows = list[dict[str, Any]]

_AUDIO = (*sound.ENCODINGS, ".m4a", ".aac", ".aif", ".aiff", ".opus", ".wma")
_MOST_USED, _MOST_PAIRS = 8, 100
_WEAKER = 0.6  # a second verse that is so much less salient gives way to the first again
_ALONE = 100  # what a bare tune loses as a chorus: more than any strength or fit makes up
_NOISE = 0.1  # the spread of the noise by which a seed chooses among passages that are close


@dataclass(frozen=True, repr=False)
class Remix(Score):
    """A score that knows where its sections came from."""

    passages: Rows = field(default_factory=list, compare=False, kw_only=True)
    """For each passage: its `section` and `bars` here, its `source` and `source_bars`
    (None for the ending), the `semitones` by which it was moved, and its `source_tempo`."""
    number: int = field(default=1, compare=False, kw_only=True)
    """Which of a `count` of remixes it is."""


@overload
def remix(songs: corpus.Inputs, *, suggest: Literal[True]) -> Rows: ...
@overload
def remix(songs: corpus.Inputs, *, count: int, **options: Any) -> list[Remix]: ...
@overload
def remix(songs: corpus.Inputs, **options: Any) -> Remix: ...
def remix(
    songs: corpus.Inputs,
    *,
    output: Paths = None,
    suggest: bool = False,
    key: str | None = None,
    tempo: float | None = None,
    count: int | None = None,
    resume: bool = False,
    seed: int | None = None,
    **options: Any,
) -> Remix | list[Remix] | Rows:
    """Arrange the most salient passages of `songs` into one piece, in one key and tempo.

    Without `key` and `tempo`, those are taken that change the passages least. With `suggest`,
    only rank the pairs of songs, by the passages of theirs that fit best. `options` are those of
    `write`.
    """
    outputs = Outputs(output, options, count=count, resume=resume)
    if options:
        raise DescantError(f"remix cannot honour {flag(next(iter(options)))}. Leave it out.")
    if suggest and (output or key or tempo or count or seed is not None):
        raise DescantError("--suggest only ranks pairs. Leave out -o, --key, --tempo and the like.")
    wanted_key = None if key is None else parse_key(checked("key", KeyName, key))
    tempo = checked("tempo", Tempo, tempo)
    passages, song = _passages(songs, outputs.files)
    fits = passage_fits(passages)
    if suggest:
        return _pairs(passages, song, fits)

    in_mode = np.array([wanted_key is None or p.key.minor == wanted_key.minor for p in passages])
    if wanted_key and not in_mode.any():
        other = Key.on(wanted_key.tonic, not wanted_key.minor)
        raise DescantError(f'no passage has the mode of {wanted_key}. Give --key "{other}".')
    if (unused := song[-1] + 1 - _MOST_USED) > 0:
        warn(f"a remix takes the {_MOST_USED} songs that fit best; {unused} were left out.")

    first = resolve_seed(seed)

    def mix(seed: int) -> Remix:
        plan = _plan(passages, song, fits, in_mode, np.random.default_rng(seed))
        score, rows = arrange(plan, wanted_key, tempo)
        music = {each.name: getattr(score, each.name) for each in fields(score)}
        return Remix(**music, passages=rows, number=seed - first + 1)

    return outputs.series(mix, first, "Remixing")


def _passages(songs: corpus.Inputs, outputs: list[Path]) -> tuple[list[Passage], Ints]:
    """The salient passages of all `songs`, and the number of each one's song, from 0."""
    inputs = corpus.as_list(songs)
    for path in inputs:
        if isinstance(path, str | os.PathLike) and Path(path).suffix.lower() in _AUDIO:
            raise DescantError(
                f"cannot remix {path}: it is audio, and remix needs the notes. "
                "Give MIDI, MusicXML or ABC files."
            )
    found: list[list[Passage]] = []
    with corpus.gathered(inputs) as sources:
        files.refuse_overwrite(outputs, [source.path for source in sources])
        for piece in read_sources(sources):
            if len(found) == limits.REMIXED_SONGS or len(sources) > limits.REMIXED_SONGS:
                raise DescantError(
                    f"remix compares {limits.REMIXED_SONGS:,} songs at most. Give fewer."
                )
            score = piece.score
            if not has_grid(score):
                warn(f"{piece.name} is played freely, so its beat and bars are a guess.")
                score = follow_pulse(score)
            if best := salient_passages(score, piece.name):
                found.append(best)
            else:
                warn(f"skipped {piece.name}: it has no bar of pitched notes.")
    if len(found) < 2:
        raise DescantError(f"a remix needs two songs or more, and has {len(found)}. Give more.")
    song = np.arange(len(found)).repeat([len(best) for best in found])
    return [passage for best in found for passage in best], song


def _pairs(passages: list[Passage], song: Ints, fits: Floats) -> Rows:
    """The pairs of songs that fit best, each with its two best-fitting passages."""
    one, other = np.nonzero(np.less.outer(song, song))
    order = np.argsort(-fits[one, other], kind="stable")
    best = np.unique((song[one] * len(song) + song[other])[order], return_index=True)[1]
    picked = order[np.sort(best)[:_MOST_PAIRS]]
    return [
        {
            "fit": round(float(fits[i, j]), 3),
            "first": passages[i].source,
            "first_bars": passages[i].bars,
            "second": passages[j].source,
            "second_bars": passages[j].bars,
            "semitones": semitones_to(passages[j].key, passages[i].key),
            "tempo_ratio": round(passages[i].music.tempo / passages[j].music.tempo, 2),
        }
        for i, j in zip(one[picked].tolist(), other[picked].tolist(), strict=True)
    ]


def _is_unaccompanied(music: Score) -> bool:
    """Whether hardly more than one pitched note sounds at a time."""
    start, end, _, _, _ = music.all_notes(drums=False).T
    held_over = np.maximum.accumulate(end)[:-1] > start[1:] + music.ticks_per_quarter // 8
    return bool(held_over.sum() < len(start) / 4)


def _plan(
    passages: list[Passage], song: Ints, fits: Floats, in_mode: Bools, rng: np.random.Generator
) -> Plan:
    """The chorus is `in_mode`, salient, and fits the other songs; each of those gives a verse."""
    strength = np.array([p.strength for p in passages]) + rng.normal(0, _NOISE, len(passages))
    with_songs = np.maximum.reduceat(fits, np.unique(song, return_index=True)[1], axis=1)
    with_songs[np.arange(len(song)), song] = 0
    fit_with_others = np.sort(with_songs, axis=1)[:, 1:][:, 1 - _MOST_USED :].mean(axis=1)
    alone = np.array([_is_unaccompanied(passage.music) for passage in passages])
    chorus = int(
        np.where(in_mode, strength + 3 * fit_with_others - _ALONE * alone, -np.inf).argmax()
    )
    ranked = [i for i in np.argsort(-strength - 3 * fits[chorus]).tolist() if i != chorus]
    best = {song[i]: i for i in reversed(ranked) if song[i] != song[chorus]}
    verses = sorted(best.values(), key=ranked.index)[: _MOST_USED - 1]
    spare = [i for i in ranked if i not in verses and song[i] in song[verses]] + verses
    if len(verses) == 1:
        as_good = len(spare) > 1 and strength[spare[0]] > strength[verses[0]] - _WEAKER
        verses.append(spare.pop(0) if as_good else verses[0])
    return Plan(passages[chorus], [passages[i] for i in verses], passages[spare[0]])
