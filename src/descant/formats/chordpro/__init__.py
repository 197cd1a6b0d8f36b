"""ChordPro song sheets: words with chords in brackets."""

from pathlib import Path

from descant import files
from descant.formats.chordpro.reader import read
from descant.formats.options import WriteOptions
from descant.score import Score

__all__ = ["read", "write"]


def write(score: Score, path: Path, options: WriteOptions) -> list[Path]:
    """Write the chords over the words, and in bars where nobody sings."""
    from descant.formats.chordpro.writer import to_chordpro

    files.write_bytes(path, to_chordpro(score).encode())
    return [path]
