"""The three models of one corpus of tunes, and their arrays in a model file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from descant.models.band.melody import pitch, repetition, rhythm
from descant.models.band.melody.windows import Windows
from descant.models.chain.backoff import Chain
from descant.score import Floats

_COLUMNS = (5, 10, 21)  # of the three kinds of event


class TuneEvents(NamedTuple):
    """What is counted of some windows: rows for each of the three models."""

    repetition: NDArray[Any]
    rhythm: NDArray[Any]
    pitch: NDArray[Any]

    @classmethod
    def of(cls, windows: Windows) -> Self:
        """The events of `windows`, in a small type, since those of a whole collection are held."""
        return cls(*(each.events(windows).astype(np.int16) for each in (repetition, rhythm, pitch)))

    @classmethod
    def joined(cls, events: Sequence[Self]) -> Self:
        """All of `events`, which may be none."""
        nothing = [np.zeros((0, width), np.int64) for width in _COLUMNS]
        return cls(*map(np.concatenate, zip(nothing, *events, strict=True)))


@dataclass(frozen=True)
class TuneCounts:
    """All that is known of the tunes of one corpus."""

    repetition: Chain
    rhythm: Chain
    motions: Floats
    characters: Floats
    factors: dict[str, Floats]

    @classmethod
    def fit(cls, events: TuneEvents) -> Self:
        """Count `events`."""
        return cls(
            repetition.count(events.repetition),
            rhythm.count(events.rhythm),
            rhythm.count_motions(events.rhythm).astype(np.float64),
            pitch.count_characters(events.pitch).astype(np.float64),
            pitch.fit(events.pitch),
        )

    def arrays(self) -> dict[str, NDArray[Any]]:
        """What a model file stores."""
        arrays = {name: table.astype(np.float32) for name, table in self.factors.items()}
        for name, chain in (("repetition", self.repetition), ("rhythm", self.rhythm)):
            arrays |= {
                f"{name}.pairs": chain.pairs,
                f"{name}.counts": chain.weights.astype(np.uint32),
            }
        return arrays | {n: getattr(self, n).astype(np.uint32) for n in ("motions", "characters")}

    @classmethod
    def stored(cls, arrays: Mapping[str, NDArray[Any]], prefix: str) -> Self:
        """Read what `arrays` gave, under names that start with `prefix`."""

        def chain(name: str, model: Any) -> Chain:
            pairs, counts = (arrays[f"{prefix}{name}.{column}"] for column in ("pairs", "counts"))
            return Chain(pairs, counts.astype(np.float64), model.SIZE, model.SMOOTHING)

        return cls(
            chain("repetition", repetition),
            chain("rhythm", rhythm),
            arrays[f"{prefix}motions"].astype(np.float64),
            arrays[f"{prefix}characters"].astype(np.float64),
            pitch.checked({name: arrays[prefix + name] for name in pitch.FACTORS}),
        )

    def negative_log_likelihood(self, events: TuneEvents) -> float:
        """The nats of the rhythm and the intervals of `events`, each bar taken as new."""
        return rhythm.negative_log_likelihood(self.rhythm, events.rhythm) + (
            pitch.negative_log_likelihood(self.factors, events.pitch)
        )
