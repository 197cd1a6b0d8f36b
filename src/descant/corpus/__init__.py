"""Many files in, scores out."""

from descant.corpus.reading import pieces_of, read_all, read_pieces
from descant.corpus.sources import Inputs, Source, as_list, gathered

__all__ = ["Inputs", "Source", "as_list", "gathered", "pieces_of", "read_all", "read_pieces"]
