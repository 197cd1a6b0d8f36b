"""Fuzzes the band model's --avoid, --form and --instruments, and the songs that obey them."""

from pathlib import Path

from driver import fuzz

import descant

MODEL = descant.load(Path(__file__).parents[1] / "tests/fixtures/band.descant")
MODEL.file = None  # it is sound, so no failure may be blamed on it
OTHERS = [
    {}, {"loop": True}, {"meter": "7/8"}, {"meter": "1/16"}, {"chords": "Am7 | F G/B"},
    {"key": "Eb minor", "meter": "6/8"}, {"free": True}, {"temperature": 4},
]  # fmt: skip


def target(data: bytes) -> None:
    """The first byte picks the length and other options, and each line after it is one text."""
    pick, lines = data[0] if data else 0, data[1:].decode(errors="surrogateescape").split("\n")
    texts = zip(("avoid", "form", "instruments"), lines, strict=False)
    options = OTHERS[pick % len(OTHERS)] | {name: text for name, text in texts if text}
    bars = 1 + pick // len(OTHERS) % 8
    assert MODEL.generate(seed=len(data), bars=bars, **options).bars == bars


def seeds() -> list[str]:
    return [
        "8tritone, melodic m2, C E G, +2 +2 -4",
        "9harmonic 3rds; F#4\nAABA",
        "<\nintro verse x2 pre-chorus, chorus\n2 violins and lead, 33, drums",
        ">\n\npiano",
    ]


if __name__ == "__main__":
    words = [
        "octave",
        "fifth",
        "P8",
        "♭",
        "ending",
        "bridge",
        "'",
        "×",
        "pad",
        "chords",
        "counter",
        "bass",
        "harp",
        "organ",
    ]
    fuzz(target, seeds, words=words, max_bytes=128, comparisons=False)
