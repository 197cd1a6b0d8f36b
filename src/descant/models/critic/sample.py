"""The pieces that a critic learns from: a sample of the real ones, and generated songs."""

import heapq
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from descant.models.critic.options import TrainOptions
from descant.score import Piece, Score
from descant.theory.texture import is_lone_line

Source = Literal["real", "generated", "rival", "aimless"]
"""A generated song is learned as free of faults. A rival is one in a style that has real pieces,
from which it is told. An aimless song is a fault in itself."""

_MOST_ROUNDS = 3
_LEAST_REAL = 8  # pieces of a style, with fewer of which it gets no rivals
_REAL_TO_AIMLESS = 10
_HELD_OUT = 8  # one generated song in so many
_LENGTHS = (None, 24, 16, None, 8, None, 32, 12, None)  # bars, in turn; None is the whole form
_SEEDS = 10**6  # for each --seed, above those that users type


@dataclass(frozen=True)
class Songwriter:
    """A generator, which the training job passes in."""

    styles: list[str]
    write: Callable[..., Score]
    """It takes the options `seed`, `style`, `bars` and `free`."""


@dataclass(frozen=True)
class Chosen:
    """A piece to learn from, with the seed and the number of its rounds of corruption."""

    piece: Piece
    source: Source
    seed: tuple[int, int]
    rounds: int = 1


def real_pieces(pieces: Iterable[Piece], options: TrainOptions) -> list[Chosen]:
    """For each style, pieces at random, and a fifth as many held out.

    The pieces of a small style are corrupted several times over.
    """
    heaps: dict[tuple[str, bool], list[tuple[int, int, Piece]]] = defaultdict(list)
    for number, piece in enumerate(pieces):
        heap = heaps[piece.style or _texture(piece.score), held_out := piece.split == "valid"]
        heapq.heappush(heap, (_rank(piece, options.seed), number, piece))
        if len(heap) > (options.pieces // 5 + 1 if held_out else options.pieces):
            heapq.heappop(heap)
    chosen = []
    for (_, held_out), heap in heaps.items():
        rounds = 1 if held_out else min(round(options.pieces / len(heap)), _MOST_ROUNDS)
        for *_, piece in sorted(heap):
            chosen.append(Chosen(piece, "real", (options.seed, _rank(piece, 0)), rounds))
    return chosen


def generated_songs(
    real: list[Chosen], writer: Songwriter, options: TrainOptions
) -> tuple[int, Iterator[Chosen]]:
    """How many songs `writer` adds to the `real` ones, and those songs, written on demand."""
    counts = Counter((each.piece.style or "").casefold() for each in real)
    wanted: list[tuple[Source, str | None, int]] = [
        ("aimless", None, len(real) // _REAL_TO_AIMLESS + 2)
    ]
    for style in writer.styles:
        wanted.append(("generated", style, options.generated))
        if counts[style] >= _LEAST_REAL:
            wanted.append(("rival", style, min(options.pieces, _MOST_ROUNDS * counts[style])))

    def songs() -> Iterator[Chosen]:
        seed = (options.seed + 1) * _SEEDS
        for source, style, count in wanted:
            for number in range(count):
                seed += 1
                bars = _LENGTHS[number % len(_LENGTHS)] if source == "generated" else None
                score = writer.write(seed=seed, style=style, bars=bars, free=source == "aimless")
                split = "valid" if number % _HELD_OUT == _HELD_OUT - 1 else "train"
                yield Chosen(Piece(score, source, split, style), source, (seed, 0))

    return sum(count for *_, count in wanted), songs()


def _texture(score: Score) -> str:
    """What stands in for a missing style, so that a large collection of tunes crowds out none."""
    return "ensemble" if not is_lone_line(score) else "lead sheet" if len(score.chords) else "tune"


def _rank(piece: Piece, seed: int) -> int:
    return zlib.crc32(piece.score.all_notes()[:64].tobytes(), seed % 2**32)
