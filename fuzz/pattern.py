"""Fuzzes the hmm model's --pattern, and the pieces that follow it."""

from pathlib import Path

from driver import fuzz

import descant
from descant.models.hmm.pattern import PRESETS, parse_pattern

MODEL = descant.load(Path(__file__).parents[1] / "tests/fixtures/hmm.descant")
MODEL.file = None  # it is sound, so no failure may be blamed on it
METERS = ("4/4", "3/4", "6/8", "5/8", "1/4", "7/16", "2/2", "12/8", "1/16", "32/1")
KEYS = (None, "C", "F# minor", "Gb")


def target(data: bytes) -> None:
    """The first byte picks the other options."""
    pick, pattern = data[0] if data else 0, data[1:].decode(errors="surrogateescape")
    types = parse_pattern(pattern)
    score = MODEL.generate(
        seed=len(data),
        pattern=pattern,
        decode=("sample", "viterbi")[pick % 2],
        key=KEYS[pick // 2 % len(KEYS)],
        meter=METERS[pick // 8 % len(METERS)],
    )
    onsets = set(score.all_notes()[:, 0].tolist())
    assert len(onsets) == sum(map(bool, types)), "the piece does not follow the pattern"


def seeds() -> list[str]:
    patterns = [*PRESETS, *PRESETS.values(), "['note', 'chord', 'rest']", "ncr|NCR", "r", "c"]
    return [chr(7 * number) + pattern for number, pattern in enumerate(patterns)]


if __name__ == "__main__":
    words = ["note", "chords", "rest", "obs", "N", "C", "R"]
    fuzz(target, seeds, words=words, max_bytes=256, comparisons=False)
