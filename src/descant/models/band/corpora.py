"""The counts in a model file, by the name of their corpus. Each is unpacked when it is needed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from descant.measures.copy_guard import CopyGuard
from descant.models.band.harmony.counts import HarmonyCounts
from descant.models.band.melody.counts import TuneCounts
from descant.score import DRUMS, Ints


class Corpora:
    """A style names the corpora that it draws on. Where the model lacks those, any will do."""

    def __init__(self, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> None:
        self.arrays = arrays
        self.guard = CopyGuard(arrays["guard"])
        self.form_counts = {
            str(name): {str(form): int(count) for form, count in forms.items()}
            for name, forms in settings["forms"].items()
        }
        self.harmony_names = [str(name) for name in settings["harmony"]]
        self.tune_names = [str(name) for name in settings["tunes"]]
        self.learned_styles = [str(name) for name in settings["styles"]]
        self.bands: Ints = arrays["bands"].astype(np.int64)
        """In how many songs each two programs play together, as `pairings` takes it."""
        if self.bands.shape != (DRUMS + 2, DRUMS + 2):
            raise ValueError("its table of instruments has the wrong shape")
        if not (self.form_counts and self.harmony_names and self.tune_names):
            raise ValueError("it has no counts")
        self._tunes: dict[int, TuneCounts] = {}

    def forms(self, wanted: Sequence[str], rng: np.random.Generator) -> dict[str, int]:
        """How often each form was counted in one of the `wanted` corpora."""
        names = list(self.form_counts)
        return self.form_counts[names[_draw(wanted, names, rng)]]

    def harmony(
        self, wanted: Sequence[str], minor: bool, rng: np.random.Generator
    ) -> HarmonyCounts:
        """The major or minor chords of one of the `wanted` corpora."""
        index = _draw(wanted, self.harmony_names, rng)
        return HarmonyCounts.stored(self.arrays, f"harmony.{index}.", minor)

    def tunes(self, wanted: Sequence[str], rng: np.random.Generator) -> TuneCounts:
        """The tunes of one of the `wanted` corpora."""
        return self.tunes_at(_draw(wanted, self.tune_names, rng))

    def tunes_at(self, index: int) -> TuneCounts:
        """The tunes of the corpus `tune_names[index]`."""
        if index not in self._tunes:
            self._tunes[index] = TuneCounts.stored(self.arrays, f"tunes.{index}.")
        return self._tunes[index]

    def free_moves(self, style: str | None) -> Ints:
        """What `free.count_moves` gave for the songs of `style`, or else for each style."""
        names = [style] if style in self.learned_styles else self.learned_styles
        counted = [self.arrays[f"free.{self.learned_styles.index(str(name))}"] for name in names]
        return np.hstack(counted).astype(np.int64)


def _draw(wanted: Sequence[str], known: list[str], rng: np.random.Generator) -> int:
    indexes = [known.index(name) for name in wanted if name in known] or range(len(known))
    return indexes[rng.integers(len(indexes))]
