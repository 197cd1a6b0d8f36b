"""Chord symbols, and progressions typed as text."""

import re
from dataclasses import dataclass

from descant.errors import DescantError
from descant.score.key import NOTE_NAME, Key, fifths_of, plain_accidentals

_NO_CHORD = re.compile(r"\(?N\.?C\.?\)?", re.IGNORECASE)
_NEXT_LIST = re.compile(r";|[,\r\n](?= *[A-Za-z][\w -]{0,30}:(?!\|))")
_REPEAT = re.compile(r"\|:([^:]*):\|")
_DASH = re.compile(r"\s[-–—]\s|[-–—](?!add|aug|alt|dim|b[0-9])(?=[A-Ga-g])")
_SYMBOL = re.compile(r"(?:\([^()]*\)|[^\s,])+")
_ALIASES = (
    (r"[()\s,]", ""),
    (r"[Δ△∆^](?=[0-9])", "maj"),
    (r"[Δ△∆^]", "maj7"),
    (r"[øØ]7?", "m7b5"),
    (r"^[°ºo](?!mit)", "dim"),
    (r"^(minor|Minor|min|Min|MIN|mi|-)", "m"),
    (r"(major|Major|Maj|MAJ|ma(?=[0-9])|M)", "maj"),
    (r"\+(?=5|9|11)", "#"),
    (r"\+", "aug"),
    (r"-(?=[0-9])", "b"),
    (r"6/?9", "6add9"),
    (r"^dom", ""),
)
_QUALITY = re.compile(
    r"(?P<triad>m(?!aj)|dim|aug)?(?P<maj>maj)?(?P<top>13|11|9|7|6|5|4|2)?"
    r"(?P<changes>(?:sus[24]?|aug|alt|(?:add|no|omit|add[#b]|[#b])(?:13|11|[2-69]))*)"
)
_CHANGE = re.compile(r"(sus|aug|alt|add|no|omit)?([#b]?)([0-9]*)")
_SEMITONES = {2: 2, 3: 4, 4: 5, 5: 7, 6: 9, 9: 2, 11: 5, 13: 9}


@dataclass(frozen=True)
class Chord:
    """A root and bass as pitch classes, and a quality such as "m7"."""

    root: int
    quality: str = ""
    bass: int | None = None

    @property
    def intervals(self) -> tuple[int, ...]:
        """Semitones above the root, within an octave: root, third, fifth, seventh, then colours."""
        parts = _QUALITY.fullmatch(self.quality)
        if not parts:
            raise DescantError(f'"{self.quality}" is not a kind of chord, such as m7 or sus4.')
        triad, top = parts["triad"], int(parts["top"] or 0)
        tones = {1: 0, 3: 3 if triad in ("m", "dim") else 4, 5: {"dim": 6, "aug": 8}.get(triad, 7)}
        if top >= 7:
            tones[7] = 11 if parts["maj"] else 9 if triad == "dim" else 10
        tones |= {degree: _SEMITONES[degree] for degree in {min(top, 9), top} & {2, 6, 9, 11, 13}}
        changes = parts["changes"] + {5: "no3", 4: "sus4"}.get(top, "")
        for word, sign, number in filter(any, _CHANGE.findall(changes)):
            degree = int(number or 4)
            if word == "sus":
                tones[3] = _SEMITONES[degree]
            elif word in ("aug", "alt"):
                tones[5] = 8
            elif word in ("no", "omit"):
                tones.pop(degree, None)
            else:
                tones[degree] = _SEMITONES[degree] + {"#": 1, "b": -1, "": 0}[sign]
        return tuple(dict.fromkeys(tones.values()))

    @property
    def pitch_classes(self) -> tuple[int, ...]:
        """The pitch classes that sound, root first, with the bass if it is none of them."""
        tones = [(self.root + interval) % 12 for interval in self.intervals]
        return tuple(dict.fromkeys([*tones, self.lowest]))

    @property
    def lowest(self) -> int:
        """The pitch class in the bass."""
        return self.root if self.bass is None else self.bass

    def transposed(self, semitones: int) -> "Chord":
        """The same chord, `semitones` higher."""
        bass = None if self.bass is None else (self.bass + semitones) % 12
        return Chord((self.root + semitones) % 12, self.quality, bass)

    def symbol(self, key: Key | None = None) -> str:
        """The symbol, spelled for `key`."""
        spell = (key or Key()).spell
        alters = self.quality.startswith(("#", "b"))  # C with a flat fifth is not Cb5
        quality = f"({self.quality})" if alters else self.quality
        return spell(self.root) + quality + ("" if self.bass is None else f"/{spell(self.bass)}")

    def __str__(self) -> str:
        return self.symbol()


