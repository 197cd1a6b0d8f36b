"""MusicXML files, plain and compressed."""

from pathlib import Path

from descant import files
from descant.formats.musicxml import container
from descant.formats.musicxml.reader import read_sheet
from descant.formats.musicxml.writer import to_xml
from descant.formats.options import WriteOptions
from descant.formats.sheet import perform
from descant.score import Piece, Score

__all__ = ["read", "to_xml", "write"]


def read(data: bytes, name: str) -> list[Piece]:
    """The one piece of a MusicXML file, as it sounds."""
    return [Piece(perform(read_sheet(container.unpack(data))), name)]


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Write sheet music at concert pitch, compressed if `path` ends in .mxl."""
    xml = to_xml(score).encode()
    files.write_bytes(path, container.pack(xml) if path.suffix.lower() == ".mxl" else xml)
    return [path]
