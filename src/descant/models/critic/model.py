"""The critic's model class: it scores the style and the quality of a score or an audio file."""

import math
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from descant.audio.samples import Mono
from descant.files import StrPath
from descant.models.base import Model
from descant.models.critic import options, training
from descant.models.critic.audio_features import (
    audio_features,
    file_passages,
    is_audible,
    levelled,
    score_passages,
)
from descant.models.critic.examples import collect
from descant.models.critic.network import Ensemble, softmax
from descant.models.critic.quality import Quality
from descant.models.critic.sample import Songwriter
from descant.models.critic.symbolic_features import FEATURES_VERSION, symbolic_features
from descant.models.model_file import Content
from descant.score import Floats, Piece, Score
from descant.theory.texture import is_lone_line
from descant.threads import one_blas_thread


@dataclass(frozen=True)
class Verdict:
    """The critic's scores for a piece."""

    quality: float
    style: float
    """NaN for silence, and from a critic that learned fewer than two styles."""
    nearest_style: str | None
    chances: list[float]
    """The probability of each of the critic's `styles`."""
    place: list[float]
    """Where its sound lies among real pieces. The first two numbers are its place on the map."""

    def told(self) -> dict[str, Any]:
        """What `evaluate` reports."""
        return {"style": self.style, "quality": self.quality, "nearest_style": self.nearest_style}


class Critic(Model):
    """Judges style by the sound, and quality by the sound and, where it has them, the notes."""

    kind = "critic"
    TrainOptions = options.TrainOptions

    def __init__(self, content: Content) -> None:
        super().__init__(content)
        settings, arrays = content.settings, content.arrays
        content.check_version("traits_version", FEATURES_VERSION)
        self.styles = [str(style) for style in settings["styles"]]
        self.toward = [self.styles[self.styles.index(style)] for style in settings["toward"]]
        self._style = Ensemble.of(arrays, "style") if self.styles else None
        self._quality, self._version = Quality.of(arrays), int(settings["traits_version"])
        self._centre, self._axes = arrays["map.centre"], arrays["map.axes"]
        self.landmarks = [
            {"name": str(name), "style": style, "position": position}
            for (name, style), position in zip(
                settings["landmarks"], arrays["map.landmarks"].round(3).tolist(), strict=True
            )
        ]
        """The real pieces on the map: `name`, `style` and `position`."""
        width = len(self._quality.of_score.network.mean) - len(self._centre)
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise ValueError("some of its weights are not numbers")
        with np.errstate(divide="raise", invalid="raise"):
            for is_line in (False, True):  # fails if the arrays do not fit
                self._verdict(self._centre[None], np.zeros(width), is_line)

    @classmethod
    def fit(cls, pieces: Iterable[Piece], options: Any, writer: Songwriter | None = None) -> Self:
        """`writer` adds generated songs to the real `pieces`."""
        examples, sampled = collect(pieces, options, writer)
        settings, arrays = training.fit_all(examples, options)
        learned = [piece for piece in sampled if piece.split != "valid"]
        summary = {
            "pieces": len(learned),
            "notes": sum(piece.score.note_count for piece in learned),
            "valid_pieces": len(sampled) - len(learned),
            "credits": sorted({piece.credit for piece in learned if piece.credit}),
        }
        settings["traits_version"] = FEATURES_VERSION
        figures = training.figures(examples, settings, arrays)
        return cls(Content(cls.kind, settings, arrays, training=summary, figures=figures))

    def judge(self, score: Score) -> dict[str, Any]:
        """`style` and `quality`, each from 0 to 1, and the name of the `nearest_style`."""
        return self.verdict(score).told()

    def judge_audio(self, path: StrPath) -> dict[str, Any]:
        """`judge`, for an audio file."""
        return self.verdict(path).told()

    def verdict(self, music: Score | StrPath) -> Verdict:
        """The whole verdict on a score, or on the audio file at a path."""
        with one_blas_thread():  # a verdict must not depend on --jobs
            if isinstance(music, str | os.PathLike):
                return self._passage_verdict(file_passages(music), None, False)
            notes = symbolic_features(music, self._version) if music.note_count else None
            passages = score_passages(levelled(music) if self._version > 1 else music)
            return self._passage_verdict(passages, notes, is_lone_line(music))

    def style_groups(self) -> dict[str, list[str]]:
        """The styles that each name stands for: one, or all at an end of the `style` scale."""
        return {style: [style] for style in self.styles} | self._ends()

    def _ends(self) -> dict[str, list[str]]:
        """The name and the styles of the scale's low end, and then of its high end."""
        if not (low := [style for style in self.styles if style not in self.toward]):
            return {}
        high = self.toward[0]
        other = "modern" if high.casefold() == training.CLASSICAL else f"not {high}"
        return {low[0] if len(low) == 1 else other: low, high: self.toward}

    def _passage_verdict(
        self, passages: list[Mono], notes: Floats | None, is_line: bool
    ) -> Verdict:
        rows = [audio_features(sound) for sound in passages if is_audible(sound)]
        if not rows:
            nowhere = [0.0] * self._axes.shape[1]
            return Verdict(0.0, math.nan, None, [0.0] * len(self.styles), nowhere)
        return self._verdict(np.array(rows), notes, is_line, len(rows) / len(passages))

    def _verdict(
        self, sound: Floats, notes: Floats | None, is_line: bool, share: float = 1
    ) -> Verdict:
        quality = self._quality(sound, notes, is_line=is_line)
        place = ((sound.mean(axis=0) - self._centre) @ self._axes).tolist()
        if not self._style:
            return Verdict(share * quality, math.nan, None, [], place)
        chances = softmax(self._style(sound).mean(axis=0))
        style = min(float(chances @ np.isin(self.styles, self.toward)), 1.0)
        nearest = self.styles[chances.argmax()]
        return Verdict(share * quality, style, nearest, chances.tolist(), place)

    def describe(self, top: int = 10) -> dict[str, Any]:
        counts = Counter(landmark["style"] for landmark in self.landmarks)
        styles = [
            {"style": style, "pieces": counts[style], "end": int(style in self.toward)}
            for style in self.styles
        ]
        scale = " to ".join(f"{end} ({name})" for end, name in enumerate(self._ends()))
        return super().describe(top) | {"style_scale": scale, "styles": styles}
