"""The chorales of Music Transformer (Huang and others, 2018)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np

from descant.encodings.base import Decoded
from descant.encodings.choir import CHOIR, choir_metadata, four_voices
from descant.encodings.metadata import Metadata, assemble
from descant.encodings.steps import SIXTEENTHS, Array, Grid, Groups, runs, sounding
from descant.encodings.tokens import PITCHES, Lane, TokenEncoding
from descant.options import Help
from descant.score import Ints, Score

REST = 128
RANGES = np.array([(60, 81), (52, 74), (46, 69), (36, 66)])  # those of the JSB chorales
WINDOW = 64
_LOWEST, _HIGHEST = RANGES.T


@dataclass(frozen=True)
class Options:
    """The options of `satb`."""

    by_voice: Annotated[bool, Help("A row a voice, in windows of 64 steps.")] = False


class Satb(TokenEncoding):
    """The pitch of each voice at each sixteenth. Equal pitches in a row are one note."""

    declaration = Options

    def __init__(self, name: str, options: Any) -> None:
        super().__init__(name, options)
        self.axes = ("windows", 4, WINDOW) if options.by_voice else ("tokens",)
        self.lane_axis = -2 if options.by_voice else -1

    @cached_property
    def lanes(self) -> list[Lane]:
        if self.options.by_voice:
            return [Lane(["rest", *PITCHES[low : high + 1]]) for low, high in RANGES]
        return [Lane([*PITCHES, "rest"], blank=REST)]

    def metadata(self, score: Score, groups: Groups) -> Metadata:
        return choir_metadata(score, groups)

    def to_array(self, score: Score) -> tuple[Array, Groups]:
        grid = Grid(score, SIXTEENTHS)
        notes, groups = four_voices(grid)
        length = grid.length(notes)
        if not self.options.by_voice:
            return sounding(notes, 4, length, REST).T.ravel(), groups
        low, high = _LOWEST[notes.row], _HIGHEST[notes.row]
        sung = (notes.pitch >= low) & (notes.pitch <= high)
        notes = notes._replace(pitch=notes.pitch - low + 1).select(sung)
        windows = -(-length // WINDOW)
        rows = sounding(notes, 4, windows * WINDOW, 0).reshape(4, windows, WINDOW)
        return np.ascontiguousarray(rows.swapaxes(0, 1)), groups

    def to_score(self, array: Array, metadata: Metadata) -> Decoded:
        if self.options.by_voice:
            rows, spare = array.swapaxes(0, 1).reshape(4, -1), 0
            rows = np.where(rows > 0, rows + _LOWEST[:, None] - 1, REST)
        else:
            spare = len(array) % 4
            rows = array[: len(array) - spare].reshape(-1, 4).T
        grid = metadata.grid(SIXTEENTHS)
        return Decoded(
            assemble(runs(rows, REST), metadata.track_infos(CHOIR), grid, rows.shape[1]), spare
        )

    def to_text(self, data: Any) -> str:
        """A step a line."""
        words = np.moveaxis(self.tokens(data), self.lane_axis, -1).ravel().tolist()
        return "".join(" ".join(words[at : at + 4]) + "\n" for at in range(0, len(words), 4))

    def table(self, rows: list[list[str]]) -> Array:
        return np.array([word for row in rows for word in row], object)

    def from_word_ids(self, ids: Ints) -> tuple[Array, int]:
        if self.options.by_voice and ids.ndim == 1:  # step by step; word 0 is the rest
            ids = np.pad(ids, (0, -len(ids) % (4 * WINDOW))).reshape(-1, WINDOW, 4).swapaxes(1, 2)
        return super().from_word_ids(ids)
