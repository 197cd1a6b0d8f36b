"""A song as an array."""

from typing import TYPE_CHECKING, Any, overload

from descant import encodings, files
from descant.encodings import store
from descant.encodings.base import Encoded
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.jobs.outputs import Paths, as_paths, as_score
from descant.score import Score, cut, find_span

if TYPE_CHECKING:
    from descant.encodings.bpe import BytePairs

_AUDIBLE_MOVE = 1 / 40  # quarters


@overload
def encode(song: Any, as_: str, *, learn_bpe: int, **options: Any) -> "BytePairs": ...
@overload
def encode(song: Score | StrPath, as_: str, **options: Any) -> Encoded: ...
def encode(
    song: Any,
    as_: str,
    *,
    output: Paths = None,
    piece: int | str | None = None,
    seed: int | None = None,
    span: str | None = None,
    learn_bpe: int | None = None,
    **options: Any,
) -> "Encoded | BytePairs":
    """`song` in the encoding called `as_`, with its `options`. The result's `loss` says what went.

    With `learn_bpe`, `song` is any INPUT, and the result is that many byte pairs, learned from
    all but its valid and test splits.
    """
    paths = as_paths(output)
    inputs = song if isinstance(song, list | tuple) else [song]
    files.check_outputs(paths, [*inputs, options.get("bpe")])
    encoding = encodings.encoding(as_, **options)
    if learn_bpe is not None:
        from descant import corpus
        from descant.encodings import bpe

        if any(given is not None for given in (piece, seed, span)):
            raise DescantError("--learn-bpe reads whole pieces. Drop --piece, --seed and --span.")
        if wrong := [path for path in paths if path.suffix.lower() != ".json"]:
            raise DescantError(f"cannot write byte pairs to {wrong[0]}. End it in .json.")
        scores = (p.score for p in corpus.read_pieces(song) if p.split in (None, "train"))
        pairs = bpe.learn(encoding, scores, learn_bpe)
        for path in paths:
            pairs.save(path)
        return pairs

    for path in paths:
        store.suffix_of(path)
    score = as_score(song, piece, seed)
    try:
        encoded = encoding.encode(score if span is None else cut(score, *find_span(score, span)))
    except DescantError as error:
        name = "the score" if isinstance(song, Score) else song
        raise DescantError(f"cannot encode {name}: {error}") from error
    if encoded.loss.dropped or encoded.loss.furthest_move > _AUDIBLE_MOVE:
        warn(f"{encoding.name} cannot hold all of this piece: {encoded.loss}.")
    for path in paths:
        encoded.save(path)
    return encoded
