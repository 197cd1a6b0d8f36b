"""Fuzzes style files: each that is read must also play."""

from driver import fuzz

import descant
from descant.arranging.catalog import load_style
from descant.arranging.style_text import parse_style


def target(data: bytes) -> None:
    style = parse_style(data.decode(errors="replace"), "fuzzed", "fuzzed.style")
    descant.arrange(notes="G4 | C5:3 B4 | A4:2 r:2 | G4:4", chords="C Dm7 G", style=style, seed=1)
    descant.arrange(chords="Am F/A E7", meter="7/8", style=style, form="solo chorus", seed=1)


def seeds() -> list[str]:
    return [load_style(name).text for name in ("blues", "chiptune", "waltz", "cinematic")]


if __name__ == "__main__":
    words = (
        "groove fill build approach answer weight in 6/8 [line-up a] parts: roots: range: v6 ; |"
    )
    fuzz(target, seeds, words=words.split(), max_bytes=4096, seconds=5)
