"""Fuzzes the ChordPro reader. What it accepts must be written as ChordPro and read again."""

from driver import fuzz

from descant.formats import parse
from descant.formats.chordpro.writer import to_chordpro

SONGS = (
    "{t:Air}\n{key:Am}\n{time:6/8}\n{tempo:90}\n{capo:2}\n{sov: One}\n[Am]La [F/A]la x2\n{eov}\n"
    "\nChorus:\n| [C] / [G] | % |\n\nwords\n{chorus}\n{ns}\nC G7\n",
    '{sog: label="Intro"}\n|: C . |1 G . :|2 %% . | . . |.\n{eog}\n{sot}\ne|-0-|\n{eot}\n[N.C.]',
)


def target(data: bytes) -> None:
    for piece in parse(data, "a.cho"):
        if len(piece.score.chords) and piece.score.bars < 300:
            parse(to_chordpro(piece.score).encode(), "a.cho")


if __name__ == "__main__":
    words = "{soc} {eoc} {chorus} {time: {tempo: {transpose: [C] |: :| %% x99 Verse 000 32/1"
    fuzz(target, lambda: SONGS, words=[*words.split(), "\n"], max_bytes=1000)
