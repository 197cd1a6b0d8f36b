"""The transformer's model class, with `compose`, `continue_`, `accompany` and `redo`."""

from collections.abc import Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from descant.errors import DescantError
from descant.measures.copy_guard import CopyGuards
from descant.models import neural
from descant.models.base import Generator, Likelihood
from descant.models.model_file import Content
from descant.models.neural.runtime import Session
from descant.models.transformer import composing, continuing, infilling, likelihood
from descant.models.transformer.decoder import Decoder
from descant.models.transformer.ensembles import Ensembles
from descant.models.transformer.examples import evaluation_examples
from descant.models.transformer.generation_context import GenerationContext
from descant.models.transformer.options import Options, TrainOptions
from descant.models.transformer.quantized import quantize_score
from descant.models.transformer.ranking import is_fitted_for
from descant.models.transformer.sampler import NoteSampler
from descant.models.transformer.step_grid import StepGrid
from descant.options import Bars, TakeOptions, build, checked, resolve_seed
from descant.score import Piece, Score

if TYPE_CHECKING:
    from descant.encodings.tokens import TokenEncoding

GUARDS = "guards/"
"""The prefix of the copy guards' names in a model file."""
VERSION = 2
"""Of the features and graphs that a saved model depends on."""


class TransformerModel(Generator):
    """A transformer over whole notes or, for research, over the tokens of an encoding."""

    kind = "transformer"
    Options = Options
    TrainOptions = TrainOptions

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        settings = content.settings
        content.check_version("version", VERSION)
        self.layers = int(settings["layers"])
        self.styles = {str(name): int(number) for name, number in settings["styles"].items()}
        self.encoding: TokenEncoding | None = None
        if "encoding" in settings:
            from descant.encodings import restore
            from descant.models.transformer.token_streams import of_tokens

            self.encoding = of_tokens(restore(settings["encoding"]))
        else:
            self.ensembles = Ensembles(content.arrays["ensembles"])
            self.progressions = content.arrays["progressions"].astype(np.int64)
        self.guards = CopyGuards.load(content.arrays, GUARDS)

    @classmethod
    def fit(cls, pieces: Iterable[Piece], options: Any) -> Self:
        neural.require_training()
        from descant.models.transformer.training import fit

        content, held_out = fit(pieces, options, VERSION)
        model = cls(content)
        found = [model.likelihood(score) for score in held_out]
        loss = sum(each.nats for each in found) / sum(each.count for each in found)
        content.figures = {"loss_per_note": loss} | content.figures
        return model

    @cached_property
    def _sessions(self) -> dict[str, Session]:
        return {name: Session(graph) for name, graph in self.content.graphs.items()}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_sessions"}

    def _decoder(self) -> Decoder:
        return Decoder(self._sessions["advance"], self.layers)

    def _context(self, controls: TakeOptions, rng: np.random.Generator) -> GenerationContext:
        if self.encoding:
            raise DescantError(
                f"a transformer of {self.encoding.name} tokens only generates from nothing. "
                "Give one that was trained without --as."
            )
        sampler = partial(NoteSampler, self._decoder(), self._sessions["after_pitch"], rng=rng)
        known = self.guards, self.ensembles, self.progressions, self.styles
        return GenerationContext(
            sampler, *known, controls, rng, is_fitted_for(self.content.checksum)
        )

    def _context_from(self, seed: int | None, options: dict[str, Any]) -> GenerationContext:
        controls = build(TakeOptions, options, "the transformer model")
        return self._context(controls, np.random.default_rng(resolve_seed(seed)))

    def compose(self, options: Any, rng: np.random.Generator) -> Score:
        if self.encoding:
            from descant.models.transformer import token_streams

            return token_streams.compose(self.encoding, self._decoder, options, rng)
        return composing.compose(self._context(options, rng), options)

    def continue_(
        self, score: Score, *, bars: int = 8, seed: int | None = None, **options: Any
    ) -> Score:
        """`score` with `bars` more bars. The options are the fields of `TakeOptions`."""
        return continuing.continue_(
            self._context_from(seed, options), score, checked("bars", Bars, bars)
        )

    def accompany(
        self,
        score: Score,
        *,
        add: str | Sequence[str] = "band",
        span: tuple[int, int] | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> Score:
        """`score` with new tracks after its own, for the whole song or for `span` (ticks)."""
        return infilling.accompany(self._context_from(seed, options), score, add, span)

    def redo(
        self,
        score: Score,
        *,
        span: tuple[int, int],
        tracks: Sequence[int] | None = None,
        seed: int | None = None,
        **options: Any,
    ) -> Score:
        """`score` with other notes in the ticks of `span`, in `tracks` (from 0) or in all."""
        return infilling.redo(self._context_from(seed, options), score, tracks, span)

    def likelihood(self, score: Score) -> Likelihood:
        """The nats of every note's pitch, time, length and velocity, given the instruments."""
        if not score.note_count:
            return Likelihood(0.0, 0, "note")
        if self.encoding:
            from descant.models.transformer import token_streams

            nats = token_streams.negative_log_likelihood(self.encoding, self._decoder(), score)
        else:
            windows = evaluation_examples(quantize_score(score, StepGrid(score)))
            heads = self._sessions["after_pitch"]
            nats = sum(
                float(likelihood.negative_log_likelihood(self._decoder(), heads, rows).sum())
                for rows in windows
            )
        return Likelihood(nats, score.note_count, "note")

    def describe(self, top: int = 10) -> dict[str, Any]:
        settings = self.content.settings
        return super().describe(top) | {
            "reads": f"{self.encoding.name} tokens" if self.encoding else "whole notes",
            "width": settings["width"],
            "layers": self.layers,
            "styles": list(self.styles),
        }