def parse_chord(text: str) -> Chord:
    """Read a symbol such as "Bb", "f#m7", "C/E" or "G7(b9)".

    >>> parse_chord("f♯m7").pitch_classes
    (6, 9, 1, 4)
    """
    plain = plain_accidentals(text).strip()
    if found := re.fullmatch(rf"({NOTE_NAME})(?!B)(.{{0,32}}?)(?:/({NOTE_NAME}))?", plain):
        quality = found[2]
        for pattern, usual in _ALIASES:
            quality = re.sub(pattern, usual, quality)
        quality = "" if quality == "maj" else quality.lower()
        if _QUALITY.fullmatch(quality):
            bass = fifths_of(found[3]) * 7 % 12 if found[3] else None
            return Chord(fifths_of(found[1]) * 7 % 12, quality, bass)
    raise DescantError(f'"{text}" is not a chord. Write one like Am, Bb, F#m7, Gsus4 or C/E.')


def chord_or_none(text: str) -> Chord | None:
    """The chord of a score's own symbol, or None for "N.C." and for text that is no chord."""
    try:
        return parse_chord(text)
    except DescantError:
        return None


def parse_progression(text: str) -> dict[str, list[list[Chord]]]:
    """Read typed chords as bars of chords, by section name; "" stands for every other section.

    >>> {name: [[str(c) for c in bar] for bar in bars]
    ...  for name, bars in parse_progression("Am | F G; chorus: F G").items()}
    {'': [['Am'], ['F', 'G']], 'chorus': [['F'], ['G']]}
    """
    sections: dict[str, list[list[Chord]]] = {}
    for part in filter(str.strip, _NEXT_LIST.split(text.lstrip("\ufeff"))):
        unfolded = re.sub(r"\|:|:\|", "|", _REPEAT.sub(r"|\1|\1|", part))
        label, _, body = unfolded.rpartition(":")
        name = label.strip().lower()
        bars: list[list[Chord]] = []
        for symbols in _symbols_by_bar(_DASH.sub(" ", body)):
            bars.append(bars[-1] if bars and symbols == ["%"] else _bar(symbols, bars))
        if not bars or name in sections:
            raise DescantError(
                f"--chords has {'two lists' if bars else 'no chords'} for {name or 'the song'}. "
                'Write "Am F C G", or "verse: Am F C G; chorus: F G C C".'
            )
        sections[name] = bars
    if not sections:
        raise DescantError('--chords is empty. Write chords like "Am | F G | C".')
    return sections


def _symbols_by_bar(text: str) -> list[list[str]]:
    """With barlines, the end of a line is one too. Without them, each symbol has a bar."""
    if "|" in text:
        return list(filter(None, map(_SYMBOL.findall, re.split(r"[|\r\n]", text))))
    symbols = _SYMBOL.findall(text)
    if len(symbols) % 2 and set(symbols[1::2]) == {"/"} and "/" not in symbols[::2]:
        raise DescantError(
            "--chords has / between its chords, which may part them or hold one. Write | between "
            'bars, as in "Am | F G | C / / G".'
        )
    return [[symbol] for symbol in symbols]


def _bar(symbols: list[str], before: list[list[Chord]]) -> list[Chord]:
    """The chords of one bar, in which a slash holds the last chord."""
    chords = before[-1][-1:] if before else []
    carried = len(chords)
    for symbol in symbols:
        if _NO_CHORD.fullmatch(symbol):
            raise DescantError(
                f'--chords has "{symbol}", and every bar needs a chord. Name one, or write % to '
                "repeat the bar before."
            )
        chords.append(chords[-1] if symbol == "/" and chords else parse_chord(symbol))
    return chords[carried:]
