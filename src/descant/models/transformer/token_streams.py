"""Sampling and likelihood for a transformer over an encoding's tokens, to compare encodings."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from descant.encodings.base import Encoding
from descant.encodings.metadata import Metadata
from descant.encodings.tokens import TokenEncoding
from descant.errors import DescantError
from descant.models.neural.runtime import log_softmax
from descant.models.sampling import sample
from descant.models.transformer.decoder import Decoder
from descant.models.transformer.options import Options
from descant.options import flag, options_of
from descant.score import Ints, Score, cut
from descant.text import listing

_SUPPORTED = ("bars", "temperature", "top_p")
_MOST_TOKENS_A_BAR = 1024
_BLOCK = 4096


def of_tokens(encoding: Encoding) -> TokenEncoding:
    """`encoding`, if a language model can read it."""
    if not isinstance(encoding, TokenEncoding):
        raise DescantError(
            f"{encoding.name} is a grid of numbers, and has no tokens. Give --as remi, "
            "performance, musenet, satb, melody, deepbach or riff."
        )
    return encoding


def marked(encoding: TokenEncoding, score: Score) -> Ints:
    """The stream of `score`, between two marks: the id after the encoding's last."""
    mark = [encoding.stream_size]
    return np.concatenate([mark, encoding.stream(score), mark]).astype(np.int64)


def _clocks(first: int, count: int) -> NDArray[np.float32]:
    return np.arange(first, first + count, dtype=np.float32).repeat(2).reshape(-1, 2, 1)


def negative_log_likelihood(encoding: TokenEncoding, decoder: Decoder, score: Score) -> float:
    """The nats of all tokens of `score`."""
    ids, nats = marked(encoding, score), 0.0
    for at in range(0, len(ids) - 1, _BLOCK):
        answers = ids[at + 1 : at + 1 + _BLOCK]
        (logits,) = decoder.read(ids=ids[at : at + len(answers)], clocks=_clocks(at, len(answers)))
        nats -= float(log_softmax(logits)[np.arange(len(answers)), answers].sum())
    return nats


def compose(
    encoding: TokenEncoding,
    decoder: Callable[[], Decoder],
    options: Options,
    rng: np.random.Generator,
) -> Score:
    """Draw tokens until they spell the bars asked for. Those that make no sense are skipped."""
    asked = [o.name for o in options_of(Options) if getattr(options, o.name) != o.default]
    if unsupported := [flag(name) for name in asked if name not in _SUPPORTED]:
        raise DescantError(
            f"a transformer of {encoding.name} tokens cannot honour {listing(unsupported)}. "
            f"It takes {listing(map(flag, _SUPPORTED))}."
        )
    bars, reader, ids = options.bars or 1, decoder(), [encoding.stream_size]
    score = Score()
    while score.bars <= bars and len(ids) < _MOST_TOKENS_A_BAR * bars:
        for _ in range(max(256, len(ids) // 4)):
            (logits,) = reader.step(ids=np.array(ids[-1:]), clocks=_clocks(len(ids) - 1, 1))
            ids.append(
                sample(logits[0, :-1], rng, temperature=options.temperature, top_p=options.top_p)
            )
        score = encoding.to_score(encoding.from_stream(np.array(ids[1:]))[0], Metadata()).score
    return cut(score, 0, score.bar_start(min(bars, score.bars) + 1))
