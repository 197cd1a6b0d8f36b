"""The pieces of a collection, read one file at a time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from descant import files, formats, progress
from descant.corpus.source import Source
from descant.corpus.sources import Inputs, Lists, gathered
from descant.errors import DescantError, warn
from descant.score import Piece, Score


def content(source: Source) -> bytes:
    """The bytes of a file."""
    if source.fault:
        raise DescantError(f"cannot read {source.shown}: {source.fault}")
    return files.read_bytes(source.path)


def pieces_of(source: Source) -> list[Piece]:
    """The pieces of one file, named and labelled as the collection has them."""
    labels = source.labels
    pieces = (
        [source.piece]
        if source.piece
        else formats.parse(content(source), source.name_with_extension)
    )
    credit, licence = labels.get("credit"), labels.get("licence")
    credit = f"{credit} ({licence})" if credit and licence else credit or licence
    return [
        replace(
            piece,
            name=source.name + (f"#{number}" if len(pieces) > 1 else ""),
            split=labels.get("split", piece.split),
            style=labels.get("style", piece.style),
            work=labels.get("work", piece.work),
            credit=credit or piece.credit,
        )
        for number, piece in enumerate(pieces, 1)
    ]


class Skips:
    """Lists the files that could not be used, and fails if that is all of them."""

    def __init__(self, total: int) -> None:
        self.total = total
        self.causes: list[str] = []

    def add(self, cause: object) -> None:
        """Note one file's fault."""
        self.causes.append(str(cause))
        if self.total == 1:
            raise DescantError(self.causes[0])
        warn(f"skipped a file: {cause}")
        if len(self.causes) == self.total:
            raise DescantError(
                f"none of the {self.total:,} files could be read. The first: {self.causes[0]}"
            )


def read_sources(sources: Sequence[Source]) -> Iterator[Piece]:
    """Yield the pieces of `sources`, with a warning for each file that cannot be read."""
    skips = Skips(len(sources))
    for source in progress.tracked(sources, "Reading", len(sources)):
        try:
            pieces = pieces_of(source)
        except DescantError as error:
            skips.add(error)
        else:
            yield from pieces


def read_pieces(inputs: Inputs, *, splits: Lists = None) -> Iterator[Piece]:
    """Yield every piece of `inputs`, with what the lists of `splits` say of it.

    An input is a file, a folder, an archive, a URL, a folder that `prepare` wrote, or a score.
    A bad file is skipped with a warning that gives the cause; only bad files are an error.
    """
    with gathered(inputs, splits=splits) as sources:
        yield from read_sources(sources)


def read_all(inputs: Inputs) -> Iterator[Score]:
    """Yield every score of a file, folder, archive or URL, or of a list of them."""
    return (piece.score for piece in read_pieces(inputs))
