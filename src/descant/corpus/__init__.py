"""Collections of music: finding, reading, deduplicating and splitting their files."""

from descant.corpus.dataset import Dataset
from descant.corpus.reading import pieces_of, read_all, read_pieces
from descant.corpus.source import Source
from descant.corpus.sources import Inputs, as_list, gathered

__all__ = [
    "Dataset",
    "Inputs",
    "Source",
    "as_list",
    "gathered",
    "pieces_of",
    "read_all",
    "read_pieces",
]
