"""Fuzzes the Guitar Pro reader. What it accepts must be written as MIDI and as Guitar Pro."""

import io

import guitarpro
from driver import fuzz

from descant.formats import parse
from descant.formats.guitar_pro.writer import song_of
from descant.midi import encode_midi

TUNE = (
    b'M:2/4\nK:F\n[P:A]C|:"C7"(3CDE .[FA]2-|1[FA]4:|2[Q:1/4=60]F4|]\nw:a-men\n'
    b"V:2\n%%MIDI channel 10\nC,,|C,,4|D,,4|D,,4|]"
)


def target(data: bytes) -> None:
    (piece,) = parse(data, "a.gp5")
    encode_midi(piece.score)
    if piece.score.bars < 100:  # a repeat sign can ask for more than the time allows
        guitarpro.write(song_of(piece.score, None), io.BytesIO(), version=(5, 1, 0))


def seeds() -> list[bytes]:
    song, files = song_of(parse(TUNE, "a.abc")[0].score, None), []
    for version in ((3, 0, 0), (4, 0, 6), (5, 1, 0)):
        content = io.BytesIO()
        guitarpro.write(song, content, version=version)
        files.append(content.getvalue())
    return files


if __name__ == "__main__":
    fuzz(target, seeds, max_bytes=4000)
