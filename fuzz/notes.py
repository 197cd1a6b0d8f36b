"""Fuzzes typed notes, and the other typed values. The first byte chooses the parser."""

from driver import fuzz

from descant.score import Texts, cut, find_span, find_tracks, parse_instrument, parse_key
from descant.score.typed import parse_notes

SONG = parse_notes("G4 | C5:3 | E5:3 | C5:2").replace(markers=Texts.of((0, "intro"), (480, "A")))


def notes(text: str) -> None:
    meter, _, melody = text.rpartition("@")
    score = parse_notes(melody, meter or None)
    assert score.tracks[0].duration.min() > 0, "a note has no length"
    assert score.barlines[-1] >= score.end_tick, "the bars end before the notes"


def key(text: str) -> None:
    found = parse_key(text)
    assert parse_key(str(found)) == found, f"{found} is not read as it is written"


def span(text: str) -> None:
    start, end = find_span(SONG, text)
    assert 0 <= start < end, "the span is empty"
    cut(SONG, start, end)


PARSERS = (notes, notes, notes, key, span, parse_instrument, lambda text: find_tracks(SONG, text))


def target(data: bytes) -> None:
    if data:
        PARSERS[data[0] % len(PARSERS)](data[1:].decode(errors="surrogateescape"))


def seeds() -> list[str]:
    return [
        "\0G4 | C5:1.5 B4:1/2 r A4~ | A4:4",
        "\x013/4@c4, d♯4:0,5; Eb4 : .5 rest | F##4:0.33 G4:2/3 A4~:2 A4:0",
        "\x026/8@C-1:3 | G9:3",
        "\3E flat minor", "\3f#m", "\3D dorian",
        "\x041-2", "\x040.5s to 2,5s", "\4intro 1",
        "\5nylon guitar", "\x0573", "\6melody, 1",
    ]  # fmt: skip


if __name__ == "__main__":
    words = "rest major minor sharp flat to .. ♭ ♯ 𝄪 ⁄ – ² ٣ İ C| 9999 1/120"
    fuzz(target, seeds, words=words.split(), max_bytes=512, seconds=1)
