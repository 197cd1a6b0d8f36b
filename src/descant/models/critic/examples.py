"""The critic's training examples: features of each piece, its corruptions and its augmentations."""

import heapq
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from descant import audio, progress
from descant.audio.features import resampled
from descant.audio.fonts import small_soundfont
from descant.audio.sketch import sketch
from descant.corpus.executor import mapped
from descant.errors import DescantError, warn
from descant.models.critic.audio_features import audio_features, is_audible, score_times
from descant.models.critic.corruptions import CORRUPTIONS, on_piano
from descant.models.critic.options import TrainOptions
from descant.models.critic.symbolic_features import symbolic_features
from descant.score import Floats, Ints, Piece, Score

FAULTS = (*CORRUPTIONS, "aimless")
# The kinds of example are numbered: the piece, each corruption, and the two augmentations.
REAL, AIMLESS, ON_PIANO, IN_FULL = 0, len(FAULTS), len(FAULTS) + 1, len(FAULTS) + 2
_FULL_SECONDS = 8
_MOST_ROUNDS = 3


@dataclass(frozen=True)
class Examples:
    """A row for each version of one piece. The first is the piece itself."""

    name: str
    style: str | None
    held_out: bool
    kinds: Ints
    sound: Floats
    notes: Floats


@dataclass(frozen=True)
class _Task:
    piece: Piece
    seed: tuple[int, int]
    rounds: int = 1
    kind: int = REAL


def collect(
    pieces: Iterable[Piece], options: TrainOptions, aimless: Callable[[int], Score] | None
) -> tuple[list[Examples], list[Piece]]:
    """The examples of a sample of `pieces` and of some `aimless` songs, and the pieces used.

    The pieces of a small style are corrupted several times over.
    """
    tasks: list[_Task] = []
    for group in _sample(pieces, options):
        rounds = min(-(-options.pieces // len(group)), _MOST_ROUNDS)
        tasks += [_Task(piece, (options.seed, _rank(piece, 0)), rounds) for piece in group]
    if aimless is not None:
        seeds = range(options.seed, options.seed + len(tasks) // 5 + 2)
        for seed in progress.tracked(seeds, "Writing aimless songs", len(seeds)):
            split = "valid" if seed % 8 == 7 else "train"
            tasks.append(_Task(Piece(aimless(seed), "aimless", split), (seed, 0), 2, AIMLESS))
    results = progress.tracked(mapped(_examples, tasks, jobs=options.jobs), "Listening", len(tasks))
    found = [(each, task) for each, task in zip(results, tasks, strict=True) if each]
    return [each for each, _ in found], [task.piece for _, task in found if task.kind == REAL]


def _rank(piece: Piece, seed: int) -> int:
    return zlib.crc32(piece.score.all_notes()[:64].tobytes(), seed % 2**32)


def _sample(pieces: Iterable[Piece], options: TrainOptions) -> list[list[Piece]]:
    """For each style, pieces at random to learn from, and a fifth as many held out."""
    heaps: dict[tuple[str | None, bool], list[tuple[int, int, Piece]]] = defaultdict(list)
    for number, piece in enumerate(pieces):
        heap = heaps[piece.style, held_out := piece.split == "valid"]
        heapq.heappush(heap, (_rank(piece, options.seed), number, piece))
        if len(heap) > (options.pieces // 5 + 1 if held_out else options.pieces):
            heapq.heappop(heap)
    return [[piece for *_, piece in sorted(heap)] for heap in heaps.values()]


def _examples(task: _Task) -> Examples | None:
    """The features of each version of a piece, from one audio passage a round."""
    rng, piece = np.random.default_rng(task.seed), task.piece
    score, rows = piece.score, []
    try:
        starts, seconds = score_times(score)
        for start in np.resize(rng.permutation(starts), task.rounds).tolist():
            versions = {task.kind: score}
            if task.kind == REAL:
                versions |= enumerate((corrupt(score, rng) for corrupt in CORRUPTIONS.values()), 1)
                versions[ON_PIANO] = on_piano(score)
            for kind, version in versions.items():
                corrupted = REAL < kind <= AIMLESS
                if version.note_count and (kind in (task.kind, ON_PIANO) or version != score):
                    (sound,) = sketch(version, [start], seconds)
                    if corrupted or is_audible(sound):
                        rows.append((kind, audio_features(sound), symbolic_features(version)))
        if not rows or rows[0][0] != task.kind:
            raise DescantError("it is mostly silent.")
        if task.kind == REAL:
            length, font = min(seconds, _FULL_SECONDS), small_soundfont()
            full = audio.excerpt(score, start, length, soundfont=font).mean(axis=1)
            if is_audible(full):
                rows.append((IN_FULL, audio_features(resampled(full, audio.RATE)), rows[0][2]))
    except DescantError as error:
        warn(f"skipped {piece.name}: {error}")
        return None
    columns = map(np.array, zip(*rows, strict=True))
    return Examples(piece.name, piece.style, piece.split == "valid", *columns)
