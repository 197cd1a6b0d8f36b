"""MusicXML files, plain and compressed."""

from pathlib import Path

from descant.formats.musicxml import container
from descant.formats.musicxml.reader import read_score
from descant.formats.musicxml.writer import to_xml
from descant.formats.notation import Layout
from descant.formats.options import PICTURE_VIEWS, WriteOptions
from descant.garbage import collector_paused
from descant.score import Piece, Score

__all__ = ["read", "to_xml", "write"]


def read(data: bytes, name: str) -> list[Piece]:
    """The one piece of a MusicXML file, as it sounds."""
    # The tree has no cycles, and the collector's walks through it would add a third to the time.
    with collector_paused():
        return [Piece(read_score(container.unpack(data)), name)]


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Write sheet music in `options.view`, compressed if `path` ends in .mxl."""
    from descant.formats.pages import write_layouts

    def content(layout: Layout) -> list[bytes]:
        xml = to_xml(layout, options.paper).encode()
        return [container.pack(xml) if path.suffix.lower() == ".mxl" else xml]

    view = options.view if options.view and options.view not in PICTURE_VIEWS else "staff"
    return write_layouts(score, path, view, options, content)
