"""An array as a song."""

import os
from typing import Any

from numpy.typing import ArrayLike

from descant import encodings
from descant.encodings import bpe, store
from descant.encodings.base import Encoded, Encoding
from descant.encodings.options import DecodeOptions
from descant.errors import DescantError, warn
from descant.files import StrPath
from descant.jobs.outputs import Outputs, Paths
from descant.options import options_of
from descant.score import Score
from descant.text import listing


def decode(
    tokens: StrPath | ArrayLike, as_: str | None = None, *, output: Paths = None, **options: Any
) -> Score:
    """The score in a `.npy`, `.txt` or `.npz` file, or in an array.

    A `.npz` of `encode`, and an array straight from it, need no `as_`. `options` are the
    encoding's, those of `DecodeOptions` and those of `write`.
    """
    outputs = Outputs(output, options, inputs=[tokens, options.get("bpe")])
    asked = {each.name: options.pop(each.name, None) for each in options_of(DecodeOptions)}
    name, data = "the array", tokens
    if isinstance(tokens, str | os.PathLike):
        name, data = os.fspath(tokens), store.read(tokens)
    encoding = _encoding_of(data, name, as_, options)
    try:
        score = encoding.decode(data, **asked)  # type: ignore[arg-type]
    except DescantError as error:
        raise DescantError(f"cannot decode {name}: {error}") from error
    if not score.note_count:
        warn(f"{name} holds no notes.")
    outputs.write(score)
    return score


def _encoding_of(data: object, name: str, as_: str | None, options: dict[str, Any]) -> Encoding:
    pairs = options.pop("bpe", None)
    if isinstance(data, Encoded) and hasattr(data, "encoding"):
        bpe.check_agrees(data.encoding, name, as_, options)
        if pairs is not None and bpe.load(pairs).describe() != data.encoding.describe():
            raise DescantError(f"{name} was not made with --bpe {pairs}. Leave it out.")
        return data.encoding
    if pairs is not None:
        return bpe.load(pairs, as_, options)
    if as_ is None:
        raise DescantError(
            f"{name} does not say what its encoding is. "
            f"Give --as {listing(encodings.ENCODINGS, 'or')}."
        )
    return encodings.encoding(as_, **options)
