"""Training of the transformer, and the arrays that are saved beside its weights."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import Any

from numpy.typing import NDArray

from descant import encodings
from descant.encodings.tokens import TokenEncoding
from descant.errors import DescantError, warn
from descant.measures.copy_guard import guarded_runs
from descant.measures.fingerprint import Hashes
from descant.models.model_file import Content
from descant.models.neural import loop, validation, weights
from descant.models.transformer.batches import Batches, BatchLoader, TokenBatches
from descant.models.transformer.ensembles import ensemble_rows
from descant.models.transformer.features import STYLES
from descant.models.transformer.layers import NetworkSize
from descant.models.transformer.model import GUARDS
from descant.models.transformer.network import CopyGates, Network, TokenNetwork
from descant.models.transformer.onnx_export import graphs
from descant.models.transformer.options import TrainOptions
from descant.models.transformer.progressions import progression_rows
from descant.models.transformer.quantized import QuantizedScore, analyse_score
from descant.models.transformer.token_streams import of_tokens
from descant.options import flag
from descant.score import Piece, Score, cut

_LEARNING_RATE = 0.003
_MEASURED_PIECES = 50
_MEASURED_BARS = 32
_CPU_VALIDATION_EXAMPLES = 16  # examples that validate on a CPU


@dataclass
class _TrainingPiece:
    """What is kept of a piece."""

    music: QuantizedScore
    score: Score
    """The opening bars, or for an encoding the whole."""
    runs: Hashes
    style: str | None
    credit: str | None


def fit(
    pieces: Iterable[Piece], options: TrainOptions, version: int
) -> tuple[Content, list[Score]]:
    """The trained model, and the held-out openings on which its loss per note is measured."""
    parent = weights.parent(options.from_, "transformer")
    settings: dict[str, Any] = _settings(options, parent) | {"version": version}
    encoding = (
        of_tokens(encodings.restore(settings["encoding"])) if "encoding" in settings else None
    )
    train, valid = validation.split(_training_pieces(pieces, encoding), parent)
    settings["styles"] = (
        {} if encoding else _styles(train, parent.settings["styles"] if parent else {})
    )
    for example in (*train, *valid):
        example.music.style = settings["styles"].get(example.style, 0)

    shape = NetworkSize(settings["width"], settings["layers"])
    build: Callable[[], Any] = partial(Network, shape, options.dropout)
    arrays = {}
    if encoding:
        build = partial(TokenNetwork, shape, options.dropout, encoding.stream_size)
    else:
        arrays = _stored_arrays(train, parent)
        # A version 1 network had no copy gates, so they start at zero.
        if parent and parent.settings["version"] == 1:
            parent.arrays = {
                **parent.arrays,
                **weights.half_weights(CopyGates(shape.width), "trust"),
            }

    def batches(examples: Sequence[_TrainingPiece], band_weight: float) -> Batches | TokenBatches:
        plain = Batches([example.music for example in examples], band_weight, options.batch_size)
        return (
            TokenBatches(plain, [each.score for each in examples], encoding) if encoding else plain
        )

    def package(network: Network | TokenNetwork) -> Content:
        return Content(
            "transformer", settings, weights.half_weights(network) | arrays, graphs(network)
        )

    on_gpu = loop.device().type == "cuda"
    # Band songs are the first to be overfitted, so they dominate early stopping.
    valid_batches = batches(valid, options.band_weight**4)
    feed = BatchLoader(batches(train, options.band_weight), ahead=on_gpu)
    held_out = [
        valid_batches[n]
        for n in range(10 if on_gpu else -(-_CPU_VALIDATION_EXAMPLES // options.batch_size))
    ]
    task = loop.Task(
        build, feed, held_out, package, parent, lambda n: n.trunk.parameters(), _LEARNING_RATE
    )
    content = loop.train(task, options)
    content.training["valid_pieces"] = len(valid)
    if parent:
        credits = {each.credit for each in train if each.credit}
        content.training["credits"] = sorted({*credits, *parent.training.get("credits", ())})
    return content, [_opening(each.score) for each in valid[:: 1 + len(valid) // _MEASURED_PIECES]]


def _settings(options: TrainOptions, parent: Content | None) -> dict[str, Any]:
    asked: dict[str, Any] = {
        n: getattr(options, n) for n in ("width", "layers") if getattr(options, n)
    }
    if options.as_ is not None:
        asked["encoding"] = of_tokens(encodings.encoding(options.as_, bpe=options.bpe)).describe()
    elif options.bpe is not None:
        raise DescantError("--bpe needs --as, with the encoding that the pairs were learned over.")
    if parent is None:
        return {"width": NetworkSize.width, "layers": NetworkSize.layers} | asked
    for name, value in asked.items():
        if value != parent.settings.get(name):
            option = flag(name.replace("encoding", "as"))
            raise DescantError(
                f"{options.from_} was trained with another {option}, which fine-tuning cannot "
                f"change. Leave out {option} or --from."
            )
    return dict(parent.settings)


def _training_pieces(
    pieces: Iterable[Piece], encoding: TokenEncoding | None
) -> Iterable[tuple[_TrainingPiece, Piece]]:
    for piece in pieces:
        try:
            music = analyse_score(piece.score)
            if encoding:
                encoding.stream(piece.score)
        except DescantError as error:
            warn(f"skipped {piece.name}: {error}")
            continue
        score = piece.score if encoding else _opening(piece.score)
        yield (
            _TrainingPiece(music, score, guarded_runs(piece.score), piece.style, piece.credit),
            piece,
        )


def _opening(score: Score) -> Score:
    first = min(int(track.start[0]) for track in score.tracks if len(track))
    return cut(score, 0, score.bar_start(min(score.bar_at(first) + _MEASURED_BARS, score.bars + 1)))


def _styles(examples: Sequence[_TrainingPiece], inherited: dict[str, int]) -> dict[str, int]:
    """A number for each of the commonest styles; one that the parent knows keeps its own."""
    common = Counter(each.style for each in examples if each.style).most_common(
        STYLES - len(inherited)
    )
    unused = (number for number in count(1) if number not in inherited.values())
    return {name: inherited.get(name) or next(unused) for name in sorted(dict(common))}


def _stored_arrays(
    examples: Sequence[_TrainingPiece], parent: Content | None
) -> dict[str, NDArray[Any]]:
    """The ensembles of the pieces, and guards against copying them and what `parent` learned."""
    corpus = [each.music for each in examples]
    starts = {"ensembles": ensemble_rows(corpus), "progressions": progression_rows(corpus)}
    return starts | weights.guard_arrays([each.runs for each in examples], parent, GUARDS)
