"""Selection: the elite of a generation, and the parents of its offspring."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from descant.jobs.evolution.offspring import with_beat_grid
from descant.jobs.evolution.records import Song, SongSpec
from descant.measures.passages import Passage, passage_fits
from descant.score import Floats, rescale
from descant.theory import find_key

_ELITE_SHARE = _FRESH_SHARE = 0.2  # shares of a generation; the rest are children
_OPERATOR_PROBABILITIES = {"swap": 0.45, "rewrite": 0.3, "join": 0.25}
_SIBLINGS = 2  # how many of one family are kept while other families wait
_PER_STYLE = 4  # likewise of one style, which leaves each song some partners in it
_MATE_SELECTION_PRESSURE = 15  # a partner that fits better by a tenth is chosen 4.5 times as often
_RELUCTANCE = 1e-3  # the weight of a partner of the same family, or of another style
_LONGEST_JOIN = 420  # seconds of the two songs together


def founder(song: Song, songs: Sequence[Song]) -> Song:
    """The root of its lineage: the fresh or given song at the end of the line of first parents."""
    while song.parents:
        song = songs[song.parents[0] - 1]
    return song


def eligible_parents(members: Iterable[Song], songs: Sequence[Song]) -> list[Song]:
    """Those of `members` that descend from a user's song, or all if there is none."""
    if songs[0].origin != "given":
        return list(members)
    return [song for song in members if founder(song, songs).origin == "given"]


def fittest(
    members: Iterable[Song], songs: Sequence[Song], count: int, siblings: int, per_style: int
) -> list[Song]:
    """The best `count`, with at most `siblings` of a family and `per_style` of a written style.

    Each limit holds until the others have run out. The critic rates some styles above others, and
    without the second limit they would take over.
    """
    by_fitness = sorted(members, key=lambda song: (-song.fitness, -song.number))
    families, styles = Counter[int](), Counter[tuple[int, str]]()
    ranked = []
    for song in {song.midi: song for song in by_fitness}.values():
        family = founder(song, songs).number
        turn = families[family] // siblings
        ranked.append(((turn, styles[turn, song.written_style] // per_style), song))
        families[family] += 1
        styles[turn, song.written_style] += 1
    chosen = [song for _, song in sorted(ranked, key=lambda row: row[0])[:count]]
    return sorted(chosen, key=lambda song: -song.fitness)


def next_generation(
    members: list[Song],
    songs: list[Song],
    population: int,
    rng: np.random.Generator,
    *,
    may_join: bool,
) -> tuple[list[Song], list[SongSpec]]:
    """The songs that are kept from `members`, and the specs of those that fill the generation.

    Only descendants of a user's songs have children. The best of the others serve as partners.
    """
    elite_count, own = max(round(_ELITE_SHARE * population), 2), eligible_parents(members, songs)
    others = [song for song in members if song.number not in {each.number for each in own}]
    hosts = fittest(own, songs, elite_count // 2 if others else elite_count, _SIBLINGS, _PER_STYLE)
    kept = hosts + fittest(others, songs, elite_count - len(hosts), _SIBLINGS, _PER_STYLE)
    families = [founder(song, songs) for song in kept]
    family = np.array([song.number for song in families])
    seconds = np.array([song.seconds for song in kept])
    style = np.array([song.written_style for song in kept])
    mate_weights = np.exp(_MATE_SELECTION_PRESSURE * _compatibility(kept))
    mate_weights[family[:, None] == family] *= _RELUCTANCE
    mate_weights[(style[:, None] != style) & (style[:, None] != "")] *= _RELUCTANCE
    np.fill_diagonal(mate_weights, 1e-9)

    number, generation = len(songs) + 1, songs[-1].generation + 1
    specs: list[SongSpec] = []
    children = population - len(kept) - max(round(_FRESH_SHARE * population), 1)
    turns = rng.integers(1000, size=len(hosts))  # so that a host's children differ in the track
    for host in _sample(1 / (np.arange(len(hosts)) + 1.5), rng, children):
        origin = str(
            rng.choice(list(_OPERATOR_PROBABILITIES), p=list(_OPERATOR_PROBABILITIES.values()))
        )
        (partner,) = _sample(mate_weights[host], rng, 1)
        if origin == "join" and not (may_join and seconds[[host, partner]].sum() < _LONGEST_JOIN):
            origin = "swap"
        parents = (kept[host],) if origin == "rewrite" else (kept[host], kept[partner])
        if origin != "rewrite":
            mate_weights[host, partner] /= 20
        moved = {"swap": [partner], "join": [host, partner]}.get(origin, [])
        guarded = all(families[index].origin != "given" for index in moved)
        turns[host] += 1
        specs.append(
            SongSpec(
                number + len(specs), generation, origin, parents, None, int(turns[host]), guarded
            )
        )
    fresh = range(number + len(specs), number + population - len(kept))
    return kept, specs + [SongSpec(each, generation, "fresh") for each in fresh]


def _sample(weights: Floats, rng: np.random.Generator, count: int) -> list[int]:
    return list(rng.choice(len(weights), count, p=weights / weights.sum()).tolist())


def _compatibility(songs: list[Song]) -> Floats:
    """How well every two songs go together in pitches, rhythm, tempo and meter."""
    scores = [rescale(with_beat_grid(song.score), 480) for song in songs]
    with np.errstate(invalid="ignore"):  # drums alone have no pitches to compare
        fits = passage_fits([Passage("", 1, s.bars, s, find_key(s), 0) for s in scores])
    return np.nan_to_num(fits, nan=0.5)
