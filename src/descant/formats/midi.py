"""MIDI files."""

from pathlib import Path

from descant import files
from descant.formats.options import WriteOptions
from descant.midi import decode_midi, encode_midi
from descant.score import Piece, Score


def read(data: bytes, name: str) -> list[Piece]:
    """The one piece of a MIDI file."""
    return [Piece(decode_midi(data, name), name)]


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Write a format 1 file."""
    files.write_bytes(path, encode_midi(score))
    return [path]
