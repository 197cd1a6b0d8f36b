"""Fuzzes chord symbols and the progressions of --chords."""

from driver import fuzz

from descant.score import parse_chord, parse_progression


def target(data: bytes) -> None:
    for chord in set(parse_progression(data.decode(errors="surrogateescape")).chords):
        again = parse_chord(str(chord))
        assert again.pitch_classes == chord.pitch_classes, f"{chord!r} is written as {again!r}"


def seeds() -> list[str]:
    return [
        "Am | F G | C",
        "I-vi | ii7 V7/V@4.5 | N.C. | bVII/3 . viiø65 /",
        "verse: Am F C G; chorus: F G C C",
        "|: Dm7 / G7(b9, #11) / | CΔ9 | % :|",
        "Bb, f♯m7b5, C/E - Gsus4 - E7#9",
        "intro: C6/9 Bø7\nbridge: Abmaj7#11 C+ D° Eadd9 A5 G7alt",
    ]


if __name__ == "__main__":
    words = "maj min dim aug sus add omit no alt dom 13 11 6/9 N.C. ♭ ♯ 𝄫 Δ ø ° – |: :| %"
    fuzz(target, seeds, words=words.split(), max_bytes=512, seconds=1)
